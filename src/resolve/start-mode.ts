import { isModeAvailable, type Mode, parseMode } from '../engine/modes.ts';
import type { EffectiveSettings, IgnoredSetting, StartMode } from '../engine/policy.ts';
import { type ClaudeFlag, findFlag } from '../syntax/claude-flags.ts';
import type { Launch } from '../workspace/launch.ts';
import type { SettingsFile, Workspace } from '../workspace/types.ts';
import { getSettingValues, isProjectOrLocal, type SourcedValue } from './settings.ts';
import { isTruthyVariable } from './tools.ts';

const KEY = 'permissions.defaultMode';
/** It forces default mode, but only from the process's environment. */
const SCRUB_VARIABLE = 'CLAUDE_CODE_SUBPROCESS_ENV_SCRUB';
const UNSET = { interactive: 'auto', headless: 'default' } as const;

/** Project and local settings cannot select a mode that runs calls without a prompt. */
const isIgnoredInSource = ({ source, value }: SourcedValue<string>): boolean =>
  isProjectOrLocal({ source }) && (value === 'auto' || value === 'bypassPermissions');

const createStartMode = (mode: Mode) => ({ interactive: mode, headless: mode });

function resolveRequestedMode(values: SourcedValue<string>[]): StartMode {
  const [first] = values;
  if (!first) return UNSET;
  const { span, source, value } = first;
  if (!isIgnoredInSource(first)) {
    return { ...createStartMode(parseMode(value) ?? 'default'), span, request: { source, value, status: 'applied' } };
  }
  const userValue = values.find((setting) => setting.source === 'user');
  const userMode = parseMode(userValue?.value);
  if (!userValue || !userMode) {
    return {
      ...(value === 'auto' ? UNSET : createStartMode('default')),
      span,
      request: { source, value, status: 'ignored' },
    };
  }
  if (value === 'auto' && userMode === 'bypassPermissions') {
    return { ...createStartMode('default'), span, request: { source, value, status: 'cancels-user-bypass' } };
  }
  return { ...createStartMode(userMode), span: userValue.span, request: { source, value, status: 'user-decides' } };
}

/** Returns the modes that the flags request, in descending precedence. */
function listFlagModes({ flags, env }: Launch): StartMode[] {
  if (isTruthyVariable(env[SCRUB_VARIABLE])) return [{ ...createStartMode('default'), override: SCRUB_VARIABLE }];
  const [skipFlag, modeFlag] = ['--dangerously-skip-permissions', '--permission-mode'].map((name) =>
    findFlag(flags, name),
  );
  const createRequest = (flag: ClaudeFlag | undefined, mode: Mode | undefined) =>
    flag && mode ? [{ ...createStartMode(mode), override: flag.name, span: flag.span }] : [];
  return [
    ...createRequest(skipFlag, 'bypassPermissions'),
    ...createRequest(modeFlag, parseMode(modeFlag?.values[0]?.value)),
  ];
}

export function resolveStartMode({ settings: files, launch }: Workspace, settings: EffectiveSettings): StartMode {
  const fromSettings = resolveRequestedMode(getSettingValues(files, KEY));
  if (launch.isUnattended || findFlag(launch.flags, '--print')) {
    const headlessOnly = { ...fromSettings, interactive: fromSettings.headless };
    return selectAvailableMode(listFlagModes(launch), headlessOnly, settings);
  }
  return selectAvailableMode(listFlagModes(launch), fromSettings, settings);
}

/** A disabled bypassPermissions passes the decision to the next request. A disabled auto becomes default. */
function selectAvailableMode(fromFlags: StartMode[], fromSettings: StartMode, settings: EffectiveSettings): StartMode {
  const requested =
    fromFlags.find(({ interactive }) => settings.bypassMode || interactive !== 'bypassPermissions') ?? fromSettings;
  if (!isModeAvailable(settings, requested.interactive))
    return { ...requested, ...createStartMode('default'), disabledMode: requested.interactive };
  return fromFlags[0] && fromFlags[0] !== requested ? { ...requested, disabledMode: 'bypassPermissions' } : requested;
}

export const findIgnoredStartModes = (files: readonly SettingsFile[]): IgnoredSetting[] =>
  getSettingValues(files, KEY)
    .filter(isIgnoredInSource)
    .map(({ span, value }) => ({
      key: KEY,
      span,
      reasonCode: 'wrong-source',
      allowedSources: ['managed', 'user'],
      value,
    }));
