import { describe, expect, it } from 'vitest';
import { agentPatternIgnoredCheck } from '../../src/checks/agent-pattern-ignored.ts';
import { runCheck } from '../support/checks.ts';
import { createAgentFiles, createSettingsFiles } from '../support/project.ts';

const getOccurrences = (lines, extraFiles = {}) =>
  runCheck(agentPatternIgnoredCheck, { ...createAgentFiles('a', lines), ...extraFiles });

describe('agent-pattern-ignored', () => {
  it('reports the patterns on one tool once, with a call that none of them matches', () => {
    expect(getOccurrences('tools: Read, Bash(git diff *), Bash(git log:*)')).toMatchObject([
      { subject: 'a: Bash', severity: 'medium', spanText: 'Bash(git diff *)', call: 'rm -rf src' },
    ]);
    expect(getOccurrences('tools: Bash(rm *), Bash(git *)')[0].call).toBe('touch file.txt');
  });

  it('prefers a witness that an allow rule approves', () => {
    expect(
      getOccurrences('tools: Bash(git diff *)', createSettingsFiles({ allow: ['Bash(git commit:*)'] }))[0],
    ).toMatchObject({
      call: 'git commit -am x',
      mode: 'default',
      verdict: 'allow',
    });
  });

  it.each([
    ['Edit(docs/**)', { call: 'Edit(file.txt)', verdict: 'allow' }],
    ['Write(*.txt)', { call: 'Write(other/file.bin)', verdict: 'allow' }],
    ['WebFetch(domain:docs.example)', { witness: { call: { tool: 'WebFetch' } }, verdict: 'ask' }],
    ['Task(Explore)', { witness: { agent: { name: 'general-purpose' }, via: [{ name: 'a' }] } }],
  ])('finds a witness outside %s', (entry, expected) => {
    expect(getOccurrences(`tools: ${entry}`)).toMatchObject([{ spanText: entry, ...expected }]);
  });

  it('reports a pattern that removes the whole tool', () => {
    expect(getOccurrences('disallowedTools: Bash(git push *)')).toMatchObject([
      { subject: 'a: no Bash', severity: 'low', verdict: 'unavailable', witness: { call: { tool: 'Bash' } } },
    ]);
  });

  it.each([
    ['tools: Read, mcp__db__get_*', 'low'],
    ['tools: Read, mcp__*', 'low'],
    ['disallowedTools: mcp__db__delete_*', 'medium'],
    ['disallowedTools: "*"', 'medium'],
    ['disallowedTools: Web*', 'medium'],
  ])('reports the unmatched wildcard in %s', (lines, severity) => {
    expect(getOccurrences(lines)).toMatchObject([{ severity }]);
  });

  it.each([
    'tools: Read, Bash',
    'tools: Bash(*)',
    'tools: "*"',
    'tools: Read, mcp__db__*',
    'disallowedTools: mcp__*',
    'tools: Read\ndisallowedTools: Bash(git push *)',
    'tools: Read, Bash(ls)\ndisallowedTools: Bash',
  ])('does not report %j', (lines) => expect(getOccurrences(lines)).toEqual([]));

  it('does not report `Agent(…)` in the main agent, where it applies', () => {
    expect(getOccurrences('tools: Agent(Explore)', createSettingsFiles({}, { agent: 'a' }))).toEqual([]);
  });
});
