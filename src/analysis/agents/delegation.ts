import type { Agent } from '../../engine/agent.ts';
import type { CompiledPolicy } from '../../engine/compile.ts';
import { decide, decideInMode } from '../../engine/decide.ts';
import type { Evaluation } from '../../engine/decision.ts';
import { getAgentMode, getEffectiveMode, isOwnPlanMode, type Mode } from '../../engine/modes.ts';
import { getAgentToolSet, getDelegates, hasTool } from '../../engine/tool-sets.ts';
import { isMorePermissive, type Verdict } from '../../engine/verdict.ts';
import type { Call } from '../../syntax/call.ts';
import { BoundedCache, defineQuery, memoize } from '../../util/cache.ts';
import { groupBy, unique, uniqueBy } from '../../util/collections.ts';

export const evaluateCall = (policy: CompiledPolicy, agent: Agent, mode: Mode, call: Call): Evaluation => ({
  agent,
  mode,
  call,
  decision: decide(policy, agent, mode, call),
});

/** Returns the first item with the most permissive verdict. `deny` is preferred to `unavailable`: it says more. */
function findMostPermissive<Item>(items: readonly Item[], getVerdict: (item: Item) => Verdict): Item | undefined {
  let bestItem: Item | undefined;
  let bestVerdict: Verdict = 'unavailable';
  for (const item of items) {
    const verdict = getVerdict(item);
    if (verdict === 'allow') return item;
    if (!bestItem || isMorePermissive(verdict, bestVerdict) || (bestVerdict === 'unavailable' && verdict === 'deny')) {
      bestItem = item;
      bestVerdict = verdict;
    }
  }
  return bestItem;
}

/** Evaluates the most permissive of `calls`, which must not be empty. */
export function evaluateMostPermissiveCall(
  policy: CompiledPolicy,
  agent: Agent,
  mode: Mode,
  calls: readonly Call[],
): Evaluation {
  const effectiveMode = getEffectiveMode(policy, agent, mode);
  const bestCall = findMostPermissive(calls, (call) =>
    hasTool(policy, agent, call.tool) ? decideInMode(policy, effectiveMode, call).verdict : 'unavailable',
  );
  return evaluateCall(policy, agent, mode, bestCall as Call);
}

/** Returns the parent mode of `agent`'s delegates. Its own plan mode has no classifier, so default is the closest. */
function getInheritedMode(policy: CompiledPolicy, agent: Agent, mode: Mode): Mode {
  const agentMode = getAgentMode(policy, agent, mode);
  return isOwnPlanMode(policy, agentMode, mode) ? 'default' : agentMode;
}

/** Returns a key that is equal for agents that can launch the same delegates in the same parent mode. */
export const getDelegationKey = (policy: CompiledPolicy, agent: Agent, mode: Mode): string =>
  getDelegates(policy, agent).length > 0 ? `${agent.origin === 'main'} ${getInheritedMode(policy, agent, mode)}` : '';

/** Groups one agent of each class by `permissionMode`. Built-in agents come first, since every project has them. */
const groupDelegatesByMode = defineQuery((policy: CompiledPolicy, delegates: readonly Agent[]) => {
  const sorted = delegates.toSorted((a, b) => Number(b.origin === 'built-in') - Number(a.origin === 'built-in'));
  const classes = uniqueBy(sorted, (agent) => getAgentToolSet(policy, agent).classId);
  return [...groupBy(classes, (agent) => agent.permissionMode).values()];
});

/** Returns the first of `delegates` that has `tool`, for each `permissionMode`. */
const findRepresentatives = (policy: CompiledPolicy, delegates: readonly Agent[], tool: string): Agent[] =>
  groupDelegatesByMode(policy, delegates).flatMap((group) => group.find((each) => hasTool(policy, each, tool)) ?? []);

/** The agents that can be launched through the chain `via`, and their parent mode. */
interface DelegationLevel {
  delegates: readonly Agent[];
  mode: Mode;
  via: readonly Agent[];
}

/** Searches breadth first. A longer chain matters only if it changes the mode or adds nested-only tools. */
function findDelegationLevels(policy: CompiledPolicy, root: DelegationLevel): DelegationLevel[] {
  const levels = [root];
  for (const level of levels) {
    for (const agent of findRepresentatives(policy, level.delegates, 'Agent')) {
      const mode = getInheritedMode(policy, agent, level.mode);
      const delegates = getDelegates(policy, agent);
      const isVisited = levels.some((other) => other.mode === mode && other.delegates === delegates);
      if (!isVisited) levels.push({ delegates, mode, via: [...level.via, agent] });
    }
  }
  return levels;
}

/** Returns a function that finds the most permissive evaluation of `calls` among the agents reachable from `root`. */
function createDelegationSearch(policy: CompiledPolicy, root: DelegationLevel) {
  const levels = findDelegationLevels(policy, root);
  // Agents that have a tool and share an effective mode get the same verdict for each call of it.
  const getRoutes = memoize((tool: string) =>
    uniqueBy(
      levels.flatMap((level) => findRepresentatives(policy, level.delegates, tool).map((agent) => ({ agent, level }))),
      ({ agent, level }) => getEffectiveMode(policy, agent, level.mode).id,
    ),
  );
  function search(calls: readonly Call[]) {
    const routes = unique(calls.map(({ tool }) => tool)).flatMap(getRoutes);
    const evaluateRoute = ({ agent, level }: (typeof routes)[number]) =>
      evaluateMostPermissiveCall(policy, agent, level.mode, calls);
    const route = findMostPermissive(routes, (each) => evaluateRoute(each).decision.verdict);
    return route && { evaluation: evaluateRoute(route), via: route.level.via };
  }
  const results = new BoundedCache<unknown, ReturnType<typeof search>>();
  // Callers wrap a single call in a new array each time.
  return (calls: readonly Call[]) => results.getOrCompute(calls.length === 1 ? calls[0] : calls, () => search(calls));
}

/** By parent mode. A policy has two lists of delegates: the main conversation's and the subagents'. */
const getDelegationSearches = defineQuery((policy: CompiledPolicy, delegates: readonly Agent[]) =>
  memoize((mode: Mode) => createDelegationSearch(policy, { delegates, mode, via: [] })),
);

/** Returns the most permissive evaluation that `agent` gets by delegating. Its `mode` is that of the last in `via`. */
export function evaluateMostPermissiveDelegation(
  policy: CompiledPolicy,
  agent: Agent,
  mode: Mode,
  calls: readonly Call[],
): Evaluation | undefined {
  const delegates = getDelegates(policy, agent);
  if (delegates.length === 0) return undefined;
  const search = getDelegationSearches(policy, delegates)(getInheritedMode(policy, agent, mode));
  const result = search(calls);
  if (!result) return undefined;
  const { agent: delegate, mode: parentMode, call, decision } = result.evaluation;
  return { agent: delegate, mode: parentMode, call, decision, via: [agent, ...result.via] };
}
