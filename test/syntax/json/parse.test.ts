import fc from 'fast-check';
import { expect, it } from 'vitest';
import { getProperty, toPlainValue } from '../../../src/syntax/document.ts';
import { applyTextEdits } from '../../../src/syntax/json/edit.ts';
import { parseJson } from '../../../src/syntax/json/parse.ts';
import { getLocation } from '../../../src/syntax/span.ts';
import { getPropertyOptions } from '../../support/property-options.ts';

const parseText = (text) => parseJson({ path: '/a.json', label: 'a.json', text });
const PROPERTY_OPTIONS = getPropertyOptions(500);

it('records the span of every value and key', () => {
  const { tree } = parseText('\uFEFF{\r\n\t"a": ["x", {"b": 5}]\r\n}');
  const list = getProperty(tree, 'a');
  expect(getLocation(list.keySpan)).toMatchObject({ line: 2, column: 2 });
  expect(list.span.length).toBe('["x", {"b": 5}]'.length);
  expect(getLocation(getProperty(list.items[1], 'b').span)).toMatchObject({ line: 2, column: 19 });
});

it('keeps the last duplicate key and links it to the previous one', () => {
  expect(getProperty(parseText('{"a": 1, "a": 2}').tree, 'a')).toMatchObject({ value: 2, overrides: { value: 1 } });
});

it.each([
  ['{\n  // note\n  "a": 1\n}', 'comment', 2, 3],
  ['{"a": 1 /* note */}', 'comment', 1, 9],
  ['{\n  # note\n}', 'comment', 2, 3],
  ['{"a": [1,\n]}', 'trailing-comma', 1, 9],
  ['{"a": 1,}', 'trailing-comma', 1, 8],
  ['{"a": 1\n "b": 2}', 'missing-comma', 2, 2],
  ["{'a': 1}", 'single-quotes', 1, 2],
  ['{“a”: 1}', 'typographic-quotes', 1, 2],
  ['{a: 1}', 'unquoted-word', 1, 2],
  ['{\u00A0"a": 1}', 'invisible-character', 1, 2],
  ['{"a": "C:\\Users"}', 'invalid-escape', 1, 7],
  ['{"a": 1', 'missing-closing-brace', 1, 8],
  ['{}\n}', 'trailing-text', 2, 1],
  ['```json\n{}\n```', 'code-fence', 1, 1],
  ['{\n<<<<<<< HEAD\n"a": 1\n=======\n"a": 2\n>>>>>>> b\n}', 'merge-conflict', 2, 1],
  [Buffer.from('\uFEFF{}', 'utf16le').toString(), 'invalid-encoding', 1, 1],
])('reports exactly one diagnostic for %j', (text, code, line, column) => {
  const diagnostics = parseText(text).diagnostics.map((diagnostic) => ({
    code: diagnostic.code,
    ...getLocation(diagnostic.span),
  }));
  expect(diagnostics).toEqual([{ code, file: 'a.json', line, column }]);
});

const applyDiagnosticFixes = (text) =>
  applyTextEdits(
    text,
    parseText(text).diagnostics.flatMap(({ fix }) => fix),
  );

it('fixes comments and trailing commas together', () => {
  expect(applyDiagnosticFixes('{\r\n  // why\r\n  "a": [1, /* x */], // end\r\n}')).toBe('{\r\n  "a": [1]\r\n}');
});

it('enforces the nesting and value count limits', () => {
  expect(() => parseText('['.repeat(200_000))).toThrow('a.json exceeds the limit of 64 levels of nesting');
  expect(() => parseText(`[${'0,'.repeat(100_000)}0]`)).toThrow('100,000 values');
});

it('accepts exactly the texts that JSON.parse accepts, with equal values', () => {
  const pieces = ['{', '}', '[', ']', ',', ':', '"a"', '"__proto__"', '"', '\\', '\\u00', '1', '0', '-', '.', 'e', '+'];
  const extraPieces = ['true', 'null', ' ', '\n', '\r', '\t', '//', '/*', '*/', '\u00A0', '\u2028', '\f', '\0'];
  const piece = fc.constantFrom(...pieces, ...extraPieces);
  const mutated = fc
    .tuple(fc.json({ maxDepth: 3 }), fc.nat(), fc.nat(2), fc.string({ unit: piece, maxLength: 2 }))
    .map(
      ([text, index, deleteCount, extra]) =>
        text.slice(0, index % text.length) + extra + text.slice((index % text.length) + deleteCount),
    );
  fc.assert(
    fc.property(fc.oneof(mutated, fc.string({ unit: piece })), (text) => {
      fc.pre(text.trim() !== '');
      const { tree, diagnostics } = parseText(text);
      if (diagnostics.length === 0) expect(toPlainValue(tree)).toEqual(JSON.parse(text));
      else expect(() => JSON.parse(text)).toThrow();
    }),
    PROPERTY_OPTIONS,
  );
}, 0);
