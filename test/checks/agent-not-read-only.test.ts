import { describe, expect, it } from 'vitest';
import { agentNotReadOnlyCheck } from '../../src/checks/agent-not-read-only.ts';
import { runCheck } from '../support/checks.ts';
import { createAgentFiles, createSettingsFiles } from '../support/project.ts';

const getOccurrences = (lines, extraFiles = {}) =>
  runCheck(agentNotReadOnlyCheck, { ...createAgentFiles('a', lines, 'Read-only reviewer'), ...extraFiles });

describe('agent-not-read-only', () => {
  it.each([
    ['tools: Read, Edit', 'tool', { call: { tool: 'Edit' }, mode: 'acceptEdits', decision: { verdict: 'allow' } }],
    ['tools: Read, Bash(git diff *)', 'shell', { call: { tool: 'Bash' }, decision: { verdict: 'allow' } }],
    ['tools: Read, Monitor', 'shell', { call: { tool: 'Monitor' } }],
    ['tools: Read\nmemory: project', 'memory', { call: { tool: 'Write' } }],
    ['tools: Read, Task', 'delegation', { agent: { name: 'general-purpose' }, via: [{ name: 'a' }] }],
  ])('reports that %j writes by the method %s', (lines, id, witness) => {
    expect(getOccurrences(lines)).toMatchObject([{ severity: 'medium', methods: [{ id }], witness }]);
  });

  it('lists every write method in `affectedValues`', () => {
    expect(getOccurrences('disallowedTools: Write, Edit')).toMatchObject([
      {
        claim: { field: 'description', text: 'Read-only' },
        methods: [{ names: ['NotebookEdit'] }, { names: ['Bash'] }, { names: ['general-purpose'] }],
        affectedValues: ['tool', 'shell', 'delegation'],
        witness: { call: { tool: 'Bash' } },
      },
    ]);
  });

  it('prefers a witness that an allow rule approves in default mode', () => {
    expect(getOccurrences('tools: Bash', createSettingsFiles({ allow: ['Bash(git stash:*)'] }))[0]).toMatchObject({
      call: 'git stash',
      mode: 'default',
      verdict: 'allow',
    });
  });

  it('reports an agent when rules deny only some writes', () => {
    const deny = ['Edit(**)', 'Bash(git *)', 'Bash(rm *)', 'Bash(./*)'];
    expect(getOccurrences('tools: Bash', createSettingsFiles({ deny }))).toHaveLength(1);
    expect(getOccurrences('tools: Write', createSettingsFiles({ deny: ['Edit(*.txt)'] }))).toHaveLength(1);
  });

  it('reports an agent that runs in a worktree', () => {
    expect(getOccurrences('tools: Bash\nisolation: worktree')[0].usesWorktree).toBe(true);
  });

  it('derives the advice from the `tools` and `memory` of the agent', () => {
    expect(getOccurrences('tools: Read, WebFetch, Bash')[0].remedy).toBe('Write `tools: Read, Grep, Glob, WebFetch`.');
    expect(getOccurrences('tools: Read\nmemory: user')[0]).toMatchObject({
      spanText: 'user',
      remedy: 'Remove `memory`, or add `disallowedTools: Write, Edit`.',
    });
  });

  it.each([
    'tools: Read, Grep, Glob, WebFetch',
    'tools: Read\nmemory: project\ndisallowedTools: Write, Edit',
    'disallowedTools: Write, Edit, NotebookEdit, Bash, Agent',
  ])('does not report %j', (lines) => expect(getOccurrences(lines)).toEqual([]));

  it('does not report an agent whose write tools are denied', () => {
    expect(getOccurrences('tools: Read, Bash, Edit', createSettingsFiles({ deny: ['Bash', 'Edit(//**)'] }))).toEqual(
      [],
    );
  });

  it('does not report an agent that makes no claim', () => {
    expect(runCheck(agentNotReadOnlyCheck, createAgentFiles('reviewer', 'tools: Bash', 'Reviews code'))).toEqual([]);
  });
});
