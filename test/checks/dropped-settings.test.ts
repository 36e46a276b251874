import { expect, it } from 'vitest';
import { droppedSettingsCheck } from '../../src/checks/dropped-settings.ts';
import { fixSettings, runCheck } from '../support/checks.ts';

const FILE = '.claude/settings.json';
const MANAGED = '/etc/claude-code/managed-settings.json';
const DENY = ['Bash(make clean)'];

const checkFiles = (files) => runCheck(droppedSettingsCheck, files);

it('reports the error, its location, the inactive deny rules and a call that they would block', () => {
  expect(checkFiles({ [FILE]: '{\n  "permissions": {\n    "deny": ["Bash(make clean)",]\n  }\n}' })).toMatchObject([
    {
      severity: 'high',
      diagnostic: { code: 'trailing-comma' },
      spanText: ',',
      affectedValues: DENY,
      call: 'make clean',
    },
  ]);
});

it.each([
  [{ model: 5 }, { code: 'type-mismatch', key: 'model', expected: 'string' }],
  [{ cleanupPeriodDays: 0 }, { code: 'type-mismatch', key: 'cleanupPeriodDays', expected: { integer: true } }],
  [{ statusLine: { type: 'command' } }, { code: 'missing-property', key: 'statusLine', property: 'command' }],
  [
    { permissions: { defaultMode: 'yolo' } },
    { code: 'type-mismatch', key: 'permissions.defaultMode', actual: { text: 'yolo' } },
  ],
  [
    { hooks: { PreToolUse: [{ command: 'x' }] } },
    { code: 'missing-property', key: 'hooks.PreToolUse[]', property: 'hooks' },
  ],
  [{ PreToolUse: [{ hooks: [] }] }, { code: 'misplaced-hook-event', event: 'PreToolUse' }],
  [[], { code: 'type-mismatch', actual: { type: 'array' } }],
])('diagnoses %j', (content, diagnostic) => {
  expect(checkFiles({ [FILE]: content })).toMatchObject([{ diagnostic }]);
});

it('reports invalid JSON in a managed file, but not an invalid value', () => {
  expect(checkFiles({ [MANAGED]: { model: 5 } })).toEqual([]);
  expect(checkFiles({ [MANAGED]: '{,' })[0].groupKey.source).toBe('managed');
});

it('fixes all errors together, unless that would activate allow rules', () => {
  const text = '{\n  // ours\n  "cleanupPeriodDays": "30",\n  "permissions": { "deny": "Bash(make clean)", }\n}';
  expect(JSON.parse(fixSettings(text))).toEqual({ cleanupPeriodDays: 30, permissions: { deny: DENY } });
  const textWithAllow = text.replace('deny', 'allow');
  expect(fixSettings(textWithAllow)).toBe(textWithAllow);
});
