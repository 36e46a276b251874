import { expect, it, vi } from 'vitest';
import { BoundedCache, defineQuery, QueryOwner } from '../../src/util/cache.ts';

it('BoundedCache never exceeds its capacity', () => {
  const cache = new BoundedCache(3);
  for (let key = 0; key < 10; key++) {
    expect(cache.getOrCompute(key, String)).toBe(`${key}`);
    expect(cache.size).toBeLessThanOrEqual(3);
  }
});

it('defineQuery computes once for each owner and key, even if the result is undefined', () => {
  const compute = vi.fn();
  const query = defineQuery(compute);
  for (const owner of [new QueryOwner(), new QueryOwner()]) for (const key of ['a', 'b', 'a']) query(owner, key);
  expect(compute.mock.calls.map(([, key]) => key)).toEqual(['a', 'b', 'a', 'b']);
});

it('defineQuery bounds the results that one owner stores', () => {
  const compute = (_, key) => key;
  const query = defineQuery(compute);
  const owner = new QueryOwner();
  for (let key = 0; key < 25_000; key++) query(owner, key);
  expect(owner.getQueryCache(compute).size).toBeLessThanOrEqual(20_000);
});
