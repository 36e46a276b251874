import { expect, it } from 'vitest';
import { skillGrantCheck } from '../../src/checks/skill-grant.ts';
import { runCheck } from '../support/checks.ts';
import { createSettingsFiles } from '../support/project.ts';

const findOccurrences = (files) => runCheck(skillGrantCheck, files);
const createCommandFiles = (tools) => ({ '.claude/commands/ship.md': `---\nallowed-tools: ${tools}\n---\nShip it.\n` });

it('reports each entry that pre-approves a hazard', () => {
  expect(
    findOccurrences(createCommandFiles('Bash(git status:*), Bash(git push:*), Bash(npm publish:*)')),
  ).toMatchObject([
    { subject: 'ship: Bash(git push:*)', hazard: 'force-push', severity: 'medium', witness: { skill: 'ship' } },
    { subject: 'ship: Bash(npm publish:*)' },
  ]);
});

it("reports a rule that is too narrow to match any of the hazard's calls", () => {
  expect(findOccurrences(createCommandFiles('Bash(sudo systemctl:*)'))).toMatchObject([
    { call: expect.stringMatching(/^sudo systemctl/), mode: 'default', verdict: 'allow' },
  ]);
});

it.each([
  [
    'a hazard that is set to off',
    { ...createCommandFiles('Bash(sudo systemctl:*)'), '.perm-audit.json': { require: { sudo: 'off' } } },
  ],
  ['routine grants', createCommandFiles('Read, Grep, Edit, Write, Bash(git add:*), Bash(git commit:*), Bash(cat:*)')],
  [
    'a hazard that a rule blocks',
    { ...createCommandFiles('Bash(sudo:*)'), ...createSettingsFiles({ ask: ['Bash(sudo *)'] }) },
  ],
])('does not report %s', (_, files) => {
  expect(findOccurrences(files)).toEqual([]);
});

it.each(['Bash', 'Bash(python3:*)', 'Bash(bash -c:*)'])('reports %s as high, since it allows any code', (tools) => {
  expect(runCheck(skillGrantCheck, createCommandFiles(tools))).toMatchObject([{ severity: 'high', verdict: 'allow' }]);
});

it('reports a hazard that completes the pattern of a grant', () => {
  expect(findOccurrences(createCommandFiles('Bash(git push -u origin *)'))).toMatchObject([{ hazard: 'force-push' }]);
});
