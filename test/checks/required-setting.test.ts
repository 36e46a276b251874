import { expect, it } from 'vitest';
import { requiredSettingCheck } from '../../src/checks/required-setting.ts';
import { runCheck } from '../support/checks.ts';
import { createAgentFiles } from '../support/project.ts';

const [PROJECT, LOCAL, USER] = ['.claude/settings.json', '.claude/settings.local.json', '~/.claude/settings.json'];
const MANAGED = '/etc/claude-code/managed-settings.json';
const SANDBOX = { sandbox: { enabled: true } };
const SERVER = { command: 'server' };

const listSubjects = (config, files) =>
  runCheck(requiredSettingCheck, { '.perm-audit.json': config, ...files }).map(({ subject }) => subject);

it.each([
  ['sandbox.enabled', true, true, { [PROJECT]: SANDBOX }],
  ['sandbox.enabled', true, false, {}],
  ['sandbox.enabled', true, false, { [PROJECT]: SANDBOX, [LOCAL]: { sandbox: { enabled: false } } }],
  ['sandbox.enabled', true, true, { [MANAGED]: SANDBOX, [PROJECT]: { sandbox: { enabled: false } } }],
  ['sandbox.enabled', true, false, { [PROJECT]: { ...SANDBOX, model: 1 } }],
  ['sandbox.allowUnsandboxedCommands', false, false, { [PROJECT]: SANDBOX }],
  ['sandbox.excludedCommands', [], true, { [PROJECT]: SANDBOX }],
  ['sandbox.excludedCommands', [], false, { [PROJECT]: { sandbox: { excludedCommands: ['docker *'] } } }],
  [
    'permissions.disableBypassPermissionsMode',
    'disable',
    true,
    { [PROJECT]: { permissions: { disableBypassPermissionsMode: 'disable' } } },
  ],
  [
    'permissions.disableBypassPermissionsMode',
    'disable',
    false,
    { [PROJECT]: { disableBypassPermissionsMode: 'disable' } },
  ],
  ['permissions.disableAutoMode', 'disable', true, { [PROJECT]: { disableAutoMode: 'disable' } }],
  [
    'permissions.deny',
    ['WebFetch'],
    true,
    { [PROJECT]: { permissions: { deny: ['Edit'] } }, [USER]: { permissions: { deny: ['WebFetch'] } } },
  ],
  [
    'permissions.deny',
    ['WebFetch'],
    false,
    { [PROJECT]: { permissions: { deny: ['WebFetch'] } }, [MANAGED]: { allowManagedPermissionRulesOnly: true } },
  ],
  ['allowManagedHooksOnly', true, false, { [PROJECT]: { allowManagedHooksOnly: true } }],
  ['allowManagedHooksOnly', true, true, { [MANAGED]: { allowManagedHooksOnly: true } }],
  ['strictKnownMarketplaces', [], false, { [PROJECT]: { strictKnownMarketplaces: [] } }],
  ['enableAllProjectMcpServers', false, true, {}],
  ['env.DISABLE_TELEMETRY', '1', true, { [PROJECT]: { env: { A: 'b' } }, [USER]: { env: { DISABLE_TELEMETRY: '1' } } }],
])('decides that %s = %j holds: %s, in case %#', (key, value, holds, files) => {
  expect(listSubjects({ settings: { [key]: value } }, files)).toEqual(holds ? [] : [key]);
});

it('reports each MCP server whose declared name is not allowed, including those of agents', () => {
  const files = {
    '.mcp.json': { mcpServers: { 'git.hub': SERVER, github__other: SERVER, disabled: SERVER } },
    [PROJECT]: { disabledMcpjsonServers: ['disabled'] },
    ...createAgentFiles('helper', 'mcpServers:\n  - inline:\n      command: server'),
  };
  expect(listSubjects({ allowed: { mcpServers: ['github', 'git.hub'] } }, files)).toEqual([
    'mcpServers github__other',
    'mcpServers inline',
  ]);
  expect(listSubjects({ allowed: { marketplaces: [] } }, files)).toEqual([]);
});

it('reports the marketplaces that are declared or have an enabled plugin', () => {
  const source = { source: { source: 'github', repo: 'example/plugins' } };
  const settings = {
    extraKnownMarketplaces: { company: source, declared: source },
    enabledPlugins: { 'a@company': true, 'b@enabled': true, 'c@disabled': false },
  };
  expect(listSubjects({ allowed: { marketplaces: ['company'] } }, { [PROJECT]: settings })).toEqual([
    'marketplaces declared',
    'marketplaces enabled',
  ]);
});

it("reports the settings and servers of a workflow's run, and those of the project once", () => {
  const servers = JSON.stringify({ mcpServers: { github: SERVER, added: SERVER } });
  const createJob = (args) =>
    `    runs-on: ubuntu-latest\n    steps:\n      - uses: actions/checkout@v5\n      - run: |\n          claude -p hello ${args}\n`;
  const workflow = `on: push\njobs:\n  plain:\n${createJob('')}  open:\n${createJob(`--settings '{"sandbox":{"enabled":false}}' --mcp-config '${servers}'`)}`;
  const config = { settings: { 'sandbox.enabled': true }, allowed: { mcpServers: ['github'] } };
  const files = {
    [PROJECT]: SANDBOX,
    '.mcp.json': { mcpServers: { other: SERVER } },
    '.github/workflows/a.yml': workflow,
  };
  expect(listSubjects(config, files)).toEqual([
    'sandbox.enabled in .github/workflows/a.yml#open',
    'mcpServers other',
    'mcpServers added',
  ]);
});
