import { posix } from 'node:path';
import { toAbsolutePath } from '../engine/environment.ts';
import type { SettingsSource } from '../engine/rule.ts';
import { type ClaudeFlag, getFlagValues } from '../syntax/claude-flags.ts';
import { isStringNode } from '../syntax/document.ts';
import type { Located } from '../syntax/span.ts';
import type { WorkspaceFileReader } from '../workspace/file-reader.ts';
import { rejectArgument } from '../workspace/launch.ts';
import { findLocalMarketplacePlugin } from '../workspace/marketplaces.ts';
import { findMarketplacePlugins, findSkillDirectoryPlugins, type Plugin, readPlugin } from '../workspace/plugins.ts';
import { listSourceDirectories } from '../workspace/search-paths.ts';
import type { SettingsFile } from '../workspace/types.ts';
import { skipsCustomizations } from './launch.ts';
import { getSettingValues } from './settings.ts';

/** Reads the enabled plugins. A marketplace plugin is disabled by default, and one in a skills directory is enabled. */
function readConfiguredPlugins(reader: WorkspaceFileReader, settings: SettingsFile[]): Plugin[] {
  const switches = new Map<string, { source: SettingsSource; isEnabled: boolean }>();
  for (const { source, value } of getSettingValues(settings, 'enabledPlugins')) {
    for (const [id, node] of value.members ?? []) {
      if (!switches.has(id)) switches.set(id, { source, isEnabled: node.value === true });
    }
  }
  const declarations = (['extraKnownMarketplaces', 'additionalMarketplaces'] as const).flatMap((key) =>
    getSettingValues(settings, key).map(({ value }) => value),
  );
  const installed = new Map(findMarketplacePlugins(reader, [...switches.keys()]).map((each) => [each.id, each]));
  const fromMarketplaces = [...switches].flatMap(([id, { source, isEnabled }]) => {
    const installation = isEnabled && (findLocalMarketplacePlugin(reader, id, declarations) ?? installed.get(id));
    return installation ? { installation, source } : [];
  });
  const skillDirectories = listSourceDirectories(
    reader,
    'skills',
    reader.environment.trusted ? ['user', 'project'] : ['user'],
  );
  const fromSkillDirectories = skillDirectories.flatMap(({ source, path }) =>
    findSkillDirectoryPlugins(reader, path)
      .filter(({ id }) => switches.get(id)?.isEnabled !== false)
      .map((installation) => ({ installation, source })),
  );
  return [...fromMarketplaces, ...fromSkillDirectories].flatMap(({ installation, source }) =>
    readPlugin(reader, installation, source),
  );
}

/** Reads one value of `--plugin-dir`: a plugin, or a directory of plugins. */
function readFlagPlugins(reader: WorkspaceFileReader, { value, span }: Located<string>): Plugin[] {
  const directory = toAbsolutePath(reader.environment, value);
  if (reader.getPathKind(directory) !== 'folder')
    return rejectArgument(reader, span, `the value of \`--plugin-dir\` is not a directory: ${value}`) ?? [];
  const children = reader.getPathKind(`${directory}/.claude-plugin`)
    ? []
    : findSkillDirectoryPlugins(reader, directory);
  const name = posix.basename(directory);
  const installations = children.length > 0 ? children : [{ id: `${name}@inline`, name, directory }];
  return installations.flatMap((installation) => readPlugin(reader, installation, 'flag'));
}

export const resolvePlugins = (
  reader: WorkspaceFileReader,
  settings: SettingsFile[],
  flags: readonly ClaudeFlag[],
): Plugin[] => [
  ...getFlagValues(flags, '--plugin-dir').flatMap((argument) => readFlagPlugins(reader, argument)),
  ...(skipsCustomizations(flags) ? [] : readConfiguredPlugins(reader, settings)),
];

/** If several plugins select an agent, the winner is undetermined. No agent is the most permissive result. */
export function findPluginMainAgent(plugins: Plugin[]): Located<string> | undefined {
  const [first, second] = plugins.map(({ mainAgent }) => mainAgent).filter(isStringNode);
  return second ? undefined : first;
}
