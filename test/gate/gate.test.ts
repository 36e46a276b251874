import { describe, expect, it } from 'vitest';
import { runAudit, runAuditAll } from '../../src/api/audit.ts';
import { updateBaseline } from '../../src/api/baseline.ts';
import { evaluateFailureGate } from '../../src/api/gate.ts';
import { openProject } from '../../src/api/project.ts';
import { runChecks } from '../../src/checks/run-checks.ts';
import { loadBaselines, selectBaseline } from '../../src/config/baseline.ts';
import { runCli } from '../support/cli.ts';
import { createAgentFiles, createSettingsFiles, createTestHost, HOME, PROJECT } from '../support/project.ts';

const BASELINE = '.perm-audit-baseline.json';
const auditWithConfig = (files, config, options = {}) =>
  runAudit({ host: createTestHost({ ...files, '.perm-audit.json': config }), ...options });
const getSubjects = ({ findings }, id) =>
  findings.filter(({ check }) => check === id).flatMap(({ items }) => items.map(({ subject }) => subject));

function createBaseline(files) {
  const host = createTestHost(files);
  updateBaseline([], { host });
  return host.readText(`${PROJECT}/${BASELINE}`);
}
const auditAgainstBaseline = (before, after) =>
  runAudit({
    host: createTestHost({ ...after, [BASELINE]: createBaseline(before) }),
    baseline: BASELINE,
    failOn: 'low',
  });

function runGate(files) {
  const project = openProject({ host: createTestHost(files) });
  const baseline =
    files[BASELINE] && selectBaseline(loadBaselines(project.host, project.workspace.environment, BASELINE), '.', false);
  return evaluateFailureGate(project, runChecks(project), { baseline });
}

describe('an ignore entry', () => {
  const files = {
    ...createSettingsFiles({ allow: ['Bash(git add *)', 'Bash(git commit *)'] }),
    ...createAgentFiles('a'),
    ...createAgentFiles('b'),
  };
  const auditWithIgnore = (ignore) => auditWithConfig(files, { ignore: [{ reason: 'agreed', ...ignore }] });

  it.each([
    [{ check: 'write-in-allow', rule: 'Bash(git add *)' }, ['Bash(git add *)']],
    [{ check: 'write-in-allow', file: '.claude/*.json' }, ['Bash(git add *)', 'Bash(git commit *)']],
    [{ check: 'agent-inherits-all', agent: 'b', until: '2099-01-01' }, ['b']],
    [{ check: 'missing-deny', hazard: 'sudo' }, ['sudo']],
  ])('%j covers only what it names', (ignore, subjects) => {
    const { ignored, staleIgnores } = auditWithIgnore(ignore);
    expect(ignored.map(({ subject }) => subject).sort()).toEqual(subjects);
    expect(ignored[0]).toMatchObject({ by: 'ignore', reason: 'agreed' });
    expect(staleIgnores).toEqual([]);
  });

  it.each([
    [
      { check: 'missing-deny', until: '2020-01-01' },
      { code: 'expired', until: '2020-01-01' },
    ],
    [{ check: 'write-in-allow', rule: 'Bash(git rm *)' }, { code: 'unmatched' }],
  ])('%j is stale', (ignore, expected) => {
    const config = { ignore: [{ reason: 'agreed', ...ignore }] };
    expect(runGate({ ...files, '.perm-audit.json': config })).toMatchObject({ ignored: [], staleIgnores: [expected] });
  });
});

it("applies the config's severity overrides before the threshold", () => {
  const severity = { 'missing-deny': 'low' };
  expect(auditWithConfig({}, {}).passed).toBe(false);
  expect(auditWithConfig({}, { severity }).passed).toBe(true);
  expect(auditWithConfig({}, { severity }, { failOn: 'low' }).passed).toBe(false);
  expect(auditWithConfig({}, { severity: { ...severity, 'empty-deny': 'high' } }).passed).toBe(false);
  expect(auditWithConfig({}, {}, { failOn: 'never' }).passed).toBe(true);
});

describe('a baseline', () => {
  const rules = {
    allow: ['Bash(git add *)', 'Bash(npx *)', 'Bash(git:*)'],
    deny: ['Bash(sudo *)', 'Bash(git push -f*)'],
  };

  it('covers what it recorded, and stays the same, when files are reformatted and reordered', () => {
    const reordered = { deny: rules.deny.toReversed(), allow: rules.allow.toReversed() };
    const after = { '.claude/settings.json': `\uFEFF${JSON.stringify({ permissions: reordered })}\r\n` };
    expect(auditAgainstBaseline(createSettingsFiles(rules), after)).toMatchObject({
      passed: true,
      findings: [],
      staleIgnores: [],
    });
    expect(createBaseline(after)).toBe(createBaseline(createSettingsFiles(rules)));
  });

  it('does not cover the same text in another list', () => {
    const report = auditAgainstBaseline(
      createSettingsFiles({ ask: ['Write(.env)'] }),
      createSettingsFiles({ deny: ['Write(.env)'] }),
    );
    expect(getSubjects(report, 'dead-rule')).toEqual(['Write(.env)']);
  });

  it('does not cover a guard that is removed', () => {
    const report = auditAgainstBaseline(
      createSettingsFiles({ deny: ['Read(.env*)', 'Bash(git push *)', 'Bash(git * push *)'] }),
      createSettingsFiles({ deny: ['Read(.env*)'] }),
    );
    expect(getSubjects(report, 'missing-deny')).toEqual(['force-push']);
  });

  it('does not cover additional unblocked calls, and reports the regression', () => {
    const deny = ['Bash(git push --force*)', 'Bash(git push -f*)'];
    const { activeProblems } = runGate({
      ...createSettingsFiles({ deny: deny.slice(0, 1) }),
      [BASELINE]: createBaseline(createSettingsFiles({ deny })),
    });
    expect(activeProblems.find(({ check }) => check === 'leaky-deny').items[0].regression.code).toBe('extent');
  });

  it('does not cover a hazard that an allow rule makes more permissive', () => {
    const report = auditAgainstBaseline(createSettingsFiles({}), createSettingsFiles({ allow: ['Bash(git push *)'] }));
    expect(getSubjects(report, 'missing-deny')).toEqual(['force-push']);
  });

  it('covers a leaky rule for a hazard that was recorded as unguarded', () => {
    expect(auditAgainstBaseline({}, createSettingsFiles({ deny: ['Bash(git push -f*)'] }))).toMatchObject({
      passed: true,
    });
  });

  it('reports its resolved items as stale', () => {
    const { staleIgnores } = auditAgainstBaseline(createAgentFiles('a'), createAgentFiles('a', 'tools: Read'));
    expect(staleIgnores).toMatchObject([{ check: 'agent-inherits-all', location: { file: BASELINE } }]);
  });

  it('holds no credential or home path, and does not cover a second credential', () => {
    const createRule = (part) => `Bash(curl -H "Authorization: Bearer ghp_${part.repeat(9)}" -o ${HOME}/x)`;
    const [one, two] = [
      createSettingsFiles({ allow: [createRule('a1B2')] }),
      createSettingsFiles({ allow: [createRule('a1B2'), createRule('c3D4')] }),
    ];
    expect(createBaseline(one)).not.toMatch(/a1B2|\/home\/dev/);
    expect(auditAgainstBaseline(one, one).findings).toEqual([]);
    expect(getSubjects(auditAgainstBaseline(one, two), 'secret-in-rule')).toHaveLength(1);
  });

  it('applies an item only to its own directory', () => {
    const host = createTestHost({ 'a/x': '', 'b/x': '', 'c/x': '' });
    updateBaseline(['a/', './b'], { host });
    const { projects } = runAuditAll(['a', 'b', 'c'], { host, baseline: BASELINE });
    expect(projects.map(({ passed }) => passed)).toEqual([true, true, false]);
    expect(runAudit({ host, dir: 'b', baseline: BASELINE }).passed).toBe(true);
  });

  it.each([
    [undefined, 'does not exist. Write it with --update-baseline'],
    [{ version: 7 }, 'format version 7'],
    [{ items: [] }, '`version` is missing'],
    [{ version: 1, item: [] }, 'Did you mean `items`?'],
    ['<<<<<<< HEAD\n{}', 'a merge conflict'],
  ])('exits with status 2 for the content %j', async (content, message) => {
    const result = await runCli(createTestHost(content ? { [BASELINE]: content } : {}), ['--baseline', BASELINE]);
    expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  });
});
