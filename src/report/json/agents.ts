import { createHookIndex, listLiveHooks } from '../../analysis/agents/hooks.ts';
import {
  createPermissionMatrix,
  createToolVerdictLister,
  groupEquivalentAgents,
} from '../../analysis/agents/permission-matrix.ts';
import { BASIC_CAPABILITIES } from '../../analysis/hazards/capabilities.ts';
import type { Agent } from '../../engine/agent.ts';
import type { Mode } from '../../engine/modes.ts';
import { getAgentToolSet, getDelegates, getLaunchableAgentNames } from '../../engine/tool-sets.ts';
import { formatReasonDetail } from '../../messages/reasons.ts';
import { getLocation } from '../../syntax/span.ts';
import { type AgentFile, getAgentFile } from '../../workspace/types.ts';
import type { ReportContext } from '../redaction.ts';
import { listTableSurfaces } from '../view/mode-table.ts';
import { createCellTable } from './cells.ts';
import type { ReportDetail } from './detail.ts';
import type { AgentReport, PermissionsByMode, Report } from './report-types.ts';

/** The fields that equivalent agents share. */
type SharedAgentFields = Pick<AgentReport, 'tools' | 'hooks' | 'surface'>;

function serializeFields({ tools, disallowedTools, memory, permissionMode }: AgentFile): AgentReport['fields'] {
  const fields: AgentReport['fields'] = {};
  for (const [key, field] of Object.entries({ tools, disallowedTools, memory, permissionMode })) {
    if (!field) continue;
    const value = Array.isArray(field.value) ? field.value.map((entry) => entry.value).join(', ') : field.value;
    fields[key as keyof typeof fields] = { value, location: getLocation(field.span) };
  }
  return fields;
}

function serializeAgent(
  { policy, workspace }: ReportContext,
  agent: Agent,
  sharedFields: SharedAgentFields,
): AgentReport {
  const { launches, launchFailure } = getAgentToolSet(policy, agent);
  const file = getAgentFile(workspace, agent);
  const delegates = getDelegates(policy, agent);
  const hasLimitedDelegates = delegates.length === 0 || (agent === policy.mainAgent && getLaunchableAgentNames(policy));
  return {
    name: agent.name,
    origin: agent.origin,
    description: agent.description,
    location: agent.definition && getLocation(agent.definition.span),
    launches,
    why: launchFailure && formatReasonDetail(launchFailure),
    inheritsAll: !agent.tools && agent.disallowedTools.length === 0,
    permissionMode: agent.permissionMode,
    fields: file && serializeFields(file),
    delegatesTo: hasLimitedDelegates ? delegates.map(({ name }) => name) : 'any',
    ...sharedFields,
  };
}

/** Serializes `agents` and their permissions in each of `modes`. The matrix is empty if `modes` is. */
export function serializeAgents(
  context: ReportContext,
  agents: readonly Agent[],
  modes: readonly Mode[],
  detail: ReportDetail,
): Pick<Report, 'agents' | 'surfaces' | 'cells'> {
  const { workspace, policy, hazards, redactor } = context;
  const hooks = createHookIndex(listLiveHooks(workspace));
  const hookIndexes = new Map(workspace.hooks.map((hook, index) => [hook, index]));
  const { cells, internCell } = createCellTable(redactor);
  const getColumns = createPermissionMatrix(policy, hooks, [...BASIC_CAPABILITIES, ...hazards], internCell, {
    findsBypassCalls: detail === 'full',
  });
  const listToolVerdicts = createToolVerdictLister(policy);

  const serializePermissions = (agent: Agent): PermissionsByMode =>
    Object.fromEntries(
      getColumns(agent, modes).map(({ mode, agentMode, cells }) => [
        mode,
        { runsIn: agentMode, tools: detail === 'full' ? listToolVerdicts(agent, mode) : {}, cells },
      ]),
    );

  const representatives: Agent[] = [];
  const reports = new Map<Agent, AgentReport>();
  for (const group of groupEquivalentAgents(policy, hooks, agents)) {
    const [representative] = group;
    const toolSet = getAgentToolSet(policy, representative);
    const tools = [...toolSet.tools];
    const toolHooks = hooks.findHooks(representative, tools);
    const sharedFields = {
      tools,
      hooks: toolHooks.map((hook) => hookIndexes.get(hook) as number),
      surface: modes.length > 0 && toolSet.launches ? representatives.push(representative) - 1 : undefined,
    };
    for (const agent of group) reports.set(agent, serializeAgent(context, agent, sharedFields));
  }
  const agentReports = agents.map((agent) => reports.get(agent) as AgentReport);
  const tableSurfaces = detail === 'overview' ? listTableSurfaces(agentReports) : undefined;
  const surfaces = representatives.map((agent, index) =>
    tableSurfaces?.includes(index) === false ? {} : serializePermissions(agent),
  );
  return { agents: agentReports, surfaces, cells };
}
