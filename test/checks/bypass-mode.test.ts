import { expect, it } from 'vitest';
import { bypassModeCheck } from '../../src/checks/bypass-mode.ts';
import { runCheck } from '../support/checks.ts';
import { createSettingsFiles, createUserSettingsFiles } from '../support/project.ts';

const findOccurrences = (files) => runCheck(bypassModeCheck, files);
const BYPASS_PERMISSIONS = { defaultMode: 'bypassPermissions' };

it('reports the setting, with an allowed hazard as the witness', () => {
  expect(findOccurrences(createUserSettingsFiles(BYPASS_PERMISSIONS))).toMatchObject([
    {
      severity: 'high',
      span: { file: { label: '~/.claude/settings.json' } },
      call: 'git push --force origin main',
      mode: 'bypassPermissions',
      verdict: 'allow',
    },
  ]);
});

it('reports nothing if the setting has no effect', () => {
  expect(findOccurrences(createSettingsFiles(BYPASS_PERMISSIONS))).toEqual([]);
  expect(
    findOccurrences({
      ...createUserSettingsFiles(BYPASS_PERMISSIONS),
      ...createSettingsFiles({ disableBypassPermissionsMode: 'disable' }),
    }),
  ).toEqual([]);
});
