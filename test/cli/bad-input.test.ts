import { describe, expect, it } from 'vitest';
import { runCli } from '../support/cli.ts';
import { createAgentFiles, createSettingsFiles, createTestHost } from '../support/project.ts';

const SETTINGS = '.claude/settings.json';
const AGENT = '.claude/agents/a.md';
const SKILL = '.claude/skills/s/SKILL.md';
const PLUGIN = '.claude/skills/kit';
const CONFIG = '.perm-audit.json';
const BASE = { [`${PLUGIN}/.claude-plugin/plugin.json`]: { name: 'kit' }, 'baseline.json': { version: 1, items: [] } };

const AUDIT_ARGUMENTS = ['terminal', 'markdown', 'html', 'json', 'sarif', 'github'].map((format) => [
  '--format',
  format,
]);
const OTHER_ARGUMENTS = [['explain', 'cat a'], ['suggest', '--write'], ['fix', '--write'], ['--update-baseline']];

const createFrontmatter = (lines) => `---\nname: a\ndescription: d\n${lines}\n---\n`;
const createFilesWithRules = (rules) => ({
  ...createSettingsFiles({ allow: rules, ask: rules, deny: rules }),
  [AGENT]: createFrontmatter(`tools: ${JSON.stringify(rules)}`),
  [SKILL]: createFrontmatter(`allowed-tools: ${JSON.stringify(rules)}`),
});

/** Expects status 2 and a one-line error, even with `--fail-on never`. */
async function expectInputError(host, file, cause) {
  const { status, stdout, stderr } = await runCli(host, ['--fail-on', 'never', '--baseline', 'baseline.json']);
  expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
  expect(stderr.trimEnd().split('\n')).toEqual([expect.stringContaining(file)]);
  expect(stderr).toContain(cause);
}

describe.each([
  SETTINGS,
  '~/.claude/settings.json',
  '/etc/claude-code/managed-settings.json',
  SKILL,
  '.mcp.json',
  '~/.claude.json',
  `${PLUGIN}/hooks/hooks.json`,
  `${PLUGIN}/settings.json`,
  CONFIG,
  'baseline.json',
])('an invalid %s', (file) => {
  const { [file]: _, ...others } = BASE;

  it('rejects a file that is too large', () =>
    expectInputError(createTestHost({ ...others, [file]: ' '.repeat(33 * 1024 * 1024) }), file, 'MB'));

  it('rejects a directory', () =>
    expectInputError(createTestHost({ ...others, [`${file}/a`]: '' }), file, 'a directory'));

  it('rejects a symlink loop', () =>
    expectInputError(createTestHost(others, { links: { [file]: file.split('/').at(-1) } }), file, 'a loop'));

  it('rejects deep nesting', () => {
    const deep = `{"mcpServers": ${'['.repeat(100_000)}${']'.repeat(100_000)}}`;
    return expectInputError(
      createTestHost({ ...others, [file]: file === SKILL ? createFrontmatter(`a: ${deep}`) : deep }),
      file,
      '64',
    );
  });
});

describe('input that exceeds a limit', () => {
  const createAliasChain = (wrap) =>
    Array.from({ length: 40 }, (_, n) => `a${n + 1}: &a${n + 1} ${wrap(`*a${n}`)}`).join('\n');
  const long = `Read(${'a'.repeat(100_000)})`;

  it.each([
    [
      'aliases of aliases',
      AGENT,
      createFrontmatter(`a0: &a0 x\n${createAliasChain((alias) => `[${alias}, ${alias}]`)}`),
      'values',
    ],
    [
      'aliases of deep lists',
      AGENT,
      createFrontmatter(`a0: &a0 x\n${createAliasChain((alias) => `[[${alias}]]`)}`),
      'nesting',
    ],
    [
      'aliases of a long text',
      SKILL,
      createFrontmatter(`a: &a ${'Read '.repeat(9999)}\nb: [${Array(99).fill('*a')}]`),
      'KB',
    ],
    ['a pattern in settings', SETTINGS, { permissions: { deny: [long] } }, '1,024'],
    ['a pattern in an agent', AGENT, createFrontmatter(`tools: ${long}`), '1,024'],
    ['a pattern in a skill', SKILL, createFrontmatter(`allowed-tools: ${long}`), '1,024'],
    ['a pattern in a hazard', CONFIG, { hazards: [{ id: 'a', spellings: ['a'], rules: { ask: [long] } }] }, '1,024'],
    ['a path in an expectation', CONFIG, { expect: [{ agent: 'main', call: long, verdict: 'deny' }] }, '1,024'],
  ])('%s', (_, file, content, limit) => expectInputError(createTestHost({ ...BASE, [file]: content }), file, limit));

  it('rejects too many files', () => {
    const files = Object.fromEntries(Array.from({ length: 20_001 }, (_, n) => [`.claude/agents/${n}.md`, '']));
    return expectInputError(createTestHost({ ...BASE, ...files }), '.claude/agents', '20,000');
  });

  it.each([
    ['{"tool": "Agent"}\n'.repeat(50_001), '50,000 calls'],
    ['x'.repeat(33 * 1024 * 1024), '32 MB'],
  ])('calls on standard input, case %#', async (stdin, limit) => {
    const { status, stderr } = await runCli(createTestHost(), ['explain', '--calls', '-'], { stdin });
    expect(status).toBe(2);
    expect(stderr).toContain(`standard input exceeds the limit of ${limit}`);
  });
});

describe('every command completes on', () => {
  const STARS = `${'*a'.repeat(40)}b`;
  const NAME = 'a'.repeat(200);
  const createRulesWithText = (text) => [
    ...['Bash', 'Read', 'Edit', 'Agent', 'Skill'].map((tool) => `${tool}(${text})`),
    ...[`WebFetch(domain:${text})`, `Agent(model:${text})`, `mcp__a__${text}`, text],
  ];
  const createMatcherHooks = (matchers) => ({
    hooks: { PreToolUse: matchers.map((matcher) => ({ matcher, hooks: [{ type: 'command', command: 'a' }] })) },
  });
  const createFilesWithName = (name) => ({
    ...createFilesWithRules(createRulesWithText(name)),
    ...createAgentFiles(name, `${name}: 1\npermissionMode: ${name}\nmcpServers: [${name}]`),
    '.claude/settings.local.json': {
      [name]: {},
      agent: name,
      enabledPlugins: { [name]: true },
      ...createMatcherHooks([name]),
    },
    '.mcp.json': { mcpServers: { [name]: { command: name } } },
  });

  it.each([
    ['40 stars', createFilesWithRules([...createRulesWithText(STARS), ...createRulesWithText(NAME)])],
    [
      'hook matchers that backtrack',
      {
        ...createSettingsFiles({}, createMatcherHooks(['(.*)*b', '.*.*.*.*b', '.*.*b', '.*'.repeat(40)])),
        '.mcp.json': { mcpServers: { [NAME.repeat(100)]: { command: 'a' } } },
      },
    ],
    ['20,000 nested substitutions', createFilesWithRules([`Bash(echo ${'$('.repeat(20_000)})`])],
    ['the name __proto__', createFilesWithName('__proto__')],
    ['the name constructor', createFilesWithName('constructor')],
  ])('%s', async (_, files) => {
    for (const args of [...AUDIT_ARGUMENTS, ...OTHER_ARGUMENTS]) {
      const { status, stderr } = await runCli(createTestHost(files), args);
      expect(status, stderr).toBeLessThan(2);
    }
  });
});
