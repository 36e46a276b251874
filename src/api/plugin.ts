import { posix } from 'node:path';
import { runChecks } from '../checks/run-checks.ts';
import { compareBySeverity, type Threshold } from '../config/severity.ts';
import { createEmptyConfig } from '../config/types.ts';
import { ParseCache } from '../engine/compile.ts';
import { formatPathLabel } from '../engine/environment.ts';
import { createNodeHost } from '../host/node-host.ts';
import { createSnapshotHost } from '../host/snapshot-host.ts';
import { serializeFindings, serializeOccurrence } from '../report/json/findings.ts';
import { serializeStartupCommands } from '../report/json/startup.ts';
import type { PluginAudit, PluginReport } from '../report/json/startup-types.ts';
import { createRedactor } from '../report/redaction.ts';
import { loadWorkspace } from '../resolve/load.ts';
import { getLocation } from '../syntax/span.ts';
import { CLAUDE_CODE_VERSION } from '../syntax/tools.ts';
import { AuditError } from '../util/error.ts';
import { formatInlineCode } from '../util/text.ts';
import { detectEnvironment } from '../workspace/environment.ts';
import { WorkspaceFileReader } from '../workspace/file-reader.ts';
import { MARKETPLACE_PATH } from '../workspace/marketplaces.ts';
import { type LocalPlugin, readPluginDirectory } from '../workspace/plugin-directory.ts';
import { loadValidConfig } from './config.ts';
import { DEFAULT_THRESHOLD, evaluateFailureGate } from './gate.ts';
import { listNotExamined } from './not-examined.ts';
import { createProject, type Options } from './project.ts';

export interface PluginOptions extends Pick<Options, 'host' | 'home' | 'managed' | 'config' | 'extends'> {
  failOn?: Threshold;
}

type ResolvedOptions = PluginOptions & Required<Pick<Options, 'host' | 'dir'>> & { failOn: Threshold };

/** Audits `plugin` as the only configuration of a session. A config applies only if `options` names it. */
function auditLocalPlugin(options: ResolvedOptions, plugin: LocalPlugin, parseCache: ParseCache): PluginReport {
  const workspace = loadWorkspace(
    options.host,
    { ...options, sources: [], unloadedSettings: false },
    undefined,
    plugin,
  );
  const [loaded] = workspace.plugins;
  if (!loaded) {
    const label = formatPathLabel(workspace.environment, `${plugin.directory}/.claude-plugin/plugin.json`);
    throw new AuditError(
      `Claude Code does not load ${label}: it is not valid JSON, or its \`agents\` are not .md files`,
    );
  }
  workspace.secrets.push(...plugin.secrets);
  const config = loadValidConfig(options.host, workspace, options, (load) =>
    options.config ? load() : createEmptyConfig(),
  );
  // An expectation is about a project's rules, like an occurrence without a span.
  const project = createProject(options.host, workspace, { ...config, expect: [] }, parseCache);
  // An occurrence without a span is about rules that a project lacks, which no plugin can supply.
  const problems = runChecks(project).map(({ check, items }) => ({ check, items: items.filter(({ span }) => span) }));
  const gate = evaluateFailureGate(project, problems, options);
  return project.redactor.redact<PluginReport>({
    name: loaded.name,
    dir: formatPathLabel(workspace.environment, plugin.directory),
    passed: gate.passed,
    agents: [...workspace.loadedAgents.values()].map(({ name, tools, span }) => ({
      name,
      tools: tools?.value.map(({ value }) => value),
      location: getLocation(span),
    })),
    skills: workspace.skills.map(({ name, rules, file }) => ({
      name,
      grants: rules.map(({ text }) => text),
      location: getLocation({ file, offset: 0, length: 0 }),
    })),
    hooks: workspace.hooks.map(({ event, matcher, action, span }) => ({
      event,
      matcher,
      action,
      location: getLocation(span),
    })),
    mcpServers: workspace.mcpServers.map(({ name, target, span }) => ({ name, target, location: getLocation(span) })),
    startupCommands: serializeStartupCommands(project),
    findings: serializeFindings(project, gate.activeProblems),
    ignored: gate.ignored.map(({ item, ...suppression }) => ({
      ...suppression,
      ...serializeOccurrence(project, suppression.check, item),
    })),
    notExamined: listNotExamined(project),
  });
}

export function runPluginAudit(dir: string, baseOptions: PluginOptions = {}): PluginAudit {
  const host = createSnapshotHost(baseOptions.host ?? createNodeHost());
  const options = { ...baseOptions, host, dir, failOn: baseOptions.failOn ?? DEFAULT_THRESHOLD };
  const environment = detectEnvironment(host, options);
  const reader = new WorkspaceFileReader(host, environment, [], environment.root);
  const { marketplace, localPlugins, remoteNames } = readPluginDirectory(reader, dir);
  const parseCache = new ParseCache();
  const plugins: PluginReport[] = [];
  const errors: PluginAudit['errors'] = [];
  for (const plugin of localPlugins) {
    try {
      if (reader.getPathKind(plugin.directory) !== 'folder')
        throw new AuditError(`the directory ${posix.relative(environment.cwd, plugin.directory)} does not exist`);
      plugins.push(auditLocalPlugin(options, plugin, parseCache));
    } catch (error) {
      if (!(error instanceof AuditError) || marketplace === undefined) throw error;
      errors.push({ name: plugin.name, error: error.message });
    }
  }
  const remotePlugins = remoteNames.map((name) => ({
    file: MARKETPLACE_PATH,
    reason: `the plugin ${formatInlineCode(name)} is not in this directory`,
  }));
  return createRedactor({ environment, settings: [], secrets: reader.secrets }).redact<PluginAudit>({
    schemaVersion: 1,
    claudeCodeVersion: CLAUDE_CODE_VERSION,
    marketplace,
    passed: errors.length === 0 && plugins.every(({ passed }) => passed),
    failOn: options.failOn,
    plugins,
    findings: plugins.flatMap(({ findings }) => findings).sort(compareBySeverity),
    errors,
    notExamined: [...remotePlugins, ...plugins.flatMap(({ notExamined }) => notExamined)],
  });
}
