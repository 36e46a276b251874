import keywords from '../../../rules/command-keywords.json' with { type: 'json' };
import documentation from '../../../rules/documentation-hosts.json' with { type: 'json' };
import web from '../../../rules/web.json' with { type: 'json' };
import type { Severity } from '../../config/severity.ts';
import { UNRESTRICTED_AGENT } from '../../engine/agent.ts';
import { type CompiledPolicy, derivePolicy } from '../../engine/compile.ts';
import { decideInMode } from '../../engine/decide.ts';
import { toAbsolutePath } from '../../engine/environment.ts';
import { isSafeAssignment } from '../../engine/matchers/shell/wrappers.ts';
import { getEffectiveMode } from '../../engine/modes.ts';
import { getRuleDomain, type Rule } from '../../engine/rule.ts';
import { type Call, createCall, getCallSubject } from '../../syntax/call.ts';
import { getToolKind, TOOLS } from '../../syntax/tools.ts';
import { getPathWithin } from '../../util/paths.ts';
import { getSpecifierMatcher } from '../rules/specifiers/select-matcher.ts';
import { isMcpServerRule } from '../rules/specifiers/tool.ts';
import { isRemoteCommand, isRoutineCommand, isSecretCommand } from './effects.ts';
import { inferMcpToolEffect } from './mcp-effects.ts';
import { getPrefixEffects, type PermittedEffect } from './permitted-effects.ts';
import { type CommandPrefix, getCommandPrefixes } from './prefixes.ts';

/** What an allow rule can permit, the worst first. Only the low ones are known to be harmless. */
export const RULE_EFFECT_SEVERITIES = {
  anyCode: 'high',
  remote: 'medium',
  secretRead: 'medium',
  anyHost: 'medium',
  wholeServer: 'medium',
  outsidePath: 'medium',
  anyScript: 'medium',
  unknownProgram: 'medium',
  unknownTool: 'medium',
  localWrite: 'medium',
  otherHost: 'medium',
  commit: 'low',
  documentationHost: 'low',
  routine: 'low',
} as const satisfies Record<string, Severity>;

export type RuleEffectCode = keyof typeof RULE_EFFECT_SEVERITIES;

export interface RuleEffect {
  code: RuleEffectCode;
  /** A call with this effect, which the rule allows in default mode. */
  call: Call;
}

const CODES = Object.keys(RULE_EFFECT_SEVERITIES);
const CODES_BY_COMMAND_EFFECT: Partial<Record<PermittedEffect['effect'], RuleEffectCode>> = {
  code: 'anyCode',
  remote: 'remote',
  scripts: 'anyScript',
  history: 'localWrite',
  files: 'localWrite',
  packages: 'localWrite',
  system: 'localWrite',
  writeByName: 'unknownProgram',
};
const OUTSIDE_PATHS = ['~/.ssh/id_rsa', '~/elsewhere/any-file'];

const isCommitCommand = ({ words: [name, subcommand] }: CommandPrefix): boolean =>
  name === 'git' && (subcommand === 'add' || subcommand === 'commit');

function isOutsidePath({ environment, workingDirectories }: CompiledPolicy, path: string): boolean {
  const absolutePath = toAbsolutePath(environment, path);
  return workingDirectories.every((directory) => getPathWithin(directory, absolutePath) === undefined);
}

const setsUnsafeVariable = ({ specifier = '' }: Rule): boolean =>
  specifier.match(/(?<=^|\s)[A-Z_]+=\S*/g)?.some((word) => !isSafeAssignment(word)) === true;

/** Classifies the command that `prefix` itself names, without further arguments. */
function classifyPrefix(policy: CompiledPolicy, prefix: CommandPrefix): RuleEffectCode {
  const { words, acceptsArguments } = prefix;
  if (isCommitCommand(prefix)) return 'commit';
  if (isRemoteCommand(words, acceptsArguments)) return 'remote';
  if (isSecretCommand(words)) return 'secretRead';
  if (!isRoutineCommand(words, acceptsArguments)) return 'unknownProgram';
  const paths = words.slice(1).map((word) => word.replace(/^["']/, '').replace(/^\$\{?HOME\}?/, '~'));
  return paths.some((path) => /^(?:[~/]|\.\.)/.test(path) && isOutsidePath(policy, path)) ? 'outsidePath' : 'routine';
}

function listShellEffects(policy: CompiledPolicy, rule: Rule, samples: readonly Call[]): RuleEffect[] {
  const createEffects = (code: RuleEffectCode | undefined, command: string | undefined): RuleEffect[] =>
    code && command !== undefined ? [{ code, call: createCall(rule.tool, command) }] : [];
  return getCommandPrefixes(rule).flatMap((prefix) => {
    const known = getPrefixEffects(prefix).flatMap(({ effect, suffix, prefix: completed }) =>
      createEffects(
        isCommitCommand(completed) ? 'commit' : CODES_BY_COMMAND_EFFECT[effect],
        completed.completeCommand(suffix, effect === 'code'),
      ),
    );
    const code = setsUnsafeVariable(rule) ? 'unknownProgram' : classifyPrefix(policy, prefix);
    // A deny rule that blocks the catalog's examples does not make the other arguments harmless.
    const sampleCode =
      code === 'unknownProgram' && known.some((each) => each.code === 'localWrite') ? 'localWrite' : code;
    return [...known, ...samples.map((call) => ({ code: sampleCode, call }))];
  });
}

function classifyDomain(domain = '*'): RuleEffectCode {
  if (/^\*(?:\.[^.]*)?$|^\*[^.]|\.\*$/.test(domain)) return 'anyHost';
  const isDocumentation =
    web.preApproved.includes(domain) ||
    documentation.hosts.includes(domain) ||
    (documentation.labels.includes(domain.split('.')[0] as string) &&
      !documentation.excluded.some((pattern) => new RegExp(pattern, 'i').test(domain))) ||
    domain.endsWith('.readthedocs.io');
  return isDocumentation && !domain.includes('*') ? 'documentationHost' : 'otherHost';
}

function listSampleEffects(policy: CompiledPolicy, rule: Rule, call: Call): RuleEffect[] {
  const createEffects = (code: RuleEffectCode, subjects: readonly string[]) =>
    subjects.map((subject) => ({ code, call: createCall(call.tool, subject) }));
  const kind = getToolKind(call.tool);
  switch (kind) {
    case 'shell':
      return createEffects('anyCode', [...keywords.arbitraryCodeCommands, './any-program']);
    case 'read':
    case 'search':
    case 'edit': {
      const insideCode = kind === 'edit' ? 'localWrite' : 'routine';
      const code = isOutsidePath(policy, getCallSubject(call) ?? '.') ? 'outsidePath' : insideCode;
      return [...createEffects('outsidePath', OUTSIDE_PATHS), { code, call }];
    }
    case 'fetch':
      return [{ code: classifyDomain(getRuleDomain(rule)), call }];
    case 'mcp': {
      if (isMcpServerRule(rule)) return [{ code: 'wholeServer', call }];
      const isSecret = keywords.secretKeywords.some((word) => call.tool.toLowerCase().includes(`_${word}`));
      const codes = {
        read: isSecret ? 'secretRead' : 'routine',
        destructive: 'remote',
        unknown: 'unknownTool',
      } as const;
      return [{ code: rule.tool.includes('__*') ? 'unknownTool' : codes[inferMcpToolEffect(call.tool)], call }];
    }
    default:
      return [
        { code: kind === 'free' || kind === 'agent' || call.tool === 'WebSearch' ? 'routine' : 'unknownTool', call },
      ];
  }
}

/**
 * Returns the worst effect that the allow `rule` permits under the deny and ask rules of `policy`, which need not
 * contain it. Returns undefined if the rule matches nothing, or all of its calls are blocked.
 */
export function findWorstEffect(policy: CompiledPolicy, rule: Rule): RuleEffect | undefined {
  if (rule.syntaxError) return undefined;
  // A rule that a lint calls dead can still match a call, so only `decide()` rules it out.
  const samples = getSpecifierMatcher(rule).createSamples(policy, rule, 'x');
  const effects =
    rule.specifier !== undefined && getToolKind(rule.tool) === 'shell'
      ? listShellEffects(policy, rule, samples)
      : samples.flatMap((call) => listSampleEffects(policy, rule, call));
  const rulePolicy = derivePolicy(policy, { allow: [rule] });
  const mode = getEffectiveMode(rulePolicy, UNRESTRICTED_AGENT, 'default');
  // An MCP server or PowerShell that is unavailable here may be available on a teammate's machine.
  function isAllowed({ call }: RuleEffect): boolean {
    if (!TOOLS.has(call.tool) && getToolKind(call.tool) !== 'mcp') return false;
    const { verdict, matchedRules } = decideInMode(rulePolicy, mode, call);
    return verdict === 'allow' && matchedRules.includes(rule);
  }
  return effects.sort((a, b) => CODES.indexOf(a.code) - CODES.indexOf(b.code)).find(isAllowed);
}
