import { expect, it } from 'vitest';
import { runExplain, runExplainHazard } from '../../src/api/explain.ts';
import { runCli } from '../support/cli.ts';
import { createAgentFiles, createSettingsFiles, createTestHost } from '../support/project.ts';

const createHost = (permissions, files = {}) => createTestHost({ ...createSettingsFiles(permissions), ...files });

it('answers with the call and the rule that allow a hazard, and the call replays', () => {
  const options = { host: createHost({ allow: ['Bash(git push -u origin *)'] }), agent: 'main', mode: 'default' };
  const { verdict, answers } = runExplainHazard('force-push', options);
  expect(verdict).toBe('allow');
  expect(answers).toMatchObject([{ rule: { text: 'Bash(git push -u origin *)' } }]);
  expect(runExplain(answers[0].call, options).verdict).toBe('allow');
});

it('counts the grant of a skill', () => {
  const host = createHost({}, { '.claude/commands/ship.md': '---\nallowed-tools: Bash(git push -u origin *)\n---\n' });
  expect(runExplainHazard('force-push', { host, agent: 'main', mode: 'default' })).toMatchObject({
    verdict: 'allow',
    answers: [{ verdict: 'ask', skills: [{ names: ['ship'] }] }],
  });
});

it('answers for each agent', () => {
  const host = createHost({}, createAgentFiles('reader', 'tools: Read'));
  const { answers } = runExplainHazard('force-push', { host, mode: 'default' });
  expect(answers.find(({ agents }) => agents.includes('reader')).verdict).toBe('unavailable');
});

it.each([
  [{ deny: ['Bash'] }, ['--hazard', 'force-push', '--expect', 'unavailable'], 0],
  [{}, ['--hazard', 'force-push', '--expect', 'ask,deny'], 1],
  [{}, ['--hazard', 'force-psuh'], 2],
  [{}, ['ls', '--hazard', 'force-push'], 2],
])('with %j and %j, exits with status %i', async (permissions, args, status) => {
  expect((await runCli(createHost(permissions), ['explain', ...args])).status).toBe(status);
});

it.each([
  ['git push origin topic --force', true],
  ['npm test', false],
])('before an allow rule for `%s`, has a warning: %s', (command, hasWarning) => {
  const { answers } = runExplain(command, { host: createHost({}), agent: 'main', mode: 'default' });
  expect(answers[0].approval.warning !== undefined).toBe(hasWarning);
});
