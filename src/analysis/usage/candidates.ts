import type { CompiledPolicy } from '../../engine/compile.ts';
import { analyzeCommandLine, analyzePowerShellLine } from '../../engine/matchers/shell/command-line.ts';
import type { Subcommand } from '../../engine/matchers/shell/subcommand.ts';
import { type Call, getCallSubject } from '../../syntax/call.ts';
import { formatRule } from '../../syntax/rule.ts';
import { getRuleTool, getToolKind } from '../../syntax/tools.ts';
import { findProgram, isKnownCommand } from '../commands/program-catalog.ts';
import { draftRuleTexts } from '../suggest/draft-rules.ts';
import type { FindObjection, Objection } from './rule-safety.ts';

/** The allow rules to consider for one command, or for one call of another tool. */
export interface Candidate {
  /** The command without its arguments, or the tool. */
  name: string;
  /** The rule for `name` with any arguments, which need not be safe. */
  generalRule?: string;
  /** A prefix rule without objection, or else an exact rule that is not checked yet. */
  rule?: string;
  isPrefix?: boolean;
}

const MAX_PREFIX_WORDS = 6;
const MAX_EXACT_LENGTH = 120;
const PROGRAM_WORD = /^[\w./+-]{1,80}$/;
/** A subcommand, a task or a package, as opposed to a path, a number or free text. */
const NAME_WORD = /^(?:@[\w-]+\/)?[a-z][\w:-]{0,39}$/i;
/** A character that a rule cannot name literally, an expansion, or an id that will not recur. */
const DYNAMIC_TEXT = /[*$`\\\n]|\d{5}/;

/** Returns the leading words that can form a prefix. Another flag could be cancelled by a later argument. */
function listPrefixWords([program = '', ...args]: readonly string[]): string[] {
  if (!PROGRAM_WORD.test(program)) return [];
  const valueOptions = ['-m', ...(findProgram(program)?.valueOptions ?? [])];
  const endIndex = args.findIndex(
    (word, index) => !NAME_WORD.test(valueOptions.includes(word) ? (args[index + 1] ?? '') : word),
  );
  return [program, ...(endIndex < 0 ? args : args.slice(0, endIndex))].slice(0, MAX_PREFIX_WORDS);
}

/** Returns how many of `words` name the program and its subcommands. */
function countNameWords(words: readonly string[]): number {
  const [program = '', first, second] = words;
  if (!first || first[0] === '-' || !findProgram(program)?.subcommands.size) return 1;
  return second && second[0] !== '-' && (first === 'run' || isKnownCommand(`${program} ${first} ${second}`)) ? 3 : 2;
}

/** Whether the last of `words` can resolve `objection`: it is what a runner runs, or a subcommand, and no mere operand. */
const canBeNarrowed = ({ code }: Objection, words: readonly string[]): boolean =>
  code === 'anyCode' ||
  code === 'anyScript' ||
  words[1]?.[0] === '-' ||
  words.slice(0, -1).some((_, index) => isKnownCommand(words.slice(index).join(' ')));

export function getCommandCandidate(tool: string, subcommand: Subcommand, findObjection: FindObjection): Candidate {
  const words = listPrefixWords(subcommand.words.map(({ text }) => text));
  if (words.length === 0) return { name: tool };
  const formatPrefixRule = (length: number) => formatRule(tool, `${words.slice(0, length).join(' ')} *`);
  const nameLength = countNameWords(words);
  const name = words.slice(0, nameLength).join(' ');
  // No prefix rule matches past a variable that Claude Code does not ignore.
  if (subcommand.setsVariables || subcommand.isNested) return { name };
  const generalRule = formatPrefixRule(nameLength);
  for (let length = nameLength; length <= words.length; length++) {
    if (words[length - 1]?.[0] === '-') continue;
    const rule = formatPrefixRule(length);
    const objection = findObjection(rule);
    if (!objection) return { name: words.slice(0, length).join(' '), generalRule: rule, rule, isPrefix: true };
    if (!canBeNarrowed(objection, words.slice(0, length + 1))) break;
  }
  const { text } = subcommand;
  const isExactPossible = text.length <= MAX_EXACT_LENGTH && !DYNAMIC_TEXT.test(text);
  return { name, generalRule, rule: isExactPossible ? formatRule(tool, text) : undefined };
}

export function listSubcommands(policy: CompiledPolicy, call: Call): readonly Subcommand[] {
  const command = getCallSubject(call) ?? '';
  return (getRuleTool(call.tool) === 'Bash' ? analyzeCommandLine(policy, command) : analyzePowerShellLine(command))
    .subcommands;
}

/** A file tool gets no rule: a mode or an additional directory is the narrower answer. */
export function getToolCandidate(policy: CompiledPolicy, call: Call): Candidate {
  if (['read', 'search', 'edit', 'shell'].includes(getToolKind(call.tool))) return { name: call.tool };
  const [rule] = draftRuleTexts(policy.environment, call, 'allow');
  return rule && !rule.includes('*') ? { name: rule, generalRule: rule, rule } : { name: call.tool };
}
