import fc from 'fast-check';
import { expect, it } from 'vitest';
import { evaluateCall } from '../../src/analysis/agents/delegation.ts';
import { analyzeDiff } from '../../src/analysis/diff/analyze-diff.ts';
import { openProject } from '../../src/api/project.ts';
import { findAgent } from '../../src/engine/agent.ts';
import { MODES } from '../../src/engine/modes.ts';
import { isMorePermissive } from '../../src/engine/verdict.ts';
import { formatCall, parseCall } from '../../src/syntax/call.ts';
import { createAgentFiles, createSettingsFiles, createTestHost } from '../support/project.ts';

const COMMANDS = [
  'acme',
  'acme sync',
  'acme sync all',
  'git push',
  'git push origin',
  'npm test',
  'cat notes.txt',
  'rm -r out',
];
const PATHS = [
  'notes.txt',
  'notes.csv',
  'data/notes.txt',
  'data/a/b.csv',
  'etc/app.yaml',
  '~/notes.txt',
  '/etc/app.yaml',
];
const GLOBS = [
  'notes*',
  '*.csv',
  'data/**',
  '/etc/*.yaml',
  '//etc/**',
  '~/**',
  '!notes.txt',
  '!*.csv',
  '!data/a/**',
  'notes.[ct]*',
];
const RULES = [
  ...COMMANDS.flatMap((command) => ['', ' *', ':*', '*'].map((suffix) => `Bash(${command}${suffix})`)),
  ...GLOBS.flatMap((glob) => [`Read(${glob})`, `Edit(${glob})`, `Read(${glob})`]),
  ...[
    'Bash',
    'Bash(* all)',
    'Read',
    'Edit',
    'Write',
    'WebFetch',
    'WebFetch(domain:*.example)',
    'WebFetch(domain:a.example)',
    'mcp__db',
    'mcp__db__drop',
    'Agent(Explore)',
  ],
];
const CALLS = [
  ...COMMANDS.flatMap((command) => [command, `${command} all`, `${command} && ls`]).map(
    (command) => `Bash(${command})`,
  ),
  ...PATHS.flatMap((path) => [`Read(${path})`, `Write(${path})`, `Bash(cat ${path})`]),
  ...[
    'WebFetch(https://a.example/)',
    'WebFetch(https://b.example/)',
    'mcp__db__drop',
    'mcp__db__list',
    'Agent(Explore)',
  ],
].map((text) => parseCall(text));

const ruleList = fc.array(fc.constantFrom(...RULES), { maxLength: 4 });
const FIELDS = {
  allow: ruleList,
  ask: ruleList,
  deny: ruleList,
  additionalDirectories: fc.subarray(['~', '/etc']),
  disableBypassPermissionsMode: fc.constantFrom(undefined, 'disable'),
  disableAutoMode: fc.constantFrom(undefined, 'disable'),
  blockReadsOutsideWorkingDirectories: fc.boolean(),
  sandbox: fc.record({
    enabled: fc.boolean(),
    autoAllowBashIfSandboxed: fc.boolean(),
    excludedCommands: fc.subarray(['acme *']),
  }),
  agent: fc.constantFrom(
    '',
    'tools: Read',
    'tools: Read, Write',
    'tools: Read, mcp__db',
    'disallowedTools: Bash',
    'permissionMode: acceptEdits',
    'permissionMode: plan',
  ),
};

/** The head differs in one field, so that no other widening can hide a missed one. */
const settingsPair = fc
  .record(FIELDS)
  .chain((base) =>
    fc
      .oneof(
        ...Object.entries(FIELDS).map(([key, value]) => value.map((next) => ({ [key]: next }))),
        ...['allow', 'ask', 'deny'].flatMap((list) => [
          fc.shuffledSubarray(base[list]).map((rules) => ({ [list]: rules })),
          fc.constantFrom(...RULES).map((rule) => ({ [list]: [...base[list], rule] })),
        ]),
      )
      .map((change) => [base, { ...base, ...change }]),
  );

const openTestProject = ({ sandbox, agent, ...permissions }) =>
  openProject({
    host: createTestHost({
      ...createSettingsFiles(permissions, { sandbox }),
      ...createAgentFiles('worker', agent),
      '.mcp.json': { mcpServers: { db: { command: 'db-server' } } },
    }),
  });

const getVerdict = ({ policy }, name, mode, call) =>
  evaluateCall(policy, findAgent(policy, name), mode, call).decision.verdict;

it('reports a widening whenever a verdict is more permissive, and every witness replays', { timeout: 600_000 }, () => {
  const property = fc.property(settingsPair, (pair) => {
    const [base, head] = pair.map(openTestProject);
    // Without hazards, only the calls generated from the changes can show a widening.
    const { widenings } = analyzeDiff({ ...base, hazards: [] }, { ...head, hazards: [] }, {});
    const loosened = ['main', 'worker'].flatMap((name) =>
      MODES.flatMap((mode) =>
        CALLS.filter((call) =>
          isMorePermissive(getVerdict(head, name, mode, call), getVerdict(base, name, mode, call)),
        ).map((call) => `${name} ${mode} ${formatCall(call)}`),
      ),
    );
    if (widenings.length === 0) expect(loosened).toEqual([]);
    for (const { witness, baseVerdict, baseMode } of widenings.flatMap(({ escalations }) => escalations)) {
      const { agent, mode, call, decision } = witness;
      expect([getVerdict(base, agent.name, baseMode ?? mode, call), getVerdict(head, agent.name, mode, call)]).toEqual([
        baseVerdict,
        decision.verdict,
      ]);
      expect(isMorePermissive(decision.verdict, baseVerdict)).toBe(true);
    }
  });
  fc.assert(property, { seed: 11, numRuns: Number(process.env.FUZZ_RUNS ?? 300) });
});
