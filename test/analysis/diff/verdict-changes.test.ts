import fc from 'fast-check';
import { expect, it } from 'vitest';
import {
  evaluateMostPermissiveCall,
  evaluateMostPermissiveDelegation,
} from '../../../src/analysis/agents/delegation.ts';
import { compareRevisions } from '../../../src/analysis/diff/compare-revisions.ts';
import { findEscalationsByCause } from '../../../src/analysis/diff/escalations.ts';
import { openProject } from '../../../src/api/project.ts';
import { findAgent } from '../../../src/engine/agent.ts';
import { decide } from '../../../src/engine/decide.ts';
import { MODES } from '../../../src/engine/modes.ts';
import { isMorePermissive } from '../../../src/engine/verdict.ts';
import { parseCall } from '../../../src/syntax/call.ts';
import { createAgentFiles, createSettingsFiles, createTestHost } from '../../support/project.ts';

const capabilities = ['git push -f', 'sudo ls', 'Read(.env)', 'Read(~/.ssh/id)', 'Edit(ci.yml)'].map((id) => ({
  id,
  title: id,
  calls: [parseCall(id)],
}));

const rules = fc.subarray(['Bash(git *)', 'Bash(sudo *)', 'Read(.env)', 'Edit(*.yml)', 'Bash', 'Agent(a)'], {
  maxLength: 2,
});
const frontmatter = fc.option(
  fc.tuple(
    fc.constantFrom('', 'tools: Read', 'tools: Read, Agent', 'tools: Bash, Edit', 'disallowedTools: Bash'),
    fc.constantFrom('', '', 'permissionMode: acceptEdits', 'permissionMode: plan', 'memory: user'),
  ),
);
const parts = {
  allow: rules,
  ask: rules,
  deny: rules,
  additionalDirectories: fc.subarray(['~']),
  disableBypassPermissionsMode: fc.constantFrom(undefined, 'disable'),
  disableAutoMode: fc.constantFrom(undefined, 'disable'),
  a: frontmatter,
  b: frontmatter,
};

function createRevision({ a, b, ...permissions }) {
  const files = {
    ...createSettingsFiles(permissions),
    ...(a && createAgentFiles('a', a.join('\n'))),
    ...(b && createAgentFiles('b', b.join('\n'))),
  };
  return openProject({ host: createTestHost(files) });
}

function getVerdicts(policy, agent, mode, { calls }) {
  const direct = evaluateMostPermissiveCall(policy, agent, mode, calls).decision.verdict;
  const delegated = evaluateMostPermissiveDelegation(policy, agent, mode, calls)?.decision.verdict ?? direct;
  return { direct, transitive: isMorePermissive(delegated, direct) ? delegated : direct };
}

function findEscalationsExhaustively(base, head) {
  return head.agents.flatMap((agent) =>
    MODES.flatMap((mode) =>
      capabilities.flatMap((capability) => {
        const baseAgent = findAgent(base, agent.name);
        const [baseVerdicts, headVerdicts] = [
          getVerdicts(base, baseAgent ?? base.mainAgent, mode, capability),
          getVerdicts(head, agent, mode, capability),
        ];
        return isMorePermissive(headVerdicts.transitive, baseVerdicts.transitive) ||
          (baseAgent && isMorePermissive(headVerdicts.direct, baseVerdicts.direct))
          ? `${agent.name} ${capability.id} ${mode}`
          : [];
      }),
    ),
  );
}

it('matches an exhaustive search, with a witness that replays and a change as the cause', () => {
  const property = fc.property(fc.record(parts), fc.record(parts, { requiredKeys: [] }), (first, overrides) => {
    const [base, head] = [createRevision(first), createRevision({ ...first, ...overrides })];
    const changes = compareRevisions(base, head);
    const byCause = findEscalationsByCause(base.policy, head.policy, changes, { capabilities, modes: MODES });
    const escalations = [...byCause.values()].flat();
    const found = escalations.flatMap(({ agents, capabilities: gained, verdicts }) =>
      agents.flatMap(({ name }) =>
        gained.flatMap(({ id }) => Object.keys(verdicts).map((mode) => `${name} ${id} ${mode}`)),
      ),
    );
    expect(new Set(found)).toEqual(new Set(findEscalationsExhaustively(base.policy, head.policy)));
    for (const [cause] of byCause) expect(changes).toContain(cause);
    for (const { witness } of escalations) {
      expect(decide(head.policy, witness.agent, witness.mode, witness.call).verdict).toBe(witness.decision.verdict);
    }
  });
  fc.assert(property, { seed: 11, numRuns: 150 });
});
