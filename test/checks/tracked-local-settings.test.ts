import { expect, it } from 'vitest';
import { trackedLocalSettingsCheck } from '../../src/checks/tracked-local-settings.ts';
import { runCheck } from '../support/checks.ts';
import { createTestRepository } from '../support/repository.ts';

const LOCAL = '.claude/settings.local.json';

it('reports local settings only once git tracks them', () => {
  const { dir, home, top, write, commit } = createTestRepository();
  const checkRepository = () =>
    runCheck(trackedLocalSettingsCheck, {}, { host: undefined, dir, home, managed: `${top}/managed` });
  write({ [LOCAL]: { permissions: { allow: ['Bash(npm test)'] } } });
  expect(checkRepository()).toEqual([]);
  commit();
  expect(checkRepository()).toMatchObject([
    { subject: LOCAL, severity: 'medium', rules: [{ text: 'Bash(npm test)' }] },
  ]);
});
