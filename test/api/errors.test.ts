import { expect, it } from 'vitest';
import * as library from '../../src/api/index.ts';
import { runCli } from '../support/cli.ts';
import { createTestHost, HOME } from '../support/project.ts';

const TOKEN = `ghp_${'Zq9aB3dE5fG7'.repeat(3)}`;
const MISSING_FILE = `${HOME}/${TOKEN}.json`;
const REDACTED_PATH = `~/${'•'.repeat(TOKEN.length)}.json`;

it.each([
  ['audit', library.audit, []],
  ['diff', library.diff, ['HEAD']],
  ['explain', library.explain, ['ls']],
  ['explainAll', library.explainAll, [['ls']]],
  ['explainHazard', library.explainHazard, ['force-push']],
  ['fix', library.fix, []],
  ['suggest', library.suggest, []],
  ['usage', library.usage, []],
  ['plugin', library.plugin, ['.']],
])('redacts the error that %s throws', (_, operation, args) => {
  const host = createTestHost({ '.claude-plugin/plugin.json': { name: 'example' } });
  expect(() => operation(...args, { host, config: MISSING_FILE })).toThrow(
    expect.objectContaining({
      name: 'AuditError',
      message: `the config file ${REDACTED_PATH} does not exist`,
      stack: expect.not.stringContaining(TOKEN),
    }),
  );
});

it('redacts the error entries of auditAll', () => {
  const { projects } = library.auditAll(['.'], { host: createTestHost(), config: MISSING_FILE });
  expect(projects).toEqual([{ dir: '.', error: `the config file ${REDACTED_PATH} does not exist` }]);
});

it.each(['--format json', 'fix', 'suggest', 'explain --hazard force-push --format json'])(
  'redacts the error entries of `%s` on several directories',
  async (command) => {
    const args = [...command.split(' '), '.', '..', '--config', MISSING_FILE];
    const { status, stdout, stderr } = await runCli(createTestHost(), args);
    expect(status).toBe(2);
    expect(stdout).toContain(REDACTED_PATH);
    expect(stdout + stderr).not.toContain(TOKEN);
  },
);
