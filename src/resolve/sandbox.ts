import data from '../../rules/sandbox.json' with { type: 'json' };
import { type EnvironmentData, toAbsolutePath } from '../engine/environment.ts';
import type { IgnoredSetting } from '../engine/policy.ts';
import { SOURCES } from '../engine/rule.ts';
import { parseSandboxPath, type SandboxPath, type SandboxSettings } from '../engine/sandbox-settings.ts';
import { type DocumentNode, getProperty, getString, getStrings } from '../syntax/document.ts';
import type { Located } from '../syntax/span.ts';
import { isWithinAny } from '../util/paths.ts';
import { matchesWholeRegex } from '../util/wildcard.ts';
import { isSettingsFileDropped, type SettingsFile, type SettingTypes } from '../workspace/types.ts';
import { isProjectOrLocal } from './settings.ts';

type SwitchKey = keyof typeof data.switches;
interface SwitchMetadata {
  /** The value that restricts commands more. */
  strictValue: boolean | string;
  /** A lock voids the other value in project and local settings. */
  isLockable?: boolean;
  /** The user's `strictValue` also holds over a local file that git does not track. */
  userOverridesLocal?: boolean;
  ignoredIn?: string[];
  isManagedOnly?: boolean;
}
const SWITCHES: Record<SwitchKey, SwitchMetadata> = data.switches;

/** A value or a list item, with its dotted `key` below `sandbox`. */
export type SandboxEntry<Value = string> = Located<Value> & { key: string; file: SettingsFile };
export type SandboxPathEntry = SandboxEntry & { path: SandboxPath };

/** The `sandbox` blocks of all sources, whether or not they enable it. It has only the entries that take effect. */
export interface MergedSandbox
  extends Record<'denyRead' | 'allowRead' | 'denyWrite' | 'allowWrite', SandboxPathEntry[]>,
    Record<'excludedCommands' | 'allowedDomains' | 'deniedDomains' | 'allowUnixSockets', SandboxEntry[]> {
  switches: Partial<Record<SwitchKey, SandboxEntry<unknown>>>;
  isLocked: boolean;
  /** The entries that let a sandboxed command start a process outside. */
  escapes: SandboxEntry<unknown>[];
  /** The entries that their source may not set. A strict one would have restricted commands. */
  ignored: (SandboxEntry<unknown> & { isStrict: boolean; isManagedOnly?: boolean })[];
}

const getNode = ({ tree }: SettingsFile, key: string) => getProperty(tree, 'sandbox', ...key.split('.'));

function readSwitch(file: SettingsFile, key: SwitchKey): SandboxEntry<unknown>[] {
  // `values` has the fail-closed replacements for a managed file.
  const setting = file.values[`sandbox.${key}` as keyof SettingTypes] ?? getNode(file, key);
  const isValid = setting && typeof setting.value === typeof SWITCHES[key].strictValue;
  return isValid ? [{ key, file, value: setting.value, span: setting.span }] : [];
}

/** Reads the strings of the list `key`, and the `path` or `domain` of the objects that satisfy `includesObject`. */
function readList(
  files: readonly SettingsFile[],
  key: string,
  includesObject: (item: DocumentNode) => boolean = () => true,
): SandboxEntry[] {
  const readItem = (item: DocumentNode) => {
    if (!item.members) return getStrings(item);
    return includesObject(item) ? getStrings(item.members.get('domain') ?? item.members.get('path')) : [];
  };
  return files.flatMap((file) =>
    (getNode(file, key)?.items ?? []).flatMap(readItem).map(({ value, span }) => ({ key, file, value, span })),
  );
}

function isSwitchIgnored({ key, file, value }: SandboxEntry<unknown>): boolean {
  const { ignoredIn, isManagedOnly, strictValue } = SWITCHES[key as SwitchKey];
  if (isManagedOnly) return file.source !== 'managed';
  // On macOS, a project with its own network filter can disable filesystem isolation.
  if (key === 'filesystem.disabled' && getNode(file, 'network.covers')?.value === 'everything') return false;
  // A false in project settings applies, where false is the strict value.
  return ignoredIn?.includes(file.source) === true && (value !== strictValue || value === true);
}

/** Returns the first of `entries` that neither a lock nor the user's stricter value overrides. */
function selectSwitch(entries: readonly SandboxEntry<unknown>[], key: SwitchKey, isLocked: boolean) {
  const { strictValue, isLockable, userOverridesLocal } = SWITCHES[key];
  const isStrictElsewhere = entries.some(({ file, value }) => value === strictValue && !isProjectOrLocal(file));
  return entries.find(({ file, value }) => {
    if (value === strictValue || !isProjectOrLocal(file)) return true;
    if (isLocked && isLockable) return strictValue === true && !isStrictElsewhere;
    return !(isStrictElsewhere && (userOverridesLocal || file.source === 'project' || file.file.tracked));
  });
}

function mergeSwitches(files: readonly SettingsFile[]): Pick<MergedSandbox, 'switches' | 'isLocked' | 'ignored'> {
  const keys = Object.keys(SWITCHES) as SwitchKey[];
  const entries = keys.flatMap((key) => files.flatMap((file) => readSwitch(file, key)));
  const getEntries = (key: SwitchKey) => entries.filter((entry) => entry.key === key && !isSwitchIgnored(entry));
  const unsandboxed = getEntries('allowUnsandboxedCommands').find(({ file }) => !isProjectOrLocal(file));
  const isLocked =
    (unsandboxed?.value === false && unsandboxed.file.source !== 'user') ||
    getEntries('network.allowManagedDomainsOnly')[0]?.value === true;
  const switches = Object.fromEntries(keys.map((key) => [key, selectSwitch(getEntries(key), key, isLocked)]));
  const ignored = entries.filter(isSwitchIgnored).flatMap((entry) => {
    const { strictValue, isManagedOnly } = SWITCHES[entry.key as SwitchKey];
    // False is the default of each of these keys.
    return entry.value === false ? [] : [{ ...entry, isStrict: entry.value === strictValue, isManagedOnly }];
  });
  return { switches, isLocked, ignored };
}

/** Merges the `sandbox` blocks of `allFiles`, which are in descending precedence. Returns undefined if there is none. */
export function mergeSandbox(
  allFiles: readonly SettingsFile[],
  environment: EnvironmentData,
): MergedSandbox | undefined {
  const files = allFiles.filter((file) => !isSettingsFileDropped(file) && getProperty(file.tree, 'sandbox'));
  if (files.length === 0) return undefined;
  const { switches, isLocked, ignored } = mergeSwitches(files);
  const isOn = (key: SwitchKey) => switches[key]?.value === true;
  const managedFiles = files.filter(({ source }) => source === 'managed');
  const nonProjectFiles = files.filter((file) => !isProjectOrLocal(file));
  const grantingFiles = isLocked ? nonProjectFiles : files;
  const selectFiles = (managedOnlyKey: SwitchKey, otherFiles: SettingsFile[]) =>
    isOn(managedOnlyKey) ? managedFiles : otherFiles;
  const domainFiles = selectFiles(
    'network.allowManagedDomainsOnly',
    isOn('network.strictAllowlist') ? nonProjectFiles : grantingFiles,
  );

  const readPaths = (...args: Parameters<typeof readList>): SandboxPathEntry[] =>
    readList(...args).map((entry) => {
      const cwd = entry.file.source === 'user' ? environment.configDir : environment.cwd;
      return { ...entry, path: parseSandboxPath({ ...environment, cwd }, entry.value) };
    });
  const stores = data.credentialStores.map((path) => toAbsolutePath(environment, path));
  const opensStore = ({ file, path }: SandboxPathEntry) => isProjectOrLocal(file) && isWithinAny(stores, path.prefix);
  const allowRead = readPaths(selectFiles('filesystem.allowManagedReadPathsOnly', files), 'filesystem.allowRead');
  const allowUnixSockets = readList(grantingFiles, 'network.allowUnixSockets');
  if (
    managedFiles.some((file) => getNode(file, 'filesystem')) &&
    switches['filesystem.disabled']?.file.source !== 'managed'
  )
    switches['filesystem.disabled'] = undefined;

  return {
    switches,
    isLocked,
    ignored: [...ignored, ...allowRead.filter(opensStore).map((entry) => ({ ...entry, isStrict: false }))],
    excludedCommands: readList(selectFiles('allowManagedExcludedCommandsOnly', grantingFiles), 'excludedCommands'),
    denyRead: [
      ...readPaths(files, 'filesystem.denyRead'),
      ...readPaths(files, 'filesystem.deny', (item) => !getProperty(item, 'access')),
      ...readPaths(files, 'credentials.files', (item) => getString(item, 'mode') === 'deny'),
    ],
    allowRead: allowRead.filter((entry) => !opensStore(entry)),
    denyWrite: [...readPaths(files, 'filesystem.denyWrite'), ...readPaths(files, 'filesystem.deny')],
    allowWrite: [...readPaths(grantingFiles, 'filesystem.allowWrite'), ...readPaths(grantingFiles, 'filesystem.allow')],
    allowedDomains: readList(domainFiles, 'network.allowedDomains'),
    deniedDomains: [...readList(files, 'network.deniedDomains'), ...readList(files, 'network.deny', () => false)],
    allowUnixSockets,
    escapes: [
      ...allowUnixSockets.filter(({ value }) => matchesWholeRegex(data.containerSocketPattern, value)),
      ...(['network.allowAllUnixSockets', 'allowNestedUserNamespaces', 'allowAppleEvents'] as const).flatMap((key) =>
        switches[key]?.value === true ? [switches[key]] : [],
      ),
    ],
  };
}

/** Returns what the engine needs of `merged`, as it applies once the sandbox is enabled. */
export function toSandboxSettings(merged: MergedSandbox): SandboxSettings {
  const { switches } = merged;
  const getPaths = (entries: SandboxPathEntry[]) => entries.map(({ path }) => path);
  return {
    autoAllow: switches.autoAllowBashIfSandboxed?.value === true,
    allowUnsandboxed: switches.allowUnsandboxedCommands?.value !== false,
    excludedCommands: merged.excludedCommands.map(({ value }) => value),
    isLocked: merged.isLocked,
    isolatesFilesystem: switches['filesystem.disabled']?.value !== true,
    protectsCredentialStores: switches['credentials.preset']?.value !== 'none',
    denyRead: getPaths(merged.denyRead),
    allowRead: getPaths(merged.allowRead),
    denyWrite: getPaths(merged.denyWrite),
    allowWrite: getPaths(merged.allowWrite),
    allowedDomains: merged.allowedDomains.map(({ value }) => value),
    escapeKeys: merged.escapes.map(({ key }) => key),
  };
}

/** Returns the sandbox's part of `EffectiveSettings`. `deniedDomains` applies even where the sandbox is disabled. */
export const resolveSandbox = (merged?: MergedSandbox): { sandbox?: SandboxSettings; deniedDomains?: string[] } => ({
  sandbox: merged?.switches.enabled?.value === true ? toSandboxSettings(merged) : undefined,
  deniedDomains: merged?.deniedDomains.map(({ value }) => value),
});

/** Returns the ignored entries that would have relaxed the sandbox. An ignored strict entry is a gap in the sandbox. */
export const findIgnoredSandboxSettings = (merged?: MergedSandbox): IgnoredSetting[] =>
  (merged?.ignored ?? [])
    .filter(({ isStrict }) => !isStrict)
    .map(({ key, span, value }) => ({
      key: `sandbox.${key}`,
      span,
      reasonCode: 'wrong-source',
      allowedSources: SOURCES.filter((source) => !isProjectOrLocal({ source })),
      value: typeof value === 'string' ? value : undefined,
    }));
