import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, it } from 'vitest';
import { writeFiles } from '../../tools/files.ts';
import { CHECKOUT } from '../support/checkout.ts';
import { createAgentFiles, createSettingsFiles } from '../support/project.ts';
import { commitDirectory, createTempDirectory, runCommand, runGit, runSuccessfully } from './helpers.ts';

const INSTALL_TIMEOUT = 600_000;
const tempDirectory = createTempDirectory();
const source = join(tempDirectory, 'source');
const example = join(tempDirectory, 'example');
const empty = join(tempDirectory, 'empty');

// Packing builds, so it is done in a copy: other tests are using the checkout's dist/.
beforeAll(() => {
  const filter = (path) => !['.git', 'node_modules', 'dist'].includes(relative(CHECKOUT, path));
  cpSync(CHECKOUT, source, { recursive: true, filter });
  commitDirectory(source);
  cpSync(join(source, 'examples/allow-only'), example, { recursive: true });
  mkdirSync(empty);
});

function packTarball() {
  symlinkSync(join(CHECKOUT, 'node_modules'), join(source, 'node_modules'), 'junction');
  // Like pre-commit 4.6.0 and older, treat the whole output as the file name.
  return join(source, runSuccessfully(source, ['npm', 'pack']).trim());
}

const INSTALLS = { tarball: packTarball, 'git-url': () => `git+${pathToFileURL(source)}` };
const getBinPath = (install) => join(tempDirectory, install, 'node_modules/.bin/perm-audit');

beforeAll(() => {
  for (const [install, getSpec] of Object.entries(INSTALLS)) {
    writeFiles(join(tempDirectory, install), { 'package.json': { private: true, type: 'module' } });
    runSuccessfully(join(tempDirectory, install), [
      'npm',
      'install',
      '--prefer-offline',
      '--no-audit',
      '--no-fund',
      getSpec(),
    ]);
  }
}, INSTALL_TIMEOUT);

describe.each(Object.keys(INSTALLS))('installed from its %s', (install) => {
  const app = join(tempDirectory, install);
  const directories = { dir: join(example, 'project'), home: join(example, 'home'), managed: join(example, 'managed') };

  it('writes every report', () => {
    const files = ['report.md', 'report.html', 'report.json', 'report.sarif'];
    const audit = [getBinPath(install), directories.dir, '--home', directories.home, '--managed', directories.managed];
    expect(runCommand(app, [...audit, ...files.flatMap((file) => ['-o', file])]).status).toBe(1);
    for (const file of files) expect(readFileSync(join(app, file), 'utf8'), file).toContain('missing-deny');
    expect(runCommand(app, audit).stdout).toContain('diff-reviewer');
    expect(runCommand(app, [...audit, '--format', 'github']).stdout).toMatch(/^::error /);
  });

  it('installs no other package, and includes the license of each bundled one', () => {
    const installed = readdirSync(join(app, 'node_modules')).filter((name) => !name.startsWith('.'));
    expect(installed).toEqual(['perm-audit']);
    const notices = readFileSync(join(app, 'node_modules/perm-audit/dist/THIRD-PARTY-NOTICES.txt'), 'utf8');
    // Used by the library, by the command only, and by another bundled package.
    for (const path of ['valibot/LICENSE.md', 'commander/LICENSE', 'emoji-regex/LICENSE-MIT.txt']) {
      expect(notices, path).toContain(readFileSync(join(CHECKOUT, 'node_modules', path), 'utf8').trim());
    }
    expect(notices).not.toContain('vitest@');
  });

  it('gives the same JSON from the command and the library on non-ASCII input', () => {
    const dir = join(app, 'prójekt');
    const permissions = {
      deny: ['Bash（sudo *）', 'Bash(rm\u00a0-rf *)', 'Bash(“curl” *)', 'Read(./秘密/**)', 'Bash(git push —force)'],
      allow: ['Bash(deploy --token ••••••••••••)', 'Bash(deploy --password …)', 'Bash(echo 🚀：*)'],
    };
    writeFiles(dir, {
      ...createSettingsFiles(permissions),
      ...createAgentFiles('prüfer', 'tools: Read，Bash', 'Prüft — ändert nichts'),
    });
    const script = `
      import { audit } from 'perm-audit';
      console.log(JSON.stringify(audit(${JSON.stringify({ dir, home: empty, managed: empty })})));`;
    const expected = JSON.parse(runSuccessfully(app, [process.execPath, '--input-type=module', '--eval', script]));
    const { stdout } = runCommand(app, [
      getBinPath(install),
      dir,
      '--home',
      empty,
      '--managed',
      empty,
      '--format',
      'json',
    ]);
    expect(JSON.parse(stdout)).toEqual(expected);
    const checks = expected.findings.map(({ check }) => check);
    expect(checks).toContain('dead-rule');
    expect(checks).not.toContain('secret-in-rule');
  });

  it('is a library with types', () => {
    const main = `
      import { audit, diff, explain, type Report, suggest } from 'perm-audit';
      const report: Report = audit(${JSON.stringify(directories)});
      // @ts-expect-error: the types are real, not any.
      report.startMode.interactive satisfies number;
      console.log(report.startMode.interactive, typeof diff, typeof explain, typeof suggest);`;
    const compilerOptions = { strict: true, module: 'nodenext', types: [] };
    writeFiles(app, { 'main.ts': main, 'tsconfig.json': { compilerOptions, files: ['main.ts'] } });
    runSuccessfully(app, [join(CHECKOUT, 'node_modules/.bin/tsc')]);
    expect(runSuccessfully(app, [process.execPath, 'main.js'])).toBe('auto function function function\n');
  });
});

it(
  'installs globally from its git URL, over an earlier installation too',
  () => {
    const prefix = join(tempDirectory, 'global');
    const install = ['npm', 'install', '--global', '--prefix', prefix, '--prefer-offline', '--no-audit'];
    for (const attempt of ['first installation', 'reinstallation']) {
      runSuccessfully(tempDirectory, [...install, INSTALLS['git-url']()]);
      const args = [join(example, 'project'), '--home', empty, '--managed', empty, '--format', 'json'];
      const { stdout } = runCommand(tempDirectory, [join(prefix, 'bin/perm-audit'), ...args]);
      expect(JSON.parse(stdout), attempt).toMatchObject({ passed: false });
    }
  },
  INSTALL_TIMEOUT,
);

const hasPreCommit = runCommand(tempDirectory, ['pre-commit', '--version']).status === 0;

it.skipIf(!hasPreCommit && !process.env.CI)(
  'runs as a hook of the real pre-commit, which fails until the hazards are guarded',
  () => {
    const repository = join(tempDirectory, 'hooked');
    // With `system`, pre-commit never downloads a Node.js.
    const hook = { id: 'perm-audit', language_version: 'system', args: ['--home', empty, '--managed', empty] };
    const config = { repos: [{ repo: source, rev: runGit(source, 'rev-parse', 'HEAD').trim(), hooks: [hook] }] };
    commitDirectory(repository, {
      '.pre-commit-config.yaml': JSON.stringify(config),
      ...createSettingsFiles({ allow: ['Read'] }),
    });
    const env = {
      ...process.env,
      PRE_COMMIT_HOME: join(tempDirectory, 'pre-commit'),
      npm_config_prefer_offline: 'true',
    };
    runSuccessfully(repository, ['pre-commit', 'install-hooks'], env);
    expect(runCommand(repository, ['pre-commit', 'run'], env)).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('missing-deny'),
    });
    runSuccessfully(repository, [getBinPath('tarball'), 'suggest', '--write', ...hook.args]);
    runGit(repository, 'add', '.');
    runSuccessfully(repository, ['pre-commit', 'run'], env);
  },
  INSTALL_TIMEOUT,
);

it('gives the same project reports with worker threads as without', () => {
  const directory = join(tempDirectory, 'many');
  const dirs = Array.from({ length: 201 }, (_, index) => `app-${index}`);
  for (const dir of dirs.slice(1))
    writeFiles(join(directory, dir), createSettingsFiles({ allow: [`Bash(rm ${dir} *)`] }));
  const flags = ['--home', empty, '--managed', empty, '-o', 'report.json'];
  function auditDirectories(selected) {
    expect(runCommand(directory, [getBinPath('tarball'), ...selected, ...flags]).status).toBe(2);
    return JSON.parse(readFileSync(join(directory, 'report.json'), 'utf8')).projects;
  }
  const all = auditDirectories(dirs);
  expect(all.map(({ dir }) => dir)).toEqual(dirs);
  expect([all[0], all[200]]).toEqual(auditDirectories(['app-0', 'app-200']));
});

it('passes the gate after init and suggest, and fails diff on a later escalation', () => {
  const repository = join(tempDirectory, 'team');
  const runPermAudit = (...args) =>
    runCommand(repository, [getBinPath('tarball'), ...args, '--home', empty, '--managed', empty]);
  const gate = ['--baseline', '.perm-audit-baseline.json', '--fail-on', 'medium'];
  const createReviewerFiles = (tools) => createAgentFiles('reviewer', `tools: ${tools}`, 'Read-only reviewer');
  commitDirectory(repository, {
    ...createSettingsFiles({ allow: ['Bash(git commit:*)'] }),
    ...createReviewerFiles('Read, Grep, Glob'),
  });
  expect(runPermAudit().status).toBe(1);

  expect(runPermAudit('init').status).toBe(0);
  expect(runPermAudit('suggest', '--write').status).toBe(0);
  expect(runPermAudit('--fail-on', 'medium').status).toBe(1);
  expect(runPermAudit(...gate, '--update-baseline').status).toBe(0);
  expect(runPermAudit(...gate).status).toBe(0);
  commitDirectory(repository);

  runGit(repository, 'switch', '-qc', 'widen');
  commitDirectory(repository, createReviewerFiles('Read, Grep, Glob, Bash(git diff *)'));

  const diff = runPermAudit('diff', 'main');
  expect(diff.status).toBe(1);
  expect(diff.stdout).toMatch(/reviewer\W+can now/);
  expect(diff.stdout).toContain('Bash(git diff *)');

  const audit = runPermAudit(...gate, '--format', 'json');
  expect(audit.status).toBe(1);
  const failed = JSON.parse(audit.stdout).findings.find(({ check }) => check === 'expectation-failed');
  expect(failed.witness).toMatchObject({ agent: 'reviewer', tool: 'Bash', verdict: 'allow' });
});
