import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { shadowedRuleCheck } from '../../src/checks/shadowed-rule.ts';
import { UNRESTRICTED_AGENT } from '../../src/engine/agent.ts';
import { derivePolicy } from '../../src/engine/compile.ts';
import { decide } from '../../src/engine/decide.ts';
import { MODES } from '../../src/engine/modes.ts';
import { flattenRuleSet, groupRulesByList } from '../../src/engine/rule.ts';
import { formatCall, parseCall } from '../../src/syntax/call.ts';
import { runCheck, runCheckWithRules } from '../support/checks.ts';
import { buildTestPolicy, createSettingsFiles } from '../support/project.ts';
import { getPropertyOptions } from '../support/property-options.ts';

const FILES = {
  managed: '/etc/claude-code/managed-settings.json',
  local: '.claude/settings.local.json',
  project: '.claude/settings.json',
  user: '~/.claude/settings.json',
};
const createFiles = (bySource) =>
  Object.fromEntries(Object.entries(bySource).map(([source, permissions]) => [FILES[source], { permissions }]));

describe('an overridden rule', () => {
  it.each([
    ['Bash(gcloud * list)', 'deny', 'Bash(gcloud *)', 'deny'],
    ['Bash(git push:*)', 'deny', 'Bash(git push *)', 'deny'],
    ['Bash(npm test)', 'ask', 'Bash(npm:*)', 'ask'],
    ['Bash(npm test)', 'ask', 'Bash', 'ask'],
    ['Read(secrets/public.txt)', 'deny', 'Read(secrets/**)', 'deny'],
    ['Edit(config/*.pem)', 'deny', 'Read(*.pem)', 'deny'],
    ['WebFetch(domain:api.example.com)', 'ask', 'WebFetch(domain:*.example.com)', 'ask'],
    ['WebFetch(domain:example.com)', 'deny', 'WebFetch', 'unavailable'],
    ['mcp__db__get_item', 'deny', 'mcp__db', 'unavailable'],
  ])('is reported for the allow rule %s under the %s rule %s', (rule, list, stricter, verdict) => {
    const items = runCheckWithRules(shadowedRuleCheck, { allow: [rule], [list]: [stricter] });
    expect(items).toMatchObject([
      { subject: rule, severity: 'low', verdict, messageId: 'overridden', otherRule: { text: stricter } },
    ]);
  });

  it('is not reported for a shared ask rule under a personal deny rule', () => {
    const files = createFiles({ project: { ask: ['Bash(rm -r *)'] }, user: { deny: ['Bash(rm *)'] } });
    expect(runCheck(shadowedRuleCheck, files)).toEqual([]);
  });

  it('names the rule that wins when an exact ask rule overrides a wildcard deny rule', () => {
    const items = runCheckWithRules(shadowedRuleCheck, {
      allow: ['Bash(git push)'],
      ask: ['Bash(git push)'],
      deny: ['Bash(git *)'],
    });
    expect(items.find(({ messageId }) => messageId === 'overridden')).toMatchObject({
      otherRule: { list: 'ask' },
      verdict: 'ask',
    });
  });

  it('is not reported under a tool-level ask rule when the sandbox approves the command', () => {
    const files = createSettingsFiles(
      { allow: ['Bash(npm test)'], ask: ['Bash'] },
      { sandbox: { enabled: true, autoAllowBashIfSandboxed: true } },
    );
    expect(runCheck(shadowedRuleCheck, files)).toEqual([]);
  });

  it('is reported for an ask rule under a deny rule', () => {
    const items = runCheckWithRules(shadowedRuleCheck, { ask: ['Bash(git push *)'], deny: ['Bash(git *)'] });
    expect(items).toMatchObject([{ subject: 'Bash(git push *)', verdict: 'deny' }]);
  });

  it.each([
    ['Bash(git:*)', ['Bash(git push:*)']],
    ['Bash(git push*)', ['Bash(git push *)']],
    ['Edit(src/**)', ['Edit']],
    ['Read(src/**)', ['Edit(src/**)']],
    ['Read(.env.example)', ['Read(.env*)', 'Read(!.env.example)']],
    ['Read(.env.*)', ['Read(.env*)', 'Read(!.env.example)']],
    ['Bash(kubectl)', ['Bash(kubectl :*)']],
  ])('is not reported for the allow rule %s under the deny rules %j', (rule, deny) => {
    expect(runCheckWithRules(shadowedRuleCheck, { allow: [rule], deny })).toEqual([]);
  });
});

describe('an exact ask rule that overrides a wildcard deny rule', () => {
  const [ask, deny] = [['Bash(git stash pop:*)'], ['Bash(git *)']];

  it('is medium when the deny is in another file', () => {
    const items = runCheck(shadowedRuleCheck, createFiles({ managed: { deny }, local: { ask } }));
    expect(items).toMatchObject([{ severity: 'medium', call: 'git stash pop', verdict: 'ask' }]);
  });

  it('is low within one file', () => {
    expect(runCheckWithRules(shadowedRuleCheck, { ask, deny })).toMatchObject([{ severity: 'low', verdict: 'ask' }]);
  });
});

describe('a redundant rule', () => {
  it.each([
    ['allow', 'Bash(cargo check *)', 'Bash(cargo check)'],
    ['allow', 'Bash(git:*)', 'Bash(git log:*)'],
    ['allow', 'Bash(make:*)', 'Bash(make *)'],
    ['allow', 'Edit(src/**)', 'Edit(src/deep/*.ts)'],
    ['allow', 'WebFetch', 'WebFetch(domain:example.com)'],
    ['allow', 'mcp__db', 'mcp__db__get_item'],
    ['allow', 'Read', 'Read(*)'],
    ['deny', 'Bash(terraform *)', 'Bash(terraform apply:*)'],
    ['deny', 'Read(*.pem)', 'Read(certs/server.pem)'],
    ['deny', 'Read(.token)', 'Read(./.token)'],
    ['deny', 'Read(.token)', 'Read(src/**/.token)'],
  ])('is reported in %s, where %s subsumes %s', (list, kept, redundant) => {
    expect(runCheckWithRules(shadowedRuleCheck, { [list]: [kept, redundant] })).toMatchObject([{ subject: redundant }]);
  });

  it.each([
    ['the exact allow rule overrides a built-in check', { allow: ['Bash(find:*)', 'Bash(find . -delete)'] }],
    ['auto mode ignores the wider rule', { allow: ['Bash(python:*)', 'Bash(python x.py:*)'] }],
    ['a tool-level Bash rule does not apply to Monitor', { allow: ['Bash', 'Bash(make test:*)'] }],
    ['a tool-level Read rule does not apply to `cat`', { deny: ['Read', 'Read(.token)'] }],
    ['a negated pattern is between the duplicates', { deny: ['Read(.env*)', 'Read(!.env.local)', 'Read(.env*)'] }],
    ['containment depends on the project location', { deny: ['Read(~/**)', 'Read(.token)'] }],
    ['`suggest` recommends the wider rule', { deny: ['Bash(git push -f:*)', 'Bash(git push* -f*)'] }],
  ])('is not reported when %s', (_, permissions) => {
    expect(runCheckWithRules(shadowedRuleCheck, permissions)).toEqual([]);
  });

  it('is the later of two duplicates, and its fix deletes it', () => {
    const [item, ...otherItems] = runCheckWithRules(shadowedRuleCheck, {
      allow: ['Bash(make test)', 'Bash(make test)'],
    });
    expect(otherItems).toEqual([]);
    expect(item.span.offset).toBeGreaterThan(item.related[0].offset);
    expect(item.fix).toMatchObject([{ text: '' }]);
  });

  it('is the same one of two equivalent rules in either order', () => {
    const allow = ['Bash(make:*)', 'Bash(make *)'];
    expect(runCheckWithRules(shadowedRuleCheck, { allow: allow.toReversed() })).toMatchObject([
      { subject: 'Bash(make *)' },
    ]);
  });

  it('is reported across files only for a local rule that a project rule subsumes', () => {
    const allow = ['Bash(make test)'];
    const getReportedSources = (bySource) =>
      runCheck(shadowedRuleCheck, createFiles(bySource)).map(({ rule }) => rule.source);
    expect(getReportedSources({ project: { allow }, local: { allow } })).toEqual(['local']);
    expect(getReportedSources({ project: { allow }, user: { allow } })).toEqual([]);
    expect(getReportedSources({ project: { allow }, local: { allow: ['Bash(make:*)'] } })).toEqual([]);
  });

  const COMMANDS = [
    'git',
    'git push',
    'git push -f',
    'git log',
    'python',
    'python x.py',
    'find',
    'find . -delete',
    'rm -r a',
  ];
  const PATHS = [
    '**',
    'a',
    'a/',
    'a/*',
    'a/**',
    '/a/**',
    'a/b',
    '**/b',
    'a/**/b',
    'b',
    '*.k',
    'a/*.k',
    '?.k',
    '!b',
    '!x.k',
  ];
  const FAMILIES = [
    [
      'Bash',
      ...COMMANDS.flatMap((command) => ['', ':*', ' *', '*'].map((suffix) => `Bash(${command}${suffix})`)),
      ...['* -f', 'git * -f', '*push*', 'git log | cat', 'git log && git push'].map((pattern) => `Bash(${pattern})`),
    ],
    ['Read', 'Read(*)', ...[...PATHS, '~/**', '~/o/**', '//**', '//**/b'].map((path) => `Read(${path})`)],
    ['Edit', 'Edit(*)', 'Read(a/**)', ...[...PATHS, '~/**', '//**'].map((path) => `Edit(${path})`)],
    [
      'WebFetch',
      'Web*',
      ...['*', 'a.com', '*.a.com', 'b.a.com', '*a.com', 'a.*', '*.b.a.com'].map((host) => `WebFetch(domain:${host})`),
    ],
    [
      'mcp__*',
      'mcp__db',
      'mcp__db__*',
      'mcp__db__get_*',
      'mcp__db__get_a',
      'mcp__*__get_a',
      'Agent',
      'Task',
      'Agent(Plan)',
    ],
  ];
  const CALLS = [
    ...COMMANDS.flatMap((command) => [
      command,
      `${command} x`,
      `${command}x`,
      `ls && ${command}`,
      `Monitor(${command})`,
    ]),
    ...['xargs git push', 'sudo git push -f', 'git log | cat', 'git log && git push', 'git log > out', 'git $(ls) -f'],
    ...[
      'a',
      'b',
      'x.k',
      'xy.k',
      'a/b',
      'a/x.k',
      'a/c/b',
      'c/a/b',
      'c/b',
      'a/b/c',
      '~/o/b',
      '/opt/x/b',
      '/opt/x/a/x.k',
    ].flatMap((path) => [`Read(${path})`, `Write(${path})`, `Edit(${path})`, `cat ${path}`, `rm -r ${path}`]),
    ...['a.com', 'b.a.com', 'c.b.a.com', 'xa.com', 'a.org'].map((host) => `WebFetch(https://${host}/)`),
    ...['mcp__db__get_a', 'mcp__db__get_b', 'mcp__db__put', 'Agent(Plan)', 'Agent(Explore)'],
  ].map(parseCall);

  const permissions = fc.constantFrom(...FAMILIES).chain((family) => {
    const createRulesArbitrary = (maxLength) => fc.array(fc.constantFrom(...family), { maxLength });
    return fc.record({
      allow: createRulesArbitrary(5),
      ask: createRulesArbitrary(3),
      deny: createRulesArbitrary(3),
      additionalDirectories: fc.subarray(['/opt/x']),
    });
  });

  it('can be removed, together with all others, without changing a verdict in any mode', { timeout: 60_000 }, () => {
    let removedCount = 0;
    const property = fc.property(permissions, (lists) => {
      const files = {
        ...createSettingsFiles(lists, { enableAllProjectMcpServers: true }),
        '.mcp.json': { mcpServers: { db: { command: 'db' } } },
      };
      const redundantOffsets = runCheck(shadowedRuleCheck, files)
        .filter(({ messageId }) => messageId === 'redundant')
        .map(({ span }) => span.offset);
      if (redundantOffsets.length === 0) return;
      removedCount += redundantOffsets.length;
      const before = buildTestPolicy(files);
      const keptRules = flattenRuleSet(before.rules).filter(({ span }) => !redundantOffsets.includes(span.offset));
      const after = derivePolicy(before, groupRulesByList(keptRules));
      const hasChangedVerdict = (call) =>
        MODES.some(
          (mode) =>
            decide(before, UNRESTRICTED_AGENT, mode, call).verdict !==
            decide(after, UNRESTRICTED_AGENT, mode, call).verdict,
        );
      expect(CALLS.filter(hasChangedVerdict).map(formatCall)).toEqual([]);
    });
    fc.assert(property, getPropertyOptions(200));
    expect(removedCount).toBeGreaterThan(100);
  });
});
