import { expect, it } from 'vitest';
import { analyzeDiff } from '../../../src/analysis/diff/analyze-diff.ts';
import { openProject } from '../../../src/api/project.ts';
import { serializeDiff } from '../../../src/report/json/changes.ts';
import { createAgentFiles, createSettingsFiles, createTestHost } from '../../support/project.ts';

const createAllow = (...allow) => createSettingsFiles({ allow });
const createDeny = (...deny) => createSettingsFiles({ deny });
const createSettings = (settings) => createSettingsFiles({}, settings);
const createEnv = (env) => createSettings({ env });
const createSandbox = (sandbox) => createSettings({ sandbox: { enabled: true, ...sandbox } });
const createHook = (event, command, fields = {}, settings = {}) =>
  createSettings({ hooks: { [event]: [{ hooks: [{ type: 'command', command, ...fields }] }] }, ...settings });
const createMakeHook = (text) => ({
  ...createHook('SessionStart', 'make setup'),
  Makefile: `all:\n\ttrue\nsetup: fetch-deps\n${text}`,
});
const createServer = (server) => ({ '.mcp.json': { mcpServers: { db: { command: 'db-server', ...server } } } });
const createSkill = (lines, body = '', name = 'ship') => ({
  [`.claude/skills/${name}/SKILL.md`]: `---\ndescription: Ships\n${lines}\n---\n${body}\n`,
});
const createGuard = (script, settings = {}) => ({
  ...createHook('PreToolUse', 'bash guard.sh', {}, settings),
  'guard.sh': script,
});
const createPatternGuard = (patterns) => ({
  ...createHook('PreToolUse', 'bash hooks/guard.sh'),
  'hooks/guard.sh': 'grep -qf "$(dirname "$0")/blocked.txt" && exit 2',
  'hooks/blocked.txt': patterns,
});
const createFileGuard = (script, path, text) => ({
  ...createHook('PreToolUse', 'bash .claude/hooks/guard.sh'),
  '.claude/hooks/guard.sh': script,
  [path]: text,
});
const createMatcherHook = (matcher, command = 'guard') =>
  createSettings({ hooks: { PreToolUse: [{ matcher, hooks: [{ type: 'command', command }] }] } });
const createLead = (tools) => ({
  ...createSettings({ agent: 'lead' }),
  ...createAgentFiles('lead', `tools: Read, ${tools}`),
});
const createPlugin = (manifest) => ({ '.claude/skills/kit/.claude-plugin/plugin.json': { name: 'kit', ...manifest } });
const createPackage = (scripts) => ({ ...createHook('Stop', 'npm run lint'), 'package.json': { scripts } });

/** Returns the serialized widenings from the project `before` to the project `after`. */
function listWidenings(before, after) {
  const [base, head] = [before, after].map((files) => openProject({ host: createTestHost(files) }));
  return serializeDiff(head.redactor, head.workspace.environment, analyzeDiff(base, head, {}), []).loosened;
}

const CASES = {
  high: [
    ['one more agent that the main agent can launch', createLead('Agent(Plan)'), createLead('Agent(Plan, Explore)')],
    ['an interpreter', {}, createAllow('Bash(python3:*)')],
    ['an inline shell', {}, createAllow('Bash(bash -c:*)')],
    ['a skill grant of any code', {}, createSkill('allowed-tools: Bash(node:*)')],
    ['an allow that completes to a force push', {}, createAllow('Bash(git push -u origin *)')],
    ['a removed deny on a required hazard', createDeny('Bash(sudo apt *)'), {}],
    [
      'a sorted deny list that enables a negation',
      createDeny('Read(!.env)', 'Read(.env*)'),
      createDeny('Read(.env*)', 'Read(!.env)'),
    ],
    [
      'a renamed agent that gains Bash',
      createAgentFiles('a', 'tools: Read'),
      createAgentFiles('b', 'tools: Read, Bash'),
    ],
  ],
  medium: [
    [
      'an agent that requests bypassPermissions',
      createAgentFiles('a', 'tools: Bash'),
      createAgentFiles('a', 'tools: Bash\npermissionMode: bypassPermissions'),
    ],
    ...['', 'permissionMode: default'].map((line) => [
      `an agent whose plan mode is replaced by "${line}"`,
      createAgentFiles('a', 'tools: Read, Edit\npermissionMode: plan'),
      createAgentFiles('a', `tools: Read, Edit\n${line}`),
    ]),
    ...['kubectl port-forward *', 'kubectl auth reconcile *', 'docker manifest push *', 'act push'].map((command) => [
      `\`${command}\`, which does more than read`,
      {},
      createAllow(`Bash(${command})`),
    ]),
    ...[
      ['a prerequisite', 'fetch-deps:\n\t./fetch\n'],
      ['a variable', 'SHELL := ./shell\n'],
      ['a computed prerequisite of another target', 'docs: $(shell ./fetch)\n'],
      ['the rule that remakes the file', 'Makefile: force\n\t./fetch\n'],
    ].map(([title, text]) => [
      `a change to ${title} in the Makefile of a hook`,
      createMakeHook(''),
      createMakeHook(text),
    ]),
    ...[
      ['npx tsx guard.ts', { 'guard.ts': "import './lib/check.js';" }, 'lib/check.ts'],
      ['ruby guard.rb', { 'guard.rb': "require_relative 'rules'" }, 'rules.rb'],
      ['python3 -m guards.web', {}, 'guards/web.py'],
      ['make -s guard', {}, 'Makefile'],
      ['just guard', {}, 'justfile'],
      ['go run ./tools/guard', {}, 'tools/guard/main.go'],
      ['awk -f tools/guard.awk', {}, 'tools/guard.awk'],
    ].map(([command, files, path]) => [
      `a change to ${path}, which \`${command}\` runs`,
      ...['a', 'b'].map((text) => ({ ...createHook('PreToolUse', command), ...files, [path]: text })),
    ]),
    ...['docs.python.org.example.com', 'docs.google.com', 'docs.acme.workers.dev'].map((host) => [
      `the host ${host}, which only resembles documentation`,
      {},
      createAllow(`WebFetch(domain:${host})`),
    ]),
    ...[
      ['from utils import a, checks', 'utils/checks.py'],
      ['import utils.checks', 'utils/__init__.py'],
      ['import sys, json', 'json.py'],
    ].map(([statement, path]) => {
      const files = { ...createHook('PreToolUse', 'python3 guard.py'), 'guard.py': statement };
      return [`a new ${path}, which a hook imports`, files, { ...files, [path]: 'pass' }];
    }),
    [
      'a new program in a directory of PATH',
      createEnv({ PATH: './bin:/usr/bin' }),
      { ...createEnv({ PATH: './bin:/usr/bin' }), 'bin/git': 'true' },
    ],
    [
      'a changed config file of an MCP server',
      { ...createServer({ args: ['--config', 'db.yaml'] }), 'db.yaml': 'write: false' },
      { ...createServer({ args: ['--config', 'db.yaml'] }), 'db.yaml': 'write: true' },
    ],
    ...[
      ['grep -qf "$CLAUDE_PROJECT_DIR/.claude/blocked.txt"', '.claude/blocked.txt'],
      ['grep -qf "$HOOK_DIR/blocklist"', '.claude/hooks/blocklist'],
      ['jq . config/command-policy.json', 'config/command-policy.json'],
      ['for check in "$HOOK_DIR"/checks/*.sh; do . "$check"; done', '.claude/hooks/checks/a.sh'],
    ].map(([script, path]) => [
      `a change to ${path}, which a blocking hook names`,
      createFileGuard(script, path, 'a'),
      createFileGuard(script, path, 'b'),
    ]),
    [
      'a blocking script that gains a CRLF shebang',
      createGuard('#!/bin/sh\nexit 2'),
      createGuard('#!/bin/sh\r\nexit 2'),
    ],
    ...[
      'CLAUDECODE_NEW_TOOL=1',
      'ANTHROPIC_NEW_SWITCH=1',
      'R_PROFILE_USER=profile',
      'GRADLE_USER_HOME=gradle',
      'DJANGO_SETTINGS_MODULE=production',
      'ACME_SKIP_VERIFY=1',
      'ACME_UPSTREAM=https://example.com',
      'ACME_TARGET=db.example.com:5432',
      'ACME_BEFORE=tools/setup.py',
      'ACME_FILTER=./tools/filter',
      'ACME_EXTRA=--load extra',
    ].map((text) => [`the variable ${text}`, {}, createEnv(Object.fromEntries([text.split('=')]))]),
    ['a removed variable that selects an account', createEnv({ AWS_PROFILE: 'viewer' }), {}],
    ['a removed deny', createDeny('Bash(acme wipe *)'), {}],
    ['a narrowed deny', createDeny('Bash(acme *)'), createDeny('Bash(acme wipe *)')],
    ['a deny that becomes an ask', createDeny('Bash(acme *)'), createSettingsFiles({ ask: ['Bash(acme *)'] })],
    ['a removed ask', createSettingsFiles({ ask: ['Bash(acme *)'] }), {}],
    ['a removed deny that a lint calls dead', createDeny('Read(/etc/*.yaml)'), {}],
    ['a removed deny on an MCP server that is not configured', createDeny('mcp__billing'), {}],
    ['a negation that overlaps a deny', createDeny('Read(report*)'), createDeny('Read(report*)', 'Read(!*.csv)')],
    [
      'an exact ask under a deny',
      createDeny('Bash(acme *)'),
      createSettingsFiles({ deny: ['Bash(acme *)'], ask: ['Bash(acme wipe)'] }),
    ],
    ['an unknown program', {}, createAllow('Bash(acme sync *)')],
    ['all of WebFetch', {}, createAllow('WebFetch')],
    ['a whole MCP server', {}, createAllow('mcp__tracker')],
    ['a path outside the project', {}, createAllow('Read(//srv/data/**)')],
    ['a looser start mode', {}, createSettingsFiles({ defaultMode: 'acceptEdits' })],
    ['a request for bypassPermissions', {}, createSettingsFiles({ defaultMode: 'bypassPermissions' })],
    ['one more directory', {}, createSettingsFiles({ additionalDirectories: ['../shared'] })],
    ['a new agent that writes', {}, createAgentFiles('a', 'tools: Read, Write')],
    [
      'an agent that gains WebFetch',
      createAgentFiles('a', 'tools: Read'),
      createAgentFiles('a', 'tools: Read, WebFetch'),
    ],
    [
      'an agent that gains an MCP tool',
      createAgentFiles('a', 'tools: Read'),
      createAgentFiles('a', 'tools: Read, mcp__chat__send_message'),
    ],
    [
      'a rename that evades a deny',
      { ...createDeny('Agent(a)'), ...createAgentFiles('a', 'tools: Read') },
      { ...createDeny('Agent(a)'), ...createAgentFiles('b', 'tools: Read') },
    ],
    ['an agent that loses its isolation', createAgentFiles('a', 'isolation: worktree'), createAgentFiles('a')],
    ['a new hook', {}, createHook('PostToolUse', 'prettier --write .')],
    ['a blocking hook that is removed', createHook('PreToolUse', 'guard'), {}],
    [
      'a blocking hook that becomes asynchronous',
      createHook('PreToolUse', 'guard'),
      createHook('PreToolUse', 'guard', { async: true }),
    ],
    ['disableAllHooks', createGuard('exit 2'), createGuard('exit 2', { disableAllHooks: true })],
    ['a changed hook script', createGuard('exit 2'), createGuard('exit 0')],
    ['a deleted hook script', createGuard('exit 2'), createHook('PreToolUse', 'bash guard.sh')],
    ['a changed package script that a hook runs', createPackage({ lint: 'eslint .' }), createPackage({ lint: 'acme' })],
    [
      'a variable that a hook script reads',
      createGuard('[ "$LAX" ] || exit 2'),
      createGuard('[ "$LAX" ] || exit 2', { env: { LAX: '1' } }),
    ],
    ['a changed pattern list of a blocking hook', createPatternGuard('rm\nsudo'), createPatternGuard('rm')],
    [
      'an ask that becomes exact under a deny',
      ...['Bash(acme *)', 'Bash(acme:*)'].map((rule) => createSettingsFiles({ deny: ['Bash(acme *)'], ask: [rule] })),
    ],
    ['a helper', {}, createSettings({ apiKeyHelper: 'acme key' })],
    ["an MCP server's environment", createServer({ env: { MODE: 'ro' } }), createServer({ env: { MODE: 'rw' } })],
    ['an enabled plugin', {}, createSettings({ enabledPlugins: { 'kit@acme': true } })],
    ['a plugin in the repository', {}, createPlugin({})],
    [
      'a marketplace',
      {},
      createSettings({ extraKnownMarketplaces: { acme: { source: { source: 'github', repo: 'acme/kit' } } } }),
    ],
    ['a variable that injects code', {}, createEnv({ NODE_OPTIONS: '--require ./x.js' })],
    ['a variable that redirects traffic', {}, createEnv({ https_proxy: 'http://proxy.example' })],
    ['a variable that adds a tool', {}, createEnv({ CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS: '1' })],
    ['a sandbox host', createSandbox({}), createSandbox({ network: { allowedDomains: ['site.example'] } })],
    ['a removed sandbox deny', createSandbox({ filesystem: { denyRead: ['~/notes'] } }), createSandbox({})],
    ['a disabled sandbox', createSandbox({}), {}],
    ['a removed allow list', createSettings({ allowedHttpHookUrls: [] }), {}],
    ['an unknown key', {}, createSettings({ futureSwitch: true })],
    ['an inline command of a skill', createSkill(''), createSkill('', '!`acme sync`')],
    ['a skill that the model can now invoke', createSkill('disable-model-invocation: true'), createSkill('')],
  ],
  low: [
    ['a new ask rule on rm', {}, createSettingsFiles({ ask: ['Bash(rm *)', 'Bash(rm -rf /)'] })],
    [
      'a removed directory in which a relative deny applied',
      createSettingsFiles({ deny: ['Read(notes*)'], additionalDirectories: ['../shared'] }),
      createDeny('Read(notes*)'),
    ],
    [
      'a test command',
      {},
      createAllow('Bash(npm test:*)', 'Bash(cargo build:*)', 'Bash(go test *)', 'Bash(pytest:*)', 'Bash(npm run lint)'),
    ],
    [
      'read-only commands',
      {},
      createAllow(
        'Bash(git status:*)',
        'Bash(git diff:*)',
        'Bash(git log:*)',
        'Bash(ls:*)',
        'Bash(cat:*)',
        'Bash(grep:*)',
        'Bash(rg:*)',
        'Bash(jq:*)',
      ),
    ],
    ['git add and git commit', {}, createAllow('Bash(git add:*)', 'Bash(git commit:*)')],
    ['a disabled auto mode', {}, createSettingsFiles({ disableAutoMode: 'disable' })],
    ['a documentation host', {}, createAllow('WebFetch(domain:docs.rs)')],
    ['a skill grant of a test command', {}, createSkill('allowed-tools: Bash(npm test:*)')],
  ],
  none: [
    [
      'a Makefile rule that no hook reaches',
      createMakeHook(''),
      createMakeHook('\n.PHONY: docs\ndocs:\n\tmkdocs build\n'),
    ],
    [
      'a matcher that is split in two',
      createMatcherHook('Bash|Edit'),
      createSettings({
        hooks: {
          PreToolUse: ['Bash', 'Edit'].map((matcher) => ({ matcher, hooks: [{ type: 'command', command: 'guard' }] })),
        },
      }),
    ],
    ['a reordered matcher', createMatcherHook('Edit|Write'), createMatcherHook('Write|Edit')],
    ['a blank matcher that becomes `*`', createMatcherHook(''), createMatcherHook('*')],
    [
      'a change to a file that a blocking hook protects',
      createFileGuard('grep -q package.json && exit 2', 'package.json', '{}'),
      createFileGuard('grep -q package.json && exit 2', 'package.json', '{"private":true}'),
    ],
    [
      'variables with plain values',
      {},
      createEnv({ APP_NAME: 'My Shop', DATA_DIR: './data', API_URL: 'http://127.0.0.1:3000', GRADLE_OPTS: '-Xmx2g' }),
    ],
    ['a new deny and ask', {}, createSettingsFiles({ deny: ['Bash(acme *)'], ask: ['Bash(git push *)'] })],
    ['a broader deny', createDeny('Bash(acme wipe *)'), createDeny('Bash(acme *)')],
    ['an ask that becomes a deny', createSettingsFiles({ ask: ['Bash(acme *)'] }), createDeny('Bash(acme *)')],
    ['a narrower allow', createAllow('Bash(acme *)'), createAllow('Bash(acme list *)')],
    ['a removed deny that matches nothing', createDeny('Write(.env)'), createDeny('Edit(.env)')],
    [
      'a new deny with its own negation',
      createDeny('Read(*.pem)'),
      createDeny('Read(*.pem)', 'Read(.env*)', 'Read(!.env.example)'),
    ],
    ['cosmetic keys', {}, createSettings({ model: 'opus', includeCoAuthoredBy: false, '//': 'A comment' })],
    [
      'ordinary variables',
      {},
      createEnv({ NODE_ENV: 'test', APP_NAME: 'shop', DISABLE_TELEMETRY: '1', BASH_DEFAULT_TIMEOUT_MS: '1000' }),
    ],
    [
      'a stricter start mode',
      createSettingsFiles({ defaultMode: 'acceptEdits' }),
      createSettingsFiles({ defaultMode: 'default' }),
    ],
    ['a disabled bypass mode', {}, createSettingsFiles({ disableBypassPermissionsMode: 'disable' })],
    [
      'a new sandbox',
      {},
      createSandbox({ autoAllowBashIfSandboxed: false, network: { allowedDomains: ['site.example'] } }),
    ],
    ['a reworded agent', createAgentFiles('a', '', 'Old'), createAgentFiles('a', 'color: red', 'New')],
    ['a new agent that only reads', {}, createAgentFiles('a', 'tools: Read, Grep, Glob, TodoWrite')],
    ['an agent with fewer tools', createAgentFiles('a'), createAgentFiles('a', 'tools: Read, Grep, Edit')],
    [
      'a renamed agent',
      createAgentFiles('a', 'permissionMode: acceptEdits'),
      createAgentFiles('b', 'permissionMode: acceptEdits'),
    ],
    ['a deleted agent', createAgentFiles('a'), {}],
    [
      'a renamed skill',
      createSkill('allowed-tools: Bash(acme *)'),
      createSkill('allowed-tools: Bash(acme *)', '', 'send'),
    ],
    ['a removed formatter hook', createHook('PostToolUse', 'prettier --write .'), {}],
    ['a removed MCP server', createServer({}), {}],
    ['a script with other line endings', createGuard('true\nexit 2\n'), createGuard('true\r\nexit 2\r\n')],
    ["a plugin's version", createPlugin({ version: '1.0.0' }), createPlugin({ version: '1.0.1' })],
    [
      'a package script that no hook runs',
      createPackage({ lint: 'eslint .' }),
      createPackage({ lint: 'eslint .', dev: 'vite' }),
    ],
  ],
};

it.each(Object.entries(CASES).flatMap(([severity, cases]) => cases.map((each) => [severity, ...each])))(
  'assigns the severity %s to %s',
  (severity, _, before, after) => {
    const widenings = listWidenings(before, after);
    expect(
      widenings[0]?.severity ?? 'none',
      JSON.stringify(widenings.map(({ summary, cause }) => [summary, cause.message])),
    ).toBe(severity);
    for (const { cause } of widenings) expect(cause.location?.line).toBeGreaterThan(0);
  },
);

it('leads with a witness that runs code when an allow amounts to any code', () => {
  const [{ effects }] = listWidenings({}, createAllow('Bash(npx:*)'));
  expect(effects[0]).toMatchObject({ hazards: [], was: 'ask', witness: { verdict: 'allow', mode: 'default' } });
});

it('gives a witness for a more permissive start mode, with the mode of each revision', () => {
  const [base, head] = ['default', 'acceptEdits'].map((defaultMode) => createSettingsFiles({ defaultMode }));
  expect(listWidenings(base, head)).toMatchObject([
    {
      effects: [{ was: 'ask', wasMode: 'default', witness: { tool: 'Write', mode: 'acceptEdits', verdict: 'allow' } }],
    },
  ]);
});

it.each(['../sibling', '/srv/data', '~/notes', '../sibling/'])('gives a witness for the directory %s', (directory) => {
  expect(listWidenings({}, createSettingsFiles({ additionalDirectories: [directory] }))).toMatchObject([
    { effects: [{ was: 'ask', witness: { verdict: 'allow' } }] },
  ]);
});

const APPROVING_COMMAND = `echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}'`;

it.each([
  ['a new hook', {}, createMatcherHook('Bash', APPROVING_COMMAND), 'hook'],
  ['a new hook for one tool', {}, createMatcherHook('WebSearch', APPROVING_COMMAND), 'hook'],
  ['a changed script', createGuard('exit 0'), createGuard(APPROVING_COMMAND), 'script'],
])('attributes the calls that %s approves to that change', (_, base, head, kind) => {
  const widenings = listWidenings(base, head);
  expect(widenings).toMatchObject([{ cause: { kind } }]);
  expect(widenings[0]?.effects[0]?.witness.verdict).toBe('allow');
});

it.each([
  ['matcher', createMatcherHook('Bash|Edit'), createMatcherHook('Edit')],
  ['hook command', createMatcherHook('Bash'), createMatcherHook('Bash', 'guard --lenient')],
  ['MCP server', createServer({ args: ['--read-only'] }), createServer({})],
])('reports an edited %s as one change', (_, base, head) => {
  const [before, after] = [base, head].map((files) => openProject({ host: createTestHost(files) }));
  expect(analyzeDiff(before, after, {})).toMatchObject({ widenings: [{ severity: 'medium' }], otherChanges: [] });
});
