import type { DiscardedRule, IgnoredSetting, StartMode } from '../engine/policy.ts';
import type { RuleSyntaxError } from '../syntax/rule.ts';
import { formatList } from '../util/text.ts';

const RULE_SYNTAX_ERRORS: Record<RuleSyntaxError, string> = {
  'missing-tool': 'it names no tool',
  'empty-parentheses': 'its parentheses are empty',
  'mcp-specifier': 'an MCP rule takes no pattern in parentheses',
  'trailing-text': 'text follows its closing parenthesis',
  'unclosed-parenthesis': 'its parenthesis is never closed',
};

export const formatRuleSyntaxError = (error: RuleSyntaxError): string => RULE_SYNTAX_ERRORS[error];

const DISCARD_REASONS: Record<DiscardedRule['reasonCode'], string> = {
  malformed: 'it is malformed',
  'dropped-file': 'Claude Code skips its file',
  'managed-only': 'managed settings allow only their own rules',
  untrusted: 'the directory is not trusted',
};

/** Returns a clause on why a rule is inactive in every mode. */
export const formatDiscardReason = ({ rule, reasonCode }: DiscardedRule): string =>
  reasonCode === 'malformed' && rule.syntaxError
    ? formatRuleSyntaxError(rule.syntaxError)
    : DISCARD_REASONS[reasonCode];

/** Returns a clause on why a setting has no effect. */
export function formatIgnoredSetting(setting: IgnoredSetting): string {
  if (setting.reasonCode === 'unknown-agent') return 'no agent of that name loads';
  return `only ${formatList(setting.allowedSources.filter((source) => source !== 'flag'))} settings may set it${setting.value ? ` to ${setting.value}` : ''}`;
}

const START_MODE_ENDINGS = {
  applied: '',
  ignored: ', which Claude Code ignores there',
  'cancels-user-bypass': ", which Claude Code ignores there, and which cancels the user's bypassPermissions",
  'user-decides': ', which Claude Code ignores there, so the user settings decide',
};

/** Returns sentences on why Claude Code starts in this mode. */
export function formatStartMode({ request, override, disabledMode }: StartMode): string {
  const settingsCause = request
    ? `${request.source === 'flag' ? '`--settings` sets' : `The ${request.source} settings set`} \`defaultMode\` to ${request.value}${START_MODE_ENDINGS[request.status]}.`
    : 'No settings file sets `defaultMode`.';
  const cause = override ? `\`${override}\` selects the mode.` : settingsCause;
  return disabledMode ? `${cause} The settings disable ${disabledMode} mode.` : cause;
}
