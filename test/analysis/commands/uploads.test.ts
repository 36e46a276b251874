import { expect, it } from 'vitest';
import { findAllowedUploads } from '../../../src/analysis/commands/uploads.ts';
import { deadRuleCheck } from '../../../src/checks/dead-rule.ts';
import { exfiltrationPathCheck } from '../../../src/checks/exfiltration-path.ts';
import { runCheckWithRules } from '../../support/checks.ts';
import { buildTestPolicy, createSettingsFiles } from '../../support/project.ts';

const deny = ['Read(.env)', 'Read(.env.*)', 'Read(~/.ssh/**)', 'Read(~/.aws/**)'];
const findUploads = (permissions) => findAllowedUploads(buildTestPolicy(createSettingsFiles({ deny, ...permissions })));

it.each([
  'Bash',
  'Bash(curl:*)',
  'Bash(curl -s https://api.example.com/*)',
  'Bash(wget *)',
  'Bash(scp:*)',
  'Bash(aws s3 cp:*)',
  'Bash(gh:*)',
])('reports an upload under %s despite Read rules, until its ask rules are added', (rule) => {
  expect(runCheckWithRules(exfiltrationPathCheck, { allow: [rule], deny })).toMatchObject([
    { messageId: 'upload', subject: rule, verdict: 'allow' },
  ]);
  const ask = findUploads({ allow: [rule] }).flatMap(({ askRules }) => askRules);
  expect(findUploads({ allow: [rule], ask })).toEqual([]);
  expect(runCheckWithRules(deadRuleCheck, { ask })).toEqual([]);
});

it.each(['Bash(curl https://example.com)', 'Bash(gh pr:*)', 'Bash(aws s3 ls:*)'])(
  'finds no upload under %s',
  (rule) => {
    expect(findUploads({ allow: [rule] })).toEqual([]);
  },
);
