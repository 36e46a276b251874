import type { Mode } from '../engine/modes.ts';
import type { Verdict } from '../engine/verdict.ts';
import type { Call } from '../syntax/call.ts';
import type { Located, SourceFile, Span } from '../syntax/span.ts';
import type { Severity } from './severity.ts';

export const CONFIG_FILE = '.perm-audit.json';
export const BASELINE_FILE = '.perm-audit-baseline.json';

/** A unit test for permissions. */
export interface Expectation {
  agent: string;
  call: Call;
  /** The expectation passes with any of these. */
  verdicts: readonly Verdict[];
  modes: readonly Mode[];
  /** The team's rationale. */
  reason?: string;
  span: Span;
}

export const IGNORE_FILTERS = ['rule', 'agent', 'hazard', 'file'] as const;
export type IgnoreFilter = (typeof IGNORE_FILTERS)[number];

export interface Ignore extends Partial<Record<IgnoreFilter, string>> {
  check: string;
  reason: string;
  /** The last day on which it applies, as YYYY-MM-DD. */
  until?: string;
  span: Span;
}

/** A value that the effective settings must have. */
export interface RequiredSetting {
  /** `path`, joined by dots. */
  key: string;
  path: readonly string[];
  value: unknown;
  span: Span;
}

export const ALLOWED_KINDS = ['mcpServers', 'marketplaces'] as const;
export type AllowedKind = (typeof ALLOWED_KINDS)[number];

/** The only names of one kind that a project may use. */
export interface AllowedList {
  kind: AllowedKind;
  names: Located<string>[];
  span: Span;
}

/** An entry that would loosen a floor, and so has no effect. */
export interface FloorOverride {
  kind: 'require' | 'hazards' | 'severity' | 'settings' | 'allowed' | 'ignore' | 'baseline';
  subject: string;
  span: Span;
  /** The label of the floor's file. */
  floor: string;
}

/** A team's `.perm-audit.json`. After `extendConfig`, it includes the entries of its floors. */
export interface Config {
  file?: SourceFile;
  require: Map<string, Requirement>;
  hazards: HazardData[];
  severity: Map<string, Severity | 'off'>;
  expect: Expectation[];
  ignore: Ignore[];
  settings: RequiredSetting[];
  allowed: AllowedList[];
  extends: Located<string>[];
  /** The ids that a config which extends this one may loosen. */
  overridable: Record<'check' | 'hazard', string[]>;
  /** The configs that it extends, directly or not. */
  floors: Config[];
  overrides: FloorOverride[];
  /** Every id that it refers to, with its location for `validateConfigIds`. */
  referencedIds: Record<'check' | 'hazard', Located<string>[]>;
}

export const createEmptyConfig = (): Config => ({
  require: new Map(),
  hazards: [],
  severity: new Map(),
  expect: [],
  ignore: [],
  settings: [],
  allowed: [],
  extends: [],
  overridable: { check: [], hazard: [] },
  floors: [],
  overrides: [],
  referencedIds: { check: [], hazard: [] },
});

export const listConfigFiles = (config: Config): SourceFile[] =>
  [config, ...config.floors].flatMap(({ file }) => file ?? []);

/** Returns the location of the config's first reference to the check or hazard `id`. */
export const findIdSpan = ({ referencedIds }: Config, kind: 'check' | 'hazard', id: string): Span | undefined =>
  referencedIds[kind].find(({ value }) => value === id)?.span;

/** Returns the names that every `allowed` list of `kind` has, or undefined if there is no such list. */
export function getAllowedNames({ allowed }: Config, kind: AllowedKind): Located<string>[] | undefined {
  const lists = allowed.filter((list) => list.kind === kind);
  return lists[0]?.names.filter(({ value }) => lists.every(({ names }) => names.some((name) => name.value === value)));
}

/** The recorded state of the occurrences that share a fingerprint. */
export interface BaselineEntry {
  severity: Severity;
  /** The most permissive verdict of their witnesses. */
  verdict?: Verdict;
  /** `verdict` occurs only in bypassPermissions mode. */
  bypassOnly?: boolean;
  /** The number of occurrences, if it exceeds 1. */
  count?: number;
  /** Their `affectedValues`. */
  extent?: string[];
  /** `salt:digest` of each credential that the fingerprint masks. */
  digests?: string[];
}

/** The occurrences that a team has accepted, by fingerprint. */
export type Baseline = Map<string, Located<BaselineEntry>>;

/** The rule that must block a hazard: `ask` means an ask or a deny rule. */
export const REQUIREMENTS = ['deny', 'ask', 'off'] as const;

export type Requirement = (typeof REQUIREMENTS)[number];

/** The stored format of a hazard, in `rules/hazards` and in a config. Calls are in the syntax of `parseCall`. */
export interface HazardData {
  id: string;
  title?: string;
  group?: string;
  severity?: Severity;
  required?: Requirement;
  threat?: string;
  spellings: string[];
  variants?: string[];
  rules?: { deny?: string[]; ask?: string[] };
  neighbours?: string[];
  escapes?: string[];
}
