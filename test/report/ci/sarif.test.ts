import { posix } from 'node:path';
import Ajv from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { describe, expect, it } from 'vitest';
import schema from '../../../node_modules/@microsoft/sarif-multitool-ts/assets/sarif-2.1.0.schema.json' with {
  type: 'json',
};
import { runAudit } from '../../../src/api/audit.ts';
import { CHECKS } from '../../../src/checks/registry.ts';
import { renderSarif } from '../../../src/report/ci/sarif.ts';
import { createSettingsFiles, createTestHost, PROJECT } from '../../support/project.ts';
import { createTestReport } from '../report-fixtures.ts';
import {
  createAlertPortfolio,
  FILES_WITH_FINDINGS,
  getFindingItems,
  IGNORE_COMMITS,
  replaceItem,
  USER_FILES_WITH_FINDING,
} from './alert-fixtures.ts';

const validate = addFormats(new Ajv({ strict: false, unicodeRegExp: false })).compile(schema);

/** Validates the log against the official schema, and returns its only run. */
function renderSarifRun(result, pathPrefix = '', host = undefined) {
  const log = JSON.parse(renderSarif(result, { checks: CHECKS.map(({ meta }) => meta), pathPrefix, host }));
  validate(log);
  expect(validate.errors).toBeNull();
  return log.runs[0];
}

const getUri = (result) => result.locations[0].physicalLocation.artifactLocation.uri;
const getHash = (result) => result.partialFingerprints['permAuditItem/v1'];
const filterResultsByText = (run, text) =>
  run.results.filter((r) => r.ruleId === 'write-in-allow' && r.message.text.includes(text));

describe('SARIF', () => {
  it('has one result for each item, tied to a rule with help', () => {
    const report = createTestReport(FILES_WITH_FINDINGS);
    const { results, tool } = renderSarifRun(report);
    expect(results).toHaveLength(getFindingItems(report).length);
    expect(results[0].level).toBe('error');
    for (const result of results) expect(tool.driver.rules[result.ruleIndex].id).toBe(result.ruleId);
    expect(tool.driver.rules.map((rule) => rule.help.text)).toEqual(
      CHECKS.map((check) => expect.stringContaining(check.meta.remediation)),
    );
  });

  it('marks the rule itself, under the audited directory', () => {
    const text = '{"permissions": {"allow": [\n  "Bash(git add:*)"\n]}}';
    const [result] = filterResultsByText(
      renderSarifRun(createTestReport({ '.claude/settings.json': text }), 'apps/my web'),
      'git add',
    );
    expect(result.locations[0].physicalLocation).toEqual({
      artifactLocation: { uri: 'apps/my%20web/.claude/settings.json' },
      region: { startLine: 2, startColumn: 3, endLine: 2, endColumn: 20 },
    });
  });

  it('keeps fingerprints distinct, and the same when rules move', () => {
    const listHashes = (allow) =>
      renderSarifRun(createTestReport(createSettingsFiles({ allow })))
        .results.map(getHash)
        .sort();
    const before = listHashes(['Bash(git add:*)', 'Bash(git commit:*)']);
    expect(new Set(before).size).toBe(before.length);
    expect(listHashes(['Bash(git commit:*)', 'Bash(git add:*)'])).toEqual(before);
  });

  it('leaves primaryLocationLineHash to the upload action', () => {
    const keys = renderSarifRun(createTestReport(FILES_WITH_FINDINGS)).results.flatMap((result) =>
      Object.keys(result.partialFingerprints),
    );
    expect(new Set(keys)).toEqual(new Set(['permAuditItem/v1']));
  });

  it.each([
    [['low', 'high'], '8.0'],
    [['medium', 'low'], '5.0'],
    [['low'], '2.0'],
  ])("takes a rule's security-severity from its most severe result: %j", (severities, expected) => {
    const report = replaceItem(createTestReport(FILES_WITH_FINDINGS), {}, severities.length);
    for (const [index, item] of getFindingItems(report).entries()) item.severity = severities[index];
    const { results, tool } = renderSarifRun(report);
    expect(tool.driver.rules[results[0].ruleIndex].properties['security-severity']).toBe(expected);
  });

  it.each([
    ['a symlinked file', '.claude/settings.json', 'config/settings.json', 'config/settings.json'],
    ['a symlinked directory', '.claude', 'config', 'config/settings.json'],
    ['a target outside the repository', '.claude', '../config', '.claude/settings.json'],
  ])('reports the path that the repository tracks: %s', (_, link, target, expected) => {
    const content = { permissions: { allow: ['Bash(git add:*)'] } };
    const links = { [posix.join(PROJECT, link)]: posix.join(PROJECT, target) };
    const host = createTestHost({ 'config/settings.json': content, '~/config/settings.json': content }, { links });
    expect(filterResultsByText(renderSarifRun(runAudit({ host }), '', host), 'git add').map(getUri)).toEqual([
      expected,
    ]);
  });

  it("reports paths from the repository's root when run in a subdirectory", () => {
    const files = { 'web/.claude/settings.json': { permissions: { allow: ['Bash(git add:*)'] } } };
    const host = createTestHost(files, { cwd: `${PROJECT}/web` });
    expect(filterResultsByText(renderSarifRun(runAudit({ host }), '', host), 'git add').map(getUri)).toEqual([
      'web/.claude/settings.json',
    ]);
  });

  it('never places a user or managed file in the repository', () => {
    const managed = { '/etc/claude-code/managed-settings.json': { permissions: { allow: ['Bash(git add:*)'] } } };
    const run = renderSarifRun(createTestReport({ ...USER_FILES_WITH_FINDING, ...managed }), 'app');
    expect(filterResultsByText(run, 'git stash').map(getUri)).toEqual(['~/.claude/settings.json']);
    expect(filterResultsByText(run, 'git add').map(getUri)).toEqual(['file:///etc/claude-code/managed-settings.json']);
  });

  it('counts ignored items and emits no alert for them', () => {
    const run = renderSarifRun(createTestReport({ ...FILES_WITH_FINDINGS, ...IGNORE_COMMITS }));
    expect(filterResultsByText(run, 'git commit')).toEqual([]);
    expect(run.invocations[0].toolExecutionNotifications[0].message.text).toContain('covers 1 item');
  });

  it('merges projects into one run, deduplicates shared findings, and reports a project error', () => {
    const run = renderSarifRun(createAlertPortfolio());
    expect(filterResultsByText(run, 'git add').map(getUri)).toEqual([
      'a/.claude/settings.json',
      'b/.claude/settings.json',
    ]);
    expect(filterResultsByText(run, 'git stash')).toHaveLength(1);
    expect(run.invocations[0]).toMatchObject({
      executionSuccessful: false,
      toolExecutionNotifications: [{ level: 'error', message: { text: expect.stringContaining('gone') } }],
    });
  });

  it("keeps users' text from becoming a link, a placeholder or a control code", () => {
    const location = { file: 'a:b #1?\ud800.md', line: 1, column: 1 };
    const note = '[here](https://example.com) {0} \u001b[2J \u202e';
    const [result] = renderSarifRun(
      replaceItem(createTestReport(FILES_WITH_FINDINGS), { note, remedy: 'Fix it.', location }),
    ).results;
    expect(result.message.text).toBe('\\[here\\](https://example.com) {{0}} \\\\u001b\\[2J \\\\u202e Fix it.');
    expect(getUri(result)).toBe('a%3Ab%20%231%3F%EF%BF%BD.md');
  });

  it('stays within the 25,000 results that GitHub accepts, and adds a notification', () => {
    const [run] = JSON.parse(
      renderSarif(replaceItem(createTestReport(FILES_WITH_FINDINGS), {}, 25_001), {
        checks: CHECKS.map(({ meta }) => meta),
      }),
    ).runs;
    expect(run.results).toHaveLength(25_000);
    expect(run.invocations[0].toolExecutionNotifications[0].message.text).toContain('25001');
  });
});
