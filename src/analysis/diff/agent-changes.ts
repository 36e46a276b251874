import data from '../../../rules/setting-classes.json' with { type: 'json' };
import { type Agent, findAgent } from '../../engine/agent.ts';
import { parseRule } from '../../syntax/rule.ts';
import type { Located } from '../../syntax/span.ts';
import { unique } from '../../util/collections.ts';
import { type AgentFile, getAgentFile } from '../../workspace/types.ts';
import {
  type AgentChange,
  type ConfigChange,
  diffByKey,
  locateChange,
  type Revision,
  serializeCanonically,
} from './config-change.ts';
import { MODES_BY_PERMISSIVENESS } from './setting-changes.ts';

interface DefinedAgent {
  agent: Agent;
  definition: AgentFile;
}

function findDefinedAgent({ workspace }: Revision, agent: Agent | undefined): DefinedAgent | undefined {
  const definition = agent && agent.origin !== 'main' && getAgentFile(workspace, agent);
  return definition ? { agent, definition } : undefined;
}

/** Claude Code ignores the specifier of a tool entry, except for the agent names after `Agent`. */
function getToolEntryKey({ value }: Located<string>): string {
  const { tool, specifier = '' } = parseRule(value);
  return tool === 'Agent' ? `${tool} ${specifier.split(/[\s,]+/).sort()}` : tool;
}

function diffToolEntries(field: 'tools' | 'disallowedTools', base: DefinedAgent, head: DefinedAgent): AgentChange[] {
  const getEntries = ({ definition }: DefinedAgent) => definition[field]?.value ?? [];
  const { removed, added } = diffByKey(getEntries(base), getEntries(head), getToolEntryKey);
  return [
    ...added.map(({ value, span }): AgentChange => ({ code: 'tool-entry-added', field, entry: value, span })),
    ...removed.map(
      ({ value, span }): AgentChange => ({ code: 'tool-entry-removed', field, entry: value, span, removed: true }),
    ),
  ];
}

function diffToolLists(base: DefinedAgent, head: DefinedAgent): AgentChange[] {
  if (base.agent.tools && head.agent.tools) return diffToolEntries('tools', base, head);
  if (!base.agent.tools && !head.agent.tools) return [];
  const location = locateChange(base.definition.tools?.span, head.definition.tools?.span);
  return [{ code: head.agent.tools ? 'tool-list-added' : 'tool-list-removed', ...location }];
}

/** This release ignores an agent's `bypassPermissions`. It counts, because other releases apply it. */
const getAgentMode = ({ agent, definition }: DefinedAgent) =>
  definition.fields.get('permissionMode')?.value === 'bypassPermissions' ? 'bypassPermissions' : agent.permissionMode;

const rankAgentMode = (defined: DefinedAgent): number =>
  MODES_BY_PERMISSIVENESS.indexOf(getAgentMode(defined) ?? 'default');

function diffAgentField(
  field: 'permissionMode' | 'memory' | 'mcpServers',
  base: DefinedAgent,
  head: DefinedAgent,
): (AgentChange & Pick<ConfigChange, 'widening'>)[] {
  const getValues = (defined: DefinedAgent) =>
    [(field === 'permissionMode' ? getAgentMode(defined) : defined.agent[field]) ?? []].flat().sort();
  const values = { base: getValues(base), head: getValues(head) };
  if (values.base.join() === values.head.join()) return [];
  const location = locateChange(base.definition.fields.get(field)?.span, head.definition.fields.get(field)?.span);
  const widening = field === 'permissionMode' && rankAgentMode(head) > rankAgentMode(base) ? 'startMode' : undefined;
  return [{ code: 'agent-field-changed', field, widening, ...values, ...location }];
}

/** The frontmatter fields that are cosmetic, or that have their own comparison. */
const KNOWN_FIELDS = new Set([
  ...data.cosmeticFrontmatter,
  'tools',
  'disallowedTools',
  'permissionMode',
  'memory',
  'mcpServers',
  'hooks',
  'allowed-tools',
]);

/** Any other field is not known to be harmless. Adding `isolation` only confines the agent. */
function diffOtherFields(base: DefinedAgent, head: DefinedAgent): (AgentChange & Pick<ConfigChange, 'widening'>)[] {
  const fields = unique([...base.definition.fields.keys(), ...head.definition.fields.keys()]);
  return fields.flatMap((field) => {
    const [before, after] = [base, head].map(({ definition }) => definition.fields.get(field));
    const [baseValues = [], headValues = []] = [before, after].map((entry) =>
      entry ? [serializeCanonically(entry.value)] : [],
    );
    if (KNOWN_FIELDS.has(field) || baseValues[0] === headValues[0]) return [];
    const widening = (field === 'isolation' ? before : after) && 'unknownChange';
    return {
      code: 'agent-field-changed',
      field,
      base: baseValues,
      head: headValues,
      widening,
      ...locateChange(before?.span, after?.span),
    };
  });
}

function diffAgentDefinition(baseRevision: Revision, head: DefinedAgent): AgentChange[] {
  const { span, file } = head.definition;
  const baseAgent = findAgent(baseRevision.policy, head.agent.name);
  if (!baseAgent) return [{ code: 'agent-added', span }];
  const base = findDefinedAgent(baseRevision, baseAgent);
  if (base?.agent.origin !== head.agent.origin) return [{ code: 'agent-redefined', file, span }];
  const baseName = base.definition.name;
  return [
    ...diffToolLists(base, head),
    ...diffToolEntries('disallowedTools', base, head),
    ...(['permissionMode', 'memory', 'mcpServers'] as const).flatMap((field) => diffAgentField(field, base, head)),
    ...diffOtherFields(base, head),
    ...(baseName === head.definition.name ? [] : [{ code: 'agent-renamed', baseName, span } as const]),
  ];
}

function createAgentRemoval({ definition }: DefinedAgent, head: Revision): AgentChange {
  const diagnostic = head.workspace.agents.find(({ file }) => file.path === definition.file.path)?.loadError;
  return diagnostic
    ? { code: 'agent-dropped', diagnostic, span: diagnostic.span }
    : { code: 'agent-removed', span: definition.span, removed: true };
}

export function diffAgents(base: Revision, head: Revision): ConfigChange[] {
  const listDefinedAgents = (revision: Revision) =>
    revision.policy.agents.flatMap((agent) => findDefinedAgent(revision, agent) ?? []);
  const getContent = ({ tools, disallowedTools, permissionMode, memory, mcpServers }: Agent, change: AgentChange) => [
    [tools?.toSorted(), disallowedTools.toSorted(), permissionMode, memory, mcpServers.toSorted()],
    'entry' in change ? change.entry : 'head' in change && [change.field, change.head],
  ];
  return [
    ...listDefinedAgents(head).flatMap((defined) =>
      diffAgentDefinition(base, defined).map((change) => ({
        ...change,
        agent: defined.agent.name,
        content: getContent(defined.agent, change),
      })),
    ),
    ...listDefinedAgents(base)
      .filter(({ agent }) => !findDefinedAgent(head, findAgent(head.policy, agent.name)))
      .map((defined) => ({ ...createAgentRemoval(defined, head), agent: defined.agent.name })),
  ];
}

/** Returns the part of an agent that `change` affects: one tool entry, its tool set, its mode, or all of it. */
export function getChangedAgentPart(change: ConfigChange): 'entry' | 'tools' | 'mode' | 'all' {
  if ('entry' in change) return 'entry';
  if (change.code === 'agent-field-changed') return change.field === 'permissionMode' ? 'mode' : 'tools';
  return change.code === 'tool-list-added' || change.code === 'tool-list-removed' ? 'tools' : 'all';
}
