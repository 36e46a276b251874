import { describe, expect, it } from 'vitest';
import { agentNotReadOnlyCheck } from '../../src/checks/agent-not-read-only.ts';
import { autoModeRelianceCheck } from '../../src/checks/auto-mode-reliance.ts';
import { deadRuleCheck } from '../../src/checks/dead-rule.ts';
import { ignoredSettingCheck } from '../../src/checks/ignored-setting/check.ts';
import { leakyDenyCheck } from '../../src/checks/leaky-deny.ts';
import { readScenarios } from '../../tools/record/scenario.ts';
import { runCheck, runCheckWithRules } from '../support/checks.ts';
import { createAgentFiles, createSettingsFiles, createTestHost } from '../support/project.ts';

const CAUSES = {
  'reports/60': [
    deadRuleCheck,
    [{ diagnostic: { code: 'renamed-mcp-server-suffix' }, missingRules: ['mcp__tracker__*'] }],
  ],
  'reports/62': [agentNotReadOnlyCheck, [{ messageId: 'skillCanWrite', severity: 'medium', verdict: 'allow' }]],
  'reports/64': [
    autoModeRelianceCheck,
    [
      { subject: 'autoMode.hard_deny', severity: 'medium' },
      { subject: 'autoMode.allow', severity: 'low' },
    ],
  ],
  'reports/66': [deadRuleCheck, [{ missingRules: ['Read(//**)'] }, { missingRules: ['Edit(//**)'] }]],
  'reports/68': [
    leakyDenyCheck,
    expect.arrayContaining([
      expect.objectContaining({
        subject: 'drop-database',
        witness: expect.objectContaining({ call: expect.objectContaining({ tool: 'PowerShell' }) }),
      }),
    ]),
  ],
  'reports/69': [deadRuleCheck, ['sudo', 'ssh', 'chmod 777', '> /dev/'].map((specifier) => ({ rule: { specifier } }))],
};

const omitHazards = (items) => items.filter(({ messageId }) => messageId !== 'classifier-only');

it.each(readScenarios('test/recordings/reports-settings.jsonl'))(
  'reports the cause of $id: $title',
  ({ id, files }) => {
    const [check, expected] = CAUSES[id];
    expect(omitHazards(runCheck(check, files))).toMatchObject(expected);
  },
);

describe('autoMode lists', () => {
  it('accepts a list with `$defaults`', () => {
    const files = { '~/.claude/settings.json': { autoMode: { soft_deny: ['$defaults', 'No deploys'] } } };
    expect(omitHazards(runCheck(autoModeRelianceCheck, files))).toEqual([]);
  });

  it('reports a list in project settings as ignored, and not as dropping the defaults', () => {
    const files = createSettingsFiles({}, { autoMode: { soft_deny: ['No deploys'] } });
    expect(runCheck(ignoredSettingCheck, files)).toMatchObject([{ subject: 'autoMode.soft_deny' }]);
    expect(omitHazards(runCheck(autoModeRelianceCheck, files))).toEqual([]);
  });
});

describe('names of tools and MCP servers', () => {
  const servers = { '.mcp.json': { mcpServers: { 'postgres-dev': { command: 'x' }, tracker: { command: 'x' } } } };

  it.each([
    ['Bsh(rm *)', ['Bash(rm *)']],
    ['Edt(.env)', ['Edit(.env)']],
    ['Execute(rm *)', []],
    ['mcp__tracker-mcp__delete_item', ['mcp__tracker__delete_item']],
    ['mcp__trakcer', ['mcp__tracker']],
  ])('reports the deny rule %s', (rule, missingRules) => {
    const items = runCheck(deadRuleCheck, { ...servers, ...createSettingsFiles({ deny: [rule] }) });
    expect(items).toMatchObject([{ severity: 'medium', missingRules }]);
  });

  it.each(['mcp__postgres-prod', 'mcp__slack__post', 'mcp__claude_ai_tracker', 'mcp__tracker'])(
    'accepts %s',
    (rule) => {
      expect(runCheck(deadRuleCheck, { ...servers, ...createSettingsFiles({ deny: [rule] }) })).toEqual([]);
    },
  );

  it.each([
    ['tools: Read, mcp__old-tracker__get_item', 'low'],
    ['disallowedTools: mcp__old-tracker', 'medium'],
    ['disallowedTools: Bsh', 'medium'],
  ])('reports the agent entry in `%s` as %s', (line, severity) => {
    const items = runCheck(deadRuleCheck, { ...servers, ...createAgentFiles('triage', line) });
    expect(items).toMatchObject([{ messageId: 'unknownToolEntry', severity }]);
  });
});

describe('path rules', () => {
  it('accepts `Read(**)` in project settings', () => {
    expect(runCheckWithRules(deadRuleCheck, { deny: ['Read(**)'] })).toEqual([]);
  });

  it.each([
    ['win32', 0],
    ['linux', 1],
  ])('on %s, reports a deny rule with a drive letter %i times', (platform, count) => {
    const host = createTestHost(createSettingsFiles({ deny: ['Read(C:\\Users\\me\\.ssh\\**)'] }), { platform });
    expect(runCheck(deadRuleCheck, {}, { host })).toHaveLength(count);
  });
});

it.each(['disallowed-tools: Write, Edit', 'context: fork\nagent: Explore'])(
  'accepts a read-only skill with `%s`',
  (line) => {
    const files = { '.claude/skills/inspect/SKILL.md': `---\ndescription: Read-only look at the code\n${line}\n---\n` };
    expect(runCheck(agentNotReadOnlyCheck, files)).toEqual([]);
  },
);
