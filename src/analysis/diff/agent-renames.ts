import { type Agent, findAgent } from '../../engine/agent.ts';
import { groupBy } from '../../util/collections.ts';
import type { AgentFile } from '../../workspace/types.ts';
import type { Revision } from './config-change.ts';

/** What identifies an agent across a rename, the strongest evidence first. */
const IDENTITY_KEYS: readonly ((agent: AgentFile) => string)[] = [
  ({ file }) => file.path,
  ({ description, prompt }) => `${description}\n${prompt}`,
  ({ description }) => description,
  ({ prompt }) => prompt,
];

/** Maps the base name of each renamed agent to its name in `head`. An ambiguous match is no rename. */
export function findRenamedAgents(base: Revision, head: Revision): Map<string, string> {
  const listUnmatched = ({ workspace }: Revision, { policy }: Revision) =>
    new Set([...workspace.loadedAgents.values()].filter(({ name }) => !findAgent(policy, name)));
  const [removed, added] = [listUnmatched(base, head), listUnmatched(head, base)];
  const names = new Map<string, string>();
  for (const getKey of IDENTITY_KEYS) {
    const addedByKey = groupBy(added, getKey);
    for (const [key, [before, other]] of groupBy(removed, getKey)) {
      const [after, another] = addedByKey.get(key) ?? [];
      if (!key.trim() || !after || other || another) continue;
      names.set(before.name, after.name);
      removed.delete(before);
      added.delete(after);
    }
  }
  return names;
}

export const renameAgents = (agents: readonly Agent[], names: ReadonlyMap<string, string>): Agent[] =>
  agents.map((agent) =>
    agent.origin !== 'main' && names.has(agent.name) ? { ...agent, name: names.get(agent.name) as string } : agent,
  );
