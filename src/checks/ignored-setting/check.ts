import { isSettingsFileDropped } from '../../workspace/types.ts';
import type { Check } from '../check.ts';
import { DUPLICATE_KEY_MESSAGES, type DuplicateKeyMessages, findDuplicateKeys } from './duplicate-keys.ts';
import { FRONTMATTER_MESSAGES, type FrontmatterMessages, findIgnoredFrontmatterFields } from './frontmatter-fields.ts';
import { findIgnoredValues, IGNORED_VALUE_MESSAGES, type IgnoredValueMessages } from './ignored-values.ts';
import { findUnknownKeys, UNKNOWN_KEY_MESSAGES, type UnknownKeyMessages } from './unknown-keys.ts';
import { checkUnloadedSettingsFiles, UNLOADED_FILE_MESSAGES, type UnloadedFileMessages } from './unloaded-files.ts';

type Messages = UnknownKeyMessages &
  DuplicateKeyMessages &
  IgnoredValueMessages &
  UnloadedFileMessages &
  FrontmatterMessages;

export const ignoredSettingCheck: Check<Messages> = {
  meta: {
    id: 'ignored-setting',
    title: 'Setting with no effect',
    severityRange: ['low', 'medium'],
    threat:
      'Claude Code says nothing about a misspelled key, a rule list outside `permissions`, the first of two duplicate keys, or a file that it does not read. It reads `.claude/settings.json` only in the directory where it starts. Such a deny rule looks effective and blocks nothing.',
    remediation: 'Put each setting under the name, and in the file, that Claude Code reads.',
    example: {
      bad: { '.claude/settings.json': { deny: ['Bash(sudo *)'] } },
      good: { '.claude/settings.json': { permissions: { deny: ['Bash(sudo *)'] } } },
    },
    canFix: () => true,
  },
  messages: {
    ...UNKNOWN_KEY_MESSAGES,
    ...DUPLICATE_KEY_MESSAGES,
    ...IGNORED_VALUE_MESSAGES,
    ...UNLOADED_FILE_MESSAGES,
    ...FRONTMATTER_MESSAGES,
  },
  run({ workspace, policy }) {
    const files = workspace.settings.filter((file) => !isSettingsFileDropped(file));
    return [
      ...files.flatMap((file) => findUnknownKeys(policy, file)),
      ...files.flatMap((file) => findDuplicateKeys(policy, file)),
      ...findIgnoredValues(policy, files),
      ...checkUnloadedSettingsFiles(policy, workspace.unloadedSettings),
      ...findIgnoredFrontmatterFields(workspace),
    ];
  },
};
