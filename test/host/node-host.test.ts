import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { createNodeHost } from '../../src/host/node-host.ts';
import { loadWorkspace } from '../../src/resolve/load.ts';
import { runCli } from '../support/cli.ts';

const RULES = '{"permissions": {"deny": ["Read(.env)"]}}';
let [tempDirectory, file, agents] = ['', '', ''];

beforeEach(() => {
  tempDirectory = fs.realpathSync(fs.mkdtempSync(`${tmpdir()}/perm-audit-`));
  [file, agents] = [`${tempDirectory}/app/.claude/settings.json`, `${tempDirectory}/app/.claude/agents`];
  for (const directory of [agents, `${tempDirectory}/app/.git`, `${tempDirectory}/home`])
    fs.mkdirSync(directory, { recursive: true });
});
afterEach(() => fs.rmSync(tempDirectory, { recursive: true }));

const loadFromDisk = () =>
  loadWorkspace(createNodeHost(), {
    dir: `${tempDirectory}/app`,
    home: `${tempDirectory}/home`,
    managed: `${tempDirectory}/managed`,
  });
const runAuditCli = () =>
  runCli(createNodeHost(), [
    `${tempDirectory}/app`,
    '--home',
    `${tempDirectory}/home`,
    '--managed',
    `${tempDirectory}/managed`,
    '--format',
    'json',
  ]);

describe.skipIf(process.platform === 'win32')('on a real disk', () => {
  const READ_FAILURES = {
    'it is a pipe, socket or device': (path) => execFileSync('mkfifo', [path]),
    'its symlinks form a loop': (path) => fs.symlinkSync(path, path),
    'it is a symlink to a file that does not exist': (path) => fs.symlinkSync(`${tempDirectory}/gone`, path),
    'exceeds the limit of 4 MB for one file': (path) => {
      fs.writeFileSync(path, '');
      fs.truncateSync(path, 100 * 1024 * 1024);
    },
  };

  it.each(Object.keys(READ_FAILURES))('rejects a settings or agent file with the error: %s', (cause) => {
    READ_FAILURES[cause](`${agents}/a.md`);
    expect(loadFromDisk).toThrow(new RegExp(`\\.claude/agents/a\\.md:? ${cause}`));
    READ_FAILURES[cause](file);
    expect(loadFromDisk).toThrow(new RegExp(`\\.claude/settings\\.json:? ${cause}`));
  });

  it('exits with status 2 and one line if the settings path is a directory', async () => {
    fs.mkdirSync(file);
    const { status, stderr } = await runAuditCli();
    expect(status).toBe(2);
    expect(stderr).toMatch(/^.*cannot read \.claude\/settings\.json: it is a directory\.?\n$/);
  });

  it('reads a directory that links to itself once', () => {
    fs.writeFileSync(`${agents}/a.md`, '---\nname: a\ndescription: d\n---\n');
    fs.symlinkSync(agents, `${agents}/again`);
    expect(loadFromDisk().agents).toHaveLength(1);
  });

  it('reads settings that are linked from a dotfiles repository', () => {
    fs.writeFileSync(`${tempDirectory}/home/claude.json`, RULES);
    fs.symlinkSync(`${tempDirectory}/home/claude.json`, file);
    expect(loadFromDisk().settings[0].rules).toMatchObject([{ text: 'Read(.env)' }]);
  });

  it.each(['home/private', 'app/.env'])('never quotes the symlink target %s', async (target) => {
    fs.writeFileSync(`${tempDirectory}/${target}`, 'name: my diary\n');
    for (const link of [
      file,
      `${agents}/a.md`,
      `${tempDirectory}/app/.mcp.json`,
      `${tempDirectory}/app/.claudeignore`,
    ]) {
      fs.symlinkSync(`${tempDirectory}/${target}`, link);
    }
    const { status, stdout } = await runAuditCli();
    expect(status).toBe(1);
    expect(stdout).toContain('dropped-settings');
    expect(stdout).not.toContain('diary');
  });

  it('keeps the file mode and the symlink when it writes, and leaves no temporary file', () => {
    fs.writeFileSync(`${tempDirectory}/home/real.json`, '{}', { mode: 0o640 });
    fs.symlinkSync(`${tempDirectory}/home/real.json`, file);
    createNodeHost().writeText(file, RULES);
    expect(fs.lstatSync(file).isSymbolicLink()).toBe(true);
    expect(fs.readFileSync(file, 'utf8')).toBe(RULES);
    expect(fs.statSync(file).mode & 0o777).toBe(0o640);
    expect(fs.readdirSync(`${tempDirectory}/home`)).toEqual(['real.json']);
  });

  it('creates missing directories, and leaves no temporary file after a failed write', () => {
    createNodeHost().writeText(`${tempDirectory}/home/a/b.json`, '{}');
    expect(() => createNodeHost().writeText(`${tempDirectory}/home/a`, '{}')).toThrow();
    expect(fs.readdirSync(`${tempDirectory}/home`, { recursive: true })).toEqual(['a', 'a/b.json']);
  });
});
