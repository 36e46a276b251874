import { posix } from 'node:path';
import type { CompiledPolicy } from '../../engine/compile.ts';
import type { Rule } from '../../engine/rule.ts';
import { type Call, createCall } from '../../syntax/call.ts';
import { unique } from '../../util/collections.ts';
import { createSamplePaths } from '../rules/specifiers/path.ts';

/** Returns a name that both wildcard patterns match, if any does. */
function intersectNames(first: string, second: string): string {
  const [a, b] = [first.split('*'), second.split('*')];
  if (a.length === 1 || b.length === 1) return a.length === 1 ? first : second;
  const selectLonger = (x = '', y = '') => (x.length > y.length ? x : y);
  return [selectLonger(a[0], b[0]), ...a.slice(1, -1), ...b.slice(1, -1), selectLonger(a.at(-1), b.at(-1))].join('*');
}

/** Returns paths that both patterns can match: by equal depth, by the last segment, or one inside the other. */
function intersectPaths(first: string, second: string): string[] {
  const [a, b] = [first.split('/'), second.split('/')];
  const name = intersectNames(posix.basename(first), posix.basename(second));
  return [
    a.map((segment, index) => intersectNames(segment, b[index] ?? segment)).join('/'),
    `${posix.dirname(first)}/${name}`,
    `${first}/${posix.basename(second)}`,
  ];
}

/** Returns calls on the paths that `negation` could exclude from `rules`. */
export function createNegationSamples(policy: CompiledPolicy, negation: Rule, rules: readonly Rule[]): Call[] {
  const excluded = createSamplePaths(policy, negation, '*');
  const overlaps = rules
    .flatMap((rule) => createSamplePaths(policy, rule, '*'))
    .flatMap((path) => excluded.flatMap((other) => [...intersectPaths(path, other), ...intersectPaths(other, path)]));
  return unique([...excluded, ...overlaps].map((path) => path.replace(/\*+/g, 'x'))).map((path) =>
    createCall(negation.tool === 'Edit' ? 'Write' : 'Read', path),
  );
}
