import { describe, expect, it } from 'vitest';
import { isReport } from '../../src/report/detect-report.ts';
import { runCli } from '../support/cli.ts';
import { createAgentFiles, createSettingsFiles, createTestHost, PROJECT } from '../support/project.ts';
import { createTestRepository } from '../support/repository.ts';

const PROJECT_FILES = {
  ...createSettingsFiles({ allow: ['Bash(git:*)'], deny: ['Write(.env)'] }),
  ...createAgentFiles('a'),
};
const USER_FILES = {
  ...PROJECT_FILES,
  '.perm-audit.json': { version: 1 },
  '.mcp.json': { mcpServers: {} },
  '.git/config': '[core]\n',
  'empty-object.json': {},
  'workspace.json': { schemaVersion: 1, projects: [{ name: 'a' }] },
  'other.sarif': { version: '2.1.0', runs: [{ tool: { driver: { name: 'eslint' } } }] },
  'README.md': '# App\n\n## ❌ Permission audit of `app`: failed\n',
  'index.html': '<!doctype html>\n<title>Permission audit</title>\n',
  'tests.txt': 'FAILED  test_login\n',
};
const COMMANDS = [[], ['explain', 'ls'], ['fix', '--write'], ['checks']];

describe.each(Object.keys(USER_FILES))('%s', (file) => {
  it.each([
    ...COMMANDS.map((command) => [[...command, '--format', 'json', '-o', 'new.json', '-o']]),
    [['--update-baseline', '--baseline']],
    [['init', '--config']],
  ])('is not replaced by %j, which writes nothing', async (args) => {
    const writtenPaths = [];
    const host = { ...createTestHost(USER_FILES), writeText: (path) => writtenPaths.push(path) };
    const { status, stdout } = await runCli(host, [...args, file]);
    expect({ status, stdout, writtenPaths }).toEqual({ status: 2, stdout: '', writtenPaths: [] });
  });
});

it('replaces neither a baseline with a report nor a report with a baseline', async () => {
  const host = createTestHost();
  await runCli(host, ['--update-baseline', '--baseline', 'baseline.json']);
  await runCli(host, ['-o', 'report.json']);
  expect((await runCli(host, ['-o', 'baseline.json'])).status).toBe(2);
  expect((await runCli(host, ['--update-baseline', '--baseline', 'report.json'])).status).toBe(2);
});

it.each([[['checks', '-o']], [['--update-baseline', '--baseline']]])('%j replaces an empty file', async (args) => {
  const host = createTestHost({ 'out.json': '\n' });
  expect((await runCli(host, [...args, 'out.json'])).status).toBe(0);
  expect(JSON.parse(host.readText(`${PROJECT}/out.json`))).not.toEqual({});
});

const DOCUMENT_FORMATS = ['terminal', 'markdown', 'json'];
const ALL_FORMATS = [...DOCUMENT_FORMATS, 'html', 'sarif', 'github'];

it.each(
  [
    [[], ALL_FORMATS],
    [['--fail-on', 'never', '--verbose'], ALL_FORMATS],
    [['.', 'missing'], ALL_FORMATS],
    [['missing', 'absent'], ALL_FORMATS],
    [['explain', 'git push', '--expect', 'deny'], DOCUMENT_FORMATS],
    [['explain', 'echo `id`\nls', '--mode', 'plan'], DOCUMENT_FORMATS],
    [['explain', '--calls', '-'], DOCUMENT_FORMATS],
    [['explain', '--hazard', 'read-env'], DOCUMENT_FORMATS],
    [['explain', '--hazard', 'force-push', '--expect', 'deny'], DOCUMENT_FORMATS],
    [['explain', '--hazard', 'read-env', '.', 'missing'], DOCUMENT_FORMATS],
    [['--untrusted'], ALL_FORMATS],
    [['fix'], ['terminal', 'json']],
    [
      ['fix', '--write'],
      ['terminal', 'json'],
    ],
    [['checks'], DOCUMENT_FORMATS],
    [['checks', 'sudo'], DOCUMENT_FORMATS],
    [['checks', 'dead-rule'], DOCUMENT_FORMATS],
  ].flatMap(([args, formats]) => formats.map((format) => [args, format])),
)('%j replaces its earlier %s report, also with a BOM and CRLF', async (args, format) => {
  const host = createTestHost(PROJECT_FILES);
  const stdin = '{"tool":"Bash","input":{"command":"ls"}}\n';
  const writeReport = () => runCli(host, [...args, '--format', format, '-o', 'out'], { stdin });
  await writeReport();
  for (const convert of [String, (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`]) {
    await writeReport();
    const previous = `${convert(host.readText(`${PROJECT}/out`))}\n`;
    host.writeText(`${PROJECT}/out`, previous);
    await writeReport();
    expect(host.readText(`${PROJECT}/out`)).not.toBe(previous);
  }
});

it.each(DOCUMENT_FORMATS)('recognizes a %s report of diff', async (format) => {
  const repo = createTestRepository();
  repo.write(PROJECT_FILES);
  expect(isReport((await repo.cli('diff', 'HEAD', '--format', format)).stdout)).toBe(true);
});
