import { getConfiguredHazards } from '../analysis/hazards/catalog.ts';
import { type Config, listConfigFiles } from '../config/types.ts';
import { findAgent } from '../engine/agent.ts';
import { type CompiledPolicy, ParseCache } from '../engine/compile.ts';
import type { Host } from '../host/host.ts';
import { createNodeHost } from '../host/node-host.ts';
import { formatDiagnostic } from '../messages/diagnostics.ts';
import { formatNameHint } from '../messages/name-hint.ts';
import { createRedactor, type ReportContext } from '../report/redaction.ts';
import type { InvocationOptions } from '../resolve/invocations.ts';
import { loadWorkspace } from '../resolve/load.ts';
import { resolvePolicy } from '../resolve/policy.ts';
import { findSecrets } from '../syntax/secrets/scan.ts';
import { AuditError } from '../util/error.ts';
import { formatInlineCode } from '../util/text.ts';
import type { Workspace } from '../workspace/types.ts';
import { type ConfigOptions, loadValidConfig } from './config.ts';
import { attachInvocations } from './invocations.ts';
import { loadUntrustedConfig } from './untrusted-config.ts';

/** The options of every operation. */
export interface Options
  extends ConfigOptions,
    Omit<InvocationOptions, 'unloadedSettings' | 'fileCache' | 'env' | 'run'> {
  /** Defaults to the local file system. */
  host?: Host;
}

export interface Project extends ReportContext {
  host: Host;
}

export function createProject(host: Host, loaded: Workspace, config: Config, parseCache?: ParseCache): Project {
  const secrets = listConfigFiles(config).flatMap((file) => findSecrets(file));
  const workspace = secrets.length > 0 ? { ...loaded, secrets: [...loaded.secrets, ...secrets] } : loaded;
  return {
    host,
    workspace,
    policy: resolvePolicy(workspace, parseCache),
    config,
    hazards: getConfiguredHazards(config),
    redactor: createRedactor(workspace),
  };
}

export function openProject(options: Options & InvocationOptions, parseCache = new ParseCache()): Project {
  const host = options.host ?? createNodeHost();
  const workspace = loadWorkspace(host, options);
  const config = loadValidConfig(host, workspace, options, (load) =>
    options.untrusted && options.config === undefined ? loadUntrustedConfig(workspace, load) : load(),
  );
  return createProject(host, attachInvocations(host, workspace, options, parseCache), config, parseCache);
}

function describeMissingAgent({ workspace, policy }: Project, name: string): string {
  const skipped = workspace.agents.find((file) => file.name === name);
  if (skipped?.loadError) return `Claude Code skips ${skipped.file.label}: ${formatDiagnostic(skipped.loadError)}.`;
  const names = policy.agents.map((agent) => agent.name);
  return formatNameHint(name, names, 10);
}

/** Returns the agent called `name`, or every agent if `name` is undefined. */
export function selectAgents(project: Project, name: string | undefined): CompiledPolicy['agents'] {
  if (name === undefined) return project.policy.agents;
  const agent = findAgent(project.policy, name);
  if (agent) return [agent];
  throw new AuditError(
    project.redactor.redact(
      `there is no agent named ${formatInlineCode(name)}. ${describeMissingAgent(project, name)}`,
    ),
  );
}
