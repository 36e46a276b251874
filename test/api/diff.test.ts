import { describe, expect, it } from 'vitest';
import { analyzeDiff } from '../../src/analysis/diff/analyze-diff.ts';
import { openProject } from '../../src/api/project.ts';
import { findConfigRelaxations } from '../../src/gate/relaxations.ts';
import { serializeDiff } from '../../src/report/json/changes.ts';
import { createAgentFiles, createConfigFiles, createSettingsFiles, createTestHost } from '../support/project.ts';
import { createTestRepository, diffFileSets } from '../support/repository.ts';

const createCriticFiles = (lines) => createAgentFiles('critic', lines);
const READ_ONLY = createCriticFiles('tools: Read, Grep, Glob');
const getEffects = ({ loosened }) => loosened.flatMap(({ effects }) => effects);

/** Compares two projects in memory. `headFiles` are written over `baseFiles`. Every message is rendered. */
function compareFileSets(baseFiles, headFiles) {
  const [base, head] = [baseFiles, { ...baseFiles, ...headFiles }].map((files) =>
    openProject({ host: createTestHost(files) }),
  );
  const analysis = analyzeDiff(base, head, {});
  const relaxations = findConfigRelaxations(base.config, head.config, '2030-01-01');
  const { widenings, otherChanges } = analysis;
  return {
    ...serializeDiff(head.redactor, head.workspace.environment, analysis, relaxations),
    passed: relaxations.length === 0 && widenings.every(({ severity }) => severity === 'low'),
    causes: widenings.map(({ cause }) => cause),
    escalations: widenings.flatMap(({ escalations }) => escalations),
    otherChanges,
    relaxations,
  };
}

describe('a change without semantic effect', () => {
  it.each([
    ['reordered rules', { deny: ['Bash(sudo *)', 'Read(.env)'] }, { deny: ['Read(.env)', 'Bash(sudo *)'] }],
    ['equivalent prefix syntax', { allow: ['Bash(npm test:*)'] }, { allow: ['Bash(npm test *)'] }],
    ['equivalent path syntax', { deny: ['Read(./.env)'] }, { deny: ['Read(**/.env)'] }],
    ['equivalent tool syntax', { deny: ['Task', 'Bash', 'mcp__db'] }, { deny: ['Agent', 'Bash(*)', 'mcp__db__*'] }],
    ['a removed duplicate', { deny: ['Bash(sudo *)', 'Bash(sudo:*)'] }, { deny: ['Bash(sudo *)'] }],
  ])('is not reported: %s', (_, before, after) => {
    expect(compareFileSets(createSettingsFiles(before), createSettingsFiles(after))).toMatchObject({
      passed: true,
      changes: [],
      tightened: [],
    });
  });

  it('is not reported for a moved agent file with equivalent tool entries', () => {
    const repo = createTestRepository(createCriticFiles('tools: Read, Bash'));
    repo.remove('.claude/agents/critic.md');
    repo.write({
      '.claude/agents/team/c.md': '---\nname: critic\ndescription: New\ntools:\n - Bash(ls)\n - Read\n---\n',
    });
    expect(repo.diff()).toMatchObject({ passed: true, changes: [] });
  });
});

it('distinguishes the allow rule `Read(*)` from `Read`', () => {
  const { passed, causes } = compareFileSets(
    createSettingsFiles({ allow: ['Read(*)'] }),
    createSettingsFiles({ allow: ['Read'] }),
  );
  expect(passed).toBe(false);
  expect(causes).toMatchObject([{ code: 'rule-added', rule: { text: 'Read' } }]);
});

it('reports an agent that replaces Bash with Grep as tightened', () => {
  const hazards = [{ id: 'search-keys', spellings: ['Grep(keys)'] }];
  const result = diffFileSets(
    { ...createCriticFiles('tools: Read, Bash'), ...createConfigFiles({ hazards }) },
    READ_ONLY,
  );
  expect(result).toMatchObject({
    passed: true,
    tightened: expect.arrayContaining([expect.objectContaining({ id: 'sudo' })]),
  });
});

describe('an escalation', () => {
  it('names the agent, the hazard, the mode and the change', () => {
    const result = diffFileSets(READ_ONLY, createCriticFiles('tools: Read, Grep, Glob, Bash(git diff *)'));
    expect(result.passed).toBe(false);
    expect(result.loosened).toHaveLength(1);
    const [{ cause, effects }] = result.loosened;
    expect(cause.location).toEqual({ file: '.claude/agents/critic.md', line: 4, column: 26 });
    expect(effects[0].hazards).toContain('force-push');
    expect(effects[0].verdicts.bypassPermissions).toBe('allow');
    expect(effects[0]).toMatchObject({ was: 'unavailable', witness: { agent: 'critic', verdict: 'allow' } });
  });

  it('has one cause for all agents, located in the base revision', () => {
    const agents = { ...createAgentFiles('a'), ...createAgentFiles('b', 'tools: Bash') };
    const { loosened } = diffFileSets(
      { ...agents, ...createSettingsFiles({ deny: ['Bash(sudo *)'] }) },
      createSettingsFiles({}),
    );
    expect(loosened).toHaveLength(1);
    expect(loosened[0].cause).toMatchObject({ removed: true, kind: 'rule' });
    expect(loosened[0].effects[0].agents).toEqual(expect.arrayContaining(['main', 'a', 'b']));
  });

  it('is reported for a newly unblocked call, although another call was unblocked before', () => {
    const kept = 'Bash(git push --force*)';
    const result = compareFileSets(
      createSettingsFiles({ deny: [kept, 'Bash(git push -f*)'] }),
      createSettingsFiles({ deny: [kept] }),
    );
    expect(result.escalations[0]).toMatchObject({ wasAlreadyReachable: true, capabilities: [{ id: 'force-push' }] });
  });

  it.each([
    [
      'deny to ask',
      { deny: ['Bash(sudo *)'] },
      { ask: ['Bash(sudo *)'] },
      { code: 'rule-removed', rule: { list: 'deny' } },
    ],
    ['a new allow', {}, { allow: ['Bash(git push *)'] }, { code: 'rule-added', rule: { list: 'allow' } }],
    ['a removed tool-level deny', { deny: ['Bash'] }, {}, { code: 'rule-removed', rule: { text: 'Bash' } }],
    [
      'a negated rule',
      { deny: ['Read(.env*)'] },
      { deny: ['Read(.env*)', 'Read(!.env)'] },
      { code: 'rule-added', rule: { text: 'Read(!.env)' } },
    ],
    [
      'a moved negated rule',
      { deny: ['Read(!.env)', 'Read(.env*)'] },
      { deny: ['Read(.env*)', 'Read(!.env)'] },
      { code: 'rule-moved' },
    ],
    [
      'a removed setting',
      { disableBypassPermissionsMode: 'disable' },
      {},
      { code: 'setting-unset', key: 'permissions.disableBypassPermissionsMode' },
    ],
    ['a directory', {}, { additionalDirectories: ['~'] }, { code: 'directory-added', directory: '~' }],
  ])('is attributed to its cause: %s', (_, before, after, cause) => {
    expect(compareFileSets(createSettingsFiles(before), createSettingsFiles(after)).causes).toMatchObject([cause]);
  });

  it.each([
    ['tools: Read', '', { code: 'tool-list-removed' }],
    ['tools: Read', 'allowed-tools: Read', { code: 'tool-list-removed' }],
    [
      'tools: Read',
      'tools: Read\nmemory: project',
      { code: 'agent-field-changed', field: 'memory', head: ['project'] },
    ],
    [
      'disallowedTools: Bash, Agent',
      'disallowedTools: Agent',
      { code: 'tool-entry-removed', field: 'disallowedTools', entry: 'Bash' },
    ],
    [
      '',
      'permissionMode: acceptEdits',
      { code: 'agent-field-changed', field: 'permissionMode', head: ['acceptEdits'] },
    ],
  ])('is attributed to the frontmatter change from %j to %j', (before, after, cause) => {
    expect(compareFileSets(createCriticFiles(before), createCriticFiles(after)).causes).toMatchObject([cause]);
  });

  it('has one cause for all rules of a dropped file', () => {
    const rules = '"deny": ["Bash(sudo *)", "Read(.env)"]';
    const createFiles = (end) => ({ '.claude/settings.json': `{"permissions": {${rules}${end}}}` });
    expect(compareFileSets(createFiles(''), createFiles(',')).causes).toMatchObject([
      { code: 'file-dropped', rules: { length: 2 } },
    ]);
  });

  it('includes delegation, with its chain', () => {
    const result = compareFileSets(createCriticFiles('tools: Read'), createCriticFiles('tools: Read, Agent'));
    expect(result.causes).toMatchObject([{ code: 'tool-entry-added', agent: 'critic', entry: 'Agent' }]);
    expect(getEffects(result)[0].witness.via).toEqual(['critic']);
  });

  it('is reported for a new agent unless it only reads', () => {
    const plain = compareFileSets({}, READ_ONLY);
    expect(plain).toMatchObject({ passed: true, otherChanges: [{ code: 'agent-added' }] });
    const morePermissive = compareFileSets({}, createCriticFiles('permissionMode: acceptEdits'));
    expect(morePermissive.causes).toMatchObject([{ code: 'agent-added', agent: 'critic' }]);
  });

  it('is restricted by --agent and --mode', () => {
    const repo = createTestRepository(READ_ONLY);
    repo.write(createSettingsFiles({ allow: ['Bash(git push *)'] }));
    expect(repo.diff({ agent: 'critic' }).passed).toBe(true);
    expect(repo.diff({ mode: 'bypassPermissions' }).passed).toBe(true);
    expect(getEffects(repo.diff({ agent: 'Explore', mode: 'default' }))[0]).toMatchObject({
      agents: ['Explore'],
      verdicts: { default: 'allow' },
    });
  });
});

it('lists the harmless changes, and passes', () => {
  const result = diffFileSets(
    { ...createSettingsFiles({ allow: ['Bash(pwd)'] }), '.mcp.json': { mcpServers: { db: { command: 'db-server' } } } },
    { ...createSettingsFiles({ deny: ['Bash(sudo *)'], defaultMode: 'plan' }, { theme: 'dark' }), '.mcp.json': {} },
  );
  expect(result).toMatchObject({ passed: true, loosened: [] });
  expect(result.changes.map(({ kind }) => kind)).toEqual(['start-mode', 'setting', 'mcp-server', 'rule', 'rule']);
  expect(result.tightened).toContainEqual(expect.objectContaining({ id: 'sudo' }));
});

describe('the config', () => {
  const denied = { agent: 'main', call: 'sudo ls', verdict: 'deny' };
  const ignore = { check: 'write-in-allow', rule: 'Bash(git add *)', reason: 'fine', until: '2099-01-01' };
  const deploy = { id: 'ship-it', spellings: ['make ship', 'just ship'] };
  const cases = [
    [{ require: { sudo: 'deny' } }, {}, { code: 'hazard-requirement-lowered', head: 'ask' }],
    [{}, { require: { sudo: 'off' } }, { code: 'hazard-requirement-lowered', head: 'off' }],
    [{}, { severity: { 'missing-deny': 'medium' } }, { code: 'check-severity-lowered', base: 'high', head: 'medium' }],
    [{ severity: { 'dead-rule': 'high' } }, {}, { code: 'check-severity-lowered', base: 'high', head: undefined }],
    [{ hazards: [deploy] }, {}, { code: 'hazard-removed', hazard: 'ship-it' }],
    [
      { hazards: [deploy] },
      { hazards: [{ ...deploy, spellings: ['make ship'] }] },
      { code: 'hazard-calls-removed', calls: ['just ship'] },
    ],
    [{ expect: [denied] }, {}, { code: 'expectation-removed' }],
    [{ expect: [denied] }, { expect: [{ ...denied, mode: 'plan' }] }, { code: 'expectation-relaxed' }],
    [{ expect: [denied] }, { expect: [{ ...denied, verdict: ['deny', 'ask'] }] }, { code: 'expectation-relaxed' }],
    [{}, { ignore: [ignore] }, { code: 'ignore-added', ignore }],
    [
      { ignore: [ignore] },
      { ignore: [{ ...ignore, until: '2100-01-01' }] },
      { code: 'ignore-added', ignore: { until: '2100-01-01' } },
    ],
    [{ ignore: [ignore] }, { ignore: [{ ...ignore, rule: undefined }] }, { code: 'ignore-added' }],
  ];

  it.each(cases)('is weakened from %j to %j, and not in reverse', (strict, relaxed, expected) => {
    const result = compareFileSets(createConfigFiles(strict), createConfigFiles(relaxed));
    expect(result.passed).toBe(false);
    expect(result.relaxations).toMatchObject([expected]);
    expect(compareFileSets(createConfigFiles(relaxed), createConfigFiles(strict)).weakened).toEqual([]);
  });

  it('is weakened by redefining a built-in hazard', () => {
    expect(diffFileSets({}, createConfigFiles({ hazards: [{ id: 'sudo', spellings: ['sudo never'] }] })).passed).toBe(
      false,
    );
  });

  it('can be repaired, but not emptied, if it is invalid in the base revision', () => {
    const broken = createConfigFiles('{"require": {"publish": "deny",}}');
    expect(diffFileSets(broken, createConfigFiles({ require: { publish: 'deny' } })).passed).toBe(true);
    expect(diffFileSets(broken, createConfigFiles({})).passed).toBe(false);
    expect(diffFileSets(createConfigFiles('{'), createConfigFiles({})).passed).toBe(false);
  });
});

describe('the baseline', () => {
  const item = { fingerprint: 'broad-allow:.claude/settings.json:Bash', severity: 'low' };
  const createBaselineFiles = (items, name = '.perm-audit-baseline.json') => ({ [name]: { version: 1, items } });

  it('is weakened by a new or worse item, and not by a removed one', () => {
    expect(diffFileSets(createBaselineFiles([]), createBaselineFiles([item])).passed).toBe(false);
    expect(
      diffFileSets(createBaselineFiles([item]), createBaselineFiles([{ ...item, severity: 'medium' }])).passed,
    ).toBe(false);
    expect(diffFileSets(createBaselineFiles([item]), createBaselineFiles([])).passed).toBe(true);
  });

  it('is the file that --baseline names', async () => {
    const repo = createTestRepository(createBaselineFiles([], 'ci/known.json'));
    repo.write(createBaselineFiles([item], 'ci/known.json'));
    expect((await repo.cli('diff', 'HEAD', '--baseline', 'ci/known.json')).status).toBe(1);
    expect((await repo.cli('diff', 'HEAD', '--baseline', 'ci/unknown.json')).status).toBe(2);
  });
});

describe('the output', () => {
  it.each(['terminal', 'markdown', 'json'])(
    '%s gives the reason, and no credential of either revision',
    async (format) => {
      const [baseToken, headToken] = ['a1B2', 'c3D4'].map((part) => `ghp_${part.repeat(9)}`);
      const createAllowFiles = (token) =>
        createSettingsFiles({ allow: [`Bash(curl -H "Authorization: Bearer ${token}" x)`] });
      const repo = createTestRepository({ ...READ_ONLY, ...createAllowFiles(baseToken) });
      repo.write({ ...createCriticFiles('tools: Read, Bash'), ...createAllowFiles(headToken) });
      const { status, stdout } = await repo.cli('diff', 'HEAD', '--format', format);
      expect(status).toBe(1);
      expect(stdout).toContain('`critic` can now force-push');
      expect(stdout).toContain('.claude/agents/critic.md');
      expect(stdout).not.toMatch(/a1B2|c3D4/);
    },
  );

  it('escapes control characters and markup in rules', async () => {
    const repo = createTestRepository();
    repo.write(createSettingsFiles({ allow: ['Bash(x`\n::error::<b>\u001b[31m)'] }));
    const [terminal, markdown] = [
      await repo.cli('diff', 'HEAD'),
      await repo.cli('diff', 'HEAD', '--format', 'markdown'),
    ];
    expect(terminal.stdout + markdown.stdout).not.toContain('\u001b');
    expect(terminal.stdout + markdown.stdout).not.toMatch(/^\s*::/m);
    expect(markdown.stdout.replace(/^ *(`{3,}).*\n[\s\S]*?^ *\1$/gm, '').replace(/`[^`]*`/g, '')).not.toContain('<b>');
  });
});

it('reports an escalation when a plugin stops setting the main agent', () => {
  const createPluginFiles = (settings) => ({
    ...READ_ONLY,
    '.claude/skills/kit/.claude-plugin/plugin.json': { name: 'kit' },
    '.claude/skills/kit/settings.json': settings,
  });
  expect(compareFileSets(createPluginFiles({ agent: 'critic' }), createPluginFiles({})).causes).toMatchObject([
    { code: 'setting-unset', key: 'agent' },
  ]);
});
