import { posix } from 'node:path';
import { toAbsolutePath } from '../engine/environment.ts';
import { type DocumentNode, getProperty, getString } from '../syntax/document.ts';
import { getPathWithin } from '../util/paths.ts';
import type { WorkspaceFileReader } from './file-reader.ts';
import type { PluginInstallation } from './plugins.ts';

export const MARKETPLACE_PATH = '.claude-plugin/marketplace.json';

export const findMarketplaceEntry = (catalog: DocumentNode | undefined, name: string): DocumentNode | undefined =>
  getProperty(catalog, 'plugins')?.items?.find((item) => getString(item, 'name') === name);

/** Returns the directory of a marketplace's plugin, or undefined if its source is not a path under `root`. */
export function findEntryDirectory(
  root: string,
  catalog: DocumentNode | undefined,
  entry: DocumentNode | undefined,
): string | undefined {
  const relativePath = getString(entry, 'source');
  if (relativePath === undefined) return undefined;
  const base = relativePath.startsWith('.') ? '' : (getString(catalog, 'metadata', 'pluginRoot') ?? '');
  const directory = posix.resolve(root, base, relativePath);
  return getPathWithin(root, directory) === undefined ? undefined : directory;
}

/** Finds the plugin `id` in the first of `declarations` that names its marketplace. A local one needs no installation. */
export function findLocalMarketplacePlugin(
  reader: WorkspaceFileReader,
  id: string,
  declarations: readonly DocumentNode[],
): PluginInstallation | undefined {
  const [name = '', marketplace = ''] = id.split('@');
  const [source] = declarations.flatMap((node) => getProperty(node, marketplace, 'source') ?? []);
  const [kind, rawPath] = [getString(source, 'source'), getString(source, 'path')];
  if (rawPath === undefined || (kind !== 'directory' && kind !== 'file')) return undefined;
  const path = toAbsolutePath(reader.environment, rawPath);
  const root = kind === 'file' ? posix.dirname(path).replace(/\/\.claude-plugin$/, '') : path;
  const catalog = reader.readJson(kind === 'file' ? path : `${path}/${MARKETPLACE_PATH}`, 'plugin', '"plugins"')?.tree;
  const entry = findMarketplaceEntry(catalog, name);
  const directory = findEntryDirectory(root, catalog, entry);
  return directory === undefined ? undefined : { id, name, directory, marketplaceEntry: entry };
}
