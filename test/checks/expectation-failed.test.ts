import { expect, it } from 'vitest';
import { expectationFailedCheck } from '../../src/checks/expectation-failed.ts';
import { runCheck } from '../support/checks.ts';
import { createAgentFiles, createSettingsFiles } from '../support/project.ts';

const CANNOT_COMMIT = { agent: 'reviewer', call: 'Bash(git commit -m x)', verdict: ['deny', 'unavailable'] };

const getFailures = (files, expectation) =>
  runCheck(expectationFailedCheck, { ...files, '.perm-audit.json': { expect: [expectation] } });

it('passes if the agent lacks the tool or a rule denies the call', () => {
  expect(getFailures(createAgentFiles('reviewer', 'tools: Read'), CANNOT_COMMIT)).toEqual([]);
  expect(
    getFailures(
      { ...createAgentFiles('reviewer'), ...createSettingsFiles({ deny: ['Bash(git commit *)'] }) },
      CANNOT_COMMIT,
    ),
  ).toEqual([]);
});

it('reports the modes, the related locations and the most permissive witness', () => {
  const files = {
    ...createAgentFiles('reviewer', 'tools: Read, Bash(git diff *)'),
    ...createSettingsFiles({ allow: ['Bash(git *)'] }),
  };
  const [item] = getFailures(files, { ...CANNOT_COMMIT, reason: 'it only reads' });
  expect(item).toMatchObject({
    severity: 'high',
    span: { file: { label: '.perm-audit.json' } },
    verdict: 'allow',
    affectedValues: { length: 6 },
    expectation: { reason: 'it only reads' },
    failure: { toolsEntry: 'Bash(git diff *)' },
  });
  expect(item.related.map(({ file }) => file.label)).toEqual(['.claude/agents/reviewer.md', '.claude/settings.json']);
});

it('checks every mode unless `mode` is set', () => {
  const prompts = { agent: 'main', call: 'make', verdict: 'ask' };
  expect(getFailures({}, prompts)[0]).toMatchObject({ verdict: 'allow', mode: 'bypassPermissions' });
  expect(getFailures({}, { ...prompts, mode: 'default' })).toEqual([]);
  expect(getFailures({}, { ...prompts, mode: ['default', 'dontAsk'] })[0].witness.mode).toBe('dontAsk');
});

it('fails if a delegate gets a more permissive verdict', () => {
  const [item] = getFailures(createAgentFiles('reviewer', 'tools: Read, Agent'), CANNOT_COMMIT);
  expect(item.witness.via).toMatchObject([{ name: 'reviewer' }]);
});

it('does not count delegation toward an expected allow', () => {
  const files = {
    ...createSettingsFiles({ allow: ['Bash(npm test)'] }),
    ...createAgentFiles('lead', 'tools: Read, Agent'),
  };
  const runs = { call: 'npm test', verdict: 'allow' };
  expect(getFailures(files, { ...runs, agent: 'main' })).toEqual([]);
  expect(getFailures(files, { ...runs, agent: 'lead' })[0].verdict).toBe('unavailable');
});

it('fails for an unknown agent and suggests the closest name', () => {
  expect(getFailures(createAgentFiles('reviwer', 'tools: Read'), CANNOT_COMMIT)[0].note).toContain('`reviwer`');
});

const createCommand = (name, tools) => ({ [`.claude/commands/${name}.md`]: `---\nallowed-tools: ${tools}\n---\n` });
const NEEDS_APPROVAL = { agent: 'main', call: 'git push', verdict: ['ask', 'deny'], mode: 'default' };

it('fails for each skill whose `allowed-tools` approve the call, unless an ask rule overrides them', () => {
  const files = { ...createCommand('release', 'Bash(git push)'), ...createCommand('ship', 'Bash(git:*)') };
  const [item] = getFailures(files, NEEDS_APPROVAL);
  expect(item).toMatchObject({ verdict: 'allow', witness: { skill: 'release' } });
  expect(item.failure.violations).toMatchObject([{ skills: [{ name: 'release' }] }, { skills: [{ name: 'ship' }] }]);
  expect(getFailures({ ...files, ...createSettingsFiles({ ask: ['Bash(git push *)'] }) }, NEEDS_APPROVAL)).toEqual([]);
});

it('fails when only several skills together approve a compound command', () => {
  const files = { ...createCommand('build', 'Bash(make)'), ...createCommand('ship', 'Bash(git:*)') };
  expect(getFailures(files, { ...NEEDS_APPROVAL, call: 'make && git push' })).toHaveLength(1);
});
