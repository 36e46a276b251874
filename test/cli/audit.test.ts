import { expect, it } from 'vitest';
import { runCli } from '../support/cli.ts';
import { createAgentFiles, createTestHost, PROJECT } from '../support/project.ts';

it.each(['terminal', 'markdown', 'html', 'json', 'sarif', 'github'])('the status is the same in %s', async (format) => {
  expect((await runCli(createTestHost(), ['--format', format])).status).toBe(1);
  expect((await runCli(createTestHost(), ['--format', format, '--fail-on', 'never'])).status).toBe(0);
});

it.each([
  [['nowhere'], 'the directory nowhere does not exist'],
  [['sugest'], 'Did you mean the command suggest?'],
  [['--nope'], "unknown option '--nope'"],
  [['--mode', 'yolo'], 'It must be default, acceptEdits'],
  [['--sources', 'project,team'], 'It must be managed, local, project or user'],
  [['--agent', 'reviwer'], 'Did you mean `reviewer`?'],
  [['-o', 'report.pdf'], 'cannot infer the format of report.pdf'],
  [['diff'], "missing required argument 'ref'"],
])('rejects %j with a one-line error and status 2', async (args, message) => {
  const { status, stdout, stderr } = await runCli(createTestHost(createAgentFiles('reviewer')), args);
  expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
  expect(stderr).toContain(message);
  expect(stderr.trimEnd().split('\n')).toHaveLength(1);
});

it('-o writes each file in the format of its extension, and still prints the terminal report', async () => {
  const host = createTestHost();
  const { stdout } = await runCli(host, ['-o', 'a.md', '-o', 'out/b.html', '-o', 'c.sarif.json'], { color: true });
  expect(stdout).toContain('FAILED');
  expect(host.readText(`${PROJECT}/a.md`)).toMatch(/^#/);
  expect(host.readText(`${PROJECT}/out/b.html`)).toMatch(/^<!doctype html>/i);
  expect(JSON.parse(host.readText(`${PROJECT}/c.sarif.json`)).version).toBe('2.1.0');
});

it.each([
  [PROJECT, '/home/dev/.bashrc', ['-o', 'report.md']],
  [PROJECT, `${PROJECT}/.git/config`, ['-o', 'report.md']],
  ['/home/dev', '/home/dev/.bashrc', ['app', '-o', 'app/report.md']],
])('from %s, -o does not follow a symlink out of the directory to %s', async (cwd, target, args) => {
  const host = createTestHost({ [target]: 'mine' }, { cwd, links: { [`${PROJECT}/report.md`]: target } });
  expect((await runCli(host, args)).status).toBe(2);
  expect(host.readText(target)).toBe('mine');
});

it('--sources project excludes user and local rules', async () => {
  const { stdout } = await runCli(createTestHost(), ['suggest']);
  const host = createTestHost({ '~/.claude/settings.json': stdout });
  expect((await runCli(host, [])).status).toBe(0);
  expect((await runCli(host, ['--sources', 'project'])).status).toBe(1);
});

it('exits with the highest status of several directories, and shows progress only on a terminal', async () => {
  const dirs = Array(30).fill('.');
  expect(await runCli(createTestHost(), dirs)).toMatchObject({ status: 1, stderr: '' });
  const { status, stderr } = await runCli(createTestHost(), [...dirs, 'nowhere'], { interactive: true });
  expect(status).toBe(2);
  expect(stderr).toContain('25 of 31');
});

it('accepts shared flags before the command name', async () => {
  const host = createTestHost({ '/other/.claude/settings.json': { permissions: { deny: ['Bash(ls)'] } } });
  expect(
    (await runCli(host, ['--home', '/other', 'explain', 'ls', '--agent', 'main', '--expect', 'deny'])).status,
  ).toBe(0);
});
