import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { getBuiltInHazards, getConfiguredHazards, isHazardRequired } from '../../../src/analysis/hazards/catalog.ts';
import { getHazardCoverage } from '../../../src/analysis/hazards/coverage.ts';
import { groupSuggestedRulesByList, suggestRules } from '../../../src/analysis/suggest/suggest-rules.ts';
import { createEmptyConfig } from '../../../src/config/types.ts';
import { decide } from '../../../src/engine/decide.ts';
import { MODES } from '../../../src/engine/modes.ts';
import { isMorePermissive } from '../../../src/engine/verdict.ts';
import { parseCall } from '../../../src/syntax/call.ts';
import { readRecordings } from '../../conformance/replay.ts';
import { buildTestPolicy, createSettingsFiles } from '../../support/project.ts';
import { getPropertyOptions } from '../../support/property-options.ts';

const getSuggestedRules = (files, hazards = getBuiltInHazards(), scope = 'project') =>
  groupSuggestedRulesByList(suggestRules(buildTestPolicy(files), hazards, scope));
const selectHazards = (id, changes = {}) => [{ ...getBuiltInHazards().find((hazard) => hazard.id === id), ...changes }];
const createCustomHazards = (data) =>
  getConfiguredHazards({ ...createEmptyConfig(), hazards: [{ id: 'own', ...data }] }).slice(-1);
const mergeRules = ({ deny = [], ask = [], ...rest }, added) => ({
  ...rest,
  deny: [...deny, ...added.deny],
  ask: [...ask, ...added.ask],
});
const NO_SUGGESTIONS = { deny: [], ask: [] };

describe('the recordings of the real Claude Code', () => {
  const recordings = readRecordings(new URL('../../recordings/suggest.jsonl', import.meta.url));
  const findRecordings = (prefix) => recordings.filter(({ id }) => id.startsWith(`suggest/${prefix}`));
  const getVerdicts = ([{ calls }]) => calls.map(({ input, verdict }) => [input, verdict]);

  it.each([...findRecordings('stops/'), ...findRecordings('spares/')])(
    '$id was recorded with the current suggestions',
    ({ files }) => {
      const { deny, ask } = files['/home/dev/app/.claude/settings.json'].permissions;
      expect({ deny, ask }).toEqual(getSuggestedRules({}));
    },
  );

  it.each([...getBuiltInHazards().filter(isHazardRequired), { id: 'under-allows' }])(
    'block every call of $id',
    ({ id }) => {
      const [{ calls }] = findRecordings(`stops/${id}`);
      expect(calls.length).toBeGreaterThan(20);
      expect(calls.filter(({ verdict }) => verdict !== 'deny' && verdict !== 'ask')).toEqual([]);
    },
  );

  it.each(['auto', 'plan'])('still deny in %s mode the removals that Claude Code denies itself', (mode) => {
    expect(new Set(getVerdicts(findRecordings(`stops/in-${mode}`)).map(([, verdict]) => verdict))).toEqual(
      new Set(['deny']),
    );
  });

  it('keep the verdicts of routine calls', () => {
    expect(getVerdicts(findRecordings('spares/bypass')).filter(([, verdict]) => verdict !== 'allow')).toEqual([]);
    expect(getVerdicts(findRecordings('spares/under-allows'))).toEqual(
      getVerdicts(findRecordings('without/under-allows')),
    );
  });
});

describe('existing rules', () => {
  it('suggests nothing for a hazard that is guarded, set to off or optional', () => {
    expect(getSuggestedRules(createSettingsFiles({ deny: ['Bash(sudo:*)'] }), selectHazards('sudo'))).toEqual(
      NO_SUGGESTIONS,
    );
    expect(getSuggestedRules({}, selectHazards('sudo', { required: 'off' }))).toEqual(NO_SUGGESTIONS);
    expect(getSuggestedRules({}, selectHazards('publish'))).toEqual(NO_SUGGESTIONS);
  });

  it('omits a rule whose calls are blocked already, and its negations', () => {
    expect(getSuggestedRules(createSettingsFiles({ deny: ['Read(.env.*)'] }), selectHazards('read-env')).deny).toEqual([
      'Read(.env)',
    ]);
  });

  it('denies a file that a negation excludes, without repeating the negated rule', () => {
    const files = createSettingsFiles({ deny: ['Read(.env)', 'Read(.env.*)', 'Read(!.env.local)'] });
    expect(getSuggestedRules(files, selectHazards('read-env')).deny).toEqual(['Read(.env.local)']);
  });

  it('denies the shells if rules for whole pipelines miss a compound command', () => {
    const deny = ['curl', 'wget'].flatMap((fetcher) => [`Bash(${fetcher} * | sh)`, `Bash(${fetcher} * | bash)`]);
    expect(getSuggestedRules(createSettingsFiles({ deny }), selectHazards('pipe-to-shell')).deny.slice(0, 2)).toEqual([
      'Bash(sh)',
      'Bash(bash)',
    ]);
  });

  it('suggests ask rules if the existing rules for the hazard are ask rules', () => {
    const { deny, ask } = getSuggestedRules(
      createSettingsFiles({ ask: ['Bash(git push:*)'] }),
      selectHazards('force-push'),
    );
    expect([deny, ask.length]).toEqual([[], 8]);
    expect(ask.filter((rule) => !/^Bash\(git (?:-\* |\*)push/.test(rule))).toEqual([]);
  });

  it.each([
    ['project', '~/.claude/settings.json', 1],
    ['project', '.claude/settings.local.json', 1],
    ['project', '/etc/claude-code/managed-settings.json', 0],
    ['local', '~/.claude/settings.json', 0],
    ['local', '.claude/settings.json', 0],
    ['user', '.claude/settings.json', 1],
    ['user', '~/.claude/settings.json', 0],
  ])('for the %s scope, with the rule in %s, suggests %i rules for sudo', (scope, path, expectedCount) => {
    const files = { [path]: { permissions: { deny: ['Bash(sudo *)'] } } };
    expect(
      getSuggestedRules(files, selectHazards('sudo'), scope).ask.filter((rule) => rule.includes('sudo')),
    ).toHaveLength(expectedCount);
  });
});

describe('where a deny is required', () => {
  const denyRequiredHazards = selectHazards('sudo', { required: 'deny' });

  it('moves ask rules to deny', () => {
    expect(getSuggestedRules(createSettingsFiles({ ask: ['Bash(sudo *)'] }), denyRequiredHazards)).toEqual({
      deny: ['Bash(sudo *)', 'Bash(doas *)', 'Bash(pkexec *)', 'Bash(su *)'],
      ask: [],
    });
  });

  it('adds an exact deny rule if an exact ask rule overrides a wildcard deny rule', () => {
    const files = createSettingsFiles({ deny: ['Bash(sudo *)'], ask: ['Bash(sudo -i)'] });
    expect(getSuggestedRules(files, denyRequiredHazards).deny).toContain('Bash(sudo -i:*)');
  });
});

describe("a team's hazard", () => {
  it('gets all its recommended rules, even those that match none of its calls', () => {
    const rules = { deny: ['Bash(make ship *)'], ask: ['Bash(./ship.sh *)'] };
    expect(getSuggestedRules({}, createCustomHazards({ spellings: ['make ship'], rules }))).toEqual(rules);
  });

  it('gets rules generated from its calls if it recommends none', () => {
    const spellings = [
      'make ship ENV=prod',
      'make ship',
      'Write(/srv/a)',
      'WebFetch(https://x.dev/a)',
      'mcp__db__drop',
    ];
    expect(getSuggestedRules({}, createCustomHazards({ spellings }))).toEqual({
      deny: ['Edit(//srv/a)'],
      ask: ['Bash(make ship *)', 'mcp__db__drop', 'WebFetch(domain:x.dev)'],
    });
  });

  it('gets rules that block none of its benign calls', () => {
    const hazards = createCustomHazards({ spellings: ['make ship'], neighbours: ['make ship --dry-run'] });
    expect(getSuggestedRules({}, hazards)).toEqual({ deny: ['Bash(make ship)'], ask: [] });
  });
});

describe('rules that would loosen a verdict', () => {
  it.each(['curl * | sh', 'curl* sh', 'fetch * | sh'])(
    'uses deny if an exact ask rule would override the deny rule for %s',
    (pattern) => {
      const files = {
        ...createSettingsFiles({ ask: ['Bash(bash *)'] }),
        '~/.claude/settings.json': { permissions: { deny: [`Bash(${pattern})`] } },
      };
      expect(getSuggestedRules(files).deny).toContain('Bash(sh)');
    },
  );

  it("uses deny if an exact ask rule would override the user's wildcard deny rule", () => {
    const files = { '~/.claude/settings.json': { permissions: { deny: ['Bash(make *)'] } } };
    const hazards = createCustomHazards({ spellings: ['make ship'], rules: { ask: ['Bash(make ship:*)'] } });
    expect(getSuggestedRules(files, hazards)).toEqual({ deny: ['Bash(make ship:*)'], ask: [] });
  });

  it.each([
    ['Read(secrets/**)', ['Read(!.env.example)', 'Read(!.env.*.example)']],
    ['Read(.env.prod.example)', ['Read(!.env.example)']],
    ['Read(secrets/*)', ['Read(!/.env.example)']],
    ['Read(*.example)', []],
  ])('adds no negation that excludes a path from %s', (rule, expectedNegations) => {
    const { deny } = getSuggestedRules(createSettingsFiles({ deny: [rule] }), selectHazards('read-env'));
    expect(deny.filter((text) => text.includes('example'))).toEqual(expectedNegations);
  });
});

describe('for any combination of rules', () => {
  const RULES = [
    ...['git push:*', 'git push --force', 'git push -f:*', 'git *', 'rm -rf:*', 'rm *', 'sudo -i', 'sudo *'],
    ...['sh *', 'bash *', 'bash', 'curl * | sh', 'curl:*', 'cat:*', 'zsh*'],
  ]
    .map((command) => `Bash(${command})`)
    .concat(['Bash', 'Read', 'Read(.env)', 'Read(.env*)', 'Read(.env.*)', 'Read(*.example)', 'Read(secrets/*)'])
    .concat(['Read(secrets/**)', 'Read(!.env.local)', 'Read(**/*.sample)', 'Read(/secrets/*)', 'Read(~/.ssh/id_*)']);
  const list = fc.shuffledSubarray(RULES, { maxLength: 5 });
  const permissions = fc.record({ deny: list, ask: list, allow: list });
  const hazards = fc
    .constantFrom('ask', 'deny')
    .map((required) =>
      getBuiltInHazards().flatMap((hazard) => (isHazardRequired(hazard) ? { ...hazard, required } : [])),
    );
  const PROBES = getBuiltInHazards()
    .filter(isHazardRequired)
    .flatMap(({ calls, variantCalls, benignCalls }) => [...calls, ...variantCalls, ...benignCalls])
    .concat(
      ['sh', 'zsh', 'bash -', 'Read(secrets/.env.example)', 'Read(a/.env.sample)', 'Read(secrets/.env.a.example)'].map(
        parseCall,
      ),
    );

  const assertProperty = (assertResult) =>
    fc.assert(
      fc.property(permissions, permissions, hazards, (project, user, required) => {
        const createFiles = (projectRules) => ({
          ...createSettingsFiles(projectRules),
          '~/.claude/settings.json': { permissions: user },
        });
        const before = createFiles(project);
        assertResult(before, createFiles(mergeRules(project, getSuggestedRules(before, required))), required);
      }),
      getPropertyOptions(60, 20_260_101),
    );

  it(
    'loosens no verdict',
    () =>
      assertProperty((...files) => {
        const [before, after] = files.slice(0, 2).map((each) => buildTestPolicy(each));
        const getVerdict = (policy, mode, call) => decide(policy, policy.mainAgent, mode, call).verdict;
        const loosened = PROBES.filter((call) =>
          MODES.some((mode) => isMorePermissive(getVerdict(after, mode, call), getVerdict(before, mode, call))),
        );
        expect(loosened).toEqual([]);
      }),
    60_000,
  );

  it(
    'guards every required hazard for teammates, and is idempotent',
    () =>
      assertProperty((_, after, required) => {
        const shared = buildTestPolicy(after, { sources: ['project'] });
        expect(required.filter((hazard) => getHazardCoverage(shared, hazard).status !== 'guarded')).toEqual([]);
        expect(getSuggestedRules(after, required)).toEqual(NO_SUGGESTIONS);
      }),
    60_000,
  );
});
