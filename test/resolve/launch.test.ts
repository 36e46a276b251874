import { describe, expect, it } from 'vitest';
import { findTargetFile } from '../../src/analysis/suggest/target-file.ts';
import { runFix } from '../../src/api/fix.ts';
import { decide } from '../../src/engine/decide.ts';
import { loadWorkspace } from '../../src/resolve/load.ts';
import { resolvePolicy } from '../../src/resolve/policy.ts';
import { createCall } from '../../src/syntax/call.ts';
import { parseClaudeFlags } from '../../src/syntax/claude-flags.ts';
import { splitShellArguments } from '../../src/syntax/shell/split.ts';
import { getLocation } from '../../src/syntax/span.ts';
import { AuditError } from '../../src/util/error.ts';
import { buildTestPolicy, createSettingsFiles, createTestHost, PROJECT } from '../support/project.ts';

const splitText = (text) => splitShellArguments({ path: `${PROJECT}/ci.yml`, label: 'ci.yml', text });
const getValues = (words) => words.map(({ value }) => value);
const getVerdict = (policy, tool, subject) =>
  decide(policy, policy.mainAgent, 'default', createCall(tool, subject)).verdict;

describe('splitShellArguments', () => {
  it.each([
    [`--a 'b c' "d\\"e" f\\ g ''`, ['--a', 'b c', 'd"e', 'f g', '']],
    ['--a b # comment\n--c mcp__x__*', ['--a', 'b', '--c', 'mcp__x__*']],
    ['\uFEFF--a b \\\r\n  --c\r\n--d', ['--a', 'b', '--c', '--d']],
    [`--a '$HOME; (b)'`, ['--a', '$HOME; (b)']],
    ['  ', []],
  ])('splits %j', (text, expected) => expect(getValues(splitText(text))).toEqual(expected));

  it.each(
    [
      '--a Bash(ls)',
      "--a 'b",
      '--a "b',
      '--a $B',
      '--a "$(b)"',
      '--a | b',
      '--a; b',
      '--a > b',
      '--a &',
      '$('.repeat(20_000),
    ].map((text) => [text.slice(0, 20), text]),
  )('rejects %j', (_, text) => expect(() => splitText(text)).toThrow(AuditError));
});

describe('parseClaudeFlags', () => {
  it.each([
    ['--allowed-tools A B -p prompt', [['--allowedTools', 'A', 'B'], ['--print']]],
    ['--tools=A B', [['--tools', 'A']]],
    ['--system-prompt --bare', [['--system-prompt', '--bare']]],
    ['--debug --bare -- --restricted', [['--debug'], ['--bare']]],
  ])('assigns the values in %j', (text, expected) => {
    expect(parseClaudeFlags(splitText(text)).map(({ name, values }) => [name, ...getValues(values)])).toEqual(expected);
  });
});

describe.each([
  '--allowedTool Bash',
  '--bare=1',
  '--add-dir',
  '--permission-mode yolo',
  '--setting-sources managed',
  '--settings missing.json',
  "--settings '{'",
  `--agents '{"a":{"description":"x"}}'`,
  `--mcp-config '{"db":{}}'`,
  '--plugin-dir missing',
])('the invalid arguments %s', (text) => {
  it('are an error in claudeArgs', () => {
    expect(() => loadWorkspace(createTestHost(), { claudeArgs: text })).toThrow(AuditError);
  });

  it('are not examined in a file', () => {
    expect(loadWorkspace(createTestHost(), { run: { args: splitText(text) } }).notExamined).toMatchObject([
      { file: 'ci.yml' },
    ]);
  });
});

it('lists a valid flag that is not modeled', () => {
  const { notExamined } = loadWorkspace(createTestHost(), { claudeArgs: '--model opus --chrome' });
  expect(notExamined).toMatchObject([{ code: 'flag-not-modeled', flag: '--chrome' }]);
});

it('locates the rules of flags and of inline settings in the file of the arguments', () => {
  const args = splitText(`--allowedTools 'Read,Bash(ls)'\n--settings '{"permissions":{"allow":["Write"]}}'`);
  const { rules } = buildTestPolicy({}, { run: { args } });
  expect(rules.allow.map(({ text, source, span }) => ({ text, source, ...getLocation(span) }))).toEqual([
    { text: 'Read', source: 'flag', file: 'ci.yml', line: 1, column: 17 },
    { text: 'Bash(ls)', source: 'flag', file: 'ci.yml', line: 1, column: 22 },
    { text: 'Write', source: 'flag', file: 'ci.yml', line: 2, column: 38 },
  ]);
});

it('gives inline user settings the rank of the user', () => {
  const [userSettings] = splitText(`'{"permissions":{"defaultMode":"bypassPermissions"}}'`);
  const getStartMode = (files) =>
    buildTestPolicy(files, { sources: ['project'], run: { userSettings } }).startMode.headless;
  expect(getStartMode({})).toBe('bypassPermissions');
  expect(getStartMode(createSettingsFiles({ defaultMode: 'plan' }))).toBe('plan');
});

it('denies a prompt in an unattended run, unless a hook answers it', () => {
  const output = { hookSpecificOutput: { hookEventName: 'PermissionRequest', decision: { behavior: 'allow' } } };
  const hooks = { PermissionRequest: [{ hooks: [{ type: 'command', command: `echo '${JSON.stringify(output)}'` }] }] };
  const buildPolicy = (settings) =>
    buildTestPolicy(createSettingsFiles({ deny: ['Bash(rm *)'] }, settings), { run: { isUnattended: true } });
  expect(getVerdict(buildPolicy({}), 'Bash', 'make')).toBe('deny');
  expect(getVerdict(buildPolicy({ hooks }), 'Bash', 'make')).toBe('allow');
  expect(getVerdict(buildPolicy({ hooks }), 'Bash', 'rm a')).toBe('deny');
});

it("reads the host's variables only with the user source", () => {
  const host = createTestHost({}, { env: { CLAUDE_CODE_USE_POWERSHELL_TOOL: '1' } });
  const getPowerShellVerdict = (options) =>
    getVerdict(resolvePolicy(loadWorkspace(host, options)), 'PowerShell', 'make');
  expect(getPowerShellVerdict({})).toBe('ask');
  expect(getPowerShellVerdict({ sources: ['project'] })).toBe('unavailable');
});

it('applies blockReadsExemptPaths only from --settings', () => {
  const permissions = { blockReadsOutsideWorkingDirectories: true, blockReadsExemptPaths: ['/data'] };
  const claudeArgs = `--settings '${JSON.stringify({ permissions })}'`;
  expect(getVerdict(buildTestPolicy({}, { claudeArgs }), 'Read', '/data/a')).toBe('ask');
  expect(getVerdict(buildTestPolicy(createSettingsFiles(permissions)), 'Read', '/data/a')).toBe('deny');
});

it('never writes a fix to a flag or to a file that a flag names', () => {
  const host = createTestHost({ 'ci.json': { permissions: { deny: ['Write(.env)'] } } });
  const writtenPaths = [];
  const claudeArgs = `--disallowedTools 'Write(a)' --settings ci.json`;
  runFix({ host: { ...host, writeText: (path) => writtenPaths.push(path) }, claudeArgs, write: true });
  expect(writtenPaths).toEqual([]);
});

it('blocks suggestions for a source that the flags exclude', () => {
  const workspace = loadWorkspace(createTestHost(), { claudeArgs: '--setting-sources user' });
  const getBlocker = (scope) => findTargetFile(workspace, resolvePolicy(workspace), scope).blocker;
  expect(getBlocker('project')).toEqual({ code: 'source-excluded' });
  expect(getBlocker('user')).toBeUndefined();
});

it('keeps a deny rule that only a flag makes redundant', () => {
  const host = createTestHost({ '.claude/settings.local.json': { permissions: { deny: ['Bash(git push *)'] } } });
  expect(runFix({ host, claudeArgs: `--disallowedTools 'Bash(git *)'` }).safe).toEqual([]);
});

it.each([
  ['win32', 'Read(C:\\Secrets\\**)', 'deny'],
  ['win32', 'Read(c:/secrets/*.key)', 'deny'],
  ['win32', 'Read(D:\\Secrets\\**)', 'ask'],
  ['linux', 'Read(C:\\Secrets\\**)', 'ask'],
])('on %s, the deny rule %s gives a file on drive C the verdict %s', (platform, rule, expected) => {
  const policy = resolvePolicy(loadWorkspace(createTestHost(createSettingsFiles({ deny: [rule] }), { platform })));
  expect(getVerdict(policy, 'Read', '/c/Secrets/a.key')).toBe(expected);
});
