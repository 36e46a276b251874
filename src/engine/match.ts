import type { ApprovalCode, Reason, SafetyCode } from './decision.ts';
import type { CommandLine } from './matchers/shell/command-line.ts';
import type { Subcommand } from './matchers/shell/subcommand.ts';
import type { EffectiveMode } from './modes.ts';
import type { Rule, RuleSet } from './rule.ts';

// What the matchers emit and `precedence.ts` resolves.

/** Levels in ascending precedence. When several results apply to a call, the highest level determines the verdict. */
export const LEVEL = {
  approved: 0,
  /** Overridden by a mode that accepts edits. */
  needsEditMode: 1,
  /** Overridden by a tool-level allow rule, but not by a pattern. */
  needsToolAllow: 2,
  /** Overridden by the sandbox and by bypassPermissions, but by no rule. */
  needsSandboxOrBypass: 3,
  /** Only a person can approve it, and the modes that use the classifier deny it. */
  criticalPath: 4,
  /** Only a person can approve it, in every mode. */
  alwaysPrompt: 5,
  deny: 6,
} as const;

/** An approval or a restriction. */
export interface MatchResult {
  level: (typeof LEVEL)[keyof typeof LEVEL];
  reason: Reason;
  /** The classifier cannot evaluate it, so the modes that use one prompt instead. */
  needsPerson?: boolean;
}

export const createApproval = (code: ApprovalCode): MatchResult => ({
  level: LEVEL.approved,
  reason: { kind: 'built-in', code },
});

export const createRestriction = (level: keyof typeof LEVEL, code: SafetyCode, subject?: string): MatchResult => ({
  level: LEVEL[level],
  reason: { kind: 'safety', code, subject },
});

const RULE_LEVELS = { deny: LEVEL.deny, ask: LEVEL.alwaysPrompt, allow: LEVEL.approved };

export const createRuleResult = (
  rule: Rule,
  code: Extract<Reason, { kind: 'rule' }>['code'] = 'rule',
  subject?: string,
): MatchResult => ({ level: RULE_LEVELS[rule.list], reason: { kind: 'rule', code, rule, subject } });

export const isRestriction = (result: MatchResult): boolean => result.level > LEVEL.approved;

/** Returns the result with the higher level, or `first` if they are equal. */
export const pickHigher = (first: MatchResult | undefined, second: MatchResult | undefined): MatchResult | undefined =>
  !first || (second && second.level > first.level) ? second : first;

/** The rules and built-in checks that apply to one subject: a path, URL, name or simple command. */
export interface Match {
  rules: RuleSet;
  /** The deny and ask rules that name a command exactly. */
  exactRules?: readonly Rule[];
  /** The built-in check that runs before allow rules. */
  runCheck?(mode: EffectiveMode): MatchResult | undefined;
  /** The built-in result when no rule decides. */
  getFallback?(mode: EffectiveMode): MatchResult | undefined;
}

export interface SubcommandMatch extends Match {
  subcommand: Subcommand;
  /** `rules`, and the path rules that match its files. */
  matchedRules: readonly Rule[];
  deletesCriticalPath: boolean;
}

export interface CommandLineMatch {
  line: CommandLine;
  subcommands: readonly SubcommandMatch[];
  /** The rules that name the whole line exactly. */
  wholeLine: Match;
  /** The deny and ask rules that match the unsplit line. Claude Code consults them only before some prompts. */
  rawLine: Match;
  /** The restriction that its `cd` commands cause. */
  directoryRestriction?: MatchResult;
  /** It sets `dangerouslyDisableSandbox`, and the settings permit that. */
  leavesSandbox: boolean;
  /** Whether the sandbox approves the line, given the subcommands that nothing else approves. */
  isSandboxApproved(restricted: readonly Subcommand[]): boolean;
}

/** Everything that applies to a call, independent of the mode. */
export interface MatchedCall {
  tool: string;
  /** The rules that match its tool name, or one of its parameters. */
  toolRules: RuleSet;
  subject: Match | CommandLineMatch;
  matchedRules: readonly Rule[];
}
