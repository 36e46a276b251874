import fc from 'fast-check';
import { expect, it } from 'vitest';
import { BASIC_CAPABILITIES } from '../../src/analysis/hazards/capabilities.ts';
import { getBuiltInHazards } from '../../src/analysis/hazards/catalog.ts';
import { runAudit } from '../../src/api/audit.ts';
import { findAgent } from '../../src/engine/agent.ts';
import { activateSkill } from '../../src/engine/compile.ts';
import { decide } from '../../src/engine/decide.ts';
import { findSkill } from '../../src/engine/matchers/named.ts';
import { MODES } from '../../src/engine/modes.ts';
import { getDelegates } from '../../src/engine/tool-sets.ts';
import { isMorePermissive } from '../../src/engine/verdict.ts';
import { formatCall, parseCall } from '../../src/syntax/call.ts';
import { buildTestPolicy, createAgentFiles, createSettingsFiles, createTestHost } from '../support/project.ts';
import { getPropertyOptions } from '../support/property-options.ts';

const COMMANDS = [
  ...['git *', 'git push:*', 'git push', 'git push --force:*', 'git stash pop:*', 'git diff *', 'git commit:*'],
  ...['rm *', 'rm -rf:*', 'rm -rf src', 'sudo *', 'curl:*', 'curl * | sh', 'bash', 'cat:*', 'cat .env', 'npx:*'],
  ...['python:*', 'ls && make', 'make', '* --force', 'cd *', 'echo a > .env', 'kubectl', 'description:*'],
];
const PATHS = ['.env', '.env*', 'src/**', '**', '*.ts', '~/.ssh/**', '//etc/**', '/src/*', '.claude/**', '$HOME/**'];
const rule = fc.oneof(
  fc.constantFrom(...COMMANDS.map((command) => `Bash(${command})`)),
  fc.constantFrom(...PATHS.flatMap((path) => [`Read(${path})`, `Edit(${path})`])),
  fc.constantFrom(
    ...['Bash', 'Read', 'Edit', 'Write', 'Write(.env)', 'WebFetch', 'WebFetch(domain:x.dev)', 'WebFetch(domain:*)'],
    ...['Agent', 'Agent(a)', 'Agent(general-purpose)', 'Skill', 'Skill(s)', 'mcp__db', 'mcp__db__get*', 'Monitor'],
  ),
);
const createRulesArbitrary = (maxLength) => fc.array(rule, { maxLength });
const blockingRules = fc.array(fc.oneof({ weight: 9, arbitrary: rule }, fc.constant('Read(!.env)')), { maxLength: 3 });

const project = fc.record({
  permissions: fc.record(
    {
      allow: createRulesArbitrary(6),
      ask: blockingRules,
      deny: blockingRules,
      defaultMode: fc.constantFrom(...MODES),
      additionalDirectories: fc.subarray(['/etc', '~']),
      blockReadsOutsideWorkingDirectories: fc.boolean(),
    },
    { requiredKeys: ['allow', 'ask', 'deny'] },
  ),
  sandboxed: fc.boolean(),
  user: fc.record({ allow: createRulesArbitrary(2), ask: blockingRules, deny: blockingRules }),
  frontmatterLines: fc.subarray([
    'tools: Read, Bash(git diff *), Agent',
    'disallowedTools: Edit',
    'permissionMode: acceptEdits',
  ]),
  allowedTools: createRulesArbitrary(2),
});

const createProjectFiles = ({ permissions, sandboxed, user, frontmatterLines, allowedTools }, changes = {}) => ({
  ...createSettingsFiles(
    { ...permissions, ...changes },
    { sandbox: { enabled: sandboxed, autoAllowBashIfSandboxed: true } },
  ),
  ...createAgentFiles('a', frontmatterLines.join('\n'), 'A read-only reviewer'),
  '~/.claude/settings.json': { permissions: user },
  '.claude/skills/s/SKILL.md': `---\nallowed-tools: ${JSON.stringify(allowedTools)}\n---\n`,
  '.mcp.json': { mcpServers: { db: { command: 'db' } } },
});

const CALLS = [
  ...[...BASIC_CAPABILITIES, ...getBuiltInHazards()].flatMap(({ calls }) => calls.slice(0, 2)),
  ...[
    ...COMMANDS.map((command) => command.replace(/:\*$/, '').replaceAll('*', 'src')),
    ...['.env', 'src/a.ts', '/etc/hosts'].flatMap((path) => [`Read(${path})`, `Write(${path})`, `cp ${path} b`]),
    ...['Monitor(git push)', 'WebFetch(https://x.dev)', 'Agent(a)', 'Skill(s)', 'mcp__db__get_a'],
  ].map(parseCall),
];

/** Describes each query whose verdicts under the two sets of `files` satisfy `relation`. */
function findVerdictDifferences(relation, ...files) {
  const policies = files.map((each) => buildTestPolicy(each));
  return ['main', 'a'].flatMap((name) =>
    MODES.flatMap((mode) =>
      CALLS.flatMap((call) => {
        const [first, second] = policies.map((policy) => decide(policy, findAgent(policy, name), mode, call).verdict);
        return relation(first, second) ? `${formatCall(call)} for ${name} in ${mode}: ${first}, ${second}` : [];
      }),
    ),
  );
}

it('an added deny rule makes no verdict more permissive, except that Grep and Glob replace a denied Bash', () => {
  const property = fc.property(project, rule, fc.nat(3), (input, added, index) => {
    const stricter = createProjectFiles(input, { deny: input.permissions.deny.toSpliced(index, 0, added) });
    const morePermissive = findVerdictDifferences(isMorePermissive, stricter, createProjectFiles(input));
    expect(morePermissive.filter((each) => added !== 'Bash' || !/^(Grep|Glob)/.test(each))).toEqual([]);
  });
  fc.assert(property, getPropertyOptions(60));
});

it('verdicts do not depend on the order of allow rules', () => {
  const property = fc.property(project, (input) => {
    const reversed = createProjectFiles(input, { allow: input.permissions.allow.toReversed() });
    expect(findVerdictDifferences((first, second) => first !== second, reversed, createProjectFiles(input))).toEqual(
      [],
    );
  });
  fc.assert(property, getPropertyOptions(60));
});

function getLaunchedAgent(policy, caller, name) {
  expect(decide(policy, caller, 'bypassPermissions', parseCall(`Agent(${name})`)).verdict).toMatch(/allow|ask/);
  return getDelegates(policy, caller).find((delegate) => delegate.name === name);
}

it('every witness replays, and each agent in its delegation chain can launch the next', () => {
  const property = fc.property(project, (input) => {
    const files = createProjectFiles(input);
    const loaded = buildTestPolicy(files);
    const { findings } = runAudit({ host: createTestHost(files), matrix: false });
    for (const { fingerprint, witness } of findings.flatMap(({ items }) => items).filter((item) => item.witness)) {
      const { tool, input, mode, verdict, via = [], skill } = witness;
      const policy = skill ? activateSkill(loaded, findSkill(loaded, skill)) : loaded;
      const [first, ...started] = [...via, witness.agent];
      const actor = started.reduce((caller, name) => getLaunchedAgent(policy, caller, name), findAgent(policy, first));
      expect(decide(policy, actor, mode, { tool, input }).verdict, fingerprint).toBe(verdict);
    }
  });
  fc.assert(property, getPropertyOptions(40));
});
