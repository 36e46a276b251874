import { expect, it } from 'vitest';
import { createMemoryHost } from '../../src/host/memory-host.ts';
import { createRedactor } from '../../src/report/redaction.ts';
import { loadWorkspace } from '../../src/resolve/load.ts';
import { runCli } from '../support/cli.ts';
import { createAgentFiles, createSettingsFiles, createTestHost } from '../support/project.ts';

const SECRET = 'a1B2'.repeat(6);
const loadTestWorkspace = (permissions) => loadWorkspace(createTestHost(createSettingsFiles(permissions)));
const createTestRedactor = (permissions) => createRedactor(loadTestWorkspace(permissions));

it('masks every occurrence of a credential, and preserves its length', () => {
  const mask = createTestRedactor({ allow: [`Bash(TOKEN=${SECRET} make)`] }).maskSecrets;
  expect(mask(`see ${SECRET}.`)).toBe(`see ${'•'.repeat(SECRET.length)}.`);
});

it('masks a dictionary-word password only after its key', () => {
  const workspace = loadTestWorkspace({ allow: ['Bash(PGPASSWORD=high psql)'] });
  expect(createRedactor(workspace).redact({ severity: 'high', rule: 'PGPASSWORD=high psql' })).toEqual({
    severity: 'high',
    rule: 'PGPASSWORD=•••• psql',
  });
});

it.each([
  ['/home/dev', '~'],
  ['cat /home/dev/.ssh/id_rsa', 'cat ~/.ssh/id_rsa'],
  ['Read(//home/dev/.ssh/**)', 'Read(~/.ssh/**)'],
  ['Read(/home/dev/key)', 'Read(/<home>/key)'],
  ['/home/developer/x', '/home/developer/x'],
  ['/mnt/home/dev/x', '/mnt/home/dev/x'],
])('redacts %s to %s', (text, expected) => {
  expect(createTestRedactor({ deny: ['Read(/home/dev/key)'] }).redact([text])).toEqual([expected]);
});

it('abbreviates a Windows home directory in both notations', () => {
  const workspace = loadWorkspace(createMemoryHost({ platform: 'win32', cwd: 'C:\\app', home: 'C:\\Users\\me' }));
  expect(createRedactor(workspace).redact(['C:\\Users\\me\\a', '/c/Users/me/a'])).toEqual(['~\\a', '~/a']);
});

it('adjusts the span of an excerpt when the home directory is abbreviated', () => {
  const text = '"/home/dev/a", "/home/dev/b"';
  const excerpt = createTestRedactor({}).createExcerpt({
    file: { path: '', label: '', text },
    offset: text.lastIndexOf('"/'),
    length: '"/home/dev/b"'.length,
  });
  expect(excerpt.text.slice(excerpt.start, excerpt.start + excerpt.length)).toBe('"~/b"');
});

const hooks = { PreToolUse: [{ hooks: [{ type: 'command', command: `guard --token ${SECRET}` }] }] };
const FILES_WITH_SECRET = {
  'a rule': createSettingsFiles({ allow: [`Bash(curl -H "Authorization: Bearer ${SECRET}" -X POST:*)`] }),
  'a hook': createSettingsFiles({}, { hooks }),
  'env, on the line of a finding': { '.claude/settings.json': JSON.stringify({ env: { MY_THING: SECRET }, model: 5 }) },
  'a broken file': { '.claude/settings.json': `{"env": {"API_KEY": "${SECRET}",}}` },
  'an unloaded settings file': { '.claude/settings.jsonc': `{"permissions": {"deny": ["Bash(TOKEN=${SECRET} x)"]}}` },
  '.mcp.json': { '.mcp.json': { mcpServers: { a: { command: 'a', args: ['--api-key', SECRET] } } } },
  '~/.claude.json': {
    '~/.claude.json': { mcpServers: { a: { type: 'http', url: `https://x.dev/?token=${SECRET}` } } },
  },
  "an agent's server": createAgentFiles(
    'a',
    `mcpServers:\n  - db:\n      command: db\n      args:\n        - --token\n        - ${SECRET}`,
  ),
  'a skill': { '.claude/skills/a/SKILL.md': `---\nallowed-tools: Bash(TOKEN=${SECRET} git:*)\n---\n` },
};

it.each(Object.keys(FILES_WITH_SECRET))('masks in every format a credential from %s', async (where) => {
  for (const format of ['json', 'terminal', 'html']) {
    const { stdout, stderr, status } = await runCli(createTestHost(FILES_WITH_SECRET[where]), ['--format', format]);
    expect(status).toBe(1);
    expect(stdout + stderr).not.toContain(SECRET.slice(0, 12));
  }
});

it('truncates no home directory at either end of an excerpt', () => {
  const redactor = createTestRedactor({});
  for (let length = 40; length < 70; length++) {
    const text = `/home/dev/a ${'.'.repeat(length)}X${'.'.repeat(length)} /home/dev/b`;
    const file = { path: '', label: '', text };
    const excerpt = redactor.createExcerpt({ file, offset: text.indexOf('X'), length: 1 });
    expect(excerpt.text).toMatch(/^[~/ab .X]+$/);
    expect(excerpt.text.slice(excerpt.start, excerpt.start + excerpt.length)).toBe('X');
  }
});

it.each([
  [['--extends', '/home/dev/missing.json']],
  [['--claude-args', '--settings /home/dev/missing.json']],
  [['plugin', '/home/dev/missing']],
  [['--invocation', `token=${SECRET}`]],
  [[`--api-key=${SECRET}`]],
])('redacts the error message of %j', async (args) => {
  const { status, stderr } = await runCli(createTestHost(), args);
  expect(status).toBe(2);
  expect(stderr).not.toMatch(new RegExp(`/home/dev|${SECRET}`));
});

it('escapes invisible characters in a baseline, which still covers its items', async () => {
  const host = createTestHost(createSettingsFiles({ deny: ['Bsh(a\u202Eb)'] }));
  await runCli(host, ['--baseline', 'baseline.json', '--update-baseline']);
  expect(host.readText('/home/dev/app/baseline.json')).toContain('a\\u202eb');
  expect((await runCli(host, ['--baseline', 'baseline.json', '--fail-on', 'low'])).status).toBe(0);
});
