import { expect, it } from 'vitest';
import { emptyDenyCheck } from '../../src/checks/empty-deny.ts';
import { runCheck } from '../support/checks.ts';
import { createSettingsFiles, createUserSettingsFiles } from '../support/project.ts';

const findOccurrences = (files) => runCheck(emptyDenyCheck, files);

it.each([
  [{ messageId: 'no-rules' }, {}],
  [{ messageId: 'other-lists-only' }, createSettingsFiles({ allow: ['WebFetch'] })],
  [
    { messageId: 'dropped-file', fileLabel: '.claude/settings.json' },
    { '.claude/settings.json': '{"permissions":{"deny":["WebFetch",]}}' },
  ],
  [{ messageId: 'dead-rules' }, createSettingsFiles({ deny: ['Write(.env)', 'Bash(sudo'] })],
  [
    { messageId: 'managed-only' },
    {
      ...createSettingsFiles({ deny: ['WebFetch'] }),
      '/etc/claude-code/managed-settings.json': { allowManagedPermissionRulesOnly: true },
    },
  ],
])('reports the cause %j', (expected, files) => {
  expect(findOccurrences(files)).toMatchObject([{ ...expected, severity: 'medium' }]);
});

it('reports nothing if any settings file has a deny rule', () => {
  expect(findOccurrences(createUserSettingsFiles({ deny: ['WebFetch'] }))).toEqual([]);
});
