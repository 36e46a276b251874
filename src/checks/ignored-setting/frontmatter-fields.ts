import type { Occurrence } from '../../analysis/problem.ts';
import { formatDiagnostic } from '../../messages/diagnostics.ts';
import type { Diagnostic } from '../../syntax/diagnostic.ts';
import type { Located, Span } from '../../syntax/span.ts';
import { TOOLS } from '../../syntax/tools.ts';
import { lazy } from '../../util/cache.ts';
import { findClosestName } from '../../util/edit-distance.ts';
import { formatInlineCode } from '../../util/text.ts';
import type { AgentFile, SkillFile, Workspace } from '../../workspace/types.ts';
import type { Check, OccurrenceOf } from '../check.ts';
import { createCountSummary } from '../shared/count-summary.ts';

type FieldReason =
  | { reasonCode: 'agent-rules' | 'invalid-memory' | 'invalid-mcp-servers' | 'allowed-tools' }
  | { reasonCode: 'unknown-agent-key' | 'unknown-skill-key' | 'unknown-tool'; intendedName: string }
  | { reasonCode: 'invalid-frontmatter'; diagnostic: Diagnostic };

export interface FrontmatterMessages {
  /** `name` is the ignored key or tool name. */
  'ignored-field': FieldReason & { name: string };
}

type FieldOccurrence = OccurrenceOf<FrontmatterMessages>;

function formatField(field: FrontmatterMessages['ignored-field']): { note: string; advice?: string } {
  const name = formatInlineCode(field.name);
  switch (field.reasonCode) {
    case 'agent-rules':
      return {
        note: `Agent files have no key ${name}, so these rules do nothing.`,
        advice: 'Limit the agent with `tools`, and put rules in the settings.',
      };
    case 'invalid-memory':
      return { note: '`memory` takes `user`, `project` or `local`.' };
    case 'invalid-mcp-servers':
      return { note: '`mcpServers` takes a list.' };
    case 'allowed-tools':
      return { note: `Agent files have no key ${name}.`, advice: 'Remove it: only `tools` counts.' };
    case 'unknown-agent-key':
      return { note: `Agent files have no key ${name}.`, advice: `Write it as \`${field.intendedName}\`.` };
    case 'unknown-skill-key':
      return { note: `Skills have no key ${name}.`, advice: `Write it as \`${field.intendedName}\`.` };
    case 'unknown-tool':
      return { note: `There is no tool ${name}, so this removes nothing.`, advice: `Write \`${field.intendedName}\`.` };
    case 'invalid-frontmatter':
      return {
        note: `This file has ${formatDiagnostic(field.diagnostic)}, so Claude Code does not use its ${name}.`,
        advice: 'Fix the frontmatter.',
      };
  }
}

export const FRONTMATTER_MESSAGES: Check<FrontmatterMessages>['messages'] = {
  'ignored-field': {
    summary: createCountSummary('frontmatter field does nothing', 'frontmatter fields do nothing'),
    note: (item) => formatField(item).note,
    remediation: () => 'Use the keys and values that Claude Code reads, or remove the field.',
    advice: (item) => formatField(item).advice,
  },
};

/** Nearly every agent has these, and none resembles one of `AGENT_KEYS`. */
const COMMON_AGENT_KEYS = ['name', 'description', 'tools', 'model', 'color'];
const AGENT_KEYS = ['disallowedTools', 'allowedTools', 'mcpServers', 'memory', 'hooks'];

const getToolsByLowerCaseName = lazy(() => new Map([...TOOLS.keys()].map((tool) => [tool.toLowerCase(), tool])));

const createOccurrence = (
  owner: AgentFile | SkillFile,
  name: string,
  span: Span,
  fields: FieldReason & Partial<Pick<Occurrence, 'severity' | 'fix'>>,
): FieldOccurrence => ({
  messageId: 'ignored-field',
  subject: `${owner.name}: ${name}`,
  severity: 'low',
  span,
  name,
  ...fields,
});

function checkAgentField(agent: AgentFile, key: string, { value, span }: Located<unknown>): FieldOccurrence | [] {
  if (!value || COMMON_AGENT_KEYS.includes(key)) return [];
  if ((key === 'permissions' || key === 'permission') && typeof value === 'object')
    return createOccurrence(agent, key, span, { reasonCode: 'agent-rules', severity: 'medium' });
  if (key === 'memory' && !agent.memory) return createOccurrence(agent, key, span, { reasonCode: 'invalid-memory' });
  if (key === 'mcpServers' && !Array.isArray(value))
    return createOccurrence(agent, key, span, { reasonCode: 'invalid-mcp-servers' });
  const intendedName = findClosestName(key, AGENT_KEYS);
  // Without `tools`, a misspelled tool list leaves the agent every tool, which another check reports.
  if (!intendedName || (intendedName.endsWith('Tools') && !agent.tools)) return [];
  if (intendedName === 'allowedTools') return createOccurrence(agent, key, span, { reasonCode: 'allowed-tools' });
  if (intendedName === key) return [];
  const isRestrictive = intendedName === 'disallowedTools';
  return createOccurrence(agent, key, span, {
    reasonCode: 'unknown-agent-key',
    intendedName,
    severity: isRestrictive ? 'medium' : 'low',
    fix: isRestrictive && !agent.fields.has(intendedName) ? [{ span, text: intendedName }] : undefined,
  });
}

/** A name in the wrong case fails closed in `tools`, but fails open in `disallowedTools`. */
function checkDisallowedTool(agent: AgentFile, { value, span }: Located<string>): FieldOccurrence | [] {
  const intendedName = getToolsByLowerCaseName().get(value.toLowerCase());
  if (!intendedName || intendedName === value) return [];
  const fix = span.length === value.length ? [{ span, text: intendedName }] : undefined;
  return createOccurrence(agent, value, span, { reasonCode: 'unknown-tool', intendedName, severity: 'medium', fix });
}

const checkAgent = (agent: AgentFile): FieldOccurrence[] =>
  [
    ...(agent.disallowedTools?.value ?? []).flatMap((tool) => checkDisallowedTool(agent, tool)),
    ...[...agent.fields].flatMap(([key, field]) => checkAgentField(agent, key, field)),
  ].map((item) => ({ ...item, agent: agent.name }));

function checkSkill(skill: SkillFile): FieldOccurrence[] {
  const { fields, file, diagnostic } = skill;
  const intendedName = 'allowed-tools';
  const items = [...fields]
    .filter(([key]) => key !== intendedName && /^allowed.?tools$/i.test(key))
    .map(([key, { span }]) => createOccurrence(skill, key, span, { reasonCode: 'unknown-skill-key', intendedName }));
  // Frontmatter is optional, so its error matters only if it hides one of these keys. UTF-16 text contains null bytes.
  const key = diagnostic && /^[ \t]*(allowed-tools|hooks):/m.exec(file.text.slice(0, 2000).replaceAll('\0', ''))?.[1];
  if (key) items.push(createOccurrence(skill, key, diagnostic.span, { reasonCode: 'invalid-frontmatter', diagnostic }));
  return items;
}

/** Reports the frontmatter fields that have no effect, except in plugins, which the user does not maintain. */
export const findIgnoredFrontmatterFields = ({ agents, skills }: Workspace): FieldOccurrence[] => [
  ...agents.filter(({ origin, loadError }) => origin !== 'plugin' && !loadError).flatMap(checkAgent),
  ...skills.filter(({ origin }) => origin !== 'plugin').flatMap(checkSkill),
];
