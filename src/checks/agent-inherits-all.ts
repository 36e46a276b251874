import { findDirectWitness } from '../analysis/agents/witness.ts';
import type { CompiledPolicy } from '../engine/compile.ts';
import { createCall } from '../syntax/call.ts';
import { parseRule } from '../syntax/rule.ts';
import type { Span } from '../syntax/span.ts';
import { TOOLS } from '../syntax/tools.ts';
import { defineQuery } from '../util/cache.ts';
import { findClosestName } from '../util/edit-distance.ts';
import { formatInlineCode } from '../util/text.ts';
import type { AgentFile } from '../workspace/types.ts';
import type { Check } from './check.ts';
import {
  type AgentCheckContext,
  type AgentOccurrence,
  checkCustomAgents,
  createAgentSummary,
  createExampleAgent,
  formatOccurrenceAgent,
} from './shared/custom-agents.ts';

interface Messages {
  unlimited: { hasStarEntry: boolean };
  /** Without `misspelling`, a `---` in a value ends the frontmatter before the limit. */
  ineffectiveLimit: { misspelling?: { key: string; intendedKey: string; hasDisallowedTools: boolean } };
}

/** Maps the keys that users write for a limit to the key that Claude Code reads. */
const INTENDED_KEYS = new Map([
  ...['tools', 'allowedTools', 'availableTools', 'enabledTools', 'permittedTools', 'toolList', 'toolAccess'].map(
    (key) => [key, 'tools'] as const,
  ),
  ...['disallowedTools', 'deniedTools', 'disabledTools', 'blockedTools', 'forbiddenTools', 'excludedTools'].map(
    (key) => [key, 'disallowedTools'] as const,
  ),
]);

const findIntendedKey = defineQuery((_policy: CompiledPolicy, key: string) => {
  const intendedKey = INTENDED_KEYS.get(findClosestName(key, INTENDED_KEYS.keys()) ?? '');
  return intendedKey === key ? undefined : intendedKey;
});

const PRIVILEGED_CALLS = [createCall('Write'), createCall('Bash'), createCall('WebFetch')];

/** Finds a `tools` line that is outside the frontmatter because an earlier value contains `---`. */
function findToolsLineAfterFrontmatter({ file, prompt }: AgentFile): Span | undefined {
  const bodyOffset = file.text.length - prompt.length;
  if (file.text[bodyOffset - '\n---'.length] === '\n') return undefined;
  const line = /^(?:tools|disallowedTools):.*/m.exec(prompt.split('\n---', 1).join(''));
  return line ? { file, offset: bodyOffset + line.index, length: line[0].length } : undefined;
}

function isKnownToolEntry(entry: string): boolean {
  const { tool } = parseRule(entry);
  return TOOLS.has(tool) || tool.startsWith('mcp__');
}

function checkAgent({ policy, agent, file }: AgentCheckContext): AgentOccurrence<Messages>[] {
  if (agent.tools) return [];
  const hasDisallowedTools = agent.disallowedTools.some(isKnownToolEntry);
  for (const [key, { span, value }] of file.fields) {
    const intendedKey = findIntendedKey(policy, key);
    if (!intendedKey) continue;
    const canRename = !file.fields.has(intendedKey) && (typeof value === 'string' || Array.isArray(value));
    const unintendedCalls = PRIVILEGED_CALLS.filter(
      ({ tool }) => JSON.stringify(value ?? '').includes(tool) !== (intendedKey === 'tools'),
    );
    return [
      {
        messageId: 'ineffectiveLimit',
        severity: 'medium',
        span,
        misspelling: { key, intendedKey, hasDisallowedTools },
        fix: canRename ? [{ span, text: intendedKey }] : undefined,
        witness: unintendedCalls.length > 0 ? findDirectWitness(policy, agent, unintendedCalls) : undefined,
      },
    ];
  }
  const witness = findDirectWitness(policy, agent, PRIVILEGED_CALLS);
  const toolsLine = findToolsLineAfterFrontmatter(file);
  if (toolsLine) return [{ messageId: 'ineffectiveLimit', severity: 'medium', span: toolsLine, witness }];
  if (hasDisallowedTools) return [];
  const star = file.tools?.value.find(({ value }) => value === '*');
  return [{ messageId: 'unlimited', severity: 'low', span: (star ?? file).span, hasStarEntry: !!star, witness }];
}

export const agentInheritsAllCheck: Check<Messages> = {
  meta: {
    id: 'agent-inherits-all',
    title: 'Agent with every tool',
    severityRange: ['low', 'medium'],
    threat:
      'An agent without a `tools` line gets every tool, MCP servers included. So does one whose limit is under a key that only skills read, such as `allowed-tools`: Claude Code silently ignores the key.',
    remediation: 'List the tools that the agent needs under `tools`.',
    example: {
      bad: createExampleAgent('researcher', 'Answers questions about the code', 'allowed-tools: Read, Grep'),
      good: createExampleAgent('researcher', 'Answers questions about the code', 'tools: Read, Grep'),
    },
    canFix: () => true,
  },
  messages: {
    unlimited: {
      summary: createAgentSummary('has every tool', 'have every tool'),
      note: (item) =>
        `${formatOccurrenceAgent(item)} has ${item.hasStarEntry ? '`*` in `tools`' : 'no `tools` line'}, so it has every tool.`,
      remediation: () => 'List the tools that each agent needs in its frontmatter, such as `tools: Read, Grep, Glob`.',
    },
    ineffectiveLimit: {
      summary: createAgentSummary(
        'has every tool, though its file means to limit it',
        'have every tool, though their files mean to limit them',
      ),
      note(item) {
        const { misspelling } = item;
        const name = formatOccurrenceAgent(item);
        return misspelling
          ? `${formatInlineCode(misspelling.key)} is not an agent frontmatter field, so ${name} has every tool${misspelling.hasDisallowedTools ? ' that `disallowedTools` leaves' : ''}.`
          : `A \`---\` inside a value ends the frontmatter before this line, so it does not limit ${name}.`;
      },
      remediation: () => 'Limit tools with `tools` or `disallowedTools`, spelled exactly so, inside the frontmatter.',
      advice({ misspelling, fix }) {
        if (!misspelling) return 'Remove the `---` from that value.';
        const [key, intendedKey] = [misspelling.key, misspelling.intendedKey].map(formatInlineCode);
        return fix ? `Rename ${key} to ${intendedKey}.` : `List the tools under ${intendedKey} instead.`;
      },
    },
  },
  run: (context) => checkCustomAgents(context, checkAgent),
};
