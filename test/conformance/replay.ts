import { readFileSync } from 'node:fs';
import { activateSkill } from '../../src/engine/compile.ts';
import { decide } from '../../src/engine/decide.ts';
import { findSkill } from '../../src/engine/matchers/named.ts';
import { getAgentToolSet, getDelegates, hasTool } from '../../src/engine/tool-sets.ts';
import { loadWorkspace } from '../../src/resolve/load.ts';
import { resolvePolicy } from '../../src/resolve/policy.ts';
import { createTestHost, PROJECT } from '../support/project.ts';

export const RECORDINGS_DIRECTORY = new URL('../recordings/', import.meta.url);

/** The tools of the recorder's mock MCP server. */
const MCP_TOOLS = ['create_item', 'delete_item', 'get_item', 'list_items'];

export const readRecordings = (path) =>
  readFileSync(path, 'utf8')
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

export const createRecordingHost = ({ files, links, env, cwd = PROJECT }) =>
  createTestHost({ ...files, [`${cwd}/.keep`]: '' }, { cwd, links, env });

const quoteArgument = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

function buildRecordingPolicy(recording) {
  const { mode, mainAgent, args = [], trusted, promptTool } = recording;
  const allArgs = [...(mode ? ['--permission-mode', mode] : []), ...(mainAgent ? ['--agent', mainAgent] : []), ...args];
  const options = {
    untrusted: trusted === false,
    claudeArgs: allArgs.map(quoteArgument).join(' '),
    run: { isUnattended: promptTool === false },
  };
  return resolvePolicy(loadWorkspace(createRecordingHost(recording), options));
}

const formatSortedNames = (names) => names?.toSorted().join(' ') ?? 'no launch';

function listAgentTools(policy, agent) {
  if (!agent || !getAgentToolSet(policy, agent).launches) return undefined;
  const toolNames = [...getAgentToolSet(policy, agent).tools].flatMap((tool) =>
    tool.startsWith('mcp__') ? MCP_TOOLS.map((name) => tool.replace(/__(?:(?!__).)*$/, `__${name}`)) : [tool],
  );
  return [...new Set(toolNames)].filter((tool) => hasTool(policy, agent, tool));
}

/** Yields each value that `recording` observed, with the engine's value: `{ subject, recorded, actual }`. */
export function* compareRecording(recording) {
  const { observed, calls = [] } = recording;
  if (!observed.startMode) return;
  let policy = buildRecordingPolicy(recording);
  const mode = observed.startMode;
  const compare = (subject, recorded, actual) => ({ subject, recorded, actual });

  yield compare('start mode', observed.startMode, policy.startMode.headless);
  if (observed.tools)
    yield compare(
      'tools',
      formatSortedNames(observed.tools),
      formatSortedNames(listAgentTools(policy, policy.mainAgent)),
    );

  if (observed.agents)
    yield compare(
      'agents',
      formatSortedNames(observed.agents),
      formatSortedNames(policy.agents.slice(1).map(({ name }) => name)),
    );

  const name = recording.agent;
  const agent = name ? getDelegates(policy, policy.mainAgent).find((each) => each.name === name) : policy.mainAgent;
  if (name)
    yield compare(
      `tools of ${name}`,
      formatSortedNames(observed.agentTools),
      formatSortedNames(listAgentTools(policy, agent)),
    );

  for (const { tool, input, verdict } of calls) {
    if (verdict === 'invalid' || verdict === 'unrecorded') continue;
    const actual = agent ? decide(policy, agent, mode, { tool, input }).verdict : 'unavailable';
    if (input.prompt === 'RUN-NESTED') {
      // The recorder stores `allow` for every Agent call, so only `nestedTools` shows whether the agent launched.
      const nested =
        actual === 'allow' && getDelegates(policy, agent).find((each) => each.name === input.subagent_type);
      yield compare(
        'nested tools',
        formatSortedNames(observed.nestedTools),
        formatSortedNames(listAgentTools(policy, nested)),
      );
      continue;
    }
    yield compare(`${tool} ${JSON.stringify(input.command ?? input.file_path ?? input.url ?? input)}`, verdict, actual);
    const skill = tool === 'Skill' && verdict === 'allow' && findSkill(policy, input.skill);
    if (skill) policy = activateSkill(policy, skill);
  }
}
