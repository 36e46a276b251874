import { TOOLS } from '../syntax/tools.ts';
import { unique } from '../util/collections.ts';
import type { CompiledPolicy } from './compile.ts';
import type { Decision, Reason } from './decision.ts';
import type { HookApproval } from './hooks.ts';
import { isRuleIgnoredInMode } from './ignored-rules.ts';
import {
  type CommandLineMatch,
  createApproval,
  createRestriction,
  createRuleResult,
  isRestriction,
  LEVEL,
  type Match,
  type MatchedCall,
  type MatchResult,
  pickHigher,
  type SubcommandMatch,
} from './match.ts';
import type { CommandLine } from './matchers/shell/command-line.ts';
import type { EffectiveMode } from './modes.ts';
import { NO_RULES, type Rule, type RuleSet } from './rule.ts';
import type { Verdict } from './verdict.ts';

// The only module that knows which rule or built-in check wins: deny, ask, built-in check, allow, built-in approval,
// then the mode. Claude Code's exceptions for shell commands are the named cases below.

const UNMATCHED: MatchResult = { level: LEVEL.needsToolAllow, reason: { kind: 'unmatched', code: 'unmatched' } };
const EDIT_MODE = createApproval('mode-accepts-edits');
const EMPTY_COMMAND = createApproval('empty-command');
const SANDBOXED = createApproval('sandbox-auto-allow');
const BACKGROUND = createRestriction('needsSandboxOrBypass', 'background');
const LEAVES_SANDBOX = createRestriction('needsSandboxOrBypass', 'leaves-sandbox');

/** Exact deny, exact ask, any other deny, any other ask: so an exact ask overrides a wildcard deny. */
function findRuleRestriction({ rules: { deny, ask }, exactRules = NO_RULES }: Match): MatchResult | undefined {
  const rule = exactRules.find(({ list }) => list === 'deny') ?? exactRules[0] ?? deny[0] ?? ask[0];
  return rule && createRuleResult(rule);
}

function findRuleApproval(policy: CompiledPolicy, mode: EffectiveMode, allowRules: readonly Rule[]) {
  const rule = allowRules.find((each) => !isRuleIgnoredInMode(policy, mode, each));
  return rule && createRuleResult(rule);
}

function resolveMatch(policy: CompiledPolicy, mode: EffectiveMode, match: Match): MatchResult {
  const early = pickHigher(findRuleRestriction(match), match.runCheck?.(mode));
  const isAcceptedEdit = early?.level === LEVEL.needsEditMode && mode.acceptsEdits;
  if (early && !isAcceptedEdit) return early;
  const approval = findRuleApproval(policy, mode, match.rules.allow);
  if (approval) return approval;
  const fallback = match.getFallback?.(mode);
  return fallback && isAcceptedEdit ? EDIT_MODE : (fallback ?? UNMATCHED);
}

/** Whether an unapproved subcommand triggers one of Claude Code's own checks, rather than just lacking a rule. */
const triggersBuiltInCheck = (mode: EffectiveMode, { subcommand, matchedRules }: SubcommandMatch): boolean =>
  subcommand.program === 'sed' ||
  (!mode.acceptsEdits &&
    subcommand.files.some((use) => use.writes) &&
    !matchedRules.some(({ tool }) => tool === 'Edit'));

/** Whether exactly one subcommand is restricted, and by more than the lack of a rule. */
function hasSingleRestriction(mode: EffectiveMode, match: CommandLineMatch, results: readonly MatchResult[]): boolean {
  const index = results.findIndex(isRestriction);
  if (index !== results.findLastIndex(isRestriction)) return false;
  return results[index] !== UNMATCHED || triggersBuiltInCheck(mode, match.subcommands[index] as SubcommandMatch);
}

/** Whether an exact allow rule for the whole `line` overrides one subcommand's restriction. */
function isOverriddenByExactAllow(
  { settings }: CompiledPolicy,
  line: CommandLine,
  { level, reason }: MatchResult,
  isOnlyRestriction: boolean,
): boolean {
  if (level === LEVEL.deny) return false;
  if (level >= LEVEL.criticalPath && (reason.kind === 'safety' || (settings.sandbox && !line.hasUnanalyzableSyntax))) {
    return false;
  }
  return !isOnlyRestriction || (line.restriction !== undefined && level !== LEVEL.needsSandboxOrBypass);
}

/** Whether a built-in check demands a prompt for some subcommand, which is more than that nothing approves it. */
const hasBuiltInPrompt = (mode: EffectiveMode, match: CommandLineMatch, results: readonly MatchResult[]): boolean =>
  match.subcommands.some((subcommandMatch, index) =>
    results[index] === UNMATCHED
      ? match.line.pipeIndexes.length > 0 || triggersBuiltInCheck(mode, subcommandMatch)
      : results[index]?.reason.kind === 'safety',
  );

/** The most informative approval is a rule's, then a mode's. */
const rankApproval = ({ reason }: MatchResult): number =>
  reason.rule ? 2 : reason.code === 'read-only-command' ? 0 : 1;

/** Combines the subcommands' `results` with the rules and checks on the whole line. */
function resolveCommandLine(
  policy: CompiledPolicy,
  mode: EffectiveMode,
  match: CommandLineMatch,
  results: readonly MatchResult[],
): MatchResult {
  const { line } = match;
  const rawRestriction = findRuleRestriction(match.rawLine);
  const wholeRestriction = pickHigher(findRuleRestriction(match.wholeLine), match.directoryRestriction);
  // With the sandbox enabled, the raw line is always consulted.
  const lineRestriction = policy.settings.sandbox ? pickHigher(wholeRestriction, rawRestriction) : wholeRestriction;
  const exactAllow = findRuleApproval(policy, mode, match.wholeLine.rules.allow);
  const isOnlyRestriction = exactAllow !== undefined && hasSingleRestriction(mode, match, results);

  let restriction = pickHigher(lineRestriction, exactAllow ? undefined : line.restriction);
  for (const result of results) {
    if (!isRestriction(result) || (exactAllow && isOverriddenByExactAllow(policy, line, result, isOnlyRestriction)))
      continue;
    restriction = pickHigher(restriction, result);
  }
  if (!restriction) {
    if (line.constructs.has('&')) return BACKGROUND;
    return (
      exactAllow ?? results.reduce((a, b) => (rankApproval(b) > rankApproval(a) ? b : a), results[0] ?? EMPTY_COMMAND)
    );
  }
  if (!rawRestriction || rawRestriction.level <= restriction.level) return restriction;
  const consultsRawLine = restriction.reason.rule
    ? line.hasUnanalyzableSyntax || match.subcommands.some((each) => each.deletesCriticalPath)
    : line.restriction || lineRestriction || hasBuiltInPrompt(mode, match, results);
  return consultsRawLine ? rawRestriction : restriction;
}

function getVerdict({ level, needsPerson }: MatchResult, mode: EffectiveMode): Verdict {
  if (level === LEVEL.approved) return 'allow';
  if (level === LEVEL.deny || (level === LEVEL.criticalPath && mode.usesClassifier)) return 'deny';
  return level >= LEVEL.criticalPath || (needsPerson && mode.usesClassifier) ? mode.promptVerdict : mode.defaultVerdict;
}

function toDecision(result: MatchResult, mode: EffectiveMode, matchedRules: readonly Rule[]): Decision {
  const verdict = getVerdict(result, mode);
  // bypassPermissions skips the restriction, so the mode is the reason.
  return {
    verdict,
    reason: verdict === 'allow' && isRestriction(result) ? UNMATCHED.reason : result.reason,
    matchedRules,
  };
}

function resolveShellCall(
  policy: CompiledPolicy,
  mode: EffectiveMode,
  call: MatchedCall,
  match: CommandLineMatch,
): Decision {
  const results = match.subcommands.map((each) => resolveMatch(policy, mode, each));
  const isSandboxed =
    policy.settings.sandbox !== undefined &&
    mode.mode !== 'plan' &&
    !mode.usesClassifier &&
    match.isSandboxApproved(
      match.subcommands
        .filter((_, index) => isRestriction(results[index] as MatchResult))
        .map((each) => each.subcommand),
    );

  /** Applies the two approvals that do not depend on the command: the sandbox's and a tool-level allow rule's. */
  function applyBlanketApprovals(original: MatchResult): MatchResult {
    // Outside the sandbox, only an allow rule for the command itself approves it.
    const isRevoked = match.leavesSandbox && original.level <= LEVEL.needsToolAllow && !original.reason.rule;
    const result = isRevoked ? LEAVES_SANDBOX : original;
    if (isSandboxed && result.level <= LEVEL.needsSandboxOrBypass) return SANDBOXED;
    const needsToolAllow = isRestriction(result) && result.level <= LEVEL.needsToolAllow;
    return (needsToolAllow && findRuleApproval(policy, mode, call.toolRules.allow)) || result;
  }

  const lineResult = applyBlanketApprovals(resolveCommandLine(policy, mode, match, results));
  const decision = toDecision(lineResult, mode, call.matchedRules);
  decision.subcommands = match.subcommands.map(({ subcommand, matchedRules }, index) => {
    const result = results.length === 1 ? lineResult : applyBlanketApprovals(results[index] as MatchResult);
    const { verdict, reason } = toDecision(result, mode, matchedRules);
    return { command: subcommand.text, verdict, reason, matchedRules };
  });
  return decision;
}

/** Returns the tool-level rules that `webFetchAllowRulesSkipAsk` leaves in force. */
function getEffectiveToolRules({ settings }: CompiledPolicy, { tool, toolRules, matchedRules }: MatchedCall): RuleSet {
  const skipsAsk =
    settings.fetchAllowSkipsAsk &&
    tool === 'WebFetch' &&
    matchedRules.some(({ list, source, specifier }) => list === 'allow' && source === 'managed' && specifier);
  return skipsAsk ? { ...toolRules, ask: toolRules.ask.filter(({ source }) => source !== 'managed') } : toolRules;
}

/** Decides a matched call in `mode`. */
export function resolveDecision(policy: CompiledPolicy, mode: EffectiveMode, call: MatchedCall): Decision {
  const { subject, toolRules, matchedRules } = call;
  const decision =
    'line' in subject
      ? resolveShellCall(policy, mode, call, subject)
      : toDecision(resolveMatch(policy, mode, subject), mode, matchedRules);
  const toolRestriction = findRuleRestriction({ rules: getEffectiveToolRules(policy, call) });
  if (!toolRestriction) return decision;
  // A tool-level ask rule turns no denial into a prompt. It overrides the sandbox only as Bash's rule on Monitor.
  const isFinal =
    decision.verdict === 'deny'
      ? decision.reason.kind !== 'unmatched'
      : decision.reason === SANDBOXED.reason &&
        !toolRules.ask.some(({ tool }) => tool === TOOLS.get(call.tool)?.ruleTool);
  if (isFinal && toolRestriction.level < LEVEL.deny) return decision;
  return { ...decision, ...toDecision(toolRestriction, mode, matchedRules) };
}

/** The built-in checks that a PreToolUse hook's approval does not lift. */
const CHECKS_AFTER_HOOKS: readonly Reason['code'][] = [
  'protected-path',
  'critical-path',
  'interactive-tool',
  'outside-read-blocked',
  'outside-write-blocked',
];

/** A PreToolUse hook replaces the mode, except plan. A PermissionRequest hook answers every prompt, an ask rule's too. */
export function applyHookApprovals(mode: EffectiveMode, decision: Decision, hooks: readonly HookApproval[]): Decision {
  const { verdict, reason } = decision;
  if (verdict === 'allow' || hooks.length === 0) return decision;
  const hasEvent = (name: HookApproval['event']) => hooks.some(({ event }) => event === name);
  const isLifted = mode.mode !== 'plan' && reason.kind !== 'rule' && !CHECKS_AFTER_HOOKS.includes(reason.code);
  const isApproved = isLifted && hasEvent('PreToolUse');
  if (!isApproved && !(verdict === 'ask' && hasEvent('PermissionRequest'))) return decision;
  const approval = createApproval(isApproved ? 'hook-approves' : 'hook-answers-prompt');
  // A hook decides the whole call, so the decisions on its subcommands do not apply.
  return { ...decision, ...toDecision(approval, mode, decision.matchedRules), subcommands: undefined };
}

/** What took precedence over a matching rule. */
export type OverrideCause =
  | 'same-list'
  | 'deny-rule'
  | 'ask-rule'
  | 'exact-ask-rule'
  | 'subcommand-ask-rule'
  | 'earlier-approval'
  | 'safety-check'
  | 'unapproved-subcommand';

export type RuleMatch = { rule: Rule } & (
  | { status: 'decisive' | 'ignored-in-mode' }
  | { status: 'overridden'; cause: OverrideCause; overriddenBy: Reason }
);

function getOverrideCause(rule: Rule, { verdict, reason, subcommands }: Decision): OverrideCause {
  const winningList = reason.rule?.list;
  if (winningList === rule.list) return 'same-list';
  if (winningList === 'deny') return 'deny-rule';
  if (winningList === 'ask' && rule.list === 'allow') return 'ask-rule';
  if (winningList === 'ask') {
    const matchesSubcommand = (each?: Rule) =>
      subcommands?.some(({ matchedRules }) => each && matchedRules.includes(each));
    return matchesSubcommand(reason.rule) && !matchesSubcommand(rule) ? 'subcommand-ask-rule' : 'exact-ask-rule';
  }
  if (verdict === 'allow') return 'earlier-approval';
  return reason.kind === 'safety' ? 'safety-check' : 'unapproved-subcommand';
}

/** Says for each matching rule whether it decided the call or one of its subcommands, and if not, why. */
export function traceDecision(policy: CompiledPolicy, mode: EffectiveMode, decision: Decision): RuleMatch[] {
  const { subcommands = [] } = decision;
  const decisions = subcommands.length > 1 ? [decision, ...subcommands] : [decision];
  const decisiveRules = new Set(decisions.map(({ reason }) => reason.rule));
  return unique(decision.matchedRules).map((rule): RuleMatch => {
    if (decisiveRules.has(rule)) return { rule, status: 'decisive' };
    if (isRuleIgnoredInMode(policy, mode, rule)) return { rule, status: 'ignored-in-mode' };
    const winner = decisions.findLast(({ matchedRules }) => matchedRules.includes(rule)) ?? decision;
    return { rule, status: 'overridden', cause: getOverrideCause(rule, winner), overriddenBy: winner.reason };
  });
}
