import { posix } from 'node:path';
import { getProperty, getString } from '../syntax/document.ts';
import type { Secret } from '../syntax/secrets/scan.ts';
import { AuditError } from '../util/error.ts';
import { getPathWithin } from '../util/paths.ts';
import type { WorkspaceFileReader } from './file-reader.ts';
import { findEntryDirectory, MARKETPLACE_PATH } from './marketplaces.ts';
import { MANIFEST_PATH, type PluginInstallation } from './plugins.ts';

export interface LocalPlugin extends PluginInstallation {
  /** The credentials in the marketplace's file, which a report on the plugin may quote. */
  secrets: readonly Secret[];
}

export interface PluginDirectory {
  /** Absent if the directory is a single plugin. */
  marketplace?: string;
  localPlugins: LocalPlugin[];
  /** The marketplace's plugins whose source is a URL, a package or a path outside the directory. */
  remoteNames: string[];
}

/** A plugin needs no manifest if it has one of these. */
const COMPONENT_PATHS = [MANIFEST_PATH, 'agents', 'commands', 'skills', 'hooks/hooks.json', '.mcp.json', '.lsp.json'];

/** Finds the plugins in the working directory of `reader`. Errors call that directory `label`. */
export function readPluginDirectory(reader: WorkspaceFileReader, label: string): PluginDirectory {
  const { environment, secrets } = reader;
  const { cwd } = environment;
  const document = reader.readJson(`${cwd}/${MARKETPLACE_PATH}`, 'plugin', '"plugins"');
  const directoryName = posix.basename(cwd);
  const rootPlugin = { id: directoryName, name: directoryName, directory: cwd, secrets };
  if (!document) {
    if (COMPONENT_PATHS.some((path) => reader.getPathKind(`${cwd}/${path}`)))
      return { localPlugins: [rootPlugin], remoteNames: [] };
    throw new AuditError(
      `${label} is not a plugin or a marketplace: it has no ${MANIFEST_PATH} or ${MARKETPLACE_PATH}`,
    );
  }
  const catalog = document.tree;
  const entries = getProperty(catalog, 'plugins')?.items;
  if (!catalog || !entries) throw new AuditError(`${MARKETPLACE_PATH} is not valid JSON with a \`plugins\` list`);
  const localPlugins: LocalPlugin[] = [];
  const remoteNames: string[] = [];
  for (const [index, entry] of entries.entries()) {
    const name = getString(entry, 'name') ?? `#${index + 1}`;
    const directory = findEntryDirectory(cwd, catalog, entry);
    if (directory === undefined || getPathWithin(cwd, environment.realPath(directory)) === undefined)
      remoteNames.push(name);
    else localPlugins.push({ id: name, name, directory, marketplaceEntry: entry, secrets });
  }
  // A plugin's repository often lists itself by its URL.
  if (reader.getPathKind(`${cwd}/${MANIFEST_PATH}`) && !localPlugins.some(({ directory }) => directory === cwd))
    localPlugins.unshift(rootPlugin);
  return { marketplace: getString(catalog, 'name') ?? directoryName, localPlugins, remoteNames };
}
