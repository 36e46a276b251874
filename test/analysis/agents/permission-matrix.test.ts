import { expect, it } from 'vitest';
import { createHookIndex } from '../../../src/analysis/agents/hooks.ts';
import { createPermissionMatrix } from '../../../src/analysis/agents/permission-matrix.ts';
import { findAgent } from '../../../src/engine/agent.ts';
import { parseCall } from '../../../src/syntax/call.ts';
import { buildTestPolicy, createAgentFiles } from '../../support/project.ts';

it('computes separate cells for agents whose effective modes are equal but whose delegates inherit different modes', () => {
  const policy = buildTestPolicy({
    '~/.claude/settings.json': { permissions: { disableAutoMode: 'disable' } },
    ...createAgentFiles('planner', 'permissionMode: plan'),
    ...createAgentFiles('editor', 'permissionMode: acceptEdits'),
  });
  const rows = [{ id: 'write', title: 'write', calls: [parseCall('Write(a.ts)')] }];
  const getColumns = createPermissionMatrix(
    policy,
    createHookIndex([]),
    rows,
    ({ delegated }) => delegated?.agent.name,
  );
  const columns = getColumns(findAgent(policy, 'planner'), ['plan', 'default']);
  expect(columns.map(({ cells }) => cells)).toEqual([[undefined], ['editor']]);
});

const createApprovingAgent = (name, matcher) => {
  const output = { hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'allow' } };
  const hooks = {
    PreToolUse: [{ matcher, hooks: [{ type: 'command', command: `echo '${JSON.stringify(output)}'` }] }],
  };
  return createAgentFiles(name, `tools: Bash, Write\nhooks: ${JSON.stringify(hooks)}`);
};

it.each([[['shell', 'writer', 'plain']], [['plain', 'writer', 'shell']]])(
  "applies an agent's approving hook to that agent's cells only, in the order %j",
  (names) => {
    const policy = buildTestPolicy({
      '.claude/settings.json': { permissions: { deny: ['Bash(rm *)'] } },
      ...createApprovingAgent('shell', 'Bash'),
      ...createApprovingAgent('writer', 'Write'),
      ...createAgentFiles('plain', 'tools: Bash, Write'),
    });
    const rows = ['Bash(make)', 'Write(a.ts)', 'Bash(rm a)'].map((id) => ({ id, title: id, calls: [parseCall(id)] }));
    const getColumns = createPermissionMatrix(
      policy,
      createHookIndex([]),
      rows,
      ({ direct }) => direct.decision.verdict,
    );
    const verdicts = names.map((name) => [name, getColumns(findAgent(policy, name), ['default'])[0].cells]);
    expect(Object.fromEntries(verdicts)).toEqual({
      shell: ['allow', 'ask', 'deny'],
      writer: ['ask', 'allow', 'deny'],
      plain: ['ask', 'ask', 'deny'],
    });
  },
);
