import type { HookApproval } from '../engine/hooks.ts';
import { getHookBehavior } from '../workspace/hook-code/behavior.ts';
import { parseHooks } from '../workspace/hooks.ts';
import type { Plugin } from '../workspace/plugins.ts';
import { parseLocatedRule } from '../workspace/settings-file.ts';
import type { Hook, SettingsFile, Workspace } from '../workspace/types.ts';
import { getSettingValues, isPluginOnly } from './settings.ts';

/** Returns the active hooks. Only managed settings can disable managed hooks. */
export function resolveHooks(settings: SettingsFile[], plugins: Plugin[], frontmatterHooks: Hook[]): Hook[] {
  const managed = settings.filter(({ source }) => source === 'managed');
  const isSet = (files: SettingsFile[], key: 'disableAllHooks' | 'allowManagedHooksOnly') =>
    getSettingValues(files, key)[0]?.value.value === true;
  const getHooks = (files: SettingsFile[]) =>
    getSettingValues(files, 'hooks').flatMap(({ value, source }) => parseHooks(value, { origin: source }));

  if (isSet(managed, 'disableAllHooks')) return [];
  if (isSet(settings, 'disableAllHooks')) return getHooks(managed);
  if (isSet(settings, 'allowManagedHooksOnly')) {
    return [...getHooks(managed), ...plugins.flatMap(({ enabledBy, hooks }) => (enabledBy === 'managed' ? hooks : []))];
  }
  return [
    ...getHooks(isPluginOnly(settings, 'hooks') ? managed : settings),
    ...plugins.flatMap(({ hooks }) => hooks),
    ...frontmatterHooks,
  ];
}

/** Returns the hooks that provably approve calls. A skill's hook is left out, because it is active only with that skill. */
export function resolveHookApprovals({ hooks, scripts }: Workspace): HookApproval[] {
  return hooks.flatMap((hook) => {
    const { event, matcher, condition, agent, span } = hook;
    if ((event !== 'PreToolUse' && event !== 'PermissionRequest') || hook.isAsync || hook.skill) return [];
    if (!getHookBehavior(scripts, hook).approval) return [];
    const rule = condition ? parseLocatedRule({ value: condition, span }, 'deny', 'project') : undefined;
    return rule?.syntaxError ? [] : { event, matcher, condition: rule, agent, span };
  });
}
