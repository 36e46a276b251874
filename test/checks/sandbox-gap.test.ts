import { expect, it } from 'vitest';
import { ignoredSettingCheck } from '../../src/checks/ignored-setting/check.ts';
import { sandboxGapCheck } from '../../src/checks/sandbox-gap/check.ts';
import { RECORDINGS_DIRECTORY, readRecordings } from '../conformance/replay.ts';
import { runCheck } from '../support/checks.ts';
import { createSettingsFiles } from '../support/project.ts';

const STRICT = { enabled: true, allowUnsandboxedCommands: false };

const createFiles = (sandbox, permissions = {}) =>
  createSettingsFiles(permissions, { sandbox: { ...STRICT, ...sandbox } });
const listSubjects = (files) =>
  runCheck(sandboxGapCheck, files).map(({ messageId, subject }) => `${messageId} ${subject}`);

it.each([
  ['reports/50', ['read-tool **/.env*', 'read-tool ./keys']],
  ['reports/51', ['no-arguments gradle', 'no-arguments git']],
  ['reports/53', ['not-enabled sandbox']],
])('names the cause of %s', (id, subjects) => {
  const { files } = readRecordings(new URL('sandbox-reports.jsonl', RECORDINGS_DIRECTORY)).find(
    (each) => each.id === id,
  );
  expect(listSubjects(files)).toEqual(expect.arrayContaining(subjects));
});

it.each([
  ['unsandboxed-request', { allowUnsandboxedCommands: undefined }],
  ['no-arguments', { excludedCommands: ['docker'] }],
  ['no-match', { excludedCommands: ['Bash(docker *)'] }],
  ['no-match', { excludedCommands: ['cd api && make'] }],
  ['no-match', { excludedCommands: ['bash -c *'] }],
  ['any-command', { excludedCommands: ['*'] }],
  ['any-command', { excludedCommands: ['python3 *'] }],
  ['any-command', { excludedCommands: ['bash:*'] }],
  ['read-tool', { filesystem: { denyRead: ['~/.kube'] } }],
  ['read-tool', { filesystem: { denyRead: ['~/'], allowRead: ['.'] } }],
  ['read-tool', { credentials: { files: [{ path: '~/.netrc', mode: 'deny' }] } }],
  ['top-directory-only', {}, { deny: ['Read(.env)'] }],
  ['top-directory-only', {}, { deny: ['Read(secrets/**)'] }],
  ['write-wildcard', { filesystem: { denyWrite: ['**/*.pem'] } }],
  ['any-domain', { network: { allowedDomains: ['*'] } }],
  ['any-domain', {}, { allow: ['WebFetch(domain:*)'] }],
  ['fetch-tool', { network: { deniedDomains: ['paste.example.com'] } }],
  ['writable-home', { filesystem: { allowWrite: ['~/'] } }],
  ['writable-home', { filesystem: { allowWrite: ['/'] } }],
  ['writable-home', {}, { allow: ['Edit(~/**)'] }],
  ['writable-home', {}, { additionalDirectories: ['..'] }],
  ['outside-process', { network: { allowUnixSockets: ['~/.docker/run/docker.sock'] } }],
  ['outside-process', { network: { allowAllUnixSockets: true } }],
  ['wrong-source', { network: { strictAllowlist: true } }],
  ['wrong-source', { network: { allowManagedDomainsOnly: true } }],
])('reports %s for %j', (messageId, sandbox, permissions = {}) => {
  expect(runCheck(sandboxGapCheck, createFiles(sandbox, permissions))).toMatchObject([{ messageId }]);
});

it.each([
  [{}],
  [{ enabled: false, filesystem: { denyRead: ['.env'] } }],
  [{ allowUnsandboxedCommands: true }, { ask: ['Bash(dangerouslyDisableSandbox:true)'] }],
  [{ excludedCommands: ['gh pr view *', './scripts/e2e.sh'] }],
  [{ filesystem: { denyRead: ['~/.kube', '**/.env'] } }, { deny: ['Read(~/.kube/**)', 'Read(.env)'] }],
  [
    { filesystem: { denyRead: ['~/'], allowRead: ['.'], allowWrite: ['~/.cache'] } },
    { blockReadsOutsideWorkingDirectories: true },
  ],
  [{}, { deny: ['Read(./.env)', 'Read(config/key.pem)'] }],
  [{ network: { allowedDomains: ['*.github.com'], allowUnixSockets: ['~/.ssh/agent.sock'] } }],
  [{ network: { deniedDomains: ['a.example'] } }, { deny: ['WebFetch(domain:a.example)'] }],
])('reports nothing for %j', (sandbox, permissions = {}) => {
  expect(listSubjects(createFiles(sandbox, permissions))).toEqual([]);
});

it.each([
  ['disabled enabled', '.claude/settings.local.json', { enabled: false }],
  ['relative-to-config .env', '~/.claude/settings.json', { filesystem: { denyRead: ['.env'] } }],
  ['filesystem-disabled filesystem.disabled', '~/.claude/settings.json', { filesystem: { disabled: true } }],
  ['managed-lock excludedCommands', '/etc/claude-code/managed-settings.json', STRICT],
])('reports %s because of %s', (subject, path, sandbox) => {
  expect(listSubjects({ ...createFiles({ excludedCommands: ['gh pr view *'] }), [path]: { sandbox } })).toEqual([
    subject,
  ]);
});

it("accepts a user's grants for a sandbox that each project enables", () => {
  expect(
    listSubjects({ '~/.claude/settings.json': { sandbox: { network: { allowedDomains: ['a.example'] } } } }),
  ).toEqual([]);
});

it.each([
  { filesystem: { disabled: true } },
  { filesystem: { allowRead: ['~/.ssh'] } },
  { credentials: { preset: 'none' } },
])('leaves %j, which a project cannot relax, to ignored-setting', (sandbox) => {
  expect(listSubjects(createFiles(sandbox))).toEqual([]);
  expect(runCheck(ignoredSettingCheck, createFiles(sandbox))).toHaveLength(1);
});
