import { applyPatch } from 'diff';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { formatUnifiedDiff } from '../../src/util/unified-diff.ts';
import { getPropertyOptions } from '../support/property-options.ts';

it('prints two context lines around a change', () => {
  expect(formatUnifiedDiff('f', 'a\nb\nc\nd\ne\nf\ng\n', 'a\nb\nc\nD\nE\ne\nf\ng\n')).toBe(
    '--- a/f\n+++ b/f\n@@ -2,5 +2,6 @@\n b\n c\n-d\n+D\n+E\n e\n f\n',
  );
});

it('returns a patch that transforms `before` into `after`', () => {
  const text = fc.string({ unit: fc.constantFrom('a\n', 'b\n', 'c\n', '\n', 'd'), maxLength: 40, size: 'max' });
  const property = fc.property(text, text, (before, after) => {
    expect(applyPatch(before, formatUnifiedDiff('f', before, after))).toBe(after);
  });
  fc.assert(property, getPropertyOptions(300));
});
