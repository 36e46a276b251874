import { describe, expect, it } from 'vitest';
import { agentModeIgnoredCheck } from '../../src/checks/agent-mode-ignored.ts';
import { runCheck } from '../support/checks.ts';
import { createAgentFiles, createSettingsFiles } from '../support/project.ts';

const getOccurrences = (line, defaultMode, extraFiles = {}) =>
  runCheck(agentModeIgnoredCheck, {
    ...createAgentFiles('a', `tools: Bash, Write\n${line}`),
    '~/.claude/settings.json': { permissions: { defaultMode } },
    ...extraFiles,
  });

describe('agent-mode-ignored', () => {
  it.each([
    ['default', undefined, 'auto'],
    ['plan', 'acceptEdits', 'acceptEdits'],
    ['dontAsk', 'bypassPermissions', 'bypassPermissions'],
  ])('reports %s under the start mode %s', (expected, start, mode) => {
    expect(getOccurrences(`permissionMode: ${expected}`, start)).toMatchObject([
      {
        severity: 'medium',
        spanText: expected,
        messageId: 'overridden',
        mode,
        verdict: 'allow',
        witness: { agent: { name: 'a' }, call: { tool: 'Write' } },
      },
    ]);
  });

  it.each([
    ['acceptEdits', 'default', 'allow'],
    ['default', 'dontAsk', 'ask'],
  ])('reports that %s is more permissive than %s', (expected, mode, verdict) => {
    expect(getOccurrences(`permissionMode: ${expected}`, mode)).toMatchObject([
      { severity: 'medium', messageId: 'morePermissive', mode, verdict },
    ]);
  });

  it('reports low severity if the start mode is more restrictive', () => {
    expect(getOccurrences('permissionMode: bypassPermissions', 'default')).toMatchObject([{ severity: 'low' }]);
    expect(getOccurrences('permissionMode: auto', 'acceptEdits')).toMatchObject([{ severity: 'low' }]);
  });

  it('reports low severity for acceptEdits under auto', () => {
    expect(getOccurrences('permissionMode: acceptEdits', 'auto')).toMatchObject([{ severity: 'low' }]);
  });

  it('reports low severity if no verdict of the agent depends on the mode', () => {
    const files = createAgentFiles('a', 'tools: Read, Grep\npermissionMode: default');
    expect(runCheck(agentModeIgnoredCheck, files)).toMatchObject([{ severity: 'low' }]);
  });

  it('reports a mode on the agent that is the main conversation', () => {
    expect(getOccurrences('permissionMode: dontAsk', 'default', createSettingsFiles({}, { agent: 'a' }))).toMatchObject(
      [{ reasonCode: 'main-agent' }],
    );
  });

  it('fixes a misspelled key or value', () => {
    expect(getOccurrences('permission-mode: plan', 'default')).toMatchObject([{ fix: [{ text: 'permissionMode' }] }]);
    expect(getOccurrences('permissionMode: dont-ask', 'default')).toMatchObject([{ fix: [{ text: 'dontAsk' }] }]);
    expect(getOccurrences('permissionMode: readOnly', 'default')).toMatchObject([
      { severity: 'medium', fix: undefined },
    ]);
  });

  it.each([
    ['permissionMode: plan', 'default'],
    ['permissionMode: dontAsk', 'default'],
    ['permissionMode: manual', 'default'],
    ['permissionMode: acceptEdits', 'acceptEdits'],
    ['permissionMode: bypassPermissions', 'bypassPermissions'],
    ['model: default', 'auto'],
    ['', 'auto'],
  ])('does not report %j under %s', (line, start) => expect(getOccurrences(line, start)).toEqual([]));
});
