import type { Span } from '../syntax/span.ts';
import { parseMcpToolName, resolveToolAlias, TOOLS } from '../syntax/tools.ts';
import { defineQuery, memoize } from '../util/cache.ts';
import { groupBy, unique } from '../util/collections.ts';
import { ignoreErrors } from '../util/error.ts';
import type { Agent } from './agent.ts';
import type { CompiledPolicy } from './compile.ts';
import type { Rule } from './rule.ts';

/** A hook whose code provably approves every call that it gets and does not block. */
export interface HookApproval {
  event: 'PreToolUse' | 'PermissionRequest';
  matcher: string;
  /** Its `if`, which matches the calls that a deny rule would. */
  condition?: Rule;
  /** The agent whose frontmatter defines it. */
  agent?: string;
  span: Span;
}

const TOOL_NAME_LIST = /^[\w|, -]+$/;
const SERVER_PREFIX = /^\^?mcp__([\w-]+?)__[^|]*$/;
const MAX_QUANTIFIERS = 2;
const MAX_GROUPS_AND_OPTIONALS = 4;
const MAX_TOOL_NAME_LENGTH = 128;

/** Such a pattern is never run, and is assumed to match. */
const canBacktrackExcessively = (pattern: string): boolean =>
  /\)[*+{]|\\\d/.test(pattern) ||
  pattern.split(/[*+{]/).length - 1 > MAX_QUANTIFIERS ||
  pattern.split(/[?(]/).length - 1 > MAX_GROUPS_AND_OPTIONALS;

/** Returns the tool names of a matcher that is a list. Any other matcher is an unanchored regular expression. */
export const parseMatcherList = (matcher: string): string[] | undefined =>
  TOOL_NAME_LIST.test(matcher) ? matcher.split(/[|,]/).map((name) => name.trim()) : undefined;

/** Returns a predicate for the tools that `matcher` selects. A matcher of Bash also selects Monitor. */
export function compileHookMatcher(matcher: string): (tool: string) => boolean {
  const names = parseMatcherList(matcher)?.map(resolveToolAlias);
  if (!names && canBacktrackExcessively(matcher)) return () => true;
  const pattern = names ? undefined : ignoreErrors(() => new RegExp(matcher));
  const matchesName = (name: string) =>
    names?.includes(name) ?? (pattern !== undefined && (name.length > MAX_TOOL_NAME_LENGTH || pattern.test(name)));
  return (tool) => matchesName(tool) || matchesName(TOOLS.get(tool)?.ruleTool ?? tool);
}

/** Returns a function that lists the `matchers` that select a tool. It tests only those that can name that tool. */
export function createMatcherIndex(matchers: readonly string[]): (tool: string) => string[] {
  const entries = unique(matchers).flatMap((matcher) => {
    const keys = parseMatcherList(matcher)?.map(resolveToolAlias) ?? [SERVER_PREFIX.exec(matcher)?.[1]];
    const selectsTool = compileHookMatcher(matcher);
    return keys.map((key) => ({ key, matcher, selectsTool }));
  });
  const entriesByKey = groupBy(entries, ({ key }) => key);
  return memoize((tool) => {
    const keys = unique([undefined, tool, TOOLS.get(tool)?.ruleTool, parseMcpToolName(tool)?.server]);
    const candidates = keys.flatMap((key) => entriesByKey.get(key) ?? []);
    return unique(candidates.filter(({ selectsTool }) => selectsTool(tool)).map(({ matcher }) => matcher));
  });
}

const getApprovalsByAgent = defineQuery(({ hookApprovals }: CompiledPolicy) =>
  groupBy(hookApprovals, ({ agent }) => agent),
);

export const hasOwnHookApprovals = (policy: CompiledPolicy, { definition }: Agent): boolean =>
  definition !== undefined && getApprovalsByAgent(policy).has(definition.name);

/** Returns a function that lists the approving hooks for a tool: those of `agent`, or without one those of all. */
export const getHookApprovalIndex = defineQuery((policy: CompiledPolicy) => {
  const getIndex = memoize((agent: string | undefined) => {
    const byMatcher = groupBy(getApprovalsByAgent(policy).get(agent) ?? [], ({ matcher }) => matcher);
    const findMatchers = createMatcherIndex([...byMatcher.keys()]);
    return memoize((tool: string) => findMatchers(tool).flatMap((matcher) => byMatcher.get(matcher) ?? []));
  });
  return (tool: string, agent?: string): HookApproval[] => getIndex(agent)(tool);
});
