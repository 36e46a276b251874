import { expect, it } from 'vitest';
import {
  evaluateMostPermissiveCall,
  evaluateMostPermissiveDelegation,
} from '../../../src/analysis/agents/delegation.ts';
import { findAgent } from '../../../src/engine/agent.ts';
import { parseCall } from '../../../src/syntax/call.ts';
import { buildTestPolicy, createAgentFiles, createSettingsFiles } from '../../support/project.ts';

const WRITE_CALLS = [parseCall('Write(a.ts)')];

function evaluateDelegation(files, name, mode) {
  const policy = buildTestPolicy(files);
  const evaluation = evaluateMostPermissiveDelegation(policy, findAgent(policy, name), mode, WRITE_CALLS);
  return (
    evaluation && [
      [...evaluation.via, evaluation.agent].map((each) => each.name).join(' > '),
      evaluation.decision.verdict,
    ]
  );
}

it('selects the most permissive call', () => {
  const policy = buildTestPolicy(createSettingsFiles({ deny: ['Read(a)'], ask: ['Read(b)'] }));
  const calls = ['Read(a)', 'Read(b)'].map(parseCall);
  expect(evaluateMostPermissiveCall(policy, policy.mainAgent, 'default', calls).call).toBe(calls[1]);
});

it('finds no delegation for an agent without the Agent tool', () => {
  expect(evaluateDelegation(createAgentFiles('lead', 'tools: Read'), 'lead', 'acceptEdits')).toBeUndefined();
});

it('ignores the names in the Agent(...) entry of a subagent', () => {
  expect(evaluateDelegation(createAgentFiles('lead', 'tools: Agent(Explore)'), 'lead', 'acceptEdits')).toEqual([
    'lead > general-purpose',
    'allow',
  ]);
});

it('does not delegate to a denied agent', () => {
  const files = {
    ...createAgentFiles('lead', 'tools: Agent'),
    ...createSettingsFiles({ deny: ['Agent(general-purpose)', 'Agent(claude)'] }),
  };
  expect(evaluateDelegation(files, 'lead', 'acceptEdits')).toBeUndefined();
});

it('inherits the mode along a delegation chain', () => {
  const files = {
    ...createAgentFiles('lead', 'tools: Agent'),
    ...createAgentFiles('eager', 'tools: Agent\npermissionMode: acceptEdits'),
  };
  expect(evaluateDelegation(files, 'lead', 'dontAsk')).toEqual(['lead > eager > general-purpose', 'allow']);
});

it("applies the names in the main conversation's Agent(...) entry", () => {
  const files = { ...createAgentFiles('lead', 'tools: Agent(Explore)'), ...createSettingsFiles({}, { agent: 'lead' }) };
  expect(evaluateDelegation(files, 'main', 'acceptEdits')).toBeUndefined();
});
