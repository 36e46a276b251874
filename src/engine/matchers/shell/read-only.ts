import data from '../../../../rules/shell/read-only.json' with { type: 'json' };
import { parseArguments } from '../../../syntax/shell/arguments.ts';
import { getOwnValue } from '../../../util/collections.ts';
import { matchesWholeRegex } from '../../../util/wildcard.ts';
import { getWordValues, type Words } from './wrappers.ts';

/** A command that is read-only as long as it has only these options. */
interface ReadOnlyUsage {
  /** The entry that also describes this command. */
  sameAs?: string;
  flags?: string[];
  textOptions?: string[];
  numberOptions?: string[];
  /** Options whose value must match a regular expression. */
  patternOptions?: Record<string, string>;
  /** A regular expression for the operands, joined by spaces. */
  operandPattern?: string;
  /** Options after which any operands are accepted. */
  listOptions?: string[];
  requiredOption?: string;
  /** Its first operand ends its options. */
  isWrapper?: boolean;
}

const USAGES: Record<string, ReadOnlyUsage> = data.byOption;
const ARGUMENT_PATTERNS: Record<string, string> = data.byPattern;
const MAX_COMMAND_WORDS = 3;
/** Text that the shell might still expand, as far as Claude Code can tell after unquoting. */
const EXPANDABLE = /[$`\n]|^(?=.*\{)(?=.*(?:,|\.\.))/s;
const SPECIAL_VARIABLE = /\$[?#$-]/;

function acceptsValue(usage: ReadOnlyUsage, option: string, value: string | undefined): boolean {
  if (value === undefined || (value.startsWith('-') && option !== '--sort')) return false;
  const pattern = usage.patternOptions && getOwnValue(usage.patternOptions, option);
  if (pattern) return matchesWholeRegex(pattern, value);
  return usage.numberOptions?.includes(option) ? /^\d+$/.test(value) : usage.textOptions?.includes(option) === true;
}

/** Returns how many arguments `option` consumes, or undefined if it is not a read-only option. */
function countOptionValues(
  program: string,
  usage: ReadOnlyUsage,
  option: string,
  next: string | undefined,
): number | undefined {
  const equalsIndex = option.indexOf('=');
  if (equalsIndex > 0) {
    const value = option.slice(equalsIndex + 1);
    return acceptsValue(usage, option.slice(0, equalsIndex), value) && (program === 'git' || value[0] !== '-')
      ? 0
      : undefined;
  }
  if (usage.flags?.includes(option) || (program === 'git' && /^-\d+$/.test(option))) return 0;
  if (!next?.startsWith('-') && acceptsValue(usage, option, next)) return 1;
  if (data.withJoinedNumbers.includes(program) && /^-[a-z]\d+$/i.test(option)) {
    return acceptsValue(usage, option.slice(0, 2), option.slice(2)) ? 0 : undefined;
  }
  return [...option.slice(1)].every((letter) => usage.flags?.includes(`-${letter}`)) ? 0 : undefined;
}

function matchesUsage(program: string, usage: ReadOnlyUsage, args: readonly string[]): boolean {
  const parsed = parseArguments(args, {
    optionPattern: /^-./,
    optionsEndAfter: usage.isWrapper ? 1 : undefined,
    countValues: (option, index) => countOptionValues(program, usage, option, args[index + 1]),
  });
  if (!parsed || (usage.requiredOption && !args.includes(usage.requiredOption))) return false;
  if (usage.operandPattern === undefined || args.some((arg) => usage.listOptions?.includes(arg))) return true;
  return matchesWholeRegex(usage.operandPattern, parsed.operandIndexes.map((index) => args[index]).join(' '));
}

function hasReadOnlyUsage(program: string, values: readonly string[]): boolean {
  for (let length = Math.min(values.length, MAX_COMMAND_WORDS); length > 0; length--) {
    const entry = getOwnValue(USAGES, values.slice(0, length).join(' '));
    if (!entry) continue;
    const args = values.slice(length);
    const usage = entry.sameAs ? (USAGES[entry.sameAs] as ReadOnlyUsage) : entry;
    return !args.some((arg) => EXPANDABLE.test(arg)) && matchesUsage(program, usage, args);
  }
  return false;
}

/** Whether Claude Code approves a command without a rule, because it changes nothing. */
export function isReadOnlyCommand(words: Words): boolean {
  const program = words[0]?.value ?? '';
  if (words.some(({ hasGlob, text }) => hasGlob || /^[^'"]+\[\]/.test(text)))
    return data.withWildcards.includes(program);
  if (words.some((word) => word.isUnresolved && SPECIAL_VARIABLE.test(word.text))) return false;
  if (data.withAnyArguments.includes(program)) return true;
  const values = getWordValues(words);
  const pattern = getOwnValue(ARGUMENT_PATTERNS, program);
  if (pattern !== undefined && matchesWholeRegex(pattern, values.slice(1).join(' '))) {
    return program === 'test' || program === '[' || !words.some((word) => word.isUnresolved);
  }
  return hasReadOnlyUsage(program, values);
}
