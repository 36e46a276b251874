import type { Severity } from '../config/severity.ts';
import type { Evaluation } from '../engine/decision.ts';
import type { Rule } from '../engine/rule.ts';
import type { Verdict } from '../engine/verdict.ts';
import type { TextEdit } from '../syntax/diagnostic.ts';
import type { Span } from '../syntax/span.ts';

/** One hazard, rule, setting or agent that a check reports. It holds no text: see `MessageTemplate`. */
export interface Occurrence {
  messageId: string;
  /** Occurrences of one `messageId` form one problem, or one for each distinct `groupKey`. */
  groupKey?: unknown;
  /** Identifies it within its check and file. It is part of the baseline fingerprint, so released values never change. */
  subject: string;
  severity: Severity;
  /** Absent for something that is missing from the project's settings. */
  span?: Span;
  /** Other locations involved, such as the rule that shadows this one. */
  related?: readonly Span[];
  /** The edits of a remediation that has one right answer. `fix` applies them if no verdict becomes more permissive. */
  fix?: readonly TextEdit[];
  witness?: Evaluation;
  /** The values that an ignore entry can name. */
  rule?: Rule;
  agent?: string;
  hazard?: string;
  /** Values such as the unblocked calls. A baseline entry stops covering the occurrence when they grow. */
  affectedValues?: readonly string[];
  /** Set by the gate when the baseline has it, but in a less severe state. */
  regression?: Regression;
}

/** How an occurrence is worse than its baseline entry. */
export type Regression =
  | { code: 'severity'; before: Severity; after: Severity }
  | { code: 'verdict'; before: Verdict; after: Verdict }
  | { code: 'without-bypass' | 'credential' }
  | { code: 'count'; count: number }
  | { code: 'extent'; addedValues: string[] };

/** The occurrences of one check that share a cause. In a report it is a finding. */
export interface Problem {
  /** The id of its check. */
  check: string;
  items: Occurrence[];
}
