import { type ClaudeFlag, findFlag, getFlagValues } from '../syntax/claude-flags.ts';
import { getProperty } from '../syntax/document.ts';
import { uniqueBy } from '../util/collections.ts';
import type { WorkspaceFileReader } from '../workspace/file-reader.ts';
import { readFlagDocument, rejectArgument } from '../workspace/launch.ts';
import {
  getStringValues,
  type McpServerDefinition,
  parseServerDefinitions,
  readManagedServers,
  readProjectServers,
  toMcpServer,
} from '../workspace/mcp-servers.ts';
import type { Plugin } from '../workspace/plugins.ts';
import { readMcpState } from '../workspace/state-file.ts';
import type { McpServer, SettingsFile } from '../workspace/types.ts';
import { skipsCustomizations } from './launch.ts';
import { createServerFilter } from './mcp-filter.ts';
import { getSettingValues, isPluginOnly } from './settings.ts';

/** Returns the enabled servers in descending precedence. */
function listUnmanagedServers(
  reader: WorkspaceFileReader,
  settings: SettingsFile[],
  plugins: Plugin[],
): McpServerDefinition[] {
  const { user, local } = readMcpState(reader);
  const rejectedNames = new Set(
    getStringValues([
      ...getSettingValues(settings, 'disabledMcpjsonServers').map(({ value }) => value),
      getProperty(local, 'disabledMcpjsonServers'),
    ]),
  );
  const disabledNames = new Set(getStringValues([getProperty(local, 'disabledMcpServers')]));
  const standaloneServers = isPluginOnly(settings, 'mcp')
    ? []
    : [
        ...parseServerDefinitions(getProperty(local, 'mcpServers')),
        ...readProjectServers(reader).filter(({ name }) => !rejectedNames.has(name)),
        ...parseServerDefinitions(getProperty(user, 'mcpServers')),
      ];
  const pluginServers = plugins.flatMap(({ name, servers, directory }) =>
    servers
      .flatMap((node) => parseServerDefinitions(node, `plugin:${name}:`))
      .map((definition) => ({ ...definition, pluginRoot: directory })),
  );
  return [...standaloneServers, ...pluginServers].filter(({ name }) => !disabledNames.has(name));
}

function readFlagServers(reader: WorkspaceFileReader, flags: readonly ClaudeFlag[]): McpServerDefinition[] {
  return getFlagValues(flags, '--mcp-config')
    .toReversed()
    .flatMap((argument) => {
      const tree = readFlagDocument(reader, '--mcp-config', argument, '"mcpServers"');
      const servers = getProperty(tree, 'mcpServers');
      const definitions = parseServerDefinitions(servers);
      if (tree && definitions.length !== servers?.members?.size)
        rejectArgument(
          reader,
          argument.span,
          'the value of `--mcp-config` must have `mcpServers`, each with a `command`, or a `type` and a `url`',
        );
      return definitions;
    });
}

/** Returns the servers that every agent may inherit. A `managed-mcp.json` excludes all other sources. */
export function resolveMcpServers(
  reader: WorkspaceFileReader,
  settings: SettingsFile[],
  plugins: Plugin[],
  flags: readonly ClaudeFlag[],
): McpServer[] {
  const fromFlags = findFlag(flags, '--safe-mode') ? [] : readFlagServers(reader, flags);
  const isFlagOnly = skipsCustomizations(flags) || findFlag(flags, '--strict-mcp-config');
  const exclusive = readManagedServers(reader);
  const provided = getSettingValues(settings, 'managedMcpServers').flatMap(({ value }) =>
    parseServerDefinitions(value),
  );
  const added = exclusive ? [] : [...fromFlags, ...(isFlagOnly ? [] : listUnmanagedServers(reader, settings, plugins))];
  const definitions = [
    ...[...(exclusive ?? []), ...provided].filter(createServerFilter(settings, { isManaged: true })),
    ...added.filter(createServerFilter(settings)),
  ];
  return uniqueBy(definitions.map(toMcpServer), ({ name }) => name);
}
