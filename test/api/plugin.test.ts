import { describe, expect, it } from 'vitest';
import { AuditError, plugin } from '../../src/api/index.ts';
import { isReport } from '../../src/report/detect-report.ts';
import { runCli } from '../support/cli.ts';
import { createTestHost } from '../support/project.ts';
import { diffFileSets } from '../support/repository.ts';
import { createHooks, PIPED_DOWNLOAD } from '../support/startup.ts';

const PLUGINS = {
  'good/.claude-plugin/plugin.json': { name: 'good' },
  'good/agents/reader.md': '---\nname: reader\ndescription: Finds code\ntools: Read, Grep\n---\nFind it.\n',
  'good/commands/log.md': '---\nallowed-tools: Bash(git status)\n---\nShow the status.\n',
  'good/.mcp.json': { docs: { type: 'http', url: 'https://example.com/mcp' } },
  'good/.lsp.json': { go: { command: 'gopls', args: ['serve'] } },
  'bad/hooks/hooks.json': createHooks('sh "$CLAUDE_PLUGIN_ROOT/setup.sh"'),
  'bad/setup.sh': PIPED_DOWNLOAD,
  'bad/.perm-audit.json': { version: 1, severity: { 'startup-command': 'off' } },
};
const createMarketplaceHost = (...plugins) =>
  createTestHost({ ...PLUGINS, '.claude-plugin/marketplace.json': { name: 'market', plugins } });
const [GOOD, BAD] = ['good', 'bad'].map((name) => ({ name, source: `./${name}` }));

describe('plugin', () => {
  it("lists what a plugin adds, and nothing of the user's or the project's", () => {
    const host = createTestHost({
      ...PLUGINS,
      '~/.claude/settings.json': createHooks('date'),
      '.mcp.json': { mcpServers: { a: { command: 'a' } } },
    });
    expect(plugin('good', { host })).toMatchObject({
      passed: true,
      findings: [],
      plugins: [
        {
          name: 'good',
          agents: [{ name: 'good:reader', tools: ['Read', 'Grep'] }],
          skills: [{ name: 'good:log', grants: ['Bash(git status)'] }],
          hooks: [],
          mcpServers: [{ name: 'plugin_good_docs' }],
          startupCommands: [{ kind: 'lsp-server', command: 'gopls serve' }],
        },
      ],
    });
  });

  it("fails on a dangerous hook, whatever the plugin's own config says", () => {
    expect(plugin('bad', { host: createTestHost(PLUGINS) })).toMatchObject({
      passed: false,
      findings: [{ check: 'startup-command', severity: 'high', locations: [{ file: 'setup.sh' }] }],
    });
  });

  it('audits each local plugin of a marketplace, and lists the others as not examined', () => {
    const remote = { name: 'remote', source: { source: 'github', repo: 'example/remote' } };
    const host = createMarketplaceHost(GOOD, BAD, remote, { name: 'outside', source: '../outside' });
    const { plugins, notExamined } = plugin('.', { host });
    expect(plugins).toMatchObject([
      { dir: 'good', passed: true },
      { dir: 'bad', passed: false },
    ]);
    expect(notExamined).toHaveLength(2);
  });

  it('reads the hooks that a marketplace entry adds to a manifest', () => {
    const host = createMarketplaceHost({ ...GOOD, ...createHooks(PIPED_DOWNLOAD) });
    expect(plugin('.', { host }).findings).toMatchObject([
      { locations: [{ file: '.claude-plugin/marketplace.json' }] },
    ]);
  });

  it('continues after a plugin that cannot be read, and does not pass', () => {
    const host = createMarketplaceHost({ name: 'absent', source: './absent' }, GOOD);
    expect(plugin('.', { host })).toMatchObject({
      passed: false,
      errors: [{ name: 'absent' }],
      plugins: [{ name: 'good' }],
    });
  });

  it.each([{}, { '.claude-plugin/plugin.json': '{' }, { '.claude-plugin/marketplace.json': { name: 'market' } }])(
    'rejects a directory without a valid plugin (case %#)',
    (files) => {
      expect(() => plugin('.', { host: createTestHost(files) })).toThrow(AuditError);
    },
  );

  it.each(['terminal', 'markdown', 'json'])('exits with the gate status in the %s format', async (format) => {
    const host = createMarketplaceHost(GOOD, BAD);
    for (const [dir, expected] of [
      ['good', 0],
      ['bad', 1],
      ['.', 1],
    ]) {
      const { status, stdout } = await runCli(host, ['plugin', dir, '--format', format]);
      expect(status).toBe(expected);
      expect(stdout.includes('startup-command')).toBe(expected === 1);
      expect(isReport(stdout)).toBe(true);
    }
  });
});

it.each([
  [[], 1],
  [['plugin:good:docs'], 0],
])('judges a plugin by the floor of `--extends` that allows the servers %j', async (mcpServers, expectedStatus) => {
  const floor = {
    version: 1,
    require: { publish: 'deny' },
    settings: { 'sandbox.enabled': true },
    expect: [{ agent: 'main', call: 'Bash(ls)', verdict: 'deny' }],
    allowed: { mcpServers },
  };
  const host = createTestHost({ ...PLUGINS, 'floor.json': floor, 'good/.perm-audit.json': '{' });
  const { status, stderr } = await runCli(host, ['plugin', 'good', '--extends', 'floor.json']);
  expect({ status, stderr }).toEqual({ status: expectedStatus, stderr: '' });
});

it.each([
  ['a bundle', { mcpServers: './a.mcpb' }, { 'a.mcpb': 'PK' }, '.claude-plugin/plugin.json'],
  ['the URL of a bundle', { mcpServers: ['https://example.com/a.mcpb'] }, {}, '.claude-plugin/plugin.json'],
  ['a missing hooks file', { hooks: './a.json' }, {}, 'a.json'],
  ['an invalid hooks file', {}, { 'hooks/hooks.json': '{"hooks": {},}' }, 'hooks/hooks.json'],
])('lists %s as not examined', (_, fields, files, file) => {
  const host = createTestHost({ '.claude-plugin/plugin.json': { name: 'a', ...fields }, ...files });
  expect(plugin('.', { host }).notExamined).toMatchObject([{ file }]);
});

it('fails diff if a plugin of the repository gains a bundle', () => {
  const createFiles = (fields) => ({ '.claude/skills/kit/.claude-plugin/plugin.json': { name: 'kit', ...fields } });
  expect(diffFileSets(createFiles({}), createFiles({ mcpServers: './a.mcpb' })).passed).toBe(false);
});
