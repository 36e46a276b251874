import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { createSampleCalls } from '../../../src/analysis/rules/sample-calls.ts';
import { broadAllowCheck } from '../../../src/checks/broad-allow.ts';
import { deadRuleCheck } from '../../../src/checks/dead-rule.ts';
import { shadowedRuleCheck } from '../../../src/checks/shadowed-rule.ts';
import { writeInAllowCheck } from '../../../src/checks/write-in-allow.ts';
import { UNRESTRICTED_AGENT } from '../../../src/engine/agent.ts';
import { decide } from '../../../src/engine/decide.ts';
import { applyTextEdits } from '../../../src/syntax/json/edit.ts';
import { createPrefixIndex } from '../../../src/util/prefix-index.ts';
import { matchesWildcard } from '../../../src/util/wildcard.ts';
import { runCheckWithRules } from '../../support/checks.ts';
import { buildTestPolicy, createSettingsFiles } from '../../support/project.ts';

const buildDenyPolicy = (rule) => buildTestPolicy(createSettingsFiles({ deny: [rule] }));

describe('createSampleCalls', () => {
  it.each([
    'Bash',
    'B*',
    'Bash(make)',
    'Bash(make:*)',
    'Bash(make * clean *)',
    'Bash(run_in_background:true)',
    'Read(.env)',
    'Read(.[e]n?)',
    'Read(a\\ b)',
    'Read(secrets/)',
    'Read(//**)',
    'Edit(~/.ssh/**)',
    'Edit(/src/**/*.ts)',
    'WebFetch(domain:*)',
    'WebFetch(domain:*.example.com)',
    'mcp__db',
    'mcp__*__delete_*',
    'Agent(model:opus)',
    'Skill(deploy:*)',
  ])('returns calls that %s matches', (text) => {
    const policy = buildDenyPolicy(text);
    const [rule] = policy.rules.deny;
    const samples = createSampleCalls(policy, rule);
    expect(samples).not.toEqual([]);
    for (const call of samples)
      expect(decide(policy, UNRESTRICTED_AGENT, 'default', call).matchedRules).toContain(rule);
  });

  it('returns no call for a dead rule', () => {
    const policy = buildDenyPolicy('Read($HOME/.ssh/**)');
    expect(createSampleCalls(policy, policy.rules.deny[0])).toEqual([]);
  });
});

const createTextArbitrary = (units, maxLength) => fc.string({ unit: fc.constantFrom(...units), maxLength });

describe('createPrefixIndex', () => {
  it('finds every pattern that matches', () => {
    const property = fc.property(
      fc.array(createTextArbitrary('ab *', 5), { minLength: 30, maxLength: 60 }),
      createTextArbitrary('ab ', 6),
      (patterns, text) => {
        const matching = patterns.filter((pattern) => matchesWildcard(pattern, text));
        expect(createPrefixIndex(patterns, (pattern) => pattern)(text)).toEqual(expect.arrayContaining(matching));
      },
    );
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe('the rule checks', () => {
  const UNITS = [...'*:/\\.!~$ ,|&;<>"\'(){}[]?-=\n', 'git', 'rm', 'npx', ':*', '**', 'domain:', '__proto__', 'a'];
  const tool = fc.constantFrom('Bash', 'Bash', 'Read', 'Edit', 'Write', 'WebFetch', 'Agent', 'mcp__a');
  const rule = fc.oneof(
    {
      arbitrary: fc.tuple(tool, createTextArbitrary(UNITS, 6)).map(([name, specifier]) => `${name}(${specifier})`),
      weight: 5,
    },
    { arbitrary: createTextArbitrary([...UNITS, 'Bash', 'mcp__'], 4), weight: 1 },
  );
  const rules = fc.array(rule, { maxLength: 6 });

  it('accept any rule text, and their fixes produce valid JSON', () => {
    const property = fc.property(fc.record({ allow: rules, ask: rules, deny: rules }), (permissions) => {
      const items = [writeInAllowCheck, broadAllowCheck, deadRuleCheck, shadowedRuleCheck].flatMap((check) =>
        runCheckWithRules(check, permissions),
      );
      for (const { span, fix = [] } of items)
        expect(JSON.parse(applyTextEdits(span.file.text, fix))).toHaveProperty('permissions');
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});
