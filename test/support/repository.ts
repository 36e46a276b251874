import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { runDiff } from '../../src/api/diff.ts';
import { createNodeHost } from '../../src/host/node-host.ts';
import { writeFiles } from '../../tools/files.ts';
import { runCli } from './cli.ts';

const GIT_ENV = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
const GIT_SETTINGS = ['user.name=Test', 'user.email=test@example.com', 'protocol.file.allow=always'];

/** Creates a git repository with `files` committed, and a home directory. Both are removed after the test. */
export function createTestRepository(files = {}) {
  const top = realpathSync(mkdtempSync(join(tmpdir(), 'perm-audit-')));
  onTestFinished(() => rmSync(top, { recursive: true, force: true }));
  const [dir, home, managed] = ['app', 'home', 'managed'].map((name) => join(top, name));
  for (const directory of [dir, home]) mkdirSync(directory);
  const repo = {
    top,
    dir,
    home,
    git: (...args) =>
      execFileSync('git', [...GIT_SETTINGS.flatMap((setting) => ['-c', setting]), ...args], {
        cwd: dir,
        env: GIT_ENV,
        encoding: 'utf8',
        stdio: 'pipe',
      }),
    write: (newFiles) => writeFiles(dir, newFiles),
    remove: (path) => rmSync(join(dir, path), { recursive: true }),
    link(path, target) {
      mkdirSync(dirname(join(dir, path)), { recursive: true });
      symlinkSync(target, join(dir, path));
    },
    commit() {
      repo.git('add', '--all');
      repo.git('commit', '--allow-empty', '--message', 'A change');
    },
    diff: (options = {}, ref = 'HEAD') => runDiff(ref, { dir, home, managed, ...options }),
    cli: (...args) => runCli({ ...createNodeHost(), cwd: dir }, [...args, '--home', home, '--managed', managed]),
  };
  repo.git('init', '--initial-branch', 'main');
  repo.write(files);
  repo.commit();
  return repo;
}

/** Commits `before`, writes `after` over it, and returns the diff against HEAD. */
export function diffFileSets(before, after, options = {}) {
  const repo = createTestRepository(before);
  repo.write(after);
  return repo.diff(options);
}
