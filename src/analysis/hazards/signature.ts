import { type ParsedArguments, parseArguments } from '../../syntax/shell/arguments.ts';
import { matchesPieces, matchesWildcard } from '../../util/wildcard.ts';
import { findProgram } from '../commands/program-catalog.ts';
import type { ExecutedCommand } from './executed-commands.ts';

/** One part of a signature. Any of its alternatives satisfies it. */
export type Term = readonly string[];

/** A set of commands. docs/hazards.md describes the text form: `git push --force|-f !--dry-run [origin main]`. */
export interface Signature {
  programs: Term;
  /** The first operands, in order. `...` skips any number of operands. */
  subcommands: readonly Term[];
  /** In any position. `-X=DELETE` is a flag with that value. */
  flags: readonly Term[];
  /** Case-insensitive wildcard patterns for arguments after the subcommands. */
  operands: readonly Term[];
  /** Flags and operand patterns that make the command harmless. */
  exclusions: Term;
  /** The programs whose output the command must run as code. */
  inputs: Term;
  /** Argument lists for generated commands. Each satisfies `operands`. */
  examples: readonly string[];
}

export const ANY_OPERANDS = '...';
export const isFlag = (word: string): boolean => /^--?[^-]/.test(word);
const TOKEN_PATTERN = /!?<[^<>]+>|\S+/g;

export function parseCommandSignature(text: string): Signature {
  const [, terms = text, examples] = /^(.*?) \[(.*)\]$/.exec(text) ?? [];
  const [programs = '', ...tokens] = terms.match(TOKEN_PATTERN) ?? [];
  const selectTerms = (pattern: RegExp) =>
    tokens.flatMap((token) => pattern.exec(token)?.slice(1, 2) ?? []).map((term) => term.split('|'));
  return {
    programs: programs.split('|'),
    subcommands: selectTerms(/^([^-<!].*)/),
    flags: selectTerms(/^(-.*)/),
    operands: selectTerms(/^<([^<].*)>$/),
    exclusions: selectTerms(/^!<?(.*?)>?$/).flat(),
    inputs: selectTerms(/^<<(.*)/).flat(),
    examples: examples?.split(', ') ?? [],
  };
}

/** Returns the signature of every command that has all the words of `command`, with its flags in any position, and none of `exclusions`. */
export function generalizeCommand({ program, args }: ExecutedCommand, exclusions: Term): Signature {
  const flagIndex = args.findIndex(isFlag);
  const subcommands = flagIndex < 0 ? args : args.slice(0, flagIndex);
  const rest = args.slice(subcommands.length);
  return {
    programs: [program],
    subcommands: subcommands.map((word) => [word]),
    flags: rest.filter(isFlag).map((flag) => [flag]),
    operands: rest.filter((word) => !isFlag(word)).map((word) => [word]),
    exclusions,
    inputs: [],
    examples: [rest.filter((word) => !isFlag(word)).join(' ')],
  };
}

function hasFlag(args: readonly string[], flag: string): boolean {
  const [name = '', value] = flag.split('=');
  const isShort = name.length === 2;
  return args.some((arg, index) => {
    if (arg[0] !== '-') return false;
    if (value !== undefined) {
      const actual = arg === name ? args[index + 1] : arg.startsWith(name) && arg.slice(name.length).replace(/^=/, '');
      return typeof actual === 'string' && matchesWildcard(value.toLowerCase(), actual.toLowerCase());
    }
    if (isShort) return /^-[a-zA-Z]{1,5}$/.test(arg) && arg.includes(name[1] as string);
    return matchesWildcard(name.toLowerCase(), arg.replace(/=.*/s, '').toLowerCase());
  });
}

/** `--option=value` has the operand `value`. */
const normalizeOperand = (arg: string): string => arg.replace(/^--[\w-]+=/, '').toLowerCase();

function hasOperand(normalizedOperands: readonly string[], pattern: string): boolean {
  const pieces = pattern.toLowerCase().split('*');
  return normalizedOperands.some((operand) => matchesPieces(pieces, operand));
}

/** Rules out most commands of a program before their arguments are parsed. */
const lacksSubcommand = ([term]: readonly Term[], args: readonly string[]): boolean =>
  term !== undefined &&
  term[0] !== ANY_OPERANDS &&
  !term.some((pattern) => pattern.includes('*') || args.includes(pattern));

/** Returns the index in `args` after the last of `subcommands`, or undefined if `args` has other subcommands. */
function findSubcommandEnd(subcommands: readonly Term[], { program, args }: ExecutedCommand): number | undefined {
  const definition = findProgram(program);
  const { operandIndexes } = parseArguments(args, {
    ignoresTerminator: true,
    countValues: (option) => Number(definition?.valueOptions.includes(option) ?? false),
  }) as ParsedArguments;
  const terms = [...subcommands];
  let [end, canSkip] = [0, false];
  for (const index of operandIndexes) {
    if (terms[0]?.[0] === ANY_OPERANDS) canSkip = terms.shift() !== undefined;
    const [word, term] = [args[index] as string, terms[0]];
    if (!term) break;
    // The value of an option that the program catalog lacks looks like an operand.
    const mayBeValue = /^-[^=]+$/.test(args[index - 1] ?? '') && !definition?.subcommands.has(word);
    if (term.some((pattern) => matchesWildcard(pattern, word))) {
      terms.shift();
      [end, canSkip] = [index + 1, false];
    } else if (!canSkip && !mayBeValue && word[0] !== '+') return undefined;
  }
  return terms.length === 0 ? end : undefined;
}

/** Whether `command`, whose program is one of `signature.programs`, belongs to `signature`. */
export function matchesSignature(signature: Signature, command: ExecutedCommand): boolean {
  const { subcommands, flags, operands, exclusions, inputs } = signature;
  if (lacksSubcommand(subcommands, command.args)) return false;
  if (inputs.length > 0 && !command.inputs.some((program) => inputs.includes(program))) return false;
  if (!flags.every((term) => term.some((flag) => hasFlag(command.args, flag)))) return false;
  const end = findSubcommandEnd(subcommands, command);
  if (end === undefined) return false;
  const rest = command.args.slice(end);
  const restOperands = rest.map(normalizeOperand);
  return (
    operands.every((term) => term.some((pattern) => hasOperand(restOperands, pattern))) &&
    !rest.includes('--help') &&
    !exclusions.some((word) => (isFlag(word) ? hasFlag(command.args, word) : hasOperand(restOperands, word)))
  );
}
