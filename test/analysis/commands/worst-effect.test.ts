import { expect, it } from 'vitest';
import { findWorstEffect } from '../../../src/analysis/commands/worst-effect.ts';
import { createRule } from '../../../src/engine/rule.ts';
import { buildTestPolicy, createSettingsFiles } from '../../support/project.ts';

const getWorstCode = (text, permissions = {}) =>
  findWorstEffect(buildTestPolicy(createSettingsFiles(permissions)), createRule(text, 'allow'))?.code;

const RULES_BY_CODE = {
  anyCode: [
    'Bash',
    'Bash(*)',
    'Bash(bash -c:*)',
    'PowerShell(Invoke-Expression *)',
    'Bash(python3:*)',
    'Bash(npm:*)',
    'Bash(git:*)',
    'Bash(uv run *)',
    'Bash(sudo:*)',
  ],
  remote: [
    'Bash(git push:*)',
    'Bash(curl:*)',
    'Bash(curl https://example.com)',
    'Bash(gh pr merge *)',
    'mcp__db__drop_table',
    'mcp__github__merge_pull_request',
  ],
  secretRead: [
    'Bash(printenv)',
    'Bash(gh auth token)',
    'Bash(op read:*)',
    'Bash(kubectl get secrets:*)',
    'mcp__store__get_secret',
  ],
  anyHost: ['WebFetch', 'WebFetch(domain:*)', 'WebFetch(domain:*.com)'],
  wholeServer: ['mcp__github', 'mcp__github__*'],
  outsidePath: ['Read', 'Edit(~/**)', 'Read(//etc/**)', 'Read(~/notes/*.md)'],
  anyScript: ['Bash(make:*)', 'Bash(npm run:*)'],
  unknownProgram: [
    'Bash(acme:*)',
    'Bash(make test deploy)',
    'Bash(/tmp/bin/ls)',
    'Bash(kubectl exec app -- ls)',
    'Bash(git -c core.pager=x log)',
    'Bash(npx tsc@next)',
    'Bash(acme list)',
    'Bash(npm run sync)',
    'Bash(bash /tmp/test.sh)',
    "Bash(python3 -c 'import x')",
    'Bash(sudo ls:*)',
    'Bash(LD_PRELOAD=x.so npm test)',
    'Bash(npx acme)',
  ],
  unknownTool: ['mcp__slack__send_message', 'mcp__gitlab__create_merge_request', 'Skill(deploy)'],
  localWrite: ['Bash(rm:*)', 'Bash(git reset:*)', 'Bash(npm install:*)', 'Edit(src/**)'],
  otherHost: ['WebFetch(domain:webhook.site)', 'WebFetch(domain:*.example.com)'],
  commit: ['Bash(git add:*)', 'Bash(git commit -m *)'],
  documentationHost: ['WebFetch(domain:docs.rs)', 'WebFetch(domain:vitest.dev)'],
  routine: [
    'Bash(git diff:*)',
    'Bash(git log *)',
    'Bash(npm test)',
    'Bash(npm run lint:*)',
    'Bash(go test *)',
    'Bash(uv run pytest:*)',
    'Bash(make test)',
    'Bash(./gradlew build)',
    'Bash(cargo clippy:*)',
    'Bash(python -m pytest:*)',
    'Bash(node --version)',
    'Bash(curl localhost:3000/health)',
    'Bash(ls:*)',
    'mcp__gitlab__get_merge_request',
    'WebSearch',
  ],
};

it.each(Object.entries(RULES_BY_CODE).flatMap(([code, rules]) => rules.map((rule) => [rule, code])))(
  'classifies %s as %s',
  (rule, code) => expect(getWorstCode(rule)).toBe(code),
);

it('returns undefined for a dead rule and for a rule that a deny rule overrides', () => {
  expect(getWorstCode('bash(ls)')).toBeUndefined();
  expect(getWorstCode('Bash(git push:*)', { deny: ['Bash(git:*)'] })).toBeUndefined();
  expect(getWorstCode('Bash(git push:*)', { deny: ['Bash'] })).toBeUndefined();
  expect(getWorstCode('mcp__db__drop', { deny: ['mcp__db'] })).toBeUndefined();
});

it('keeps the effect if a deny rule blocks only one of its calls', () => {
  expect(getWorstCode('Bash(python3:*)', { deny: ['Bash(python3 -c *)'] })).toBe('anyCode');
});
