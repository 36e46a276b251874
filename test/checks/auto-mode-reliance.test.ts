import { expect, it } from 'vitest';
import { autoModeRelianceCheck } from '../../src/checks/auto-mode-reliance.ts';
import { EXAMPLE_BLOCKING_RULES } from '../../src/checks/shared/unblocked-hazards.ts';
import { runCheck } from '../support/checks.ts';
import { createSettingsFiles, createUserSettingsFiles } from '../support/project.ts';

const findOccurrences = (files) => runCheck(autoModeRelianceCheck, files);
const findSubjects = (files) => findOccurrences(files).map(({ subject }) => subject);

it('lists the classified hazards, the allowed hazards and the ignored allow rules', () => {
  const files = createUserSettingsFiles({ defaultMode: 'auto', allow: ['Bash(git:*)', 'Bash(npm run:*)'] });
  expect(findSubjects(files)).toEqual(['delete-outside', 'sudo', 'pipe-to-shell', 'optional hazards']);
  expect(findOccurrences(files)[0].getReliance()).toMatchObject({
    classifiedHazards: expect.arrayContaining([expect.objectContaining({ id: 'sudo' })]),
    allowedHazards: expect.arrayContaining([expect.objectContaining({ id: 'force-push' })]),
    ignoredRules: [{ text: 'Bash(npm run:*)' }],
  });
});

it('reports auto mode when it is the implicit start mode', () => {
  expect(findSubjects({})).toContain('sudo');
});

it.each([{ defaultMode: 'default' }, { disableAutoMode: 'disable' }])('reports nothing under %j', (permissions) => {
  expect(findOccurrences(createSettingsFiles(permissions))).toEqual([]);
});

it('reports optional hazards with low severity, and only if auto mode is set explicitly', () => {
  expect(findOccurrences(createSettingsFiles(EXAMPLE_BLOCKING_RULES))).toEqual([]);
  expect(findOccurrences(createUserSettingsFiles({ ...EXAMPLE_BLOCKING_RULES, defaultMode: 'auto' }))).toMatchObject([
    { severity: 'low' },
  ]);
});
