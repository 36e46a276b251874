import data from '../../../../rules/rule-lints.json' with { type: 'json' };
import { findAgent } from '../../../engine/agent.ts';
import type { CompiledPolicy } from '../../../engine/compile.ts';
import { formatRule } from '../../../syntax/rule.ts';
import { getToolKind, parseMcpToolName, TOOLS } from '../../../syntax/tools.ts';
import { findClosestName } from '../../../util/edit-distance.ts';
import { PATTERN_LIST_LINT, type RuleLintSet } from './rule-lint.ts';

const PARAMETER_PATTERN = /^\w+:/;
const getParameterName = (specifier: string): string => specifier.slice(0, specifier.indexOf(':'));

const takesOnlyParameters = (tool: string): boolean =>
  TOOLS.has(tool) ? !TOOLS.get(tool)?.field : getToolKind(tool) === 'mcp';

/** Whether `text` names a tool of the MCP server `tool`, as in `mcp__github(delete_repo)`. */
function isMcpToolSpecifier(tool: string, text: string): boolean {
  const mcp = parseMcpToolName(tool);
  return mcp !== undefined && mcp.tool === undefined && /^[\w-]+\*?$/.test(text);
}

/** Lints for the specifier of any tool. Their `suggestFix` returns whole rules. */
export const SPECIFIER_LINTS = {
  lints: [
    {
      code: 'main-field-parameter',
      // `Bash(command:*)` names the shell builtin `command`.
      pattern: /^(?:command:(?!\*$)|file_path:|path:|url:)/,
      appliesTo: (text, { tool }) =>
        getParameterName(text) === TOOLS.get(tool)?.field || (text.startsWith('path:') && /^(?:Read|Edit)$/.test(tool)),
      suggestFix: (text, { tool }) => [formatRule(tool, text.replace(PARAMETER_PATTERN, '').trim())],
    },
    {
      code: 'parameter-in-allow',
      pattern: /^\w+:(?!\*$)/,
      appliesTo: (text, { tool, list }) =>
        list === 'allow' &&
        (getToolKind(tool) === 'mcp' || data.toolParameters.includes(`${tool}.${getParameterName(text)}`)),
    },
    {
      code: 'monitor-specifier',
      appliesTo: (text, { tool }) => tool === 'Monitor' && !/^(?:description|timeout_ms):/.test(text),
      suggestFix: (text) => [formatRule('Bash', text)],
      isSpeculative: true,
    },
    {
      code: 'unsupported-specifier',
      appliesTo: (text, { tool }) =>
        tool === 'WebSearch' || (takesOnlyParameters(tool) && !PARAMETER_PATTERN.test(text)),
      suggestFix: (text, { tool }) => [isMcpToolSpecifier(tool, text) ? `${tool}__${text}` : tool],
      isSpeculative: true,
    },
    {
      code: 'named-ask',
      appliesTo: (text, { tool, list }) =>
        list === 'ask' &&
        (tool === 'Skill' || tool === 'Agent') &&
        !data.toolParameters.includes(`${tool}.${getParameterName(text)}`),
    },
  ],
} as const satisfies RuleLintSet;

/** Comparing every unknown name with every agent would be quadratic. */
export const MAX_AGENTS_TO_COMPARE = 100;
const stripDigits = (name: string): string => name.replace(/\d/g, '');

function findIntendedAgentName(name: string, policy: CompiledPolicy): string | undefined {
  if (findAgent(policy, name)) return undefined;
  const agents = policy.agents.slice(-MAX_AGENTS_TO_COMPARE).filter(({ origin }) => origin !== 'main');
  const intended = findClosestName(
    name,
    agents.map((agent) => agent.name),
  );
  return intended && stripDigits(intended) !== stripDigits(name) ? intended : undefined;
}

export const AGENT_LINTS = {
  lints: [
    { ...PATTERN_LIST_LINT, pattern: /^[^:,]*,/ },
    {
      code: 'agent-wildcard',
      pattern: /^[^:*]*\*/,
    },
    {
      code: 'misspelled-agent',
      pattern: /^[^:]*$/,
      appliesTo: (name, _, policy) => findIntendedAgentName(name, policy) !== undefined,
      suggestFix: (name, _, policy) => [findIntendedAgentName(name, policy) as string],
    },
  ],
} as const satisfies RuleLintSet;
