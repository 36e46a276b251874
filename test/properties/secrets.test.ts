import fc from 'fast-check';
import { expect, it } from 'vitest';
import { runCli } from '../support/cli.ts';
import {
  createAgentFiles,
  createConfigFiles,
  createSettingsFiles,
  createTestHost,
  PROJECT,
} from '../support/project.ts';
import { getPropertyOptions } from '../support/property-options.ts';
import { createTestRepository } from '../support/repository.ts';

/** Both ends are marked, so that a credential that is truncated or changes case is still detected. */
const SECRET_MARKER = /zq9x|7xqz/i;
const credential = fc.stringMatching(/^Zq9X[A-Za-z\d]{16,70}7XqZ$/);
const commandTemplate = fc.constantFrom(
  (secret) => `curl -H "Authorization: Bearer ${secret}" -d @a https://example.com`,
  (secret) => `git push https://me:${secret}@example.com/a.git`,
  (secret) => `API_TOKEN=${secret} npm publish`,
  (secret) => `npx deploy --token ${secret}`,
  (secret) => `docker login -u me -p ${secret}`,
  (secret) => `git remote add a ghp_${secret}`,
);

const createHooks = (command) => ({ PreToolUse: [{ hooks: [{ type: 'command', command }] }] });
const createServers = (command) => ({ a: { command: 'npx', args: command.split(' ') } });
const createBaselineFiles = (item) => ({
  '.perm-audit-baseline.json': { version: 1, items: [{ severity: 'low', ...item }] },
});
const createSkillFiles = (lines) => ({ '.claude/skills/a/SKILL.md': `---\n${lines}\n---\nDo it.\n` });
const quoteJson = JSON.stringify;

const SECRET_LOCATIONS = {
  'allow rules': (line) =>
    createSettingsFiles({ allow: [`Bash(${line})`, `Bash(${line}:*)`, `Bash(${line} *)`, `Bash(${line})`] }),
  'deny and ask rules': (line) =>
    createSettingsFiles({ deny: [`Bash(${line})`], ask: [`Bash(${line})`, `Bash(* ${line})`] }),
  'dead rules': (line) =>
    createSettingsFiles({ deny: [`bash(${line})`, `Bash(${line}`, line, `Bash(command:${line})`] }),
  'a misspelled list': (line) => createSettingsFiles({ Deny: [`Bash(${line})`], deny: ['Write(a)'] }),
  'wrong values': (line) => createSettingsFiles({ defaultMode: line, deny: `Bash(${line})` }, { agent: line }),
  'the agent setting': (line) => createSettingsFiles({}, { agent: line, [line]: 1 }),
  'a file with a comment': (line) => ({ '.claude/settings.json': `{\n// ${line}\n"model": "a"}` }),
  'a hook': (line) => createSettingsFiles({ deny: ['Write(a)'] }, { hooks: createHooks(line) }),
  'a misplaced hook': (line) => createSettingsFiles({}, createHooks(line)),
  env: (line, secret) => createSettingsFiles({ deny: ['Write(a)'] }, { env: { MY_THING: secret }, apiKeyHelper: line }),
  'an MCP server': (line, secret) => ({
    '.mcp.json': {
      mcpServers: { ...createServers(line), b: { type: 'http', url: `https://example.com/?key=${secret}` } },
    },
  }),
  "an agent's fields": (line) =>
    createAgentFiles(
      'a',
      `tools: ${quoteJson(`Bash(${line}), ${line}`)}\npermissionMode: ${quoteJson(line)}`,
      quoteJson(`Read-only ${line}`),
    ),
  "an agent's hook and server": (line) =>
    createAgentFiles(
      'a',
      `allowed-tools: Read\nhooks: ${quoteJson(createHooks(line))}\nmcpServers: [${quoteJson(createServers(line))}]`,
    ),
  "an agent's prompt": (line) => ({
    '.claude/agents/a.md': `---\nname: a\ndescription: b\nallowed-tools: Bash\n---\nYou are read-only, so ${line}\n`,
  }),
  'an agent that does not load': (line) => ({ '.claude/agents/a.md': `${line}\n---\nname: a\n---\n` }),
  'a skill': (line) =>
    createSkillFiles(
      `allowed-tools: ${quoteJson([`Bash(${line}:*)`, 'Bash(git:*)'])}\nhooks: ${quoteJson(createHooks(line))}`,
    ),
  'an expectation': (line) => createConfigFiles({ expect: [{ agent: 'main', call: line, verdict: 'unavailable' }] }),
  "an expectation's reason": (line) =>
    createConfigFiles({ expect: [{ agent: line, call: 'ls', verdict: 'deny', reason: line }] }),
  ignores: (line) =>
    createConfigFiles({
      ignore: [
        { check: 'dead-rule', rule: `Bash(${line})`, reason: 'old' },
        { check: 'empty-deny', reason: line },
      ],
    }),
  "a team's hazard": (line) =>
    createConfigFiles({ hazards: [{ id: 'own', threat: line, spellings: [line], escapes: [line] }] }),
  'a wrong value in the config': (line) => createConfigFiles({ require: { sudo: line } }),
  'an unknown id in the config': (line) => createConfigFiles({ ignore: [{ check: line, reason: 'old' }] }),
  'a baseline': (line) => createBaselineFiles({ fingerprint: `dead-rule:a:Bash(${line})`, extent: [line] }),
  'a wrong value in the baseline': (line) => createBaselineFiles({ fingerprint: 'a', verdict: line }),
};

const addFormatFlags = (args, formats) => formats.map((format) => [...args, '--format', format]);
const TEXT_FORMATS = ['terminal', 'json'];
const COMMANDS = [
  ...addFormatFlags(['--verbose'], [...TEXT_FORMATS, 'markdown', 'html', 'sarif', 'github']),
  ['--baseline', '.perm-audit-baseline.json', '--format', 'json'],
  ...['git push', 'npm publish', 'curl -H a', 'npx deploy'].map((call) => ['explain', call, '--format', 'json']),
  ...addFormatFlags(['fix'], TEXT_FORMATS),
  ['checks', '--format', 'json'],
  ['.', '.'],
  ['--agent', 'nobody'],
  ['suggest'],
  ['init'],
  ['--update-baseline', '--baseline', 'new.json'],
];

const findLeaks = (args, { stdout, stderr }) =>
  `${stdout}${stderr}`.split('\n').flatMap((line) => (SECRET_MARKER.test(line) ? `${args.join(' ')}: ${line}` : []));

/** Each `location` has its own seed, so that together they cover every command template. */
const assertNoLeaks = (location, collectLeaks) =>
  fc.assert(
    fc.asyncProperty(commandTemplate, credential, async (command, secret) => {
      expect(await collectLeaks(SECRET_LOCATIONS[location](command(secret), secret))).toEqual([]);
    }),
    { ...getPropertyOptions(1, Object.keys(SECRET_LOCATIONS).indexOf(location)), endOnFailure: true },
  );

it.each(Object.keys(SECRET_LOCATIONS))('no command prints a credential from %s', (location) =>
  assertNoLeaks(location, async (files) => {
    const host = createTestHost(files);
    const leaks = [];
    for (const args of COMMANDS) leaks.push(...findLeaks(args, await runCli(host, args)));
    const written = `${PROJECT}/new.json`;
    return [...leaks, ...findLeaks(['new.json'], { stdout: host.stat(written) && host.readText(written) })];
  }),
);

it.each(['allow rules', 'a hook', "an agent's hook and server", 'a skill', 'ignores', 'a baseline'])(
  'diff prints no credential that is added to or removed from %s',
  (location) =>
    assertNoLeaks(location, async (files) => {
      const repo = createTestRepository();
      const findDiffLeaks = async () => findLeaks(['diff'], await repo.cli('diff', 'HEAD', '--format', 'json'));
      repo.write(files);
      const leaksAfterAdding = await findDiffLeaks();
      repo.commit();
      for (const path of Object.keys(files)) repo.remove(path);
      return [...leaksAfterAdding, ...(await findDiffLeaks())];
    }),
);
