import { MAIN_AGENT_NAME } from '../../engine/agent.ts';
import { groupBy, unique } from '../../util/collections.ts';
import type { AgentReport, Report } from '../json/report-types.ts';
import { buildFindingViews } from '../view/findings.ts';
import { createElementId } from './element-id.ts';

export type AgentFieldName = keyof NonNullable<AgentReport['fields']>;

/** An agent's element id and source lines, and the findings that cite its file or have it as their witness. */
export interface AgentLinks extends Pick<AgentReport, 'name' | 'location' | 'fields'> {
  id: string;
  findings: { id: string; title: string }[];
}

/** An agent file can have the name of the main conversation. */
export const getAgentId = ({ name, origin }: Pick<AgentReport, 'name' | 'origin'>): string =>
  createElementId(name === MAIN_AGENT_NAME && origin !== 'main' ? 'subagent' : 'agent', name);

/** Returns the links of each agent of `report`, by element id. */
export function buildAgentLinks({ agents, findings }: Report): Map<string, AgentLinks> {
  const citations = buildFindingViews(findings, 0).flatMap(({ id, title }, index) => {
    const link = { id, title };
    const keys = (findings[index]?.items ?? []).flatMap(({ location, related = [], witness }) => [
      ...[location, ...related].map(({ file }) => `file ${file}`),
      ...(witness ? [`agent ${witness.agent}`] : []),
    ]);
    return unique(keys).map((key) => ({ key, link }));
  });
  const citationsByKey = groupBy(citations, ({ key }) => key);
  return new Map(
    agents.map((agent) => {
      const { name, location, fields } = agent;
      const id = getAgentId(agent);
      const keys = location ? [`file ${location.file}`, `agent ${name}`] : [];
      const links = keys.flatMap((key) => citationsByKey.get(key) ?? []).map(({ link }) => link);
      return [id, { id, name, location, fields, findings: unique(links) }];
    }),
  );
}
