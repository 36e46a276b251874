import type { Agent } from '../engine/agent.ts';
import type { CompiledPolicy } from '../engine/compile.ts';
import type { Reason } from '../engine/decision.ts';
import { getAgentMode, getAvailableMode, type Mode } from '../engine/modes.ts';
import { getToolUnavailableReason } from '../engine/tool-sets.ts';
import { formatReasonDetail } from '../messages/reasons.ts';
import type { AgentFieldName, AgentLinks } from '../report/html/agent-links.ts';
import { formatLocation } from '../report/text.ts';
import { truncateList } from '../report/view/labels.ts';
import { formatInlineCode } from '../util/text.ts';
import type { PagePolicy } from './page-policy.ts';

const MAX_LISTED_AGENTS = 6;

const FIELD_BY_REASON_CODE: Partial<Record<Reason['code'], AgentFieldName>> = {
  'not-in-tools': 'tools',
  'no-existing-tool': 'tools',
  'search-replaced-by-bash': 'tools',
  'in-disallowed-tools': 'disallowedTools',
};

interface Cause {
  /** A clause that follows the agent's name. */
  text: string;
  field?: AgentFieldName;
}

function findToolCause(policy: CompiledPolicy, agent: Agent, tool: string): Cause {
  const reason = getToolUnavailableReason(policy, agent, tool);
  if (reason) {
    const detail = formatReasonDetail(reason) ?? 'a deny rule removes it';
    return { text: `lacks ${tool}: ${detail}.`, field: FIELD_BY_REASON_CODE[reason.code] };
  }
  if (!agent.tools) return { text: `inherits ${tool}: no \`tools\` list limits it.` };
  const isRequired = (change: Partial<Agent>) => getToolUnavailableReason(policy, { ...agent, ...change }, tool);
  if (isRequired({ memory: undefined })) return { text: `gets ${tool} from \`memory\`.`, field: 'memory' };
  if (isRequired({ mcpServers: [] })) return { text: `gets ${tool} from \`mcpServers\`.` };
  const hasPattern = agent.tools.some((entry) => entry.startsWith(`${tool}(`));
  return {
    text: `gets ${tool} from \`tools\`.${hasPattern ? ' The pattern in parentheses does not limit it.' : ''}`,
    field: 'tools',
  };
}

function findModeCause(policy: CompiledPolicy, agent: Agent, parentMode: Mode, tool: string): Cause | undefined {
  const mode = getAgentMode(policy, agent, parentMode);
  if (mode === getAvailableMode(policy, parentMode) || getToolUnavailableReason(policy, agent, tool)) return undefined;
  return {
    text: `runs in ${mode} mode, not ${parentMode}, because of its \`permissionMode\`.`,
    field: 'permissionMode',
  };
}

function buildCauseView({ name, location, fields, findings }: AgentLinks, { text, field }: Cause) {
  const line = field && fields?.[field];
  const source = line && { text: `${field}: ${line.value}`, start: `${field}: `.length, length: line.value.length };
  const causeLocation = line?.location ?? location;
  return {
    sentence: `${formatInlineCode(name)} ${text}`,
    locationText: causeLocation && formatLocation(causeLocation),
    source,
    findings,
  };
}

/** For each of `agents` that has a file: the lines that decide its mode and whether it has `tool`, and its findings. */
export function buildAgentCausesView(page: PagePolicy, agents: readonly Agent[], parentMode: Mode, tool: string) {
  const { visible, omittedCount } = truncateList(
    agents.filter((agent) => page.agents.get(agent)?.location),
    MAX_LISTED_AGENTS,
  );
  const { policy } = page;
  const getLinks = (agent: Agent) => page.agents.get(agent) as AgentLinks;
  return {
    modeCauses: visible.flatMap((agent) => {
      const cause = findModeCause(policy, agent, parentMode, tool);
      return cause ? buildCauseView(getLinks(agent), cause) : [];
    }),
    toolCauses: visible.map((agent) => buildCauseView(getLinks(agent), findToolCause(policy, agent, tool))),
    omittedCount,
  };
}
