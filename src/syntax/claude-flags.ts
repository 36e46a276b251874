import data from '../../rules/flags.json' with { type: 'json' };
import { getOwnValue } from '../util/collections.ts';
import { parseArguments } from './shell/arguments.ts';
import type { Located, Span } from './span.ts';

/** One occurrence of a flag on the command line of `claude`. */
export interface ClaudeFlag {
  /** The canonical name: `--allowed-tools` is `--allowedTools`. */
  name: string;
  span: Span;
  values: Located<string>[];
  /** Claude Code refuses to start with an unknown flag or without a value. The engine does not model some valid flags. */
  problem?: 'unknown' | 'missing-value' | 'not-modeled';
}

const OPTION = /^-./s;

function describeFlag(text: string) {
  const [, rawName = text, attachedValue] = /^(--[^=]*)=(.*)$/s.exec(text) ?? [];
  const name = getOwnValue<string>(data.aliases, rawName) ?? rawName;
  const arity = Object.entries(data.byArity).find(([, names]) => names.includes(name))?.[0];
  return { name, attachedValue, arity: arity === 'none' && attachedValue !== undefined ? undefined : arity };
}

/** A required value is the next argument, even if it looks like a flag. Further values end at the next flag. */
function countValues(args: readonly string[], index: number): number {
  const { arity, attachedValue } = describeFlag(args[index] as string);
  if (!arity || arity === 'none' || attachedValue !== undefined) return 0;
  const isOperand = (position: number) => position < args.length && !OPTION.test(args[position] as string);
  if (arity === 'optional') return Number(isOperand(index + 1));
  let count = 1;
  while (arity === 'many' && isOperand(index + count + 1)) count++;
  return count;
}

/** Parses the arguments of `claude`, which are already split. The prompt and other operands are not returned. */
export function parseClaudeFlags(args: readonly Located<string>[]): ClaudeFlag[] {
  const texts = args.map(({ value }) => value);
  const parsed = parseArguments(texts, { optionPattern: OPTION, countValues: (_, index) => countValues(texts, index) });
  return (parsed?.optionIndexes ?? []).map((index) => {
    const { value, span } = args[index] as Located<string>;
    const { name, arity, attachedValue } = describeFlag(value);
    const values =
      attachedValue === undefined
        ? args.slice(index + 1, index + 1 + countValues(texts, index))
        : [{ value: attachedValue, span }];
    const flag = { name, span, values };
    if (!arity) return { ...flag, problem: 'unknown' };
    if (values.length === 0 && (arity === 'one' || arity === 'many')) return { ...flag, problem: 'missing-value' };
    return data.notModeled.includes(name) ? { ...flag, problem: 'not-modeled' } : flag;
  });
}

/** Returns the last occurrence of a flag, which is the effective one unless its values accumulate. */
export const findFlag = (flags: readonly ClaudeFlag[], name: string): ClaudeFlag | undefined =>
  flags.findLast((flag) => flag.name === name);

export const getFlagValue = (flags: readonly ClaudeFlag[], name: string): Located<string> | undefined =>
  findFlag(flags, name)?.values[0];

/** Returns the values of every occurrence of a flag. */
export const getFlagValues = (flags: readonly ClaudeFlag[], name: string): Located<string>[] =>
  flags.flatMap((flag) => (flag.name === name ? flag.values : []));
