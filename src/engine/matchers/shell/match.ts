import type { Call } from '../../../syntax/call.ts';
import { getRuleTool } from '../../../syntax/tools.ts';
import { unique } from '../../../util/collections.ts';
import type { CompiledPolicy } from '../../compile.ts';
import {
  type CommandLineMatch,
  createApproval,
  createRestriction,
  LEVEL,
  type Match,
  pickHigher,
  type SubcommandMatch,
} from '../../match.ts';
import {
  EMPTY_RULE_SET,
  flattenRuleSet,
  getCommandPattern,
  mapRuleLists,
  NO_RULES,
  type Rule,
  type RuleList,
  type RuleSet,
} from '../../rule.ts';
import { isApprovedBySandbox, isLeavingSandbox } from '../../sandbox.ts';
import { analyzeCommandLine, analyzePowerShellLine, type CommandLine, isPlainPipeline } from './command-line.ts';
import { findCriticalPath } from './critical-paths.ts';
import { findFileRestriction } from './file-restrictions.ts';
import { getPrefixedCandidates, type MatchCandidates } from './match-candidates.ts';
import { findOutsideReadRestriction, findSedReadRestriction } from './outside-reads.ts';
import { matchesExactly } from './pattern.ts';
import type { Subcommand } from './subcommand.ts';
import { getWorkingDirectoryState, isCdCommand, type WorkingDirectoryState } from './working-directory.ts';

interface MatchContext {
  policy: CompiledPolicy;
  /** The tool whose rules apply: Bash or PowerShell. */
  tool: string;
  line: CommandLine;
  directory: WorkingDirectoryState;
}

const READ_ONLY = createApproval('read-only-command');
const ACCEPTED_EDIT = createApproval('mode-accepts-edits');
const NO_MATCH: Match = { rules: EMPTY_RULE_SET };

function matchRules({ policy, tool }: MatchContext, list: RuleList, candidates: MatchCandidates): readonly Rule[] {
  let rules = NO_RULES;
  for (const text of candidates) {
    const matching = policy.indexes[list].matchCommand(tool, text);
    if (matching.length > 0) rules = rules.length === 0 ? matching : unique([...rules, ...matching]);
  }
  return rules;
}

const filterExactRules = (rules: readonly Rule[], candidates: MatchCandidates): readonly Rule[] =>
  rules.length === 0
    ? rules
    : rules.filter((rule) => candidates.some((text) => matchesExactly(getCommandPattern(rule), text)));

const matchExactRules = (context: MatchContext, list: RuleList, candidates: MatchCandidates): readonly Rule[] =>
  filterExactRules(matchRules(context, list, candidates), candidates);

/** Returns the highest restriction on a subcommand's files, and appends the path rules that match to `matchedRules`. */
function findFilesRestriction({ policy, line, directory }: MatchContext, subcommand: Subcommand, matchedRules: Rule[]) {
  // The target of a `cd` is relative to the start directory, whatever it does to the other commands.
  const base = isCdCommand(subcommand) ? { path: policy.environment.cwd } : directory;
  // These end Claude Code's checks before it looks for protected paths.
  const skipsProtectedPaths = line.hasSubshell || subcommand.restriction || directory.restriction;
  let { restriction } = subcommand;
  for (const use of line.hasUnanalyzableSyntax ? [] : subcommand.files) {
    const next = findFileRestriction(policy, base, use, matchedRules);
    if (!(skipsProtectedPaths && next?.level === LEVEL.needsSandboxOrBypass))
      restriction = pickHigher(restriction, next);
  }
  const critical = findCriticalPath(policy.environment, directory, subcommand.removalTargets);
  if (critical)
    restriction = pickHigher(restriction, createRestriction('criticalPath', 'critical-path', critical.text));
  return pickHigher(restriction, findOutsideReadRestriction(policy, line, directory, subcommand));
}

function matchAllowRules(context: MatchContext, subcommand: Subcommand, isUnsafeXargs: boolean): readonly Rule[] {
  const { allowCandidates, source, text } = subcommand;
  const rules = matchRules(context, 'allow', isUnsafeXargs ? allowCandidates.slice(0, 1) : allowCandidates);
  // Each stage of a plain pipeline is a line of its own, which an exact rule can name with its redirects.
  const isStageWithRedirects = isPlainPipeline(context.line) && source !== text;
  return isStageWithRedirects
    ? [...rules, ...matchExactRules(context, 'allow', getPrefixedCandidates(subcommand, source))]
    : rules;
}

function matchSubcommand(context: MatchContext, subcommand: Subcommand): SubcommandMatch {
  const { policy, line } = context;
  const { denyCandidates } = subcommand;
  // `xargs` could pass a reader one of the files that a Read rule restricts.
  const isUnsafeXargs =
    subcommand.isXargsReader === true &&
    (policy.indexes.deny.hasSpecifierRules('Read') || policy.indexes.ask.hasSpecifierRules('Read'));
  const rules = {
    deny: matchRules(context, 'deny', denyCandidates),
    ask: matchRules(context, 'ask', denyCandidates),
    allow: matchAllowRules(context, subcommand, isUnsafeXargs),
  };
  const matchedRules = flattenRuleSet(rules);
  const restriction = findFilesRestriction(context, subcommand, matchedRules);
  const sedRestriction = findSedReadRestriction(policy, subcommand);
  const effect = isUnsafeXargs ? undefined : subcommand.knownEffect;
  // In a line that Claude Code cannot split, no ask rule is an exact match for a denied subcommand.
  const hidesExactAsk = rules.deny.length > 0 && (line.isUnanalyzable || line.hasSubshell);
  return {
    subcommand,
    rules,
    exactRules: filterExactRules(
      hidesExactAsk || rules.ask.length === 0 ? rules.deny : rules.deny.concat(rules.ask),
      denyCandidates,
    ),
    matchedRules,
    deletesCriticalPath: restriction?.level === LEVEL.criticalPath,
    runCheck: ({ mode }) => (mode === 'acceptEdits' ? restriction : pickHigher(restriction, sedRestriction)),
    getFallback: ({ acceptsEdits }) =>
      effect === 'reads' ? READ_ONLY : effect && acceptsEdits ? ACCEPTED_EDIT : undefined,
  };
}

function matchWholeLine(context: MatchContext): RuleSet {
  const { wholeCandidates, restriction, isUnanalyzable } = context.line;
  return {
    deny: matchExactRules(context, 'deny', wholeCandidates),
    ask: restriction ? matchExactRules(context, 'ask', wholeCandidates) : NO_RULES,
    allow: matchExactRules(context, 'allow', wholeCandidates).filter(
      (rule) => !isUnanalyzable || getCommandPattern(rule).kind === 'exact',
    ),
  };
}

function matchRawLine(context: MatchContext): Match {
  const { rawCandidates } = context.line;
  const rules = mapRuleLists((list) => (list === 'allow' ? NO_RULES : matchRules(context, list, rawCandidates)));
  return { rules, exactRules: filterExactRules(flattenRuleSet(rules), rawCandidates) };
}

/** Matches a Bash, Monitor or PowerShell call. */
export function matchShellCall(
  policy: CompiledPolicy,
  call: Call,
): { match: CommandLineMatch; matchedRules: readonly Rule[] } {
  const command = String(call.input.command ?? '');
  const tool = getRuleTool(call.tool);
  const isBash = tool === 'Bash';
  const line = isBash ? analyzeCommandLine(policy, command) : analyzePowerShellLine(command);
  const context = { policy, tool, line, directory: getWorkingDirectoryState(policy, line) };
  const effective =
    line.cdCommands.length === 0
      ? line.subcommands
      : line.subcommands.filter(({ text }) => text !== `cd ${policy.environment.cwd}`);
  const subcommands = effective.map((subcommand) => matchSubcommand(context, subcommand));
  const leavesSandbox = isBash && isLeavingSandbox(policy, call, line);
  const match: CommandLineMatch = {
    line,
    subcommands,
    wholeLine: NO_MATCH,
    rawLine: NO_MATCH,
    directoryRestriction: undefined,
    leavesSandbox,
    isSandboxApproved: (restricted) => isBash && !leavesSandbox && isApprovedBySandbox(policy, line, restricted),
  };
  if (subcommands[0] && subcommands.length === 1 && line.wholeCandidates.length === 0) {
    return { match, matchedRules: subcommands[0].matchedRules };
  }

  const wholeRules = matchWholeLine(context);
  match.wholeLine = {
    rules: line.isApprovableAsWhole ? wholeRules : { ...wholeRules, allow: NO_RULES },
    exactRules: [...wholeRules.deny, ...wholeRules.ask],
  };
  match.rawLine = matchRawLine(context);
  if (!line.isUnanalyzable) match.directoryRestriction = context.directory.restriction;
  const lineRules = [wholeRules, match.rawLine.rules].flatMap(flattenRuleSet);
  return { match, matchedRules: unique([...lineRules, ...subcommands.flatMap((each) => each.matchedRules)]) };
}
