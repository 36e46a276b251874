import data from '../../../../rules/shell/restrictions.json' with { type: 'json' };
import type { SimpleCommand } from '../../../syntax/shell/script.ts';
import { getOwnValue } from '../../../util/collections.ts';
import { matchesWholeRegex } from '../../../util/wildcard.ts';
import type { SafetyCode } from '../../decision.ts';
import { createRestriction, type MatchResult } from '../../match.ts';
import { getRemovalTargets } from './critical-paths.ts';
import { type FileUse, findFileProgram, getArgumentFileUses, getRedirectFileUses } from './file-arguments.ts';
import { getAllowCandidates, getDenyCandidates, type MatchCandidates } from './match-candidates.ts';
import { isReadOnlyCommand } from './read-only.ts';
import { getSedEffect } from './sed.ts';
import {
  getProgramName,
  getWordValues,
  getWrapperLayers,
  isOption,
  isSafeAssignment,
  unwrapCommand,
  type Words,
} from './wrappers.ts';

/** The analysis of one simple command, independent of the settings. */
export interface Subcommand {
  text: string;
  /** `text` with its redirects. */
  source: string;
  /** The command inside the wrappers that allow rules match through. */
  words: Words;
  program: string;
  allowCandidates: MatchCandidates;
  /** For deny and ask rules. */
  denyCandidates: MatchCandidates;
  /** It sets a variable that Claude Code does not ignore. */
  setsVariables?: boolean;
  /** It is inside a substitution. */
  isNested?: boolean;
  /** The effect for which Claude Code may approve it without a rule. */
  knownEffect?: 'reads' | 'edits';
  files: readonly FileUse[];
  /** It is `xargs` with a program that reads the files that it is given. */
  isXargsReader?: boolean;
  removalTargets: Words;
  /** Present if no pattern can approve a line that contains it. */
  unanalyzableReason?: SafetyCode;
  restriction?: MatchResult;
}

/** A command of this form has only one match candidate. */
const UNQUOTED_COMMAND = /^[\w-]+(?: [^\s"'\\$`<]+)*$/;
const UNANALYZABLE_ARGUMENTS = data.unanalyzableArguments as Record<
  string,
  { pattern: string; reasonCode: SafetyCode }
>;
const OPTIONS_HIDE_FILES = createRestriction('needsToolAllow', 'options-hide-files');

function findUnanalyzableReason(program: string, words: Words): SafetyCode | undefined {
  const args = words.slice(1);
  if (data.commandRunners.includes(program)) return 'runs-commands';
  if (data.unanalyzableWithWildcard.includes(program) && args.some((word) => word.hasGlob)) return 'wildcard-option';
  if (data.unanalyzableWithVariable.includes(program) && args.some((word) => word.isUnresolved))
    return 'unresolved-argument';
  if (program === 'cd' && args.filter((word) => !isOption(word)).length > 1) return 'cd-operands';
  const argumentText = getWordValues(args).join(' ');
  const entry = getOwnValue(UNANALYZABLE_ARGUMENTS, getProgramName(words[0]));
  if (entry && matchesWholeRegex(entry.pattern, argumentText)) return entry.reasonCode;
  return argumentText.includes('/proc/') && argumentText.includes('/environ') ? 'process-environment' : undefined;
}

function findKnownEffect(program: string, words: Words): Subcommand['knownEffect'] {
  if (program === 'sed') return words.some((word) => word.hasGlob) ? undefined : getSedEffect(words.slice(1));
  if (isReadOnlyCommand(words)) return 'reads';
  const accepted = findFileProgram(program)?.acceptedEditOptions;
  return accepted === 'any' || (accepted === 'none' && !words.some(isOption)) ? 'edits' : undefined;
}

/** Returns the command whose files are checked: neither `env` nor a directory before `rm` hides them. */
function getFileCommand(words: Words): { name: string; args: Words } {
  const command = words[0]?.value === 'env' ? (getWrapperLayers(words)[1] ?? words) : words;
  const program = getProgramName(command[0]);
  return {
    name: program === 'rm' || program === 'rmdir' ? program : (command[0]?.value ?? ''),
    args: command.slice(1),
  };
}

export function analyzeSubcommand(command: SimpleCommand): Subcommand {
  const { inner: words, isFullyTransparent } = unwrapCommand(command.words);
  const program = words[0]?.value ?? '';
  const setsVariables = !command.assignments.every(isSafeAssignment);
  const effect = findKnownEffect(program, words);
  const isHiddenByAssignment = command.assignments.length > 0 && data.hiddenByAnyAssignment.includes(program);
  const isEffectVisible = !setsVariables && !isHiddenByAssignment && (isFullyTransparent || effect === 'edits');
  const isOnlyAssignments = words.length === 0 && command.assignments.length > 0;
  const { name, args } = getFileCommand(words);
  const layers = getWrapperLayers(command.words);
  const hasOneCandidate = layers.length === 1 && UNQUOTED_COMMAND.test(command.text);
  const allowCandidates = hasOneCandidate ? [command.text] : getAllowCandidates(command, words);
  const form = { isReadOnly: effect === 'reads', isWrapped: layers.length > 1 || command.assignments.length > 0 };
  return {
    text: command.text,
    source: command.source,
    words,
    program,
    allowCandidates,
    denyCandidates: hasOneCandidate ? allowCandidates : getDenyCandidates(command, layers),
    setsVariables,
    isNested: command.isNested,
    knownEffect: isOnlyAssignments ? 'reads' : isEffectVisible ? effect : undefined,
    files: [...getArgumentFileUses(name, args, form), ...getRedirectFileUses(command.redirects)],
    isXargsReader: program === 'xargs' && findFileProgram(layers.at(-1)?.[0]?.value ?? '') !== undefined,
    removalTargets: getRemovalTargets(name, args),
    unanalyzableReason: findUnanalyzableReason(program, words),
    restriction: findFileProgram(name)?.copies && args.some(isOption) ? OPTIONS_HIDE_FILES : undefined,
  };
}
