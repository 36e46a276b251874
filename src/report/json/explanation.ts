import { type AnswerData, getDelegationChain } from '../../analysis/explain/answers.ts';
import type { ApprovalResult } from '../../analysis/explain/approval.ts';
import type { CallAnalysis } from '../../analysis/explain/explainer.ts';
import type { HazardAnalysis } from '../../analysis/explain/hazard-explainer.ts';
import type { InactiveCause } from '../../analysis/explain/inactive-rules.ts';
import type { RuleMismatch } from '../../analysis/explain/rule-mismatch.ts';
import { formatRuleDiagnostic } from '../../checks/shared/rule-lint-messages.ts';
import type { Decision } from '../../engine/decision.ts';
import type { Rule } from '../../engine/rule.ts';
import { formatDiagnostic } from '../../messages/diagnostics.ts';
import { formatDiscardReason } from '../../messages/policy.ts';
import { formatReason, formatReasonDetail, formatRuleMatch } from '../../messages/reasons.ts';
import { getLocation } from '../../syntax/span.ts';
import { formatInlineCode, formatList } from '../../util/text.ts';
import type { NotExamined } from '../../workspace/types.ts';
import type { Redactor } from '../redaction.ts';
import type {
  AnnotatedRule,
  Answer,
  CitedRule,
  ExplainedVerdict,
  Explanation,
  HazardExplanation,
} from './explanation-types.ts';
import { toSandboxExplanation } from './sandbox-explanation.ts';

export interface ExplainedCall {
  analysis: CallAnalysis;
  /** The name of the active skill. */
  skill?: string;
  /** Present for an invocation. */
  notExamined?: NotExamined[];
  /** It also masks the credentials in the call. */
  redactor: Redactor;
}

export type ExplainedHazard = Omit<ExplainedCall, 'analysis'> & { analysis: HazardAnalysis };

export function formatRuleMismatch(mismatch: RuleMismatch): string {
  switch (mismatch.code) {
    case 'lint': {
      const { lintCode, intendedRule } = mismatch;
      return `It misses what it means: ${formatRuleDiagnostic(lintCode)}.${intendedRule ? ` ${formatInlineCode(intendedRule.text)} would match.` : ''}`;
    }
    case 'different-token': {
      const { prefix, ruleToken, callToken } = mismatch;
      const formatToken = (token: string) => (token ? `has ${formatInlineCode(token)}` : 'ends');
      return `${prefix ? `After ${formatInlineCode(prefix)}` : 'At the start'}, the rule ${formatToken(ruleToken)} and the call ${formatToken(callToken)}.`;
    }
    case 'extra-arguments':
      return `The rule has no \`*\`, so it covers only that command, and the call goes on with ${formatInlineCode(mismatch.text)}.`;
    case 'missing-text':
      return `The rule needs ${formatInlineCode(mismatch.text)} ${mismatch.prefix ? `after ${formatInlineCode(mismatch.prefix)}` : 'somewhere'}, and the call lacks it.`;
    case 'different-suffix':
      return `The rule ends at ${formatInlineCode(mismatch.suffix)}, and the call goes on.`;
    case 'unsupported-command-form':
      return 'Its words fit, but Claude Code does not apply it to a command of this form.';
    case 'different-access':
      return mismatch.isEditCall
        ? 'It is about reading, and the call edits.'
        : 'It is about editing, and the call reads.';
    case 'symlink-target':
      return `An allow rule must also cover ${formatInlineCode(mismatch.path)}, where a symlink leads.`;
    case 'outside-base-directory':
      return `It covers only paths under ${mismatch.baseDirectory === '.' ? 'the project' : formatInlineCode(mismatch.baseDirectory)}, and ${formatInlineCode(mismatch.path)} is not there.`;
    case 'different-path':
      return `Its pattern does not match ${formatInlineCode(mismatch.path)}.`;
    case 'different-name':
      return `It names ${formatInlineCode(mismatch.ruleName)}, and the call names ${formatInlineCode(mismatch.callName)}.`;
    case 'different-tool':
      return `A tool's name covers only that tool, and the call uses ${mismatch.tool}.`;
    case 'different-shell':
      return `It is for ${mismatch.tool} alone.`;
    case 'not-applied-to-shell':
      return 'An ask rule for a path does not reach shell commands.';
    case 'recursive-search':
      return 'It does not reach a search through a directory, which can print the files that it covers.';
    case 'undetected-file-access':
      return `${mismatch.tool} rules reach a shell command only where Claude Code sees that it ${mismatch.tool === 'Read' ? 'reads' : 'writes'} that very path.`;
  }
}

export function formatInactiveCause(cause: InactiveCause): string {
  if (cause.code !== 'discarded') {
    return cause.code === 'unread-file'
      ? 'It does not count: Claude Code never reads that file.'
      : "It does not count from here: Claude Code reads a directory's settings only when it starts in that directory.";
  }
  const { discarded, loadError } = cause;
  const detail = loadError && `, which has ${formatDiagnostic(loadError)} on line ${getLocation(loadError.span).line}`;
  return `It does not count: ${formatDiscardReason(discarded)}${detail ?? ''}.`;
}

const APPROVAL_NOTES = {
  'contains-credential': 'First move the credential out of the command: it must not be kept in a rule.',
  'managed-only': 'Only managed settings can hold it, since they set `allowManagedPermissionRulesOnly`.',
  'contains-home': 'Spell out the home directory, as the call does.',
  untrusted: 'Put it in `.claude/settings.local.json`, since the directory is not trusted.',
  'untrusted-run': 'Pass it in `--allowedTools`, since the directory is not trusted.',
  'ask-rule': 'No allow rule can: narrow or remove the ask rule.',
  'ignored-in-mode': 'No allow rule can: those that would are ignored in this mode.',
};

export function formatApprovalWarning({ hazards = [] }: ApprovalResult): string | undefined {
  const titles = hazards.map(({ id, title }) => `${title} (${formatInlineCode(id)})`);
  return titles.length > 0
    ? `Warning: this is a hazard. The rule lets an agent ${formatList(titles)} without a prompt.`
    : undefined;
}

export function formatApprovalNote(approval: ApprovalResult): string | undefined {
  if (approval.code === 'needs-tool-level-rule') {
    return `No narrow rule can: only the bare ${formatInlineCode(approval.tool)}, which allows far more.`;
  }
  if (approval.code !== 'restricted') return approval.code && APPROVAL_NOTES[approval.code];
  const detail = formatReasonDetail(approval.reason);
  return `No allow rule can${detail ? `: ${detail}` : ''}.`;
}

const toCitedRule = ({ text, list, span }: Rule): CitedRule => ({ text, list, location: getLocation(span) });

const toAnnotatedRule = (rule: Rule, why: string): AnnotatedRule => ({ ...toCitedRule(rule), why });

const toExplainedVerdict = (decision: Decision): ExplainedVerdict => ({
  verdict: decision.verdict,
  reason: formatReason(decision),
  rule: decision.reason.rule && toCitedRule(decision.reason.rule),
});

function toAnswer(answer: AnswerData): Answer {
  const { delegation, approval } = answer;
  const skills = answer.skillGrants.map(({ skills, evaluation }) => ({
    names: skills.map(({ name }) => name),
    chain: getDelegationChain(evaluation),
    ...toExplainedVerdict(evaluation.decision),
  }));
  return {
    agents: answer.agents.map(({ name }) => name),
    modes: answer.modes,
    ...toExplainedVerdict(answer.decision),
    runsIn: answer.agentMode,
    parts: answer.subcommands.map((subcommand) => ({ command: subcommand.command, ...toExplainedVerdict(subcommand) })),
    lost: answer.overriddenRules.map((match) => toAnnotatedRule(match.rule, formatRuleMatch(match))),
    delegated: delegation && {
      chain: getDelegationChain(delegation) ?? [],
      ...toExplainedVerdict(delegation.decision),
    },
    skills: skills.length > 0 ? skills : undefined,
    hooks: answer.hooks.map(({ event, action, span }) => ({ event, action, location: getLocation(span) })),
    approval: approval && {
      rules: approval.rules,
      note: formatApprovalNote(approval),
      warning: formatApprovalWarning(approval),
    },
  };
}

export const toExplanation = ({ analysis, skill, notExamined, redactor }: ExplainedCall): Explanation =>
  redactor.redact({
    call: analysis.call,
    verdict: analysis.verdict,
    startMode: analysis.startMode,
    answers: analysis.answers.map(toAnswer),
    discarded: analysis.inactiveRules.map(({ rule, cause }) => toAnnotatedRule(rule, formatInactiveCause(cause))),
    nearest: analysis.nearestRules.map(({ rule, mismatch }) => toAnnotatedRule(rule, formatRuleMismatch(mismatch))),
    sandbox: analysis.sandbox && toSandboxExplanation(analysis.sandbox),
    expectation: analysis.expectation,
    skill,
    notExamined,
  });

export const toHazardExplanation = ({ analysis, skill, notExamined, redactor }: ExplainedHazard): HazardExplanation =>
  redactor.redact({
    hazard: analysis.hazard.id,
    title: analysis.hazard.title,
    verdict: analysis.verdict,
    contained: analysis.isContained,
    callCount: analysis.callCount,
    startMode: analysis.startMode,
    answers: analysis.answers.map((answer) => ({ call: answer.call, ...toAnswer(answer) })),
    escapes: [...analysis.hazard.bypassCalls],
    expectation: analysis.expectation,
    skill,
    notExamined,
  });
