import { describe, expect, it } from 'vitest';
import { getBuiltInHazards } from '../../src/analysis/hazards/catalog.ts';
import { decide } from '../../src/engine/decide.ts';
import { mayMatchRule } from '../../src/engine/matchers/shell/prefilter.ts';
import { createCall, formatCall } from '../../src/syntax/call.ts';
import { buildTestPolicy, createSettingsFiles } from '../support/project.ts';

const CALLS = [
  ...getBuiltInHazards().flatMap((hazard) => [
    ...hazard.calls,
    ...hazard.variantCalls,
    ...hazard.benignCalls,
    ...hazard.bypassCalls,
  ]),
  ...['r"m" a', "'r'm a", 'r\\m a', '/bin/rm.exe a', 'a=r; b=m; $a$b c', 'nice c"a"t .env', 'x <.env'].map((command) =>
    createCall('Bash', command),
  ),
];

const RULE_LISTS = [
  ...getBuiltInHazards().map(({ rules }) => [...rules.deny, ...rules.ask]),
  ['Bash'],
  ['B*'],
  ['Bash(*)'],
  ['Bash(command:*)'],
  ['Bash(* --force*)'],
  ['Bash(rm:*)'],
  ['Read(**)', 'Edit(**)'],
];

describe('mayMatchRule', () => {
  it.each(['deny', 'ask', 'allow'])('accepts every call that a rule in the %s list matches', (list) => {
    for (const rules of RULE_LISTS) {
      const policy = buildTestPolicy(createSettingsFiles({ [list]: rules }));
      const missed = CALLS.filter((call) => !mayMatchRule(policy, list, call)).filter((call) => {
        const { reason, matchedRules } = decide(policy, policy.mainAgent, 'default', call);
        return reason.rule || matchedRules.length > 0;
      });
      expect(missed.map(formatCall), rules.join()).toEqual([]);
    }
  });

  it("rejects a command that has no rule's first word and names no file", () => {
    const policy = buildTestPolicy(createSettingsFiles({ deny: ['Bash(sudo:*)', 'Read(.env)'] }));
    expect(mayMatchRule(policy, 'deny', createCall('Bash', 'terraform destroy'))).toBe(false);
  });
});
