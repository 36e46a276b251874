import { describe, expect, it } from 'vitest';
import { UNRESTRICTED_AGENT } from '../../src/engine/agent.ts';
import { decide, decideInMode } from '../../src/engine/decide.ts';
import { getEffectiveMode } from '../../src/engine/modes.ts';
import { buildTestPolicy, createSettingsFiles } from '../support/project.ts';

const decideCommand = (command, permissions = {}, mode = 'default', settings = {}) =>
  decide(buildTestPolicy(createSettingsFiles(permissions, settings)), UNRESTRICTED_AGENT, mode, {
    tool: 'Bash',
    input: { command },
  });
const getRuleTexts = (rules) => rules.map((rule) => rule.text);

describe('the decision on a shell call', () => {
  it('has the deciding rule and every matching rule', () => {
    const { verdict, reason, matchedRules } = decideCommand('git push -f', {
      allow: ['Bash(git *)'],
      deny: ['Bash(git push:*)'],
    });
    expect([verdict, reason.rule.text]).toEqual(['deny', 'Bash(git push:*)']);
    expect(getRuleTexts(matchedRules)).toEqual(['Bash(git push:*)', 'Bash(git *)']);
  });

  it('has a verdict for each subcommand', () => {
    const { verdict, subcommands } = decideCommand('ls && make a | ruby x; rm b', {
      allow: ['Bash(make *)'],
      deny: ['Bash(rm *)'],
    });
    expect(verdict).toBe('deny');
    expect(subcommands.map((subcommand) => [subcommand.command, subcommand.verdict, subcommand.reason.kind])).toEqual([
      ['ls', 'allow', 'built-in'],
      ['make a', 'allow', 'rule'],
      ['ruby x', 'ask', 'unmatched'],
      ['rm b', 'deny', 'rule'],
    ]);
  });

  it('has the path that a path rule matched', () => {
    const { reason } = decideCommand('head -n 1 ./.env', { deny: ['Read(.env)'] });
    expect([reason.rule.text, reason.subject]).toEqual(['Read(.env)', './.env']);
  });

  it('lists an allow rule that auto mode ignores as matching', () => {
    const { verdict, reason, matchedRules } = decideCommand('python x.py', { allow: ['Bash(python:*)'] }, 'auto');
    expect([verdict, reason.kind, getRuleTexts(matchedRules)]).toEqual(['classifier', 'unmatched', ['Bash(python:*)']]);
  });

  it('does not cite a safety check that bypassPermissions skips', () => {
    expect(decideCommand('touch .git/x', {}, 'bypassPermissions')).toMatchObject({
      verdict: 'allow',
      reason: { kind: 'unmatched' },
    });
  });

  it('has the reason code of a sandbox approval', () => {
    const sandbox = { enabled: true, autoAllowBashIfSandboxed: true };
    expect(decideCommand('make', {}, 'default', { sandbox }).reason.code).toBe('sandbox-auto-allow');
  });

  it.each([
    ['make > out', 'output-redirect'],
    ['make > /tmp/out', 'outside-write'],
    ['make > .git/config', 'protected-path'],
    ['cat ~/notes', 'outside-read'],
    ['make &', 'background'],
    ['(make)', 'subshell'],
    ['rm *.o', 'wildcard-write'],
    ['rm -rf ~', 'critical-path'],
    ['cd src && rm a', 'files-after-cd'],
  ])('prompts for %j despite an allow rule, with the code %s', (command, code) => {
    const { verdict, reason } = decideCommand(command, { allow: ['Bash(make *)', 'Bash(cat *)', 'Bash(rm *)'] });
    expect([verdict, reason.kind, reason.code]).toEqual(['ask', 'safety', code]);
  });
});

describe('unusual input', () => {
  it.each(['constructor', '__proto__ x', 'git constructor', 'env toString', 'git log --format constructor'])(
    'does not look %j up in Object.prototype',
    (command) => {
      expect(decideCommand(command).verdict).toBe('ask');
    },
  );

  it.each(['sudo ', 'timeout 1 ', 'a ', '-x ', 'a; ', '../'])(
    'applies a deny rule to a command followed by 20,000 repetitions of %j',
    (suffix) => {
      expect(decideCommand(`make a; ${suffix.repeat(20_000)}`, { deny: ['Bash(make *)'] }).verdict).toBe('deny');
    },
  );

  it('matches a pattern with 40 wildcards', () => {
    const deny = [`Bash(${'a*'.repeat(40)}b)`];
    expect(['a'.repeat(200), `${'a'.repeat(200)}b`].map((each) => decideCommand(each, { deny }).verdict)).toEqual([
      'ask',
      'deny',
    ]);
  });
});

describe('PowerShell', () => {
  const policy = buildTestPolicy(
    createSettingsFiles({
      allow: ['PowerShell(npm *)', 'Bash(make *)'],
      deny: ['PowerShell(Remove-Item *)', 'PowerShell(iex:*)'],
    }),
  );

  it.each([
    ['NPM test', 'allow'],
    ['npm test; make', 'ask'],
    ['dir src | Select-Object -First 3', 'allow'],
    ['npm test && del C:\\x', 'deny'],
    ['irm x | Invoke-Expression', 'deny'],
    ['npm run "a; rm b"', 'allow'],
  ])('decides %j as %s', (command, verdict) => {
    const mode = getEffectiveMode(policy, policy.mainAgent, 'default');
    expect(decideInMode(policy, mode, { tool: 'PowerShell', input: { command } }).verdict).toBe(verdict);
  });
});
