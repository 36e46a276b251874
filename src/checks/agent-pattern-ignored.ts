import { evaluateCall } from '../analysis/agents/delegation.ts';
import { findDelegatedWitness, findDirectWitness } from '../analysis/agents/witness.ts';
import type { CompiledPolicy } from '../engine/compile.ts';
import { createGlobMatcher } from '../engine/matchers/path/pattern.ts';
import { matchesCommand } from '../engine/matchers/shell/pattern.ts';
import { createRule, getCommandPattern, getPathPattern, type Rule } from '../engine/rule.ts';
import { hasTool } from '../engine/tool-sets.ts';
import { type Call, createCall, getCallSubject } from '../syntax/call.ts';
import { getToolKind, parseMcpToolName, TOOLS, type ToolKind } from '../syntax/tools.ts';
import { defineQuery } from '../util/cache.ts';
import { groupBy } from '../util/collections.ts';
import { formatInlineCode, formatList } from '../util/text.ts';
import type { AgentFile } from '../workspace/types.ts';
import type { Check } from './check.ts';
import {
  type AgentCheckContext,
  type AgentOccurrence,
  checkCustomAgents,
  createAgentSummary,
  createExampleAgent,
  formatOccurrenceAgent,
  isToolListed,
} from './shared/custom-agents.ts';

/** The entries of `tools` or `disallowedTools` that put a pattern on `tool`. */
interface PatternGroup {
  tool: string;
  entries: readonly Rule[];
}

type ToolListKey = 'tools' | 'disallowedTools';

interface Messages {
  grantsWholeTool: PatternGroup;
  removesWholeTool: PatternGroup;
  unmatchedWildcard: { key: ToolListKey; entry: string };
}
type PatternOccurrence = AgentOccurrence<Messages>;

const PROBE_PATHS = ['file.txt', 'other/file.bin'];
/** A narrow pattern fails to match at least one of these subjects. */
const PROBE_SUBJECTS: Partial<Record<ToolKind, string[]>> = {
  shell: ['rm -rf src', 'git commit -am x', 'touch file.txt', './script.sh'],
  read: PROBE_PATHS,
  edit: PROBE_PATHS,
  // Claude Code never calls a skill that does not exist.
  skill: [],
};

// Agents share the calls, and therefore the policy's cached decisions.
const getProbeCalls = defineQuery((_policy: CompiledPolicy, tool: string) =>
  (PROBE_SUBJECTS[getToolKind(tool)] ?? [undefined]).map((subject) => createCall(tool, subject)),
);

/** Whether `entry` would match `call` if Claude Code applied its pattern. */
function wouldPatternMatch(entry: Rule, call: Call): boolean {
  const subject = getCallSubject(call) ?? '';
  const kind = getToolKind(call.tool);
  if (kind === 'shell') return matchesCommand(getCommandPattern(entry), subject);
  return kind === 'read' || kind === 'edit'
    ? createGlobMatcher(getPathPattern(entry).glob)(subject)
    : entry.text.endsWith(':*)');
}

/** Parses the entries of `key` that have a pattern or a wildcard. */
const parsePatternEntries = (file: AgentFile, key: ToolListKey): Rule[] =>
  (file[key]?.value ?? []).flatMap(({ value, span }) =>
    /[(*]/.test(value) ? createRule(value, 'deny', 'project', span) : [],
  );

function groupPatternsByTool(entries: readonly Rule[]) {
  const scopedEntries = entries.filter(({ tool, specifier }) => specifier && TOOLS.has(tool));
  return [...groupBy(scopedEntries, ({ tool }) => tool)].map(([tool, group]) => ({
    tool,
    entries: group,
    span: group[0].span,
    related: group.slice(1).map(({ span }) => span),
  }));
}

function findWitnessOutsidePatterns({ policy, agent }: AgentCheckContext, { tool, entries }: PatternGroup) {
  if (tool === 'Agent') {
    const witness = findDelegatedWitness(policy, agent, getProbeCalls(policy, 'Write'));
    return witness && entries.some(({ text }) => text.includes(witness.agent.name)) ? undefined : witness;
  }
  const calls = getProbeCalls(policy, tool).filter((call) => !entries.some((entry) => wouldPatternMatch(entry, call)));
  return calls.length > 0 ? findDirectWitness(policy, agent, calls) : undefined;
}

function checkToolsPatterns(context: AgentCheckContext, entries: readonly Rule[]): PatternOccurrence[] {
  const { policy, agent } = context;
  return groupPatternsByTool(entries)
    .filter(({ tool }) => hasTool(policy, agent, tool) && !(tool === 'Agent' && agent === policy.mainAgent))
    .map((group) => ({
      ...group,
      messageId: 'grantsWholeTool',
      qualifier: group.tool,
      severity: 'medium',
      witness: findWitnessOutsidePatterns(context, group),
    }));
}

function checkDisallowedPatterns({ policy, agent }: AgentCheckContext, entries: readonly Rule[]): PatternOccurrence[] {
  return groupPatternsByTool(entries)
    .filter(
      ({ tool }) => isToolListed(agent, tool) && !hasTool(policy, agent, tool) && !agent.disallowedTools.includes(tool),
    )
    .map((group) => ({
      ...group,
      messageId: 'removesWholeTool',
      qualifier: `no ${group.tool}`,
      severity: 'low',
      witness: evaluateCall(policy, agent, 'default', createCall(group.tool)),
    }));
}

function checkWildcardEntries(key: ToolListKey, entries: readonly Rule[]): PatternOccurrence[] {
  const supportedWildcard = key === 'tools' ? '*' : 'mcp__*';
  return entries
    .filter(({ tool, text }) => {
      const mcp = parseMcpToolName(tool);
      return tool.includes('*') && text !== supportedWildcard && !(mcp?.tool === '*' && !mcp.server.includes('*'));
    })
    .map(({ text, span }) => ({
      messageId: 'unmatchedWildcard',
      qualifier: `${key} ${text}`,
      severity: key === 'tools' ? 'low' : 'medium',
      span,
      key,
      entry: text,
    }));
}

function checkAgent(context: AgentCheckContext): PatternOccurrence[] {
  const tools = parsePatternEntries(context.file, 'tools');
  const disallowedTools = parsePatternEntries(context.file, 'disallowedTools');
  return [
    ...checkToolsPatterns(context, tools),
    ...checkDisallowedPatterns(context, disallowedTools),
    ...checkWildcardEntries('tools', tools),
    ...checkWildcardEntries('disallowedTools', disallowedTools),
  ];
}

const formatEntries = ({ entries }: PatternGroup): string =>
  formatList(
    entries.map(({ text }) => formatInlineCode(text)),
    { maxCount: 3 },
  );

const formatInterpretation = (group: PatternGroup): string =>
  `Claude Code reads ${formatEntries(group)} as plain ${formatInlineCode(group.tool)}`;

export const agentPatternIgnoredCheck: Check<Messages> = {
  meta: {
    id: 'agent-pattern-ignored',
    title: 'Tool pattern that Claude Code ignores',
    severityRange: ['low', 'medium'],
    threat:
      "An agent's `tools` and `disallowedTools` decide which tools exist, and Claude Code ignores whatever is in parentheses. `tools: Bash(git diff *)` grants all of Bash, and `disallowedTools: Bash(git push *)` removes all of it.",
    remediation:
      'List bare tool names in the agent file, and keep patterns for the deny and ask rules in the settings.',
    example: {
      bad: createExampleAgent('inspector', 'Looks at the current change', 'tools: Read, Bash(git diff *)'),
      good: createExampleAgent('inspector', 'Looks at the current change', 'tools: Read, Grep, Glob'),
    },
  },
  messages: {
    grantsWholeTool: {
      summary: createAgentSummary(
        'gets the whole of a tool that its `tools` line seems to scope',
        'get the whole of a tool that their `tools` lines seem to scope',
      ),
      note: (item) =>
        item.tool === 'Agent'
          ? `As a subagent, ${formatOccurrenceAgent(item)} can start any agent: the names in ${formatEntries(item)} apply only to the main conversation.`
          : `${formatOccurrenceAgent(item)} has all of ${item.tool}: ${formatInterpretation(item)}.`,
      remediation: () => 'Remove the tool, or restrict it for all agents with deny and ask rules.',
      advice: ({ tool }) =>
        tool === 'Agent'
          ? 'Remove `Agent` from `tools`, or deny the other agents in the settings, as in `Agent(general-purpose)`.'
          : undefined,
    },
    removesWholeTool: {
      summary: createAgentSummary(
        'loses the whole of a tool to a pattern in `disallowedTools`',
        'lose the whole of a tool to a pattern in `disallowedTools`',
      ),
      note: (item) => `${formatOccurrenceAgent(item)} has no ${item.tool} at all: ${formatInterpretation(item)}.`,
      remediation: () =>
        'Move the pattern to `permissions.deny` in the settings, or name the bare tool if all of it should go.',
    },
    unmatchedWildcard: {
      summary: createAgentSummary(
        'has a wildcard among its tools that names no tool',
        'have a wildcard among their tools that names no tool',
      ),
      note(item) {
        const [entry, name] = [formatInlineCode(item.entry), formatOccurrenceAgent(item)];
        if (item.key === 'tools') return `${entry} gives no tool to ${name}.`;
        return `${entry}${item.entry === '*' ? ' voids the whole of `disallowedTools`, which then' : ''} takes no tool from ${name}.`;
      },
      remediation: () =>
        'Name each tool in full. The only wildcard for some of the tools is a whole server, `mcp__SERVER__*`.',
    },
  },
  run: (context) => checkCustomAgents(context, checkAgent),
};
