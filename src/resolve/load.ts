import { parseWindowsPathPattern } from '../engine/matchers/path/pattern.ts';
import type { Source } from '../engine/rule.ts';
import type { Host } from '../host/host.ts';
import { findFlag } from '../syntax/claude-flags.ts';
import type { SourceFile } from '../syntax/span.ts';
import { detectEnvironment } from '../workspace/environment.ts';
import type { FileCache } from '../workspace/file-cache.ts';
import { WorkspaceFileReader } from '../workspace/file-reader.ts';
import { readFlagSettings, readSettingsArgument } from '../workspace/launch.ts';
import { PackageIndex } from '../workspace/package-scripts.ts';
import { type PluginInstallation, readPlugin } from '../workspace/plugins.ts';
import { ScriptIndex } from '../workspace/scripts.ts';
import { findMainCheckout } from '../workspace/search-paths.ts';
import { readSourceSettings, type TrackingTest } from '../workspace/settings.ts';
import { recordMissingSubmodules } from '../workspace/submodules.ts';
import type { Hook, McpServer, SettingsFile, Workspace } from '../workspace/types.ts';
import { findUnloadedSettings } from '../workspace/unloaded-settings.ts';
import { resolveAgentFiles } from './agents.ts';
import { resolveHooks } from './hooks.ts';
import { getLaunchSources, type LaunchOptions, resolveLaunch, skipsCustomizations, validateFlags } from './launch.ts';
import { resolveMcpServers } from './mcp-servers.ts';
import { findPluginMainAgent, resolvePlugins } from './plugins.ts';
import { resolveSettingsFile } from './settings-file.ts';
import { resolveSkills } from './skills.ts';
import { recordUnreadPlugins, resolveStartupCommands } from './startup.ts';

export interface LoadOptions extends LaunchOptions {
  /** False skips the search for files that Claude Code does not read. */
  unloadedSettings?: boolean;
  /** That of an earlier load of the same project. */
  fileCache?: FileCache;
}

/** Reports join a command's arguments into one line, which can expose a credential that the array form hid. */
function joinCommandLines(hooks: Hook[], servers: McpServer[]): SourceFile {
  const lines = [...hooks.map(({ action }) => action), ...servers.map(({ target }) => target)];
  return { path: '', label: '', text: lines.join('\n') };
}

/** Gives the rules that start with a drive letter their meaning on Windows. */
function anchorDrivePaths(settings: readonly SettingsFile[]): void {
  for (const rule of settings.flatMap(({ rules }) => rules)) {
    rule.pathPattern &&= parseWindowsPathPattern(rule.specifier ?? '', rule.list) ?? rule.pathPattern;
  }
}

/**
 * Reads and merges what a session launched with `options` would. Settings are resolved first, because they determine
 * which other files are read. By default, `isTracked` queries the git index. `plugin` replaces the enabled plugins.
 */
export function loadWorkspace(
  host: Host,
  options: LoadOptions = {},
  isTracked?: TrackingTest,
  plugin?: PluginInstallation,
): Workspace {
  const environment = detectEnvironment(host, options);
  const launch = resolveLaunch(host, options);
  const { flags } = launch;
  const launchSources = getLaunchSources(flags);
  const sources = launchSources.filter((source) => options.sources?.includes(source) ?? true);
  const reader = new WorkspaceFileReader(
    host,
    environment,
    sources,
    findMainCheckout(host, environment),
    options.fileCache,
  );

  validateFlags(reader, flags);

  const readSource = (source: Source) =>
    launchSources.includes(source)
      ? readSourceSettings(reader, source, options.sources ?? launchSources, isTracked)
      : [];
  const settings = [
    ...readSource('managed'),
    ...readFlagSettings(reader, flags),
    ...readSource('local'),
    ...readSource('project'),
    ...(launchSources.includes('user') ? readSettingsArgument(reader, options.run?.userSettings, 'user') : []),
    ...readSource('user'),
  ].map(resolveSettingsFile);
  if (environment.platform === 'win32') anchorDrivePaths(settings);
  for (const { file, loadErrors } of settings) if (file.path) reader.recordFile(file, 'settings', loadErrors[0]);
  const plugins = plugin ? [readPlugin(reader, plugin, 'user')].flat() : resolvePlugins(reader, settings, flags);
  if (!skipsCustomizations(flags)) recordUnreadPlugins(reader, settings, plugins);
  const parsedAgents = resolveAgentFiles(reader, settings, plugins, flags);
  const activeAgents = parsedAgents.filter(({ agent }) => !agent.loadError);
  const agents = parsedAgents.map(({ agent }) => agent);
  const skills = resolveSkills(reader, settings, plugins, flags);
  const configuredHooks = resolveHooks(
    settings,
    plugins,
    [...activeAgents, ...skills].flatMap((owner) => owner.hooks),
  );
  // `--safe-mode` keeps the managed hooks, and `--bare` those of `--plugin-dir`.
  const keptOrigins = findFlag(flags, '--bare') ? ['plugin'] : ['managed'];
  const hooks = configuredHooks.filter(({ origin }) => !skipsCustomizations(flags) || keptOrigins.includes(origin));
  const mcpServers = resolveMcpServers(reader, settings, plugins, flags);

  const unloadedSettings = options.unloadedSettings === false ? [] : findUnloadedSettings(reader, settings);
  if (sources.includes('project')) recordMissingSubmodules(reader);
  const servers = [...mcpServers, ...agents.flatMap((agent) => agent.mcpServers)].filter(
    (server) => 'target' in server,
  );
  reader.collectSecrets(joinCommandLines(hooks, servers));
  const scripts = new ScriptIndex(reader);
  const packages = new PackageIndex(reader, scripts);
  const definitions = {
    settings,
    plugins,
    agents,
    skills: skills.map(({ skill }) => skill),
    hooks,
    mcpServers,
    packages,
  };
  // Reading the scripts now puts their secrets in the workspace before any output is redacted.
  const startupCommands = resolveStartupCommands(reader, definitions);
  return {
    environment,
    launch,
    fileCache: reader.cache,
    ...definitions,
    startupCommands,
    loadedAgents: new Map(activeAgents.map(({ agent }) => [agent.name, agent])),
    pluginAgent: findPluginMainAgent(plugins),
    scripts,
    unloadedSettings,
    files: reader.files,
    keyFiles: reader.keyFiles,
    notExamined: reader.notExamined,
    secrets: reader.secrets,
  };
}
