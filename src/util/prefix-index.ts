import { groupBy } from './collections.ts';
import { createInvertedIndex } from './inverted-index.ts';

interface Bucket<Item> {
  prefix: string;
  items: readonly Item[];
  /** The bucket with the longest prefix of this one's. */
  parent: Bucket<Item> | undefined;
  findByWord: ((text: string) => readonly Item[]) | undefined;
}

const NO_ITEMS: readonly never[] = [];

function findPrefixBucket<Item>(text: string, start: Bucket<Item> | undefined): Bucket<Item> | undefined {
  let bucket = start;
  while (bucket && !text.startsWith(bucket.prefix)) bucket = bucket.parent;
  return bucket;
}

function getLiteralPrefix(pattern: string): string {
  const starIndex = pattern.indexOf('*');
  return (starIndex < 0 ? pattern : pattern.slice(0, starIndex)).trimEnd();
}

/**
 * Returns a lookup of the `items` whose wildcard pattern could match a text, longest prefix first. Items are indexed by
 * the text before their first `*`, and those that share it by their words.
 */
export function createPrefixIndex<Item>(
  items: readonly Item[],
  getPattern: (item: Item) => string,
): (text: string) => readonly Item[] {
  const itemsByPrefix = groupBy(items, (item) => getLiteralPrefix(getPattern(item)));
  const prefixes = [...itemsByPrefix.keys()].sort();
  let previous: Bucket<Item> | undefined;
  const buckets = prefixes.map((prefix) => {
    const parent = findPrefixBucket(prefix, previous);
    previous = { prefix, items: itemsByPrefix.get(prefix) ?? NO_ITEMS, parent, findByWord: undefined };
    return previous;
  });

  return (text) => {
    let low = 0;
    for (let high = prefixes.length; low < high; ) {
      const middle = (low + high) >> 1;
      if ((prefixes[middle] as string) <= text) low = middle + 1;
      else high = middle;
    }
    let candidates: readonly Item[] = NO_ITEMS;
    for (let bucket = low > 0 ? findPrefixBucket(text, buckets[low - 1]) : undefined; bucket; bucket = bucket.parent) {
      bucket.findByWord ??= createInvertedIndex(bucket.items, getPattern);
      candidates = candidates === NO_ITEMS ? bucket.findByWord(text) : candidates.concat(bucket.findByWord(text));
    }
    return candidates;
  };
}
