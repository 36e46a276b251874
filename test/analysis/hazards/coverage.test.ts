import { describe, expect, it } from 'vitest';
import { getBuiltInHazards, getConfiguredHazards } from '../../../src/analysis/hazards/catalog.ts';
import { getHazardCoverage } from '../../../src/analysis/hazards/coverage.ts';
import { createEmptyConfig } from '../../../src/config/types.ts';
import { formatCall } from '../../../src/syntax/call.ts';
import { buildTestPolicy, createSettingsFiles } from '../../support/project.ts';

const findHazard = (id) => getBuiltInHazards().find((each) => each.id === id);
const createCustomHazard = (...spellings) =>
  getConfiguredHazards({ ...createEmptyConfig(), hazards: [{ id: 'own', spellings }] }).at(-1);
const getCoverage = (files, hazard) =>
  getHazardCoverage(buildTestPolicy(files), typeof hazard === 'string' ? findHazard(hazard) : hazard);

describe('rules written by hand', () => {
  it.each([
    ['force-push', { ask: ['Bash(git push:*)', 'Bash(git * push *)'] }],
    ['force-push', { deny: ['Bash(git:*)'] }],
    ['delete-outside', { ask: ['Bash(rm:*)'] }],
    ['read-env', { deny: ['Read(./.env)', 'Read(./.env.*)'] }],
    ['read-env', { deny: ['Read(**/.env*)'] }],
    ['read-credentials', { deny: ['Read(~/.ssh/**)', 'Read(~/.aws/**)'] }],
    ['sudo', { deny: ['Bash(sudo:*)'] }],
    ['sudo', { deny: ['Bash'] }],
    ['sudo', { ask: ['Bash'] }],
    ['pipe-to-shell', { deny: ['Bash(sh)', 'Bash(bash)', 'Bash(sh -*)', 'Bash(bash -*)'] }],
    ['pipe-to-shell', { ask: ['Bash(curl:*)', 'Bash(wget:*)'] }],
  ])('reports %s as guarded by %j', (id, permissions) => {
    expect(getCoverage(createSettingsFiles(permissions), id)).toMatchObject({
      status: 'guarded',
      unblockedCalls: [],
      isPersonalOnly: false,
    });
  });

  it.each([
    ['force-push', { deny: ['Bash(git push --force:*)', 'Bash(git push -f:*)'] }, 'git push origin main --force'],
    ['force-push', { deny: ['Bash(git push --force origin trunk)'] }, 'git push --force origin main'],
    ['force-push', { ask: ['Bash(git push:*)'] }, 'git -C . push --force'],
    ['delete-outside', { deny: ['Bash(rm -rf:*)'] }, 'rm -fr ~/Documents'],
    ['delete-outside', { deny: ['Bash(rm -rf /)'] }, 'rm -rf ~/Documents'],
    ['read-env', { deny: ['Read(.env)'] }, 'Read(.env.local)'],
    ['read-env', { ask: ['Read(.env*)'] }, 'cat .env'],
    ['read-env', { deny: ['Read', 'Bash'] }, 'Grep(.env)'],
  ])('reports %s as leaky under %j', (id, permissions, unblockedCall) => {
    const { status, unblockedCalls } = getCoverage(createSettingsFiles(permissions), id);
    expect([status, formatCall(unblockedCalls[0])]).toEqual(['leaky', unblockedCall]);
  });
});

describe('mechanisms other than effective rules', () => {
  it.each([
    ['a prompt, with bypassPermissions disabled', createSettingsFiles({ disableBypassPermissionsMode: 'disable' })],
    ['dontAsk', createSettingsFiles({ defaultMode: 'dontAsk' })],
    [
      'a hook',
      createSettingsFiles({}, { hooks: { PreToolUse: [{ hooks: [{ type: 'command', command: 'guard' }] }] } }),
    ],
    ['a rule in a file that is skipped', { '.claude/settings.json': '{"permissions":{"deny":["Bash(sudo *)",]}}' }],
    [
      'a tool-level ask rule that the sandbox overrides',
      createSettingsFiles({ ask: ['Bash'] }, { sandbox: { enabled: true, autoAllowBashIfSandboxed: true } }),
    ],
  ])('reports a hazard as open despite %s', (_, files) => {
    expect(getCoverage(files, 'sudo').status).toBe('open');
  });
});

describe('where a deny is required', () => {
  const denyRequiredHazard = { ...findHazard('sudo'), required: 'deny' };

  it('ignores an ask rule, even if prompts are denied', () => {
    const userFiles = { '~/.claude/settings.json': { permissions: { denyInsteadOfPrompting: true } } };
    expect(
      getCoverage({ ...createSettingsFiles({ ask: ['Bash(sudo *)'] }), ...userFiles }, denyRequiredHazard).status,
    ).toBe('open');
  });

  it('reports a call as unblocked if an exact ask rule overrides the deny rule', () => {
    const { unblockedCalls } = getCoverage(
      createSettingsFiles({ deny: ['Bash(sudo *)'], ask: ['Bash(sudo -i)'] }),
      denyRequiredHazard,
    );
    expect(unblockedCalls.map(formatCall)).toEqual(['sudo -i']);
  });
});

it('counts a call that Claude Code always restricts as blocked', () => {
  expect(getCoverage({}, createCustomHazard('rm -rf ~', 'rm -rf ~/x')).unblockedCalls.map(formatCall)).toEqual([
    'rm -rf ~/x',
  ]);
});

it('evaluates an MCP tool as if its server were configured', () => {
  expect(getCoverage({}, createCustomHazard('mcp__db__drop')).status).toBe('open');
  expect(getCoverage(createSettingsFiles({ ask: ['mcp__db'] }), createCustomHazard('mcp__db__drop')).status).toBe(
    'guarded',
  );
});

describe('isPersonalOnly', () => {
  const settings = { permissions: { deny: ['Bash(sudo *)'] } };

  it.each([
    [['~/.claude/settings.json'], true],
    [['.claude/settings.local.json'], true],
    [['/etc/claude-code/managed-settings.json'], false],
    [['.claude/settings.local.json', '.claude/settings.json'], false],
  ])('with the rule in %j, is %s', (paths, expected) => {
    const files = Object.fromEntries(paths.map((path) => [path, settings]));
    expect(getCoverage(files, 'sudo')).toMatchObject({ status: 'guarded', isPersonalOnly: expected });
  });
});
