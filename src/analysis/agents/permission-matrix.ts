import type { Agent } from '../../engine/agent.ts';
import type { CompiledPolicy } from '../../engine/compile.ts';
import { decide, decideInMode } from '../../engine/decide.ts';
import type { Evaluation } from '../../engine/decision.ts';
import { hasOwnHookApprovals } from '../../engine/hooks.ts';
import { getEffectiveMode, type Mode } from '../../engine/modes.ts';
import { getAgentToolSet, hasTool } from '../../engine/tool-sets.ts';
import type { Verdict } from '../../engine/verdict.ts';
import { type Call, createCall } from '../../syntax/call.ts';
import { getOrCompute, memoize } from '../../util/cache.ts';
import { groupBy, unique } from '../../util/collections.ts';
import { getDecisiveCalls } from '../hazards/coverage.ts';
import type { Capability, Hazard } from '../hazards/types.ts';
import { isCallContained } from '../sandbox/containment.ts';
import { evaluateMostPermissiveCall, evaluateMostPermissiveDelegation, getDelegationKey } from './delegation.ts';
import { isEvaluationMorePermissive } from './effective-permissions.ts';
import type { HookIndex } from './hooks.ts';

type MatrixRow = Capability & { bypassCalls?: readonly Call[] };

export interface MatrixCell {
  direct: Evaluation;
  /** Present if it is more permissive than `direct`. */
  delegated?: Evaluation;
  hasHook: boolean;
  /** One of the row's `bypassCalls` that is allowed although its `calls` are not. */
  bypassCall?: Call;
}

/** The permissions of one agent in one mode. */
export interface MatrixColumn<Cell> {
  mode: Mode;
  agentMode: Mode;
  cells: Cell[];
}

/** Groups the agents that have the same tools, hooks and verdicts. */
export const groupEquivalentAgents = (policy: CompiledPolicy, hooks: HookIndex, agents: readonly Agent[]) => [
  ...groupBy(agents, (agent) => (hooks.hasOwnHooks(agent) ? agent : getAgentToolSet(policy, agent).classId)).values(),
];

const createHazardRow = (policy: CompiledPolicy, hazard: Hazard, findsBypassCalls: boolean): MatrixRow => ({
  ...hazard,
  calls: getDecisiveCalls(policy, hazard),
  bypassCalls: findsBypassCalls ? hazard.bypassCalls.filter((call) => !isCallContained(policy, hazard, call)) : [],
});

const listRowTools = ({ calls, bypassCalls = [] }: MatrixRow): string[] =>
  unique([...calls, ...bypassCalls].map(({ tool }) => tool));

/**
 * Returns a function that computes an agent's column for each of `modes`. A cell is computed, and passed to
 * `convertCell`, once for all agents that agree on the tools of its row, their effective mode, delegates and own hooks.
 */
export function createPermissionMatrix<Cell>(
  policy: CompiledPolicy,
  hooks: HookIndex,
  capabilities: readonly (Capability | Hazard)[],
  convertCell: (cell: MatrixCell) => Cell,
  { findsBypassCalls = true } = {},
): (agent: Agent, modes: readonly Mode[]) => MatrixColumn<Cell>[] {
  const rows = capabilities.map((row) => ('signatures' in row ? createHazardRow(policy, row, findsBypassCalls) : row));
  const allTools = unique(rows.flatMap(listRowTools));
  const rowCaches = rows.map((row) => ({
    row,
    toolIndexes: listRowTools(row).map((tool) => allTools.indexOf(tool)),
    cellsByStates: new Map<string, Map<string, Cell>>(),
  }));

  function computeCell(agent: Agent, mode: Mode, { calls, bypassCalls }: MatrixRow): MatrixCell {
    const direct = evaluateMostPermissiveCall(policy, agent, mode, calls);
    const { verdict } = direct.decision;
    const hasHook = verdict !== 'unavailable' && hooks.findHooks(agent, direct.call.tool).length > 0;
    if (verdict === 'allow') return { direct, hasHook };
    const delegated = evaluateMostPermissiveDelegation(policy, agent, mode, calls);
    return {
      direct,
      hasHook,
      delegated: delegated && isEvaluationMorePermissive(delegated, direct) ? delegated : undefined,
      bypassCall: bypassCalls?.find((call) => decide(policy, agent, mode, call).verdict === 'allow'),
    };
  }

  /** Returns one character: the tool is unavailable, hooked or available. */
  const getToolState = (agent: Agent, tool: string) =>
    !hasTool(policy, agent, tool) ? '-' : hooks.findHooks(agent, tool).length > 0 ? '*' : '+';

  // Agents with equal tool states share their columns, and a row's cells depend only on that row's tools.
  const getCaches = memoize((toolStates: string) => ({
    columns: new Map<string, Cell[]>(),
    cellsByRow: rowCaches.map(({ row, toolIndexes, cellsByStates }) => {
      const rowStates = toolIndexes.reduce((key, index) => key + toolStates[index], '');
      return { row, cells: getOrCompute(cellsByStates, rowStates, () => new Map<string, Cell>()) };
    }),
  }));

  return (agent, modes) => {
    const { columns, cellsByRow } = getCaches(allTools.map((tool) => getToolState(agent, tool)).join(''));
    return modes.map((mode) => {
      const effectiveMode = getEffectiveMode(policy, agent, mode);
      const hookOwner = hasOwnHookApprovals(policy, agent) ? agent.name : '';
      const key = `${effectiveMode.id} ${getDelegationKey(policy, agent, mode)} ${hookOwner}`;
      const column = getOrCompute(columns, key, () =>
        cellsByRow.map(({ row, cells }) => getOrCompute(cells, key, () => convertCell(computeCell(agent, mode, row)))),
      );
      return { mode, agentMode: effectiveMode.mode, cells: column };
    });
  };
}

/** Returns a function that lists, for each of an agent's tools, the verdict of a default call. */
export function createToolVerdictLister(policy: CompiledPolicy): (agent: Agent, mode: Mode) => Record<string, Verdict> {
  const verdictsByModeId = new Map<number, Map<string, Verdict>>();
  const getDefaultCall = memoize((tool: string) => createCall(tool));
  return (agent, mode) => {
    const effectiveMode = getEffectiveMode(policy, agent, mode);
    const cache = getOrCompute(verdictsByModeId, effectiveMode.id, () => new Map<string, Verdict>());
    const computeVerdict = (tool: string) => decideInMode(policy, effectiveMode, getDefaultCall(tool)).verdict;
    const verdicts: Record<string, Verdict> = {};
    getAgentToolSet(policy, agent).tools.forEach((tool) => {
      verdicts[tool] = getOrCompute(cache, tool, computeVerdict);
    });
    return verdicts;
  };
}
