import { chmodSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { createNodeHost } from '../../src/host/node-host.ts';
import { writeFiles } from '../../tools/files.ts';
import { createAgentFiles, createSettingsFiles, prefixPaths } from '../support/project.ts';
import { createTestRepository } from '../support/repository.ts';

const STRICT = createSettingsFiles({ deny: ['Bash(sudo *)'] });
const PERMISSIVE = createSettingsFiles({});
const WIDE = { permissions: { allow: ['Bash(git push *)'] } };
const UNCHANGED = { passed: true, changes: [], tightened: [] };

describe('the base revision', () => {
  it('contains a deleted file, and omits a new untracked file', () => {
    const repo = createTestRepository(STRICT);
    repo.remove('.claude');
    repo.write(createAgentFiles('new one'));
    const { loosened } = repo.diff();
    expect(loosened[0].cause.message).toContain('was deleted');
    expect(loosened[1].cause.message).toBe('The agent `new one` is new.');
  });

  it('reads ignored files, local settings and user files from the disk', () => {
    const repo = createTestRepository({ '.gitignore': 'mine.md\n' });
    repo.write({ '.claude/settings.local.json': WIDE, ...createAgentFiles('mine', 'permissionMode: acceptEdits') });
    writeFiles(repo.home, { '.claude/settings.json': WIDE });
    expect(repo.diff()).toMatchObject(UNCHANGED);
  });

  it.each(['settings.json', 'settings.local.json'])('omits an ignored %s that a later commit force-adds', (name) => {
    const repo = createTestRepository({ '.gitignore': '.claude\n' });
    repo.write({ [`.claude/${name}`]: WIDE });
    repo.git('add', '--force', '.claude');
    repo.commit();
    expect(repo.diff({}, 'HEAD~').passed).toBe(false);
  });

  it('follows committed symlinks', () => {
    const repo = createTestRepository({ ...prefixPaths('strict', STRICT), ...prefixPaths('lax', PERMISSIVE) });
    repo.link('.claude', 'strict/.claude');
    repo.commit();
    expect(repo.diff()).toMatchObject(UNCHANGED);
    repo.remove('.claude');
    repo.link('.claude', 'lax/.claude');
    expect(repo.diff().passed).toBe(false);
  });

  it("follows the user's symlink into the repository", () => {
    const repo = createTestRepository(prefixPaths('dotfiles', STRICT));
    symlinkSync(join(repo.dir, 'dotfiles/.claude'), join(repo.home, '.claude'));
    repo.write(prefixPaths('dotfiles', PERMISSIVE));
    expect(repo.diff().passed).toBe(false);
  });

  it('throws on a symlink loop', () => {
    const repo = createTestRepository();
    repo.link('.claude/settings.json', 'settings.json');
    repo.commit();
    repo.remove('.claude');
    expect(() => repo.diff()).toThrow(/^at \w{7}: .*settings\.json.*loop/);
  });

  it('loads from a subdirectory, including a new one', () => {
    const repo = createTestRepository(prefixPaths('packages/ウェブ app', STRICT));
    repo.write({ ...prefixPaths('packages/ウェブ app', PERMISSIVE), ...prefixPaths('packages/new', STRICT) });
    expect(repo.diff({ dir: join(repo.dir, 'packages/ウェブ app') }).passed).toBe(false);
    expect(repo.diff({ dir: join(repo.dir, 'packages/new') }).changes).toHaveLength(1);
  });

  it('loads in a linked worktree', () => {
    const repo = createTestRepository(STRICT);
    const dir = join(repo.top, 'other');
    repo.git('worktree', 'add', dir);
    expect(repo.diff({ dir })).toMatchObject(UNCHANGED);
    writeFiles(dir, PERMISSIVE);
    expect(repo.diff({ dir }).passed).toBe(false);
  });

  it('contains a submodule at its recorded commit', () => {
    const shared = createTestRepository({ 'settings.json': STRICT['.claude/settings.json'] });
    const repo = createTestRepository();
    repo.git('submodule', 'add', shared.dir, '.claude');
    repo.commit();
    expect(repo.diff()).toMatchObject(UNCHANGED);
    repo.write(PERMISSIVE);
    expect(repo.diff().passed).toBe(false);
  });
});

describe('diff', () => {
  it('runs no filter, monitor or hook of the repository, and changes nothing', () => {
    const repo = createTestRepository({ ...STRICT, '.gitattributes': '* filter=mark diff=mark\n' });
    const [script, mark] = [join(repo.top, 'mark.sh'), join(repo.top, 'ran')];
    writeFiles(repo.top, { 'mark.sh': `#!/bin/sh\ntouch ${mark}\n` });
    chmodSync(script, 0o755);
    repo.link('.git/hooks/post-index-change', script);
    for (const key of [
      'core.fsmonitor',
      'core.pager',
      'filter.mark.clean',
      'filter.mark.smudge',
      'diff.mark.textconv',
    ]) {
      repo.git('config', key, script);
    }
    repo.write({ ...PERMISSIVE, ...createAgentFiles('new'), '.claude/settings.local.json': {} });
    const index = readFileSync(join(repo.dir, '.git/index'));
    expect(repo.diff().passed).toBe(false);
    expect(existsSync(mark)).toBe(false);
    expect(readFileSync(join(repo.dir, '.git/index'))).toEqual(index);
  });

  it('spawns few git processes, and never lists the whole tree', () => {
    const createManyFiles = (getPath) =>
      Object.fromEntries(Array.from({ length: 50 }, (_, index) => [getPath(index), `${index}`]));
    const repo = createTestRepository({
      ...createManyFiles((index) => `vendor/a/b/c/d/${index}/deep.js`),
      ...createManyFiles((index) => `packages/${index}/package.json`),
      ...createManyFiles((index) => `.claude/skills/${index}/SKILL.md`),
    });
    const host = createNodeHost();
    const git = vi.spyOn(host, 'git');
    repo.diff({ host });
    expect(git.mock.calls.length).toBeLessThan(15);
    expect(git.mock.results.map(({ value }) => Buffer.from(value.stdout)).join('')).not.toContain('deep.js');
  });

  it.each(['nope', '--output=x', 'main..main', ''])('rejects the revision %j', (ref) => {
    expect(() => createTestRepository().diff({}, ref)).toThrow(/is not a revision of this repository/);
  });

  it('explains how to deepen a shallow clone', () => {
    const repo = createTestRepository();
    repo.commit();
    repo.git('clone', '--depth', '1', `file://${repo.dir}`, '../shallow');
    expect(() => repo.diff({ dir: join(repo.top, 'shallow') }, 'HEAD~')).toThrow(/shallow clone.*fetch-depth: 0/);
  });

  it('does not fetch the missing objects of a partial clone', () => {
    const repo = createTestRepository(STRICT);
    repo.write(PERMISSIVE);
    repo.commit();
    repo.git('config', 'uploadpack.allowFilter', 'true');
    repo.git('clone', '--filter=blob:none', `file://${repo.dir}`, '../partial');
    const dir = join(repo.top, 'partial');
    expect(repo.diff({ dir })).toMatchObject(UNCHANGED);
    expect(() => repo.diff({ dir }, 'HEAD~')).toThrow(/partial clone/);
  });

  it('throws without git or a repository', () => {
    const repo = createTestRepository();
    expect(() => repo.diff({ dir: repo.home })).toThrow(/needs a git repository/);
    vi.stubEnv('PATH', repo.home);
    expect(() => repo.diff()).toThrow(/needs git/);
    vi.unstubAllEnvs();
  });
});
