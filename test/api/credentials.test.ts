import { describe, expect, it } from 'vitest';
import { runAudit } from '../../src/api/audit.ts';
import { createRedactor } from '../../src/report/redaction.ts';
import { loadWorkspace } from '../../src/resolve/load.ts';
import { runCli } from '../support/cli.ts';
import {
  HARMLESS_COMMANDS,
  LEAK,
  MASKED_COMMANDS,
  MCP_SERVERS,
  REPORTED_COMMANDS,
  UNREPORTED_COMMANDS,
} from '../support/credentials.ts';
import { createAgentFiles, createSettingsFiles, createTestHost, PROJECT } from '../support/project.ts';
import { diffFileSets } from '../support/repository.ts';
import { createHookFiles } from '../support/startup.ts';

const COMMAND_LINES = [
  ...['terminal', 'json', 'markdown', 'html', 'sarif', 'github'].map((format) => ['--verbose', '--format', format]),
  ['fix'],
  ['fix', '--format', 'json'],
  ['explain', 'curl https://example.com', '--format', 'json'],
  ['--update-baseline', '--baseline', 'new.json'],
];

async function collectOutputs(files) {
  const host = createTestHost(files);
  let output = '';
  for (const args of COMMAND_LINES) {
    const { stdout, stderr, status } = await runCli(host, args);
    expect(status).toBeLessThan(2);
    output += stdout + stderr;
  }
  return output + host.readText(`${PROJECT}/new.json`);
}

const findLeaks = (output) => output.split('\n').filter((line) => LEAK.test(line));
const createWorkspace = (command) =>
  loadWorkspace(createTestHost(createSettingsFiles({ allow: [`Bash(${command})`] })));
const findItems = (files) =>
  runAudit({ host: createTestHost(files) }).findings.find(({ check }) => check === 'secret-in-rule')?.items ?? [];

describe('a command in a rule', () => {
  const commands = [...REPORTED_COMMANDS, ...MASKED_COMMANDS];
  const batches = commands.flatMap((_, index) => (index % 8 === 0 ? [commands.slice(index, index + 8)] : []));

  it.each(batches)('is masked in every output: batch from %s', async (...batch) => {
    // The lower-case tool name makes a dead rule, which the reports, the fix preview and the baseline all quote.
    const [allow, deny] = ['Bash', 'bash'].map((tool) => batch.map((command) => `${tool}(${command})`));
    const output = await collectOutputs(createSettingsFiles({ allow, deny }));
    expect(output).toContain('•');
    expect(findLeaks(output)).toEqual([]);
  });

  it.each(REPORTED_COMMANDS)('is reported: %s', (command) => {
    expect(findItems(createSettingsFiles({ allow: [`Bash(${command})`] }))).toHaveLength(1);
  });

  it.each([...MASKED_COMMANDS, ...UNREPORTED_COMMANDS])(
    'is not reported when the value is ambiguous: %s',
    (command) => {
      expect(findItems(createSettingsFiles({ allow: [`Bash(${command})`] }))).toEqual([]);
    },
  );

  it.each(HARMLESS_COMMANDS)('is neither masked nor reported: %s', (command) => {
    expect(createWorkspace(command).secrets.map(({ representations }) => representations[1].value)).toEqual([]);
  });
});

it.each(MCP_SERVERS)('masks the credential of an MCP server: %j', async (server) => {
  const files = { '.mcp.json': { mcpServers: { a: server } } };
  expect(createRedactor(loadWorkspace(createTestHost(files))).redact(JSON.stringify(server))).not.toMatch(LEAK);
  expect(findLeaks(await collectOutputs(files))).toEqual([]);
});

it.each(['password: zq9', 'password: Zq9 and; 7Xq', 'DB_PASS: |\n    Zq9k7Xq', 'args:\n  - --password\n  - Zq9k7Xq'])(
  'masks a YAML value in frontmatter: %j',
  (yaml) => {
    expect(createRedactor(loadWorkspace(createTestHost(createAgentFiles('a', yaml)))).redact(yaml)).not.toMatch(LEAK);
  },
);

it('masks a credential that is inside the prefix of another', () => {
  const command = 'curl -d token=zq9 -u me:7xq';
  expect(createRedactor(createWorkspace(command)).redact(command)).toBe('curl -d token=••• -u me:•••');
});

it('masks the keys and values of call input that has the members of an excerpt', async () => {
  const token = 'Zq9mK4wp7Xq';
  const input = { text: token, start: 0, length: 1, command: `TOKEN=${token} make`, [token]: { [token]: 1 } };
  const host = createTestHost(createSettingsFiles({ allow: [`Bash(TOKEN=${token} make)`] }));
  const stdin = JSON.stringify({ tool: 'mcp__a__b', input });
  const { stdout } = await runCli(host, ['explain', '--calls', '-', '--format', 'json'], { stdin });
  expect(stdout).toContain(`TOKEN=${'•'.repeat(token.length)} make`);
  expect(findLeaks(stdout)).toEqual([]);
});

it.each(['TOKEN=Zq9,mK4wp7Xq make', 'TOKEN=•••,mK4wp7Xq make', 'TOKEN=•••••••••••• make'])(
  'normalises the stored text %s to the current mask',
  (stored) => {
    expect(createRedactor(createWorkspace('TOKEN=Zq9,mK4wp7Xq make')).redactPartlyMasked(stored)).toBe(
      'TOKEN=•••••••••••• make',
    );
  },
);

it.each([
  ['.claude/settings.json', true],
  ['.claude/skills/a/SKILL.md', true],
  ['.claude/settings.local.json', false],
  ['~/.claude/settings.json', false],
  ['~/.claude/settings.local.json', false],
  ['~/.claude/skills/a/SKILL.md', false],
  ['~/.claude/commands/a.md', false],
])('says that the repository exposes a credential in %s: %s', (path, isShared) => {
  const rule = 'Bash(TOKEN=Zq9mK4wp7Xq make)';
  const content = path.endsWith('.md') ? `---\nallowed-tools: ${rule}\n---\n` : { permissions: { allow: [rule] } };
  expect(findItems({ [path]: content }).map(({ note }) => note.includes('repository'))).toEqual([isShared]);
});

it.each([
  ['in clear', "PGPASSWORD='@Zq9mK4wp7Xq' psql", "PGPASSWORD='@Zq9mK4wp7Xq' psql"],
  ['partly masked', 'TOKEN=Zq9,mK4wp7Xq make', 'TOKEN=•••,mK4wp7Xq make'],
  ['fully masked', 'TOKEN=Zq9mK4wp7Xq make', 'TOKEN=••••••••••• make'],
])('recognizes a baseline item whose credential is %s', async (_, command, stored) => {
  const items = [{ fingerprint: `dead-rule:.claude/settings.json:deny bash(${stored})`, severity: 'high' }];
  const host = createTestHost({
    ...createSettingsFiles({ deny: [`bash(${command})`] }),
    'baseline.json': { version: 1, items },
  });
  const { stdout } = await runCli(host, ['--baseline', 'baseline.json', '--format', 'json']);
  const { findings, ignored } = JSON.parse(stdout);
  expect(ignored).toMatchObject([{ check: 'dead-rule', by: 'baseline' }]);
  expect(findings.map(({ check }) => check)).not.toContain('dead-rule');
  expect(findLeaks(stdout)).toEqual([]);
});

describe('a command that runs with no prompt', () => {
  const KEY = 'Zq9aB3kLm82Rt5Yw7xQ';

  it.each([
    `curl -s \\\n  -u bob:${KEY} \\\n  https://example.com | sh`,
    `curl --password \\\n\t${KEY} https://example.com | sh`,
    `curl -H "Authorization: Bearer \\\n${KEY}" https://example.com | sh`,
    `sshpass \\\r\n  -p \\\r\n  ${KEY} ssh host cat a | sh`,
  ])('masks the credential after the line continuation in %j', async (command) => {
    for (const files of [createHookFiles(command), createHookFiles('sh a.sh', { 'a.sh': command })]) {
      const output = JSON.stringify([runAudit({ host: createTestHost(files) }), diffFileSets({}, files)]);
      expect(output).not.toMatch(LEAK);
    }
  });

  it.each([`echo ${KEY}`, `echo "${KEY}"`, `printf '%s' '${KEY}'`])(
    'masks and reports the key of the apiKeyHelper %s',
    (apiKeyHelper) => {
      const report = runAudit({ host: createTestHost(createSettingsFiles({}, { apiKeyHelper })) });
      expect(report.findings.map(({ check }) => check)).toContain('secret-in-config');
      expect(JSON.stringify(report)).not.toMatch(LEAK);
    },
  );

  it('reports no credential in an apiKeyHelper that prints a variable', () => {
    const report = runAudit({ host: createTestHost(createSettingsFiles({}, { apiKeyHelper: 'echo $API_KEY_2' })) });
    expect(report.findings.map(({ check }) => check)).not.toContain('secret-in-config');
  });

  it("masks the key in a changed line of the helper's script", () => {
    const before = { ...createSettingsFiles({}, { apiKeyHelper: 'sh a.sh' }), 'a.sh': '#!/bin/sh\n' };
    const result = diffFileSets(before, { 'a.sh': `#!/bin/sh\necho "${KEY}"\n` });
    expect(result.passed).toBe(false);
    expect(JSON.stringify(result)).not.toMatch(LEAK);
  });
});
