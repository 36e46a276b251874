import sandboxData from '../../rules/sandbox.json' with { type: 'json' };
import data from '../../rules/shell/restrictions.json' with { type: 'json' };
import type { Call } from '../syntax/call.ts';
import { defineQuery } from '../util/cache.ts';
import type { CompiledPolicy } from './compile.ts';
import type { CommandLine } from './matchers/shell/command-line.ts';
import { matchesCommand, parseCommandPattern } from './matchers/shell/pattern.ts';
import type { Subcommand } from './matchers/shell/subcommand.ts';
import { isAssignment, isSafeAssignment } from './matchers/shell/wrappers.ts';

const SUBSTITUTION = /\$\([^()]*\)/g;

const getExcludedPatterns = defineQuery(({ settings }: CompiledPolicy) =>
  (settings.sandbox?.excludedCommands ?? []).map(parseCommandPattern),
);

/** Returns the script of `bash -c SCRIPT`. */
export const getInlineScript = ({ program, words }: Subcommand): string | undefined =>
  data.shells.includes(program) && words[1]?.value === '-c' ? words[2]?.value : undefined;

function isExcluded(policy: CompiledPolicy, subcommand: Subcommand): boolean {
  const { allowCandidates, program, setsVariables, isNested, files, source, text } = subcommand;
  const hasRedirect = files.some((use) => use.isRedirect) || /[<>](?!&\d)/.test(source.slice(text.length));
  if (isNested || setsVariables || hasRedirect) return false;
  if (sandboxData.neverExcludedPrograms.includes(program) || getInlineScript(subcommand) !== undefined) return false;
  return getExcludedPatterns(policy).some((pattern) => allowCandidates.some((each) => matchesCommand(pattern, each)));
}

/** Any operand with `=` could set a variable, as it does after `env`. An interpreter's must look like an assignment. */
function canSetVariables({ setsVariables, program, words }: Subcommand): boolean {
  if (data.withNamedOperands.includes(program)) return setsVariables === true;
  const canAssign = data.interpreters.includes(program) ? isAssignment : (value: string) => /^(?!-).*=/s.test(value);
  return (
    setsVariables || words.some(({ value }) => canAssign(value.replace(SUBSTITUTION, '')) && !isSafeAssignment(value))
  );
}

/** What Claude Code requires of each top-level command in a line that it cannot analyze. */
function runsKnownProgram({ words: [name], text, unanalyzableReason }: Subcommand): boolean {
  if (!name) return !text.includes('$');
  if (name.isUnresolved || name.value.startsWith('[') || data.unverifiableInSandbox.includes(name.value)) return false;
  return !unanalyzableReason || data.unanalyzableWithVariable.includes(name.value);
}

const getPipelineStages = ({ subcommands, pipeIndexes }: CommandLine): Subcommand[][] =>
  [0, ...pipeIndexes].map((start, index) => subcommands.slice(start, pipeIndexes[index]));

/** Even in the sandbox, Claude Code must know which programs run, with which variables, and what `rm` deletes. */
function isVerifiable(line: CommandLine, restricted: readonly Subcommand[]): boolean {
  const { subcommands, cdCommands, constructs, hasUnanalyzableSyntax } = line;
  if (line.hasUnsupportedSyntax || constructs.has('For')) return false;
  const topLevel = subcommands.filter((each) => !each.isNested);
  if ((hasUnanalyzableSyntax || cdCommands.length > 0) && topLevel.some((each) => each.removalTargets.length > 0))
    return false;
  if (hasUnanalyzableSyntax)
    return !constructs.has('If') && !constructs.has('While') && topLevel.every(runsKnownProgram);
  if (subcommands.some(({ unanalyzableReason }) => unanalyzableReason && unanalyzableReason !== 'cd-operands'))
    return false;
  return getPipelineStages(line).every(
    (stage) =>
      !stage.some(canSetVariables) || (line.pipeIndexes.length > 0 && !stage.some((each) => restricted.includes(each))),
  );
}

/** Whether the sandbox is enabled and `excludedCommands` does not exempt all of `line`. */
export const isSubjectToSandbox = (
  policy: CompiledPolicy,
  { subcommands, hasSubshell, constructs }: CommandLine,
): boolean =>
  policy.settings.sandbox !== undefined &&
  (hasSubshell || constructs.has('If') || !subcommands.every((each) => isExcluded(policy, each)));

/** Whether a call asks to run outside the sandbox, and the settings permit that. */
export const isLeavingSandbox = (policy: CompiledPolicy, { input }: Call, line: CommandLine): boolean =>
  input.dangerouslyDisableSandbox === true &&
  policy.settings.sandbox?.allowUnsandboxed === true &&
  isSubjectToSandbox(policy, line);

/** Whether `autoAllowBashIfSandboxed` approves `line`. Nothing else approves the `restricted` subcommands. */
export const isApprovedBySandbox = (
  policy: CompiledPolicy,
  line: CommandLine,
  restricted: readonly Subcommand[],
): boolean =>
  policy.settings.sandbox?.autoAllow === true && isVerifiable(line, restricted) && isSubjectToSandbox(policy, line);
