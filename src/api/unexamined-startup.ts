import settingsData from '../../rules/settings.json' with { type: 'json' };
import { findUnexaminedCode, type UnexaminedCode } from '../analysis/startup/unexamined.ts';
import { isCommentKey } from '../checks/ignored-setting/setting-properties.ts';
import type { CompiledPolicy } from '../engine/compile.ts';
import type { Host } from '../host/host.ts';
import { getProperty, type PropertyNode } from '../syntax/document.ts';
import { getPropertySchema } from '../syntax/schema.ts';
import { uniqueBy } from '../util/collections.ts';
import { ignoreErrors } from '../util/error.ts';
import { formatInlineCode } from '../util/text.ts';
import { MARKETPLACE_PATH } from '../workspace/marketplaces.ts';
import { MANIFEST_PATH } from '../workspace/plugins.ts';
import { SETTINGS_SCHEMA } from '../workspace/settings-file.ts';
import { isSettingsFileDropped, type NotExamined, type SettingsFile, type Workspace } from '../workspace/types.ts';

const REASONS: Record<Exclude<UnexaminedCode['code'], 'task-runner'>, string> = {
  'other-language': 'it has code that is not shell, of which only literal commands and paths were checked',
  'outside-project': 'it runs with no prompt, and is outside the project',
  unreadable: 'it runs with no prompt, and is not a readable script',
  missing: 'it does not exist, and would run with no prompt once it does',
  'syntax-error': 'it has shell code with a syntax error',
  'computed-command': 'it runs a command that is computed at run time',
};

const COMMAND_KEY = /(?:helper|refresh|export|command|cmd|script|wrapper|hook|exec)s?$/i;
/** Known settings that name a program, and whose effect is not modeled. */
const UNMODELED_KEYS = ['processWrapper', 'sshHostCommands'];

const formatReason = (gap: UnexaminedCode): string =>
  gap.code === 'task-runner'
    ? `it runs ${formatInlineCode(gap.program)}, whose tasks were not read`
    : REASONS[gap.code];

function mayRunCommand(key: string, node: PropertyNode): boolean {
  if (UNMODELED_KEYS.includes(key)) return true;
  if (getPropertySchema(SETTINGS_SCHEMA, key)) return key === 'policyHelper' && node.members !== undefined;
  if (isCommentKey(key) || Object.hasOwn(settingsData.mistakenKeys, key) || typeof node.value === 'boolean')
    return false;
  return COMMAND_KEY.test(key) || getProperty(node, 'command') !== undefined;
}

const findUnknownCommandKeys = (settings: SettingsFile): NotExamined[] =>
  [...((!isSettingsFileDropped(settings) && settings.tree?.members) || [])]
    .filter(([key, node]) => mayRunCommand(key, node))
    .map(([key]) => ({
      file: settings.file.label,
      reason: `its key ${formatInlineCode(key)} may run a command, and perm-audit does not model it`,
    }));

/** They change what a sandboxed command can do, and no recording shows how. */
const UNMODELED_SANDBOX_KEYS = ['network.covers', 'filesystem.ask'];

const findUnmodeledSandboxKeys = (settings: SettingsFile): NotExamined[] =>
  UNMODELED_SANDBOX_KEYS.filter(
    (key) => !isSettingsFileDropped(settings) && getProperty(settings.tree, 'sandbox', ...key.split('.')),
  ).map((key) => ({
    file: settings.file.label,
    reason: `its key ${formatInlineCode(`sandbox.${key}`)} changes the sandbox, and perm-audit does not model it`,
  }));

/** Lists the code and the settings that may run with no prompt, and that were not understood. */
export function listUnexaminedStartup(policy: CompiledPolicy, workspace: Workspace): NotExamined[] {
  const gaps = findUnexaminedCode(policy, workspace).map((gap) => ({ file: gap.file, reason: formatReason(gap) }));
  return [
    ...workspace.settings.flatMap(findUnknownCommandKeys),
    ...workspace.settings.flatMap(findUnmodeledSandboxKeys),
    ...uniqueBy(gaps, ({ file, reason }) => `${file}\0${reason}`),
  ];
}

/** Reports an audited directory that is itself a plugin or a marketplace, whose content a project audit does not read. */
export function findUnexaminedRootPlugin(host: Host, { environment, plugins }: Workspace): NotExamined[] {
  const { cwd } = environment;
  const file = [MARKETPLACE_PATH, MANIFEST_PATH, 'hooks/hooks.json'].find((path) =>
    ignoreErrors(() => host.stat(`${cwd}/${path}`)),
  );
  if (!file || (file !== MARKETPLACE_PATH && plugins.some(({ directory }) => directory === cwd))) return [];
  const kind = file === MARKETPLACE_PATH ? 'marketplace' : 'plugin';
  return [{ file, reason: `this directory is a ${kind}: audit it with \`perm-audit plugin DIR\`` }];
}
