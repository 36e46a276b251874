import { applyPatch } from 'diff';
import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { BASIC_CAPABILITIES } from '../../src/analysis/hazards/capabilities.ts';
import { getBuiltInHazards } from '../../src/analysis/hazards/catalog.ts';
import { planProjectFixes, runFix } from '../../src/api/fix.ts';
import { openProject } from '../../src/api/project.ts';
import { findAgent } from '../../src/engine/agent.ts';
import { decide } from '../../src/engine/decide.ts';
import { MODES } from '../../src/engine/modes.ts';
import { isMorePermissive } from '../../src/engine/verdict.ts';
import { parseCall } from '../../src/syntax/call.ts';
import { runCli } from '../support/cli.ts';
import { createAgentFiles, createSettingsFiles, createTestHost, HOME, PROJECT } from '../support/project.ts';
import { getPropertyOptions } from '../support/property-options.ts';

const SETTINGS = '.claude/settings.json';
const DEAD_DENY = { permissions: { deny: ['Write(.env)'] } };
const getRemedies = (patches) => patches.flatMap(({ remedies }) => remedies);

function fixFiles(files, options = {}) {
  const host = createTestHost(files);
  const reasons = planProjectFixes({ host, ...options }).withheld.map(({ reason }) => reason);
  const result = runFix({ host, write: true, ...options });
  const readText = (path = SETTINGS) => host.readText(path.startsWith('/') ? path : `${PROJECT}/${path}`);
  return { ...result, host, readText, reasons };
}

describe('fix --write', () => {
  it.each([
    ['Write(.env)', ['Edit(.env)']],
    ['Read($HOME/.ssh/**)', ['Read($HOME/.ssh/**)', 'Read(~/.ssh/**)']],
    ['Read(/etc/shadow)', ['Read(/etc/shadow)', 'Read(//etc/shadow)']],
    ['Read(*.{pem,key})', ['Read(*.{pem,key})', 'Read(*.pem)', 'Read(*.key)']],
  ])('rewrites the deny rule %s', (rule, rules) => {
    expect(JSON.parse(fixFiles(createSettingsFiles({ deny: [rule] })).readText()).permissions.deny).toEqual(rules);
  });

  it('renames `allowed-tools` to `tools`, although Grep replaces Bash', () => {
    const { readText } = fixFiles(createAgentFiles('a', 'allowed-tools: Read, Grep'));
    expect(readText('.claude/agents/a.md')).toContain('\ntools: Read, Grep\n');
  });

  it('fixes a dropped file of deny rules, and then the dead rule in it', () => {
    const { readText } = fixFiles({ [SETTINGS]: '{"permissions": {"deny": ["Write(.env)",]}}' });
    expect(readText()).toBe('{"permissions": {"deny": ["Edit(.env)"]}}');
  });

  it('merges a misspelled list into the correct one', () => {
    const { readText } = fixFiles(createSettingsFiles({ Deny: ['Read(.env)'], deny: ['Bash(sudo *)'] }));
    expect(JSON.parse(readText()).permissions).toEqual({ deny: ['Read(.env)', 'Bash(sudo *)'] });
  });

  it('preserves every other byte', () => {
    const createText = (rule) => `\uFEFF{\r\n\t"z": 1,\r\n\t"permissions" : { "deny":[ "${rule}" ] }\r\n}`;
    expect(fixFiles({ [SETTINGS]: createText('Write(.env)') }).readText()).toBe(createText('Edit(.env)'));
  });

  it('applies the safe fixes of a file that also has an unsafe one', () => {
    const { readText, withheld } = fixFiles(createSettingsFiles({ allow: ['Write(src/**)'], deny: ['Write(.env)'] }));
    expect(JSON.parse(readText()).permissions).toEqual({ allow: ['Write(src/**)'], deny: ['Edit(.env)'] });
    expect(withheld[0].diff).toMatch(/^\+.*Edit\(src\/\*\*\)/m);
  });
});

describe('an unsafe fix', () => {
  it.each([
    ['a dead allow', createSettingsFiles({ allow: ['Write(src/**)'] }), { code: 'allow-rule-activated' }],
    [
      'a dropped file with allows',
      { [SETTINGS]: '// c\n{"permissions": {"allow": ["Bash(make)"],}}' },
      { code: 'file-allow-rules-activated' },
    ],
    [
      'a dropped file with a more permissive mode',
      { [SETTINGS]: '{"permissions": {"defaultMode": "acceptEdits",}}' },
      { code: 'start-mode-changed', head: 'acceptEdits' },
    ],
    [
      'a dropped file with a directory',
      { [SETTINGS]: '{"permissions": {"additionalDirectories": ["/srv"],}}' },
      { code: 'directory-added', directory: '/srv' },
    ],
    [
      'an ask that would override a deny',
      createSettingsFiles({ deny: ['Bash(git *)'], ask: ['Bash (git stash)'] }),
      { code: 'verdict-changed', change: { head: { decision: { verdict: 'ask' } } } },
    ],
    [
      "an agent's more permissive mode",
      createAgentFiles('a', 'permission-mode: acceptEdits'),
      { code: 'verdict-changed', agent: 'a' },
    ],
  ])('is withheld for %s', (_, files, expected) => {
    const { written, safe, reasons } = fixFiles(files);
    expect({ written, safe }).toEqual({ written: false, safe: [] });
    expect(reasons[0]).toMatchObject(expected);
  });

  it('is withheld for a more permissive mode, although a rule blocks the sample calls', () => {
    const files = {
      ...createSettingsFiles({ deny: ['Read(*.txt)'] }),
      ...createAgentFiles('a', 'tools: Edit\npermission-mode: acceptEdits'),
    };
    expect(fixFiles(files)).toMatchObject({
      safe: [],
      reasons: [{ code: 'verdict-changed', change: { base: { decision: { verdict: 'ask' } } } }],
    });
  });

  it('is withheld if it is unsafe only in a trusted directory, or for other users', () => {
    const dropped = { [SETTINGS]: '{"permissions": {"additionalDirectories": ["/srv"],}}' };
    const userFiles = { '~/.claude/settings.json': { permissions: { additionalDirectories: ['/srv'] } } };
    expect(fixFiles(dropped, { untrusted: true }).written).toBe(false);
    expect(fixFiles({ ...dropped, ...userFiles }).written).toBe(false);
  });
});

it.each([
  [undefined, [SETTINGS, '.claude/settings.local.json']],
  ['local', ['.claude/settings.local.json']],
  ['user', ['~/.claude/settings.json']],
])('the scope %s writes %j, and never a managed file', (scope, labels) => {
  const paths = [
    SETTINGS,
    '.claude/settings.local.json',
    '~/.claude/settings.json',
    '/etc/claude-code/managed-settings.json',
  ];
  const files = Object.fromEntries(
    paths.map((path, index) => [path, { permissions: { deny: [`Write(${index}.txt)`] } }]),
  );
  const { safe, withheld, readText } = fixFiles(files, { scope });
  expect(safe.map(({ file }) => file).sort()).toEqual(labels);
  expect(withheld).toHaveLength(paths.length - labels.length);
  expect(readText(paths[3])).toContain('Write(');
});

it('skips the occurrences that the config ignores', () => {
  const config = { ignore: [{ check: 'dead-rule', reason: 'another tool reads it' }] };
  expect(fixFiles({ [SETTINGS]: DEAD_DENY, '.perm-audit.json': config })).toMatchObject({ safe: [], withheld: [] });
});

it('redacts the patch, and edits the raw text', () => {
  const token = `ghp_${'a1B2'.repeat(9)}`;
  const { readText, safe } = fixFiles(
    createSettingsFiles({ deny: [`Bash(gh auth login ${token})`, `Read(${HOME}/.ssh/**)`] }),
  );
  expect(readText()).toContain(token);
  expect(JSON.stringify(safe)).not.toMatch(/a1B2|\/home\/dev/);
  expect(safe[0].diff).toMatch(/^-.*Read\(\/<home>\/\.ssh/m);
});

it('masks a credential in the body of an agent that the diff reaches', () => {
  const text = `---\nname: a\ndescription: d\nallowed-tools: Read\n---\nUse ghp_${'a1B2'.repeat(9)}\n`;
  expect(fixFiles({ '.claude/agents/a.md': text }).safe[0].diff).toMatch(/Use [^\n]*•{30}/);
});

it('reloads the project a bounded number of times for many fixes', () => {
  const numbers = Array.from({ length: 40 }, (_, index) => index);
  const host = createTestHost({
    ...createSettingsFiles({
      deny: numbers.map((index) => `Write(a${index})`),
      allow: numbers.map((index) => `Write(b${index})`),
    }),
    ...Object.assign(
      {},
      ...numbers.map((index) =>
        createAgentFiles(`a${index}`, index % 2 ? 'allowed-tools: Read' : 'permission-mode: acceptEdits'),
      ),
    ),
    ...createAgentFiles('witness', 'tools: Read'),
  });
  const readSpy = vi.spyOn(host, 'readText');
  const { safe, withheld } = runFix({ host });
  expect([getRemedies(safe).length, getRemedies(withheld).length]).toEqual([60, 60]);
  expect(readSpy.mock.calls.filter(([path]) => path.endsWith('witness.md')).length).toBeLessThan(6);
});

it('returns a valid patch when the number of changed lines exceeds the limit of the minimal diff', () => {
  const deny = Array.from({ length: 600 }, (_, index) => `Write(a${index})`);
  const original = JSON.stringify({ permissions: { deny } }, null, 2);
  const host = createTestHost({ [SETTINGS]: original });
  const { safe } = runFix({ host });
  expect(applyPatch(original, safe[0].diff)).toBe(original.replaceAll('Write(', 'Edit('));
});

it('prints a diff, and writes only with --write and a supported format', async () => {
  const host = createTestHost({ [SETTINGS]: DEAD_DENY });
  const readText = () => host.readText(`${PROJECT}/${SETTINGS}`);
  const { status, stdout } = await runCli(host, ['fix']);
  expect(status).toBe(0);
  expect(stdout).toMatch(/^--- a\/\.claude\/settings\.json\n\+\+\+ .*\n@@.*\n(.*\n)*-.*Write.*\n\+.*Edit/m);
  expect((await runCli(host, ['fix', '--write', '--format', 'sarif'])).status).toBe(2);
  expect(readText()).toContain('Write(');
  expect((await runCli(host, ['fix', '--write'])).stdout).toContain('Applied 1 ');
  expect((await runCli(host, ['fix', '--write'])).stdout).toContain('Nothing to fix');
});

it('never makes a verdict more permissive, and is idempotent', () => {
  const rules = fc.array(
    fc.constantFrom(
      ...['Write(src/**)', 'Edit(src/**)', 'Read($HOME/.ssh/**)', 'Read(.env*)', 'Read(!.env)', 'Read({a,b}.txt)'],
      ...['Read(/etc/passwd)', 'Bash(git *)', 'Bash (git stash)', 'bash(make *)', 'Bash(git push:* --force)'],
      ...['Bash(git stash :*)', 'Bash(kubectl)', 'WebFetch(x.dev)', 'Write', 'read', 'Read(!{a,b}.txt)', 'Read(*.txt)'],
    ),
    { maxLength: 4 },
  );
  const mode = fc.constantFrom('plan', 'acceptEdits', 'acceptedits', 'dontAsk');
  const file = fc
    .tuple(
      fc.record({ allow: rules, ask: rules, deny: rules, Deny: rules, defaultMode: mode }, { requiredKeys: [] }),
      fc.nat(4),
    )
    .map(
      ([permissions, errorSeed]) => `${JSON.stringify({ permissions }, null, 1).slice(0, -1)}${errorSeed ? '' : ','}}`,
    );
  const lines = fc.subarray([
    ...['allowed-tools: Read, Bash', 'disallowed-tools: Bash', 'tools: read, Edit', 'memory: project'],
    ...['permission-mode: acceptEdits', 'permissionMode: dontask'],
  ]);
  const calls = [
    ...[...BASIC_CAPABILITIES, ...getBuiltInHazards()].flatMap(({ calls }) => calls.slice(0, 1)),
    ...[
      'Edit(src/a.ts)',
      'Write(src/a.ts)',
      'Read(a.txt)',
      'Read(/etc/passwd)',
      'git stash',
      'make',
      'kubectl get',
      'WebFetch(https://x.dev)',
    ].map(parseCall),
  ];

  const property = fc.property(file, file, lines, (project, local, frontmatter) => {
    const files = {
      [SETTINGS]: project,
      '.claude/settings.local.json': local,
      ...createAgentFiles('a', frontmatter.join('\n')),
    };
    const host = createTestHost(files);
    runFix({ host, write: true });
    const [before, after] = [createTestHost(files), host].map((each) => openProject({ host: each }).policy);
    const escalated = ['main', 'a'].flatMap((name) =>
      MODES.flatMap((mode) =>
        calls.filter((call) => {
          const [previous, current] = [before, after].map((policy) =>
            decide(policy, findAgent(policy, name), mode, call),
          );
          return isMorePermissive(current.verdict, previous.verdict);
        }),
      ),
    );
    expect(escalated).toEqual([]);
    expect(runFix({ host, write: true }).safe).toEqual([]);
  });
  fc.assert(property, getPropertyOptions(60, 7));
});
