import fc from 'fast-check';
import { expect, it } from 'vitest';
import { getProperty } from '../../../src/syntax/document.ts';
import {
  appendToJsonArray,
  applyTextEdits,
  createArrayMergeEdits,
  createItemReplacementEdit,
  createPropertyMoveEdits,
  createPropertyRemovalEdit,
  createPropertyRenameEdit,
  createPropertyWrapEdits,
  createSetValueEdit,
} from '../../../src/syntax/json/edit.ts';
import { parseJson } from '../../../src/syntax/json/parse.ts';

const appendValues = (text, values = ['x', 'y']) => appendToJsonArray(text, ['p', 'deny'], values);
const NEW_DOCUMENT = '{\n  "p": {\n    "deny": [\n      "x",\n      "y"\n    ]\n  }\n}\n';

it.each([
  ['a blank file', ' \n', NEW_DOCUMENT],
  ['an empty object', '{}\n', NEW_DOCUMENT],
  ['a list on one line', '{\n  "p": { "deny": ["a"] }\n}', '{\n  "p": { "deny": ["a", "x", "y"] }\n}'],
  ['no spaces', '{"a":1}', '{"a":1,"p":{"deny":["x","y"]}}'],
  ['an empty list', '{\n "p": {\n  "deny": [ ]\n }\n}', '{\n "p": {\n  "deny": [\n   "x",\n   "y"\n  ]\n }\n}'],
  [
    'tabs, CRLF and a BOM',
    '\uFEFF{\r\n\t"p": {\r\n\t\t"allow": []\r\n\t}\r\n}',
    '\uFEFF{\r\n\t"p": {\r\n\t\t"allow": [],\r\n\t\t"deny": [\r\n\t\t\t"x",\r\n\t\t\t"y"\r\n\t\t]\r\n\t}\r\n}',
  ],
  [
    'the last of two keys',
    '{"p":{"deny":["a"]},"z":1,"p":{"deny":["b"]}}',
    '{"p":{"deny":["a"]},"z":1,"p":{"deny":["b","x","y"]}}',
  ],
  ['a duplicate key', '{"a":1,"z":2,"a":3}', '{"a":1,"z":2,"a":3,"p":{"deny":["x","y"]}}'],
])('appends in the layout of %s', (_, before, after) => {
  expect(appendValues(before)).toBe(after);
});

it('returns the text unchanged when there is nothing to append', () => {
  expect(appendValues('{ }', [])).toBe('{ }');
});

it('appends as JSON.stringify would with the same indentation', () => {
  const texts = fc.array(fc.string(), { maxLength: 3 });
  const inner = fc.record({ allow: texts, deny: texts, mode: fc.string() }, { requiredKeys: [] });
  const document = fc.record({ a: fc.integer(), p: inner, z: texts }, { requiredKeys: ['a'] });
  fc.assert(
    fc.property(document, fc.constantFrom(0, 2, 4, '\t'), fc.string(), (value, indent, added) => {
      const expected = { ...value, p: { ...value.p, deny: [...(value.p?.deny ?? []), added] } };
      expect(appendValues(JSON.stringify(value, null, indent), [added])).toBe(JSON.stringify(expected, null, indent));
    }),
    { seed: 20_260_101, numRuns: 500 },
  );
});

/** `createEdits` receives a function that returns the node at a key path. */
function editJson(text, createEdits) {
  const { tree } = parseJson({ path: '', label: '', text });
  return applyTextEdits(text, [createEdits((...keys) => getProperty(tree, ...keys))].flat());
}

const replaceItem = (index, values) => (get) => createItemReplacementEdit(get('a').items[index].span, values);

it.each([
  ['replaces an item', replaceItem(0, [7, 8]), { a: [7, 8, 2], b: { c: [3] } }],
  ['removes the first item', replaceItem(0, []), { a: [2], b: { c: [3] } }],
  ['removes the last item', replaceItem(1, []), { a: [1], b: { c: [3] } }],
  ['removes the first property', (get) => createPropertyRemovalEdit(get('a')), { b: { c: [3] } }],
  ['removes the last property', (get) => createPropertyRemovalEdit(get('b')), { a: [1, 2] }],
  ['renames a property', (get) => createPropertyRenameEdit(get('a'), 'x"'), { 'x"': [1, 2], b: { c: [3] } }],
  ['moves a property', (get) => createPropertyMoveEdits(get('a'), get('b', 'c'), 'x'), { b: { x: [1, 2], c: [3] } }],
  ['merges arrays', (get) => createArrayMergeEdits([get('a')], get('b', 'c')), { b: { c: [1, 2, 3] } }],
  ['replaces a value', (get) => createSetValueEdit(get(), ['b', 'c'], true), { a: [1, 2], b: { c: true } }],
  [
    'creates a missing path',
    (get) => createSetValueEdit(get(), ['b', 'x', 'y'], 1),
    { a: [1, 2], b: { c: [3], x: { y: 1 } } },
  ],
])('%s and keeps the indentation and line endings', (_, createEdits, expected) => {
  for (const [indent, newline] of [
    [2, '\n'],
    ['\t', '\r\n'],
  ]) {
    const format = (value) => JSON.stringify(value, null, indent).replaceAll('\n', newline);
    expect(editJson(format({ a: [1, 2], b: { c: [3] } }), createEdits)).toBe(format(expected));
  }
});

it.each([
  ['removes the only item', replaceItem(0, []), '{"a": []}'],
  ['wraps a property', (get) => createPropertyWrapEdits(get('a'), 'p', 'x'), '{"p": { "x": [1] }}'],
  ['replaces a non-object on the path', (get) => createSetValueEdit(get(), ['a', 'b'], 2), '{"a": {"b":2}}'],
])('%s on one line', (_, createEdits, expected) => {
  expect(editJson('{"a": [1]}', createEdits)).toBe(expected);
});
