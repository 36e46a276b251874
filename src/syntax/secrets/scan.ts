import { lazy } from '../../util/cache.ts';
import { escapeRegExp } from '../../util/text.ts';
import type { SourceFile, Span } from '../span.ts';
import {
  ESCAPED_QUOTE,
  getSecretPatterns,
  isPasswordLike,
  isPlainWords,
  type SecretKind,
  type SecretPattern,
} from './patterns.ts';

/** Variable expansions and template placeholders. A shell variable's name has one case, or no digit. */
const EXPANSION =
  /\$\{\{.*|\$\{[^}]*(?:\}|$)|\$\(.*|`.*|\$env:\w+|\$(?:[A-Z_][A-Z\d_]*|[a-z_][A-Za-z_]*\d?|[A-Z][A-Za-z_]*|\d)(?!\w)|\$$|%[A-Za-z_]\w*%|%s\b|\{\{.*|\{[A-Za-z_:.-]*(?:\}|$)|<[A-Za-z_ .-]*(?:>|$)|<[\w .-]+>|\[[A-Za-z_ -]*(?:\]|$)|\*|•|…|\.{3}/g;
const LITERAL_NON_SECRETS = [
  /^(?:true|false|null|none|[01]|\/?)$/i,
  // An option, or a reference to a secret store.
  /^(?:--?[a-z-]*(?:=.*)?|-[A-Z]|(?:op|vault):\/\/.*|(?:process\.env|os\.environ)\b.*)$/,
  // A path, or `@file`.
  /^@?(?:\.{1,2}\/|~\/|[A-Za-z]:[\\/]|\/(?:[a-z][a-z._-]{0,14}|Users|Volumes|Library|Applications)\/|\/[a-z]{1,9}$)/,
  /^@(?:-|[\w./-]+\.[a-z]{2,5})$/,
];
/** A value with such a prefix may be a reference in a syntax that `EXPANSION` lacks. */
const REFERENCE_PREFIX = /^[$%<{[*@/•…-]/;

/** Whether `value` provably holds no credential. Single quotes disable expansion, except in a nested `sh -c`. */
function isReference(value: string, isSingleQuoted: boolean): boolean {
  if (LITERAL_NON_SECRETS.some((pattern) => pattern.test(value))) return true;
  if (!REFERENCE_PREFIX.test(value) && !value.startsWith('...')) return false;
  if (isSingleQuoted && /^\$(?!env:)\w*[a-z]/.test(value)) return false;
  const literalPart = value.replace(EXPANSION, ' ');
  return literalPart !== value && (/^ \//.test(literalPart) || !/\d|[A-Za-z]{16}|[a-z][A-Z]/.test(literalPart));
}

const PLACEHOLDERS = [
  /^(?:x+|(?:your|my|test|fake|dummy|dev)[-_][a-z_-]+|.*[-_]here)$/i,
  /^(?:pass(?:word)?|secret|token|key|test|dev|root|admin|postgres|mysql|example|dummy|fake|changeme|redacted|placeholder)$/i,
  /^[A-Z]+(?:_[A-Z]+)+$/,
  // A character class, a template field, a file name, or the id of a build secret.
  /^(?:\[.+\]|\{\w+\}$|id=|file:\/\/)|\.(?:json|pem|txt|ya?ml|key|p12)$/,
  // Other patterns detect a credential inside a URL.
  /^https?:\/\/[^?@]*$/,
];

const ESCAPE = /\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g;
/** The patterns find the arguments of a command on one line. */
const LINE_CONTINUATION = /\\\r?\n[ \t]*/g;
const decodeJsonEscapes = (rawText: string): string => JSON.parse(`"${rawText}"`);

const getKeywordRegExp = lazy(
  () =>
    new RegExp(
      getSecretPatterns()
        .flatMap(({ keywords }) => keywords.map(escapeRegExp))
        .join('|'),
    ),
);

/** Returns the patterns that have a keyword in `text`. */
function findCandidatePatterns(text: string): SecretPattern[] {
  const lowerCase = text.toLowerCase();
  if (!getKeywordRegExp().test(lowerCase)) return [];
  return getSecretPatterns().filter(({ keywords }) => keywords.some((keyword) => lowerCase.includes(keyword)));
}

/** The raw or the decoded text of a file. `mapOffset` maps an offset in the decoded text to one in `text`. */
interface TextView {
  text: string;
  mapOffset(offset: number): number;
}

function createRawView(raw: string, decodedLength: number): TextView {
  const offsets = new Uint32Array(decodedLength + 1);
  const escapes = raw.matchAll(ESCAPE);
  let next = escapes.next().value;
  for (let decoded = 0, index = 0; decoded <= decodedLength; decoded++) {
    offsets[decoded] = index;
    if (next?.index !== index) index++;
    else [index, next] = [index + next[0].length, escapes.next().value];
  }
  return { text: raw, mapOffset: (offset) => offsets[offset] as number };
}

/** Yields the ranges of credentials. A value that could be an ordinary word is masked only after its prefix. */
function* findPatternMatches({ getRegExp, isSecretValue, isReportable }: SecretPattern, text: string) {
  const search = getRegExp();
  for (let match = search.exec(text); match; match = search.exec(text)) {
    const captured = match[1] as string;
    const value = captured.replace(/:?\*$/, '');
    const start = search.lastIndex - captured.length;
    const isSingleQuoted = text[start - 1] === "'" && text[search.lastIndex] === "'";
    if (isReference(value, isSingleQuoted) || isSecretValue?.(value) === false) continue;
    const isOrdinaryWord = value.length < 8 || isPlainWords(value) || /^(?:\d+|[a-z]+(?:[A-Z][a-z]{2,})+)$/.test(value);
    const mayBeReference =
      REFERENCE_PREFIX.test(value) && (!isPasswordLike(value) || (!isSingleQuoted && /^\$|\*/.test(value)));
    // A function call, or an image tag before its digest.
    const isCode =
      /^(?:\(|@sha256:)/.test(text.slice(search.lastIndex, search.lastIndex + 8)) && /^[\w.-]+$/.test(value);
    const isPlaceholder = PLACEHOLDERS.some((placeholder) => placeholder.test(value));
    const isHighConfidence = !mayBeReference && !isCode && !isPlaceholder && isReportable?.(value) !== false;
    yield { isHighConfidence, prefixStart: isOrdinaryWord ? match.index : start, start, end: start + value.length };
  }
}

/** Finds the credentials in the first `length` characters of `file`, with or without JSON escapes. */
export function findSecrets(file: SourceFile, length = file.text.length): Secret[] {
  const rawText = file.text.slice(0, length);
  const searched = rawText.includes('\\')
    ? rawText
        .replace(ESCAPE, (escapeSequence) =>
          escapeSequence === '\\"' ? ESCAPED_QUOTE : decodeJsonEscapes(escapeSequence),
        )
        .replace(LINE_CONTINUATION, (continuation) => ' '.repeat(continuation.length))
    : rawText;
  const views = lazy((): [TextView, TextView] => [
    createRawView(rawText, searched.length),
    { text: rawText.replace(ESCAPE, decodeJsonEscapes), mapOffset: (offset) => offset },
  ]);
  const secrets = new Map<string, Secret>();
  for (const pattern of findCandidatePatterns(searched)) {
    for (const { isHighConfidence, prefixStart, start, end } of findPatternMatches(pattern, searched)) {
      // Several patterns can match one value. The first high-confidence match determines `kind`.
      const key = `${prefixStart}:${start}:${end}`;
      if (secrets.get(key)?.isHighConfidence) continue;
      const [raw] = views();
      secrets.set(key, {
        kind: pattern.kind,
        span: { file, offset: raw.mapOffset(start), length: raw.mapOffset(end) - raw.mapOffset(start) },
        isHighConfidence,
        representations: views().map(({ text, mapOffset }) => ({
          prefix: text.slice(mapOffset(prefixStart), mapOffset(start)),
          value: text.slice(mapOffset(start), mapOffset(end)),
        })),
      });
    }
  }
  return [...secrets.values()];
}

const MASK = '•';

/** A witness fills in a rule's `*`, and parsing drops its backslashes, so the parts between those are masked too. */
function listRepresentations(secrets: readonly Secret[]): Secret['representations'] {
  return secrets
    .flatMap(({ representations }) => representations)
    .flatMap(({ prefix, value }) => {
      if (!/[*\\]/.test(value)) return { prefix, value };
      const parts = value.split(/[*\\]/).filter((part) => part.length >= 4 && /\d|[a-z][A-Z]/.test(part));
      const unescaped = { prefix, value: value.replace(/\\([()*\\])/g, '$1') };
      return [{ prefix, value }, unescaped, ...parts.map((part) => ({ prefix: '', value: part }))];
    });
}

/** Creates a function that masks `secrets` and preserves the text's length, so that columns stay valid. */
export function createSecretRedactor(secrets: readonly Secret[]): (text: string) => string {
  if (secrets.length === 0) return (text) => text;
  const prefixLengths = new Map<string, number>();
  for (const { prefix, value } of listRepresentations(secrets)) {
    prefixLengths.set(prefix + value, Math.min(prefix.length, prefixLengths.get(prefix + value) ?? Infinity));
  }
  const longestFirst = [...prefixLengths.keys()].sort((a, b) => b.length - a.length);
  // The lookahead also finds overlapping matches, such as a credential inside the prefix of another.
  const pattern = new RegExp(`(?=(${longestFirst.map(escapeRegExp).join('|')}))`, 'g');
  return (text) => {
    if (text.search(pattern) < 0) return text;
    const characters = text.split('');
    for (const { index, 1: found = '' } of text.matchAll(pattern)) {
      characters.fill(MASK, index + (prefixLengths.get(found) as number), index + found.length);
    }
    return characters.join('');
  };
}

/** Masks the rest of each partly masked credential in `text`, such as one in a stored fingerprint. */
export function completeMasks(secrets: readonly Secret[], text: string): string {
  if (!text.includes(MASK)) return text;
  const characters = text.split('');
  for (const { prefix, value } of listRepresentations(secrets)) {
    const representation = prefix + value;
    for (let start = 0; start + representation.length <= text.length; start++) {
      if (text[start - 1] === MASK) continue;
      let length = 0;
      while (
        length < representation.length &&
        (text[start + length] === representation[length] || text[start + length] === MASK)
      )
        length++;
      // A run of masks matches any representation, so the match must cover whole runs.
      const isWhole = length === representation.length && text[start + length] !== MASK;
      if (isWhole) characters.fill(MASK, start + prefix.length, start + length);
    }
  }
  return characters.join('');
}

export interface Secret {
  kind: SecretKind;
  span: Span;
  /** False for a possible placeholder or default value, which is masked but not reported. */
  isHighConfidence: boolean;
  /** The raw and the decoded text. A value that could be an ordinary word is masked only after its `prefix`. */
  representations: { prefix: string; value: string }[];
}
