import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { renderJson } from '../../src/report/json/render.ts';
import {
  escapeMarkdown,
  escapeMarkdownTableCell,
  toMarkdownCode,
  toMarkdownCodeBlock,
  toMarkdownSentence,
} from '../../src/report/markdown/escape.ts';
import {
  getDisplayWidth,
  joinOutputLines,
  padToWidth,
  renderCodeFrame,
  truncateToWidth,
  wrapText,
} from '../../src/report/terminal/text.ts';
import { escapeControlCharacters } from '../../src/report/text.ts';

const style = { color: false, columns: 30 };

describe('text for any format', () => {
  it('escapes control and invisible characters', () => {
    expect(escapeControlCharacters('a\u001b[2J\nb\u202e\u009b\u200b\u{e0041}')).toBe(
      'a\\u001b[2J\\nb\\u202e\\u009b\\u200b\\ue0041',
    );
  });

  it('keeps other scripts and joined emoji', () => {
    expect(escapeControlCharacters('調査 👩‍💻 é')).toBe('調査 👩‍💻 é');
  });
});

describe('terminal text', () => {
  it('breaks workflow commands, also where wrapping puts one at the start of a line', () => {
    const output = joinOutputLines(wrapText(style, `${'x'.repeat(26)} ::error::boom a::b ##[group]`, '  '));
    expect(output).toBe(`  ${'x'.repeat(26)}\n  \\::error::boom a::b ##\\[group]\n`);
  });

  it('keeps code on one line where it fits', () => {
    expect(wrapText(style, 'It lets through this: `git push -f origin`.', '- ')).toEqual([
      '- It lets through this:',
      '  `git push -f origin`.',
    ]);
  });

  it('never exceeds the width, and loses nothing but spaces', () => {
    const unit = fc.constantFrom('a', ' ', '`', '調', '😀', '\n', 'long-word');
    fc.assert(
      fc.property(fc.string({ unit, maxLength: 80, size: 'max' }), (text) => {
        const lines = wrapText(style, text, '  ');
        expect(Math.max(...lines.map(getDisplayWidth))).toBeLessThanOrEqual(30);
        expect(lines.join('').replaceAll(' ', '')).toBe(escapeControlCharacters(text).replaceAll(' ', ''));
      }),
      { seed: 1 },
    );
  });

  it('counts wide characters as two columns', () => {
    expect(padToWidth('調査', 6)).toBe('調査  ');
    expect(truncateToWidth('調査係です', 6)).toBe('調査…');
  });

  it('puts carets under the span', () => {
    expect(renderCodeFrame(style, { text: '\t名前: Bash, Read', start: 5, length: 4 }, 12)).toEqual([
      '12 │ 名前: Bash, Read',
      '   │       ^^^^',
    ]);
  });

  it('truncates a long line around the span', () => {
    const text = `${'a'.repeat(50)}HERE${'b'.repeat(50)}`;
    const [line, carets] = renderCodeFrame(style, { text, start: 50, length: 4 }, 1);
    expect(line).toMatch(/^1 │ …a+HERE…$/);
    expect(carets.indexOf('^^^^')).toBe(line.indexOf('HERE'));
    expect(line).toHaveLength(30);
  });
});

describe('Markdown text', () => {
  it.each([
    ['<b>x</b> *y* [a](b) $z$', '\\<b\\>x\\</b\\> \\*y\\* \\[a\\](b) \\$z\\$'],
    ['ask @team about #12 at https://x.dev', 'ask `@team` about `#12` at `https://x.dev`'],
    ['- item', '\\- item'],
    ['1. item', '1\\. item'],
    ['1.5 high', '1.5 high'],
  ])('escapes %s', (text, markdown) => expect(escapeMarkdown(text)).toBe(markdown));

  it('fences code with more backticks than it holds', () => {
    expect(toMarkdownCode('a `` b')).toBe('``` a `` b ```');
    expect(toMarkdownCodeBlock(['```'])).toBe('````text\n```\n````');
  });

  it('keeps code spans that touch apart', () => {
    expect(toMarkdownSentence('@a`<b>`')).toBe('`@a` `<b>`');
  });

  it('escapes every pipe in a cell, including one after backslashes', () => {
    expect(escapeMarkdownTableCell(toMarkdownCode('a | b \\| c'))).toBe('`a \\| b \\\\\\| c`');
  });
});

describe('JSON', () => {
  it('round-trips, and escapes control codes and log commands', () => {
    const data = { text: '\u202e\u009b\u001b\n::x ###[group] \u{e0041}' };
    const json = renderJson(data);
    expect(JSON.parse(json)).toEqual(data);
    expect(json).toMatch(/^[ -~\n]+$/);
    expect(json).not.toContain('##[');
  });
});
