import data from '../../../../rules/rule-lints.json' with { type: 'json' };
import type { CompiledPolicy } from '../../../engine/compile.ts';
import type { Rule } from '../../../engine/rule.ts';
import { isEffectiveToolGlob } from '../../../engine/rule-index.ts';
import { parseRule, splitToolList } from '../../../syntax/rule.ts';
import { parseMcpToolName, resolveToolAlias, TOOLS } from '../../../syntax/tools.ts';
import { defineQuery } from '../../../util/cache.ts';
import { getOwnValue } from '../../../util/collections.ts';
import { findClosestName } from '../../../util/edit-distance.ts';
import { findProgram } from '../../commands/program-catalog.ts';
import { type RuleLintSet, splitPatternList } from './rule-lint.ts';

const getReplacementTool = (tool: string) => getOwnValue<string>(data.toolReplacements, tool);

const isToolName = (name: string): boolean =>
  TOOLS.has(resolveToolAlias(name)) || /^mcp__[\w*-]*$/.test(name) || getReplacementTool(name) !== undefined;

const TOOL_NAMES = [...TOOLS.keys(), 'Task'];

const isMissingOneLetter = (name: string, tool: string): boolean =>
  [...tool].some((_, index) => tool.slice(0, index) + tool.slice(index + 1) === name);

/** `findClosestName` tolerates no edit in a name of three letters, such as `Bsh`. */
const findClosestTool = (name: string): string | undefined =>
  findClosestName(name, TOOL_NAMES) ?? TOOL_NAMES.find((tool) => isMissingOneLetter(name, tool));

const replaceToolName = ({ text, tool }: Rule, name: string | undefined): string[] => [name + text.slice(tool.length)];

const splitRuleList = (text: string): string[] =>
  text.includes('(') ? splitToolList(text).map((entry) => entry.text) : splitPatternList(text);

const normalizeServerName = (name: string): string => name.toLowerCase().replace(/[^a-z0-9]/g, '');

const getMcpServerNames = defineQuery(({ mcpServers, agents }: CompiledPolicy) => {
  const servers = new Set([...mcpServers, ...agents.flatMap((agent) => agent.mcpServers)]);
  return { servers, byNormalizedName: new Map([...servers].map((server) => [normalizeServerName(server), server])) };
});

/** Returns the MCP tool `name` with its server name as configured, if it is misspelled. */
function findIntendedMcpName(policy: CompiledPolicy, name: string): string | undefined {
  const { servers, byNormalizedName } = getMcpServerNames(policy);
  const { server = '', tool } = parseMcpToolName(name) ?? {};
  if (servers.has(server) || server.includes('*')) return undefined;
  const intended = byNormalizedName.get(normalizeServerName(server));
  if (intended) return tool === undefined ? `mcp__${intended}` : `mcp__${intended}__${tool}`;
  const [, serverPart = '', toolPart] = /^mcp_{1,2}([^_]+)_([^_].*)/.exec(name) ?? [];
  return tool === undefined && servers.has(serverPart) ? `mcp__${serverPart}__${toolPart}` : undefined;
}

const splitServerName = (name: string): string[] =>
  name
    .toLowerCase()
    .split(/[^a-z0-9]+/)
    .filter((word) => word !== '' && word !== 'mcp' && word !== 'server');

const isSubset = (words: readonly string[], others: readonly string[]): boolean =>
  words.length > 0 && words.every((word) => others.includes(word));

/** Returns the configured server that an unknown `server` resembles: `tracker` for `old-tracker`. */
const findSimilarServer = defineQuery((policy: CompiledPolicy, server: string): string | undefined => {
  const { servers } = getMcpServerNames(policy);
  // The connectors of a claude.ai account are in no file.
  if (server === '' || servers.has(server) || server.startsWith('claude_ai_')) return undefined;
  const words = splitServerName(server);
  const similar = [...servers].filter((name) => {
    const otherWords = splitServerName(name);
    return isSubset(words, otherWords) || isSubset(otherWords, words);
  });
  // `db1` and `db2` are two servers, and no misspelling.
  return similar[0] ?? (/\d/.test(server) ? undefined : findClosestName(server, servers));
});

const SERVER_NAME_PATTERN = /(?<=^mcp__)[\w-]+?(?=__|[:(]|$)/;

function replaceServerName(text: string, _: Rule, policy: CompiledPolicy): string[] {
  const server = findSimilarServer(policy, SERVER_NAME_PATTERN.exec(text)?.[0] ?? '');
  return server ? [text.replace(SERVER_NAME_PATTERN, () => server)] : [];
}

const SIMILAR_SERVER_LINT = {
  appliesTo: (text: string, rule: Rule, policy: CompiledPolicy) => replaceServerName(text, rule, policy).length > 0,
  suggestFix: replaceServerName,
  isSpeculative: true,
} as const;

/** Lints for a rule's syntax and tool name. Their `text` is the whole rule. */
export const TOOL_NAME_LINTS = {
  simpleTextPattern: /^(?:(?:Bash|Read|Edit|WebFetch|WebSearch|Skill|Agent)(?:\([^()]+\))?|mcp__[\w-]+)$/,
  lints: [
    {
      code: 'space-in-tool-name',
      pattern: /^\s|\s$|^\w+\s+\(/,
      suggestFix: (text) => [text.trim().replace(/^(\w+)\s+\(/, '$1(')],
    },
    {
      code: 'rule-list',
      pattern: /\)[\s,]{1,8}\w+\(|^[\w*-]+[,|]/,
      appliesTo: (text) => splitRuleList(text).every((entry) => isToolName(parseRule(entry).tool)),
      suggestFix: splitRuleList,
    },
    {
      code: 'text-after-parenthesis',
      pattern: /\)(?:\s*(?:#|\/\/)[^()]*|[,;]|:\*| ?\*)$/,
      appliesTo: (_, { syntaxError }) => syntaxError !== undefined,
      suggestFix(text) {
        const closeIndex = text.lastIndexOf(')');
        const trailingText = text.slice(closeIndex + 1);
        return [`${text.slice(0, closeIndex)}${/^[: ]?\*$/.test(trailingText) ? trailingText : ''})`];
      },
    },
    { code: 'missing-parenthesis', pattern: /^\w+\([^()]+$/, suggestFix: (text) => [`${text})`] },
    {
      code: 'empty-specifier',
      pattern: /^[\w-]+\(\)$/,
      suggestFix: (text) => [text.slice(0, -2)],
      isSpeculative: true,
    },
    { ...SIMILAR_SERVER_LINT, code: 'renamed-mcp-server-suffix', pattern: /^mcp__[\w-]+:\*$/ },
    {
      code: 'tool-name-suffix',
      pattern: /^[\w-]+:\*$|^mcp__[\w*-]*(?::\*|\(:?\*\))$/,
      appliesTo: (text) => isToolName(text.replace(/[:(].*/, '')),
      // A name that ends in a separator is a prefix, as in `mcp__tracker__get_:*`.
      suggestFix: (text) => [text.replace(/[:(].*/, '').replace(/[_-]$/, '$&*')],
    },
    {
      code: 'empty-mcp-tool',
      runsOnSimpleText: true,
      pattern: /^mcp__(?:[\w-]+__)?$/,
      suggestFix: (text) => [`${text}*`],
    },
    {
      code: 'wrong-brackets',
      pattern: /^[A-Z]\w*[[{<（: ]/,
      appliesTo: (text) => isToolName(text.replace(/\W.*/s, '')),
      suggestFix(text) {
        const [, tool, opener = '', rest = ''] = /^(\w+)(.)(.*)/s.exec(text) ?? [];
        return [`${tool}(${(': '.includes(opener) ? rest : rest.replace(/[\]}>）]$/, '')).trim()})`];
      },
    },
    {
      code: 'ineffective-tool-glob',
      pattern: /^(?:[\w-]*\*)/,
      appliesTo: (_, rule) => !isEffectiveToolGlob(rule),
    },
    {
      code: 'misspelled-mcp-server',
      runsOnSimpleText: true,
      pattern: /^mcp_/,
      appliesTo: (_, { tool }, policy) => findIntendedMcpName(policy, tool) !== undefined,
      suggestFix: (_, rule, policy) => replaceToolName(rule, findIntendedMcpName(policy, rule.tool)),
    },
    // A teammate may have a server of that name, so the rule is not provably dead.
    {
      ...SIMILAR_SERVER_LINT,
      code: 'renamed-mcp-server',
      runsOnSimpleText: true,
      pattern: /^mcp__[\w-]+\*?$/,
      isPartial: true,
    },
    {
      code: 'path-on-other-tool',
      pattern:
        /^(?:Write|MultiEdit|NotebookEdit|NotebookRead|Glob|Grep|LS)\((?!\*\)|(?!file_path|notebook_path|path)\w\w+:)/,
      suggestFix: (_, rule) => replaceToolName(rule, /Write|Edit/.test(rule.tool) ? 'Edit' : 'Read'),
    },
    {
      code: 'nonexistent-tool',
      pattern: /^[A-Z]/,
      appliesTo: (_, { tool }) => getReplacementTool(tool) !== undefined,
      suggestFix: (_, rule) =>
        replaceToolName(rule, getReplacementTool(rule.tool)).map((text) => text.replace('Skill(/', 'Skill(')),
      isSpeculative: true,
    },
    {
      code: 'misspelled-tool',
      pattern: /^(?!mcp__)[\w-]+(?:\(|$)/,
      appliesTo: (_, { tool }) => !TOOLS.has(tool) && findClosestTool(tool) !== undefined,
      suggestFix: (_, rule) => replaceToolName(rule, findClosestTool(rule.tool)),
    },
    {
      code: 'nonexistent-tool',
      pattern: /^[A-Za-z]+\(/,
      appliesTo: (_, { tool, specifier }) =>
        specifier !== undefined && !TOOLS.has(tool) && !data.unmodeledToolsWithSpecifier.includes(tool),
    },
    {
      code: 'unwrapped-command',
      pattern: /^[a-z][\w-]*(?:[ :]|$)/,
      appliesTo: (text) => findProgram(text.replace(/[ :].*/s, '')) !== undefined,
      suggestFix: (text) => [`Bash(${text})`],
    },
    {
      code: 'unwrapped-path',
      pattern: /^(?:[.~/]|\*\*?[./]|[\w-]+\/)[^()]*$/,
      suggestFix: (text) => [`Read(${text})`],
      isSpeculative: true,
    },
  ],
} as const satisfies RuleLintSet;
