import type { Severity } from '../../config/severity.ts';
import type { Mode } from '../../engine/modes.ts';
import type { Verdict } from '../../engine/verdict.ts';
import type { Call } from '../../syntax/call.ts';
import type { Location } from '../../syntax/span.ts';

/** A call that demonstrates a finding, with its verdict. */
export interface Witness extends Call {
  agent: string;
  mode: Mode;
  verdict: Verdict;
  /** The agents that delegate to `agent`, the outermost first. */
  via?: string[];
  /** A skill that must be active. */
  skill?: string;
}

/** A source line, truncated if it is long. The highlighted span is `text.slice(start, start + length)`. */
export interface Excerpt {
  text: string;
  start: number;
  length: number;
}

export interface FindingItem {
  subject: string;
  /** The name to display, if `subject` is an id. */
  label?: string;
  /** Stays the same when files are reformatted or reordered. */
  fingerprint: string;
  severity: Severity;
  note: string;
  remedy?: string;
  /** `perm-audit fix` shows an edit for it. */
  fixable?: true;
  location: Location;
  /** The file of `location` does not exist: it is the file to create. */
  missingFile?: true;
  related?: Location[];
  excerpt?: Excerpt;
  witness?: Witness;
}

export interface Finding {
  check: string;
  title: string;
  /** That of the most severe item. */
  severity: Severity;
  message: string;
  remedy: string;
  /** `perm-audit suggest --write` resolves it. */
  resolvedBySuggest?: true;
  /** The location of each item. The first is the one to edit. */
  locations: Location[];
  /** That of the most severe item. */
  witness?: Witness;
  /** In descending severity. */
  items: FindingItem[];
}

export interface IgnoredItem extends FindingItem {
  check: string;
  by: 'ignore' | 'baseline';
  reason?: string;
}
