import type { Call } from '../syntax/call.ts';
import type { ShellSyntaxCode } from '../syntax/shell/script.ts';
import type { Agent } from './agent.ts';
import type { Mode } from './modes.ts';
import type { Rule } from './rule.ts';
import type { Verdict } from './verdict.ts';

/** Why an agent lacks a tool, or cannot launch. */
export type UnavailableCode =
  | 'tool-denied'
  | 'launch-denied'
  | 'launch-not-permitted'
  | 'no-existing-tool'
  | 'tool-disabled'
  | 'unknown-tool'
  | 'unknown-mcp-server'
  | 'not-in-tools'
  | 'in-disallowed-tools'
  | 'not-for-subagents'
  | 'search-replaced-by-bash'
  | 'outside-writes-blocked'
  | 'prompts-disabled';

/** Why Claude Code approves a call without a rule. */
export type ApprovalCode =
  | 'no-approval-needed'
  | 'read-only-command'
  | 'empty-command'
  | 'project-read'
  | 'mode-reads-anywhere'
  | 'mode-accepts-edits'
  | 'internal-file'
  | 'preapproved-site'
  | 'skill-without-grants'
  | 'hook-approves'
  | 'hook-answers-prompt'
  | 'sandbox-auto-allow';

/** The built-in check that restricts a call, even where an allow rule matches. */
export type SafetyCode =
  | ShellSyntaxCode
  | 'interactive-tool'
  | 'plan-mode-edit'
  | 'plan-mode-mcp'
  | 'outside-read-blocked'
  | 'outside-write-blocked'
  | 'unverifiable-read'
  | 'ambiguous-windows-name'
  | 'protected-path'
  | 'symlink-leaves-project'
  | 'outside-read'
  | 'outside-write'
  | 'output-redirect'
  | 'expandable-path'
  | 'unresolved-write-target'
  | 'parent-after-symlink'
  | 'wildcard-write'
  | 'options-hide-files'
  | 'files-after-cd'
  | 'repeated-cd'
  | 'git-after-cd'
  | 'cd-operands'
  | 'creates-git-directory'
  | 'subshell'
  | 'background'
  | 'critical-path'
  | 'leaves-sandbox'
  | 'denied-domain'
  | 'runs-commands'
  | 'wildcard-option'
  | 'unresolved-argument'
  | 'process-environment'
  | 'find-action'
  | 'awk-command'
  | 'jq-file'
  | 'xargs-find'
  | 'env-option'
  | 'time-option'
  | 'shell-variable-option';

export type Reason = {
  rule?: Rule;
  /** The path or word that the reason is about. */
  subject?: string;
} & (
  | { kind: 'unavailable'; code: UnavailableCode }
  | { kind: 'rule'; code: 'rule' | 'edit-implies-read'; rule: Rule }
  | { kind: 'safety'; code: SafetyCode }
  | { kind: 'built-in'; code: ApprovalCode }
  | { kind: 'unmatched'; code: 'unmatched' }
);

export interface Decision {
  verdict: Verdict;
  reason: Reason;
  /** Every rule that matched. `traceDecision` says why each one won or lost. */
  matchedRules: readonly Rule[];
  /** For a shell call, the decision on each simple command. */
  subcommands?: readonly SubcommandDecision[];
}

export interface SubcommandDecision extends Omit<Decision, 'subcommands'> {
  command: string;
}

/** The arguments of one `decide()` call, and its result. In a report it is a witness. */
export interface Evaluation {
  agent: Agent;
  /** The main conversation's mode. */
  mode: Mode;
  call: Call;
  decision: Decision;
  /** The agents that delegate to `agent`, outermost first. */
  via?: readonly Agent[];
  /** A skill that must be active. */
  skill?: string;
}
