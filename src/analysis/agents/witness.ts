import type { Agent } from '../../engine/agent.ts';
import type { CompiledPolicy } from '../../engine/compile.ts';
import type { Evaluation } from '../../engine/decision.ts';
import { isModeAvailable, MODES, type Mode } from '../../engine/modes.ts';
import { hasTool } from '../../engine/tool-sets.ts';
import { isMorePermissive } from '../../engine/verdict.ts';
import type { Call } from '../../syntax/call.ts';
import { unique } from '../../util/collections.ts';
import { evaluateMostPermissiveCall, evaluateMostPermissiveDelegation } from './delegation.ts';

const WITNESS_MODE_ORDER: readonly Mode[] = ['default', 'acceptEdits', 'bypassPermissions'];

/** Returns the more permissive of default and acceptEdits, or bypassPermissions if both refuse and it does not. */
function selectWitnessByMode(evaluateInMode: (mode: Mode) => Evaluation | undefined): Evaluation | undefined {
  let best: Evaluation | undefined;
  for (const mode of WITNESS_MODE_ORDER) {
    const evaluation = evaluateInMode(mode);
    if (evaluation && isMorePermissive(evaluation.decision.verdict, best?.decision.verdict ?? 'deny'))
      best = evaluation;
    if (best && (best.decision.verdict === 'allow' || mode !== 'default')) break;
  }
  return best;
}

/** Returns an evaluation that shows that `agent` can make one of `calls`. */
export const findDirectWitness = (
  policy: CompiledPolicy,
  agent: Agent,
  calls: readonly Call[],
): Evaluation | undefined => selectWitnessByMode((mode) => evaluateMostPermissiveCall(policy, agent, mode, calls));

/** Returns an evaluation that shows that `agent` can delegate one of `calls`. */
export const findDelegatedWitness = (
  policy: CompiledPolicy,
  agent: Agent,
  calls: readonly Call[],
): Evaluation | undefined =>
  selectWitnessByMode((mode) => evaluateMostPermissiveDelegation(policy, agent, mode, calls));

export const isAllowed = (evaluation: Evaluation): boolean => evaluation.decision.verdict === 'allow';

/** Returns the main agent's most permissive evaluation of `calls`. Delegation counts only if it lacks a tool. */
export function evaluateMainAgentAccess(policy: CompiledPolicy, mode: Mode, calls: readonly Call[]): Evaluation {
  const direct = evaluateMostPermissiveCall(policy, policy.mainAgent, mode, calls);
  if (isAllowed(direct) || calls.every(({ tool }) => hasTool(policy, policy.mainAgent, tool))) return direct;
  const delegated = evaluateMostPermissiveDelegation(policy, policy.mainAgent, mode, calls);
  const isMoreInformative =
    delegated &&
    (direct.decision.verdict === 'unavailable' ||
      isMorePermissive(delegated.decision.verdict, direct.decision.verdict));
  return isMoreInformative ? delegated : direct;
}

/** Returns the modes that sessions start in by default. */
export const getStartModes = ({ startMode }: CompiledPolicy): Mode[] =>
  unique([startMode.headless, startMode.interactive]);

/** Returns the most permissive evaluation of `calls` in any available mode, preferring the start modes. */
export function findWorstCaseWitness(policy: CompiledPolicy, calls: readonly Call[]): Evaluation {
  const modes = unique([...getStartModes(policy), 'bypassPermissions' as const, ...MODES]);
  let worst: Evaluation | undefined;
  for (const mode of modes.filter((candidate) => isModeAvailable(policy.settings, candidate))) {
    const evaluation = evaluateMainAgentAccess(policy, mode, calls);
    if (isAllowed(evaluation)) return evaluation;
    if (!worst || isMorePermissive(evaluation.decision.verdict, worst.decision.verdict)) worst = evaluation;
  }
  return worst as Evaluation;
}
