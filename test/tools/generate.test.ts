import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { renderChecksPage } from '../../tools/generate/checks-page.ts';

it('docs/checks.md is up to date (run `npm run generate`)', () => {
  const page = readFileSync(new URL('../../docs/checks.md', import.meta.url), 'utf8');
  expect(page.replaceAll('\r\n', '\n')).toBe(renderChecksPage());
});
