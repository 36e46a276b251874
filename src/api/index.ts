// The library's entry point. Callers may be untyped, so every argument is validated here.

import type { Host } from '../host/host.ts';
import { createMemoryHost, type MemoryHostOptions } from '../host/memory-host.ts';
import type { Diff } from '../report/json/diff-types.ts';
import type { DirectoryResults } from '../report/json/directory-types.ts';
import type { Explanation, HazardExplanation } from '../report/json/explanation-types.ts';
import type { Fix } from '../report/json/fix-types.ts';
import type { Portfolio, Report } from '../report/json/report-types.ts';
import type { PluginAudit } from '../report/json/startup-types.ts';
import type { Usage } from '../report/json/usage-types.ts';
import type { Call } from '../syntax/call.ts';
import { AuditError } from '../util/error.ts';
import { type AuditOptions, runAudit, runAuditAll } from './audit.ts';
import { type DiffOptions, runDiff } from './diff.ts';
import { mapDirectories } from './directories.ts';
import { redactAuditError } from './errors.ts';
import { type ExplainOptions, runExplain, runExplainAll, runExplainHazard } from './explain.ts';
import { type FixOptions, runFix } from './fix.ts';
import { parseArgument, parseOptions, SCHEMAS, type SupportedOptions } from './options.ts';
import { type PluginOptions, runPluginAudit } from './plugin.ts';
import { runSuggest, type Suggestion, type SuggestOptions } from './suggest.ts';
import { explainManagedSettings, type ManagedSettings, type ManagedSuggestOptions } from './suggest-managed.ts';
import { runUsage, type UsageOptions } from './usage.ts';

export type { Severity, Threshold } from '../config/severity.ts';
export type { Mode } from '../engine/modes.ts';
export type { Source } from '../engine/rule.ts';
export type { Verdict } from '../engine/verdict.ts';
export type * from '../report/json/diff-types.ts';
export type * from '../report/json/explanation-types.ts';
export type { Excerpt, Finding, FindingItem, IgnoredItem, Witness } from '../report/json/finding-types.ts';
export type { Fix, Patch } from '../report/json/fix-types.ts';
export type * from '../report/json/invocation-types.ts';
export type * from '../report/json/report-types.ts';
export type * from '../report/json/sandbox-types.ts';
export type * from '../report/json/startup-types.ts';
export type * from '../report/json/usage-types.ts';
export type { Location } from '../syntax/span.ts';
export { AuditError } from '../util/error.ts';
export type { Options } from './project.ts';
export type {
  AuditOptions,
  Call,
  DiffOptions,
  DirectoryResults,
  ExplainOptions,
  FixOptions,
  Host,
  ManagedSettings,
  ManagedSuggestOptions,
  MemoryHostOptions,
  PluginOptions,
  Suggestion,
  SuggestOptions,
  UsageOptions,
};

const COMMON_OPTIONS = {
  host: true,
  dir: true,
  home: true,
  managed: true,
  untrusted: true,
  sources: true,
  config: true,
  extends: true,
  claudeArgs: true,
  invocation: true,
} as const;
const VERDICT_OPTIONS = { ...COMMON_OPTIONS, agent: true, mode: true } as const;
const AUDIT_OPTIONS = { ...VERDICT_OPTIONS, failOn: true, baseline: true, matrix: true } as const;
const DIFF_OPTIONS = { ...VERDICT_OPTIONS, failOn: true, baseline: true, accept: true } as const;
const EXPLAIN_OPTIONS = { ...VERDICT_OPTIONS, skill: true, expect: true } as const;
const WRITE_OPTIONS = { ...COMMON_OPTIONS, scope: true, write: true } as const;
const SUGGEST_OPTIONS = { ...WRITE_OPTIONS, scope: SCHEMAS.suggestScope, sandbox: true } as const;
const USAGE_OPTIONS = {
  ...WRITE_OPTIONS,
  transcripts: true,
  since: true,
  mode: true,
  prune: true,
  onProgress: true,
} as const;
const PLUGIN_OPTIONS = { host: true, home: true, managed: true, config: true, extends: true, failOn: true } as const;
const MEMORY_HOST_OPTIONS = { cwd: true, home: true, platform: true, env: true, files: true, links: true } as const;

/** Runs `operation` with the validated options, and redacts the `AuditError` that it may throw. */
function runOperation<Options extends { host?: Host }, Result>(
  rawOptions: Options,
  supported: SupportedOptions<NoInfer<Options>>,
  operation: (options: NoInfer<Options>) => Result,
): Result {
  const options = parseOptions(rawOptions, supported);
  try {
    return operation(options);
  } catch (error) {
    // The original error is not the `cause`, because its stack repeats the unredacted message.
    throw new AuditError(redactAuditError(error, options.host));
  }
}

/** Reports each agent's permissions in each mode, the findings, and whether they pass the gate. */
export const audit = (options: AuditOptions = {}): Report => runOperation(options, AUDIT_OPTIONS, runAudit);

/** Audits each of `dirs`. A directory that cannot be audited gets an `error` entry, and the others continue. */
export const auditAll = (
  dirs: readonly string[],
  options: AuditOptions & { onProgress?: (done: number) => void } = {},
): Portfolio =>
  runOperation(options, { ...AUDIT_OPTIONS, onProgress: true }, (parsed) =>
    runAuditAll(parseArgument('dirs', dirs), parsed),
  );

/** Reports the semantic changes between the git revision `ref` and the working tree. */
export const diff = (ref: string, options: DiffOptions = {}): Diff =>
  runOperation(options, DIFF_OPTIONS, (parsed) => runDiff(parseArgument('ref', ref), parsed));

/**
 * Explains the verdict of `call` for `options.agent`, or for every agent. A string is parsed as on the command
 * line.
 */
export const explain = (call: Call | string, options: ExplainOptions = {}): Explanation =>
  runOperation(options, EXPLAIN_OPTIONS, (parsed) => runExplain(call, parsed));

/** Explains each of `calls` for `options.agent`, or for the main conversation. */
export const explainAll = (calls: readonly (Call | string)[], options: ExplainOptions = {}): Explanation[] =>
  runOperation(options, EXPLAIN_OPTIONS, (parsed) => runExplainAll(parseArgument('calls', calls), parsed));

/** Explains which agents can make a call of the hazard whose id is `hazard`, in which mode, and by which call. */
export const explainHazard = (hazard: string, options: ExplainOptions = {}): HazardExplanation =>
  runOperation(options, EXPLAIN_OPTIONS, (parsed) => runExplainHazard(parseArgument('hazard', hazard), parsed));

/** Returns the machine-applicable fixes. `options.write` applies those that make no verdict more permissive. */
export const fix = (options: FixOptions = {}): Fix => runOperation(options, WRITE_OPTIONS, runFix);

/** Returns the deny and ask rules that a settings file needs to block every required hazard. */
export function suggest(options?: SuggestOptions): Suggestion;
/** Returns the managed settings that meet the config, with their locks. */
export function suggest(options: ManagedSuggestOptions): ManagedSettings;
export function suggest(options: SuggestOptions | ManagedSuggestOptions = {}): Suggestion | ManagedSettings {
  return runOperation(options, SUGGEST_OPTIONS, (parsed) =>
    parsed.scope === 'managed' ? explainManagedSettings(parsed).settings : runSuggest(parsed),
  );
}

/** Runs `operation`, such as `fix` or `suggest`, on each directory. One that throws an `AuditError` gets an `error` entry. */
export const runInDirectories = <Result extends object>(
  dirs: readonly string[],
  operation: (dir: string) => Result,
): DirectoryResults<Result> => mapDirectories(parseArgument('dirs', dirs), operation);

/** Reports what installing the plugin in `dir` would add. For a marketplace, it reports each plugin that `dir` contains. */
export const plugin = (dir: string, options: PluginOptions = {}): PluginAudit =>
  runOperation(options, PLUGIN_OPTIONS, (parsed) => runPluginAudit(parseArgument('dir', dir), parsed));

/** Replays the calls in the project's transcripts, and proposes the safe allow rules that end the most prompts. */
export const usage = (options: UsageOptions = {}): Usage => runOperation(options, USAGE_OPTIONS, runUsage);

/** Creates a host with an in-memory file system. */
export function memoryHost(options: MemoryHostOptions): Host {
  const { cwd, home, ...optional } = parseOptions(options, MEMORY_HOST_OPTIONS);
  return createMemoryHost({ ...optional, cwd: parseArgument('cwd', cwd), home: parseArgument('home', home) });
}
