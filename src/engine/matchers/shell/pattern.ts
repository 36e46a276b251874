import powerShell from '../../../../rules/shell/powershell.json' with { type: 'json' };
import { getOwnValue } from '../../../util/collections.ts';
import { matchesPieces } from '../../../util/wildcard.ts';

export interface CommandPattern {
  /** `npm test`, `npm test:*` and `npm * --watch`. */
  kind: 'exact' | 'prefix' | 'wildcard';
  /** The literal text around the stars of a wildcard pattern; otherwise the whole command or prefix. */
  pieces: readonly string[];
  /** The command without arguments that `x:*` and `x *` also match. */
  bareCommand: string | undefined;
  /** `pieces` joined with `*`. */
  literalPattern: string;
}

const UNESCAPED_STAR = /(?<!\\)\*/;
const BLANKS = /[ \t]{2,}|\t/g;

export const collapseBlanks = (text: string): string =>
  text.includes('  ') || text.includes('\t') ? text.replace(BLANKS, ' ') : text;

/** Lowercases a PowerShell command or pattern, and expands a leading alias. */
export const normalizePowerShell = (text: string): string =>
  text.toLowerCase().replace(/^[^\s:*]+(?=[\s:]|$)/, (name) => getOwnValue<string>(powerShell.aliases, name) ?? name);

const createExactPattern = (command: string): CommandPattern => ({
  kind: 'exact',
  pieces: [command],
  bareCommand: undefined,
  literalPattern: command,
});

export function parseCommandPattern(specifier: string): CommandPattern {
  if (specifier.endsWith(':*')) {
    if (specifier === ':*' || specifier.includes('\n')) return createExactPattern(specifier);
    const prefix = collapseBlanks(specifier.slice(0, -2));
    return { kind: 'prefix', pieces: [prefix], bareCommand: prefix, literalPattern: prefix };
  }
  if (!UNESCAPED_STAR.test(specifier)) return createExactPattern(specifier);
  const raw = collapseBlanks(specifier.trim());
  const literalPattern = raw.replaceAll('\\*', '*');
  const pieces =
    literalPattern === raw ? raw.split('*') : raw.split(UNESCAPED_STAR).map((piece) => piece.replaceAll('\\*', '*'));
  const takesArguments = pieces.length === 2 && pieces[1] === '' && literalPattern.endsWith(' *');
  return {
    kind: 'wildcard',
    pieces,
    bareCommand: takesArguments ? literalPattern.slice(0, -2) : undefined,
    literalPattern,
  };
}

/** Parses the specifier of a rule for the shell `tool`. A tool-level rule is the pattern `*`. */
export const parseShellSpecifier = (tool: string, specifier = '*'): CommandPattern =>
  parseCommandPattern(tool === 'PowerShell' ? normalizePowerShell(specifier) : specifier);

/** Whether a pattern names exactly `command`. `x *` never does, which affects precedence. */
export const matchesExactly = ({ kind, pieces }: CommandPattern, command: string): boolean =>
  kind !== 'wildcard' && pieces[0] === command;

export function matchesCommand({ kind, pieces, bareCommand }: CommandPattern, command: string): boolean {
  if (kind === 'exact') return pieces[0] === command;
  const text = collapseBlanks(command);
  return text === bareCommand || (kind === 'prefix' ? text.startsWith(`${bareCommand} `) : matchesPieces(pieces, text));
}
