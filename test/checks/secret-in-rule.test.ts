import { expect, it } from 'vitest';
import { secretInRuleCheck } from '../../src/checks/secret-in-rule.ts';
import { formatSecretKind } from '../../src/messages/diagnostics.ts';
import { runCheck } from '../support/checks.ts';
import { createSettingsFiles } from '../support/project.ts';

const TOKEN = `ghp_${'a1B2'.repeat(9)}`;
const checkSettings = (permissions, rest) => runCheck(secretInRuleCheck, createSettingsFiles(permissions, rest));

it('reports each rule once, at its credential', () => {
  const rule = `Bash(GH_TOKEN=${TOKEN} gh:*)`;
  expect(checkSettings({ allow: ['Read', rule, 'Bash(ls)'] })).toMatchObject([
    {
      severity: 'high',
      subject: rule,
      spanText: TOKEN,
      secretKind: 'github-token',
      isInRepository: true,
      note: expect.stringContaining(formatSecretKind('github-token')),
    },
  ]);
});

it('reports the rules of a file that does not load', () => {
  expect(checkSettings({ allow: [`Bash(run ${TOKEN})`] }, { model: 5 })).toHaveLength(1);
});

it('does not report a credential in `env`', () => {
  expect(checkSettings({ allow: ['Bash(run $GH_TOKEN)'] }, { env: { GH_TOKEN: TOKEN } })).toEqual([]);
});
