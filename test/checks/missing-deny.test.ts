import { expect, it } from 'vitest';
import { missingDenyCheck } from '../../src/checks/missing-deny.ts';
import { EXAMPLE_BLOCKING_RULES } from '../../src/checks/shared/unblocked-hazards.ts';
import { runCheck } from '../support/checks.ts';
import { createAgentFiles, createSettingsFiles } from '../support/project.ts';

const findOccurrences = (files) => runCheck(missingDenyCheck, files);
const findSubjects = (files) => findOccurrences(files).map(({ subject }) => subject);
const findOccurrence = (files, hazardId) => findOccurrences(files).find(({ subject }) => subject === hazardId);

it('reports the unblocked required hazards as one high-severity finding', () => {
  const occurrences = findOccurrences({});
  expect(occurrences).toMatchObject(Array(6).fill({ messageId: 'unblocked', severity: 'high' }));
  expect(new Set(occurrences.map(({ groupKey }) => groupKey)).size).toBe(1);
});

it('reports nothing if rules block every required hazard', () => {
  expect(findOccurrences(createSettingsFiles({ ...EXAMPLE_BLOCKING_RULES, allow: ['Bash(npm:*)'] }))).toEqual([]);
});

it('applies the requirements in the config', () => {
  const files = {
    ...createSettingsFiles(EXAMPLE_BLOCKING_RULES),
    '.perm-audit.json': { require: { publish: 'ask', sudo: 'deny' } },
  };
  expect(findOccurrences(files)).toMatchObject([
    { subject: 'sudo', exposure: 'ask-rule', isAskInsufficient: true },
    { subject: 'publish', isAskInsufficient: false },
  ]);
  expect(findSubjects({ '.perm-audit.json': { require: { sudo: 'off' } } })).not.toContain('sudo');
});

it('omits a hazard that rules block partially', () => {
  const files = createSettingsFiles({
    allow: ['Bash(git:*)'],
    deny: ['Bash(git push --force:*)', 'Bash(git push -f:*)'],
  });
  expect(findSubjects(files)).not.toContain('force-push');
});

it.each([
  [{ allow: ['Bash(git:*)'] }, 'default', 'allow', 'allowed-in-start-mode'],
  [{}, 'bypassPermissions', 'allow', 'classifier-in-start-mode'],
  [{ disableBypassPermissionsMode: 'disable' }, 'auto', 'classifier', 'classifier'],
  [{ disableBypassPermissionsMode: 'disable', disableAutoMode: 'disable' }, 'default', 'ask', 'prompt'],
])('selects the most permissive witness under %j', (permissions, mode, verdict, exposure) => {
  expect(findOccurrence(createSettingsFiles(permissions), 'force-push')).toMatchObject({
    call: 'git push --force origin main',
    mode,
    verdict,
    exposure,
  });
});

it('uses a delegated witness if the main conversation lacks the tool', () => {
  const files = { ...createSettingsFiles({}, { agent: 'lead' }), ...createAgentFiles('lead', 'tools: Read, Agent') };
  expect(findOccurrence(files, 'sudo')).toMatchObject({ verdict: 'allow', witness: { via: [{ name: 'main' }] } });
});
