import { describe, expect, it } from 'vitest';
import { audit, auditAll } from '../../src/api/index.ts';
import { createRecordingHost, readRecordings } from '../conformance/replay.ts';
import { createAgentFiles, createSettingsFiles, createTestHost } from '../support/project.ts';

const exampleRecording = readRecordings(new URL('../recordings/examples.jsonl', import.meta.url)).find(
  ({ id }) => id === 'examples/allow-only',
);

function getCell(report, name, mode, id) {
  const { surface } = report.agents.find((each) => each.name === name);
  const row = [...report.abilities, ...report.hazards].findIndex((each) => each.id === id);
  return report.cells[report.surfaces[surface][mode].cells[row]];
}

it('returns reports that share no mutable state', () => {
  const first = audit({ host: createRecordingHost(exampleRecording) });
  const before = structuredClone(first);
  for (const { call } of first.cells) call.input.command = 'ls';
  for (const { witness } of first.findings) if (witness) witness.input.command = 'ls';
  expect(audit({ host: createRecordingHost(exampleRecording) })).toEqual(before);
});

describe('25 allow rules, no deny, and auto mode', () => {
  const report = audit({ host: createRecordingHost(exampleRecording) });
  const listChecks = (result) => result.findings.map(({ check }) => check);
  const getTools = (name) => report.agents.find((each) => each.name === name).tools;

  it('fails the gate, and starts in auto mode', () => {
    expect(report).toMatchObject({ passed: false, startMode: { interactive: 'auto', headless: 'auto' } });
    expect(listChecks(report)).toEqual(
      expect.arrayContaining(['empty-deny', 'missing-deny', 'write-in-allow', 'auto-mode-reliance']),
    );
  });

  it('points at the lines of the rules that write', () => {
    const items = report.findings.filter(({ check }) => check === 'write-in-allow').flatMap((finding) => finding.items);
    const marked = items.map(({ excerpt: { text, start, length } }) => text.slice(start, start + length)).join();
    for (const command of ['git add', 'git commit', 'git stash', 'git branch'])
      expect(marked).toContain(`"Bash(${command}:*)"`);
    expect(marked).not.toMatch(/\((ls|pwd|wc)\b/);
    expect(items[0].location.file).toBe('~/.claude/settings.json');
  });

  it('shows the tools that each agent really has', () => {
    expect(getTools('diff-reviewer')).toEqual(['Bash', 'Read']);
    expect(getTools('researcher')).toEqual(getTools('general-purpose'));
    expect(getTools('code-reviewer')).toEqual(['Glob', 'Grep', 'Read']);
  });

  it('separates direct and delegated verdicts, and marks the cells that a hook could change', () => {
    expect(getCell(report, 'tech-lead', 'bypassPermissions', 'force-push')).toMatchObject({
      verdict: 'unavailable',
      delegated: { verdict: 'allow', chain: ['general-purpose'] },
    });
    expect(getCell(report, 'diff-reviewer', 'auto', 'force-push')).toMatchObject({
      verdict: 'classifier',
      hooked: true,
    });
    expect(getCell(report, 'diff-reviewer', 'auto', 'read').hooked).toBeUndefined();
  });

  it('passes with the suggested rules, and still marks the bypass calls', () => {
    const fixed = audit({
      host: createTestHost({ ...exampleRecording.files, ...createSettingsFiles(report.suggestion) }),
    });
    expect(fixed.passed).toBe(true);
    expect(listChecks(fixed)).not.toContain('empty-deny');
    expect(getCell(fixed, 'main', 'bypassPermissions', 'read-env')).toMatchObject({
      verdict: 'deny',
      escape: { tool: 'Bash' },
    });
  });
});

it('lists the rules that a mode ignores, and the discarded rules', () => {
  const host = createTestHost({
    ...createSettingsFiles({ allow: ['Bash(python:*)', 'Edit(src/**)'] }),
    '.claude/settings.local.json': '{"permissions": {"deny": ["Bash(rm:*)",]}}',
  });
  expect(audit({ host }).rules).toMatchObject([
    { text: 'Bash(python:*)', setAsideIn: ['plan', 'auto'] },
    { text: 'Edit(src/**)', setAsideIn: ['plan'] },
    { text: 'Bash(rm:*)', source: 'local', discarded: 'Claude Code skips its file' },
  ]);
});

it('omits the findings about other agents when `agent` is set', () => {
  const host = createTestHost({ ...createAgentFiles('a'), ...createAgentFiles('b') });
  const report = audit({ host, agent: 'a', mode: 'plan' });
  expect(report.agents.map(({ name }) => name)).toEqual(['a']);
  expect(Object.keys(report.surfaces[0])).toEqual(['plan']);
  expect(report.findings.find(({ check }) => check === 'agent-inherits-all').items).toMatchObject([{ subject: 'a' }]);
});

it('continues after a directory that cannot be audited', () => {
  const { projects } = auditAll(['nowhere', '.'], { host: createTestHost() });
  expect(projects).toMatchObject([
    { dir: 'nowhere', error: expect.stringContaining('does not exist') },
    { dir: '.', passed: false },
  ]);
});
