import { readdirSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { compilePolicy, defineRuleIndependentQuery, derivePolicy } from '../../src/engine/compile.ts';
import { decide } from '../../src/engine/decide.ts';
import { createRule } from '../../src/engine/rule.ts';
import { loadWorkspace } from '../../src/resolve/load.ts';
import { resolvePolicyData } from '../../src/resolve/policy.ts';
import { parseCall } from '../../src/syntax/call.ts';
import { createRecordingHost, RECORDINGS_DIRECTORY, readRecordings } from '../conformance/replay.ts';
import { buildTestPolicy, createAgentFiles, createSettingsFiles, createTestHost } from '../support/project.ts';

const cloneThroughJson = (value) => JSON.parse(JSON.stringify(value));
const getVerdict = (policy, call) => decide(policy, policy.mainAgent, 'default', parseCall(call)).verdict;

describe('PolicyData', () => {
  it('contains only JSON values', () => {
    const host = createTestHost({
      ...createSettingsFiles(
        { allow: ['Bash(git * -v)', 'Read(src/**)', 'Bash('], deny: ['Read(!a)'], defaultMode: 'auto' },
        { agent: 'a', sandbox: { enabled: true } },
      ),
      ...createAgentFiles('a', 'tools: Read, Bash\npermissionMode: plan'),
      '.claude/skills/s/SKILL.md': '---\nallowed-tools: Bash(make *)\n---\n',
      '.mcp.json': { mcpServers: { db: { command: 'db' } } },
    });
    const data = resolvePolicyData(loadWorkspace(host));
    expect(cloneThroughJson(data)).toEqual(data);
  });

  it.each(readdirSync(RECORDINGS_DIRECTORY))('gives the same verdicts after a JSON round trip, on %s', (file) => {
    for (const recording of readRecordings(new URL(file, RECORDINGS_DIRECTORY))) {
      const { id, mode = 'default', calls = [] } = recording;
      if (calls.length === 0) continue;
      const workspace = loadWorkspace(createRecordingHost(recording));
      const data = resolvePolicyData(workspace);
      const [expected, actual] = [data, cloneThroughJson(data)].map((each) => {
        const policy = compilePolicy(each, { realPath: workspace.environment.realPath });
        const agent = policy.agents.find(({ name }) => name === recording.agent) ?? policy.mainAgent;
        return calls.map((call) => decide(policy, agent, mode, call).verdict);
      });
      expect(actual, id).toEqual(expected);
    }
  });
});

describe('CompiledPolicy', () => {
  it('bounds its caches, and gives the same verdicts after eviction', () => {
    const policy = buildTestPolicy(createSettingsFiles({ deny: ['Bash(make 0)'] }));
    const verdicts = Array.from({ length: 6000 }, (_, index) => getVerdict(policy, `make ${index}`));
    expect(policy.calls.size).toBeLessThanOrEqual(5000);
    expect(policy.parseCache.commandLines.size).toBeLessThanOrEqual(5000);
    expect([verdicts[0], verdicts.at(-1), getVerdict(policy, 'make 0')]).toEqual(['deny', 'ask', 'deny']);
  });

  it('shares a rule-independent result only with policies that differ in their rules alone', () => {
    const policy = buildTestPolicy({});
    const getResult = defineRuleIndependentQuery(() => ({}));
    const changes = [{ deny: [createRule('Bash', 'deny')] }, { cwd: '/other' }, { workingDirectories: ['/other'] }];
    const isShared = changes.map((each) => getResult(derivePolicy(policy, each)) === getResult(policy));
    expect(isShared).toEqual([true, false, false]);
  });

  it('shares no cached decision with a derived policy', () => {
    const policy = buildTestPolicy(createSettingsFiles({ allow: ['Bash(make *)'] }));
    const call = parseCall('make a');
    const derived = derivePolicy(policy, { deny: [createRule('Bash(make *)', 'deny')] });
    const verdicts = [policy, derived, policy].map((each) => decide(each, each.mainAgent, 'default', call).verdict);
    expect(verdicts).toEqual(['allow', 'deny', 'allow']);
  });
});
