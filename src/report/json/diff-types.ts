import type { Severity, Threshold } from '../../config/severity.ts';
import type { Mode } from '../../engine/modes.ts';
import type { Verdict } from '../../engine/verdict.ts';
import type { Location } from '../../syntax/span.ts';
import type { NotExamined } from '../../workspace/types.ts';
import type { Excerpt, Witness } from './finding-types.ts';

export type ChangeKind =
  | 'file'
  | 'rule'
  | 'setting'
  | 'start-mode'
  | 'agent'
  | 'hook'
  | 'mcp-server'
  | 'script'
  | 'plugin'
  | 'skill'
  | 'policy'
  | 'baseline';

export interface Change {
  kind: ChangeKind;
  /** A sentence. */
  message: string;
  location?: Location;
  excerpt?: Excerpt;
  /** The change deletes text, so `location` is in the base revision. */
  removed?: true;
}

/** Capabilities that some agents gain. */
export interface Effect {
  /** A sentence. */
  message: string;
  agents: string[];
  /** Hazard ids. */
  hazards: string[];
  /** The new verdict, in each mode where it is more permissive. */
  verdicts: Partial<Record<Mode, Verdict>>;
  witness: Witness;
  /** The verdict of the witness's call in the base revision; for a new agent, that of `main`. */
  was: Verdict;
  /** The mode of `was`, if it is not that of `witness`: the former start mode. */
  wasMode?: Mode;
  /** A sentence on why the witness gets its verdict. */
  reason: string;
}

/** A change that is not known to be harmless. */
export interface Escalation {
  severity: Severity;
  /** A sentence on its worst effect. */
  summary: string;
  cause: Change;
  /** The start directory of the sessions that it affects, if that is a nested one. Witnesses replay there. */
  directory?: string;
  /** The id of the run that it affects. Witnesses replay with `--invocation`. */
  invocation?: string;
  /** The skill that must be active for the witnesses to replay. */
  skill?: string;
  /** The sources with which the witnesses replay, if personal or managed settings hide the widening. */
  sources?: ['project'];
  /** The worst first. It is empty if no call can show the widening, as for a hook. */
  effects: Effect[];
}

/** The semantic changes since a git revision. */
export interface Diff {
  schemaVersion: 1;
  ref: string;
  commit: string;
  /** No entry of `loosened` or `weakened` reaches `failOn`, or those that do are `accepted`. */
  passed: boolean;
  failOn: Threshold;
  /** Identifies the changes that reach `failOn`. Absent if there are none. */
  digest?: string;
  /** The `accept` option names `digest`. */
  accepted: boolean;
  /** The most severe first. */
  loosened: Escalation[];
  /** Relaxations of the config or the baseline. */
  weakened: (Change & { severity: Severity })[];
  /** The hazards on which some agent's verdict is stricter. */
  tightened: { id: string; title: string }[];
  /** The changes that are known to be harmless. */
  changes: Change[];
  notExamined: NotExamined[];
}
