import { describe, expect, it } from 'vitest';
import { broadAllowCheck } from '../../src/checks/broad-allow.ts';
import { createTestReport } from '../report/report-fixtures.ts';
import { runCheck, runCheckWithRules } from '../support/checks.ts';
import { createSettingsFiles } from '../support/project.ts';

const runCheckWithAllowRule = (rule, otherRules = {}) =>
  runCheckWithRules(broadAllowCheck, { allow: [rule], ...otherRules });

describe('broad-allow', () => {
  it.each([
    ['Bash(pnpm exec:*)', ['Bash(pnpm exec NAME)']],
    ['Bash(pnpm run *)', ['Bash(pnpm run NAME)']],
    ['Bash(make:*)', ['Bash(make NAME)']],
    ['mcp__github__*', ['mcp__github__get_*']],
    ['Bash(python -c:*)', []],
    ['Bash', []],
  ])('derives the example in the remediation of %s from the rule', (rule, expected) => {
    const { findings } = createTestReport({
      ...createSettingsFiles({ allow: [rule] }),
      '.mcp.json': { mcpServers: { github: { command: 'server' } } },
    });
    const { remedy } = findings.find(({ check }) => check === 'broad-allow');
    expect([...remedy.matchAll(/`(.+?)`/g)].map(([, code]) => code)).toEqual(expected);
  });

  it.each([
    ['Bash', "sh -c 'id'"],
    ['Bash(*)', "sh -c 'id'"],
    ['Bash(**)', "sh -c 'id'"],
    ['Monitor', "Monitor(sh -c 'id')"],
    ['Bash(uv run:*)', "uv run python -c 'print(1)'"],
    ['Bash(uv run --with httpx python:*)', "uv run --with httpx python -c 'print(1)'"],
    ['Bash(.venv/bin/python *)', ".venv/bin/python -c 'print(1)'"],
    ['Bash(python3 -c:*)', "python3 -c 'print(1)'"],
    ['Bash(node -e "*)', 'node -e "console.log(1)"'],
    ['Bash(npx:*)', "npx node -e 'console.log(1)'"],
    ['Bash(docker exec:*)', "docker exec app sh -c 'id'"],
    ['Bash(xargs:*)', "xargs sh -c 'id'"],
    ['Bash(DEBUG=1 *)', "DEBUG=1 sh -c 'id'"],
    ['Bash(git*)', "git -c alias.x='!id' x"],
    ['Bash(* --help)', "sh -c 'id' --help"],
  ])('reports %s as high, with the witness %s', (rule, call) => {
    expect(runCheckWithAllowRule(rule)).toMatchObject([{ severity: 'high', call, verdict: 'allow' }]);
  });

  it.each([
    ['Bash(git * main)', 'git push --force origin main'],
    ['Bash(git -C * status)', "git -C x -c alias.x='!id' x status"],
    ['Bash(git diff*)', "git difftool -y -x 'id'"],
    ['Read', 'Read(~/.ssh/id_rsa)'],
    ['Read(~/**)', 'Read(~/.ssh/id_rsa)'],
    ['Write', 'Write(~/.ssh/authorized_keys)'],
    ['Edit(//**)', 'Write(~/.ssh/authorized_keys)'],
    ['WebFetch', 'WebFetch(https://any-host.example/)'],
    ['WebFetch(domain:*)', 'WebFetch(https://any-host.example/)'],
    ['WebFetch(domain:*.com)', 'WebFetch(https://any-host.com/)'],
    ['WebFetch(domain:*example.com)', 'WebFetch(https://notexample.com/)'],
    ['WebFetch(domain:example.*)', 'WebFetch(https://example.zip/)'],
  ])('reports %s as medium, with the witness %s', (rule, call) => {
    expect(runCheckWithAllowRule(rule)).toMatchObject([{ severity: 'medium', call, verdict: 'allow' }]);
  });

  it.each([
    ['Bash(npm run:*)', 'npm run deploy'],
    ['Bash(make *)', 'make deploy'],
    ['Bash(ls*)', 'lsof'],
  ])('reports %s as low, with the witness %s', (rule, call) => {
    expect(runCheckWithAllowRule(rule)).toMatchObject([{ severity: 'low', call, verdict: 'allow' }]);
  });

  it.each([
    'Bash(uv run pytest:*)',
    'Bash(python scripts/report.py:*)',
    'Bash(python -c "print(1)")',
    'Bash(python -m pytest*)',
    'Bash(npm run test:*)',
    'Bash(git status*)',
    'Bash(git log:*)',
    'Bash(command -v:*)',
    'Bash(node --version)',
    'Read(*)',
    'Read(~/notes/**)',
    'Edit(**)',
    'WebFetch(domain:*.example.com)',
    'WebSearch',
  ])('does not report %s', (rule) => {
    expect(runCheckWithAllowRule(rule)).toEqual([]);
  });

  it('reports an inner wildcard as low when a deny rule blocks the common way to run code', () => {
    expect(runCheckWithAllowRule('Bash(git -C * log *)', { deny: ['Bash(git * -c *)'] })).toMatchObject([
      { severity: 'low' },
    ]);
  });

  it.each([
    ['Bash(python:*)', 'Bash(python -c:*)', 'python /tmp/any.py'],
    ['Bash(uv run:*)', 'Bash(uv run python:*)', "uv run sh -c 'id'"],
  ])('finds another witness for %s when %s is denied', (rule, deny, call) => {
    expect(runCheckWithAllowRule(rule, { deny: [deny] })).toMatchObject([{ severity: 'high', call }]);
  });

  it('reports nothing when an ask rule subsumes the allow rule', () => {
    expect(runCheckWithAllowRule('Bash(python:*)', { ask: ['Bash(python *)'] })).toEqual([]);
  });

  it('reports a tool-level Read rule as low when the credentials are denied', () => {
    expect(runCheckWithAllowRule('Read', { deny: ['Read(~/.ssh/**)', 'Read(~/.aws/**)'] })).toMatchObject([
      { severity: 'low' },
    ]);
  });

  it('reports a whole MCP server, but not a glob of its tools', () => {
    const files = {
      ...createSettingsFiles({ allow: ['mcp__db', 'mcp__db__get_*'] }, { enableAllProjectMcpServers: true }),
      '.mcp.json': { mcpServers: { db: { command: 'db' } } },
    };
    expect(runCheck(broadAllowCheck, files)).toMatchObject([{ subject: 'mcp__db', severity: 'low', verdict: 'allow' }]);
  });

  it('reports additional directories that contain the home directory', () => {
    const items = runCheckWithRules(broadAllowCheck, { additionalDirectories: ['~', '/', '..', '../lib', '/tmp'] });
    expect(items.map(({ subject }) => subject)).toEqual(['~', '/', '..']);
    expect(items[0]).toMatchObject({ call: 'Read(~/.ssh/id_rsa)', verdict: 'allow' });
  });

  it('groups rules with the same cause into one finding', () => {
    const items = runCheckWithRules(broadAllowCheck, { allow: ['Bash(python:*)', 'Bash(node:*)'] });
    expect(items).toMatchObject([{ messageId: 'anyCommand' }, { messageId: 'anyCommand', message: items[0].message }]);
  });
});

it.each([
  ['Bash(rm -f build/*.o)', 'rm -f build/x src x.o'],
  ['Bash(rm -rf dist/*)', 'rm -rf dist/x src'],
  ['Bash(chmod +x *.sh)', 'chmod +x x src x.sh'],
])('reports the glob in %s as a wildcard that allows %s', (rule, call) => {
  expect(runCheckWithAllowRule(rule)).toMatchObject([{ messageId: 'shellGlob', call, verdict: 'allow' }]);
});

it('reports any command as medium if the sandbox contains every command', () => {
  const sandbox = { enabled: true, allowUnsandboxedCommands: false, failIfUnavailable: true };
  const files = createSettingsFiles({ allow: ['Bash(python3:*)'] }, { sandbox });
  expect(runCheck(broadAllowCheck, files)).toMatchObject([{ severity: 'medium' }]);
});
