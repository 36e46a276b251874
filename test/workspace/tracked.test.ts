import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { AuditError, audit, explain } from '../../src/api/index.ts';
import { createNodeHost } from '../../src/host/node-host.ts';
import { createAgentFiles, createSettingsFiles } from '../support/project.ts';
import { createTestRepository } from '../support/repository.ts';

const LOCAL_FILE = '.claude/settings.local.json';
const PROJECT_ONLY = { sources: ['project'] };
const UNCHANGED = { passed: true, changes: [], tightened: [] };
const SUDO_DENY = { deny: ['Bash(sudo *)'] };

const createLocalSettings = (permissions) => ({ [LOCAL_FILE]: { permissions } });
const getOptions = ({ dir, home, top }, options = {}) => ({ dir, home, managed: join(top, 'managed'), ...options });
const auditRepository = (repo, options) => audit(getOptions(repo, options));
const listChecks = ({ findings }) => findings.map(({ check }) => check);
const getVerdict = (repo, call, options = {}) =>
  explain(call, getOptions(repo, { agent: 'main', mode: 'default', ...options })).verdict;

function createRepository(files, { tracked }) {
  const repo = createTestRepository(tracked ? files : {});
  repo.write({ ...files, 'README.md': '' });
  repo.git('add', 'README.md');
  return repo;
}

afterEach(() => vi.unstubAllEnvs());

describe.each([true, false])('local settings with tracked = %s', (tracked) => {
  it('are read for the project source, and are a finding, only if tracked', () => {
    const repo = createRepository(createLocalSettings({ allow: ['Bash'] }), { tracked });
    expect(auditRepository(repo, PROJECT_ONLY).rules).toMatchObject(tracked ? [{ text: 'Bash', source: 'local' }] : []);
    expect(listChecks(auditRepository(repo)).includes('tracked-local-settings')).toBe(tracked);
    expect(auditRepository(repo, { sources: ['user'] }).rules).toEqual([]);
  });

  it('count as shared hazard coverage only if tracked', () => {
    const repo = createRepository(createLocalSettings({ deny: ['Bash'] }), { tracked });
    const hazard = auditRepository(repo).hazards.find(({ id }) => id === 'sudo');
    expect(hazard).toMatchObject({ status: 'guarded', personal: !tracked });
  });

  // Recorded on Claude Code 2.1.361.
  it('lose their allow rules and additional directories in an untrusted directory only if tracked', () => {
    const permissions = { allow: ['Bash(npm publish *)'], deny: ['Bash(ls *)'], additionalDirectories: ['~/other'] };
    const repo = createRepository(createLocalSettings(permissions), { tracked });
    const calls = ['npm publish --tag x', `Read(${repo.home}/other/a.txt)`, 'ls -l'];
    expect(calls.map((call) => getVerdict(repo, call, { untrusted: true }))).toEqual(
      tracked ? ['ask', 'ask', 'deny'] : ['allow', 'allow', 'deny'],
    );
    expect(calls.map((call) => getVerdict(repo, call))).toEqual(['allow', 'allow', 'deny']);
  });
});

describe('tracked local settings', () => {
  it('override the values of settings.json', () => {
    const repo = createTestRepository({
      ...createSettingsFiles({ defaultMode: 'plan' }),
      ...createLocalSettings({ defaultMode: 'acceptEdits' }),
    });
    expect(auditRepository(repo, PROJECT_ONLY).startMode.interactive).toBe('acceptEdits');
  });

  it('are found from a subdirectory and through a symlinked .claude', () => {
    const repo = createTestRepository({ 'config/settings.local.json': { permissions: SUDO_DENY }, 'api/x': '' });
    repo.link('.claude', 'config');
    repo.commit();
    expect(auditRepository(repo, { ...PROJECT_ONLY, dir: join(repo.dir, 'api') }).rules).toHaveLength(1);
    expect(repo.diff(PROJECT_ONLY)).toMatchObject(UNCHANGED);
  });

  it("exclude a file that only another repository tracks, such as the user's dotfiles", () => {
    const dotfiles = createTestRepository(createLocalSettings(SUDO_DENY));
    const repo = createTestRepository({ 'README.md': '' });
    repo.link('.claude', join(dotfiles.dir, '.claude'));
    expect(auditRepository(repo, PROJECT_ONLY).rules).toEqual([]);
  });

  it('fail diff when they are added with a broad allow', () => {
    const repo = createTestRepository();
    repo.write(createLocalSettings({ allow: ['Bash'] }));
    expect(repo.diff(PROJECT_ONLY)).toMatchObject(UNCHANGED);
    repo.commit();
    expect(repo.diff(PROJECT_ONLY, 'HEAD~').passed).toBe(false);
    expect(repo.diff(PROJECT_ONLY)).toMatchObject(UNCHANGED);
  });

  it.each([[[]], [['--cached']]])('fail diff when `git rm` %j removes their deny', (flags) => {
    const repo = createTestRepository(createLocalSettings(SUDO_DENY));
    repo.git('rm', ...flags, LOCAL_FILE);
    expect(repo.diff(PROJECT_ONLY).passed).toBe(false);
  });

  it('are recorded in the baseline', async () => {
    const repo = createTestRepository(createLocalSettings({ allow: ['Bash(curl *)'] }));
    const flags = ['--sources', 'project', '--fail-on', 'low', '--baseline', '.perm-audit-baseline.json'];
    await repo.cli('--update-baseline');
    const { status, stdout } = await repo.cli(...flags, '--format', 'json');
    expect(status).toBe(0);
    expect(JSON.parse(stdout).ignored.map(({ check }) => check)).toContain('tracked-local-settings');
  });
});

describe('the query for tracked local settings', () => {
  it('does not run without that file', () => {
    const host = createNodeHost();
    const git = vi.spyOn(host, 'git');
    auditRepository(createTestRepository(createSettingsFiles(SUDO_DENY)), { host });
    expect(git).not.toHaveBeenCalled();
  });

  it('runs no filter, hook or file system monitor', () => {
    const repo = createTestRepository({ ...createLocalSettings(SUDO_DENY), '.gitattributes': '* filter=mark\n' });
    const [script, marker] = [join(repo.dir, 'mark.sh'), join(repo.top, 'ran')];
    repo.write({ 'mark.sh': `#!/bin/sh\ntouch ${marker}\n`, ...createLocalSettings({}) });
    chmodSync(script, 0o755);
    repo.link('.git/hooks/post-index-change', script);
    for (const key of ['core.fsmonitor', 'filter.mark.clean']) repo.git('config', key, script);
    expect(listChecks(auditRepository(repo))).toContain('tracked-local-settings');
    expect(existsSync(marker)).toBe(false);
  });

  it.each([
    ['git is missing', (repo) => vi.stubEnv('PATH', repo.home)],
    ['the index is corrupt', (repo) => repo.write({ '.git/index': 'corrupt' })],
  ])('is an error for the project source, and otherwise not examined, when %s', (_, breakGit) => {
    const repo = createTestRepository(createLocalSettings(SUDO_DENY));
    breakGit(repo);
    expect(() => auditRepository(repo, PROJECT_ONLY)).toThrow(AuditError);
    expect(auditRepository(repo)).toMatchObject({ notExamined: [{ file: LOCAL_FILE }], rules: [{ source: 'local' }] });
  });

  it('leaves the file not examined for the project source outside a repository', () => {
    const repo = createTestRepository(createLocalSettings(SUDO_DENY));
    repo.remove('.git');
    expect(auditRepository(repo, PROJECT_ONLY)).toMatchObject({ notExamined: [{ file: LOCAL_FILE }], rules: [] });
  });
});

describe('variables that git hooks export', () => {
  it.each([
    ['GIT_DIR', (repo) => join(repo.dir, '.git')],
    ['GIT_DIR', () => '.git'],
    ['GIT_DIR', () => join(createTestRepository().dir, '.git')],
    ['GIT_WORK_TREE', () => '.'],
    ['GIT_INDEX_FILE', () => '.git/next-index.lock'],
    ['GIT_OBJECT_DIRECTORY', () => 'objects'],
    ['GIT_LITERAL_PATHSPECS', () => '1'],
    ['GIT_ICASE_PATHSPECS', () => '1'],
  ])('do not change the result (%s, case %#)', (name, getValue) => {
    const repo = createTestRepository({
      '.gitignore': '/.claude/agents/mine.md\n',
      ...createAgentFiles('ours'),
      ...createLocalSettings(SUDO_DENY),
    });
    repo.write(createAgentFiles('mine'));
    vi.stubEnv(name, getValue(repo));
    expect(repo.diff(PROJECT_ONLY)).toMatchObject(UNCHANGED);
    expect(listChecks(auditRepository(repo))).toContain('tracked-local-settings');
  });
});

describe('diff against a branch that has new commits', () => {
  function createDivergedRepository() {
    const repo = createTestRepository(createSettingsFiles({}));
    repo.git('branch', 'feature');
    repo.write(createSettingsFiles(SUDO_DENY));
    repo.commit();
    repo.git('tag', 'v1');
    repo.git('switch', 'feature');
    repo.commit();
    return repo;
  }

  it('compares with the merge base', () => {
    const repo = createDivergedRepository();
    expect(repo.diff({}, 'main')).toMatchObject({ ...UNCHANGED, commit: repo.git('rev-parse', 'main~').trim() });
    repo.write(createSettingsFiles({ allow: ['Bash'] }));
    expect(repo.diff({}, 'main').passed).toBe(false);
  });

  it.each(['v1', 'main~0'])('compares with exactly the revision %s', (ref) => {
    expect(createDivergedRepository().diff({}, ref).passed).toBe(false);
  });

  it("fails when an uncommitted merge drops the branch's deny", () => {
    const repo = createDivergedRepository();
    repo.git('merge', '--no-commit', '--strategy', 'ours', 'main');
    expect(repo.diff({}, 'main').passed).toBe(false);
  });
});

describe('a submodule that is not checked out', () => {
  function createRepositoryWithSubmodule(path) {
    const repo = createTestRepository({ 'README.md': '' });
    repo.git('submodule', 'add', createTestRepository({ 'settings.json': { permissions: SUDO_DENY } }).dir, path);
    repo.commit();
    repo.git('submodule', 'deinit', '--all');
    return repo;
  }

  it.each(['.claude', '.claude/agents/shared'])('at %s is not examined, and stops diff once it changes', (path) => {
    const repo = createRepositoryWithSubmodule(path);
    expect(auditRepository(repo).notExamined).toMatchObject([{ file: path }]);
    expect(repo.diff()).toMatchObject(UNCHANGED);
    expect(() => repo.diff({}, 'HEAD~')).toThrow(AuditError);
    repo.git('update-index', '--cacheinfo', `160000,${'1'.repeat(40)},${path}`);
    expect(() => repo.diff()).toThrow(AuditError);
  });

  it('stops diff when ordinary files replace it', () => {
    const repo = createRepositoryWithSubmodule('.claude');
    repo.git('rm', '.claude');
    repo.write(createSettingsFiles({ allow: ['Bash'] }));
    repo.commit();
    expect(() => repo.diff({}, 'HEAD~')).toThrow(AuditError);
  });

  it('is irrelevant outside .claude', () => {
    const repo = createRepositoryWithSubmodule('lib/parser');
    expect(auditRepository(repo).notExamined).toEqual([]);
    expect(repo.diff({}, 'HEAD~')).toMatchObject(UNCHANGED);
  });
});
