import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { runAudit } from '../../src/api/audit.ts';
import { runFix } from '../../src/api/fix.ts';
import { runUsage } from '../../src/api/usage.ts';
import { renderDocumentMarkdown, renderDocumentTerminal } from '../../src/report/documents/render.ts';
import { buildUsageDocument } from '../../src/report/documents/usage.ts';
import { renderDocumentHtml } from '../../src/report/html/document.ts';
import { AuditError } from '../../src/util/error.ts';
import { createTestHost, PROJECT } from '../support/project.ts';

const DIRECTORY = '~/.claude/projects/-home-dev-app';
const LOCAL = '.claude/settings.local.json';
const toLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');

/** Transcripts of the recorder, without the records and fields that no test needs. */
const RECORDINGS = Object.fromEntries(
  readFileSync(new URL('../fixtures/transcripts.jsonl', import.meta.url), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .map((recording) => [recording.id, recording]),
);

function createRecordedHost(id, otherFiles = {}) {
  const { files, transcripts } = RECORDINGS[id];
  const texts = Object.entries(transcripts).map(([path, records]) => [path, toLines(records)]);
  return createTestHost({ ...files, ...Object.fromEntries(texts), ...otherFiles });
}

const [PROMPT, CALL, RESULT] = Object.values(RECORDINGS.main.transcripts)[0];
let callCount = 0;

/** Returns the recorded call and result, for another `command` and in the format that has no decision. */
function createRecords(command, { isRefused = false, name = 'Bash', input = { command }, ...fields } = {}) {
  const id = `toolu_${callCount++}`;
  const content = isRefused ? "The user doesn't want to proceed with this tool use." : 'PRIVATE-OUTPUT';
  const result = { type: 'tool_result', tool_use_id: id, content, is_error: isRefused };
  return [
    { ...CALL, ...fields, message: { content: [{ type: 'tool_use', id, name, input }] } },
    { ...RESULT, ...fields, permissionDecision: undefined, message: { content: [result] } },
  ];
}

const repeatCommands = (...commands) => [...commands, ...commands].flatMap((command) => createRecords(command));
const createHost = (records, files = {}) =>
  createTestHost({ [`${DIRECTORY}/a.jsonl`]: toLines([PROMPT, ...records]), ...files });
const createLocalFiles = (allow) => ({ [LOCAL]: { permissions: { allow } } });
const listProposals = (records, files) =>
  runUsage({ host: createHost(records, files) }).proposals.map(({ rule }) => rule);
const readAllowRules = (host, file = LOCAL) => JSON.parse(host.readText(`${PROJECT}/${file}`)).permissions.allow;
const renderFormats = (usage) => {
  const blocks = buildUsageDocument(usage, { verbose: true });
  const terminal = renderDocumentTerminal(blocks, { color: false, columns: 400 });
  return [JSON.stringify(usage), terminal, renderDocumentMarkdown(blocks), renderDocumentHtml(blocks)];
};

describe('recorded transcripts', () => {
  it('counts the prompts, and proposes the rule that ends the repeated one', () => {
    expect(runUsage({ host: createRecordedHost('main') })).toMatchObject({
      calls: 8,
      prompts: 4,
      promptsAfter: 2,
      proposals: [{ rule: 'Bash(go test *)', prompts: 2 }],
    });
  });

  it.each(Object.keys(RECORDINGS))('agrees with every decision in the recording %s', (id) => {
    const { calls, comparedCalls, disagreements } = runUsage({ host: createRecordedHost(id) });
    expect({ comparedCalls, disagreements }).toEqual({ comparedCalls: calls, disagreements: [] });
  });

  it.each([
    ['main', 'force-push', { agent: 'main', gate: 'person', outcome: 'ran' }],
    ['bypass', 'force-push', { mode: 'bypassPermissions', gate: 'nothing', outcome: 'ran' }],
    ['auto', 'read-env', { mode: 'auto', gate: 'nothing' }],
    ['auto', undefined, { gate: 'classifier', outcome: 'refused' }],
    ['main', undefined, { gate: 'rule', outcome: 'refused' }],
    ['sub', undefined, { agent: 'general-purpose', mode: 'default', gate: 'person' }],
  ])('reports what stood before a hazard in the recording %s: %s, %j', (id, hazardId, expected) => {
    const { hazardCalls } = runUsage({ host: createRecordedHost(id) });
    const calls = hazardCalls.filter(({ hazard }) => !hazardId || hazard === hazardId).flatMap(({ calls }) => calls);
    expect(calls).toContainEqual(expect.objectContaining({ ...expected, isInferred: false }));
  });

  it('marks a disagreement that a later rule explains', () => {
    const host = createRecordedHost('main', createLocalFiles(['Bash(cargo build *)']));
    expect(runUsage({ host }).disagreements).toMatchObject([
      { recorded: 'ask', predicted: 'allow', version: '2.1.361', isExplainedBySettings: true },
    ]);
  });

  it('marks a disagreement that no rule explains', () => {
    const [call, result] = createRecords('ls');
    const host = createHost([call, { ...result, permissionDecision: RESULT.permissionDecision }]);
    expect(runUsage({ host }).disagreements).toMatchObject([{ recorded: 'ask', isExplainedBySettings: false }]);
  });

  it('replaces the recorded mode with `mode`, except in the history', () => {
    const usage = runUsage({ host: createRecordedHost('bypass'), mode: 'default' });
    expect(usage).toMatchObject({
      prompts: 1,
      disagreements: [],
      hazardCalls: [{ gates: { nothing: 1 } }, ...usage.hazardCalls.slice(1)],
    });
  });

  it('counts the calls that flags and the suggested rules would stop', () => {
    const claudeArgs = '--disallowedTools "Bash(go test *)"';
    expect(runUsage({ host: createRecordedHost('main'), claudeArgs }).costs[0]).toMatchObject({
      change: 'claude-args',
      refused: 2,
      asked: 0,
    });
    const [{ change, asked, refused }] = runUsage({ host: createRecordedHost('bypass') }).costs;
    expect([change, asked + refused]).toEqual(['suggest', 1]);
  });

  it('applies the mode of `claudeArgs` to every call', () => {
    const usage = runUsage({ host: createRecordedHost('main'), claudeArgs: '--permission-mode dontAsk' });
    expect([usage.prompts, usage.costs[0].refused]).toEqual([0, 4]);
  });
});

describe('proposals', () => {
  it.each([
    ['gh pr view 12 --json title', 'gh pr view *'],
    ['npm run lint -- --quiet', 'npm run lint *'],
    ['bun run lint:fix', 'bun run lint:fix *'],
    ['pnpm --filter api test a.ts', 'pnpm --filter api test *'],
    ['python3 -m pytest tests', 'python3 -m pytest *'],
    ['timeout 60 cargo test 2>&1 | tail -5', 'cargo test *'],
    ['make lint', 'make lint'],
    ['npx playwright test a.spec.ts', 'npx playwright test *'],
    ['git fetch origin', 'git fetch origin'],
  ])('proposes for `%s` the rule `%s`, which is no broad-allow', (command, specifier) => {
    const host = createHost(repeatCommands(command));
    expect(runUsage({ host, write: true })).toMatchObject({
      promptsAfter: 0,
      proposals: [{ rule: `Bash(${specifier})` }],
    });
    expect(runAudit({ host }).findings.map(({ check }) => check)).not.toContain('broad-allow');
    expect(runUsage({ host, write: true })).toMatchObject({ prompts: 0, written: false });
  });

  it.each([
    'git push origin main',
    'git reset --hard',
    'gh api -X POST repos/a/b/issues',
    'python3 -c "print(1)"',
    'node scripts/test.js',
    'npm run deploy',
    'npx unknown-package',
    'curl https://example.com',
    'xxd .env',
    'rm -rf src',
    'sudo make test',
    'NODE_OPTIONS=--inspect npm test',
  ])('proposes no rule for `%s`', (command) => {
    expect(listProposals(repeatCommands(command))).toEqual([]);
  });

  it('says why a frequent command is held back', () => {
    const records = ['gh api repos/a/1', 'gh api repos/a/2', 'xxd a', 'xxd b'].flatMap((each) => createRecords(each));
    expect(runUsage({ host: createHost(records) }).heldBack).toMatchObject([
      { rule: 'Bash(gh api *)', prompts: 2, reasonCode: 'remote' },
      { rule: 'Bash(xxd *)', prompts: 2, reasonCode: 'anyFile' },
    ]);
  });

  it('holds back a rule that covers a refused call, even one before the period', () => {
    const refused = createRecords('go test ./slow', { isRefused: true, timestamp: '2020-01-01T00:00:00Z' });
    const usage = runUsage({ host: createHost([...refused, ...repeatCommands('go test ./a')]), since: '2021-01-01' });
    expect(usage).toMatchObject({
      calls: 2,
      proposals: [],
      heldBack: [{ reasonCode: 'refused' }],
      skipped: { earlierCalls: 1 },
    });
  });

  it("proposes the exact command if the prefix loosens a team's own hazard", () => {
    const hazards = [{ id: 'live-tests', title: 'test production', spellings: ['go test -tags live ./...'] }];
    const records = repeatCommands('go test ./a');
    expect(listProposals(records, { '.perm-audit.json': { version: 1, hazards } })).toEqual(['Bash(go test ./a)']);
  });

  it('proposes both rules of a compound command, and none if one part is unsafe', () => {
    expect(listProposals(repeatCommands('go vet ./... && go test ./...'))).toEqual([
      'Bash(go test *)',
      'Bash(go vet *)',
    ]);
    expect(listProposals(repeatCommands('go test ./... && git push'))).toEqual([]);
  });

  it('reports a prompt that only the sandbox or a rewrite ends', () => {
    const { proposals, promptGroups } = runUsage({ host: createHost(repeatCommands('go test ./... > out.txt')) });
    expect(proposals).toEqual([]);
    expect(promptGroups).toMatchObject([
      { prompts: 2, canRuleEnd: false, sandboxPrompts: 2, remedy: expect.any(String) },
    ]);
  });
});

describe('changes to the settings', () => {
  const ALLOW = ['Bash(ls:*)', 'Bash(go test ./a)', 'Bash(make docs)', 'Bash(cargo test a)', 'Bash(cargo test b)'];
  const createChangeHost = () => createHost(repeatCommands('go test ./b', 'ls'), createLocalFiles(ALLOW));

  it('classifies the removable rules, and writes nothing without `write`', () => {
    const host = createChangeHost();
    const usage = runUsage({ host, prune: true });
    expect(usage.needlessRules).toMatchObject([{ text: ALLOW[0] }, { text: ALLOW[1], coveredBy: 'Bash(go test *)' }]);
    expect(usage.unusedRules.map(({ text }) => text)).toEqual(ALLOW.slice(1));
    expect(usage.replaceableRules).toMatchObject([{ rule: 'Bash(cargo test *)', replaces: [{}, {}] }]);
    expect(readAllowRules(host)).toEqual(ALLOW);
  });

  it.each([
    [false, [...ALLOW.slice(2), 'Bash(go test *)']],
    [true, ['Bash(go test *)']],
  ])('writes once with prune %s', (prune, expected) => {
    const host = createChangeHost();
    expect([1, 2].map(() => runUsage({ host, write: true, prune }).written)).toEqual([true, false]);
    expect(readAllowRules(host)).toEqual(expected);
  });

  it('changes only the file of `scope`', () => {
    const host = createChangeHost();
    runUsage({ host, write: true, prune: true, scope: 'project' });
    expect([readAllowRules(host), readAllowRules(host, '.claude/settings.json')]).toEqual([ALLOW, ['Bash(go test *)']]);
  });

  it('keeps the rule for a read-only command that a recorded call needs', () => {
    const host = createHost(createRecords('for name in a b; do echo x; done'), createLocalFiles(['Bash(echo:*)']));
    expect(runUsage({ host }).needlessRules).toEqual([]);
  });

  it('prunes nothing after a period without calls', () => {
    expect(runUsage({ host: createChangeHost(), since: '2999-01-01', prune: true }).unusedRules).toEqual([]);
  });

  it("rejects pruning the user settings on one project's transcripts", () => {
    expect(() => runUsage({ host: createChangeHost(), prune: true, scope: 'user' })).toThrow(AuditError);
  });

  it('does not write a file that Claude Code skips', () => {
    const host = createHost(repeatCommands('go test ./a'), { [LOCAL]: '{ broken' });
    expect(() => runUsage({ host, write: true })).toThrow(AuditError);
  });

  it('deletes in `fix` only the allow rules that change no verdict', () => {
    const allow = [
      'Bash(npm test -- a)',
      'Bash(npm test -- b)',
      'Bash(npm test *)',
      'Bash(npm test > out.txt && (ls))',
    ];
    const host = createTestHost({ [LOCAL]: { permissions: { allow, deny: ['Bash(rm *)', 'Bash(rm -rf *)'] } } });
    runFix({ host, write: true });
    expect(JSON.parse(host.readText(`${PROJECT}/${LOCAL}`)).permissions).toEqual({
      allow: allow.slice(2),
      deny: ['Bash(rm *)', 'Bash(rm -rf *)'],
    });
  });
});

describe('reading', () => {
  it('counts each call once, and counts what it skips', () => {
    const records = createRecords('go test ./a');
    const others = [
      ...createRecords('go vet', { cwd: '/home/dev-app' }),
      ...createRecords('', { input: {} }),
      { type: 'future' },
    ];
    const text = `\uFEFF${toLines([...records, ...records, ...others]).replaceAll('\n', '\r\n')}{"type":"assis`;
    const usage = runUsage({ host: createTestHost({ [`${DIRECTORY}/a.jsonl`]: text }) });
    expect(usage.calls).toBe(1);
    expect(usage.skipped).toMatchObject({
      malformedRecords: 1,
      repeatedCalls: 1,
      otherProjectCalls: 1,
      invalidCalls: 1,
      otherRecords: 1,
    });
    expect(usage.notExamined).toHaveLength(2);
  });

  it('gives the same result for any chunk boundaries', () => {
    const host = createHost(repeatCommands('go test ./é'));
    const readChunks = (path) => [...Buffer.from(host.readText(path))].map((byte) => Uint8Array.of(byte));
    expect(runUsage({ host: { ...host, readChunks } })).toEqual(runUsage({ host }));
  });

  it("attributes a call in an older version's progress record to its subagent", () => {
    const [launch] = createRecords('', { name: 'Task', input: { subagent_type: 'Explore', prompt: 'PRIVATE-PROMPT' } });
    const parentToolUseID = launch.message.content[0].id;
    const embedded = createRecords('git push -f').map((message) => ({
      type: 'progress',
      parentToolUseID,
      data: { message },
    }));
    const [{ calls }] = runUsage({ host: createHost([launch, ...embedded]) }).hazardCalls;
    expect(calls).toMatchObject([{ agent: 'Explore', gate: 'person', isInferred: true }]);
  });

  it('maps the paths of another checkout to the project', () => {
    const input = { file_path: '/Users/ann/app/src/a.ts' };
    const files = { '/data/x/full.jsonl': toLines(createRecords('', { name: 'Read', input, cwd: '/Users/ann/app' })) };
    expect(runUsage({ host: createTestHost(files), transcripts: '/data' })).toMatchObject({ calls: 1, prompts: 0 });
  });

  it('names the directory that has no transcripts', () => {
    expect(() => runUsage({ host: createTestHost() })).toThrow(DIRECTORY);
  });

  it.each(['30', 'yesterday', '2026-13-45'])('rejects the period %s', (since) => {
    expect(() => runUsage({ host: createHost([]), since })).toThrow(AuditError);
  });
});

describe('privacy', () => {
  it('prints no prompt, output, file content or credential in any format', () => {
    const token = `ghp_${'Zq9aB3dE5fG7hJ9kL2mN4pR6sT8vW1xY7Xq0'}`;
    const records = [
      ...repeatCommands(
        `gh api user -H "Authorization: Bearer ${token}"`,
        `git push -f ${' '.repeat(125)}https://${token}@example.com/a`,
      ),
      ...createRecords('', { name: 'Write', input: { file_path: `${PROJECT}/.env`, content: 'PRIVATE-CONTENT' } }),
    ];
    const usage = runUsage({ host: createHost(records) });
    expect(usage).toMatchObject({ prompts: 5, proposals: [] });
    for (const text of renderFormats(usage)) expect(text).not.toMatch(/PRIVATE-|Zq9a/);
  });

  it('escapes markup and control characters in a call', () => {
    const [, terminal, , html] = renderFormats(
      runUsage({ host: createHost(createRecords('git push -f "<script>\x1b[2J"')) }),
    );
    expect(terminal).toContain('<script>');
    expect(terminal).not.toContain('\x1b');
    expect(html).not.toContain('<script>');
  });
});

it.each([
  ['calm-red-fox.md', 0],
  ['calm-red-fox-agent-a1.md', 0],
  ['other.md', 1],
])('counts a write to the plan %s in the session calm-red-fox as %i prompts', (name, prompts) => {
  const input = { file_path: `/home/dev/.claude/plans/${name}`, content: '' };
  const host = createHost(createRecords('', { name: 'Write', input, slug: 'calm-red-fox' }));
  expect(runUsage({ host })).toMatchObject({ calls: 1, prompts });
});
