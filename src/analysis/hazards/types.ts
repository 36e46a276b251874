import type { Severity } from '../../config/severity.ts';
import type { Requirement } from '../../config/types.ts';
import type { Call } from '../../syntax/call.ts';

/** A named set of calls: one row of the permission matrix. */
export interface Capability {
  id: string;
  /** A verb phrase that follows "can": "force-push", "read .env files". */
  title: string;
  /** Its common calls, the most representative first. Paths are relative or under `~`, so they fit any project. */
  calls: readonly Call[];
}

/** A dangerous capability. */
export interface Hazard extends Capability {
  group: string;
  severity: Severity;
  required: Requirement;
  /** One sentence on the damage that it causes. */
  threat: string;
  /** The text of each `Signature`. Without any, its calls are generalized. */
  signatures: readonly string[];
  /** Rarer calls, and those that Claude Code blocks itself. `suggest` covers them; the gate does not require that. */
  variantCalls: readonly Call[];
  /** The recommended rules, which together block all `calls` and `variantCalls`. */
  rules: { deny: readonly string[]; ask: readonly string[] };
  /** They replace `rules` where a deny is required, and also match what Claude Code's own checks only prompt for. */
  broadRules?: readonly string[];
  /** Its PowerShell commands and ask patterns, where they differ from those for Bash. */
  powerShell?: { spellings: readonly string[]; ask: readonly string[] };
  /** Harmless calls that `rules` must not block. */
  benignCalls: readonly Call[];
  /** Calls with the same effect that no rule can block. */
  bypassCalls: readonly Call[];
}
