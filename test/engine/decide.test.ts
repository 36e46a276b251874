import { describe, expect, it } from 'vitest';
import { findAgent } from '../../src/engine/agent.ts';
import { decide } from '../../src/engine/decide.ts';
import { createMemoryHost } from '../../src/host/memory-host.ts';
import { loadWorkspace } from '../../src/resolve/load.ts';
import { resolvePolicy } from '../../src/resolve/policy.ts';
import { parseCall } from '../../src/syntax/call.ts';
import { buildTestPolicy, createAgentFiles, createSettingsFiles } from '../support/project.ts';

const decideCall = (policy, call, mode = 'default', name = 'main') =>
  decide(policy, findAgent(policy, name), mode, parseCall(call));

describe('the decision', () => {
  it('has the deciding rule and every matching rule', () => {
    const policy = buildTestPolicy(
      createSettingsFiles({ allow: ['Read(src/**)'], ask: ['Read(*.ts)'], deny: ['Read(src/a.ts)'] }),
    );
    const decision = decideCall(policy, 'Read(src/a.ts)');
    expect(decision.reason.rule.text).toBe('Read(src/a.ts)');
    expect(decision.matchedRules.map(({ list }) => list)).toEqual(['deny', 'ask', 'allow']);
  });

  it.each([
    [{ deny: ['WebFetch'] }, 'WebFetch(https://x.dev)', 'default', 'unavailable', 'tool-denied'],
    [{ ask: ['Edit(a)'] }, 'Write(a)', 'dontAsk', 'deny', 'rule'],
    [{ allow: ['Write'] }, 'Write(.git/config)', 'default', 'ask', 'protected-path'],
    [{}, 'Read(a)', 'default', 'allow', 'project-read'],
    [{}, 'WebSearch(x)', 'auto', 'classifier', 'unmatched'],
  ])('under %j, for %s in %s mode, is %s with the code %s', (permissions, call, mode, verdict, code) => {
    const decision = decideCall(buildTestPolicy(createSettingsFiles(permissions)), call, mode);
    expect(decision).toMatchObject({ verdict, reason: { code } });
  });

  it('has the code not-in-tools if `tools` omits the tool', () => {
    const policy = buildTestPolicy(createAgentFiles('reader', 'tools: Read'));
    expect(decideCall(policy, 'ls', 'default', 'reader').reason.code).toBe('not-in-tools');
  });
});

describe('the interactive start mode', () => {
  const createUserFiles = (defaultMode) => ({ '~/.claude/settings.json': { permissions: { defaultMode } } });
  it.each([
    ['set nowhere', {}, 'auto'],
    ['auto in the project', createSettingsFiles({ defaultMode: 'auto' }), 'auto'],
    ['bypass in the project', createSettingsFiles({ defaultMode: 'bypassPermissions' }), 'default'],
    [
      'bypass in the project, over the user',
      { ...createSettingsFiles({ defaultMode: 'bypassPermissions' }), ...createUserFiles('plan') },
      'plan',
    ],
    ['auto disabled', createSettingsFiles({ disableAutoMode: 'disable' }), 'default'],
    ['manual', createUserFiles('manual'), 'default'],
  ])('with defaultMode %s, is resolved', (_, files, mode) => {
    expect(buildTestPolicy(files).startMode.interactive).toBe(mode);
  });
});

it('finds the matching rules among 3,000', () => {
  const generateRules = (createText) => Array.from({ length: 1500 }, (_, index) => createText(index));
  const deny = [
    ...generateRules((n) => `Read(pkg${n}/**/*.key)`),
    ...generateRules((n) => `WebFetch(domain:*.site${n}.dev)`),
    'Read(*secret*)',
  ];
  const policy = buildTestPolicy(createSettingsFiles({ deny }));
  const verdicts = [
    'Read(PKG77/a/b.key)',
    'Read(pkg77/a.ts)',
    'Read(mysecrets)',
    'WebFetch(https://a.site9.dev)',
    'WebFetch(https://site9.dev)',
  ];
  expect(verdicts.map((call) => decideCall(policy, call).verdict)).toEqual(['deny', 'allow', 'deny', 'deny', 'ask']);
});

it('matches a pattern with 40 wildcards in every kind of rule', () => {
  const stars = `${'*a'.repeat(40)}b`;
  const deny = [
    `Read(${stars})`,
    `Read(${'**/a/'.repeat(40)}b)`,
    `Bash(${stars})`,
    `WebFetch(domain:${stars})`,
    stars,
    `Bash(description:${stars})`,
  ];
  const policy = buildTestPolicy(createSettingsFiles({ deny }));
  const nearMatch = 'a'.repeat(60);
  const calls = [
    `Read(${nearMatch})`,
    `Read(${'a/'.repeat(60)}c)`,
    nearMatch,
    `WebFetch(https://${nearMatch})`,
    `Read(${nearMatch}b)`,
  ];
  expect(calls.map((call) => decideCall(policy, call).verdict)).toEqual(['allow', 'allow', 'ask', 'ask', 'deny']);
});

it('matches Windows paths in their POSIX form', () => {
  const host = createMemoryHost({
    platform: 'win32',
    cwd: 'C:\\Users\\me\\app',
    home: 'C:\\Users\\me',
    files: {
      'C:\\Users\\me\\app\\.claude\\settings.json': { permissions: { deny: ['Read(~/.ssh/**)', 'Read(//d/**)'] } },
    },
  });
  const policy = resolvePolicy(loadWorkspace(host));
  const calls = [
    'Read(C:\\Users\\me\\.ssh\\id_rsa)',
    'Read(D:\\x)',
    'Read(src\\a.ts)',
    'Read(C:\\other)',
    'PowerShell(./x.ps1)',
  ];
  expect(calls.map((call) => decideCall(policy, call).verdict)).toEqual(['deny', 'deny', 'allow', 'ask', 'ask']);
});
