import variables from '../../../../rules/shell/variables.json' with { type: 'json' };
import data from '../../../../rules/shell/wrappers.json' with { type: 'json' };
import { parseArguments } from '../../../syntax/shell/arguments.ts';
import type { Word } from '../../../syntax/shell/script.ts';
import { createLiteralWord } from '../../../syntax/shell/words.ts';
import { getOwnValue } from '../../../util/collections.ts';
import { matchesWholeRegex } from '../../../util/wildcard.ts';

/** A program that runs another. Deny and ask rules match through every wrapper. */
interface Wrapper {
  /** `rules`: allow rules match through it too. `everything`: so does the approval of read-only commands. */
  transparentTo?: string;
  valueOptions?: string[];
  /** A regular expression for the other options that Claude Code knows. Absent, it accepts any. */
  flagPattern?: string;
  /** The number of operands before the wrapped command. */
  operandCount?: number;
  /** An option whose value is the command. */
  scriptOption?: string;
}

export type Words = readonly Word[];

const WRAPPERS: Record<string, Wrapper> = data;
const LITERAL_ASSIGNMENT = /^(\w+)=([\w./:-]+)$/;
const LOCALE = /^(?:C|POSIX|[a-z]{2}_[A-Z]{2})(?:\.|$)/;
const MAX_LAYERS = 32;

/** Returns a command's first word without its directory. */
export const getProgramName = (word: Word | undefined): string =>
  word?.value.slice(word.value.lastIndexOf('/') + 1) ?? '';
export const getWordValues = (words: Words): string[] => words.map((word) => word.value);
export const isOption = ({ value }: Word): boolean => value.startsWith('-');
export const isAssignment = (text: string): boolean => /^[A-Za-z_]\w*\+?=/.test(text);

/** Whether Claude Code ignores this `NAME=value` before a command. */
export function isSafeAssignment(assignment: string): boolean {
  const [, name = '', value = ''] = LITERAL_ASSIGNMENT.exec(assignment) ?? [];
  return variables.locales.includes(name) ? LOCALE.test(value) : variables.safe.includes(name);
}

const splitWord = ({ value }: Word): Word[] => value.split(/\s+/).map((text) => createLiteralWord(text));

function getWrappedCommand(
  { valueOptions, flagPattern, operandCount = 0, scriptOption }: Wrapper,
  words: Words,
): Words | undefined {
  const args = words.slice(1);
  const parsed = parseArguments(getWordValues(args), {
    ignoresTerminator: true,
    optionsEndAfter: operandCount + 1,
    countValues(option) {
      if (option === scriptOption || valueOptions?.includes(option)) return 1;
      return !flagPattern || matchesWholeRegex(flagPattern, option) ? 0 : undefined;
    },
  });
  const scriptIndex = parsed?.optionIndexes.find((index) => args[index]?.value === scriptOption);
  const start = scriptIndex ?? parsed?.operandIndexes[operandCount];
  if (start === undefined || parsed?.operandIndexes.some((index) => index < start && args[index]?.isUnresolved))
    return undefined;
  if (scriptIndex !== undefined) return args.slice(start + 1, start + 2).flatMap(splitWord);
  return start === args.length - 1 ? splitWord(args[start] as Word) : args.slice(start);
}

/** Returns `words`, then each command that it wraps, without leading assignments. */
export function getWrapperLayers(words: Words): Words[] {
  const layers = [words];
  for (const layer of layers) {
    const wrapper = getOwnValue(WRAPPERS, getProgramName(layer[0]));
    const inner = wrapper && layers.length < MAX_LAYERS && getWrappedCommand(wrapper, layer);
    if (inner) layers.push(inner.slice(inner.findIndex((word) => !isAssignment(word.value))));
  }
  return layers;
}

/** Returns the command that allow rules match, and whether the approval of read-only commands applies to it too. */
export function unwrapCommand(words: Words): { inner: Words; isFullyTransparent: boolean } {
  let inner = words;
  let isFullyTransparent = true;
  for (let depth = 0; depth < MAX_LAYERS; depth++) {
    const wrapper = getOwnValue(WRAPPERS, inner[0]?.value ?? '');
    const next = wrapper?.transparentTo && getWrappedCommand(wrapper, inner);
    if (!next) break;
    inner = next;
    isFullyTransparent &&= wrapper.transparentTo === 'everything';
  }
  return { inner, isFullyTransparent };
}
