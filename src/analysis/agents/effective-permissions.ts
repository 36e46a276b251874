import type { Agent } from '../../engine/agent.ts';
import type { CompiledPolicy } from '../../engine/compile.ts';
import type { Evaluation } from '../../engine/decision.ts';
import { getEffectiveMode, type Mode } from '../../engine/modes.ts';
import { hasTool } from '../../engine/tool-sets.ts';
import { isMorePermissive } from '../../engine/verdict.ts';
import type { Call } from '../../syntax/call.ts';
import { defineQuery, getOrCompute } from '../../util/cache.ts';
import { evaluateCall, evaluateMostPermissiveDelegation, getDelegationKey } from './delegation.ts';

/** An agent's own evaluation of a call, and the most permissive one that it can get, by delegation if necessary. */
export interface EffectivePermission {
  direct: Evaluation;
  transitive: Evaluation;
}

/** An agent's permissions for calls of one tool. */
export interface ToolPermissions {
  /** Equal for agents that agree on the tool's availability, on their mode and its origin, and on their delegates. */
  key: string;
  permissions: readonly EffectivePermission[];
}

export const isEvaluationMorePermissive = (evaluation: Evaluation, other: Evaluation): boolean =>
  isMorePermissive(evaluation.decision.verdict, other.decision.verdict);

export function getEffectivePermission(
  policy: CompiledPolicy,
  agent: Agent,
  mode: Mode,
  call: Call,
): EffectivePermission {
  const direct = evaluateCall(policy, agent, mode, call);
  const delegated =
    direct.decision.verdict !== 'allow' && evaluateMostPermissiveDelegation(policy, agent, mode, [call]);
  return { direct, transitive: delegated && isEvaluationMorePermissive(delegated, direct) ? delegated : direct };
}

const getToolPermissionsByKey = defineQuery(
  (_policy: CompiledPolicy, _calls: readonly Call[]) => new Map<string, ToolPermissions>(),
);

/** Evaluates `calls`, which all use one tool. Agents with the same `key` share the result. */
export function getToolPermissions(
  policy: CompiledPolicy,
  agent: Agent,
  mode: Mode,
  calls: readonly Call[],
): ToolPermissions {
  const tool = calls[0]?.tool ?? '';
  const { id, mode: agentMode } = getEffectiveMode(policy, agent, mode);
  const key = `${tool} ${hasTool(policy, agent, tool)} ${id} ${agentMode === mode} ${getDelegationKey(policy, agent, mode)}`;
  return getOrCompute(getToolPermissionsByKey(policy, calls), key, () => ({
    key,
    permissions: calls.map((call) => getEffectivePermission(policy, agent, mode, call)),
  }));
}
