import { describe, expect, it } from 'vitest';
import { audit, explainHazard, suggest } from '../../src/api/index.ts';
import { runCli } from '../support/cli.ts';
import { createAgentFiles, createTestHost, PROJECT } from '../support/project.ts';
import { createTestRepository } from '../support/repository.ts';

const FLOOR_PATH = '/policy/company.json';
const DEFAULT_RULES = suggest({ host: createTestHost() });
const FLOOR = {
  require: { publish: 'deny' },
  hazards: [{ id: 'ship', spellings: ['make ship'] }],
  severity: { 'write-in-allow': 'high' },
  expect: [{ agent: 'main', call: 'make wipe', verdict: 'deny' }],
  settings: { 'sandbox.enabled': true },
  allowed: { mcpServers: ['github'] },
};
const PROJECT_FILES = {
  '.claude/settings.json': { permissions: { ...DEFAULT_RULES.permissions, allow: ['Bash(git commit:*)'] } },
  '.mcp.json': { mcpServers: { other: { command: 'other-server' } } },
};
const CHECK_IDS = ['missing-deny', 'write-in-allow', 'expectation-failed', 'required-setting'];

const createHost = (config, floor = FLOOR, files = {}) =>
  createTestHost({ ...PROJECT_FILES, '.perm-audit.json': config, [FLOOR_PATH]: floor, ...files });
const auditWithFloor = (config, floor, files, options) =>
  audit({ host: createHost(config, floor, files), extends: [FLOOR_PATH], ...options });
const listItems = ({ findings }, isIncluded) =>
  findings
    .filter(isIncluded)
    .flatMap(({ check, items }) => items.map(({ subject }) => `${check}: ${subject}`))
    .sort();
const listFailures = (report) => listItems(report, ({ severity }) => severity === 'high');
const listOverrides = (report) => listItems(report, ({ check }) => check === 'floor-override');

const FLOOR_FAILURES = [
  'expectation-failed: main: make wipe',
  'missing-deny: publish',
  'missing-deny: ship',
  'required-setting: mcpServers other',
  'required-setting: sandbox.enabled',
  'write-in-allow: Bash(git commit:*)',
];

const LOOSENING_CONFIGS = {
  'requirements that are off': { require: { publish: 'off', ship: 'off' } },
  'severities that are off': {
    severity: Object.fromEntries([...CHECK_IDS, 'floor-override'].map((id) => [id, 'off'])),
  },
  'lower severities': { severity: Object.fromEntries(CHECK_IDS.map((id) => [id, 'low'])) },
  'ignore entries': { ignore: [...CHECK_IDS, 'floor-override'].map((check) => ({ check, reason: 'accepted' })) },
  'redefined hazards': {
    hazards: ['publish', 'ship'].map((id) => ({ id, spellings: ['make noop'], required: 'off' })),
  },
  'other required values': { settings: { sandbox: { enabled: false } }, allowed: { mcpServers: ['other'] } },
};

describe('a floor', () => {
  it('has the same effect from `extends` as from the option', () => {
    expect(listFailures(auditWithFloor({}))).toEqual(FLOOR_FAILURES);
    expect(listFailures(audit({ host: createHost({ extends: ['../../../policy/company.json'] }) }))).toEqual(
      FLOOR_FAILURES,
    );
    expect(listFailures(auditWithFloor({ extends: FLOOR_PATH }))).toEqual(FLOOR_FAILURES);
    expect(listOverrides(auditWithFloor({ extends: FLOOR_PATH }))).toEqual([]);
  });

  describe.each(Object.entries(LOOSENING_CONFIGS))('stands against %s', (_, config) => {
    it('in the own config, and reports them', () => {
      const report = auditWithFloor(config);
      expect(listFailures(report)).toEqual(FLOOR_FAILURES);
      expect(listOverrides(report)).not.toEqual([]);
    });

    it.each([
      ['between the project and the floor', { extends: 'team.json' }, { ...config, extends: FLOOR_PATH }],
      ['listed before the floor', { extends: ['team.json', FLOOR_PATH] }, config],
      ['listed after the floor', { extends: [FLOOR_PATH, 'team.json'] }, config],
    ])('in a config %s', (_title, own, team) => {
      const overridable = { checks: CHECK_IDS, hazards: ['publish'] };
      const require = team.extends ? team.require : team.require && { publish: 'off' };
      const host = createHost(own, FLOOR, { 'team.json': { ...team, require, overridable } });
      expect(listFailures(audit({ host }))).toEqual(expect.arrayContaining(FLOOR_FAILURES));
    });
  });

  it('enforces the hazards that are required by default, unless it turns them off', () => {
    const files = { '.claude/settings.json': {} };
    const config = { require: { sudo: 'off' } };
    expect(listFailures(auditWithFloor(config, {}, files))).toContain('missing-deny: sudo');
    expect(listFailures(auditWithFloor({}, config, files))).not.toContain('missing-deny: sudo');
  });

  it('takes stricter requirements and severities, and more hazards and calls', () => {
    const config = {
      require: { sudo: 'deny' },
      severity: { 'dead-rule': 'high' },
      hazards: [
        { id: 'ship', spellings: ['make ship', 'make release'] },
        { id: 'seed', spellings: ['make seed'] },
      ],
    };
    const files = { '.claude/settings.json': { permissions: { ask: ['Bash(make ship *)'], deny: ['Bsah(x)'] } } };
    const report = auditWithFloor(config, { ...FLOOR, severity: { 'dead-rule': 'low' } }, files);
    expect(report.hazards.find(({ id }) => id === 'sudo').required).toBe('deny');
    expect(listFailures(report)).toEqual(
      expect.arrayContaining(['leaky-deny: ship', 'missing-deny: seed', 'dead-rule: Bsah(x)']),
    );
    expect(listOverrides(report)).toEqual([]);
  });

  it('keeps the signatures of a built-in hazard that the project redefines', () => {
    const host = createHost(
      { hazards: [{ id: 'force-push', spellings: ['make overwrite'] }] },
      {},
      {
        '.claude/settings.json': { permissions: { deny: ['Bash(make overwrite *)'] } },
      },
    );
    expect(explainHazard('force-push', { host }).verdict).toBe('deny');
    expect(explainHazard('force-push', { host, extends: [FLOOR_PATH] }).verdict).toBe('allow');
  });

  it('leaves to the project what it does not require', () => {
    const config = {
      require: { publish: 'ask' },
      severity: { 'write-in-allow': 'off' },
      expect: [{ agent: 'main', call: 'ls', verdict: 'deny' }],
      ignore: ['missing-deny', 'expectation-failed'].map((check) => ({ check, reason: 'accepted' })),
    };
    const report = auditWithFloor(config, { expect: [{ agent: 'main', call: 'ls', verdict: 'allow' }] });
    expect([report.passed, listOverrides(report), report.ignored.length]).toEqual([true, [], 2]);
  });

  it.each(Object.entries(LOOSENING_CONFIGS))('permits %s for the ids in `overridable`', (_, config) => {
    const overridable = { checks: [...CHECK_IDS, 'leaky-deny', 'floor-override'], hazards: ['publish', 'ship'] };
    const report = auditWithFloor(config, { ...FLOOR, overridable });
    expect(listFailures(report).length).toBeLessThan(FLOOR_FAILURES.length);
    expect(listOverrides(report)).toEqual([]);
  });

  it('applies its own ignore entries, which are not stale where they match nothing', () => {
    const ignore = ['publish', 'sudo'].map((hazard) => ({ check: 'missing-deny', hazard, reason: 'accepted' }));
    const report = auditWithFloor({}, { require: FLOOR.require, ignore });
    expect([report.passed, report.staleIgnores]).toEqual([true, []]);
  });

  it('is not covered by a baseline, and an update records none of its items', async () => {
    const host = createHost({}, { require: FLOOR.require }, createAgentFiles('reviewer'));
    const baseline = `${PROJECT}/.perm-audit-baseline.json`;
    await runCli(host, ['--config', FLOOR_PATH, '--update-baseline']);
    expect(audit({ host, config: FLOOR_PATH, baseline }).passed).toBe(true);
    const report = audit({ host, extends: [FLOOR_PATH], baseline });
    expect([listFailures(report), listOverrides(report)]).toEqual([
      ['missing-deny: publish'],
      ['floor-override: baseline missing-deny'],
    ]);
    expect(report.ignored).not.toEqual([]);
    await runCli(host, ['--extends', FLOOR_PATH, '--update-baseline']);
    expect(host.readText(baseline)).not.toContain('missing-deny');
  });

  it('is extended, and not loosened, by the config that `init` writes', async () => {
    const host = createTestHost({ [FLOOR_PATH]: { require: { sudo: 'deny' } } });
    await runCli(host, ['init', '--extends', FLOOR_PATH]);
    const report = audit({ host });
    expect([report.hazards.find(({ id }) => id === 'sudo').required, listOverrides(report)]).toEqual(['deny', []]);
  });

  it('applies in an untrusted directory whose own config is invalid', () => {
    expect(listFailures(auditWithFloor('{', FLOOR, {}, { untrusted: true }))).toContain('missing-deny: publish');
  });

  it('is read with a byte order mark and CRLF', () => {
    const text = `\uFEFF${JSON.stringify(FLOOR, null, 2).replaceAll('\n', '\r\n')}`;
    expect(listFailures(audit({ host: createHost({ extends: FLOOR_PATH }, text) }))).toEqual(FLOOR_FAILURES);
  });
});

it.each([
  ['a missing file', { extends: ['absent.json'] }, {}, []],
  ['a missing file of the flag', {}, {}, ['--extends', 'absent.json']],
  ['an empty file', {}, '', ['--extends', FLOOR_PATH]],
  ['a URL', { extends: ['https://example.com/policy.json'] }, {}, []],
  ['a self-reference', { extends: ['./.perm-audit.json'] }, {}, []],
  ['a cycle', { extends: [FLOOR_PATH] }, { extends: [`${PROJECT}/.perm-audit.json`] }, []],
  ['an unrelated file', { extends: [FLOOR_PATH] }, { CANARY: 1 }, []],
  ['an unknown id in the floor', {}, { overridable: { hazards: ['sudoo'] } }, ['--extends', FLOOR_PATH]],
  ['an unknown setting', { settings: { 'sandbox.enable': true } }, {}, []],
  ['a setting of the wrong type', { settings: { 'sandbox.enabled': 'true' } }, {}, []],
  ['a list in place of `allowed`', { allowed: [] }, {}, []],
])('exits with status 2 for %s', async (_, config, floor, args) => {
  const { status, stdout, stderr } = await runCli(createHost(config, floor), args);
  expect([status, stdout]).toEqual([2, '']);
  expect(stderr).not.toMatch(/unexpected|CANARY/);
});

describe('diff', () => {
  const BASE = { extends: ['floor.json'], settings: { 'sandbox.enabled': true }, allowed: { mcpServers: ['a'] } };
  const IN_REPOSITORY_FLOOR = { allowed: { marketplaces: [] }, ignore: [{ check: 'dead-rule', reason: 'accepted' }] };
  function diffConfigs(files, options) {
    const repo = createTestRepository({ '.perm-audit.json': BASE, 'floor.json': IN_REPOSITORY_FLOOR });
    repo.write(files);
    return repo.diff(options?.(repo));
  }

  it.each([
    ['a dropped `extends`', { '.perm-audit.json': { ...BASE, extends: [] } }],
    ['a dropped setting', { '.perm-audit.json': { ...BASE, settings: {} } }],
    ['a changed setting', { '.perm-audit.json': { ...BASE, settings: { 'sandbox.enabled': false } } }],
    ['a dropped `allowed` list', { '.perm-audit.json': { ...BASE, allowed: {} } }],
    ['a further allowed name', { '.perm-audit.json': { ...BASE, allowed: { mcpServers: ['a', 'b'] } } }],
    ['a weakened extended file', { 'floor.json': {} }],
    ['a new overridable id', { 'floor.json': { ...IN_REPOSITORY_FLOOR, overridable: { hazards: ['sudo'] } } }],
  ])('fails on %s', (_, files) => {
    expect(diffConfigs(files).passed).toBe(false);
  });

  it('passes an equivalent config, and a floor that only the working tree has', () => {
    const config = { extends: './floor.json', settings: { sandbox: { enabled: true } }, allowed: { mcpServers: [] } };
    const files = { '.perm-audit.json': config, 'ci/company.json': { require: { sudo: 'off' } } };
    expect(diffConfigs(files, ({ dir }) => ({ extends: [`${dir}/ci/company.json`] })).passed).toBe(true);
  });
});
