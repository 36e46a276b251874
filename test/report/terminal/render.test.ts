import { stripVTControlCharacters } from 'node:util';
import { describe, expect, it } from 'vitest';
import { runAudit, runAuditAll } from '../../../src/api/audit.ts';
import { compareBySeverity } from '../../../src/config/severity.ts';
import { renderTerminal } from '../../../src/report/terminal/render.ts';
import { getDisplayWidth } from '../../../src/report/terminal/text.ts';
import { createAgentFiles, createSettingsFiles, createTestHost } from '../../support/project.ts';
import {
  createManyAgentFiles,
  createTestPortfolio,
  createTestReport,
  getSuggestedRules,
  INJECTION_FILES,
  PERMISSIVE_FILES,
} from '../report-fixtures.ts';

const render = (report, style = {}) => renderTerminal(report, { color: false, columns: 80, verbose: false, ...style });
const unwrapLines = (report, style) => render(report, style).replace(/\s+/g, ' ');

describe('the terminal report', () => {
  it('prints the result, the findings, one table and the next command', () => {
    expect(render(createTestReport(PERMISSIVE_FILES))).toMatch(
      /^FAILED {2}app[^\n]*\n\nhigh .*\nWhat runs without.*\nStarts {2}in auto mode.*\nNext [^\n]*suggest --write.*\nModels Claude Code \d.*\nFAILED [^\n]*\n$/s,
    );
  });

  it('prints at most 80 lines for the example', () => {
    const [dir, home, managed] = ['project', 'home', 'managed'].map((name) => `examples/allow-only/${name}`);
    expect(render(runAudit({ dir, home, managed })).trimEnd().split('\n').length).toBeLessThanOrEqual(80);
  });

  it('shows a finding’s source line and fix, and carets and the witness in verbose mode', () => {
    const report = createTestReport(createSettingsFiles({ allow: ['Bash(git commit:*)'] }));
    expect(render(report)).toMatch(
      /\[write-in-allow\]\n {2}\.claude\/settings\.json:\d+\s+│ [^\n]*"Bash\(git commit:\*\)".*`git commit.*Fix: /s,
    );
    expect(render(report, { verbose: true })).toMatch(/"Bash\(git commit:\*\)"[^\n]*\n +│ +\^{20}\n.*Proof: /s);
  });

  it('prints one fix for the findings that suggest resolves', () => {
    const report = createTestReport(createSettingsFiles({ allow: ['Bash(ls)'] }));
    const checks = report.findings.filter(({ resolvedBySuggest }) => resolvedBySuggest).map(({ check }) => check);
    expect(checks).toEqual(['missing-deny', 'empty-deny', 'auto-mode-reliance']);
    expect(render(report).match(/Fix: /g)).toHaveLength(1);
    for (const check of checks) expect(render(report)).toContain(check);
  });

  it.each(['high', 'medium', 'low'])('shows every item that fails the gate at --fail-on %s', (failOn) => {
    const allow = [
      'python',
      'node',
      'ruby',
      'perl',
      'bash',
      'php',
      'git add',
      'git stash',
      'git tag',
      'mv',
      'cp',
      'make',
    ];
    const report = createTestReport(
      createSettingsFiles({ allow: allow.map((command) => `Bash(${command}:*)`), deny: ['Bash(git push --force:*)'] }),
      { failOn },
    );
    const output = unwrapLines(report);
    const failing = report.findings.flatMap(({ check, items }) =>
      items.filter((item) => compareBySeverity(item, { severity: failOn }) <= 0).map((item) => ({ check, ...item })),
    );
    expect(failing.length).toBeGreaterThan(10);
    for (const { check, note, label, subject } of failing) {
      expect(output).toContain(`[${check}]`);
      expect([note, label, subject].some((text) => output.includes(text))).toBe(true);
    }
  });

  it('calls a missing settings file a file to create, and cites no line for a missing rule', () => {
    const report = createTestReport({});
    expect(report.findings[0].items[0]).toMatchObject({ missingFile: true, location: { line: 1 } });
    expect(render(report)).toContain('.claude/settings.json (file to create)');
    expect(render(createTestReport(createSettingsFiles({})))).toContain('  .claude/settings.json\n');
  });

  it('tabulates what each agent runs without a prompt, also through a subagent', () => {
    const output = unwrapLines(createTestReport(PERMISSIVE_FILES));
    expect(output).toMatch(/(reader and 調査係|調査係 and reader) r--- 1 r--- 1 r--- 2 r--- 2 r--- 1 r--- 2/);
    expect(output).toMatch(/main, lead[^?]* r--- 1 rw-- 1 r\?\?\S 2 rw\?\S 2 r--- 1 rwxf 6/);
  });

  it('says what a pass did not examine', () => {
    const report = createTestReport(createSettingsFiles(getSuggestedRules()));
    expect(render(report)).toMatch(/^PASSED.*Not examined: /s);
  });

  it('merges equivalent agents into one row, and shows delegation and hooks', () => {
    const output = unwrapLines(createTestReport(PERMISSIVE_FILES), { verbose: true });
    expect(output).toMatch(
      /(reader and 調査係|調査係 and reader) runs no tool no tool no tool no tool - Read and Grep/,
    );
    expect(output).toMatch(
      /lead runs (no tool ){4}by delegating - runs classifier [\w -]+ Read and Agent; can start any agent/,
    );
    expect(output).toMatch(/force-push asks\*.*\* a hook could block or approve it/);
  });

  it('merges tools with equal verdicts into one row, and shows the effective mode', () => {
    const report = createTestReport(
      createAgentFiles('writer', 'tools: Read, Edit, Write\npermissionMode: acceptEdits'),
    );
    expect(unwrapLines(report, { verbose: true })).toMatch(
      /What writer can do.*│ Read( runs){6} │[^│]*│ Edit, Write runs runs asks runs runs runs │[^│]*Under default and dontAsk it runs in acceptEdits mode\./,
    );
  });

  it('aligns names that contain wide characters', () => {
    const output = render(
      createTestReport({
        ...createAgentFiles('調査係', 'tools: Read'),
        ...createAgentFiles('scout', 'tools: Read, WebSearch'),
      }),
      { verbose: true },
    );
    const [wide, narrow] = ['調査係', 'scout'].map((name) =>
      output.split('\n').find((line) => line.startsWith(`  ${name}`)),
    );
    expect(getDisplayWidth(wide.split('runs')[0])).toBe(narrow.indexOf('runs'));
  });

  it('lists the blocking rules, and marks personal ones', () => {
    const report = createTestReport({ '~/.claude/settings.json': { permissions: getSuggestedRules() } });
    expect(unwrapLines(report)).toMatch(/^PASSED.*Teammates and CI/);
    expect(unwrapLines(report, { verbose: true })).toMatch(/Guards personal force-push/);
  });

  it('notes that no settings file exists', () => {
    expect(unwrapLines(createTestReport({}))).toContain('No settings file was found');
    expect(unwrapLines(createTestReport(createSettingsFiles({})))).not.toContain('No settings file was found');
  });

  it('counts ignored items and lists disabled hazards', () => {
    const config = { require: { sudo: 'off' }, ignore: [{ check: 'empty-deny', reason: 'a sandbox' }] };
    const report = createTestReport({ '.perm-audit.json': config });
    expect(unwrapLines(report)).toMatch(/ignores 1 item.*disables `sudo`/);
    expect(unwrapLines(report, { verbose: true })).toContain('a sandbox');
  });

  it('counts omitted entries, and omits none in verbose mode', () => {
    const report = createTestReport(createManyAgentFiles(30));
    expect(unwrapLines(report)).toMatch(/and \d+ more: see --verbose/);
    const verbose = render(report, { verbose: true });
    expect(verbose).not.toContain('--verbose');
    for (const { file } of report.files) expect(verbose).toContain(file);
  });

  it('shows full details for a single agent or mode', () => {
    expect(unwrapLines(createTestReport(PERMISSIVE_FILES, { agent: 'lead' }))).toMatch(
      /What lead can do.*By delegating.*publish a package.*`Bash\(python:\*\)`, ignored in plan and auto/,
    );
    expect(unwrapLines(createTestReport(PERMISSIVE_FILES, { mode: 'dontAsk' }))).toMatch(
      /What critic can do, in dontAsk mode.*denied .*force-push/,
    );
  });

  it('sorts projects by risk, and lists one that cannot be audited', () => {
    expect(unwrapLines(createTestPortfolio())).toMatch(
      /^FAILED 3 projects: 1 failed, 1 passed and 1 could not be audited.*error missing: .*bad failed open.*good passed ok.*Most common findings.*FAILED bad.*PASSED good/,
    );
  });

  it('lists every finding that fails the gate in a report of several projects', () => {
    const portfolio = runAuditAll(['.', '.'], { host: createTestHost(PERMISSIVE_FILES), failOn: 'low' });
    const output = unwrapLines(portfolio);
    for (const { message } of portfolio.projects[0].findings) expect(output).toContain(message);
  });

  const reports = {
    permissive: () => createTestReport(PERMISSIVE_FILES),
    hostile: () => createTestReport(INJECTION_FILES),
    portfolio: createTestPortfolio,
  };
  describe.each(Object.keys(reports))('of a %s project', (kind) => {
    it.each([false, true])(
      'fits 80 columns, escapes control codes, and has the same text in color (verbose: %s)',
      (verbose) => {
        const report = reports[kind]();
        const plain = render(report, { verbose });
        expect(plain.split('\n').filter((line) => getDisplayWidth(line.replace(/\\(?=::|\[)/g, '')) > 80)).toEqual([]);
        expect(plain.replaceAll('\n', '')).not.toMatch(/\p{Cc}|\p{Cf}|##\[/u);
        expect(plain).not.toMatch(/^\s*::/m);
        const coloured = render(report, { verbose, color: true });
        expect(coloured).not.toBe(plain);
        expect(stripVTControlCharacters(coloured).replace(/\\(?=::)/g, '')).toBe(plain.replace(/\\(?=::)/g, ''));
      },
    );
  });
});
