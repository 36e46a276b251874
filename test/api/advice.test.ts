import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { runAudit } from '../../src/api/audit.ts';
import { runFix } from '../../src/api/fix.ts';
import { openProject } from '../../src/api/project.ts';
import { explainSuggestion, runSuggest } from '../../src/api/suggest.ts';
import { deadRuleCheck } from '../../src/checks/dead-rule.ts';
import { shadowedRuleCheck } from '../../src/checks/shadowed-rule.ts';
import { decide } from '../../src/engine/decide.ts';
import { isMorePermissive } from '../../src/engine/verdict.ts';
import { buildNextSteps } from '../../src/report/view/next-steps.ts';
import { createCall, parseCall } from '../../src/syntax/call.ts';
import { runCheckWithRules } from '../support/checks.ts';
import { createSettingsFiles, createTestHost, PROJECT } from '../support/project.ts';
import { getPropertyOptions } from '../support/property-options.ts';

const SETTINGS = '.claude/settings.json';
const TRACKER = { '.mcp.json': { mcpServers: { tracker: { command: 'tracker' } } } };

function getVerdict(host, call, mode = 'bypassPermissions') {
  const { policy } = openProject({ host });
  return decide(policy, policy.mainAgent, mode, call).verdict;
}

/** The host, with one file on which `checkWritable` fails. */
const withReadOnlyFile = (host, file) => ({
  ...host,
  checkWritable(path) {
    if (path === `${PROJECT}/${file}`) throw Object.assign(new Error('read-only'), { code: 'EACCES' });
  },
});

describe('fix --write', () => {
  it.each([
    ['Read(/etc/*.yaml)', createCall('Read', `${PROJECT}/etc/app.yaml`)],
    ['Edit(/opt/**)', createCall('Write', `${PROJECT}/opt/a.txt`)],
    ['Read(logs/[abc]/*)', createCall('Read', `${PROJECT}/logs/a/today.log`)],
    ['Read(Report, final.txt)', createCall('Read', `${PROJECT}/Report, final.txt`)],
    ['Bash(rm -rf {dist,build})', createCall('Bash', 'rm -rf {dist,build}')],
    ['Bash(Git push *)', createCall('Bash', 'Git push origin')],
  ])('keeps denying what %s matches, and leaves no dead-rule finding', (rule, call) => {
    const host = createTestHost(createSettingsFiles({ deny: [rule] }));
    expect(getVerdict(host, call)).toBe('deny');
    expect(runFix({ host, write: true }).written).toBe(true);
    expect(getVerdict(host, call)).toBe('deny');
    expect(deadRuleCheck.run(openProject({ host }))).toEqual([]);
  });

  it.each([
    ['a fixed negated rule', { deny: ['Read(secret*)', 'Read(!*.{md,txt})'] }],
    [
      'a negated rule under a misspelled key',
      { deny: ['Read(secret*)', 'Read(!*.md)', 'Read(secret.*)'], Deny: ['Read(!*.txt)'] },
    ],
    [
      'an ask that overrides the deny of a compound command',
      { deny: ['Bash(make * | tee *)'], ask: ['Bash (make *)'] },
    ],
  ])('withholds %s', (_, permissions) => {
    const { written, withheld } = runFix({ host: createTestHost(createSettingsFiles(permissions)), write: true });
    expect({ written, withheldCount: withheld.length }).toEqual({ written: false, withheldCount: 1 });
  });

  it('never makes a denied or prompted call more permissive', () => {
    const paths = [
      '/etc/*.yaml',
      '/usr/**',
      '$HOME/a',
      '*.{a,b}',
      'x/[id]/*',
      'a, b',
      '"a"',
      'a:*',
      ' a',
      'a\\b',
      's*',
    ];
    const commands = ['make {a,b}', 'Git push *', 'git push:* -f', 'git  push', 'make *', 'make * | tee *', 'kubectl'];
    const rule = fc.oneof(
      fc.tuple(fc.constantFrom('Read(', 'Read(', 'Read(!', 'read(', 'Edit(', 'Write('), fc.constantFrom(...paths)),
      fc.tuple(fc.constantFrom('Bash(', 'Bash(', 'Bash ('), fc.constantFrom(...commands)),
    );
    const rules = fc.array(
      rule.map((parts) => `${parts.join('')})`),
      { maxLength: 5 },
    );
    const files = ['etc/app.yaml', 'usr/a', '$HOME/a', 'f.{a,b}', 's.a', 'x/i/f', 'a, b', '"a"', 'a:1', ' a', 'ab'];
    const calls = [
      ...files.flatMap((file) => ['Read', 'Write'].map((tool) => createCall(tool, `${PROJECT}/${file}`))),
      ...['make {a,b}', 'Git push a', 'git push:a -f', 'git  push', 'make a | tee b', 'kubectl'].map(parseCall),
    ];
    const property = fc.property(fc.record({ deny: rules, ask: rules, Deny: rules }), (permissions) => {
      const host = createTestHost(createSettingsFiles(permissions));
      const before = openProject({ host }).policy;
      runFix({ host, write: true });
      const after = openProject({ host }).policy;
      const escalated = calls.filter((call) => {
        const [previous, current] = [before, after].map((policy) =>
          decide(policy, policy.mainAgent, 'bypassPermissions', call),
        );
        return isMorePermissive(current.verdict, previous.verdict);
      });
      expect(escalated).toEqual([]);
    });
    fc.assert(property, getPropertyOptions(100, 7));
  });

  it('changes no file when one is read-only', () => {
    const local = '.claude/settings.local.json';
    const files = { ...createSettingsFiles({ deny: ['Write(a)'] }), [local]: { permissions: { deny: ['Write(b)'] } } };
    for (const readOnlyFile of Object.keys(files)) {
      const host = createTestHost(files);
      expect(() => runFix({ host: withReadOnlyFile(host, readOnlyFile), write: true })).toThrow(readOnlyFile);
      for (const file of Object.keys(files)) expect(host.readText(`${PROJECT}/${file}`)).toContain('Write(');
    }
  });
});

describe('a suggested replacement rule', () => {
  it.each([
    'mcp__tracker__:*',
    'mcp__tracker__',
    'mcp__tracker:*',
    'mcp__tracker__get_:*',
    'mcp__tracker__(*)',
    'mcp__tracker__*:*',
  ])('for %s approves a tool of that server', (rule) => {
    const buildHost = (allow) =>
      createTestHost({ ...TRACKER, ...createSettingsFiles({ allow }, { enableAllProjectMcpServers: true }) });
    const call = createCall('mcp__tracker__get_item');
    const items = deadRuleCheck.run(openProject({ host: buildHost([rule]) }));
    expect(getVerdict(buildHost([rule]), call, 'default')).toBe('ask');
    expect(getVerdict(buildHost([JSON.parse(items[0].fix[0].text)]), call, 'default')).toBe('allow');
  });

  it('is left out when it matches nothing', () => {
    expect(runCheckWithRules(deadRuleCheck, { allow: ['mcp__:*'] })).toMatchObject([{ subject: 'mcp__:*' }]);
    expect(runCheckWithRules(deadRuleCheck, { allow: ['mcp__:*'] })[0].fix).toBeUndefined();
  });
});

describe('the next step', () => {
  const managedOnly = { '/etc/claude-code/managed-settings.json': { allowManagedPermissionRulesOnly: true } };
  const startsWithWrite = (text) => text.startsWith('Run `perm-audit suggest --write`');

  it.each([
    ['only managed rules count', () => createTestHost(managedOnly)],
    ['the settings file is dropped', () => createTestHost({ [SETTINGS]: '{"model": "opus",}' })],
    ['the settings file is read-only', () => withReadOnlyFile(createTestHost(createSettingsFiles({})), SETTINGS)],
    [
      'a symlink leaves the project',
      () =>
        createTestHost({ '/srv/settings.json': {} }, { links: { [`${PROJECT}/${SETTINGS}`]: '/srv/settings.json' } }),
    ],
  ])('is not suggest --write when %s', (_, buildHost) => {
    const host = buildHost();
    const report = runAudit({ host });
    expect(() => runSuggest({ host, write: true })).toThrow(SETTINGS);
    expect(report.suggestionAdvice).toBeDefined();
    expect(
      buildNextSteps(report)
        .map(({ action }) => action)
        .filter(startsWithWrite),
    ).toEqual([]);
    const { writeBlocker, writeError } = explainSuggestion({ host });
    expect(writeBlocker ?? writeError).toBeDefined();
  });

  it.each([{}, createSettingsFiles({})])('is suggest --write when that command can write: %j', (files) => {
    const host = createTestHost(files);
    expect(buildNextSteps(runAudit({ host })).some(({ action }) => startsWithWrite(action))).toBe(true);
    expect(explainSuggestion({ host }).writeError).toBeUndefined();
    expect(host.stat(`${PROJECT}/${SETTINGS}`) !== undefined).toBe(SETTINGS in files);
  });
});

describe('an ask rule that matches a subcommand of a denied compound command', () => {
  it.each([
    ['curl * | sh', 'curl *'],
    ['curl * | sh', 'curl:*'],
    ['curl * | sh', 'curl -s *'],
    ['curl * | sh', 'sh'],
    ['curl * | sh', 'cu*'],
    ['* | sh', 'curl *'],
  ])('is reported for deny %s and ask %s', (deny, ask) => {
    const items = runCheckWithRules(shadowedRuleCheck, { deny: [`Bash(${deny})`], ask: [`Bash(${ask})`] });
    expect(items).toMatchObject([{ subject: `Bash(${ask})`, severity: 'medium', verdict: 'ask' }]);
  });

  it.each([
    { deny: ['Bash(curl * | sh)'], ask: ['Bash(git *)'] },
    { deny: ['Bash(curl * | sh)'], ask: ['Bash'] },
    { deny: ['Bash(curl * | sh)', 'Bash(sh)'], ask: ['Bash(curl *)'] },
    { deny: ['Bash(curl https://example.com/i | sh)'], ask: ['Bash(curl *)'] },
  ])('is not reported where the deny holds: %j', (permissions) => {
    expect(runCheckWithRules(shadowedRuleCheck, permissions).filter(({ verdict }) => verdict === 'ask')).toEqual([]);
  });

  it('is not introduced by suggest --write', () => {
    const host = createTestHost(createSettingsFiles({ deny: ['Bash(curl * | sudo tee *)'] }));
    runSuggest({ host, write: true });
    expect(getVerdict(host, parseCall('curl x | sudo tee /etc/hosts'))).toBe('deny');
    expect(getVerdict(host, parseCall('sudo apt-get update'))).toBe('ask');
    expect(shadowedRuleCheck.run(openProject({ host }))).toEqual([]);
  });

  it('is not among the suggested rules', () => {
    const host = createTestHost();
    runSuggest({ host, write: true });
    expect(shadowedRuleCheck.run(openProject({ host }))).toEqual([]);
  });
});
