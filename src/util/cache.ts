/** Returns the value of `key` in `map`, computing and storing it first if it is absent. */
export function getOrCompute<Key, Value>(map: Map<Key, Value>, key: Key, compute: (key: Key) => Value): Value {
  let value = map.get(key);
  if (value === undefined && !map.has(key)) {
    value = compute(key);
    map.set(key, value);
  }
  return value as Value;
}

/** A cache for keys that come from unbounded input. It is emptied when it reaches `capacity`. */
export class BoundedCache<Key, Value> {
  readonly #entries = new Map<Key, Value>();
  readonly #capacity: number;

  constructor(capacity = 5000) {
    this.#capacity = capacity;
  }

  get size(): number {
    return this.#entries.size;
  }

  getOrCompute(key: Key, compute: (key: Key) => Value): Value {
    const entries = this.#entries;
    const cached = entries.get(key);
    if (cached !== undefined || entries.has(key)) return cached as Value;
    const value = compute(key);
    if (entries.size >= this.#capacity) entries.clear();
    entries.set(key, value);
    return value;
  }
}

/** Caches `compute` by key for the lifetime of the returned function. Never call it at module level. */
export function memoize<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const results = new Map<Key, Value>();
  return (key) => getOrCompute(results, key, compute);
}

/** Defers `compute` until the first call. At module level, use it only for constants. */
export function lazy<Value>(compute: () => Value): () => Value {
  let result: { value: Value } | undefined;
  return () => {
    result ??= { value: compute() };
    return result.value;
  };
}

const MAX_QUERY_RESULTS = 20_000;
const createQueryCache = () => new BoundedCache<unknown, unknown>(MAX_QUERY_RESULTS);

/** An immutable object, such as a compiled policy, that stores the results of the queries made on it. */
export class QueryOwner {
  readonly #caches = new Map<object, BoundedCache<unknown, unknown>>();

  getQueryCache(query: object): BoundedCache<unknown, unknown> {
    return getOrCompute(this.#caches, query, createQueryCache);
  }
}

/** Wraps a pure function so that each result is stored in its `owner`, by `key`, and is released with that owner. */
export function defineQuery<Owner extends QueryOwner, Value, Key = void>(
  compute: (owner: Owner, key: Key) => Value,
): (owner: Owner, key: Key) => Value {
  return (owner, key) => owner.getQueryCache(compute).getOrCompute(key, () => compute(owner, key)) as Value;
}
