import { groupBy, unique } from './collections.ts';

const WORD = /[a-z0-9]+/g;
// Characters next to a `*` may be only part of a word in the matched text.
const WHOLE_WORD = /(?<![a-z0-9*])[a-z0-9]+(?![a-z0-9*])/g;
const MAX_UNINDEXED_ITEMS = 8;

/**
 * Returns a lookup of the `items` whose wildcard pattern could match a text, in their original order. Each item is
 * indexed by the rarest whole word of its pattern.
 */
export function createInvertedIndex<Item>(
  items: readonly Item[],
  getPattern: (item: Item) => string,
): (text: string) => readonly Item[] {
  if (items.length <= MAX_UNINDEXED_ITEMS) return () => items;
  const itemWords = items.map((item) => getPattern(item).toLowerCase().match(WHOLE_WORD) ?? ['']);
  const counts = new Map<string, number>();
  for (const words of itemWords) for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
  const pickRarer = (a: string, b: string) => ((counts.get(b) as number) <= (counts.get(a) as number) ? b : a);
  const buckets = groupBy(items.keys(), (index) => (itemWords[index] as string[]).reduce(pickRarer));
  const wordless: number[] = buckets.get('') ?? [];

  return (text) => {
    let indexes = wordless;
    for (const word of text.toLowerCase().match(WORD) ?? []) {
      const bucket = buckets.get(word);
      if (!bucket) continue;
      indexes = indexes.length === 0 ? bucket : unique([...indexes, ...bucket]).sort((a, b) => a - b);
    }
    return indexes.map((index) => items[index] as Item);
  };
}
