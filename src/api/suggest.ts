import { suggestSandboxRules, suggestSandboxSwitches } from '../analysis/sandbox/suggest.ts';
import {
  groupSuggestedRulesByList,
  type SuggestedRule,
  type SuggestionScope,
  suggestRules,
} from '../analysis/suggest/suggest-rules.ts';
import { findTargetFile } from '../analysis/suggest/target-file.ts';
import { writeSourceFile } from '../host/write.ts';
import { formatCall } from '../syntax/call.ts';
import { appendToJsonArray } from '../syntax/json/edit.ts';
import { groupBy } from '../util/collections.ts';
import { AuditError } from '../util/error.ts';
import { type Options, openProject } from './project.ts';
import { predictSandboxContainment, type SandboxForecast, setSandboxSwitches } from './suggest-sandbox.ts';
import { findWriteError, formatWriteBlocker } from './suggest-target.ts';

export interface SuggestOptions extends Options {
  /** The settings file that the rules are for; the project's by default. */
  scope?: SuggestionScope;
  /** Merge the rules into that file. */
  write?: boolean;
  /** Also suggest the sandbox settings that contain the hazards which no rule can block. */
  sandbox?: boolean;
}

export interface Suggestion {
  permissions: { deny: string[]; ask: string[] };
  /** Present with the `sandbox` option: the keys to set in the `sandbox` block. */
  sandbox?: Record<string, boolean>;
}

export interface ExplainedSuggestion extends Suggestion {
  file: string;
  /** Why rules in that file would have no effect. */
  writeBlocker?: string;
  /** The message of the error that `write` would throw. */
  writeError?: string;
  /** Present with the `sandbox` option, unless there is a `writeBlocker`. */
  forecast?: SandboxForecast;
  /** The hazards that the rules are for. `escapes` are the calls that no rule blocks. */
  hazards: ({ id: string; title: string; threat: string; escapes: string[] } & Suggestion['permissions'])[];
}

function applySuggestion(text: string, { permissions, sandbox = {} }: Suggestion): string {
  const textWithDenyRules = appendToJsonArray(text, ['permissions', 'deny'], permissions.deny);
  return setSandboxSwitches(appendToJsonArray(textWithDenyRules, ['permissions', 'ask'], permissions.ask), sandbox);
}

function groupByHazard(rules: readonly SuggestedRule[]): ExplainedSuggestion['hazards'] {
  return [...groupBy(rules, ({ hazard }) => hazard)].map(([{ id, title, threat, bypassCalls }, hazardRules]) => ({
    id,
    title,
    threat,
    ...groupSuggestedRulesByList(hazardRules),
    escapes: bypassCalls.map(formatCall),
  }));
}

/** Returns the result of `suggest`, with the hazard that each rule is for. */
export function explainSuggestion({
  scope = 'project',
  write,
  sandbox: withSandbox,
  ...options
}: SuggestOptions = {}): ExplainedSuggestion {
  // Always load the target file, and the managed settings, which can discard its rules.
  const sources = options.sources && [...options.sources, scope, 'managed' as const];
  const loadOptions = { ...options, unloadedSettings: false, sources };
  const project = openProject(loadOptions);
  const { host, workspace, policy, hazards, redactor } = project;
  const target = findTargetFile(workspace, policy, scope);
  const { label: file, path, text: before } = target;
  const writeBlocker = target.blocker && formatWriteBlocker(target.blocker);
  if (write && writeBlocker) throw new AuditError(redactor.redact(`${file} is left as it is: ${writeBlocker}`));

  const rules = withSandbox
    ? suggestSandboxRules(policy, hazards, scope, target)
    : suggestRules(policy, hazards, scope);
  const suggestion: Suggestion = {
    permissions: groupSuggestedRulesByList(rules),
    ...(withSandbox && { sandbox: suggestSandboxSwitches(workspace, target) }),
  };
  const after = writeBlocker ? '' : applySuggestion(before ?? '', suggestion);
  const forecast =
    withSandbox && !writeBlocker ? predictSandboxContainment(project, loadOptions, path, after) : undefined;
  if (write && after !== (before ?? '')) writeSourceFile(host, workspace.environment, { path, before, after });
  const writeError = write ? undefined : findWriteError(project, target);
  return redactor.redact({ ...suggestion, file, writeBlocker, writeError, forecast, hazards: groupByHazard(rules) });
}

export const toSuggestion = ({ permissions, sandbox }: Suggestion): Suggestion =>
  sandbox ? { permissions, sandbox } : { permissions };

/** Returns the deny and ask rules that a settings file lacks to block every required hazard. */
export const runSuggest = (options?: SuggestOptions): Suggestion => toSuggestion(explainSuggestion(options));
