import { enforceLimit } from '../../util/limits.ts';
import type { Diagnostic } from '../diagnostic.ts';
import type { PropertyNode } from '../document.ts';
import { findEncodingError, findMergeConflict } from '../json/diagnostics.ts';
import type { SourceFile, Span } from '../span.ts';
import { parseYaml, type YamlDocument } from './parse.ts';

export interface Frontmatter {
  /** Empty when there is a `diagnostic`. */
  fields: Map<string, PropertyNode>;
  /** The offset of the text after the closing fence. */
  bodyOffset: number;
  /** The error that prevents Claude Code from reading any field. */
  diagnostic?: Diagnostic;
}

const FENCE = '---';
const OPENING_FENCE = /^\uFEFF?---\s*\n/;
const ONE_LINE_FIELD = /^([a-zA-Z_-]+:[ \t]+)(\S.*)\r?$/;
const UNPRINTABLE = /[^\0\t\r -~\u0085\u00A0-\uFFFD]/g;
const NEEDS_QUOTES = /[{}[\]*&#!|>%@`]|: |^,/;

/** Parses frontmatter as Claude Code does: it ends at the first `---`, even in the middle of a line. */
export function parseFrontmatter(file: SourceFile): Frontmatter {
  const offset = OPENING_FENCE.exec(file.text)?.[0].length;
  const end = offset === undefined ? -1 : file.text.indexOf(FENCE, offset);
  if (offset === undefined || end < 0)
    return { fields: new Map(), bodyOffset: 0, diagnostic: diagnoseMissingFrontmatter(file) };
  enforceLimit('frontmatterSize', end - offset, file.label);
  const text = file.text.slice(offset, end);
  const strict = parseYaml(text, file, (index) => offset + index);
  const { tree, diagnostic } = strict.diagnostic ? parseLeniently(text, file, offset) : strict;
  return {
    fields: tree?.members ?? new Map(),
    bodyOffset: end + FENCE.length,
    diagnostic: diagnostic && (findMergeConflict(file, end) ?? diagnostic),
  };
}

export function getFirstLineSpan(file: SourceFile): Span {
  const offset = file.text.startsWith('\uFEFF') ? 1 : 0;
  return { file, offset, length: file.text.search(/[\r\n]|$/) - offset };
}

function diagnoseMissingFrontmatter(file: SourceFile): Diagnostic {
  const span = getFirstLineSpan(file);
  if (OPENING_FENCE.test(file.text)) return { code: 'unclosed-frontmatter', span };
  if (file.text.startsWith('---\r', span.offset)) return { code: 'cr-line-endings', span };
  const whitespace = /^\s{1,99}(?=---\r?\n)/.exec(file.text.slice(span.offset))?.[0];
  if (!whitespace) return findEncodingError(file) ?? findMergeConflict(file) ?? { code: 'missing-frontmatter', span };
  return {
    code: 'whitespace-before-frontmatter',
    span,
    fix: [{ span: { ...span, length: whitespace.length }, text: '' }],
  };
}

/** Rewrites what only Claude Code's parser accepts: control characters and unindented closing brackets. */
const normalizeLenientSyntax = (line: string) =>
  line.replace(UNPRINTABLE, '\uFFFD').replace(/^(?= *[\]}])/, ' '.repeat(16));

/** Claude Code's retry quotes one-line values with YAML special characters, and converts tab indentation. */
function quoteSpecialValue(line: string, file: SourceFile): string {
  const [, key, value = ''] = ONE_LINE_FIELD.exec(line) ?? [];
  if (key && needsQuotes(value, file)) return `${key}'${value.replaceAll("'", "''")}'`;
  return line.replace(/^\t+/, (tabs) => '  '.repeat(tabs.length));
}

function needsQuotes(value: string, file: SourceFile): boolean {
  const [first, last] = [value[0], value.at(-1)];
  if ((first === '"' || first === "'") && last === first) return false;
  return NEEDS_QUOTES.test(value) && !(first === '[' && parseYaml(value, file, () => 0).tree?.items);
}

function parseLeniently(text: string, file: SourceFile, offset: number): YamlDocument {
  const rawLines = text.split('\n');
  const parse = (lines: string[]) => parseYaml(lines.join('\n'), file, createOffsetMapper(rawLines, lines, offset));
  const lines = rawLines.map(normalizeLenientSyntax);
  const document = lines.some((line, row) => line !== rawLines[row]) ? parse(lines) : undefined;
  return document && !document.diagnostic ? document : parse(lines.map((line) => quoteSpecialValue(line, file)));
}

/** Maps offsets in `rewritten` to file offsets. A rewritten line may only gain indentation or quotes. */
function createOffsetMapper(rawLines: string[], rewritten: string[], start: number): (offset: number) => number {
  const offsets: number[] = [];
  let lineStart = start;
  for (const [row, line] of rewritten.entries()) {
    const original = rawLines[row] as string;
    let column = 0;
    for (let index = 0; index <= line.length; index++) {
      offsets.push(lineStart + column);
      const isKept = line[index] === original[column] || line[index] === '\uFFFD' || original[column] === '\t';
      if (isKept && column < original.length) column++;
    }
    lineStart += original.length + 1;
  }
  return (offset) => offsets[offset] ?? start;
}
