import { describe, expect, it } from 'vitest';
import { getBuiltInHazards } from '../../../src/analysis/hazards/catalog.ts';
import { findPermittedHazardCalls } from '../../../src/analysis/hazards/permitted-calls.ts';
import { derivePolicy } from '../../../src/engine/compile.ts';
import { buildTestPolicy, createSettingsFiles } from '../../support/project.ts';

describe('findPermittedHazardCalls', () => {
  it('returns the same calls for a rule with and without a wider policy', () => {
    const allow = ['Bash(curl *)', 'Bash(sh)', 'Bash(git push:*)', 'Bash(rm *)', 'Read(~/**)', 'Edit(~/**)'];
    const widerPolicy = buildTestPolicy(createSettingsFiles({ allow, deny: ['Bash(git push --force *)'] }));
    const findCalls = (policy?) =>
      widerPolicy.rules.allow.map((rule) =>
        findPermittedHazardCalls(derivePolicy(widerPolicy, { allow: [rule] }), getBuiltInHazards(), rule, policy),
      );
    expect(findCalls().flat()).not.toEqual([]);
    expect(findCalls(widerPolicy)).toEqual(findCalls());
  });
});
