import { existsSync, mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { load } from 'js-yaml';
import { describe, expect, it } from 'vitest';
import { suggest } from '../../src/api/index.ts';
import { writeFiles } from '../../tools/files.ts';
import { CHECKOUT } from '../support/checkout.ts';
import { createAgentFiles, createSettingsFiles, createTestHost } from '../support/project.ts';
import { commitDirectory, createTempDirectory, runGit, runSuccessfully } from './helpers.ts';

const tempDirectory = createTempDirectory();
const action = load(readFileSync(join(CHECKOUT, 'action.yml'), 'utf8'));

/** Runs the action's audit step as a runner would, on the checkout's build. */
function runAuditStep(workspace, inputs = {}, event = {}) {
  const step = action.runs.steps.find(({ id }) => id === 'audit');
  const temp = mkdtempSync(join(tempDirectory, 'runner-'));
  writeFiles(temp, { output: '', summary: '', event: JSON.stringify(event) });
  const variables = Object.entries(step.env).map(([variable, expression]) => {
    const [, input] = expression.match(/inputs\.([\w-]+)/);
    return [variable, inputs[input] ?? action.inputs[input].default ?? ''];
  });
  const log = runSuccessfully(workspace, ['bash', '-eo', 'pipefail', '-c', step.run], {
    ...Object.fromEntries(variables),
    PATH: process.env.PATH,
    HOME: temp,
    RUNNER_TEMP: temp,
    GITHUB_ACTION_PATH: CHECKOUT,
    GITHUB_EVENT_PATH: join(temp, 'event'),
    GITHUB_OUTPUT: join(temp, 'output'),
    GITHUB_STEP_SUMMARY: join(temp, 'summary'),
  });
  const read = (name) => readFileSync(join(temp, name), 'utf8');
  const outputs = Object.fromEntries(
    read('output')
      .split('\n')
      .map((line) => line.split('=')),
  );
  return { ...outputs, log, summary: read('summary'), summaryFile: outputs.summary };
}

describe('the GitHub action', () => {
  it('applies each floor, and the managed settings from a file or a directory', () => {
    const workspace = join(tempDirectory, 'floor');
    commitDirectory(workspace, { '.perm-audit.json': { require: { publish: 'off' } } });
    commitDirectory(workspace, { 'notes.txt': 'A change that widens nothing.' });
    const floor = { require: { publish: 'deny' }, settings: { 'sandbox.enabled': true } };
    const host = createTestHost({ '.perm-audit.json': floor });
    writeFiles(workspace, {
      'the policy/company.json': floor,
      'the policy/team.json': { require: { sudo: 'ask' } },
      'the policy/managed-settings.json': suggest({ host, scope: 'managed' }),
    });
    const inputs = { extends: 'the policy/team.json\r\nthe policy/company.json\n', base: 'HEAD^1' };
    const getStatus = (managed) => runAuditStep(workspace, { ...inputs, managed }).status;
    expect(runAuditStep(workspace, inputs).summary).toContain('required-setting');
    expect(['the policy/managed-settings.json', 'the policy', 'absent.json'].map(getStatus)).toEqual(['0', '0', '2']);
  });

  it('fails the gate, annotates, writes the summary and leaves the reports', () => {
    const workspace = join(tempDirectory, 'faulty');
    commitDirectory(join(workspace, 'my app'), createSettingsFiles({ allow: ['Bash(git commit:*)'] }));
    const { status, log, summary, reports } = runAuditStep(workspace, { path: 'my app\n' });
    expect(status).toBe('1');
    expect(log).toContain('::error file=my app/.claude/settings.json,line=1');
    expect(summary).toContain('missing-deny');
    for (const file of ['report.html', 'report.sarif']) expect(existsSync(join(reports, file)), file).toBe(true);
  });

  it('fails on a permission escalation against the base, and on a missing base', () => {
    const workspace = join(tempDirectory, 'widened');
    commitDirectory(workspace, createAgentFiles('critic', 'tools: Read'));
    commitDirectory(workspace, createAgentFiles('critic', 'tools: Read, Bash'));
    const runWithBase = (base) => runAuditStep(workspace, { base, 'fail-on': 'never' });
    expect(runWithBase('HEAD').status).toBe('0');
    expect(runWithBase('HEAD^1')).toMatchObject({ status: '1', summary: expect.stringMatching(/critic\W+can now/) });
    expect(runWithBase('no-such-branch').status).toBe('2');
  });

  it('says "passed" in the summary only when the audit and the comparison both passed', () => {
    const workspace = join(tempDirectory, 'full');
    commitDirectory(workspace, createAgentFiles('critic', 'tools: Read'));
    commitDirectory(workspace, createAgentFiles('critic', 'tools: Read, Bash'));
    runGit(tempDirectory, 'clone', '-q', '--depth=1', pathToFileURL(workspace).href, 'shallow');
    const compare = (directory, base) => runAuditStep(join(tempDirectory, directory), { base, 'fail-on': 'never' });
    const passed = /\bpassed\b/i;
    expect(compare('full', 'HEAD')).toMatchObject({ status: '0', summary: expect.stringMatching(passed) });
    expect(compare('full', 'HEAD^1')).toMatchObject({ status: '1', summary: expect.not.stringMatching(passed) });
    const shallow = compare('shallow', 'HEAD^1');
    expect(shallow).toMatchObject({ status: '2', summary: expect.not.stringMatching(passed) });
    expect(shallow.summary).toMatch(/^ {4}.*HEAD\^1/m);
    expect(shallow.log).toContain('::error title=perm-audit diff::');
  });

  it('accepts the changes of each directory by its own label, and no later change', () => {
    const workspace = join(tempDirectory, 'labelled');
    const commitSettings = (permissions) => {
      for (const name of ['api', 'web']) writeFiles(join(workspace, name), createSettingsFiles(permissions));
      commitDirectory(workspace);
    };
    commitSettings({ deny: ['Bash(terraform *)', 'Bash(kubectl *)'] });
    runGit(workspace, 'tag', 'base');
    commitSettings({ deny: ['Bash(terraform *)'] });
    const inputs = { path: 'api\nweb', base: 'base', 'fail-on': 'never' };
    const runWithLabels = (names, fields = {}) =>
      runAuditStep(workspace, inputs, { pull_request: { labels: names.map((name) => ({ name })), ...fields } });
    const findLabels = ({ summary }) => summary.match(/perm-audit:[0-9a-f]+/g);

    const unlabelled = runWithLabels([]);
    const labels = findLabels(unlabelled);
    expect(new Set(labels).size).toBe(2);
    expect(labels[0].length).toBeLessThanOrEqual(50);
    expect(readFileSync(unlabelled.summaryFile, 'utf8')).toBe(unlabelled.summary);
    const partial = runWithLabels([labels[0], `not ${labels[1]}`], { title: labels[1], body: labels[1] });
    expect([partial.status, findLabels(partial)]).toEqual(['1', [labels[1]]]);
    expect(runWithLabels(['bug', 'perm-audit:0', labels[0].toUpperCase(), labels[1]]).status).toBe('0');
    commitSettings({ deny: [] });
    expect(runWithLabels(labels).status).toBe('1');
  });

  it('applies `diff-fail-on` to the comparison', () => {
    const workspace = join(tempDirectory, 'threshold');
    commitDirectory(workspace, createSettingsFiles({ allow: [] }));
    commitDirectory(workspace, createSettingsFiles({ allow: ['WebFetch(domain:docs.python.org)'] }));
    const getStatus = (threshold) =>
      runAuditStep(workspace, { base: 'HEAD^1', 'fail-on': 'never', 'diff-fail-on': threshold }).status;
    expect([undefined, 'low', 'critical'].map(getStatus)).toEqual(['0', '1', '2']);
  });

  it('reports a missing directory as an error, not as an escalation', () => {
    const { status, log, summary } = runAuditStep(tempDirectory, { path: 'missing', base: 'HEAD' });
    expect(status).toBe('2');
    expect(log).not.toContain('wider');
    expect(summary).toContain('missing');
  });

  it('gives each set of directories its own code scanning category', () => {
    const workspace = join(tempDirectory, 'monorepo');
    commitDirectory(workspace, { 'api/notes.txt': 'api', 'web/notes.txt': 'web' });
    const categories = ['api', 'api\r\nweb\r\n'].map((path) => runAuditStep(workspace, { path }).category);
    expect(categories).toEqual(['perm-audit:api', 'perm-audit:api,web']);
    const upload = action.runs.steps.find(({ uses }) => uses?.includes('upload-sarif'));
    expect(upload.with.category).toContain('steps.audit.outputs.category');
  });

  it('returns status 2 and no reports for a missing directory', () => {
    const { status, reports } = runAuditStep(tempDirectory, { path: '--help' });
    expect([status, reports]).toEqual(['2', undefined]);
  });

  it('never writes an expression into a script', () => {
    expect(action.runs.steps.filter((step) => step.run?.includes('${{'))).toEqual([]);
  });
});
