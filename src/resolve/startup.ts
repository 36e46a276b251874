import type { Origin } from '../engine/agent.ts';
import type { ProjectEnvironment } from '../engine/environment.ts';
import { getProperty, isStringNode } from '../syntax/document.ts';
import { getPathWithin } from '../util/paths.ts';
import type { WorkspaceFileReader } from '../workspace/file-reader.ts';
import { findSkillDirectoryPlugins, type Plugin } from '../workspace/plugins.ts';
import { listSourceDirectories } from '../workspace/search-paths.ts';
import { listSettingCommands } from '../workspace/setting-commands.ts';
import {
  findInlineCommands,
  listCodeVariables,
  readPluginCommands,
  type StartupCommand,
  type StartupDefinition,
} from '../workspace/startup-commands.ts';
import { isSettingsFileDropped, type McpServer, type SettingsFile, type Workspace } from '../workspace/types.ts';
import { getSettingValues } from './settings.ts';

type Sources = Pick<Workspace, 'settings' | 'plugins' | 'hooks' | 'mcpServers' | 'agents' | 'skills' | 'packages'>;

export function getServerOrigin({ root }: ProjectEnvironment, { pluginRoot, span: { file } }: McpServer): Origin {
  if (pluginRoot) return 'plugin';
  if (file.path.endsWith('/managed-mcp.json')) return 'managed';
  return file.path.endsWith('/.mcp.json') && getPathWithin(root, file.path) !== undefined ? 'project' : 'user';
}

function listServerCommands(
  environment: ProjectEnvironment,
  { name, target, command, pluginRoot, node, span }: McpServer,
  source: Pick<StartupDefinition, 'origin' | 'agent'>,
): StartupDefinition[] {
  const owner = { ...source, pluginRoot };
  if (command) {
    const variables = listCodeVariables(environment, getProperty(node, 'env'), owner);
    return [{ kind: 'mcp-server', name, text: target, command, ...owner, span }, ...variables];
  }
  const helper = getProperty(node, 'headersHelper');
  return isStringNode(helper)
    ? [
        {
          kind: 'helper',
          name: 'headersHelper',
          text: helper.value,
          command: helper.value,
          ...owner,
          span: helper.span,
        },
      ]
    : [];
}

function listSkillCommands(reader: WorkspaceFileReader, { skills, plugins }: Sources): StartupDefinition[] {
  return skills.flatMap((skill) =>
    findInlineCommands(skill.file).map(({ value, span }) => {
      // The loader collects only the secrets of the frontmatter.
      reader.collectSecrets({ ...skill.file, text: value });
      const { name, origin } = skill;
      const pluginRoot = plugins.find((plugin) => name.startsWith(`${plugin.name}:`))?.directory;
      return { kind: 'skill', name, text: value, command: value, origin, pluginRoot, skill, span };
    }),
  );
}

/** Lists what runs with no tool call, and reads the scripts that it runs. Overridden values count, as teammates lack the override. */
export function resolveStartupCommands(reader: WorkspaceFileReader, sources: Sources): StartupCommand[] {
  const { environment } = reader;
  const { settings, plugins, hooks, mcpServers, agents, packages } = sources;
  const loadedSettings = settings.filter((file) => !isSettingsFileDropped(file));
  const isInlineDisabled = loadedSettings
    .map(({ tree }) => getProperty(tree, 'disableSkillShellExecution')?.value)
    .find((value) => value !== undefined);
  const definitions: StartupDefinition[] = [
    ...hooks.map((hook) => {
      const { event, action, command, origin, pluginRoot, agent, node } = hook;
      const { span } = getProperty(node, 'command') ?? getProperty(node, 'url') ?? node;
      return { kind: 'hook', name: event, text: action, command, origin, pluginRoot, agent, hook, span } as const;
    }),
    ...listSettingCommands(settings).map(({ key, ...setting }) => ({
      kind: /statusLine$/i.test(key) ? ('status-line' as const) : ('helper' as const),
      name: key,
      text: setting.command,
      ...setting,
    })),
    ...loadedSettings.flatMap(({ tree, source }) =>
      listCodeVariables(environment, getProperty(tree, 'env'), { origin: source }),
    ),
    ...mcpServers.flatMap((server) =>
      listServerCommands(environment, server, { origin: getServerOrigin(environment, server) }),
    ),
    ...agents
      .filter(({ loadError, origin }) => !loadError && origin !== 'plugin')
      .flatMap(({ name, origin, mcpServers: servers }) =>
        servers.flatMap((server) =>
          'target' in server ? listServerCommands(environment, server, { origin, agent: name }) : [],
        ),
      ),
    ...plugins.flatMap((plugin) => readPluginCommands(reader, plugin)),
    ...(isInlineDisabled === true ? [] : listSkillCommands(reader, sources)),
  ];
  return definitions.map((definition) => ({
    ...definition,
    entryPoints: definition.command === undefined ? [] : packages.listEntryPoints(definition),
  }));
}

/** Records the plugins that a session may load, and that are not in `plugins`. */
export function recordUnreadPlugins(reader: WorkspaceFileReader, settings: SettingsFile[], plugins: Plugin[]): void {
  const knownIds = new Set(plugins.map(({ id }) => id));
  for (const { value: switches } of getSettingValues(settings, 'enabledPlugins')) {
    for (const [id, { value, span }] of switches.members ?? []) {
      if (value === true && !knownIds.has(id) && !/@(?:builtin|skills-dir)$/.test(id))
        reader.recordNotExamined(span.file.path, { code: 'missing-plugin', id });
      knownIds.add(id);
    }
  }
  if (reader.environment.trusted) return;
  for (const { path } of listSourceDirectories(reader, 'skills', ['project'])) {
    for (const { directory } of findSkillDirectoryPlugins(reader, path))
      reader.recordNotExamined(directory, { code: 'untrusted-plugin' });
  }
}
