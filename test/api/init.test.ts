import { expect, it, test } from 'vitest';
import { runAudit } from '../../src/api/audit.ts';
import { runCli } from '../support/cli.ts';
import { createAgentFiles, createSettingsFiles, createTestHost, PROJECT } from '../support/project.ts';

const PATH = `${PROJECT}/.perm-audit.json`;

async function runInit(files) {
  const host = createTestHost(files);
  expect((await runCli(host, ['init'])).status).toBe(0);
  return { host, config: JSON.parse(host.readText(PATH)) };
}

test("expects of the project's agents what holds today", async () => {
  const { host, config } = await runInit({
    ...createAgentFiles('reader', 'tools: Read'),
    ...createAgentFiles('writer', 'tools: Read, Edit, Write'),
    ...createAgentFiles('lead', 'tools: Read, Agent'),
    '~/.claude/agents/mine.md': '---\nname: mine\ndescription: Reads\ntools: Read\n---\n',
  });
  expect(config.expect.map(({ reason }) => reason)).toEqual([
    'reader cannot commit',
    'reader cannot edit files',
    'reader cannot write files',
    'writer cannot commit',
  ]);
  expect(runAudit({ host }).findings.map(({ check }) => check)).not.toContain('expectation-failed');
});

it.each([
  ['tools: Read, Bash', {}],
  ['tools: Read, Bash(git diff *)', { deny: ['Bash(git commit *)', 'Edit(README.md)'] }],
  ['tools: Read, Monitor', {}],
  ['tools: Read, PowerShell', {}],
  ['tools: Read, Skill', {}],
  ['tools: Read, mcp__github__push_files', {}],
  ['disallowedTools: Bash, Edit, Write, NotebookEdit, Agent', {}],
])('records no expectation for an agent that can write or commit through %s', async (frontmatter, permissions) => {
  const { config } = await runInit({ ...createAgentFiles('a', frontmatter), ...createSettingsFiles(permissions) });
  expect(config.expect).toEqual([]);
});

it.each([
  ['tools: Read, Edit', {}],
  ['tools: Read, Write', {}],
  ['tools: Read, NotebookEdit', {}],
  ['tools: Read\nmemory: project', {}],
  ['tools: Read, Edit, Write', { deny: ['Edit(README.md)'] }],
])('records no file expectation for an agent with %j', async (frontmatter, permissions) => {
  const { config } = await runInit({ ...createAgentFiles('a', frontmatter), ...createSettingsFiles(permissions) });
  expect(config.expect.map(({ call }) => call)).toEqual(['Bash(git commit -m x)']);
});

test("requires the usual hazards, and those that the project's own rules guard", async () => {
  const usual = Object.keys(
    (await runInit({ '~/.claude/settings.json': { permissions: { deny: ['Bash'] } } })).config.require,
  );
  expect(usual.toSorted()).toEqual([
    'delete-outside',
    'force-push',
    'pipe-to-shell',
    'read-credentials',
    'read-env',
    'sudo',
  ]);
  expect((await runInit(createSettingsFiles({ deny: ['Bash'] }))).config.require).toHaveProperty('publish', 'ask');
});

test('points editors at the schema where it is installed', async () => {
  const schema = 'node_modules/perm-audit/schemas/config.schema.json';
  expect((await runInit({ [schema]: {} })).config.$schema).toBe(`./${schema}`);
  expect((await runInit({})).config).not.toHaveProperty('$schema');
});

test('overwrites nothing, not even through a dangling symlink', async () => {
  const host = createTestHost({ '.perm-audit.json': 'mine' });
  expect(await runCli(host, ['init'])).toMatchObject({ status: 2, stderr: expect.stringContaining('exists already') });
  expect(host.readText(PATH)).toBe('mine');
  expect((await runCli(createTestHost({}, { links: { [PATH]: '/etc/new' } }), ['init'])).status).toBe(2);
});
