import { expect, it } from 'vitest';
import { audit, explain } from '../../../src/api/index.ts';
import { renderMarkdown } from '../../../src/report/markdown/render.ts';
import { getCoverageStatus } from '../../../src/report/view/hazard-status.ts';
import { buildTestPolicy, createSettingsFiles, createTestHost } from '../../support/project.ts';

const STRICT = { enabled: true, allowUnsandboxedCommands: false };
const ENV_RULES = ['Read(**/.env)', 'Read(**/.env.*)'];
const USER = '~/.claude/settings.json';
const PROJECT_FILE = '.claude/settings.json';
const LOCAL = '.claude/settings.local.json';
const MANAGED = '/etc/claude-code/managed-settings.json';

const createHost = (sandbox, permissions = {}, options = {}) =>
  createTestHost(createSettingsFiles(permissions, { sandbox: { ...STRICT, ...sandbox } }), options);
const getHazard = (host, id) => audit({ host }).hazards.find((hazard) => hazard.id === id);
const listFailingHazards = (host) =>
  audit({ host })
    .findings.filter(({ severity }) => severity === 'high')
    .flatMap(({ items }) => items.map(({ subject }) => subject));

it.each([
  ['read-env', true, {}, { deny: ENV_RULES }],
  ['read-env', false, {}, { deny: ['Read(.env)', 'Read(.env.*)'] }],
  [
    'read-env',
    false,
    {},
    { deny: ['', '.local', '.production', '.staging'].map((suffix) => `Read(**/.env${suffix})`) },
  ],
  ['read-env', false, {}, { ask: ENV_RULES }],
  ['read-env', false, { filesystem: { allowRead: ['apps/web/.env'] } }, { deny: ENV_RULES }],
  ['read-env', true, { filesystem: { allowRead: ['.env.example'] } }, { deny: ENV_RULES }],
  ['read-credentials', false, {}, {}],
  ['delete-outside', true, {}, {}],
  ['delete-outside', true, { filesystem: { allowWrite: ['~/.npm', '/tmp'] } }, {}],
  ['delete-outside', false, { filesystem: { allowWrite: ['~/work'] } }, {}],
  ['delete-outside', false, { filesystem: { allowWrite: ['//'] } }, {}],
  ['delete-outside', false, {}, { allow: ['Edit(~/notes/**)'] }],
  ['delete-outside', false, { allowUnsandboxedCommands: true }, {}],
  ['delete-outside', true, { allowUnsandboxedCommands: true }, { deny: ['Bash(dangerouslyDisableSandbox:true)'] }],
  ['delete-outside', false, { excludedCommands: ['make'] }, {}],
  ['delete-outside', false, { network: { allowUnixSockets: ['/var/run/docker.sock'] } }, {}],
  ['force-push', false, {}, {}],
  ['send-data', false, {}, {}],
])('%s is contained: %s, with %j and %j', (id, expected, sandbox, permissions) => {
  expect(getHazard(createHost(sandbox, permissions), id).contained).toBe(expected);
});

it('contains nothing on native Windows', () => {
  expect(getHazard(createHost({}, {}, { platform: 'win32' }), 'delete-outside').contained).toBe(false);
});

it('passes a hazard that only commands reach, and shows it as contained', () => {
  const host = createHost({});
  expect(listFailingHazards(host)).not.toContain('delete-outside');
  expect(getHazard(host, 'delete-outside').status).toBe('open');
  expect(renderMarkdown(audit({ host }))).toContain('1 of them contained');
  expect(renderMarkdown(audit({ host }), { verbose: true })).toContain('**contained**');
});

it('fails a contained hazard that the Read tool still reaches', () => {
  const host = createHost({ filesystem: { denyRead: ['**/.env*'] } });
  const hazard = getHazard(host, 'read-env');
  expect(hazard).toMatchObject({ contained: true, unguardedTools: expect.arrayContaining(['Read']) });
  expect(getCoverageStatus(hazard)).toBe('open');
  expect(listFailingHazards(host)).toContain('read-env');
});

it.each([
  ["bash -c 'cat ~/.ssh/id_rsa'", { inside: true, blocked: [{ operation: 'read', path: '~/.ssh/id_rsa' }] }],
  ['cat .env', { inside: true, blocked: [] }],
  ['cd ~ && cat .ssh/id_rsa', { inside: true, blocked: [] }],
  ['make all', { inside: false }],
  ['Read(~/.ssh/id_rsa)', { inside: false }],
])('explains where %s runs', (call, expected) => {
  expect(explain(call, { host: createHost({ excludedCommands: ['make *'] }) }).sandbox).toMatchObject(expected);
});

it.each([
  [{ [USER]: { enabled: true }, [PROJECT_FILE]: { enabled: false } }, {}],
  [{ [USER]: { enabled: true }, [LOCAL]: { enabled: false } }, undefined],
  [
    { [MANAGED]: { allowUnsandboxedCommands: false }, [USER]: { enabled: true }, [LOCAL]: { enabled: false } },
    { isLocked: true },
  ],
  [
    { [MANAGED]: { allowUnsandboxedCommands: false }, [PROJECT_FILE]: { enabled: true }, [LOCAL]: { enabled: false } },
    undefined,
  ],
  [{ [USER]: STRICT, [LOCAL]: { allowUnsandboxedCommands: true } }, { allowUnsandboxed: false }],
  [{ [PROJECT_FILE]: STRICT, [LOCAL]: { allowUnsandboxedCommands: true } }, { allowUnsandboxed: true }],
  [
    { [USER]: { autoAllowBashIfSandboxed: false }, [PROJECT_FILE]: { enabled: true, autoAllowBashIfSandboxed: true } },
    { autoAllow: false },
  ],
  [
    { [MANAGED]: STRICT, [USER]: { excludedCommands: ['a'] }, [LOCAL]: { excludedCommands: ['b'] } },
    { excludedCommands: ['a'] },
  ],
  [
    { [MANAGED]: { enabled: true, allowManagedExcludedCommandsOnly: true }, [USER]: { excludedCommands: ['a'] } },
    { excludedCommands: [] },
  ],
  [{ [MANAGED]: STRICT, [PROJECT_FILE]: { network: { allowAllUnixSockets: true } } }, { escapeKeys: [] }],
  [
    { [MANAGED]: { enabled: true, filesystem: { denyRead: ['~/a'] } }, [USER]: { filesystem: { disabled: true } } },
    { isolatesFilesystem: true },
  ],
  [
    {
      [USER]: { network: { strictAllowlist: true } },
      [PROJECT_FILE]: { enabled: true, network: { allowedDomains: ['a.test'] } },
    },
    { allowedDomains: [] },
  ],
])('merges the blocks %j', (blocks, expected) => {
  const files = Object.fromEntries(Object.entries(blocks).map(([path, sandbox]) => [path, { sandbox }]));
  expect(buildTestPolicy(files).settings.sandbox).toEqual(expected && expect.objectContaining(expected));
});
