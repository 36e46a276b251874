import { groupBy } from '../../util/collections.ts';
import type { ConfigChange } from './config-change.ts';

/** Returns the keys that an edited definition can keep, the most specific first. */
function listReplacementKeys(change: ConfigChange): unknown[] {
  if ('server' in change) return [[change.server.name, change.ownerAgent]];
  if (!('hook' in change)) return [];
  const { event, agent, skill, action, matcher } = change.hook;
  return [{ action }, { matcher }].map((field) => [event, agent, skill, field]);
}

/** Merges a removed hook or MCP server into the added one that replaces it, so that one edit is one change. */
export function mergeReplacements(changes: readonly ConfigChange[]): ConfigChange[] {
  const predecessors = new Map<ConfigChange, ConfigChange>();
  const replaced = new Set<ConfigChange>();
  for (const index of [0, 1]) {
    const unpaired = changes.filter(
      (change) => listReplacementKeys(change)[index] && !predecessors.has(change) && !replaced.has(change),
    );
    for (const group of groupBy(unpaired, (change) => JSON.stringify(listReplacementKeys(change)[index])).values()) {
      const [removed, added] = [group.find(({ removed }) => removed), group.find(({ removed }) => !removed)];
      if (group.length !== 2 || !removed || !added) continue;
      predecessors.set(added, removed);
      replaced.add(removed);
    }
  }
  return changes.flatMap((change) => {
    const predecessor = predecessors.get(change);
    if (!predecessor) return replaced.has(change) ? [] : change;
    const widening = predecessor.widening ? 'guardChanged' : change.widening;
    return { ...change, predecessor, widening, content: [predecessor.content, change.content] };
  });
}
