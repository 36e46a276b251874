import type { Occurrence } from '../../analysis/problem.ts';
import type { Agent } from '../../engine/agent.ts';
import type { CompiledPolicy } from '../../engine/compile.ts';
import { getAgentToolSet } from '../../engine/tool-sets.ts';
import { parseRule } from '../../syntax/rule.ts';
import { unique } from '../../util/collections.ts';
import { formatInlineCode, formatList } from '../../util/text.ts';
import { type AgentFile, getAgentFile } from '../../workspace/types.ts';
import type { CheckContext, ExampleFiles } from '../check.ts';

export interface AgentCheckContext {
  policy: CompiledPolicy;
  agent: Agent;
  file: AgentFile;
}

/** An occurrence in one agent. `qualifier` distinguishes its subject from the agent's others in the same check. */
export type AgentOccurrence<Messages> = {
  [Id in keyof Messages]: Omit<Occurrence, 'subject'> & { messageId: Id; qualifier?: string } & Messages[Id];
}[keyof Messages];

/** Checks each agent that has a file and can launch. The one that the `agent` setting names is checked as `main`. */
export function checkCustomAgents<Item extends { messageId: string; qualifier?: string }>(
  { workspace, policy }: CheckContext,
  checkAgent: (context: AgentCheckContext) => Item[],
): (Item & { agent: string; subject: string })[] {
  const { mainAgent } = policy;
  return policy.agents.flatMap((agent) => {
    const file = getAgentFile(workspace, agent);
    if (!file || !getAgentToolSet(policy, agent).launches) return [];
    const { name } = file;
    if (agent !== mainAgent && name === mainAgent.definition?.name) return [];
    return checkAgent({ policy, agent, file }).map((item) => ({
      ...item,
      agent: name,
      subject: item.qualifier ? `${name}: ${item.qualifier}` : name,
    }));
  });
}

/** Whether the `tools` of `agent` names `tool`. An agent without `tools` lists every tool. */
export const isToolListed = ({ tools }: Agent, tool: string): boolean =>
  tools?.some((entry) => parseRule(entry).tool === tool) ?? true;

export const formatOccurrenceAgent = ({ agent = '' }: Occurrence): string => formatInlineCode(agent);

/** Returns a `summary` template: the agents' names, followed by the `singular` or `plural` predicate. */
export const createAgentSummary =
  (singular: string, plural: string) =>
  (items: readonly Occurrence[]): string => {
    const names = unique(items.map(formatOccurrenceAgent));
    return `${formatList(names, { maxCount: 4 })} ${names.length === 1 ? singular : plural}.`;
  };

/** Returns an agent file for a check's example. `lines` are added to its frontmatter. */
export const createExampleAgent = (name: string, description: string, ...lines: string[]): ExampleFiles => ({
  [`.claude/agents/${name}.md`]: `---\nname: ${name}\ndescription: ${description}\n${lines.join('\n')}\n---\n`,
});
