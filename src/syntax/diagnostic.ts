import type { Schema } from './schema-types.ts';
import type { Span } from './span.ts';

/** Replaces a span of a file's raw text. */
export interface TextEdit {
  span: Span;
  text: string;
}

export type JsonErrorCode =
  | 'malformed-number'
  | 'missing-key'
  | 'missing-value'
  | 'missing-colon'
  | 'missing-comma'
  | 'missing-closing-brace'
  | 'missing-closing-bracket'
  | 'trailing-text'
  | 'trailing-comma'
  | 'comment'
  | 'unclosed-string'
  | 'invalid-escape'
  | 'control-character'
  | 'single-quotes'
  | 'typographic-quotes'
  | 'invisible-character'
  | 'code-fence'
  | 'unquoted-word'
  | 'invalid-json'
  | 'invalid-encoding'
  | 'merge-conflict';

/** The codes that carry no data. */
export type PlainDiagnosticCode =
  | JsonErrorCode
  | 'missing-frontmatter'
  | 'unclosed-frontmatter'
  | 'whitespace-before-frontmatter'
  | 'cr-line-endings'
  | 'wrong-extension'
  | 'name-starts-with-hyphen'
  | 'name-contains-colon'
  | 'hooks-without-event'
  | 'plugin-only'
  | 'disabled'
  | 'misnamed-file'
  | 'ignore-file'
  | 'in-parent-directory'
  | 'in-subdirectory';

/** A value's type, or the value itself where it cannot hold a secret. */
export type ActualValue = { type: 'array' | 'object' | 'string' } | { type: 'literal'; text: string };

export type DiagnosticData =
  | { code: PlainDiagnosticCode }
  | { code: 'invalid-yaml'; parserMessage: string }
  | { code: 'file-too-large'; maxMegabytes: number }
  | { code: 'name-too-long'; maxLength: number }
  | { code: 'missing-field' | 'empty-field' | 'non-string-field'; field: string }
  | { code: 'duplicate-name'; winnerLabel: string }
  | { code: 'misplaced-hook-event'; event: string }
  | { code: 'missing-property' | 'repeated-value'; key: string; property: string }
  | { code: 'type-mismatch'; key: string; actual: ActualValue; expected: Schema }
  | { code: 'allow-rules-discarded'; key: string; invalidList: 'deny' | 'ask' };

/** An error in an input file. */
export type Diagnostic = DiagnosticData & {
  span: Span;
  /** The dotted key of an invalid value. Empty for the root. */
  key?: string;
  /** Present when the correction is unambiguous. */
  fix?: TextEdit[];
};
