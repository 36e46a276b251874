import { expect, it } from 'vitest';
import { ignoredSettingCheck } from '../../src/checks/ignored-setting/check.ts';
import { fixSettings, runCheck } from '../support/checks.ts';
import { createAgentFiles, createSettingsFiles } from '../support/project.ts';

const FILE = '.claude/settings.json';
const MANAGED = '/etc/claude-code/managed-settings.json';
const DENY = ['Bash(make clean)'];

const DENY_SETTINGS = { permissions: { deny: DENY } };
const checkFiles = (files, options) => runCheck(ignoredSettingCheck, files, options);

it.each([
  [{ [FILE]: { deny: DENY } }, 'deny', 'medium'],
  [{ [FILE]: { allowedTools: ['Read'] } }, 'allowedTools', 'low'],
  [{ [FILE]: { Permissions: { deny: DENY } } }, 'Permissions', 'medium'],
  [{ [FILE]: { disableBypassPermissionsMode: 'disable' } }, 'disableBypassPermissionsMode', 'medium'],
  [{ [FILE]: { ignorePatterns: ['.env'] } }, 'ignorePatterns', 'medium'],
  [{ [FILE]: { mcpServers: { a: {} } } }, 'mcpServers', 'low'],
  [{ [FILE]: { hooks: { preToolUse: [] } } }, 'hooks.preToolUse', 'medium'],
  [{ [FILE]: { sandbox: { allowedDomains: ['x.dev'] } } }, 'sandbox.allowedDomains', 'medium'],
  [{ [FILE]: { allowManagedPermissionRulesOnly: true } }, 'allowManagedPermissionRulesOnly', 'medium'],
  [{ [FILE]: '{"permissions": {"deny": ["Bash(make clean)"], "deny": []}}' }, 'duplicate permissions.deny', 'medium'],
  [createSettingsFiles({ denied: DENY }), 'permissions.denied', 'medium'],
  [createSettingsFiles({ model: 'opus' }), 'permissions.model', 'low'],
  [createSettingsFiles({ defaultMode: 'auto' }), 'permissions.defaultMode', 'medium'],
  [createSettingsFiles({ deny: [{ tool: 'Bash' }] }), 'permissions.deny[]', 'medium'],
  [{ [MANAGED]: { permissions: { deny: 'Read' } } }, 'permissions.deny', 'medium'],
  [{ [MANAGED]: { allowManagedPermissionRulesOnly: true }, [FILE]: DENY_SETTINGS }, FILE, 'medium'],
  [createAgentFiles('a', 'permissions:\n  deny: [Bash]'), 'a: permissions', 'medium'],
  [createAgentFiles('a', 'tools: Read, Bash\ndisallowed-tools: Bash'), 'a: disallowed-tools', 'medium'],
  [createAgentFiles('a', 'disallowedTools: write'), 'a: write', 'medium'],
  [createAgentFiles('a', 'memory: true'), 'a: memory', 'low'],
])('reports %j', (files, subject, severity) => {
  expect(checkFiles(files)).toMatchObject([{ subject, severity }]);
});

it.each([
  '.claude/settings.jsonc',
  '.claude/setting.json',
  '~/.claude/settings.local.json',
  'settings.json',
  'packages/api/.claude/settings.json',
])('reports the rules in %s, with a call that they would block', (file) => {
  expect(checkFiles({ [file]: DENY_SETTINGS })).toMatchObject([{ subject: file, call: 'make clean' }]);
});

it("resolves a path rule's witness against the directory of its file", () => {
  const [{ call }] = checkFiles({
    'service/.claude/settings.json': { permissions: { deny: ['Read(./private.txt)'] } },
  });
  expect(call).toMatch(/service\/private\.txt\)$/);
});

it("reports the root's deny rules from a subdirectory, unless it repeats them", () => {
  const files = { [FILE]: DENY_SETTINGS, 'api/x': '' };
  expect(checkFiles(files, { dir: 'api' })).toMatchObject([{ messageId: 'above-file', subject: `../${FILE}` }]);
  expect(checkFiles({ ...files, [`api/${FILE}`]: DENY_SETTINGS }, { dir: 'api' })).toEqual([]);
});

it('reports .claudeignore', () => {
  expect(checkFiles({ '.claudeignore': '.env\n' })).toMatchObject([{ messageId: 'ignore-file', severity: 'medium' }]);
});

it('reports allow rules in an untrusted directory', () => {
  expect(checkFiles(createSettingsFiles({ allow: ['Read'] }), { untrusted: true })).toMatchObject([
    { messageId: 'untrusted', severity: 'low' },
  ]);
});

it.each([
  { [FILE]: { aKeyFromANewerRelease: true, _deny: DENY, '// note': 'x', theme: 'next', hooks: { NewEvent: [] } } },
  createSettingsFiles({ deny: DENY, someNewSwitch: true, _comment: 'x' }),
  {
    '.claude/settings.example.json': DENY_SETTINGS,
    'examples/a/.claude/settings.json': DENY_SETTINGS,
    'settings.json': { tabSize: 2 },
  },
  createAgentFiles('a', 'tools: Read\nmodel: opus\ncolor: red\nskills: [a]\nmaxTurns: 2'),
])('does not report %j', (files) => {
  expect(checkFiles(files)).toEqual([]);
});

it.each([
  ['\n---\nallowed-tools: Bash\n---\n', 'whitespace-before-frontmatter'],
  ['---\rallowed-tools: Bash\r---\r', 'cr-line-endings'],
  ['---\ndescription: "a" b\nallowed-tools: Bash\n---\n', 'invalid-yaml'],
  [Buffer.from('---\nallowed-tools: Bash\n---\n', 'utf16le').toString(), 'invalid-encoding'],
])('diagnoses the skill frontmatter %j', (text, code) => {
  expect(checkFiles({ '.claude/skills/s/SKILL.md': text })).toMatchObject([{ diagnostic: { code } }]);
});

it.each([
  '{"permissions": {"Deny": ["Bash(make clean)"]}}',
  '{"deny": ["Bash(make clean)"]}',
  '{"permissions": {"deny": []}, "deny": ["Bash(make clean)"]}',
  '{"permissions": {"deny": ["Bash(make clean)"], "deny": []}}',
])('activates the deny rule in %s with its fix', (text) => {
  expect(JSON.parse(fixSettings(text))).toEqual(DENY_SETTINGS);
});

it('moves a list into `permissions`, with the indentation of its siblings', () => {
  const expected = JSON.stringify({ permissions: { deny: DENY, ask: [] } }, null, 2);
  expect(fixSettings({ permissions: { ask: [] }, deny: DENY })).toBe(expected);
});
