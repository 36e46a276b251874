import data from '../../../../rules/shell/restrictions.json' with { type: 'json' };
import type { CompiledPolicy } from '../../compile.ts';
import { toAbsolutePath } from '../../environment.ts';
import { createRestriction, type MatchResult } from '../../match.ts';
import { isInWorkingDirectory } from '../path/classification.ts';
import type { CommandLine } from './command-line.ts';
import type { Subcommand } from './subcommand.ts';

/** The directory in which the commands of a line run. */
export interface WorkingDirectoryState {
  /** The base of relative paths. */
  path: string;
  /** The target of a `cd` that Claude Code does not follow. */
  untrackedTarget?: string;
  /** Even so, every file that the line reads is in `path` or `untrackedTarget`. */
  areReadsKnown?: boolean;
  restriction?: MatchResult;
}

export const isCdCommand = ({ program }: Subcommand): boolean =>
  program === 'cd' || program === 'pushd' || program === 'popd';

const getCdTarget = ({ words }: Subcommand): string => words[1]?.value ?? '~';

/** A plain name is not explicit, because `CDPATH` could resolve it. */
const hasExplicitTarget = (cdCommand: Subcommand): boolean => /^(?:\/|\.\.?(?:\/|$))/.test(getCdTarget(cdCommand));

const EXPANDABLE_TEXT = /^["']?=|^["']~|[{$]/;

/** Whether it only reads, with no wildcard, no text that a shell could expand and no quoted `cd` target. */
const isLiteralRead = (subcommand: Subcommand): boolean =>
  subcommand.knownEffect === 'reads' &&
  !subcommand.words.some(
    (word) => word.hasGlob || EXPANDABLE_TEXT.test(word.text) || (isCdCommand(subcommand) && word.text !== word.value),
  );

const runsGit = ({ denyCandidates }: Subcommand): boolean =>
  denyCandidates.some((text) => /^git(?:[ \t]|$)/.test(text));

/** Whether a line runs git and writes files that would make git treat the directory as a repository and run its hooks. */
export const createsGitDirectory = (subcommands: readonly Subcommand[]): boolean =>
  subcommands.some(runsGit) &&
  subcommands.some(({ files }) =>
    files.some(({ path, writes }) => writes && data.gitFiles.includes(path.value.split('/', 1)[0] as string)),
  );

/** Claude Code splits a line at its pipes, and counts the `cd` commands of each stage. */
function hasRepeatedCd({ subcommands, pipeIndexes }: CommandLine, cdCommands: readonly Subcommand[]): boolean {
  let lastIndex = -1;
  return cdCommands.some((cdCommand) => {
    const previousIndex = lastIndex;
    lastIndex = subcommands.indexOf(cdCommand, previousIndex + 1);
    return previousIndex >= 0 && !pipeIndexes.some((pipeIndex) => previousIndex < pipeIndex && pipeIndex < lastIndex);
  });
}

function findCdRestriction(line: CommandLine, cdCommands: readonly Subcommand[]): MatchResult | undefined {
  if (hasRepeatedCd(line, cdCommands)) return createRestriction('needsToolAllow', 'repeated-cd');
  return line.subcommands.some(runsGit) ? createRestriction('needsToolAllow', 'git-after-cd') : undefined;
}

/** A `cd` to `cwd` still counts, unless the rest of the line is chained to it, or it is exactly `cd <cwd>` in a line without a pipe. */
const hasUntrackedNoOpCd = (
  { cdCommands, subcommands, andChainLength, pipeIndexes }: CommandLine,
  cwd: string,
): boolean =>
  cdCommands.some(
    (each) =>
      (each.text !== `cd ${cwd}` || pipeIndexes.length > 0) &&
      (each !== subcommands[0] || andChainLength < subcommands.length),
  );

export function getWorkingDirectoryState(policy: CompiledPolicy, line: CommandLine): WorkingDirectoryState {
  const { environment } = policy;
  const { cwd } = environment;
  if (line.cdCommands.length === 0) return { path: cwd };
  const resolveTarget = (cdCommand: Subcommand) => toAbsolutePath(environment, getCdTarget(cdCommand));
  const cdCommands = line.cdCommands.filter((each) => !(hasExplicitTarget(each) && resolveTarget(each) === cwd));
  const areReadsKnown = line.subcommands.every(isLiteralRead);
  const [firstCd] = cdCommands;
  if (!firstCd)
    return hasUntrackedNoOpCd(line, cwd) ? { path: cwd, untrackedTarget: cwd, areReadsKnown } : { path: cwd };

  const restriction = findCdRestriction(line, cdCommands);
  const target = resolveTarget(firstCd);
  if (firstCd !== line.subcommands[0] || !hasExplicitTarget(firstCd))
    return { path: cwd, untrackedTarget: target, restriction };
  // After any operator other than `&&`, the rest of the line runs even if `cd` fails.
  const isTracked =
    line.andChainLength >= line.subcommands.length && isInWorkingDirectory(policy, environment.realPath(target));
  return isTracked ? { path: target, restriction } : { path: cwd, untrackedTarget: target, areReadsKnown, restriction };
}
