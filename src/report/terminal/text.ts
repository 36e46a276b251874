import { styleText } from 'node:util';
import stringWidth from 'string-width';
import type { Severity } from '../../config/severity.ts';
import type { Verdict } from '../../engine/verdict.ts';
import type { Excerpt } from '../json/finding-types.ts';
import { escapeControlCharacters, escapeLogCommands, mapTextAndCodeSegments, splitExcerpt } from '../text.ts';

export interface TerminalOptions {
  color: boolean;
  columns: number;
}

export type TextStyle = Parameters<typeof styleText>[0];

export const STATUS_STYLES: Record<Severity | Verdict, TextStyle> = {
  high: 'red',
  medium: 'yellow',
  low: 'blue',
  allow: 'red',
  classifier: 'magenta',
  ask: 'yellow',
  deny: 'green',
  unavailable: 'dim',
};

export const applyStyle = (style: TerminalOptions, textStyle: TextStyle, text: string): string =>
  style.color && text ? styleText(textStyle, text, { validateStream: false }) : text;

/** Joins the final output. Log commands are escaped here, because only here are the line starts known. */
export const joinOutputLines = (lines: readonly string[]): string => `${escapeLogCommands(lines.join('\n'))}\n`;

/** A placeholder for a non-breaking space. `escapeControlCharacters` removes any from the input. */
const NO_BREAK_MARKER = '\u2060';

/** Latin script and punctuation, whose width is their length. It avoids the start-up cost of `stringWidth`. */
const SINGLE_WIDTH_PATTERN = /^[ -\u02ff\u2010-\u2027\u2060│]*$/;

export const getDisplayWidth = (text: string): number =>
  SINGLE_WIDTH_PATTERN.test(text) ? text.length : stringWidth(text);

export const padToWidth = (text: string, width: number): string =>
  text + ' '.repeat(Math.max(0, width - getDisplayWidth(text)));

/** Returns the longest prefix of `text` that fits `width` columns. */
function sliceToWidth(text: string, width: number): string {
  const head = text.slice(0, width);
  if (SINGLE_WIDTH_PATTERN.test(head)) return head;
  let [length, used] = [0, 0];
  for (const character of text) {
    used += getDisplayWidth(character);
    if (used > width) break;
    length += character.length;
  }
  return text.slice(0, length);
}

/** Escapes `text`, and truncates it to `width` columns with an ellipsis. */
export function truncateToWidth(text: string, width: number): string {
  const escaped = escapeControlCharacters(text);
  return getDisplayWidth(escaped) <= width ? escaped : `${sliceToWidth(escaped, width - 1)}…`;
}

function breakIntoLines(sentence: string, width: number): string[] {
  const preventBreaks = (span: string) =>
    getDisplayWidth(span) + 2 <= width ? span.replaceAll(' ', NO_BREAK_MARKER) : span;
  const lines: string[] = [];
  let rest = escapeControlCharacters(sentence).replace(/`[^`]+`/g, preventBreaks);
  do {
    const head = sliceToWidth(rest, width);
    const space = head === rest ? -1 : rest.slice(0, head.length + 1).lastIndexOf(' ');
    const end = space > 0 ? space : head.length;
    lines.push(rest.slice(0, end).replaceAll(NO_BREAK_MARKER, ' '));
    rest = rest.slice(space > 0 ? end + 1 : end);
  } while (rest);
  return lines;
}

function styleInlineCode(style: TerminalOptions, lines: string[]): string[] {
  const applyTextStyle = (text: string) => `\`${text}\``.replace(/.+/g, (line) => applyStyle(style, 'cyan', line));
  return mapTextAndCodeSegments(lines.join('\n'), String, applyTextStyle).join('').split('\n');
}

/**
 * Escapes and wraps `sentence`. `prefix` starts the first line unescaped, so it may be styled; the other lines are
 * indented to its width.
 */
export function wrapText(style: TerminalOptions, sentence: string, prefix = '', textStyle?: TextStyle): string[] {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: ANSI color codes have no width
  const indent = ' '.repeat(getDisplayWidth(style.color ? prefix.replace(/\u001b\[\d+m/g, '') : prefix));
  let lines = breakIntoLines(sentence, Math.max(20, style.columns - indent.length));
  if (style.color)
    lines = textStyle ? lines.map((line) => applyStyle(style, textStyle, line)) : styleInlineCode(style, lines);
  return lines.map((line, index) => (index ? indent : prefix) + line);
}

/** Truncates `excerpt` to `width` columns around its span. `start` is the visible text before the span. */
export function fitExcerpt(excerpt: Excerpt, width: number) {
  const { before, marked, after } = splitExcerpt(excerpt);
  const maxPrefixWidth = Math.max(8, width - getDisplayWidth(marked) - 1);
  const start =
    getDisplayWidth(before) <= maxPrefixWidth
      ? before
      : `…${reverseText(truncateToWidth(reverseText(before), maxPrefixWidth)).slice(1)}`;
  return { start, marked, text: truncateToWidth(start + marked + after, width) };
}

/** Renders `excerpt` with its line number, and carets under its span. */
export function renderCodeFrame(style: TerminalOptions, excerpt: Excerpt, line: number, indent = ''): string[] {
  const gutter = `${line} │ `;
  const availableWidth = Math.max(20, style.columns - indent.length - gutter.length);
  const { start, marked, text } = fitExcerpt(excerpt, availableWidth);
  const carets = '^'.repeat(Math.max(1, Math.min(getDisplayWidth(marked), availableWidth - getDisplayWidth(start))));
  return [
    indent + applyStyle(style, 'dim', gutter) + text,
    indent +
      applyStyle(style, 'dim', '│ '.padStart(gutter.length)) +
      ' '.repeat(getDisplayWidth(start)) +
      applyStyle(style, 'red', carets),
  ];
}

/** Renders `locationText` and `excerpt` on one line, or on two if they do not fit. */
export function renderSourceLine(
  style: TerminalOptions,
  locationText: string,
  excerpt: Excerpt | undefined,
  indent = '',
): string[] {
  const locationLines = wrapText(style, locationText, indent, 'dim');
  if (!excerpt) return locationLines;
  const { start, marked, text } = fitExcerpt(excerpt, style.columns - indent.length - 2);
  const end = start.length + marked.length;
  const source = `${applyStyle(style, 'dim', '│')} ${start}${applyStyle(style, 'red', text.slice(start.length, end))}${text.slice(end)}`;
  const width = getDisplayWidth(`${indent}${escapeControlCharacters(locationText)} │ ${text}`);
  return width <= style.columns ? [`${locationLines[0]} ${source}`] : [...locationLines, indent + source];
}

const reverseText = (text: string): string => [...text].reverse().join('');
