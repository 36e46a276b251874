import { posix } from 'node:path';
import { toAbsolutePath } from '../engine/environment.ts';
import type { SettingsSource } from '../engine/rule.ts';
import { type DocumentNode, getProperty, getString, getStrings } from '../syntax/document.ts';
import { unique } from '../util/collections.ts';
import { getPathWithin } from '../util/paths.ts';
import { formatInlineCode } from '../util/text.ts';
import type { WorkspaceFileReader } from './file-reader.ts';
import { parseHooks } from './hooks.ts';
import { findMarketplaceEntry, MARKETPLACE_PATH } from './marketplaces.ts';
import type { Hook } from './types.ts';

/** An enabled plugin. `agents`, `skills` and `commands` are paths of files or directories. */
export interface Plugin {
  /** Its key in `enabledPlugins`. */
  id: string;
  name: string;
  directory: string;
  enabledBy: SettingsSource;
  agents: string[];
  skills: string[];
  commands: string[];
  hooks: Hook[];
  /** Objects of MCP servers by name. */
  servers: DocumentNode[];
  /** Objects of language servers by name. */
  languageServers: DocumentNode[];
  monitors: DocumentNode[];
  /** The `subagentStatusLine` value of the plugin's settings. */
  statusLine?: DocumentNode;
  /** The `agent` value of the plugin's settings. */
  mainAgent?: DocumentNode;
}

export interface PluginInstallation {
  /** Its key in `enabledPlugins`. */
  id: string;
  name: string;
  directory: string;
  /** The marketplace entry replaces a missing manifest. */
  readMarketplaceEntry?: () => DocumentNode | undefined;
  /** The entry, if it is read already. Its hooks and servers add to those of the manifest. */
  marketplaceEntry?: DocumentNode;
}

export const MANIFEST_PATH = '.claude-plugin/plugin.json';

const BUNDLE_PATH = /\.(?:mcpb|dxt)(?:\?.*)?$/i;

/** Returns the paths and URLs of the zip archives that `manifest` declares as MCP servers. */
export const listServerBundles = (manifest: DocumentNode | undefined) =>
  getStrings(getProperty(manifest, 'mcpServers')).filter(({ value }) => BUNDLE_PATH.test(value));

const readManifest = (reader: WorkspaceFileReader, path: string) => reader.readJson(path, 'plugin', '"name"');

/** Claude Code reads only two keys of a plugin's `settings.json`. Without either, it uses the manifest's `settings`. */
function readPluginSettings(
  reader: WorkspaceFileReader,
  directory: string,
  manifest: DocumentNode | undefined,
): DocumentNode | undefined {
  const tree = reader.readJson(`${directory}/settings.json`, 'plugin', '"agent"')?.tree;
  return getProperty(tree, 'agent') || getProperty(tree, 'subagentStatusLine')
    ? tree
    : getProperty(manifest, 'settings');
}

export function readPlugin(
  reader: WorkspaceFileReader,
  { id, name, directory, readMarketplaceEntry, marketplaceEntry }: PluginInstallation,
  enabledBy: SettingsSource,
): Plugin | [] {
  const manifestFile = readManifest(reader, `${directory}/${MANIFEST_PATH}`);
  if (manifestFile && !manifestFile.tree) return [];
  const manifest = manifestFile?.tree ?? marketplaceEntry ?? readMarketplaceEntry?.();
  const getDeclarations = (key: string) =>
    unique([manifest, marketplaceEntry]).flatMap((node) => getProperty(node, key) ?? []);
  const getDeclaredPaths = (key: string) =>
    getDeclarations(key)
      .flatMap(getStrings)
      .map(({ value }) => posix.resolve(directory, value))
      .filter((path) => getPathWithin(directory, path) !== undefined);
  const getPathsOrDefault = (key: string) =>
    manifestFile && getProperty(manifest, key)
      ? getDeclaredPaths(key)
      : unique([`${directory}/${key}`, ...getDeclaredPaths(key)]);
  const readObjects = (key: string, file: string, kind: 'plugin' | 'mcp'): DocumentNode[] => {
    const inline = getDeclarations(key).flatMap((node) => node.items ?? node);
    const declaredPaths = getDeclaredPaths(key).filter((path) => !BUNDLE_PATH.test(path));
    const inFiles = unique([`${directory}/${file}`, ...declaredPaths]).map((path) => {
      const document = reader.readJson(path, kind, `"${key}"`);
      if (document ? !document.tree : declaredPaths.includes(path)) {
        const errorMessage = `the plugin's \`${key}\` file ${document ? 'is not valid JSON' : 'does not exist'}`;
        reader.recordNotExamined(path, { code: 'read-error', errorMessage });
      }
      return document?.tree;
    });
    return [...inFiles, ...inline].flatMap((tree) => getProperty(tree, key) ?? (tree?.members ? tree : []));
  };
  if (getDeclaredPaths('agents').some((path) => !path.endsWith('.md'))) return [];
  for (const { value, span } of unique([manifest, marketplaceEntry]).flatMap(listServerBundles)) {
    const errorMessage = `the MCP server in the bundle ${formatInlineCode(value)} was not read`;
    reader.recordNotExamined(span.file.path, { code: 'read-error', errorMessage });
  }
  const settings = readPluginSettings(reader, directory, manifest);
  const monitors = getProperty(manifest, 'experimental', 'monitors') ?? getProperty(manifest, 'monitors');
  const monitorsPath = posix.resolve(directory, getString(monitors) ?? 'monitors/monitors.json');
  const monitorsFile =
    getPathWithin(directory, monitorsPath) === undefined
      ? undefined
      : reader.readJson(monitorsPath, 'plugin', '"command"');
  return {
    id,
    name: getString(manifest, 'name') ?? name,
    directory,
    enabledBy,
    agents: getPathsOrDefault('agents'),
    commands: getPathsOrDefault('commands'),
    skills: unique([`${directory}/skills`, ...getDeclaredPaths('skills')]),
    hooks: readObjects('hooks', 'hooks/hooks.json', 'plugin').flatMap((events) =>
      parseHooks(events, { origin: 'plugin', pluginRoot: directory }),
    ),
    servers: readObjects('mcpServers', '.mcp.json', 'mcp'),
    languageServers: readObjects('lspServers', '.lsp.json', 'plugin'),
    monitors: monitors?.items ?? monitorsFile?.tree?.items ?? [],
    statusLine: getProperty(settings, 'subagentStatusLine'),
    mainAgent: getProperty(settings, 'agent'),
  };
}

/** Finds the installation of each marketplace plugin in `ids` that applies to this project. */
export function findMarketplacePlugins(reader: WorkspaceFileReader, ids: string[]): PluginInstallation[] {
  const { environment, mainCheckout } = reader;
  // Installation records belong to the user source.
  if (ids.length === 0 || !reader.sources.includes('user')) return [];
  const [installed, marketplaces] = ['installed_plugins', 'known_marketplaces'].map(
    (name) => reader.readJson(`${environment.configDir}/plugins/${name}.json`, 'plugin', '"install')?.tree,
  );
  const appliesToProject = (record: DocumentNode) => {
    const path = getString(record, 'projectPath');
    return (
      path === undefined ||
      [environment.cwd, environment.root, mainCheckout].includes(toAbsolutePath(environment, path))
    );
  };
  return ids.flatMap((id) => {
    const [name = '', marketplace = ''] = id.split('@');
    const records = getProperty(installed, 'plugins', id);
    const directory = getString(records?.items?.find(appliesToProject) ?? records, 'installPath');
    const catalog = getString(marketplaces, marketplace, 'installLocation');
    if (!directory || !catalog) return [];
    const readMarketplaceEntry = () => {
      const listing = readManifest(reader, `${toAbsolutePath(environment, catalog)}/${MARKETPLACE_PATH}`);
      return findMarketplaceEntry(listing?.tree, name);
    };
    return { id, name, directory: toAbsolutePath(environment, directory), readMarketplaceEntry };
  });
}

/** A subdirectory of `skillsDirectory` that has a manifest is a plugin. */
export function findSkillDirectoryPlugins(reader: WorkspaceFileReader, skillsDirectory: string): PluginInstallation[] {
  return reader.listSubdirectories(skillsDirectory).flatMap((subdirectory) => {
    const directory = `${skillsDirectory}/${subdirectory}`;
    const name = getString(readManifest(reader, `${directory}/${MANIFEST_PATH}`)?.tree, 'name');
    return name === undefined ? [] : { id: `${name}@skills-dir`, name, directory };
  });
}
