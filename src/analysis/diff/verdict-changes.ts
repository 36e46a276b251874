import { type Agent, findAgent } from '../../engine/agent.ts';
import type { CompiledPolicy } from '../../engine/compile.ts';
import type { Evaluation } from '../../engine/decision.ts';
import type { Mode } from '../../engine/modes.ts';
import { getAgentToolSet, hasTool } from '../../engine/tool-sets.ts';
import { getToolKind } from '../../syntax/tools.ts';
import { getOrCompute } from '../../util/cache.ts';
import { groupBy } from '../../util/collections.ts';
import {
  type EffectivePermission,
  getToolPermissions,
  isEvaluationMorePermissive,
} from '../agents/effective-permissions.ts';
import type { Capability } from '../hazards/types.ts';

/** One call whose verdict became more permissive. The evaluations may be those of an equivalent agent and mode. */
export interface VerdictChange {
  capability: Capability;
  /** The main conversation's mode. */
  mode: Mode;
  base: Evaluation;
  /** Has `via` if the agent gets the verdict by delegation. */
  head: Evaluation;
}

/** Selects the verdicts to compare. */
export interface ComparisonScope {
  capabilities: readonly Capability[];
  modes: readonly Mode[];
  agent?: string;
}

/** Grep and Glob exist only without Bash, so an `agent` with Read gains nothing when they replace Bash. */
export const isSearchToolReplacingBash = (base: CompiledPolicy, agent: Agent, tool: string): boolean =>
  getToolKind(tool) === 'search' &&
  hasTool(base, agent, 'Bash') &&
  hasTool(base, agent, 'Read') &&
  !hasTool(base, agent, tool);

function groupCallsByTool(capabilities: readonly Capability[]) {
  const probes = capabilities.flatMap((capability) => capability.calls.map((call) => ({ capability, call })));
  return [...groupBy(probes, ({ call }) => call.tool)].map(([tool, toolProbes]) => ({
    tool,
    probes: toolProbes,
    calls: toolProbes.map(({ call }) => call),
  }));
}

/**
 * Returns a function that lists where an agent of `head` gets a more permissive verdict than the agent of the same
 * name in `base`. A new agent is compared with the transitive permissions of the main conversation.
 */
export function createVerdictChangeFinder(
  base: CompiledPolicy,
  head: CompiledPolicy,
  capabilities: readonly Capability[],
) {
  const toolGroups = groupCallsByTool(capabilities);
  const changesByKey = new Map<string, VerdictChange[]>();

  return (agent: Agent, mode: Mode): VerdictChange[] => {
    const baseAgent = findAgent(base, agent.name);
    return toolGroups.flatMap(({ tool, probes, calls }) => {
      if (isSearchToolReplacingBash(base, baseAgent ?? base.mainAgent, tool)) return [];
      const baseResult = getToolPermissions(base, baseAgent ?? base.mainAgent, mode, calls);
      const headResult = getToolPermissions(head, agent, mode, calls);
      return getOrCompute(changesByKey, `${mode} ${!baseAgent} ${baseResult.key} ${headResult.key}`, () => {
        const changes: VerdictChange[] = [];
        probes.forEach(({ capability }, index) => {
          const basePermission = baseResult.permissions[index] as EffectivePermission;
          const { direct, transitive } = headResult.permissions[index] as EffectivePermission;
          const baseDirect = baseAgent ? basePermission.direct : basePermission.transitive;
          if (isEvaluationMorePermissive(direct, baseDirect))
            changes.push({ capability, mode, base: baseDirect, head: direct });
          if (transitive.via && isEvaluationMorePermissive(transitive, basePermission.transitive))
            changes.push({ capability, mode, base: basePermission.transitive, head: transitive });
        });
        return changes;
      });
    });
  };
}

/** Groups the agents of `head` that are equivalent in both revisions. An agent that `isSeparate` gets its own group. */
export function groupAgentsAcrossRevisions(
  base: CompiledPolicy,
  head: CompiledPolicy,
  isSeparate: (agent: Agent) => boolean,
) {
  const groups = groupBy(head.agents, (agent) => {
    const baseAgent = findAgent(base, agent.name);
    const baseTools = baseAgent && getAgentToolSet(base, baseAgent);
    if (baseTools?.launches === false || isSeparate(agent)) return agent;
    return `${baseTools?.classId} ${getAgentToolSet(head, agent).classId}`;
  });
  return [...groups.values()];
}

/** Lists the capabilities on which an agent that exists in both revisions gets a stricter verdict. */
export function findTightenedCapabilities(
  base: CompiledPolicy,
  head: CompiledPolicy,
  scope: ComparisonScope,
): Capability[] {
  const findChanges = createVerdictChangeFinder(head, base, scope.capabilities);
  const changes = groupAgentsAcrossRevisions(head, base, ({ name }) => name === scope.agent)
    .filter(([{ name }]) => findAgent(head, name) && name === (scope.agent ?? name))
    .flatMap(([agent]) => scope.modes.flatMap((mode) => findChanges(agent, mode)));
  const tightened = new Set(changes.map(({ capability }) => capability));
  return scope.capabilities.filter((capability) => tightened.has(capability));
}
