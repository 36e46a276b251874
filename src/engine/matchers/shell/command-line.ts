import powerShell from '../../../../rules/shell/powershell.json' with { type: 'json' };
import { parseShell } from '../../../syntax/shell/parse.ts';
import type { Script } from '../../../syntax/shell/script.ts';
import { createLiteralWord } from '../../../syntax/shell/words.ts';
import { unique } from '../../../util/collections.ts';
import type { CompiledPolicy } from '../../compile.ts';
import { createRestriction, type MatchResult } from '../../match.ts';
import { getPrefixedCandidates, type MatchCandidates } from './match-candidates.ts';
import { normalizePowerShell } from './pattern.ts';
import { isReadOnlyCommand } from './read-only.ts';
import { analyzeSubcommand, type Subcommand } from './subcommand.ts';
import { createsGitDirectory, isCdCommand } from './working-directory.ts';

/** The analysis of a command line, independent of the settings. */
export interface CommandLine
  extends Pick<Script, 'andChainLength' | 'pipeIndexes' | 'hasUnsupportedSyntax' | 'hasSubshell'> {
  text: string;
  subcommands: readonly Subcommand[];
  cdCommands: readonly Subcommand[];
  /** For exact rules on the whole line. Empty when the line is just its only subcommand. */
  wholeCandidates: MatchCandidates;
  /** The unsplit text, which Claude Code matches against deny and ask rules before it prompts. */
  rawCandidates: MatchCandidates;
  constructs: ReadonlySet<string>;
  /** Claude Code's parser gave up on it, so none of its files are checked. */
  hasUnanalyzableSyntax?: boolean;
  /** Its syntax or one of its subcommands is unanalyzable. */
  isUnanalyzable?: boolean;
  /** An exact allow rule can approve the whole line. */
  isApprovableAsWhole?: boolean;
  restriction?: MatchResult;
}

/** Whether the line has a pipe, and only one kind of operator or construct. */
export const isPlainPipeline = ({ pipeIndexes, constructs }: CommandLine): boolean =>
  pipeIndexes.length > 0 && constructs.size === 1;

/** In a line that assigns a shell variable, even by a loop, only a rule approves a read-only command. */
function withdrawReadOnlyApproval({ constructs }: Script, subcommands: Subcommand[]): Subcommand[] {
  const assignsVariable =
    constructs.has('For') || subcommands.some(({ words, setsVariables }) => setsVariables && words.length === 0);
  if (!assignsVariable) return subcommands;
  return subcommands.map((each) =>
    each.knownEffect === 'reads' && each.words.length > 0 ? { ...each, knownEffect: undefined } : each,
  );
}

function analyzeBashLine(text: string, home: string): CommandLine {
  const script = parseShell(text, home);
  const { normalizedText, pipeIndexes, hasSubshell } = script;
  const subcommands = withdrawReadOnlyApproval(script, script.commands.map(analyzeSubcommand));
  const hasUnanalyzableSyntax = script.unanalyzableReason !== undefined;
  const unanalyzableReason =
    script.unanalyzableReason ?? subcommands.find((each) => each.unanalyzableReason)?.unanalyzableReason;
  const reasonCode =
    unanalyzableReason ??
    (hasSubshell ? 'subshell' : script.ambiguityReason) ??
    (createsGitDirectory(subcommands) ? 'creates-git-directory' : undefined);
  const isSingleCommand = !reasonCode && subcommands.length === 1 && subcommands[0]?.allowCandidates[0] === text;

  const getWholeCandidates = () =>
    unanalyzableReason
      ? unique([text, hasUnanalyzableSyntax ? text : normalizedText])
      : [...getPrefixedCandidates(subcommands[0], text), normalizedText];
  const getRawCandidates = () =>
    subcommands
      .filter((each) => (each.words.length === 0 ? hasUnanalyzableSyntax : /\$[A-Za-z_]/.test(each.text)))
      .map((each) => (each.words.length === 0 ? each.source : each.text.replaceAll('"', '')));

  return {
    text,
    subcommands,
    cdCommands: subcommands.filter(isCdCommand),
    andChainLength: script.andChainLength,
    wholeCandidates: isSingleCommand ? [] : getWholeCandidates(),
    rawCandidates: isSingleCommand ? [] : unique([normalizedText, ...getRawCandidates()]),
    constructs: script.constructs,
    pipeIndexes,
    hasUnanalyzableSyntax,
    isUnanalyzable: unanalyzableReason !== undefined,
    hasUnsupportedSyntax: script.hasUnsupportedSyntax,
    hasSubshell,
    isApprovableAsWhole: unanalyzableReason !== undefined || (pipeIndexes.length === 0 && !hasSubshell),
    restriction: reasonCode && createRestriction('needsToolAllow', reasonCode),
  };
}

/** Analyzes a Bash command line. As Claude Code does, it first removes a `cd` to the start directory. */
export function analyzeCommandLine({ environment, parseCache }: CompiledPolicy, command: string): CommandLine {
  const text = command.includes('cd ') ? command.replace(`cd ${environment.cwd} && `, '') : command;
  const usesHome = text.includes('$HOME');
  // A key with a home directory starts with `$HOME`, which no other key contains.
  return parseCache.commandLines.getOrCompute(usesHome ? `$HOME=${environment.home}\0${text}` : text, () =>
    analyzeBashLine(text.trim(), usesHome ? environment.home : '~'),
  );
}

const POWERSHELL_QUOTE_OR_SEPARATOR = /('[^']*'|"[^"]*")|&&|[|;\n(){}]/g;

function analyzePowerShellCommand(text: string): Subcommand {
  const candidates = [normalizePowerShell(text)];
  const program = candidates[0]?.split(/[ \t]/, 1)[0] ?? '';
  const words = text.split(/\s+/).map((word) => createLiteralWord(word));
  const isReadOnly = !text.includes('>') && (powerShell.readOnly.includes(program) || isReadOnlyCommand(words));
  return {
    text,
    source: text,
    words,
    program,
    allowCandidates: candidates,
    denyCandidates: candidates,
    knownEffect: isReadOnly ? 'reads' : undefined,
    files: [],
    removalTargets: [],
  };
}

/** Implements only what the documentation states: each command is matched separately, ignoring case and aliases. */
export function analyzePowerShellLine(text: string): CommandLine {
  const commands = text.replace(POWERSHELL_QUOTE_OR_SEPARATOR, (_, quoted) => quoted ?? '\0').split('\0');
  const subcommands = commands.flatMap((command) => (command.trim() ? analyzePowerShellCommand(command.trim()) : []));
  const candidates = subcommands.length > 1 ? [normalizePowerShell(text.trim())] : [];
  return {
    text,
    subcommands,
    cdCommands: [],
    andChainLength: 0,
    pipeIndexes: [],
    wholeCandidates: candidates,
    rawCandidates: candidates,
    constructs: new Set(),
    isApprovableAsWhole: true,
  };
}
