import type * as Bash from 'unbash';
import variables from '../../../rules/shell/variables.json' with { type: 'json' };
import type { Script, ShellSyntaxCode, Word } from './script.ts';

/** The mutable state of one `parseShell` call. */
export interface ShellParserState {
  script: Script;
  home: string;
  /** The variables assigned so far. The value is undefined if Claude Code cannot resolve it. */
  variables: Map<string, Word | undefined>;
  /** Reads the commands nested at any depth in `node`. */
  descend(node: Bash.SyntaxNode): void;
}

/** The syntactic context of a word part. The shell applies word splitting only in an `argument`. */
type WordContext = 'argument' | 'value' | 'quotes';

const BRACE_PATTERN = /\{[^{}\s]*(?:,|\.\.)/;
const WHOLE_BRACE_PATTERN = /\{(?=[^{}\s]*\})[^{}\s]*(?:,|\.\.)/;
const NON_DECIMAL_NUMBER = /\b(?:0x|\d+#)\w+/gi;
/** In a here-document, text that Claude Code takes for an option, or for a nested command such as `@name(`. */
const OPTION_OR_CALL = /^-\S|@\w+ *\(/;
const PLAIN_ARITHMETIC = /^\$\(\([\d\s+\-*/%()<>=!&|^~?:,]*\)\)$/;

export function markUnresolvedWord({ script }: ShellParserState, reasonCode: ShellSyntaxCode): void {
  script.unanalyzableReason ??= reasonCode;
}

export function markUnsupportedSyntax(state: ShellParserState, reasonCode: ShellSyntaxCode): void {
  markUnresolvedWord(state, reasonCode);
  state.script.hasUnsupportedSyntax = true;
}

export const createLiteralWord = (text: string, value = text): Word => ({
  text,
  value,
  hasGlob: false,
  isUnresolved: false,
});
export const createUnresolvedWord = (text: string): Word => ({ text, value: text, hasGlob: false, isUnresolved: true });

function rejectWord(state: ShellParserState, text: string, reasonCode: ShellSyntaxCode): Word {
  markUnresolvedWord(state, reasonCode);
  return createUnresolvedWord(text);
}

function markAmbiguousWord({ script }: ShellParserState, word: Word, reasonCode: ShellSyntaxCode): Word {
  script.ambiguityReason ??= reasonCode;
  return word;
}

function readVariable(state: ShellParserState, text: string, context: WordContext): Word {
  const name = text.slice(1);
  if (!state.variables.has(name)) {
    if (name === 'HOME') return createLiteralWord(text, state.home);
    if (name === 'PWD' && context === 'argument')
      return markAmbiguousWord(state, createLiteralWord(text, '.'), 'unresolved-variable');
    return context !== 'argument' && variables.alwaysDefined.includes(name)
      ? createUnresolvedWord(text)
      : rejectWord(state, text, 'unresolved-variable');
  }
  const assigned = state.variables.get(name);
  if (
    !assigned ||
    state.script.unanalyzableReason ||
    (context === 'argument' && (assigned.isUnresolved || /^$|[\s*?[]/.test(assigned.value)))
  ) {
    return rejectWord(state, text, 'unresolved-variable');
  }
  if (assigned.isUnresolved) return createUnresolvedWord(text);
  return markAmbiguousWord(state, createLiteralWord(text, assigned.value), 'local-variable');
}

/** Returns the body of `$(cat <<'EOF' … EOF)`, the usual way to pass a commit message. */
function getQuotedHeredocText({ script }: Bash.CommandExpansionPart): string | undefined {
  const command = script?.commands.length === 1 ? script.commands[0]?.command : undefined;
  if (command?.type !== 'Command' || command.name?.text !== 'cat' || command.suffix.length !== 1) return undefined;
  const [document] = command.suffix;
  return document?.type === 'HereDoc' && document.delimiter?.quoted ? document.body.text.trimEnd() : undefined;
}

function readSubstitution(state: ShellParserState, part: Bash.CommandExpansionPart, context: WordContext): Word {
  const document = context === 'quotes' && part.text.startsWith('$(cat') ? getQuotedHeredocText(part) : undefined;
  if (document !== undefined) {
    if (OPTION_OR_CALL.test(document)) markUnresolvedWord(state, 'command-substitution');
    // Claude Code omits a multi-line body from the command.
    if (document.includes('\n')) return { ...createLiteralWord(part.text, ''), hasOmittedHeredoc: true };
    return createLiteralWord(part.text, document);
  }
  if (context === 'argument') markUnresolvedWord(state, 'command-substitution');
  state.descend(part);
  return createUnresolvedWord(part.text);
}

function readQuoted(state: ShellParserState, { parts, text }: Bash.DoubleQuotedPart): Word {
  const pieces = parts.map((part) => readPart(state, part, 'quotes'));
  const word = joinWordParts(text, pieces);
  if (word.hasOmittedHeredoc && word.value !== '') markUnresolvedWord(state, 'command-substitution');
  const resolvedLength = pieces.reduce((length, piece) => length + (piece.isUnresolved ? 0 : piece.value.length), 0);
  if (word.isUnresolved && resolvedLength < 2) {
    markUnresolvedWord(state, 'expanded-argument');
  }
  return word;
}

function readPart(state: ShellParserState, part: Bash.WordPart, context: WordContext): Word {
  switch (part.type) {
    case 'Literal':
      return createLiteralWord(part.text, part.value);
    case 'SingleQuoted':
      // Claude Code keeps a quote that is never closed as part of the word.
      return createLiteralWord(part.text, part.text.endsWith("'") ? part.value : part.text);
    case 'Glob':
      return { text: part.text, value: part.value, hasGlob: true, isUnresolved: false };
    case 'DoubleQuoted':
      return readQuoted(state, part);
    case 'SimpleExpansion':
      return readVariable(state, part.text, context);
    case 'CommandExpansion':
      return readSubstitution(state, part, context);
    case 'ArithmeticExpansion':
      if (PLAIN_ARITHMETIC.test(part.text.replace(NON_DECIMAL_NUMBER, '0')) && context !== 'value')
        return createLiteralWord(part.text);
      break;
    case 'BraceExpansion':
      markUnresolvedWord(state, 'brace-expansion');
      break;
    case 'ProcessSubstitution':
      markUnresolvedWord(state, 'process-substitution');
      break;
    case 'AnsiCQuoted':
      markUnresolvedWord(state, 'ansi-c-quoting');
      break;
  }
  markUnresolvedWord(state, 'unresolved-variable');
  state.descend(part);
  return createUnresolvedWord(part.text);
}

function joinWordParts(text: string, pieces: readonly Word[]): Word {
  const word = createLiteralWord(text, '');
  for (const piece of pieces) {
    word.value += piece.value;
    word.hasGlob ||= piece.hasGlob;
    word.isUnresolved ||= piece.isUnresolved;
    word.hasOmittedHeredoc ||= piece.hasOmittedHeredoc;
  }
  return word;
}

export function readWord(
  state: ShellParserState,
  { text, value, parts }: Bash.Word,
  context: WordContext = 'argument',
): Word {
  const unquoted = parts ? parts.map((part) => (part.type === 'Literal' ? part.text : '_')).join('') : text;
  if (BRACE_PATTERN.test(unquoted) || (unquoted.includes('{') && unquoted.includes('..')))
    markUnresolvedWord(state, 'brace-expansion');
  if (unquoted.endsWith('$') && !unquoted.endsWith('\\$')) markUnresolvedWord(state, 'unresolved-variable');
  // In a word that concatenates quoted and unquoted parts, Claude Code ignores the quotes.
  if (parts && parts.length > 1 && WHOLE_BRACE_PATTERN.test(text)) markUnresolvedWord(state, 'brace-expansion');
  if (!parts) return createLiteralWord(text, value);
  const word = joinWordParts(
    text,
    parts.map((part) => readPart(state, part, context)),
  );
  if (/\n[ \t]*#/.test(word.value)) state.script.ambiguityReason ??= 'quoted-comment';
  if (text.startsWith('-') && text.includes('"$(cat <<')) markUnresolvedWord(state, 'expanded-option');
  if (word.isUnresolved && context === 'argument' && /^--?[a-z]/i.test(word.value)) {
    markUnresolvedWord(state, 'expanded-option');
  }
  return word;
}
