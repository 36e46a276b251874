import { describe, expect, it } from 'vitest';
import { createMemoryHost } from '../../src/host/memory-host.ts';
import { createOverlayHost } from '../../src/host/overlay-host.ts';
import { loadWorkspace } from '../../src/resolve/load.ts';
import { getLocation } from '../../src/syntax/span.ts';
import { createAgentFiles, createSettingsFiles, createTestHost, PROJECT } from '../support/project.ts';

const loadTestWorkspace = (files, options = {}, hostOptions = {}) =>
  loadWorkspace(createTestHost(files, hostOptions), options);
const getSettingsLabels = ({ settings }) => settings.map(({ source, file }) => `${source} ${file.label}`);
const MANAGED = '/etc/claude-code/managed-settings.json';

describe('settings', () => {
  const allSourceFiles = {
    [MANAGED]: {},
    '/etc/claude-code/managed-settings.d/10.json': {},
    '.claude/settings.local.json': {},
    '.claude/settings.json': {},
    '~/.claude/settings.json': {},
  };

  it('are ordered by descending precedence', () => {
    expect(getSettingsLabels(loadTestWorkspace(allSourceFiles))).toEqual([
      'managed /etc/claude-code/managed-settings.d/10.json',
      `managed ${MANAGED}`,
      'local .claude/settings.local.json',
      'project .claude/settings.json',
      'user ~/.claude/settings.json',
    ]);
  });

  it('exclude the agents and servers of sources outside `sources`', () => {
    const userFiles = {
      '~/.claude/agents/u.md': '---\nname: u\ndescription: d\n---',
      '~/.claude.json': { mcpServers: { u: { command: 'u' } } },
    };
    const workspace = loadTestWorkspace(
      { ...allSourceFiles, ...userFiles, ...createAgentFiles('p') },
      { sources: ['project'] },
    );
    expect(workspace.files.map(({ file }) => file)).toEqual(['.claude/settings.json', '.claude/agents/p.md']);
  });

  it('use CLAUDE_CONFIG_DIR with an explicit `home` only if it is inside that directory', () => {
    const files = { '/other/.claude/settings.json': {}, '/other/alt/settings.json': {}, '~/alt/settings.json': {} };
    const getUserSettingsPath = (CLAUDE_CONFIG_DIR, home) =>
      loadTestWorkspace(files, { home }, { env: { CLAUDE_CONFIG_DIR } }).settings[0].file.path;
    expect(getUserSettingsPath('/home/dev/alt', undefined)).toBe('/home/dev/alt/settings.json');
    expect(getUserSettingsPath('/home/dev/alt', '/other')).toBe('/other/.claude/settings.json');
    expect(getUserSettingsPath('/other/alt', '/other')).toBe('/other/alt/settings.json');
  });

  it('are read once when `dir` is the home directory', () => {
    expect(getSettingsLabels(loadTestWorkspace({ '~/.claude/settings.json': {} }, { dir: '~' }))).toEqual([
      'user .claude/settings.json',
    ]);
  });

  it.each([
    ['win32', 'C:\\Users\\Zoë K\\my app', 'C:\\Users\\Zoë K', 'C:\\Program Files\\ClaudeCode'],
    ['darwin', '/Users/太郎/my app', '/Users/太郎', '/Library/Application Support/ClaudeCode'],
  ])('are found on %s', (platform, cwd, home, managed) => {
    const files = {
      [`${managed}/managed-settings.json`]: {},
      '.claude/settings.json': {},
      '~/.claude/settings.json': {},
    };
    const workspace = loadWorkspace(createMemoryHost({ platform, cwd, home, files }), { dir: cwd });
    expect(workspace.settings.map(({ source }) => source)).toEqual(['managed', 'project', 'user']);
    expect(workspace.settings[2].file.label).toBe('~/.claude/settings.json');
  });

  it.each(['', ' \n', '\uFEFF', '{}'])('load without rules from the text %j', (text) => {
    expect(loadTestWorkspace({ '.claude/settings.json': text }).settings[0]).toMatchObject({
      loadErrors: [],
      rules: [],
    });
  });

  it('are dropped above 2 MB', () => {
    const [{ loadErrors }] = loadTestWorkspace({ '.claude/settings.json': '{}'.padEnd(2 * 1024 * 1024 + 1) }).settings;
    expect(loadErrors).toMatchObject([{ code: 'file-too-large', maxMegabytes: 2 }]);
  });

  it('are replaced and added by an overlay host', () => {
    const host = createOverlayHost(
      createTestHost(createSettingsFiles({})),
      new Map([
        [`${PROJECT}/.claude/settings.json`, '{"permissions": {"deny": ["Read"]}}'],
        [`${PROJECT}/.claude/agents/a.md`, '---\nname: a\ndescription: d\n---'],
      ]),
    );
    expect(loadWorkspace(host)).toMatchObject({ settings: [{ rules: [{ text: 'Read' }] }], agents: [{ name: 'a' }] });
  });
});

it('prefers `env` in the launch options to the environment of the host', () => {
  const files = { '/a/settings.json': {}, '/b/settings.json': {} };
  const { settings } = loadTestWorkspace(
    files,
    { env: { CLAUDE_CONFIG_DIR: '/b' } },
    { env: { CLAUDE_CONFIG_DIR: '/a' } },
  );
  expect(settings.map(({ file }) => file.path)).toEqual(['/b/settings.json']);
});

it('records a code for each file that is not used', () => {
  const { files } = loadTestWorkspace({
    '.claude/settings.json': { skillOverrides: { off: 'off' } },
    '.claude/agents/a.md': '---\nname: x\ndescription: d\n---',
    '.claude/agents/b.md': '---\nname: x\ndescription: d\n---',
    '.claude/agents/c.md': '---\nname: c\n---',
    '.claude/skills/off/SKILL.md': '',
    '.claudeignore': '.env',
  });
  expect(files.filter(({ skipReason }) => skipReason)).toMatchObject([
    { file: '.claude/agents/a.md', skipReason: { code: 'duplicate-name', winnerLabel: '.claude/agents/b.md' } },
    { file: '.claude/agents/c.md', skipReason: { code: 'missing-field', field: 'description' } },
    { file: '.claude/skills/off/SKILL.md', skipReason: { code: 'disabled' } },
    { file: '.claudeignore', skipReason: { code: 'ignore-file' } },
  ]);
});

describe('agents', () => {
  it('have a span for each entry of `tools`', () => {
    const [{ tools }] = loadTestWorkspace(
      createAgentFiles('a', 'tools:\n  - Read\n  - "Grep, Bash(git diff *)"'),
    ).agents;
    expect(tools.value.map(({ value, span }) => [value, getLocation(span).line, getLocation(span).column])).toEqual([
      ['Read', 5, 5],
      ['Grep', 6, 6],
      ['Bash(git diff *)', 6, 12],
    ]);
  });

  it('may have names such as __proto__', () => {
    const { agents } = loadTestWorkspace({
      ...createAgentFiles('__proto__', '__proto__: {tools: Read}'),
      ...createAgentFiles('constructor'),
    });
    expect(agents.map(({ name, loadError, tools }) => [name, loadError, tools])).toEqual([
      ['__proto__', undefined, undefined],
      ['constructor', undefined, undefined],
    ]);
  });

  it('are skipped above 1 MB', () => {
    const [[path, text]] = Object.entries(createAgentFiles('a'));
    expect(loadTestWorkspace({ [path]: text.padEnd(1024 * 1024 + 1) }).agents[0].loadError).toMatchObject({
      code: 'file-too-large',
      maxMegabytes: 1,
    });
  });
});

describe('hooks', () => {
  const createBashHooks = (command) => ({ PreToolUse: [{ matcher: 'Bash', hooks: [{ type: 'command', command }] }] });
  const getHookActions = (managed, project) =>
    loadTestWorkspace({
      [MANAGED]: { hooks: createBashHooks('managed'), ...managed },
      '.claude/settings.json': { hooks: createBashHooks('project'), ...project },
      '~/.claude/skills/kit/.claude-plugin/plugin.json': { name: 'kit' },
      '~/.claude/skills/kit/hooks/hooks.json': { hooks: createBashHooks('plugin') },
      ...createAgentFiles('a', `hooks: ${JSON.stringify(createBashHooks('own'))}`),
      '.claude/skills/s/SKILL.md': `---\nhooks: ${JSON.stringify(createBashHooks('own'))}\n---\n`,
    }).hooks.map(({ action, agent, skill }) => (agent || skill ? `${agent ?? skill}'s ${action}` : action));

  it.each([
    [{}, {}, ['managed', 'project', 'plugin', "a's own", "s's own"]],
    [{}, { disableAllHooks: true }, ['managed']],
    [{ disableAllHooks: true }, {}, []],
    [{ allowManagedHooksOnly: true }, {}, ['managed']],
    [{}, { model: 5 }, ['managed', 'plugin', "a's own", "s's own"]],
  ])('are filtered by managed %j and project %j', (managed, project, expected) => {
    expect(getHookActions(managed, project)).toEqual(expected);
  });
});

it('records the target and span of an MCP server', () => {
  const state = {
    projects: { [PROJECT]: { mcpServers: { db: { command: 'npx', args: ['db'] } } } },
    mcpServers: { web: { type: 'http', url: 'https://x.dev' } },
  };
  const servers = loadTestWorkspace({ '~/.claude.json': state }).mcpServers;
  expect(servers.map(({ name, target, span }) => [name, target, getLocation(span).line])).toEqual([
    ['db', 'npx db', 5],
    ['web', 'https://x.dev', 15],
  ]);
});

it('loads definitions through a symlink, including quoted keys', () => {
  const files = {
    'common/s/SKILL.md': '---\n"allowed-tools" : Bash\n---\n',
    'common/kit/.claude-plugin/plugin.json': { name: 'kit' },
    'common/kit/.mcp.json': { db: { command: 'db' } },
  };
  const { skills, mcpServers } = loadWorkspace(createTestHost(files, { links: { '.claude/skills': '../common' } }));
  expect(skills).toMatchObject([{ rules: [{ text: 'Bash' }] }]);
  expect(mcpServers).toMatchObject([{ target: 'db' }]);
});

it.each([
  [false, { env: 'prod', token: 'private' }],
  [false, { token: 'private', permissions: { contents: 'read' } }],
  [false, { service: { model: 'private', hooks: {} } }],
  [true, { _comment: 'private', _owner: 'me', permissions: { deny: ['Bash(rm *)'] } }],
  [true, { _comment: 'private', model: 'opus', env: { A: '1', B: '2', C: '3' } }],
])('exposes the target of a settings symlink only if it is settings (%s for %j)', (isExposed, content) => {
  const [{ file }] = loadTestWorkspace(
    { '~/other.json': content },
    {},
    { links: { '.claude/settings.json': '/home/dev/other.json' } },
  ).settings;
  expect(file.text.includes('private')).toBe(isExposed);
});

it('ignores manifest paths outside the plugin directory', () => {
  const manifest = { name: 'kit', agents: ['../../../notes.md'] };
  expect(
    loadTestWorkspace({ '.claude/skills/kit/.claude-plugin/plugin.json': manifest, 'notes.md': 'private' }).agents,
  ).toEqual([]);
});

it('does not search node_modules for nested settings', () => {
  const host = createTestHost({ 'node_modules/a/index.js': '', 'packages/a/index.js': '' });
  const listed = [];
  loadWorkspace({ ...host, list: (directory) => listed.push(directory) && host.list(directory) });
  expect(listed).toContain(`${PROJECT}/packages/a`);
  expect(listed.join()).not.toContain('node_modules');
});
