import { expect, it } from 'vitest';
import { runCli } from '../support/cli.ts';
import { createTestHost, PROJECT } from '../support/project.ts';

const createHost = () =>
  createTestHost({
    'a/.claude/settings.json': { permissions: { deny: ['bash(rm:*)', 'Bash(sudo *)'] } },
    'b/.claude/settings.json': { permissions: { allow: ['Bash(sudo *)'] } },
  });

async function runJson(host, ...args) {
  const { status, stdout } = await runCli(host, args);
  return { status, ...JSON.parse(stdout) };
}

it('writes the suggestion to each directory, despite one that does not exist', async () => {
  const host = createHost();
  const { status, projects } = await runJson(host, 'suggest', '--write', 'a', 'absent', 'b');
  expect([status, projects.map((project) => 'error' in project)]).toEqual([2, [false, true, false]]);
  for (const { permissions } of (await runJson(host, 'suggest', 'a', 'b')).projects)
    expect(permissions).toEqual({ deny: [], ask: [] });
});

it('fixes each directory', async () => {
  const host = createHost();
  const { status, projects } = await runJson(host, 'fix', '--write', '--format', 'json', 'a', 'b');
  expect([status, projects.map(({ written }) => written)]).toEqual([0, [true, false]]);
  expect(host.readText(`${PROJECT}/a/.claude/settings.json`)).toContain('Bash(rm:*)');
});

it('explains a hazard for each directory, as for that directory alone', async () => {
  const args = ['explain', '--hazard', 'sudo', '--format', 'json', '--expect', 'deny,unavailable'];
  const { status, projects } = await runJson(createHost(), ...args, 'a', 'b');
  const { status: singleStatus, ...single } = await runJson(createHost(), ...args, 'b');
  expect([status, singleStatus, projects[1]]).toEqual([1, 1, { dir: 'b', ...single }]);
});

it.each([
  ['fix', 'out.txt'],
  ['fix', 'out.json'],
  ['explain --hazard sudo', 'out.txt'],
  ['explain --hazard sudo', 'out.md'],
  ['explain --hazard sudo', 'out.json'],
])('lets `%s` replace its earlier report %s', async (command, file) => {
  const host = createHost();
  const run = () => runCli(host, [...command.split(' '), 'a', 'b', '-o', file]);
  expect([(await run()).status, (await run()).status]).toEqual([0, 0]);
});
