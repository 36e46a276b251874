import { describe, expect, it } from 'vitest';
import { audit, suggest } from '../../src/api/index.ts';
import { runCli } from '../support/cli.ts';
import { createSettingsFiles, createTestHost, HOME, PROJECT } from '../support/project.ts';

const FILE = `${PROJECT}/.claude/settings.json`;
const getFindingCheckIds = (host) => audit({ host }).findings.map(({ check }) => check);

it('prints only the snippet on standard output, as the library gives it, and writes nothing', async () => {
  const host = createTestHost();
  const { status, stdout } = await runCli(host, ['suggest']);
  expect([status, JSON.parse(stdout), host.stat(FILE)]).toEqual([0, suggest({ host }), undefined]);
  expect(Object.keys(JSON.parse(stdout).permissions)).toEqual(['deny', 'ask']);
});

it('prints the hazard of each rule and the bypass calls on standard error', async () => {
  const { stderr } = await runCli(createTestHost(), ['suggest']);
  expect(stderr).toMatch(
    /sudo: Root can change .*\n +ask +`Bash\(sudo \*\)`.*\n +cannot stop +`bash -c "sudo whoami"`/,
  );
});

describe('--write', () => {
  it('preserves the existing settings, and is idempotent', async () => {
    const before = '{\r\n\t"model": "opus",\r\n\t"permissions": {\r\n\t\t"deny": [\r\n\t\t\t"WebFetch"';
    const host = createTestHost({ [FILE]: `${before}\r\n\t\t]\r\n\t}\r\n}` });
    const first = await runCli(host, ['suggest', '--write']);
    const written = host.readText(FILE);
    expect(written.startsWith(`${before},\r\n\t\t\t"Bash(git push --force *)",\r\n`)).toBe(true);
    expect(JSON.parse(written).permissions.ask).toEqual(JSON.parse(first.stdout).permissions.ask);

    const second = await runCli(host, ['suggest', '--write']);
    expect([second.status, host.readText(FILE)]).toEqual([0, written]);
    expect(second.stderr).toContain('Nothing to add');
  });

  it('leaves a project that had no settings with no finding', async () => {
    const host = createTestHost();
    await runCli(host, ['suggest', '--write']);
    expect(getFindingCheckIds(host)).toEqual([]);
  });

  it.each([
    {
      allow: ['Bash(git:*)', 'Bash(rm:*)'],
      deny: ['Bash(rm -rf /:*)', 'Bash(git push --force:*)', 'Bash(git push -f:*)'],
    },
    { ask: ['Bash(git push --force:*)', 'Bash(curl * | sh)'], deny: ['Read(secrets/*)', 'Read(.env)'] },
    { ask: ['Bash(git push:*)'], deny: ['Bash(rm -rf:*)', 'Read(~/.ssh/id_*)'] },
  ])('raises no finding of its own beside %j', async (permissions) => {
    const host = createTestHost(createSettingsFiles(permissions));
    const resolved = ['leaky-deny', 'missing-deny', 'empty-deny', 'auto-mode-reliance'];
    const lasting = getFindingCheckIds(host).filter((check) => !resolved.includes(check));
    await runCli(host, ['suggest', '--write']);
    expect(getFindingCheckIds(host).filter((check) => !lasting.includes(check))).toEqual([]);
  });

  it.each([
    ['local', `${PROJECT}/.claude/settings.local.json`],
    ['user', `${HOME}/.claude/settings.json`],
  ])('--scope %s', async (scope, path) => {
    const host = createTestHost();
    const { stdout } = await runCli(host, ['suggest', '--write', '--scope', scope]);
    expect([JSON.parse(host.readText(path)), host.stat(FILE)]).toEqual([JSON.parse(stdout), undefined]);
  });

  it('keeps the rules of a file that --sources excludes', async () => {
    const host = createTestHost(createSettingsFiles({ deny: ['WebFetch'] }));
    await runCli(host, ['suggest', '--write', '--sources', 'user']);
    expect(JSON.parse(host.readText(FILE)).permissions.deny[0]).toBe('WebFetch');
  });

  it("covers the config's hazards", async () => {
    const host = createTestHost({ '.perm-audit.json': { hazards: [{ id: 'ship', spellings: ['make ship'] }] } });
    await runCli(host, ['suggest', '--write']);
    expect(JSON.parse(host.readText(FILE)).permissions.ask).toContain('Bash(make ship *)');
  });

  const locked = { '/etc/claude-code/managed-settings.json': { allowManagedPermissionRulesOnly: true } };

  it.each([
    ['{"permissions": {"deny": [],}}', {}, 'skips it'],
    ['{"model": 5}', {}, 'skips it'],
    ['{"permissions": {"deny": "WebFetch"}}', {}, 'skips it'],
    ['{"permissions": null}', {}, 'skips it'],
    ['[]', {}, 'skips it'],
    ['{}', locked, 'managed settings discard'],
  ])('leaves %s untouched, with status 2', async (text, others, cause) => {
    const host = createTestHost({ [FILE]: text, ...others });
    const { status, stdout, stderr } = await runCli(host, ['suggest', '--write']);
    expect([status, stdout, host.readText(FILE)]).toEqual([2, '', text]);
    expect(stderr).toContain(cause);
  });
});
