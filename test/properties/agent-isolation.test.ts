import fc from 'fast-check';
import { expect, it } from 'vitest';
import { getEffectivePermission, getToolPermissions } from '../../src/analysis/agents/effective-permissions.ts';
import { runAudit } from '../../src/api/audit.ts';
import { runExplain } from '../../src/api/explain.ts';
import { findAgent } from '../../src/engine/agent.ts';
import { decide } from '../../src/engine/decide.ts';
import { MODES } from '../../src/engine/modes.ts';
import { parseCall } from '../../src/syntax/call.ts';
import { buildTestPolicy, createAgentFiles, createSettingsFiles, createTestHost } from '../support/project.ts';
import { getPropertyOptions } from '../support/property-options.ts';

const NAMES = ['a', 'b', 'c'];
const CALLS = ['git push', 'Read(a.ts)', 'Write(a.ts)', 'Grep', 'CronList', 'mcp__db__get', 'mcp__db__put'].map(
  parseCall,
);

/** Includes values that are equal once converted to a string or joined. */
const toolList = fc.constantFrom(
  ...['undefined', '[]', '[""]', 'Read', 'Read, Edit', 'Edit', 'Bash, Agent', '"*"', 'mcp__db', 'mcp__db__get'],
  ...['["Read\\tBash"]', '[Read, Bash]', '["Bash(a", "Edit)"]', '["Bash(a,Edit)"]'],
);
const frontmatter = fc.record(
  {
    tools: toolList,
    disallowedTools: toolList,
    memory: fc.constantFrom('project', 'undefined'),
    permissionMode: fc.constantFrom('plan', 'acceptEdits', 'dontAsk', 'undefined'),
    mcpServers: fc.constantFrom('[db]', '[undefined]'),
  },
  { requiredKeys: [] },
);
const frontmatters = fc.tuple(frontmatter, frontmatter, frontmatter);

const SHARED_FILES = {
  ...createSettingsFiles({ defaultMode: 'plan', disableBypassPermissionsMode: 'disable', ask: ['mcp__db__put'] }),
  '.mcp.json': { mcpServers: { db: { command: 'db' } } },
};

function createFiles(fields, names = NAMES) {
  const formatFields = (name) => Object.entries(fields[NAMES.indexOf(name)]).map((entry) => entry.join(': '));
  return Object.assign({}, SHARED_FILES, ...names.map((name) => createAgentFiles(name, formatFields(name).join('\n'))));
}

const QUERIES = NAMES.flatMap((name) => MODES.flatMap((mode) => CALLS.map((call) => ({ name, mode, call }))));

it('`tools: undefined` in one agent leaves an unrestricted agent its tools', () => {
  const policy = buildTestPolicy({ ...createAgentFiles('a', 'tools: undefined'), ...createAgentFiles('b') });
  const verdicts = ['a', 'b'].map((name) => decide(policy, findAgent(policy, name), 'default', CALLS[0]).verdict);
  expect(verdicts).toEqual(['unavailable', 'ask']);
});

it("an agent's own verdicts depend neither on other agents' files nor on query order", () => {
  const orders = fc.shuffledSubarray(QUERIES, { minLength: QUERIES.length });
  const property = fc.property(frontmatters, orders, (fields, queries) => {
    const combined = buildTestPolicy(createFiles(fields));
    const isolated = Object.fromEntries(NAMES.map((name) => [name, buildTestPolicy(createFiles(fields, [name]))]));
    const getVerdict = (policy, { name, mode, call }) => decide(policy, findAgent(policy, name), mode, call).verdict;
    const expected = new Map(QUERIES.map((query) => [query, getVerdict(isolated[query.name], query)]));
    expect(queries.map((query) => getVerdict(combined, query))).toEqual(queries.map((query) => expected.get(query)));
  });
  fc.assert(property, getPropertyOptions(200));
});

it('the matrix and `explain` give each agent the results that it has in isolation', () => {
  function getResults(files, name) {
    const { agents, surfaces, cells } = runAudit({ host: createTestHost(files) });
    const columns = Object.values(surfaces[agents.find((each) => each.name === name).surface] ?? {});
    const { answers } = runExplain('Edit(a.ts)', { host: createTestHost(files), mode: 'default' });
    const { verdict, reason } = answers.find((answer) => answer.agents.includes(name));
    return [verdict, reason, columns.map((column) => [column.tools, column.cells.map((id) => cells[id].verdict)])];
  }
  const property = fc.property(frontmatters, (fields) => {
    expect(getResults(createFiles(fields), 'c')).toEqual(getResults(createFiles(fields, ['c']), 'c'));
  });
  fc.assert(property, {
    ...getPropertyOptions(15),
    examples: [[[{ tools: 'Read' }, {}, { tools: 'Read, Edit', disallowedTools: 'Edit' }]]],
  });
});

it("`diff` does not reuse a row between an agent's own plan mode and an inherited one", () => {
  const policy = buildTestPolicy(createFiles([{ permissionMode: 'plan' }, {}, {}]));
  const calls = [CALLS[0]];
  for (const { name, mode } of QUERIES) {
    const subagent = findAgent(policy, name);
    const expected = getEffectivePermission(policy, subagent, mode, calls[0]).direct.decision.verdict;
    expect(getToolPermissions(policy, subagent, mode, calls).permissions[0].direct.decision.verdict).toBe(expected);
  }
});

it('delegation reaches a tool that only a nested agent has', () => {
  const host = createTestHost({
    ...createAgentFiles('lead', 'tools: Agent'),
    ...createSettingsFiles({}, { agent: 'lead' }),
  });
  const [answer] = runExplain('CronList', { host, agent: 'main', mode: 'default' }).answers;
  expect(answer).toMatchObject({ verdict: 'unavailable', delegated: { verdict: 'allow' } });
});
