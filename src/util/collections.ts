export type Group<Item> = [Item, ...Item[]];

export function groupBy<Item, Key>(items: Iterable<Item>, getKey: (item: Item) => Key): Map<Key, Group<Item>> {
  const groups = new Map<Key, Group<Item>>();
  for (const item of items) {
    const key = getKey(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export const unique = <Item>(items: Iterable<Item>): Item[] => [...new Set(items)];

/** Returns the first item for each key. */
export const uniqueBy = <Item>(items: Iterable<Item>, getKey: (item: Item) => unknown): Item[] =>
  [...groupBy(items, getKey).values()].map(([first]) => first);

/** Returns `table[key]` for own properties only, so a user-supplied `key` such as `constructor` is absent. */
export const getOwnValue = <Value>(table: Record<string, Value>, key: string): Value | undefined =>
  Object.hasOwn(table, key) ? table[key] : undefined;
