import type { Rule } from '../../../engine/rule.ts';
import { type Call, createCall } from '../../../syntax/call.ts';
import { getToolKind, parseMcpToolName, TOOLS } from '../../../syntax/tools.ts';
import { matchesWildcard } from '../../../util/wildcard.ts';
import { type SpecifierMatcher, WILDCARD_SENTINEL } from './specifier-matcher.ts';

/** Returns the tool name as a glob: `mcp__server` is `mcp__server__*`. */
function getToolGlob({ tool }: Rule): string {
  const mcp = parseMcpToolName(tool);
  return mcp && mcp.tool === undefined && !tool.includes('*') ? `${tool}__*` : tool;
}

export const isMcpServerRule = (rule: Rule): boolean =>
  rule.specifier === undefined && parseMcpToolName(getToolGlob(rule))?.tool === '*';

function createSampleToolNames(rule: Rule, filler: string): string[] {
  const glob = getToolGlob(rule);
  if (isMcpServerRule(rule)) return [glob.replace(/\*$/, 'delete_item').replaceAll('*', filler)];
  if (getToolKind(glob) === 'mcp' || !glob.includes('*')) return [glob.replaceAll('*', filler)];
  return [...TOOLS.keys()].filter((tool) => matchesWildcard(glob, tool));
}

/** The allow rule `Read(*)` applies only in the working directories, unlike `Read`. */
const isLimitedToWorkingDirectories = ({ hasStarSpecifier, tool, list }: Rule): boolean =>
  list === 'allow' && hasStarSpecifier === true && /read|edit|search/.test(getToolKind(tool));

/** Rules without a specifier: a tool, an MCP server, or a glob of tool names. */
export const toolLevelMatcher: SpecifierMatcher = {
  createSamples: (_, rule, filler) => createSampleToolNames(rule, filler).map((tool) => createCall(tool)),
  getLiteralPattern: getToolGlob,
  subsumes: (_, wide, narrow) =>
    matchesWildcard(getToolGlob(wide), getToolGlob(narrow).replaceAll('*', WILDCARD_SENTINEL)) &&
    (wide.text === narrow.text || !isLimitedToWorkingDirectories(wide)),
};

function createCallFromSpecifier(tool: string, specifier: string): Call {
  const [, field, value = ''] = /^(\w+):(.*)/s.exec(specifier) ?? [];
  if (!field || getToolKind(tool) === 'skill') return createCall(tool, specifier);
  return { tool, input: { ...createCall(tool).input, [field]: value.trim() } };
}

/** Rules that name an agent, a skill or a parameter's value. Only an equal specifier is known to subsume them. */
export const valueSpecifierMatcher: SpecifierMatcher = {
  createSamples: (_, rule, filler) =>
    createSampleToolNames(rule, filler).map((tool) =>
      createCallFromSpecifier(tool, rule.specifier?.replaceAll('*', filler) ?? ''),
    ),
  getLiteralPattern: ({ specifier = '' }) => specifier.replaceAll('*', ' '),
  subsumes: (_, wide, narrow) => wide.specifier === narrow.specifier,
};
