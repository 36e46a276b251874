import { type DocumentNode, getProperty, getString, toPlainValue } from '../syntax/document.ts';
import { matchesWildcard } from '../util/wildcard.ts';
import { getServerCommand, getStringValues, type McpServerDefinition } from '../workspace/mcp-servers.ts';
import type { SettingsFile } from '../workspace/types.ts';
import { getSettingValues, isProjectOrLocal } from './settings.ts';

const VARIABLE_WITH_DEFAULT = /\$\{\w+:-([^${}]*)\}/g;
const URL_PARTS = /^(.*?:\/\/[^/]*)(.*)$/s;

/** The origin ignores case. A pattern without a path matches every path. */
function matchesUrl(pattern: string, url: string): boolean {
  const [, originPattern, pathPattern] = URL_PARTS.exec(pattern) ?? [];
  const [, origin, path] = URL_PARTS.exec(url) ?? [];
  if (!originPattern || !origin) return matchesWildcard(pattern, url);
  return (
    matchesWildcard(originPattern.toLowerCase(), origin.toLowerCase()) &&
    matchesWildcard(pathPattern || '*', path || '/')
  );
}

/** A variable takes its default value. One without a default is unknown, and then the result is `matchesUnknown`. */
function matchesEntry(entry: DocumentNode, { name, server }: McpServerDefinition, matchesUnknown: boolean): boolean {
  const [pattern, command] = [getString(entry, 'serverUrl'), getProperty(entry, 'serverCommand')];
  if (pattern === undefined && !command) return getString(entry, 'serverName') === name;
  const rawTarget = pattern === undefined ? getServerCommand(server) : getString(server, 'url');
  if (!rawTarget) return false;
  const matchesTarget = (target: string) =>
    pattern === undefined ? getStringValues([command]).join(' ') === target : matchesUrl(pattern, target);
  const target = rawTarget.replace(VARIABLE_WITH_DEFAULT, '$1');
  return matchesTarget(target) || matchesTarget(rawTarget) || (matchesUnknown && target.includes('${'));
}

/** Once the allow list has an entry for a server's kind (URL or command), its name no longer admits that server. */
function isListed(entries: readonly DocumentNode[], definition: McpServerDefinition): boolean {
  const key = getProperty(definition.server, 'url') ? 'serverUrl' : 'serverCommand';
  const ofSameKind = entries.filter((entry) => getProperty(entry, key));
  return (ofSameKind.length > 0 ? ofSameKind : entries).some((entry) => matchesEntry(entry, definition, true));
}

/**
 * Creates a predicate for the servers that `deniedMcpServers` and `allowedMcpServers` permit. A project cannot deny a
 * managed server, which needs no allow entry unless it has a variable.
 */
export function createServerFilter(
  settings: SettingsFile[],
  { isManaged = false } = {},
): (definition: McpServerDefinition) => boolean {
  const isManagedOnly = getSettingValues(settings, 'allowManagedMcpServersOnly')[0]?.value.value === true;
  const denyEntries = getSettingValues(settings, 'deniedMcpServers')
    .filter((setting) => !isManaged || !isProjectOrLocal(setting))
    .flatMap(({ value }) => value.items ?? []);
  const allowLists = getSettingValues(settings, 'allowedMcpServers').filter(
    ({ source, value }) => value.items && (!isManagedOnly || source === 'managed'),
  );
  const allowEntries = allowLists.flatMap(({ value }) => value.items ?? []);
  return (definition) => {
    if (denyEntries.some((entry) => matchesEntry(entry, definition, false))) return false;
    const isExempt = isManaged && !JSON.stringify(toPlainValue(definition.server)).includes('${');
    return allowLists.length === 0 || isExempt || isListed(allowEntries, definition);
  };
}
