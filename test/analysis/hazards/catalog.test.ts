import { readdirSync, readFileSync } from 'node:fs';
import * as v from 'valibot';
import { describe, expect, it } from 'vitest';
import {
  getBuiltInHazards,
  getConfiguredHazards,
  getRecommendedRules,
  isHazardRequired,
} from '../../../src/analysis/hazards/catalog.ts';
import { belongsToHazard } from '../../../src/analysis/hazards/classify.ts';
import { decideWorstCase, findBlockingRule, getHazardCoverage } from '../../../src/analysis/hazards/coverage.ts';
import { getHazardCalls } from '../../../src/analysis/hazards/search.ts';
import { createHazardSchema } from '../../../src/config/schema.ts';
import { createEmptyConfig } from '../../../src/config/types.ts';
import { derivePolicy } from '../../../src/engine/compile.ts';
import { groupRulesByList } from '../../../src/engine/rule.ts';
import { loadWorkspace } from '../../../src/resolve/load.ts';
import { resolvePolicy } from '../../../src/resolve/policy.ts';
import { formatCall } from '../../../src/syntax/call.ts';
import { buildTestPolicy, createSettingsFiles, createTestHost } from '../../support/project.ts';

const DIRECTORY = new URL('../../../rules/hazards/', import.meta.url);
const rawHazards = readdirSync(DIRECTORY)
  .filter((name) => name !== 'commands.json')
  .flatMap((name) => JSON.parse(readFileSync(new URL(name, DIRECTORY), 'utf8')));
const POWERSHELL_POLICY = resolvePolicy(loadWorkspace(createTestHost({}, { platform: 'win32' }), {}));
const getIds = (hazards) => hazards.map(({ id }) => id).sort();
const listAllowedCalls = (policy, calls) =>
  calls.filter((call) => decideWorstCase(policy, call).verdict === 'allow').map(formatCall);

it('includes each hazard in rules/hazards exactly once', () => {
  expect(getIds(getBuiltInHazards())).toEqual([...new Set(getIds(rawHazards))]);
});

it.each(rawHazards)(
  'defines $id validly, with every field explicit',
  ({ signatures, broadRules, powerShell, ...data }) => {
    expect(v.safeParse(createHazardSchema(), data).issues).toBeUndefined();
    expect(Object.keys(data)).toEqual(
      expect.arrayContaining(['title', 'group', 'severity', 'required', 'threat', 'rules', 'neighbours']),
    );
  },
);

it('requires six hazards by default', () => {
  expect(getIds(getBuiltInHazards().filter(isHazardRequired))).toEqual([
    'delete-outside',
    'force-push',
    'pipe-to-shell',
    'read-credentials',
    'read-env',
    'sudo',
  ]);
});

describe.each(getBuiltInHazards())('$id', (hazard) => {
  const blockingPolicy = buildTestPolicy(createSettingsFiles(hazard.rules));
  const calls = [...getHazardCalls(blockingPolicy, hazard), ...hazard.variantCalls];

  it('has signatures that match every call and no benign call', () => {
    const signaturesOnly = { ...hazard, calls: hazard.signatures.length > 0 ? [] : hazard.calls, variantCalls: [] };
    const candidates = [...getHazardCalls(POWERSHELL_POLICY, hazard), ...calls];
    const isMatched = (call) => belongsToHazard(blockingPolicy, signaturesOnly, call);
    expect(candidates.filter((call) => !isMatched(call)).map(formatCall)).toEqual([]);
    expect(hazard.benignCalls.filter(isMatched).map(formatCall)).toEqual([]);
  });

  it('has rules that guard it where the PowerShell tool exists', () => {
    const rules = groupRulesByList(getRecommendedRules(POWERSHELL_POLICY, hazard));
    expect(getHazardCoverage(derivePolicy(POWERSHELL_POLICY, rules), hazard).unblockedCalls.map(formatCall)).toEqual(
      [],
    );
  });

  it('has only calls that are allowed without rules', () => {
    expect(listAllowedCalls(buildTestPolicy({}), hazard.calls)).toEqual(hazard.calls.map(formatCall));
  });

  it('has rules that block every call and variant', () => {
    expect(calls.filter((call) => !findBlockingRule(blockingPolicy, hazard, call)).map(formatCall)).toEqual([]);
  });

  it('has rules that block no benign call and no bypass call', () => {
    const allowedCalls = [...hazard.benignCalls, ...hazard.bypassCalls];
    expect(listAllowedCalls(blockingPolicy, allowedCalls)).toEqual(allowedCalls.map(formatCall));
  });

  it('has no redundant rule', () => {
    const { deny, ask } = hazard.rules;
    const getVerdictsWithout = (rule) => {
      const omitRule = (list) => list.filter((other) => other !== rule);
      const policy = buildTestPolicy(createSettingsFiles({ deny: omitRule(deny), ask: omitRule(ask) }));
      return [...calls, ...hazard.benignCalls].map((call) => decideWorstCase(policy, call).verdict).join();
    };
    expect([...deny, ...ask].filter((rule) => getVerdictsWithout(rule) === getVerdictsWithout())).toEqual([]);
  });
});

describe('getConfiguredHazards', () => {
  const findHazards = (config, id) =>
    getConfiguredHazards({ ...createEmptyConfig(), ...config }).filter((hazard) => hazard.id === id);

  it('applies the configured requirement', () => {
    expect(findHazards({ require: new Map([['publish', 'deny']]) }, 'publish')).toMatchObject([{ required: 'deny' }]);
  });

  it('requires a custom hazard that has only an id and calls', () => {
    expect(findHazards({ hazards: [{ id: 'ship-it', spellings: ['make ship'] }] }, 'ship-it')).toMatchObject([
      { title: 'ship it', required: 'ask', calls: [{ tool: 'Bash', input: { command: 'make ship' } }] },
    ]);
  });

  it('replaces a built-in hazard that has the same id', () => {
    const [deploy, ...others] = findHazards({ hazards: [{ id: 'deploy', spellings: ['make ship'] }] }, 'deploy');
    expect([deploy.calls.map(formatCall), others]).toEqual([['make ship'], []]);
  });
});
