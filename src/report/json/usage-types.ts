import type { Severity } from '../../config/severity.ts';
import type { Mode } from '../../engine/modes.ts';
import type { Verdict } from '../../engine/verdict.ts';
import type { Call } from '../../syntax/call.ts';
import type { Location } from '../../syntax/span.ts';

export interface UsageRule {
  text: string;
  location: Location;
}

/** The prompts of one command or tool that have the same cause. */
export interface PromptGroup {
  name: string;
  tool: string;
  prompts: number;
  /** With the proposals. */
  promptsAfter: number;
  /** How many of `promptsAfter` the sandbox would end, with `autoAllowBashIfSandboxed`. */
  sandboxPrompts: number;
  reasonCode: string;
  reason: string;
  /** False if a built-in check or an ask rule prompts, whatever prefix rule is added. */
  canRuleEnd: boolean;
  /** What would end them, other than an allow rule and the sandbox. */
  remedy?: string;
  example: Call;
}

export interface HeldBackRule {
  rule: string;
  /** The remaining prompts that include this command. */
  prompts: number;
  reasonCode: string;
  reason: string;
}

export interface HazardCall {
  call: Call;
  time?: string;
  agent: string;
  mode: Mode;
  /** What stood before the call. `rule` is an allow rule, a deny rule or a hook. */
  gate: 'person' | 'rule' | 'classifier' | 'nothing';
  /** The transcript has no decision, so `gate` follows from today's settings. */
  isInferred: boolean;
  outcome: 'ran' | 'refused' | 'unknown';
}

export interface HazardUsage {
  hazard: string;
  title: string;
  severity: Severity;
  count: number;
  gates: Record<HazardCall['gate'], number>;
  /** The latest 20, newest first. */
  calls: HazardCall[];
}

/** The past calls that a change would stop. */
export interface ChangeCost {
  change: 'claude-args' | 'suggest';
  asked: number;
  refused: number;
  causes: { verdict: Verdict; count: number; reason: string; example: Call }[];
}

export interface UsageDisagreement {
  call: Call;
  recorded: Verdict;
  predicted: Verdict;
  /** The reason for `predicted`. */
  reason: string;
  /** The Claude Code version that recorded it. */
  version?: string;
  count: number;
  /** A rule or a setting that has changed since the call would explain it. */
  isExplainedBySettings: boolean;
}

/** The result of `perm-audit usage`. A call's subject is masked, and truncated to its first line. */
export interface Usage {
  schemaVersion: 1;
  claudeCodeVersion: string;
  transcripts: { directories: string[]; files: number; bytes: number; from?: string; to?: string };
  /** The mode that replaced the recorded ones. */
  mode?: Mode;
  calls: number;
  /** The calls that prompt under today's settings. */
  prompts: number;
  /** The calls that prompt with the proposals. */
  promptsAfter: number;
  /** The calls that go to auto mode's classifier. */
  classifierCalls: number;
  promptGroups: PromptGroup[];
  /** A prompt that needs two rules counts for both. */
  proposals: { rule: string; prompts: number }[];
  heldBack: HeldBackRule[];
  /** The allow rules that match no call of the period. */
  unusedRules: UsageRule[];
  /** Without `coveredBy`, Claude Code approves the command by itself. */
  needlessRules: (UsageRule & { coveredBy?: string })[];
  /** One-off approvals, by the safe rule that would replace them. */
  replaceableRules: { rule: string; replaces: UsageRule[] }[];
  hazardCalls: HazardUsage[];
  costs: ChangeCost[];
  /** The calls whose transcript has Claude Code's own decision, and how many of those differ from the model's. */
  comparedCalls: number;
  differingCalls: number;
  /** At most 200 distinct calls. */
  disagreements: UsageDisagreement[];
  skipped: {
    /** Truncated lines, and others that are not a JSON object. */
    malformedRecords: number;
    oversizedRecords: number;
    /** Records of any type, known or not, without a call, a result or a mode. */
    otherRecords: number;
    invalidCalls: number;
    repeatedCalls: number;
    otherProjectCalls: number;
    earlierCalls: number;
  };
  /** The change to the settings file. `blocker` says why rules in that file would have no effect. */
  change: { file: string; added: string[]; removed: string[]; blocker?: string };
  written: boolean;
  notExamined: { file: string; reason: string }[];
}
