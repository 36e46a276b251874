import type { Location } from '../../syntax/span.ts';

/** One machine-applicable fix. */
export interface FixDescription {
  check: string;
  /** One sentence on what is wrong. */
  note: string;
  location: Location;
  /** A clause on why `--write` does not apply it. */
  withheld?: string;
}

export interface Patch {
  file: string;
  remedies: FixDescription[];
  /** A unified diff, with credentials masked. */
  diff: string;
}

export interface Fix {
  schemaVersion: 1;
  /** Whether the safe patches were applied. */
  written: boolean;
  /** They make no verdict more permissive. */
  safe: Patch[];
  /** They are never applied. Each is relative to its file with the safe patch applied. */
  withheld: Patch[];
}
