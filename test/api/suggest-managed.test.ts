import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { AuditError, audit, suggest } from '../../src/api/index.ts';
import { explainManagedSettings } from '../../src/api/suggest-managed.ts';
import { RECORDINGS_DIRECTORY, readRecordings } from '../conformance/replay.ts';
import { createSettingsFiles, createTestHost } from '../support/project.ts';

const POLICY = JSON.parse(readFileSync(new URL('../fixtures/company-policy.json', import.meta.url), 'utf8'));
const MANAGED_PATH = '/etc/claude-code/managed-settings.json';

const explainPolicy = (policy, files = {}) =>
  explainManagedSettings({ host: createTestHost({ '.perm-audit.json': policy, ...files }), scope: 'managed' });

describe('the recording of the managed settings', () => {
  const recordings = readRecordings(new URL('suggest-managed.jsonl', RECORDINGS_DIRECTORY));
  const getRecording = (name) => recordings.find(({ id }) => id === `suggest-managed/${name}`);
  const listVerdicts = (name) => getRecording(name).calls.map(({ verdict }) => verdict);

  it.each([
    ['suggested/rules', POLICY.settings],
    ['suggested/sandbox', POLICY.settings],
    ['unsandboxed/own-rules', {}],
    ['unsandboxed/own-hook', {}],
    ['locked/own-rules', { allowManagedPermissionRulesOnly: true }],
  ])('of %s has the file that `suggest --scope managed` prints', (name, settings) => {
    const host = createTestHost({ '.perm-audit.json': { ...POLICY, settings } });
    expect(getRecording(name).files[MANAGED_PATH]).toEqual(suggest({ host, scope: 'managed' }));
  });

  it('stops each call that the project allows, bypassPermissions and an unapproved MCP server', () => {
    expect(new Set(listVerdicts('control/rules'))).toEqual(new Set(['allow']));
    expect(listVerdicts('suggested/rules').join(' ')).toBe('deny deny deny ask ask ask ask ask deny unavailable');
    expect(getRecording('suggested/rules').observed.startMode).toBe('default');
    expect(getRecording('suggested/rules').observed.tools).toContain('mcp__github__get_item');
  });

  it('keeps the sandbox that the project disables', () => {
    const listExposures = (name) => getRecording(name).calls.map(({ output }) => output.includes('EXPOSED'));
    expect(listExposures('control/sandbox')).toEqual([true, true]);
    expect(listExposures('suggested/sandbox')).toEqual([false, false]);
  });

  it("keeps the prompts that the project's hook would answer", () => {
    expect(listVerdicts('unsandboxed/own-hook')).toEqual(['deny', 'allow']);
  });

  it("keeps the project's deny and exact ask rules unless the rules are locked, and the gate reports that ask rule", () => {
    expect(listVerdicts('unsandboxed/own-rules')).toEqual(['ask', 'deny']);
    expect(listVerdicts('locked/own-rules')).toEqual(['deny', 'allow']);
    const host = createTestHost({
      ...getRecording('unsandboxed/own-rules').files,
      '.perm-audit.json': { require: POLICY.require },
    });
    expect(audit({ host }).passed).toBe(false);
  });
});

it.each([
  {},
  POLICY,
  { require: { sudo: 'deny', 'delete-outside': 'deny' }, settings: { 'permissions.deny': ['WebFetch'] } },
])('passes the gate of the config %# in a project with no settings', (policy) => {
  const { settings, unmet } = explainPolicy(policy);
  const { findings } = audit({ host: createTestHost({ '.perm-audit.json': policy, [MANAGED_PATH]: settings }) });
  expect([unmet, findings.filter(({ severity }) => severity === 'high')]).toEqual([[], []]);
});

it('does not depend on the settings of the project or the machine', () => {
  const { settings } = explainPolicy(POLICY);
  const files = { ...createSettingsFiles(settings.permissions), [MANAGED_PATH]: settings };
  expect(explainPolicy(POLICY, files).settings).toEqual(settings);
});

it('locks the marketplaces only if the config gives their sources', () => {
  const source = { source: 'github', repo: 'example/plugins' };
  const allowed = { marketplaces: ['company'] };
  const { settings } = explainPolicy({ allowed, settings: { extraKnownMarketplaces: { company: { source } } } });
  expect(settings.strictKnownMarketplaces).toEqual([source]);
  expect(explainPolicy({ allowed }).unlockedMarketplaces).toEqual(['company']);
  expect(explainPolicy({ allowed }).settings).not.toHaveProperty('strictKnownMarketplaces');
});

it('lists an expectation that no rule of the file meets', () => {
  expect(explainPolicy({ expect: [{ agent: 'main', call: 'npm test', verdict: 'allow' }] }).unmet).toHaveLength(1);
});

it('refuses to write', () => {
  expect(() => suggest({ host: createTestHost(), scope: 'managed', write: true })).toThrow(AuditError);
});
