import type { Hazard } from '../analysis/hazards/types.ts';
import type { Occurrence } from '../analysis/problem.ts';
import type { Severity } from '../config/severity.ts';
import type { Config } from '../config/types.ts';
import type { CompiledPolicy } from '../engine/compile.ts';
import type { Group } from '../util/collections.ts';
import type { Workspace } from '../workspace/types.ts';

export interface CheckContext {
  workspace: Workspace;
  policy: CompiledPolicy;
  config: Config;
  /** The built-in and the team's hazards, each with the requirement that the config gives it. */
  hazards: readonly Hazard[];
}

/** Files by their path in the project, or under `~`: text, or a JSON value. */
export type ExampleFiles = Record<string, unknown>;

/** Everything that other layers know about a check. No other file names its id. */
export interface CheckMeta {
  id: string;
  /** A few words: "Agent with every tool". */
  title: string;
  /** The lowest and the highest severity that it reports. */
  severityRange: readonly [lowest: Severity, highest: Severity];
  /** `threat`, `remediation` and `example` are its page in `perm-audit checks`. A test runs the example. */
  threat: string;
  remediation: string;
  example: { bad: ExampleFiles; good: ExampleFiles };
  /** Whether an occurrence may have a `fix`. `perm-audit fix` runs only these checks. */
  canFix?(context: CheckContext): boolean;
  /** Its notes quote the call of their witness, so a compact report omits the witness line. */
  isWitnessInNote?: boolean;
  /** Its summary names every occurrence, so a compact report prints it in place of their notes. */
  isSummaryExhaustive?: boolean;
  /** Its findings decide whether a repository is safe to open, so an untrusted directory's config cannot relax it. */
  affectsTrust?: boolean;
  /** Its subjects contain credentials, which a masked fingerprint does not identify. */
  hasCredentialSubjects?: boolean;
  /** Returns the fingerprint of another baseline entry that also covers the occurrence with this `fingerprint`. */
  getCoveringFingerprint?(fingerprint: string): string;
}

/** The text of one `messageId`. Sentences mark users' text with `formatInlineCode()`. */
export interface MessageTemplate<Item> {
  /** The finding's sentence, on the occurrences that no ignore entry or baseline covers, most severe first. */
  summary(items: Group<Item>, context: CheckContext): string;
  /** One sentence on what this occurrence causes. */
  note(item: Item, context: CheckContext): string;
  /** The finding's remediation, if it differs from `CheckMeta.remediation`. */
  remediation?(items: Group<Item>, context: CheckContext): string;
  /** What to write at this occurrence, if that says more than the finding's remediation. */
  advice?(item: Item, context: CheckContext): string | undefined;
  /** The name to display, if the subject is an internal id. A hazard's id is displayed as its title by default. */
  label?(item: Item): string | undefined;
  /** Whether `suggest --write` resolves the finding. Reports merge such findings under one remediation. */
  isResolvedBySuggest?(items: Group<Item>, context: CheckContext): boolean;
}

/** `Messages` maps each `messageId` to the fields that its occurrences add for their template. */
export type OccurrenceOf<Messages> = {
  [Id in keyof Messages]: Occurrence & { messageId: Id } & Messages[Id];
}[keyof Messages];

export interface Check<Messages = Record<string, unknown>> {
  meta: CheckMeta;
  messages: { [Id in keyof Messages]: MessageTemplate<Occurrence & Messages[Id]> };
  run(context: CheckContext): OccurrenceOf<Messages>[];
}
