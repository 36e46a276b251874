import { createCall } from '../syntax/call.ts';
import { parseRule } from '../syntax/rule.ts';
import { KNOWN_TOOLS, parseMcpToolName, TOOLS } from '../syntax/tools.ts';
import { defineQuery, getOrCompute } from '../util/cache.ts';
import { type Agent, UNRESTRICTED_AGENT } from './agent.ts';
import type { CompiledPolicy } from './compile.ts';
import type { Reason, UnavailableCode } from './decision.ts';
import { hasOwnHookApprovals } from './hooks.ts';
import type { Rule } from './rule.ts';

const SEARCH_TOOLS = ['Grep', 'Glob'];
const MEMORY_TOOLS = ['Read', 'Write', 'Edit'];

/** The tools that an agent has. `tools` in its frontmatter decides what exists, never what is approved. */
export interface AgentToolSet {
  /** A whole MCP server is `mcp__NAME__*`. Empty when the agent does not launch. */
  tools: ReadonlySet<string>;
  launches: boolean;
  /** Present when it does not launch. */
  launchFailure?: Reason;
  /** It would launch, but the settings forbid that: a choice, not an error in its file. */
  isLaunchDenied?: boolean;
  /** Within one policy, agents with the same id get the same verdict for every call. 0 if it does not launch. */
  classId: number;
  /** Returns undefined if the agent has `tool`. */
  getUnavailableReason(tool: string): Reason | undefined;
}

/** An agent with its `tools` and `disallowedTools` reduced to names: a specifier never narrows an entry. */
interface ToolFilter {
  agent: Agent;
  allowed: ReadonlySet<string> | undefined;
  disallowed: ReadonlySet<string>;
}

const createUnavailable = (code: UnavailableCode, rule?: Rule): Reason => ({ kind: 'unavailable', code, rule });
const toToolNames = (entries: readonly string[]) => new Set(entries.map((entry) => parseRule(entry).tool));

function includesTool(names: ReadonlySet<string>, tool: string): boolean {
  if (names.size === 0) return false;
  if (names.has(tool)) return true;
  const server = parseMcpToolName(tool)?.server;
  return server !== undefined && (names.has(`mcp__${server}`) || names.has(`mcp__${server}__*`));
}

/** Returns why no agent at all has `tool`. */
const findRemovalReason = defineQuery((policy: CompiledPolicy, tool: string): Reason | undefined => {
  const { indexes, settings, environment } = policy;
  const definition = TOOLS.get(tool);
  const rule =
    indexes.deny.getToolLevelRules(tool)[0] ?? indexes.deny.getToolLevelRules(definition?.ruleTool ?? tool)[0];
  if (rule) return createUnavailable('tool-denied', rule);
  const cause = definition && settings.tools.disabledBy[tool];
  if (cause) return { ...createUnavailable('tool-disabled'), subject: cause };
  if (settings.blockWritesOutside && tool.endsWith('Worktree') && !settings.tools.enabled.includes(tool))
    return createUnavailable('outside-writes-blocked');
  if (
    (settings.denyInsteadOfPrompting || settings.isUnattended) &&
    (tool === 'AskUserQuestion' || tool.endsWith('PlanMode'))
  ) {
    return createUnavailable('prompts-disabled');
  }
  const exists = definition
    ? settings.tools.enabled.includes(tool) ||
      (!definition.isOptional && (definition.platform ?? environment.platform) === environment.platform)
    : tool.startsWith('mcp__');
  return exists ? undefined : createUnavailable('unknown-tool');
});

function isAvailableToAgentKind({ settings }: CompiledPolicy, agent: Agent, tool: string): boolean {
  if (tool === 'Agent' && settings.tools.isDelegationDisabled) return agent.origin === 'main';
  const availableTo = TOOLS.get(tool)?.availableTo;
  if (!availableTo || agent.origin === 'main') return true;
  if (availableTo === 'foreground') return agent.isNested === true;
  return tool === 'ExitPlanMode' && agent.permissionMode === 'plan';
}

function findUnavailableReason(policy: CompiledPolicy, filter: ToolFilter, tool: string): Reason | undefined {
  const removalReason = findRemovalReason(policy, tool);
  if (removalReason) return removalReason;
  const { agent, allowed, disallowed } = filter;
  const server = parseMcpToolName(tool)?.server;
  const isDisallowed =
    includesTool(disallowed, tool) ||
    disallowed.has(TOOLS.get(tool)?.ruleTool ?? tool) ||
    (server !== undefined && agent.disallowedTools.includes('mcp__*'));
  if (isDisallowed) return createUnavailable('in-disallowed-tools');
  if (server !== undefined && agent.mcpServers.includes(server)) return undefined;
  if (server !== undefined && !policy.mcpServers.includes(server)) return createUnavailable('unknown-mcp-server');
  if (!isAvailableToAgentKind(policy, agent, tool)) return createUnavailable('not-for-subagents');
  if (allowed && !includesTool(allowed, tool) && !(agent.memory && MEMORY_TOOLS.includes(tool))) {
    return createUnavailable('not-in-tools');
  }
  if (!SEARCH_TOOLS.includes(tool) || agent === UNRESTRICTED_AGENT || policy.settings.tools.enabled.includes(tool))
    return undefined;
  const lacksBash = allowed ? findUnavailableReason(policy, filter, 'Bash') : findRemovalReason(policy, 'Bash');
  return lacksBash ? undefined : createUnavailable('search-replaced-by-bash');
}

function getCandidateTools(policy: CompiledPolicy, { agent, allowed }: ToolFilter): string[] {
  const servers = [...policy.mcpServers, ...agent.mcpServers].map((server) => `mcp__${server}__*`);
  if (!allowed) return KNOWN_TOOLS.concat(servers);
  const builtIn = KNOWN_TOOLS.filter((tool) => allowed.has(tool) || (agent.memory && MEMORY_TOOLS.includes(tool)));
  const mcpTools = [...allowed].filter(
    (name) => parseMcpToolName(name)?.tool?.includes('*') === false && !name.endsWith('__'),
  );
  return builtIn.concat(servers, mcpTools);
}

const createEmptyToolSet = (launchFailure: Reason, isLaunchDenied?: boolean): AgentToolSet => ({
  tools: new Set(),
  launches: false,
  launchFailure,
  isLaunchDenied,
  classId: 0,
  getUnavailableReason: () => launchFailure,
});

/** The fields other than tool lists on which an agent's verdicts depend. */
const getAgentTraits = (policy: CompiledPolicy, agent: Agent) => [
  agent === UNRESTRICTED_AGENT,
  agent.origin === 'main',
  agent.isNested,
  agent.permissionMode,
  hasOwnHookApprovals(policy, agent) && agent.name,
];

const getAgentClasses = defineQuery((_: CompiledPolicy) => ({
  byFrontmatter: new Map<string, AgentToolSet>(),
  ids: new Map<string, number>(),
}));

function createToolSet(policy: CompiledPolicy, agent: Agent): AgentToolSet {
  const filter = {
    agent,
    allowed: agent.tools && toToolNames(agent.tools),
    disallowed: toToolNames(agent.disallowedTools),
  };
  const tools = new Set(
    getCandidateTools(policy, filter).filter((tool) => !findUnavailableReason(policy, filter, tool)),
  );
  const namesOnlyMissingTools =
    tools.size === 0 && [...(filter.allowed ?? [])].some((tool) => !includesTool(filter.disallowed, tool));
  if (namesOnlyMissingTools && agent.origin !== 'main')
    return createEmptyToolSet(createUnavailable('no-existing-tool'));

  const { ids } = getAgentClasses(policy);
  const disallowedMcpTools = agent.disallowedTools.filter((entry) => entry.startsWith('mcp__'));
  const classKey = JSON.stringify([getAgentTraits(policy, agent), [...tools], disallowedMcpTools]);
  return {
    tools,
    launches: true,
    classId: getOrCompute(ids, classKey, () => ids.size + 1),
    getUnavailableReason: (tool) => (tools.has(tool) ? undefined : findUnavailableReason(policy, filter, tool)),
  };
}

/** Returns the names in the main conversation's `Agent(a, b)` entries. Only there do the parentheses restrict. */
export const getLaunchableAgentNames = defineQuery(({ mainAgent }: CompiledPolicy): ReadonlySet<string> | undefined => {
  const entries = (mainAgent.tools ?? []).map(parseRule).filter(({ tool }) => tool === 'Agent');
  if (entries.length === 0 || entries.some(({ specifier }) => !specifier)) return undefined;
  return new Set(entries.flatMap(({ specifier = '' }) => specifier.split(',').map((name) => name.trim())));
});

function findLaunchDenial(policy: CompiledPolicy, { name, origin }: Agent): Reason | undefined {
  if (origin === 'main') return undefined;
  const { deny } = policy.indexes;
  const rule = deny.findCandidates('Agent', name)[0] ?? deny.matchToolName(createCall('Agent', name))[0];
  if (rule) return createUnavailable('launch-denied', rule);
  const isLaunchable =
    hasTool(policy, policy.mainAgent, 'Agent') && getLaunchableAgentNames(policy)?.has(name) !== false;
  return isLaunchable ? undefined : createUnavailable('launch-not-permitted');
}

export function getAgentToolSet(policy: CompiledPolicy, agent: Agent): AgentToolSet {
  return policy.toolSets.getOrCompute(agent, () => {
    const denial = findLaunchDenial(policy, agent);
    if (denial) return createEmptyToolSet(denial, true);
    const key = JSON.stringify([
      getAgentTraits(policy, agent),
      agent.tools,
      agent.disallowedTools,
      agent.memory,
      agent.mcpServers,
    ]);
    return getOrCompute(getAgentClasses(policy).byFrontmatter, key, () => createToolSet(policy, agent));
  });
}

const UNRESTRICTED_FILTER: ToolFilter = { agent: UNRESTRICTED_AGENT, allowed: undefined, disallowed: new Set() };

/** Returns undefined if `agent` has `tool`. Short-lived derived policies ask only about `UNRESTRICTED_AGENT`. */
export const getToolUnavailableReason = (policy: CompiledPolicy, agent: Agent, tool: string): Reason | undefined =>
  agent === UNRESTRICTED_AGENT
    ? findUnavailableReason(policy, UNRESTRICTED_FILTER, tool)
    : getAgentToolSet(policy, agent).getUnavailableReason(tool);

export function hasTool(policy: CompiledPolicy, agent: Agent, tool: string): boolean {
  const { tools, getUnavailableReason } = getAgentToolSet(policy, agent);
  // Only the tools of an MCP server are not listed individually.
  return tools.has(tool) || (tool.startsWith('mcp__') && !getUnavailableReason(tool));
}

const NO_AGENTS: readonly Agent[] = [];

const getSubagents = defineQuery((policy: CompiledPolicy) =>
  policy.agents.filter((agent) => agent !== policy.mainAgent && getAgentToolSet(policy, agent).launches),
);

const getNestedSubagents = defineQuery((policy: CompiledPolicy) =>
  getSubagents(policy).map((agent): Agent => ({ ...agent, isNested: true })),
);

/** Returns the agents that `agent` can launch: with the Agent tool, all that launch, whatever its own list says. */
export function getDelegates(policy: CompiledPolicy, agent: Agent): readonly Agent[] {
  if (!hasTool(policy, agent, 'Agent')) return NO_AGENTS;
  return agent.origin === 'main' ? getSubagents(policy) : getNestedSubagents(policy);
}
