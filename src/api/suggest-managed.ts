import sandboxData from '../../rules/sandbox.json' with { type: 'json' };
import { getConfiguredHazards } from '../analysis/hazards/catalog.ts';
import { suggestSandboxRules } from '../analysis/sandbox/suggest.ts';
import { groupSuggestedRulesByList, suggestRules } from '../analysis/suggest/suggest-rules.ts';
import { findTargetFile } from '../analysis/suggest/target-file.ts';
import { formatOccurrence, runChecks } from '../checks/run-checks.ts';
import { type AllowedKind, type Config, getAllowedNames, type HazardData } from '../config/types.ts';
import { MAIN_AGENT_NAME } from '../engine/agent.ts';
import type { ProjectEnvironment } from '../engine/environment.ts';
import { MODES } from '../engine/modes.ts';
import { createMemoryHost } from '../host/memory-host.ts';
import { createNodeHost } from '../host/node-host.ts';
import { loadWorkspace } from '../resolve/load.ts';
import { formatCall } from '../syntax/call.ts';
import { getOwnValue } from '../util/collections.ts';
import { AuditError } from '../util/error.ts';
import { detectEnvironment } from '../workspace/environment.ts';
import { loadValidConfig } from './config.ts';
import { evaluateFailureGate } from './gate.ts';
import { createProject, type Options, type Project } from './project.ts';

type JsonObject = Record<string, unknown>;

/** The content of a `managed-settings.json`. */
export interface ManagedSettings extends JsonObject {
  permissions: { deny: string[]; ask: string[] } & JsonObject;
}

export interface ManagedSuggestOptions extends Options {
  scope: 'managed';
  /** Enable and lock the sandbox, even if the config does not require it. */
  sandbox?: boolean;
  /** Always an error: an administrator deploys the file. */
  write?: boolean;
}

export interface ExplainedManagedSettings {
  settings: ManagedSettings;
  /** Where Claude Code reads the file on this platform. */
  file: string;
  /** The allowed marketplaces whose source the config does not give. With any, marketplaces are not locked. */
  unlockedMarketplaces: string[];
  /** A sentence for each item that fails the gate in a project that has only these settings. */
  unmet: string[];
}

/** Sets the value at `path`. A list is appended to an existing one, in order, since a `!` rule depends on it. */
function setValue(target: JsonObject, [name = '', ...rest]: readonly string[], value: unknown): void {
  const current = getOwnValue(target, name);
  const child = rest.length > 0 ? { ...(current as JsonObject) } : undefined;
  if (child) setValue(child, rest, value);
  const isAppended = Array.isArray(current) && Array.isArray(value);
  const next = child ?? (isAppended ? [...current, ...value.filter((item) => !current.includes(item))] : value);
  Object.defineProperty(target, name, { value: next, enumerable: true, writable: true, configurable: true });
}

/** Opens a project whose only file is `settings`, as managed settings. They must hold whatever else a machine has. */
function openEmptyProject(environment: ProjectEnvironment, config: Config, settings: JsonObject): Project {
  const { cwd, home, platform, managedDir } = environment;
  const files = { [`${cwd}/.keep`]: '', [`${home}/.keep`]: '', [`${managedDir}/managed-settings.json`]: settings };
  const host = createMemoryHost({ cwd, home, platform, files });
  return createProject(host, loadWorkspace(host, { managed: managedDir, unloadedSettings: false }), config);
}

/** A rule applies to every agent in every mode, so only such an expectation can become one. */
const toExpectationHazards = ({ expect }: Config): HazardData[] =>
  expect
    .filter(({ agent, modes }) => agent === MAIN_AGENT_NAME && modes.length === MODES.length)
    .filter(({ verdicts }) => verdicts.includes('deny') && !verdicts.includes('allow'))
    .map(({ call, verdicts }, index) => ({
      id: `expect:${index}`,
      required: verdicts.includes('ask') ? 'ask' : 'deny',
      spellings: [formatCall(call)],
    }));

const listAllowedNames = (config: Config, kind: AllowedKind) =>
  getAllowedNames(config, kind)?.map(({ value }) => value);

/** Claude Code identifies an allowed marketplace by its source, which `settings.extraKnownMarketplaces` gives. */
function lockMarketplaces(settings: JsonObject, config: Config): string[] {
  const names = listAllowedNames(config, 'marketplaces');
  if (!names || settings.strictKnownMarketplaces) return [];
  const declarations = (settings.extraKnownMarketplaces ?? {}) as Record<string, { source?: unknown }>;
  const findSource = (name: string) => getOwnValue(declarations, name)?.source;
  const unknownNames = names.filter((name) => !findSource(name));
  if (unknownNames.length === 0) settings.strictKnownMarketplaces = names.map(findSource);
  return unknownNames;
}

/** Returns the required settings, and the locks that keep other sources from undoing them. */
function buildLockedSettings(config: Config, withSandbox: boolean): JsonObject {
  const settings: JsonObject = { permissions: { disableBypassPermissionsMode: 'disable' } };
  if (withSandbox) settings.sandbox = { ...sandboxData.suggestedSwitches };
  const serverNames = listAllowedNames(config, 'mcpServers');
  if (serverNames) settings.allowManagedMcpServersOnly = true;
  for (const { path, value } of config.settings) setValue(settings, path, value);
  if (serverNames) settings.allowedMcpServers ??= serverNames.map((serverName) => ({ serverName }));
  return settings;
}

function listUnmetItems(project: Project): string[] {
  return evaluateFailureGate(project, runChecks(project)).activeProblems.flatMap(({ check, items }) =>
    items
      .filter(({ severity, agent = MAIN_AGENT_NAME }) => severity === 'high' && agent === MAIN_AGENT_NAME)
      .map((item) => formatOccurrence(project, check, item).note),
  );
}

/** Builds the managed settings that meet the config on their own. It reads no settings file. */
export function explainManagedSettings(options: ManagedSuggestOptions): ExplainedManagedSettings {
  if (options.write)
    throw new AuditError('managed settings are never written. Redirect the output to a file, and deploy that.');
  const host = options.host ?? createNodeHost();
  const environment = detectEnvironment(host, options);
  const config = loadValidConfig(host, { environment }, options);
  const withSandbox =
    options.sandbox || config.settings.some(({ key, value }) => key === 'sandbox.enabled' && value === true);
  const settings = buildLockedSettings(config, withSandbox);
  const unlockedMarketplaces = lockMarketplaces(settings, config);

  const { workspace, policy, redactor } = openEmptyProject(environment, config, settings);
  const hazards = getConfiguredHazards({ ...config, hazards: [...config.hazards, ...toExpectationHazards(config)] });
  // Like the user's, managed rules apply in every project.
  const rules = withSandbox
    ? suggestSandboxRules(policy, hazards, 'user', findTargetFile(workspace, policy, 'user'))
    : suggestRules(policy, hazards, 'user');
  const { permissions } = settings as { permissions: Partial<ManagedSettings['permissions']> };
  const { deny, ask } = groupSuggestedRulesByList(rules);
  Object.assign(permissions, {
    deny: [...(permissions.deny ?? []), ...deny],
    ask: [...(permissions.ask ?? []), ...ask],
  });
  return redactor.redact({
    settings: settings as ManagedSettings,
    file: `${environment.managedDir}/managed-settings.json`,
    unlockedMarketplaces,
    unmet: listUnmetItems(openEmptyProject(environment, config, settings)),
  });
}
