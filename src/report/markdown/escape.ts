import { escapeControlCharacters, mapTextAndCodeSegments } from '../text.ts';

const getLongestBacktickRun = (text: string): number =>
  (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);

/** Wraps `text` in a code span. */
export function toMarkdownCode(text: string): string {
  const escaped = escapeControlCharacters(text) || ' ';
  const fence = '`'.repeat(getLongestBacktickRun(escaped) + 1);
  return fence.length > 1 ? `${fence} ${escaped} ${fence}` : fence + escaped + fence;
}

/** Text that GitHub converts to a mention, a link or an emoji even when escaped, except in a code span. */
const AUTOLINK_PATTERN = /@|:\/\/|www\.|(?:#|\bgh-)\d|:[\w+-]+:/i;

const escapeWord = (word: string): string =>
  AUTOLINK_PATTERN.test(word) ? toMarkdownCode(word) : word.replace(/[\\`*_[\]<>&~$#]/g, '\\$&');

/** Escapes `text` as plain Markdown. For speed, all-lowercase words are skipped. */
export const escapeMarkdown = (text: string): string =>
  escapeControlCharacters(text)
    .replace(/(?<![^ ])(?![a-z]+(?: |$))[^ ]+/g, escapeWord)
    .replace(/^( *\d*)([-+=]|(?<=\d)[.)])(?=[ =-]|$)/, '$1\\$2');

/** Escapes `sentence`, and converts its inline code to code spans. */
export const toMarkdownSentence = (sentence: string): string =>
  mapTextAndCodeSegments(sentence, escapeMarkdown, toMarkdownCode)
    .filter(Boolean)
    // Adjacent code spans would merge into one backtick run, and neither would close.
    .reduce((result, part) => (result.endsWith('`') && part.startsWith('`') ? `${result} ${part}` : result + part), '');

/** Escapes the pipes in `markdown`, which end a table cell even inside a code span. */
export const escapeMarkdownTableCell = (markdown: string): string =>
  markdown.replace(/\\+\|?|\|/g, (run) => (run.endsWith('|') ? `${run.slice(0, -1).repeat(2)}\\|` : run));

/** Wraps `lines` in a fence that is longer than any backtick run in them. */
export function toMarkdownCodeBlock(lines: readonly string[], language = 'text'): string {
  const body = lines.map(escapeControlCharacters).join('\n');
  const fence = '`'.repeat(Math.max(3, getLongestBacktickRun(body) + 1));
  return `${fence}${language}\n${body}\n${fence}`;
}
