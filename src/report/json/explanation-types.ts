import type { Mode } from '../../engine/modes.ts';
import type { RuleList } from '../../engine/rule.ts';
import type { Verdict } from '../../engine/verdict.ts';
import type { Call } from '../../syntax/call.ts';
import type { Location } from '../../syntax/span.ts';
import type { NotExamined } from '../../workspace/types.ts';
import type { SandboxExplanation } from './sandbox-types.ts';

export interface CitedRule {
  text: string;
  list: RuleList;
  location: Location;
}

/** A rule that did not decide. */
export interface AnnotatedRule extends CitedRule {
  /** A sentence on why it did not. */
  why: string;
}

export interface ExplainedVerdict {
  verdict: Verdict;
  /** A sentence. */
  reason: string;
  /** The rule that decided. */
  rule?: CitedRule;
}

/** The narrowest allow rules that together approve a call, or why none can. */
export interface Approval {
  /** Empty when no rule can approve the call. */
  rules: string[];
  /** A sentence. Always present when `rules` is empty. */
  note?: string;
  /** Present if `rules` would allow a hazard. */
  warning?: string;
}

/** The verdict that `agents` get in `modes`, for the same reasons. */
export interface Answer extends ExplainedVerdict {
  agents: string[];
  /** Modes of the main conversation. */
  modes: Mode[];
  /** The agents' own `permissionMode`, if it applies. */
  runsIn?: Mode;
  /** The subcommands of a compound command. */
  parts: (ExplainedVerdict & { command: string })[];
  /** Matching rules that are overridden, or ignored in these modes. */
  lost: AnnotatedRule[];
  /** A more permissive verdict through delegation. The last agent in `chain` makes the call. */
  delegated?: ExplainedVerdict & { chain: string[] };
  /** More permissive verdicts while all the skills or commands in `names` are active. */
  skills?: (ExplainedVerdict & { names: string[]; chain?: string[] })[];
  /** Hooks that run before the call, and can block or approve it. */
  hooks: { event: string; action: string; location: Location }[];
  /** Present for a call that needs approval, or is refused for lack of it. */
  approval?: Approval;
}

export interface Explanation {
  call: Call;
  /** The most permissive verdict in `answers`. */
  verdict: Verdict;
  /** The skill that is assumed to be active. */
  skill?: string;
  /** The mode that an interactive session starts in. */
  startMode: Mode;
  answers: Answer[];
  /** Inactive rules that would match. */
  discarded: AnnotatedRule[];
  /** The most similar deny or ask rule, and the most similar allow rule, that do not match. */
  nearest: AnnotatedRule[];
  /** Present if the sandbox is enabled and the call can run. */
  sandbox?: SandboxExplanation;
  /** Present with the `invocation` option: what is unknown about that run, and could change the answers. */
  notExamined?: NotExamined[];
  /** Present with the `expect` option. `unmet` holds indexes into `answers`. */
  expectation?: { verdicts: Verdict[]; met: boolean; unmet: number[] };
}

/** Who can do what a hazard names, in which mode, and by which call. */
export interface HazardExplanation extends Pick<Explanation, 'skill' | 'startMode' | 'expectation' | 'notExamined'> {
  /** The hazard's id. */
  hazard: string;
  title: string;
  /** The most permissive verdict in `answers`, including those through a delegate or a skill. */
  verdict: Verdict;
  /** The sandbox blocks every shell route to it, whatever the verdict. */
  contained: boolean;
  /** The number of calls that were decided for each agent and mode. */
  callCount: number;
  /** Each has the call with the most permissive verdict for its agents and modes. */
  answers: (Answer & { call: Call })[];
  /** Calls with the same effect that no rule can block. They are not part of `verdict`. */
  escapes: Call[];
}
