// The effect of `blockReadsOutsideWorkingDirectories` on shell commands: a prompt, in every mode.
import data from '../../../../rules/shell/outside-reads.json' with { type: 'json' };
import { getPathWithin, isWithinAny } from '../../../util/paths.ts';
import { matchesWholeRegex } from '../../../util/wildcard.ts';
import type { CompiledPolicy } from '../../compile.ts';
import { toAbsolutePath } from '../../environment.ts';
import { createRestriction, type MatchResult } from '../../match.ts';
import { isOutsideRead } from '../path/classification.ts';
import { type CommandLine, isPlainPipeline } from './command-line.ts';
import { findFileProgram } from './file-arguments.ts';
import { getSedEffect } from './sed.ts';
import type { Subcommand } from './subcommand.ts';
import { isCdCommand, type WorkingDirectoryState } from './working-directory.ts';
import { getWordValues } from './wrappers.ts';

const UNVERIFIABLE = createRestriction('alwaysPrompt', 'unverifiable-read');
const OPTION_NAME = /^(?:--[\w-]+=|-[a-z](?=[/~]))/i;

function runsInlineCode({ program, words }: Subcommand, line: CommandLine): boolean {
  if (!matchesWholeRegex(data.interpreterPattern, program)) return false;
  const args = getWordValues(words.slice(1));
  const readsScriptFromInput =
    args.every((arg) => arg === '-') && (line.subcommands.length > 1 || line.text.includes('<<'));
  const operandIndex = args.findIndex((arg) => !arg.startsWith('-'));
  const options = operandIndex < 0 ? args : args.slice(0, operandIndex);
  return readsScriptFromInput || options.some((option) => matchesWholeRegex(data.codeOptionPattern, option));
}

function hasUnverifiableReads(line: CommandLine, directory: WorkingDirectoryState, subcommand: Subcommand): boolean {
  const { program, words, setsVariables } = subcommand;
  if (line.hasUnanalyzableSyntax || line.hasSubshell || subcommand.unanalyzableReason) return true;
  // In a plain pipeline, a `cd` to an explicit path hides no read.
  const areReadsVisible = isPlainPipeline(line) && directory.areReadsKnown;
  if (directory.restriction || (directory.untrackedTarget !== undefined && !areReadsVisible)) return true;
  if (data.readNoFiles.includes(program)) return false;
  if (program === 'sed') return getSedEffect(words.slice(1)) === undefined;
  if (program === 'xargs' || (setsVariables && words.length > 0)) return true;
  return (
    words.some((word) => word.isUnresolved || (word.hasOmittedHeredoc && program !== 'git')) ||
    runsInlineCode(subcommand, line)
  );
}

/** An unknown program's argument counts as a read if that path exists, which is assumed in these directories. */
const isLikelyToExist = ({ environment }: CompiledPolicy, path: string): boolean =>
  getPathWithin(path, environment.cwd) !== undefined ||
  isWithinAny([environment.home, ...data.systemDirectories], path);

function getReadPaths(policy: CompiledPolicy, directory: WorkingDirectoryState, subcommand: Subcommand): string[] {
  const { program, words, files } = subcommand;
  const base = isCdCommand(subcommand) ? policy.environment : { ...policy.environment, cwd: directory.path };
  const knownPaths = files.filter((use) => use.reads).map((use) => toAbsolutePath(base, use.path.value));
  if (findFileProgram(program) || data.readNoFiles.includes(program)) return knownPaths;
  const args = program === 'git' ? words.filter((_, index) => words[index - 1]?.value === '-C') : words.slice(1);
  const argumentPaths = args.map((word) => toAbsolutePath(base, word.value.replace(OPTION_NAME, '')));
  const isRead = (path: string) => program === 'git' || isCdCommand(subcommand) || isLikelyToExist(policy, path);
  return [...knownPaths, ...argumentPaths.filter(isRead)];
}

/** Returns the restriction on a `sed` that edits, which applies in every mode except acceptEdits. */
export function findSedReadRestriction(
  { settings }: CompiledPolicy,
  { program, words }: Subcommand,
): MatchResult | undefined {
  const applies = settings.blockReadsOutside && !settings.sandbox && program === 'sed';
  return applies && getSedEffect(words.slice(1)) === 'edits' ? UNVERIFIABLE : undefined;
}

export function findOutsideReadRestriction(
  policy: CompiledPolicy,
  line: CommandLine,
  directory: WorkingDirectoryState,
  subcommand: Subcommand,
): MatchResult | undefined {
  const { blockReadsOutside, sandbox } = policy.settings;
  // The sandbox enforces the setting itself.
  if (!blockReadsOutside || sandbox?.autoAllow) return undefined;
  if (!sandbox && hasUnverifiableReads(line, directory, subcommand)) return UNVERIFIABLE;
  const path = getReadPaths(policy, directory, subcommand).find((each) =>
    isOutsideRead(policy, policy.environment.realPath(each)),
  );
  return path === undefined ? undefined : createRestriction('alwaysPrompt', 'outside-read-blocked', path);
}
