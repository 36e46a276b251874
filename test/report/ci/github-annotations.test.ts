import { describe, expect, it } from 'vitest';
import { renderGithubAnnotations } from '../../../src/report/ci/github-annotations.ts';
import { createTestReport } from '../report-fixtures.ts';
import {
  createAlertPortfolio,
  FILES_WITH_FINDINGS,
  getFindingItems,
  IGNORE_COMMITS,
  replaceItem,
  USER_FILES_WITH_FINDING,
} from './alert-fixtures.ts';

const getLines = (result, pathPrefix = '') => renderGithubAnnotations(result, { pathPrefix }).trimEnd().split('\n');
const filterResultsByText = (lines, text) =>
  lines.filter((line) => line.includes('(write-in-allow)') && line.includes(text));

describe('GitHub annotations', () => {
  it('emits one annotation per item, errors first, then the counts', () => {
    const report = createTestReport(FILES_WITH_FINDINGS);
    const lines = getLines(report);
    expect(lines.filter((line) => line.startsWith('::'))).toHaveLength(getFindingItems(report).length);
    expect(lines[0]).toMatch(/^::error /);
    expect(lines.at(-1)).toMatch(/^perm-audit: 6 errors, \d+ warnings/);
  });

  it('points at the line, under the audited directory', () => {
    expect(filterResultsByText(getLines(createTestReport(FILES_WITH_FINDINGS), 'apps/web'), 'git add')[0]).toMatch(
      /^::\w+ file=apps\/web\/\.claude\/settings\.json,line=5,col=7,title=/,
    );
  });

  it('puts the path in the message if GitHub cannot annotate the file', () => {
    const lines = getLines(createTestReport(USER_FILES_WITH_FINDING));
    expect(lines.filter((line) => line.includes(' file='))).toEqual([]);
    expect(filterResultsByText(lines, 'git stash')[0]).toContain('In ~/.claude/settings.json, line 4.');
    expect(lines[0]).toContain('.claude/settings.json does not exist yet.');
  });

  it('counts ignored items and emits no alert for them', () => {
    const lines = getLines(createTestReport({ ...FILES_WITH_FINDINGS, ...IGNORE_COMMITS }));
    expect(filterResultsByText(lines, 'git commit')).toEqual([]);
    expect(lines.at(-1)).toContain('covers 1 item');
  });

  it('prints a summary line when there are no findings', () => {
    expect(getLines({ ...createTestReport(FILES_WITH_FINDINGS), findings: [] })).toEqual(['perm-audit: no findings.']);
  });

  it('reports a project error first, then the other projects', () => {
    const lines = getLines(createAlertPortfolio());
    expect(lines[0]).toMatch(/^::error title=[^:]*::`gone` was not audited/);
    expect(filterResultsByText(lines, 'git add').map((line) => line.match(/file=(\w+)/)[1])).toEqual(['a', 'b']);
  });

  it("keeps users' text from starting a command or a property", () => {
    const location = { file: 'a,line=9::b%\n.md', line: 1, column: 2 };
    const note = '100%0A\n::stop-commands::x ##[error]\u001b';
    const lines = getLines(replaceItem(createTestReport(FILES_WITH_FINDINGS), { note, remedy: 'Fix it.', location }));
    expect(lines).toHaveLength(2);
    expect(lines[0]).toContain(' file=a%2Cline=9%3A%3Ab%25\\n.md,line=1,col=2,');
    expect(lines[0]).toContain('::100%250A\\n::stop-commands::x ##\\[error]\\u001b%0AFix it.');
  });

  it("keeps the remedy within the runner's 4,096 characters", () => {
    const [line] = getLines(
      replaceItem(createTestReport(FILES_WITH_FINDINGS), { note: 'x'.repeat(9000), remedy: 'Fix it.' }),
    );
    expect(line.length).toBeLessThan(4096);
    expect(line).toMatch(/Fix it\.$/);
  });

  it('notes when the annotations exceed the GitHub limit', () => {
    const getLastLine = (copies) => getLines(replaceItem(createTestReport(FILES_WITH_FINDINGS), {}, copies)).at(-1);
    expect(getLastLine(10)).not.toContain('first 10');
    expect(getLastLine(11)).toContain('first 10');
  });
});
