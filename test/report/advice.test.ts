import { expect, it } from 'vitest';
import { getNextCommand } from '../../src/report/view/next-steps.ts';
import { createSettingsFiles, createUserSettingsFiles } from '../support/project.ts';
import { createTestReport, getSuggestedRules } from './report-fixtures.ts';

const getFinding = (files, id) => createTestReport(files).findings.find(({ check }) => check === id);

it('completes a leaky rule in the scope that has it', () => {
  const permissions = { deny: ['Bash(git push --force:*)'] };
  expect(getFinding(createUserSettingsFiles(permissions), 'leaky-deny').remedy).toContain('--scope user');
  expect(getFinding(createSettingsFiles(permissions), 'leaky-deny')).toMatchObject({
    remedy: expect.not.stringContaining('--scope'),
    resolvedBySuggest: true,
  });
});

it('proposes fix in the user scope for a fault in the user settings', () => {
  const files = {
    ...createSettingsFiles(getSuggestedRules()),
    ...createUserSettingsFiles({ deny: ['Write(notes.txt)'] }),
  };
  expect(getNextCommand(createTestReport(files))).toBe('perm-audit fix --scope user');
});

it('proposes fix before suggest if Claude Code skips the settings file', () => {
  const report = createTestReport({ '.claude/settings.json': '{ "permissions": { "deny": ["Read(.env)",] } }' });
  expect(getNextCommand({ ...report, commandArguments: ' app' })).toBe('perm-audit fix app');
});

it('labels the items of a hazard with its title', () => {
  const { findings, hazards } = createTestReport(createUserSettingsFiles({ defaultMode: 'auto' }));
  const { items } = findings.find(({ check }) => check === 'auto-mode-reliance');
  expect(items[0].label).toBe(hazards.find(({ id }) => id === items[0].subject).title);
  expect(items.at(-1).label).toMatch(/^\d+ optional hazards$/);
});
