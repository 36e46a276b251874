import type { Location } from '../syntax/span.ts';
import type { Excerpt } from './json/finding-types.ts';

/**
 * C1 control codes, bidirectional marks and invisible characters. Joiners are excluded: scripts and emoji need
 * them.
 */
export const INVISIBLE_CHARACTER_PATTERN =
  /[\u007f-\u009f\u00ad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff]|\udb40[\udc00-\udc7f]/;

const NON_PRINTABLE_PATTERN = new RegExp(`[^ -\\uffff]|${INVISIBLE_CHARACTER_PATTERN.source}`, 'g');

const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': ' ' };

const escapeCharacter = (character: string): string =>
  SHORT_ESCAPES[character] ?? `\\u${character.codePointAt(0)?.toString(16).padStart(4, '0')}`;

/** Escapes the control and invisible characters in `text`, which makes it a single line. */
export const escapeControlCharacters = (text: string): string => text.replace(NON_PRINTABLE_PATTERN, escapeCharacter);

/** Escapes CI workflow commands: `::name` at the start of a line, and `##[name]` anywhere. */
export const escapeLogCommands = (output: string): string =>
  output.replace(/^([^\S\n]*)::/gm, '$1\\::').replace(/##(vso)?\[/g, '##$1\\[');

/** Maps the plain segments of `sentence` with `mapText`, and its inline code with `mapCode`. */
export function mapTextAndCodeSegments<Part>(
  sentence: string,
  mapText: (text: string) => Part,
  mapCode: (text: string) => Part,
): Part[] {
  return sentence.split(/`([^`]+)`/).map((part, index) => (index % 2 ? mapCode(part) : mapText(part)));
}

/** Splits an excerpt into the text before, within and after its span, without indentation. */
export const splitExcerpt = ({ text, start, length }: Excerpt) => ({
  before: escapeControlCharacters(text.slice(0, start).trimStart()),
  marked: escapeControlCharacters(text.slice(start, start + length)),
  after: escapeControlCharacters(text.slice(start + length).trimEnd()),
});

export const formatLocation = ({ file, line }: Location): string => `${file}:${line}`;

export const capitalize = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
