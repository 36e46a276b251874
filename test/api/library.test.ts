import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import * as library from '../../src/api/index.ts';

it('runs the example of docs/library.md with the output that its comments give', () => {
  const [, example] = /```js\n(.*?)```/s.exec(readFileSync('docs/library.md', 'utf8'));
  const printed = [];
  const body = example.replace(/^import (\{.*\}) from 'perm-audit';/, 'const $1 = library;');
  new Function('library', 'console', body)(library, { log: (value) => printed.push(String(value)) });
  expect(printed).toEqual([...example.matchAll(/\/\/ (\w+)$/gm)].map(([, value]) => value));
  expect(printed).toHaveLength(3);
});
