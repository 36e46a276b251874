import data from '../../../rules/required-settings.json' with { type: 'json' };
import type { RequiredSetting } from '../../config/types.ts';
import type { CompiledPolicy } from '../../engine/compile.ts';
import { parseMode } from '../../engine/modes.ts';
import { mergeSandbox } from '../../resolve/sandbox.ts';
import { getSettingValues } from '../../resolve/settings.ts';
import { VALUE_KEYS } from '../../resolve/settings-file.ts';
import { type DocumentNode, getProperty, toPlainValue } from '../../syntax/document.ts';
import type { Located, Span } from '../../syntax/span.ts';
import { getOwnValue } from '../../util/collections.ts';
import type { Workspace } from '../../workspace/types.ts';
import { diffByKey, serializeCanonically } from '../diff/config-change.ts';

/** `value` is undefined if the setting is unset and has no known default. */
export interface EffectiveValue {
  value: unknown;
  span?: Span;
}

const toDisabledValue = (isEnabled: boolean) => (isEnabled ? undefined : 'disable');

/** The settings for which the source of highest precedence does not simply win. */
const RESOLVED_VALUES: Record<string, (policy: CompiledPolicy) => unknown> = {
  disableAutoMode: ({ settings }) => toDisabledValue(settings.autoMode),
  'permissions.disableAutoMode': ({ settings }) => toDisabledValue(settings.autoMode),
  'permissions.defaultMode': ({ startMode }) => startMode.interactive,
  'permissions.blockReadsOutsideWorkingDirectories': ({ settings }) => settings.blockReadsOutside,
  'permissions.blockWritesOutsideWorkingDirectories': ({ settings }) => settings.blockWritesOutside,
  'permissions.denyInsteadOfPrompting': ({ settings }) => settings.denyInsteadOfPrompting,
  'autoMode.classifyAllShell': ({ settings }) => settings.classifyAllShell,
  'permissions.allow': ({ rules }) => rules.allow.map(({ text }) => text),
  'permissions.ask': ({ rules }) => rules.ask.map(({ text }) => text),
  'permissions.deny': ({ rules }) => rules.deny.map(({ text }) => text),
};

/** Returns the values at `path` in descending precedence. */
function listFileValues({ settings }: Workspace, path: readonly string[]): Located<unknown>[] {
  const key = path.join('.');
  const files = data.managedOnly.includes(key) ? settings.filter(({ source }) => source === 'managed') : settings;
  if (VALUE_KEYS.includes(key)) return getSettingValues(files, key as never);
  // A name in a map, such as a plugin's id, can contain a dot.
  const depth = path.some((name) => name.includes('.')) ? 1 : path.length;
  return getSettingValues(files, path.slice(0, depth).join('.') as never).flatMap(({ value }) => {
    const node = getProperty(value as DocumentNode, ...path.slice(depth));
    return node ? { value: toPlainValue(node), span: node.span } : [];
  });
}

/** Returns the entries of a sandbox key that its locks and source restrictions leave, if the key is modeled. */
function listSandboxValues({ settings, environment }: Workspace, path: readonly string[]) {
  const merged = path[0] === 'sandbox' ? mergeSandbox(settings, environment) : undefined;
  const key = path.slice(1).join('.');
  if (!merged) return undefined;
  if (Object.hasOwn(merged.switches, key)) return [merged.switches[key as keyof typeof merged.switches] ?? []].flat();
  const entries = getOwnValue<unknown>({ ...merged }, path.at(-1) as string) as Located<string>[] | undefined;
  return Array.isArray(entries) ? entries.map(({ value, span }) => ({ value: [value], span })) : undefined;
}

/** Returns the value that a session has for `setting`. Lists add up across sources. */
export function getEffectiveValue(
  workspace: Workspace,
  policy: CompiledPolicy,
  { key, path }: RequiredSetting,
): EffectiveValue {
  const values: Located<unknown>[] = listSandboxValues(workspace, path) ?? listFileValues(workspace, path);
  const [first] = values;
  const resolveValue = getOwnValue(RESOLVED_VALUES, key);
  if (resolveValue) return { value: resolveValue(policy), span: first?.span };
  if (!first) return { value: getOwnValue<unknown>(data.defaults, key) };
  return { value: Array.isArray(first.value) ? values.flatMap(({ value }) => value) : first.value, span: first.span };
}

/** A list that restricts may have more entries than `setting` names. Any other list must have exactly those. */
export function satisfiesSetting({ key, value: expected }: RequiredSetting, actual: unknown): boolean {
  if (key === 'permissions.defaultMode') return parseMode(expected) === parseMode(actual);
  if (actual === undefined) return false;
  if (!Array.isArray(expected) || !Array.isArray(actual))
    return serializeCanonically(expected) === serializeCanonically(actual);
  const { added, removed } = diffByKey(
    [...new Set(expected.map(serializeCanonically))],
    [...new Set(actual.map(serializeCanonically))],
    String,
  );
  return removed.length === 0 && (added.length === 0 || new RegExp(data.restrictingListPattern).test(key));
}
