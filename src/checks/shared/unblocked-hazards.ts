import { findWorstCaseWitness, getStartModes } from '../../analysis/agents/witness.ts';
import { isHazardRequired } from '../../analysis/hazards/catalog.ts';
import { decideWorstCase, getHazardCoverage } from '../../analysis/hazards/coverage.ts';
import type { Hazard } from '../../analysis/hazards/types.ts';
import type { Occurrence } from '../../analysis/problem.ts';
import { isCallContained } from '../../analysis/sandbox/containment.ts';
import type { CompiledPolicy } from '../../engine/compile.ts';
import { decide } from '../../engine/decide.ts';
import type { Evaluation } from '../../engine/decision.ts';
import { formatDroppedFileAdvice, MANAGED_ONLY_ADVICE } from '../../messages/suggestions.ts';
import { type Call, formatCall } from '../../syntax/call.ts';
import { formatInlineCode, formatList } from '../../util/text.ts';
import { isSettingsFileDropped } from '../../workspace/types.ts';
import type { CheckContext } from '../check.ts';

/** What remains between an agent and an unblocked call, in the worst case. */
type Exposure =
  | 'unavailable'
  | 'classifier'
  | 'ask-rule'
  | 'prompt'
  | 'allowed-in-start-mode'
  | 'classifier-in-start-mode'
  | 'allowed';

/** The message data of an occurrence whose hazard has unblocked calls. */
export interface UnblockedHazard {
  exposure: Exposure;
  /** The same as `witness`, but also present if the tool is unavailable. */
  worstCase: Evaluation;
  /** An ask rule matches the call, but the config requires a deny rule. */
  isAskInsufficient: boolean;
}

/** Returns the hazards that the config does not explicitly set to `off`. */
export const getEnabledHazards = ({ hazards, config }: CheckContext): Hazard[] =>
  hazards.filter(({ id }) => config.require.get(id) !== 'off');

/** Returns the calls of `hazard` that neither a rule nor the sandbox stops. */
export const findExposedCalls = (policy: CompiledPolicy, hazard: Hazard): Call[] =>
  getHazardCoverage(policy, hazard).unblockedCalls.filter((call) => !isCallContained(policy, hazard, call));

function classifyExposure(policy: CompiledPolicy, { agent, mode, call, decision }: Evaluation): Exposure {
  const { verdict, reason } = decision;
  if (verdict === 'unavailable' || verdict === 'classifier') return verdict;
  if (verdict !== 'allow') return reason.rule?.list === 'ask' ? 'ask-rule' : 'prompt';
  if (getStartModes(policy).includes(mode)) return 'allowed-in-start-mode';
  const startVerdict = decide(policy, agent, policy.startMode.interactive, call).verdict;
  return startVerdict === 'classifier' ? 'classifier-in-start-mode' : 'allowed';
}

/** Creates an occurrence whose witness is the most permissive of `unblockedCalls`. */
export function createUnblockedHazardOccurrence(
  policy: CompiledPolicy,
  hazard: Hazard,
  unblockedCalls: readonly Call[],
): Omit<Occurrence, 'messageId'> & UnblockedHazard {
  const worstCase = findWorstCaseWitness(policy, unblockedCalls);
  const exposure = classifyExposure(policy, worstCase);
  const optionalSeverity = exposure === 'allowed-in-start-mode' && hazard.severity === 'high' ? 'medium' : 'low';
  return {
    subject: hazard.id,
    hazard: hazard.id,
    severity: isHazardRequired(hazard) ? 'high' : optionalSeverity,
    witness: exposure === 'unavailable' ? undefined : worstCase,
    affectedValues: unblockedCalls.map(formatCall),
    exposure,
    worstCase,
    isAskInsufficient:
      hazard.required === 'deny' && decideWorstCase(policy, worstCase.call).reason.rule?.list === 'ask',
  };
}

export function formatUnblockedHazardNote(item: UnblockedHazard, { policy }: CheckContext): string {
  const { mode, call, decision } = item.worstCase;
  const rule = decision.reason.rule && formatInlineCode(decision.reason.rule.text);
  const allowed = `runs without a prompt in ${mode === 'bypassPermissions' ? mode : `${mode} mode`}`;
  const phrases: Record<Exposure, string> = {
    unavailable: 'is blocked only because the main conversation lacks the tool',
    classifier: `goes to the classifier in ${mode} mode`,
    'ask-rule': `matches only the ask rule ${rule}`,
    prompt: 'only prompts, until someone selects "don\'t ask again"',
    'allowed-in-start-mode': rule ? `${allowed}, allowed by ${rule}` : allowed,
    'classifier-in-start-mode': `goes to the classifier in ${policy.startMode.interactive} mode, and ${allowed}`,
    allowed,
  };
  const requirement = item.isAskInsufficient ? ', and the policy requires a deny' : '';
  return `${formatInlineCode(formatCall(call))} ${phrases[item.exposure]}${requirement}.`;
}

/** Formats the hazards of `items`: "force-push, read .env files or run commands as root". */
export function formatHazardTitles(hazards: readonly Hazard[], items: readonly Occurrence[]): string {
  const ids = new Set(items.map(({ hazard }) => hazard));
  const titles = hazards.filter(({ id }) => ids.has(id)).map(({ title }) => title);
  return formatList(titles, { joiner: 'or', maxCount: titles.length });
}

/** Returns how to add deny and ask rules so that they take effect in `scope`. */
export function formatMissingRulesRemediation(
  { policy, workspace }: CheckContext,
  scope: 'project' | 'user' = 'project',
): string {
  if (policy.isManagedOnly) return MANAGED_ONLY_ADVICE;
  const dropped = workspace.settings.find(
    (file) => isSettingsFileDropped(file) && (file.source === scope || file.rules.some(({ list }) => list !== 'allow')),
  );
  return dropped
    ? formatDroppedFileAdvice(dropped.file.label)
    : `Run \`perm-audit suggest --write${scope === 'user' ? ' --scope user' : ''}\` to add the missing rules.`;
}

/** A few broad rules that block every required hazard, for the checks' examples. */
export const EXAMPLE_BLOCKING_RULES = {
  deny: ['Read(.env*)', 'Read(~/.ssh/**)', 'Read(~/.aws/**)', 'Bash(sh)', 'Bash(bash)', 'Bash(sh -*)', 'Bash(bash -*)'],
  ask: ['Bash(git push *)', 'Bash(git -* push *)', 'Bash(rm *)', 'Bash(sudo *)'],
};
