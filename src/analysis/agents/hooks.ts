import type { Agent } from '../../engine/agent.ts';
import { createMatcherIndex } from '../../engine/hooks.ts';
import { KNOWN_TOOLS } from '../../syntax/tools.ts';
import { getOrCompute, memoize } from '../../util/cache.ts';
import { groupBy, unique } from '../../util/collections.ts';
import { getHookBehavior } from '../../workspace/hook-code/behavior.ts';
import { isBlockingHookEvent } from '../../workspace/hook-validation.ts';
import type { Hook, Workspace } from '../../workspace/types.ts';
import { hasDeadCondition } from '../hooks/selectors.ts';

/** Above this count, a matcher that selects every server is reported as `mcp__*`. */
const MAX_LISTED_SERVERS = 20;

/** Returns the hooks that run before a call, except those that provably can neither block nor approve it. */
export const listLiveHooks = ({ hooks, scripts }: Workspace): Hook[] =>
  hooks.filter((hook) => {
    if (!isBlockingHookEvent(hook.event) || hook.isAsync || hasDeadCondition(hook)) return false;
    const { faults, canApprove } = getHookBehavior(scripts, hook);
    return faults.length === 0 || canApprove;
  });

/** Returns a function that lists the tools whose calls a hook can block or approve. */
export function createHookToolLister(workspace: Workspace, servers: readonly string[]): (hook: Hook) => string[] {
  const liveHooks = new Set(listLiveHooks(workspace));
  const findMatchers = createMatcherIndex([...liveHooks].map(({ matcher }) => matcher));
  const toolsByMatcher = new Map<string, string[]>();
  for (const tool of [...KNOWN_TOOLS, ...servers.map((server) => `mcp__${server}__*`)])
    for (const matcher of findMatchers(tool)) getOrCompute(toolsByMatcher, matcher, () => []).push(tool);
  const listTools = memoize((matcher: string) => {
    const tools = toolsByMatcher.get(matcher) ?? [];
    const builtInTools = tools.filter((tool) => !tool.startsWith('mcp__'));
    const isAbbreviated = servers.length > MAX_LISTED_SERVERS && tools.length - builtInTools.length === servers.length;
    return isAbbreviated ? [...builtInTools, 'mcp__*'] : tools;
  });
  return (hook) => (liveHooks.has(hook) ? listTools(hook.matcher) : []);
}

/** Hooks are never run, and never count as blocking a hazard. */
export interface HookIndex {
  /** Whether the agent's frontmatter defines a hook. */
  hasOwnHooks(agent: Agent): boolean;
  /** Returns the hooks that can block or approve the agent's calls of `tools`, in source order. */
  findHooks(agent: Agent, tools: string | readonly string[]): readonly Hook[];
}

/** Indexes the result of `listLiveHooks`. Tools that the same matchers select share one list. */
export function createHookIndex(hooks: readonly Hook[]): HookIndex {
  const agentNames = new Set(hooks.map(({ agent }) => agent));
  const entriesByMatcher = groupBy(hooks.entries(), ([, { matcher }]) => matcher);
  const findMatchers = createMatcherIndex([...entriesByMatcher.keys()]);
  const groupsByMatchers = new Map<string, Map<string | undefined, Hook[]>>();

  function groupHooksByAgent(tools: readonly string[]): Map<string | undefined, Hook[]> {
    const matchers = unique(tools.flatMap((tool) => findMatchers(tool)));
    return getOrCompute(groupsByMatchers, JSON.stringify(matchers), () => {
      const entries = matchers.flatMap((matcher) => entriesByMatcher.get(matcher) ?? []);
      return groupBy(
        entries.sort(([a], [b]) => a - b).map(([, hook]) => hook),
        ({ agent }) => agent,
      );
    });
  }
  const groupToolHooksByAgent = memoize((tool: string) => groupHooksByAgent([tool]));

  return {
    hasOwnHooks: ({ definition }) => definition !== undefined && agentNames.has(definition.name),
    findHooks({ definition }, tools) {
      if (hooks.length === 0) return hooks;
      const hooksByAgent = typeof tools === 'string' ? groupToolHooksByAgent(tools) : groupHooksByAgent(tools);
      const globalHooks = hooksByAgent.get(undefined) ?? [];
      const ownHooks = definition && hooksByAgent.get(definition.name);
      return ownHooks ? [...globalHooks, ...ownHooks] : globalHooks;
    },
  };
}
