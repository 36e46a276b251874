import data from '../../rules/settings.json' with { type: 'json' };
import { toAbsolutePath } from '../engine/environment.ts';
import type { EffectiveSettings, IgnoredSetting } from '../engine/policy.ts';
import { type SettingsSource, SOURCES, type Source } from '../engine/rule.ts';
import { findFlag, getFlagValue } from '../syntax/claude-flags.ts';
import { type DocumentNode, getProperty, getStrings } from '../syntax/document.ts';
import type { Located } from '../syntax/span.ts';
import { isSettingsFileDropped, type SettingsFile, type SettingTypes, type Workspace } from '../workspace/types.ts';
import { VALUE_KEYS } from './settings-file.ts';

/** Settings that are read as nodes, because they are merged by entry or may be malformed in a managed file. */
type NodeKey =
  | 'hooks'
  | 'env'
  | 'permissions.blockReadsExemptPaths'
  | 'autoMemoryDirectory'
  | 'disableWorkflows'
  | 'enableWorkflows'
  | 'permissions.webFetchAllowRulesSkipAsk'
  | 'extraKnownMarketplaces'
  | 'additionalMarketplaces'
  | 'managedMcpServers'
  | 'disableAllHooks'
  | 'allowManagedHooksOnly'
  | 'allowedMcpServers'
  | 'deniedMcpServers'
  | 'disabledMcpjsonServers'
  | 'allowManagedMcpServersOnly'
  | 'enabledPlugins'
  | 'skillOverrides'
  | 'strictPluginOnlyCustomization';
type AllSettingTypes = SettingTypes & Record<NodeKey, DocumentNode>;
type SettingKey = keyof AllSettingTypes;
export type SourcedValue<Value> = Located<Value> & { source: SettingsSource };

/** The keys that only some sources may set. */
const ALLOWED_SOURCES: Partial<Record<SettingKey, readonly Source[]>> = {
  ...Object.fromEntries(data.managedOnly.map((key) => [key, ['managed']])),
  allowManagedPermissionRulesOnly: ['managed'],
  managedMcpServers: ['managed'],
  'permissions.webFetchAllowRulesSkipAsk': ['managed'],
  'permissions.denyInsteadOfPrompting': ['managed', 'user'],
  useAutoModeDuringPlan: ['managed', 'local', 'user'],
  'autoMode.classifyAllShell': ['managed', 'user'],
};

export const isProjectOrLocal = ({ source }: { source: SettingsSource }): boolean =>
  source === 'project' || source === 'local';

/** `--settings` may set whatever the user's settings may. */
const isAllowedSource = (allowedSources: readonly Source[], source: SettingsSource): boolean =>
  allowedSources.includes(source === 'flag' ? 'user' : source);

function findValueInFile({ values, tree }: SettingsFile, key: SettingKey): Located<unknown> | undefined {
  if (VALUE_KEYS.includes(key)) return values[key as keyof SettingTypes];
  const node = getProperty(tree, ...key.split('.'));
  return node && { value: node, span: node.span };
}

/** Returns the values of `key` in descending precedence, except those in a dropped file or a disallowed source. */
export function getSettingValues<Key extends SettingKey>(
  files: readonly SettingsFile[],
  key: Key,
): SourcedValue<AllSettingTypes[Key]>[] {
  const allowedSources = ALLOWED_SOURCES[key] ?? SOURCES;
  return files.flatMap((file) => {
    const setting =
      !isSettingsFileDropped(file) && isAllowedSource(allowedSources, file.source) && findValueInFile(file, key);
    return setting ? [{ ...(setting as Located<AllSettingTypes[Key]>), source: file.source }] : [];
  });
}

/** Whether only plugins and the managed source may define `feature`. A malformed value counts as true. */
export function isPluginOnly(files: readonly SettingsFile[], feature: 'agents' | 'skills' | 'hooks' | 'mcp'): boolean {
  const node = getSettingValues(files, 'strictPluginOnlyCustomization')[0]?.value;
  if (node?.items) return getStrings(node).some(({ value }) => value === feature);
  return node !== undefined && node.value !== false && node.value !== null;
}

export function findSettingsInWrongSource(files: readonly SettingsFile[]): IgnoredSetting[] {
  return Object.entries(ALLOWED_SOURCES).flatMap(([key, allowedSources]) =>
    files.flatMap(({ source, values }): IgnoredSetting[] => {
      const span = isAllowedSource(allowedSources, source) ? undefined : values[key as keyof SettingTypes]?.span;
      return span ? [{ key, span, reasonCode: 'wrong-source', allowedSources }] : [];
    }),
  );
}

/** Claude Code ignores a relative path, the root and a bare `~`. It accepts the setting from an untrusted project. */
function resolveMemoryDirectory({ settings, environment }: Workspace): EffectiveSettings['memoryDirectory'] {
  const [setting] = getSettingValues(settings, 'autoMemoryDirectory');
  const rawPath = setting?.value.value;
  if (!setting || typeof rawPath !== 'string' || !/^(?:~?|[a-z]:)[\\/][^\\/]/i.test(rawPath)) return undefined;
  return { path: toAbsolutePath(environment, rawPath), isFromProject: isProjectOrLocal(setting) };
}

export function resolveSettings(workspace: Workspace): Omit<EffectiveSettings, 'tools'> {
  const { settings: files, launch } = workspace;
  const isRestricted = findFlag(launch.flags, '--restricted') !== undefined;
  const isUnattended = launch.isUnattended || getFlagValue(launch.flags, '--permission-prompts')?.value === 'none';
  const getAll = <Key extends SettingKey>(key: Key) => getSettingValues(files, key).map(({ value }) => value);
  const getFirst = <Key extends SettingKey>(key: Key) => getAll(key)[0];
  const autoMode = !getFirst('disableAutoMode') && !getFirst('permissions.disableAutoMode');
  return {
    autoMode,
    bypassMode: !isRestricted && !getFirst('permissions.disableBypassPermissionsMode'),
    classifierInPlan: autoMode && !getAll('useAutoModeDuringPlan').includes(false),
    classifyAllShell: getAll('autoMode.classifyAllShell').includes(true),
    blockReadsOutside: isRestricted || getAll('permissions.blockReadsOutsideWorkingDirectories').includes(true),
    readExemptPaths: getSettingValues(files, 'permissions.blockReadsExemptPaths').flatMap(({ source, value }) =>
      source === 'flag' ? getStrings(value).map((path) => toAbsolutePath(workspace.environment, path.value)) : [],
    ),
    blockWritesOutside: isRestricted || getAll('permissions.blockWritesOutsideWorkingDirectories').includes(true),
    isUnattended,
    denyInsteadOfPrompting: getAll('permissions.denyInsteadOfPrompting').includes(true),
    fetchAllowSkipsAsk: getFirst('permissions.webFetchAllowRulesSkipAsk')?.value === true,
    memoryDirectory: resolveMemoryDirectory(workspace),
  };
}
