import type { CompiledPolicy } from '../../engine/compile.ts';
import { getAgentToolSet } from '../../engine/tool-sets.ts';
import { parseRule } from '../../syntax/rule.ts';
import { getToolKind, TOOLS } from '../../syntax/tools.ts';
import { getBuiltInHazards, isHazardRequired } from '../hazards/catalog.ts';
import { getHazardCoverage } from '../hazards/coverage.ts';
import type { Hazard } from '../hazards/types.ts';

/** Each call is impossible for an agent whose tools are all read-only or of `harmlessKind`. */
const EXPECTATION_CANDIDATES = [
  { action: 'commit', call: 'Bash(git commit -m x)', harmlessKind: 'edit' },
  { action: 'edit', call: 'Edit(README.md)', harmlessKind: undefined },
  { action: 'write', call: 'Write(README.md)', harmlessKind: undefined },
] as const;

/** A call that an agent has no tool for. */
export interface InferredExpectation {
  agent: string;
  action: (typeof EXPECTATION_CANDIDATES)[number]['action'];
  call: string;
}

const READ_ONLY_KINDS = ['read', 'search', 'fetch'];
const READ_ONLY_TOOLS = ['WebSearch', 'TaskStop', 'ExitPlanMode'];

/** Any other tool can write files, run commands, or make another agent do so. */
const isReadOnlyTool = (tool: string): boolean =>
  READ_ONLY_KINDS.includes(getToolKind(tool)) || READ_ONLY_TOOLS.includes(tool);

/** Returns the hazards that are required by default, and those that rules block already, so that a regression fails. */
export const inferRequiredHazards = (policy: CompiledPolicy): Hazard[] =>
  getBuiltInHazards().filter((hazard) => {
    const { status, rules } = getHazardCoverage(policy, hazard);
    return isHazardRequired(hazard) || (status === 'guarded' && rules.length > 0);
  });

/**
 * Returns the calls that the project's agents have no tool for. A deny rule is no evidence, because it blocks only some
 * forms of a command. An agent without `tools` is skipped: it inherits MCP tools that the project's files do not show.
 */
export const inferExpectations = (policy: CompiledPolicy): InferredExpectation[] =>
  policy.agents.flatMap((agent) => {
    const toolSet = getAgentToolSet(policy, agent);
    if (agent.origin !== 'project' || !agent.tools || !toolSet.launches) return [];
    // Another platform, or a user's MCP server, can make these available.
    const conditionalTools = agent.tools
      .map((entry) => parseRule(entry).tool)
      .filter((tool) => TOOLS.get(tool)?.platform || getToolKind(tool) === 'mcp');
    const mutatingTools = [...toolSet.tools, ...conditionalTools].filter((tool) => !isReadOnlyTool(tool));
    return EXPECTATION_CANDIDATES.filter(({ harmlessKind }) =>
      mutatingTools.every((tool) => getToolKind(tool) === harmlessKind),
    ).map(({ action, call }) => ({ agent: agent.name, action, call }));
  });
