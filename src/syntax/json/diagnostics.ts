import type { Diagnostic, JsonErrorCode } from '../diagnostic.ts';
import type { SourceFile, Span } from '../span.ts';

const PARSE_ERROR_CODES: Record<string, JsonErrorCode> = {
  InvalidNumberFormat: 'malformed-number',
  UnexpectedEndOfNumber: 'malformed-number',
  PropertyNameExpected: 'missing-key',
  ValueExpected: 'missing-value',
  ColonExpected: 'missing-colon',
  CommaExpected: 'missing-comma',
  CloseBraceExpected: 'missing-closing-brace',
  CloseBracketExpected: 'missing-closing-bracket',
  EndOfFileExpected: 'trailing-text',
  UnexpectedEndOfString: 'unclosed-string',
  InvalidUnicode: 'invalid-escape',
  InvalidEscapeCharacter: 'invalid-escape',
  InvalidCharacter: 'control-character',
};

const INVALID_SYMBOL_CODES: [RegExp, JsonErrorCode][] = [
  [/^'/, 'single-quotes'],
  [/^[“”‘’„]/, 'typographic-quotes'],
  [/^#/, 'comment'],
  [/^[\s\u200B-\u200F]/, 'invisible-character'],
  [/^```/, 'code-fence'],
  [/^[\w$]/, 'unquoted-word'],
];

/** Detects UTF-16 and binary content, in a file of any format. */
export function findEncodingError(file: SourceFile): Diagnostic | undefined {
  if (!file.text.slice(0, 8).includes('\0')) return undefined;
  return { code: 'invalid-encoding', span: { file, offset: 0, length: 0 } };
}

export function findMergeConflict(file: SourceFile, end = file.text.length): Diagnostic | undefined {
  const offset = file.text.slice(0, end).search(/^(?:<{7}|>{7})(?: |$)/m);
  return offset < 0 ? undefined : { code: 'merge-conflict', span: { file, offset, length: 7 } };
}

/** Converts a jsonc-parser `error`. `separatorOffset` is the offset of the preceding comma or colon. */
export function diagnoseJsonError(error: string, span: Span, separatorOffset: number): Diagnostic {
  const { file, offset, length } = span;
  const token = file.text.slice(offset, offset + length);
  if (error === 'InvalidCommentToken') {
    return { code: 'comment', span, fix: [{ span: includeLeadingWhitespace(span), text: '' }] };
  }
  if (/^(PropertyName|Value)Expected$/.test(error) && /^[\]}]$/.test(token) && file.text[separatorOffset] === ',') {
    const comma = { file, offset: separatorOffset, length: 1 };
    return { code: 'trailing-comma', span: comma, fix: [{ span: comma, text: '' }] };
  }
  const code =
    PARSE_ERROR_CODES[error] ?? INVALID_SYMBOL_CODES.find(([start]) => start.test(token))?.[1] ?? 'invalid-json';
  return findMergeConflict(file) ?? { code, span };
}

/** Extends a span over the preceding whitespace, and over the line break if nothing else is on the line. */
function includeLeadingWhitespace({ file, offset, length }: Span): Span {
  const { text } = file;
  let start = offset;
  while (text[start - 1] === ' ' || text[start - 1] === '\t') start--;
  const endsLine = /^[\r\n]?$/.test(text.charAt(offset + length));
  if (endsLine && text[start - 1] === '\n') start -= text[start - 2] === '\r' ? 2 : 1;
  return { file, offset: start, length: offset + length - start };
}
