import type { BaselineItem } from '../config/baseline.ts';
import type { Source } from '../engine/rule.ts';

type DirectoryItem = BaselineItem & { dir: string };

/** Audits one directory. An item that the project source alone does not produce names the personal sources it needs. */
export function collectBaselineItems(
  sources: readonly Source[],
  audit: (sources: Source[]) => BaselineItem[],
): BaselineItem[] {
  const shared = sources.filter((source) => source === 'project');
  const personal = sources.filter((source) => source !== 'project');
  const items = audit([...sources]);
  if (personal.length === 0) return items;

  const fingerprints = new Set(items.map(({ fingerprint }) => fingerprint));
  const sharedItems = shared.length > 0 ? audit(shared).filter((item) => fingerprints.has(item.fingerprint)) : [];
  const createMatcher = (knownItems: BaselineItem[]) => {
    const serialized = new Set(knownItems.map((item) => JSON.stringify(item)));
    return (item: BaselineItem) => serialized.has(JSON.stringify(item));
  };
  const isShared = createMatcher(sharedItems);
  const matchers = personal.map((source) => ({ source, matches: createMatcher(audit([...shared, source])) }));
  const personalItems = items
    .filter((item) => !isShared(item))
    .map((item) => {
      const source = matchers.find(({ matches }) => matches(item))?.source;
      return { sources: source ? [source] : personal, ...item };
    });
  return [...sharedItems, ...personalItems];
}

const getSortKey = ({ dir, sources = [], fingerprint }: DirectoryItem) => [dir, sources, fingerprint].join('\0');

interface BaselineUpdate {
  /** The new items of each audited directory, by its key. */
  recorded: Map<string, BaselineItem[]>;
  sources: readonly Source[];
  /** The key of the directory that the previous items without a `dir` belong to. */
  defaultKey: string;
  /** The command named several directories. */
  isMultiDirectory: boolean;
}

/** Replaces the `previous` items of the audited directories and sources, and keeps all others. */
export function mergeBaselineItems(
  previous: readonly BaselineItem[],
  { recorded, sources, defaultKey, isMultiDirectory }: BaselineUpdate,
) {
  const kept = previous
    .map((item) => ({ ...item, dir: item.dir ?? defaultKey }))
    .filter(
      (item) => !recorded.has(item.dir) || (item.sources ?? ['project']).some((source) => !sources.includes(source)),
    );
  const hasDirectoryKeys =
    isMultiDirectory || previous.some(({ dir }) => dir !== undefined) || kept.some(({ dir }) => !recorded.has(dir));
  const items = [...kept, ...[...recorded].flatMap(([dir, group]) => group.map((item) => ({ ...item, dir })))]
    .sort((a, b) => (getSortKey(a) < getSortKey(b) ? -1 : 1))
    .map(({ dir, ...item }) => ({ dir: hasDirectoryKeys ? dir : undefined, ...item }));
  return { items, keptCount: kept.length, hasDirectoryKeys };
}
