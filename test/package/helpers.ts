import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect } from 'vitest';
import { writeFiles } from '../../tools/files.ts';

/** Creates a directory outside the checkout, which is removed after the tests of the calling file. */
export function createTempDirectory() {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'perm-audit-test-')));
  afterAll(() => rmSync(directory, { recursive: true }));
  return directory;
}

export const runCommand = (cwd, [program, ...args], env = process.env) =>
  spawnSync(program, args, { cwd, env, encoding: 'utf8' });

/** Runs a command that must succeed, and returns its standard output. */
export function runSuccessfully(cwd, command, env = process.env) {
  const { status, stdout, stderr } = runCommand(cwd, command, env);
  expect(status, `${command.join(' ')}\n${stdout}\n${stderr}`).toBe(0);
  return stdout;
}

/** Runs git without the developer's own configuration, hooks or signing. */
export const runGit = (cwd, ...args) =>
  runSuccessfully(cwd, ['git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], {
    PATH: process.env.PATH,
  });

/** Writes `files` to `directory`, initializes a repository if there is none, and commits everything. */
export function commitDirectory(directory, files = {}) {
  mkdirSync(directory, { recursive: true });
  writeFiles(directory, files);
  runGit(directory, 'init', '-q', '-b', 'main');
  runGit(directory, 'add', '.');
  runGit(directory, 'commit', '-qm', 'Change');
}
