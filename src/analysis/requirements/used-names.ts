import type { AllowedKind } from '../../config/types.ts';
import { getSettingValues } from '../../resolve/settings.ts';
import { getSpanText } from '../../syntax/json/edit.ts';
import type { Located } from '../../syntax/span.ts';
import { uniqueBy } from '../../util/collections.ts';
import type { McpServer, Workspace } from '../../workspace/types.ts';

/** `server.name` is normalized for tool names, which would give `github__other` the name `github`. */
function getDeclaredName({ plugins }: Workspace, { span, pluginRoot }: McpServer): Located<string> {
  const plugin = plugins.find(({ directory }) => directory === pluginRoot);
  const name = getSpanText(span).replace(/^(["'])(.*)\1$/s, '$2');
  return { value: plugin ? `plugin:${plugin.name}:${name}` : name, span };
}

function listServerNames(workspace: Workspace): Located<string>[] {
  const inlineServers = [...workspace.loadedAgents.values()].flatMap(({ mcpServers }) =>
    mcpServers.filter((server) => 'target' in server),
  );
  return [...workspace.mcpServers, ...inlineServers].map((server) => getDeclaredName(workspace, server));
}

/** Lists the marketplaces that the settings declare, and those of the enabled plugins. */
function listMarketplaceNames({ settings }: Workspace): Located<string>[] {
  const listMembers = (key: 'extraKnownMarketplaces' | 'additionalMarketplaces' | 'enabledPlugins') =>
    getSettingValues(settings, key).flatMap(({ value }) => [...(value.members ?? [])]);
  const declared = [...listMembers('extraKnownMarketplaces'), ...listMembers('additionalMarketplaces')];
  const enabled = uniqueBy(listMembers('enabledPlugins'), ([id]) => id).filter(
    ([id, node]) => node.value !== false && id.includes('@'),
  );
  return uniqueBy(
    [
      ...declared.map(([name, { keySpan }]) => ({ value: name, span: keySpan })),
      ...enabled.map(([id, { keySpan }]) => ({ value: id.slice(id.lastIndexOf('@') + 1), span: keySpan })),
    ],
    ({ value }) => value,
  );
}

/** Lists the names that an `allowed` list of `kind` must contain. */
export const listUsedNames = (workspace: Workspace, kind: AllowedKind): Located<string>[] =>
  kind === 'mcpServers' ? listServerNames(workspace) : listMarketplaceNames(workspace);
