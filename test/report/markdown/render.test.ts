import { describe, expect, it } from 'vitest';
import { renderMarkdown } from '../../../src/report/markdown/render.ts';
import { createSettingsFiles } from '../../support/project.ts';
import {
  createManyAgentFiles,
  createTestPortfolio,
  createTestReport,
  getSuggestedRules,
  INJECTION_FILES,
  PERMISSIVE_FILES,
} from '../report-fixtures.ts';

const removeCode = (markdown) =>
  markdown.replace(/^( *)(`{3,})\w+\n.*?^\1\2$/gms, '').replace(/\\.|(`+)(?!`).*?(?<!`)\1(?!`)/g, '');

describe('the Markdown report', () => {
  it('prints the result, the findings, one table and the next command', () => {
    const markdown = renderMarkdown(createTestReport(PERMISSIVE_FILES));
    expect(markdown).toMatch(
      /^## .* `app`: failed\n.*#### high: .*\*\*Fix:\*\*.*\| Agent \|.*\*\*Next\*\*.*Models Claude/s,
    );
    expect(markdown.match(/^\| --- /gm)).toHaveLength(1);
    expect(markdown.length).toBeLessThan(8000);
  });

  it('prints a pass in a few lines, with what was not examined', () => {
    const markdown = renderMarkdown(createTestReport(createSettingsFiles(getSuggestedRules())));
    expect(markdown).toMatch(/: passed\n.*Not examined: /s);
    expect(markdown.split('\n').filter(Boolean).length).toBeLessThan(10);
  });

  it('lists every item that fails the gate', () => {
    const allow = Array.from({ length: 100 }, (_, index) => `Bash(rm -rf dir${index}:*)`);
    const markdown = renderMarkdown(createTestReport(createSettingsFiles({ allow }), { failOn: 'medium' }));
    for (const rule of allow) expect(markdown).toContain(rule);
  });

  it('adds the guards, the agents and the inventory in verbose mode', () => {
    expect(renderMarkdown(createTestReport(PERMISSIVE_FILES), { verbose: true })).toMatch(
      /### Findings\n\n<details>.*### Guards.*### Agents.*### What was audited/s,
    );
  });

  it('contains the suggested settings verbatim', () => {
    const report = createTestReport(PERMISSIVE_FILES);
    const [, snippet] = /```json\n(.*?)```/s.exec(renderMarkdown(report, { verbose: true }));
    expect(JSON.parse(snippet)).toEqual({ permissions: report.suggestion });
  });

  it.each([false, true])('escapes markup and mentions in users’ text (verbose: %s)', (verbose) => {
    const markdown = renderMarkdown(createTestReport(INJECTION_FILES), { verbose });
    expect(markdown).toContain('<img src=x');
    expect(removeCode(markdown)).not.toMatch(/<img|<\/script|\[link\]|@team|https:|\*\*bold/);
    expect(markdown.replaceAll('\n', '')).not.toMatch(/\p{Cc}|\p{Cf}|##\[/u);
    for (const table of markdown.match(/(?:^\|.*\n)+/gm)) {
      const widths = table
        .trim()
        .split('\n')
        .map((row) => row.replace(/\\./g, '').split('|').length);
      expect(new Set(widths).size).toBe(1);
    }
  });

  it('fits a GitHub comment, and counts the omitted entries', () => {
    const markdown = renderMarkdown(createTestReport(createManyAgentFiles(600), { failOn: 'low' }));
    expect(markdown.length).toBeLessThanOrEqual(65_536);
    expect(markdown).toMatch(/and \d+ more, in the HTML and JSON reports/);
  });

  it('sorts projects by risk, and lists one that cannot be audited', () => {
    expect(renderMarkdown(createTestPortfolio())).toMatch(
      /### Not audited\n\n- `missing`.*\| `bad` \| failed \|.*\| `good` \| passed \|.*### Most common findings.*### Each project/s,
    );
  });
});
