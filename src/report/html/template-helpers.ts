import type { Excerpt } from '../json/finding-types.ts';
import { capitalize, escapeControlCharacters, mapTextAndCodeSegments, splitExcerpt } from '../text.ts';

/** HTML metacharacters, and the pairs that start a workflow command if the page is printed to a CI log. */
const UNSAFE_CHARACTER_PATTERN = /[&<>"']|:(?=:)|#(?=#)/g;

const SAFE_TEXT_PATTERN = /^[\w .,;()*/~-]*$/;

function escapeHtml(value: unknown): string {
  const raw = String(value);
  return SAFE_TEXT_PATTERN.test(raw)
    ? raw
    : escapeControlCharacters(raw).replace(UNSAFE_CHARACTER_PATTERN, (character) => `&#${character.charCodeAt(0)};`);
}

const renderCode = (value: string): string => `<code>${escapeHtml(value)}</code>`;

function renderExcerpt(source: Excerpt): string {
  const { before, marked, after } = splitExcerpt(source);
  return `${escapeHtml(before)}<mark>${escapeHtml(marked)}</mark>${escapeHtml(after)}`;
}

/** Characters that could end a `<script>` or start a workflow command, and all that are not printable ASCII. */
const UNSAFE_JSON_PATTERN = /[<#]|:(?=:)|[^ -~]/g;

const renderJson = (value: object): string =>
  JSON.stringify(value).replace(
    UNSAFE_JSON_PATTERN,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

export const HTML_HELPERS = {
  json: renderJson,
  text: escapeHtml,
  excerpt: renderExcerpt,
  prose: (sentence: string) => mapTextAndCodeSegments(sentence, escapeHtml, renderCode).join(''),
  heading: (text: string) => escapeHtml(capitalize(text)),
  lines: (block: string) => block.split('\n').map(escapeHtml).join('\n'),
};
