import data from '../../../rules/hazards/commands.json' with { type: 'json' };
import type { ParseCache } from '../../engine/compile.ts';
import { defineQuery, memoize } from '../../util/cache.ts';
import { getOwnValue, unique } from '../../util/collections.ts';
import { ANY_OPERANDS, isFlag, type Signature, type Term } from './signature.ts';

const joinWords = (...parts: (string | readonly string[])[]): string => parts.flat().filter(Boolean).join(' ');
const listGlobalOptions = (program: string): string[] => getOwnValue<string[]>(data.globalOptions, program) ?? [];

/** Returns the first alternative of each term, then one list for each other alternative: linear, unlike the product. */
function listAlternatives(terms: readonly Term[]): string[][] {
  const first = terms.map(([word]) => word as string);
  return [first, ...terms.flatMap((term, index) => term.slice(1).map((word) => first.with(index, word)))];
}

const formatSubcommand = (word: string): string => (word === ANY_OPERANDS ? 'SERVICE' : word.replaceAll('*', 'NAME'));
const formatFlag = (flag: string): string =>
  flag
    .replace('=*', ' VALUE')
    .replace(/^(-\w|-\w+)=/, '$1 ')
    .replace('*', '');

/** Returns `flags` as separate arguments, and in one cluster with each of `otherLetters`: `-f`, `-uf`, `-fu`. */
function listFlagSpellings(flags: readonly string[], otherLetters: string): string[] {
  const letters = flags.every((flag) => /^-\w$/.test(flag)) ? flags.map((flag) => flag[1]).join('') : '';
  const clusters = letters ? [...otherLetters].flatMap((other) => [`-${other}${letters}`, `-${letters}${other}`]) : [];
  return [joinWords(flags.map(formatFlag)), ...clusters];
}

/** Returns commands of `signature` for `program`, varying its flags, operands, argument order and global options. */
function generateCommands({ subcommands, flags, operands, examples, inputs }: Signature, program: string): string[] {
  const [example = ''] = examples;
  if (inputs.length > 0) return examples.map((each) => each.replace('{}', program));
  // Without an example, a required operand or the value of a lone flag is unknown.
  if (examples.length === 0 && (operands.length > 0 || subcommands.length === 0)) return [];
  const paths = listAlternatives(subcommands).map((words) => joinWords(words.map(formatSubcommand)));
  const [path = ''] = paths;
  const otherLetters =
    getOwnValue<string>(
      data.clusteredFlags,
      joinWords(program, path, flags.flat().find((flag) => flag.length === 2) ?? ''),
    ) ?? '';
  const spellings = listAlternatives(flags).flatMap((words) => listFlagSpellings(words, otherLetters));
  const [spelling = ''] = spellings;
  const argumentLists = unique([
    ...paths.map((each) => joinWords(each, spelling, example)),
    ...examples.map((each) => joinWords(path, spelling, each)),
    ...spellings.flatMap((each) => [joinWords(path, each, example), joinWords(path, example, each)]),
  ]);
  // Rules treat every global option alike, so only the first is combined with each argument list.
  const prefixed = listGlobalOptions(program).flatMap((option, index) =>
    argumentLists.slice(0, index === 0 ? undefined : 1).map((args) => joinWords(option, args)),
  );
  return [...argumentLists, ...prefixed].map((args) => joinWords(program, args));
}

/** Returns a function from a program of `signature` to its generated commands. */
export const getGeneratedCommands = defineQuery((_cache: ParseCache, signature: Signature) =>
  memoize((program: string) => generateCommands(signature, program)),
);

const SIMPLE_COMMAND = /^[\w./][\w ./:=@,+~-]*$/;

/**
 * Returns a team's `command` with its options reordered, with a global option, and with another argument if
 * `acceptsArguments`. An unknown option keeps the word after it, which may be its value.
 */
export function varyCommand(command: string, acceptsArguments: boolean): string[] {
  if (!SIMPLE_COMMAND.test(command)) return [];
  const [program = '', ...args] = command.split(/ +/);
  const hasNoValue = (arg: string) => data.booleanFlags.includes(arg) || (isFlag(arg) && arg.includes('='));
  const [head = '', ...options] = joinWords(args).split(/ (?=-)/);
  const hasLeadingOption = head === '' || isFlag(head);
  return unique([
    joinWords(
      program,
      args.filter((arg) => !hasNoValue(arg)),
      args.filter(hasNoValue),
    ),
    ...(hasLeadingOption
      ? []
      : [
          joinWords(program, head, options.toReversed()),
          joinWords(program, listGlobalOptions(program).slice(0, 1), args),
        ]),
    joinWords(command, acceptsArguments ? '--verbose' : ''),
  ]).filter((variant) => variant !== command);
}

/** Returns `command` with `-*` in place of a generated global option: `git -* push` for `git -C repo push`. */
export function generalizeGlobalOption(command: string): string {
  const [program = ''] = command.split(' ', 1);
  const option = listGlobalOptions(program).find((each) => command.startsWith(`${program} ${each} `));
  return option ? command.replace(` ${option} `, ' -* ') : command;
}
