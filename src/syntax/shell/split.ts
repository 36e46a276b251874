import type * as Bash from 'unbash';
import { parse } from 'unbash';
import { AuditError } from '../../util/error.ts';
import { enforceLimit } from '../../util/limits.ts';
import type { Located, SourceFile } from '../span.ts';

/** Makes the first argument an operand, whatever its form. */
const PROGRAM = ': ';
const LITERAL_PARTS = ['Literal', 'SingleQuoted', 'AnsiCQuoted', 'Glob'];

const isLiteral = (parts: readonly Bash.WordPart[] = []): boolean =>
  parts.every((part) => (part.type === 'DoubleQuoted' ? isLiteral(part.parts) : LITERAL_PARTS.includes(part.type)));

/**
 * Splits the arguments in `file` as a shell does, except that they may continue on the next line without a backslash.
 * Throws an `AuditError` for an operator or an expansion.
 */
export function splitShellArguments(file: SourceFile): Located<string>[] {
  enforceLimit('fileSize', file.text.length, file.label);
  const text = PROGRAM + file.text.replace(/^\uFEFF/, ' ').replace(/(\\?)\r\n/g, ' $1\n');
  const { commands, errors } = parse(text);
  const createError = (cause: string) => new AuditError(`cannot split ${file.label}: it has ${cause}`);
  if (errors?.length)
    throw createError("invalid shell syntax. Close each quote, and quote each rule, as in 'Bash(git diff *)'");
  return commands
    .flatMap(({ command, background }) => {
      const isPlain = command.type === 'Command' && command.prefix.length + command.redirects.length === 0;
      if (!isPlain || background || /^[ \t]*;/.test(text.slice(command.end, command.end + 80)))
        throw createError('a shell operator. Give only the arguments of `claude`');
      return command.name ? [command.name, ...command.args] : [];
    })
    .slice(1)
    .map((word) => {
      const offset = word.pos - PROGRAM.length;
      if (word.type !== 'Word' || !isLiteral(word.parts))
        throw createError(`an expansion at character ${offset + 1}. Write its value, or put it in single quotes`);
      return { value: word.value, span: { file, offset, length: word.end - word.pos } };
    });
}
