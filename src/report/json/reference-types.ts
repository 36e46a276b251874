import type { Severity } from '../../config/severity.ts';
import type { Requirement } from '../../config/types.ts';

export interface CheckPage {
  kind: 'check';
  id: string;
  title: string;
  threat: string;
  remedy: string;
  /** File contents by path: `bad` triggers the check, and `good` does not. */
  example: Record<'bad' | 'good', Record<string, string>>;
}

/** Calls are in the syntax that `explain` accepts. */
export interface HazardPage {
  kind: 'hazard';
  id: string;
  title: string;
  group: string;
  severity: Severity;
  required: Requirement;
  threat: string;
  spellings: string[];
  /** Rules that together block every call in `spellings`. */
  rules: { deny: readonly string[]; ask: readonly string[] };
  /** Benign calls that `rules` do not block. */
  neighbours: string[];
  /** Calls that no rule can block. */
  escapes: string[];
}

export interface Reference {
  checks: CheckPage[];
  hazards: HazardPage[];
}
