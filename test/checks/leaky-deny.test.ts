import { expect, it } from 'vitest';
import { leakyDenyCheck } from '../../src/checks/leaky-deny.ts';
import { EXAMPLE_BLOCKING_RULES } from '../../src/checks/shared/unblocked-hazards.ts';
import { runCheck } from '../support/checks.ts';
import { createSettingsFiles } from '../support/project.ts';

const findOccurrences = (files) => runCheck(leakyDenyCheck, files);

it('reports the rule, with an unblocked call as the witness', () => {
  const files = createSettingsFiles({
    allow: ['Bash(git:*)'],
    deny: ['Bash(git push --force:*)', 'Bash(git push -f:*)'],
  });
  expect(findOccurrences(files)).toMatchObject([
    {
      messageId: 'required',
      hazard: 'force-push',
      severity: 'high',
      rule: { text: 'Bash(git push --force:*)' },
      call: 'git push origin main --force',
      mode: 'default',
      verdict: 'allow',
      affectedValues: expect.arrayContaining(['git push origin +main']),
    },
  ]);
});

it('reports an optional hazard with low severity, and only for the command that the rule names', () => {
  expect(
    findOccurrences(createSettingsFiles({ deny: ['Bash(git reset --hard:*)', 'Bash(npm publish:*)'] })),
  ).toMatchObject([
    {
      messageId: 'optional',
      severity: 'low',
      affectedValues: ['git reset HEAD~1 --hard'],
      recommendedRules: [{ text: 'Bash(git reset* --hard*)' }],
    },
  ]);
});

it.each([
  ['rules that block every call', createSettingsFiles(EXAMPLE_BLOCKING_RULES)],
  [
    'a hazard that is set to off',
    {
      ...createSettingsFiles({ deny: ['Bash(rm -rf:*)'] }),
      '.perm-audit.json': { require: { 'delete-outside': 'off' } },
    },
  ],
])('does not report %s', (_, files) => {
  expect(findOccurrences(files)).toEqual([]);
});
