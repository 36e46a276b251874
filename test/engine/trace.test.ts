import { describe, expect, it } from 'vitest';
import { decide } from '../../src/engine/decide.ts';
import { getEffectiveMode } from '../../src/engine/modes.ts';
import { traceDecision } from '../../src/engine/precedence.ts';
import { parseCall } from '../../src/syntax/call.ts';
import { buildTestPolicy, createSettingsFiles } from '../support/project.ts';

function traceCall(permissions, call, mode = 'default') {
  const policy = buildTestPolicy(createSettingsFiles(permissions));
  const decision = decide(policy, policy.mainAgent, mode, parseCall(call));
  return traceDecision(policy, getEffectiveMode(policy, policy.mainAgent, mode), decision);
}

const getStatuses = (matches) => matches.map(({ rule, status }) => [rule.text, status]);

describe('traceDecision', () => {
  // The last two columns are the overridden rule, and the rule or reason code that overrides it.
  it.each([
    ['same-list', { deny: ['Read(*.ts)', 'Read(a.ts)'] }, 'Read(a.ts)', 'Read(a.ts)', 'Read(*.ts)'],
    ['deny-rule', { deny: ['Bash(rm *)'], allow: ['Bash(rm a)'] }, 'rm a', 'Bash(rm a)', 'Bash(rm *)'],
    ['deny-rule', { deny: ['Read(*.ts)'], ask: ['Read(a.ts)'] }, 'Read(a.ts)', 'Read(a.ts)', 'Read(*.ts)'],
    ['ask-rule', { ask: ['Bash(make *)'], allow: ['Bash(make a)'] }, 'make a', 'Bash(make a)', 'Bash(make *)'],
    ['exact-ask-rule', { ask: ['Bash(make a)'], deny: ['Bash(make *)'] }, 'make a', 'Bash(make *)', 'Bash(make a)'],
    [
      'subcommand-ask-rule',
      { ask: ['Bash(curl *)'], deny: ['Bash(curl * | sh)'] },
      'curl x | sh',
      'Bash(curl * | sh)',
      'Bash(curl *)',
    ],
    ['earlier-approval', { allow: ['Bash'] }, 'ls', 'Bash', 'read-only-command'],
    ['safety-check', { allow: ['Edit(**)'] }, 'Write(.git/config)', 'Edit(**)', 'protected-path'],
    [
      'unapproved-subcommand',
      { allow: ['Bash(make a | ruby x)'] },
      'make a | ruby x',
      'Bash(make a | ruby x)',
      'unmatched',
    ],
  ])('reports the cause %s under %j', (cause, permissions, call, ruleText, winner) => {
    const overridden = traceCall(permissions, call).filter(({ status }) => status === 'overridden');
    expect(
      overridden.map((match) => [
        match.cause,
        match.rule.text,
        match.overriddenBy.rule?.text ?? match.overriddenBy.code,
      ]),
    ).toEqual([[cause, ruleText, winner]]);
  });

  it('marks the deciding rule of each subcommand as decisive', () => {
    expect(getStatuses(traceCall({ allow: ['Bash(make *)'], deny: ['Bash(rm *)'] }, 'make a; rm b')).sort()).toEqual([
      ['Bash(make *)', 'decisive'],
      ['Bash(rm *)', 'decisive'],
    ]);
  });

  it.each([
    ['default', 'decisive'],
    ['auto', 'ignored-in-mode'],
  ])('in %s mode, marks an interpreter allow rule as %s', (mode, status) => {
    expect(getStatuses(traceCall({ allow: ['Bash(python:*)'] }, 'python x.py', mode))).toEqual([
      ['Bash(python:*)', status],
    ]);
  });

  it('lists a rule once if it matches several subcommands', () => {
    expect(getStatuses(traceCall({ allow: ['Bash(make *)'] }, 'make a; make b'))).toEqual([
      ['Bash(make *)', 'decisive'],
    ]);
  });

  it('returns no entry if no rule matches', () => {
    expect(traceCall({ deny: ['Bash(rm *)'] }, 'make')).toEqual([]);
  });
});
