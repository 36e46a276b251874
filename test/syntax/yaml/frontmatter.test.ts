import fc from 'fast-check';
import { expect, it } from 'vitest';
import { toPlainValue } from '../../../src/syntax/document.ts';
import { getLocation } from '../../../src/syntax/span.ts';
import { parseFrontmatter } from '../../../src/syntax/yaml/frontmatter.ts';
import { getPropertyOptions } from '../../support/property-options.ts';

const parseText = (text) => parseFrontmatter({ path: '/a.md', label: 'a.md', text });
const parseFenced = (lines) => parseText(`---\n${lines}\n---\nBody\n`);
const getSpanText = ({ file, offset, length }) => file.text.slice(offset, offset + length);
const PROPERTY_OPTIONS = getPropertyOptions(500);

it('preserves values and spans after the lenient retry', () => {
  const { fields, diagnostic } = parseFenced("description: Use when: it's needed\ntools:\n\t- Read\n\t- Edit");
  expect(diagnostic).toBeUndefined();
  expect(fields.get('description').value).toBe("Use when: it's needed");
  expect(getSpanText(fields.get('description').span)).toBe("Use when: it's needed");
  expect(fields.get('tools').items.map(({ span }) => getSpanText(span))).toEqual(['Read', 'Edit']);
  expect(getLocation(fields.get('tools').keySpan)).toMatchObject({ line: 3, column: 1 });
});

it('accepts an unindented closing bracket', () => {
  const { fields } = parseFenced('tools: [\n  Read,\n  Edit\n]\nname: a');
  expect(toPlainValue(fields.get('tools'))).toEqual(['Read', 'Edit']);
  expect(getSpanText(fields.get('name').span)).toBe('a');
});

it.each([
  ['# Title\n', 'missing-frontmatter', 1],
  ['\n---\nname: a\n---\n', 'whitespace-before-frontmatter', 1],
  ['---\nname: a\n', 'unclosed-frontmatter', 1],
  ['---\nname: a\ndescription: "Fast" one\n---\n', 'invalid-yaml', 3],
  ['---\nname: a\n<<<<<<< HEAD\ntools: Read\n=======\n>>>>>>> b\n---\n', 'merge-conflict', 3],
  [Buffer.from('\uFEFF---\n', 'utf16le').toString(), 'invalid-encoding', 1],
])('reports the diagnostic for %j', (text, code, line) => {
  const { diagnostic } = parseText(text);
  expect(diagnostic.code).toBe(code);
  expect(getLocation(diagnostic.span).line).toBe(line);
});

it('enforces the alias, nesting and size limits', () => {
  const createAliasLevel = (n) => `a${n}: &a${n} [${Array(9).fill(n ? `*a${n - 1}` : 'x')}]`;
  expect(() => parseFenced(Array.from({ length: 10 }, (_, n) => createAliasLevel(n)).join('\n'))).toThrow(
    '100,000 values',
  );
  expect(() => parseFenced(`a: &a x\nb: [${Array(101).fill('*a')}]`)).toThrow('100 YAML aliases');
  expect(() => parseFenced(`a: ${'['.repeat(200_000)}`)).toThrow('64 levels of nesting');
  expect(() => parseFenced(`a: ${'x'.repeat(300_000)}`)).toThrow('a.md exceeds the limit of 256 KB of frontmatter');
});

const fragment = fc.constantFrom(
  ...'a B 1 . - : # , [ ] { } " \' * & ! | > é true null ~ \\'.split(' '),
  ' ',
  '\t',
  '\u00A0',
  '\u2028',
);

it('parses flat mappings identically in the fast path and the YAML parser', () => {
  const line = fc.tuple(fc.constantFrom('name', 'tools', 'x-y', 'True'), fc.string({ unit: fragment, maxLength: 6 }));
  const summarize = ({ fields }) =>
    [...fields].map(([key, member]) => [key, toPlainValue(member), member.keySpan.offset, getSpanText(member.span)]);
  fc.assert(
    fc.property(fc.array(line, { minLength: 1, maxLength: 2 }), fc.constantFrom('\n', '\r\n'), (lines, end) => {
      const text = lines.map(([key, value]) => `${key}: a${value}${end}`).join('');
      fc.pre(!text.includes('---'));
      // A comment sends the text to the parser.
      expect(summarize(parseText(`---\n${text}---`))).toEqual(summarize(parseText(`---\n${text}# x\n---`)));
    }),
    PROPERTY_OPTIONS,
  );
}, 0);

it('returns only spans inside the file for any text', () => {
  const unit = fc.oneof(
    fragment,
    fc.constantFrom('\n', '\n  ', '\r', 'k: ', '- ', '<<: ', '&a ', '*a', '? ', '...', '%'),
  );
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 30 }), (text) => {
      const { fields, diagnostic } = parseFenced(text);
      const spans = diagnostic
        ? [diagnostic.span]
        : [...fields.values()].flatMap(({ span, keySpan }) => [span, keySpan]);
      return spans.every(
        ({ file, offset, length }) => offset >= 0 && length >= 0 && offset + length <= file.text.length,
      );
    }),
    PROPERTY_OPTIONS,
  );
}, 0);
