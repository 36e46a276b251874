import type { Decision } from '../../engine/decision.ts';
import type { Mode } from '../../engine/modes.ts';
import type { CallResult, RecordedDecision } from '../../workspace/transcripts/records.ts';

/** What stood before a call. `rule` is an allow rule, a deny rule or a hook. */
export type CallGate = 'person' | 'rule' | 'classifier' | 'nothing';

/** Returns what stood before a call. Where `result` does not say, it is inferred from today's `decision` in `mode`. */
export function findCallGate({ verdict, reason }: Decision, mode: Mode, result: CallResult | undefined): CallGate {
  const recorded = result?.decision;
  if (result?.isRefusedByPerson || recorded?.verdict === 'ask') return 'person';
  if (recorded?.verdict === 'classifier') return 'classifier';
  if (recorded?.verdict === 'deny' || recorded?.basis === 'hook') return 'rule';
  const hasRun = recorded !== undefined || result?.isError === false;
  if (mode === 'bypassPermissions' && (recorded || verdict === 'allow' || (hasRun && verdict !== 'ask')))
    return 'nothing';
  if (recorded) return recorded.basis === 'rule' && reason.kind !== 'built-in' ? 'rule' : 'nothing';
  if (verdict === 'allow') return reason.rule ? 'rule' : 'nothing';
  if (verdict === 'ask' || verdict === 'classifier') return verdict === 'ask' ? 'person' : verdict;
  // A call that ran predates the rule that denies it today.
  return !hasRun ? 'rule' : mode === 'auto' ? 'classifier' : 'person';
}

export function getCallOutcome(result: CallResult | undefined): 'ran' | 'refused' | 'unknown' {
  if (result?.isRefusedByPerson || result?.decision?.isAccepted === false) return 'refused';
  return result?.decision || result?.isError === false ? 'ran' : 'unknown';
}

/** Whether today's `predicted` decision differs from the `recorded` one. */
export function isDisagreement(recorded: RecordedDecision, { verdict, reason }: Decision): boolean {
  // `claude -p` records a prompt that nobody can answer as a denial.
  const isUnanswered = verdict === 'ask' && (recorded.basis !== 'rule' || reason.kind === 'rule');
  if (recorded.verdict === 'deny') return verdict !== 'deny' && verdict !== 'unavailable' && !isUnanswered;
  return verdict !== recorded.verdict;
}

/** Whether a rule or a setting that was added or removed since the call would explain a disagreement. */
export function isExplainedBySettings(recorded: RecordedDecision, { reason }: Decision): boolean {
  if (reason.rule || reason.kind === 'unavailable' || /^(?:hook|sandbox)-/.test(reason.code)) return true;
  return recorded.basis === 'rule' && (recorded.verdict !== 'allow' || reason.kind === 'unmatched');
}
