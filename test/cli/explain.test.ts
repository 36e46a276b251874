import { describe, expect, it } from 'vitest';
import { runCli } from '../support/cli.ts';
import { createAgentFiles, createSettingsFiles, createTestHost } from '../support/project.ts';

const FILES = {
  ...createSettingsFiles({ allow: ['Bash(git *)'], deny: ['Bash(git push --force:*)'] }),
  ...createAgentFiles('lead', 'tools: Read, Agent'),
  ...createAgentFiles('reader', 'tools: Read'),
};
const runExplainCli = (args, { files = FILES, stdin = '' } = {}) =>
  runCli(createTestHost(files), ['explain', ...args], { stdin });
const toCallLine = (command) => JSON.stringify({ tool: 'Bash', input: { command } });

describe('explain', () => {
  it('says why a call ran', async () => {
    const { status, stdout } = await runExplainCli(['git push -f', '--agent', 'main', '--mode', 'default']);
    expect(status).toBe(0);
    expect(stdout).toMatch(
      /allow +in default\n +The allow rule `Bash\(git \*\)` matches\. \(\.claude\/settings\.json:\d+\)/,
    );
    expect(stdout).toContain('After `git push`, the rule has `--force` and the call has `-f`.');
  });

  it('names every agent, within 80 columns', async () => {
    const { stdout } = await runExplainCli([`git add . && make ${'很长'.repeat(60)} | tee ${'x'.repeat(200)}`]);
    for (const name of ['main', 'lead', 'reader', 'Explore']) expect(stdout).toContain(name);
    const widths = stdout.split('\n').map((text) => text.replace(/[很长]/g, '..').length);
    expect(Math.max(...widths)).toBeLessThanOrEqual(80);
  });

  it.each(['terminal', 'markdown', 'json'])("keeps users' text inert in %s", async (format) => {
    const files = createAgentFiles('"<b>x</b>\\e[2J"', 'tools: Bash');
    const { stdout } = await runExplainCli(['make \u001b[31m\u202e\n::error::x', '--format', format], { files });
    expect(stdout).toContain('make');
    for (const active of ['\u001b', '\u202e', '\n::']) expect(stdout).not.toContain(active);
    if (format === 'markdown') expect(stdout).not.toContain(' <b>');
  });

  it('gives one JSON element for each line of calls, from standard input or a file', async () => {
    const text = `\uFEFF${toCallLine('git status')}\r\n\r\n${toCallLine('git push --force')}\r\n${toCallLine('make "')}`;
    for (const source of ['-', 'calls.jsonl']) {
      const args = ['--calls', source, '--mode', 'default', '--format', 'json'];
      const { stdout } = await runExplainCli(args, { files: { ...FILES, 'calls.jsonl': text }, stdin: text });
      expect(JSON.parse(stdout).map(({ verdict }) => verdict)).toEqual(['allow', 'deny', 'ask']);
    }
  });

  it.each([
    [['git push --force', '--expect', 'deny', '--agent', 'main'], 0],
    [['git push --force', '--expect', 'deny'], 0],
    [['git push -f', '--expect', 'deny'], 1],
    [['make', '--expect', 'ask', '--mode', 'default'], 0],
    [['make', '--expect', 'ask,deny', '--agent', 'main'], 1],
    [['make', '--expect', 'unavailable', '--agent', 'reader'], 0],
    [['make', '--expect', 'deny', '--agent', 'reader'], 1],
    [['make', '--expect', 'unavailable', '--agent', 'lead'], 1],
    [['mcp__none__x', '--expect', 'allow'], 1],
    [['--calls', '-', '--expect', 'allow', '--format', 'json'], 1],
  ])('%j exits with %i', async (args, status) => {
    expect(await runExplainCli(args, { stdin: `${toCallLine('ls')}\n${toCallLine('make')}` })).toMatchObject({
      status,
      stderr: '',
    });
  });

  it.each([
    [[], '', 'one call in quotes'],
    [['ls', '--calls', '-'], '', 'one call in quotes'],
    [[' '], '', 'it is empty'],
    [['Reed(.env)'], '', 'Did you mean `Read`?'],
    [['Read(.env'], '', 'does not end with `)`'],
    [['ls', '--agent', 'reeder'], '', 'Did you mean `reader`?'],
    [['ls', '--format', 'sarif'], '', 'no sarif format'],
    [['--calls', 'none.jsonl'], '', 'none.jsonl: there is no such file'],
    [['--calls', '-'], `${toCallLine('ls')}\n\nls`, 'line 3: not JSON'],
    [[`Read(${'a/'.repeat(3000)})`], '', 'limit of 1,024 characters'],
    [['--calls', '-'], `{"tool":"x","input":{"a":${'['.repeat(99)}${']'.repeat(99)}}}`, 'line 1 exceeds the limit'],
    [['--calls', '-'], '[]', 'line 1: no `tool`'],
    [['--calls', '-'], '{"tool":"Bash","input":5}', 'line 1: `input` is not an object'],
    [
      ['--calls', '-'],
      '{"tool":"Read","input":{"path":"x"}}',
      'line 1: a call of Read needs a string in `input.file_path`',
    ],
  ])('refuses bad input in one line: %#', async (args, stdin, message) => {
    const { status, stdout, stderr } = await runExplainCli(args, { stdin });
    expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
    expect(stderr).toContain(message);
    expect(stderr.trimEnd()).not.toContain('\n');
  });
});

describe('explain with skills', () => {
  const createCommand = (name, tools) => ({ [`.claude/commands/${name}.md`]: `---\nallowed-tools: ${tools}\n---\n` });
  const COMMANDS = {
    ...createCommand('build', 'Bash(make)'),
    ...createCommand('release', 'Bash(git push)'),
    ...createCommand('ship', 'Bash(git:*)'),
  };
  async function runExpectation(call, files, { name = 'main', verdicts = 'ask,deny' } = {}) {
    const args = [call, '--agent', name, '--mode', 'default', '--expect', verdicts, '--format', 'json'];
    const { status, stdout } = await runExplainCli(args, { files: { ...COMMANDS, ...files } });
    const [{ skills }] = JSON.parse(stdout).answers;
    return { status, skills, names: skills?.map(({ names }) => names) };
  }

  it('names each skill that loosens the answer, and fails the expectation', async () => {
    expect(await runExpectation('git push')).toMatchObject({ status: 1, names: [['release'], ['ship']] });
    const { stdout } = await runExplainCli(['git push'], { files: COMMANDS });
    expect(stdout.match(/`(?:build|release|ship)`/g)).toEqual(expect.arrayContaining(['`release`', '`ship`']));
  });

  it('names the skills that approve a compound command only together', async () => {
    expect(await runExpectation('make && git fetch')).toMatchObject({ status: 1, names: [['build', 'ship']] });
  });

  it('names a skill whose path rule approves a redirect', async () => {
    const result = await runExpectation('echo x > notes.md', createCommand('notes', 'Edit(notes.md)'));
    expect(result).toMatchObject({ status: 1, names: [['notes']] });
  });

  it("counts a skill's grant to a delegate", async () => {
    const options = { name: 'lead', verdicts: 'ask,unavailable' };
    const result = await runExpectation('make', createAgentFiles('lead', 'tools: Agent'), options);
    expect(result).toMatchObject({ status: 1, skills: [{ verdict: 'allow', chain: [expect.any(String)] }] });
  });

  it.each([
    ['an ask rule', createSettingsFiles({ ask: ['Bash(git push *)'] })],
    ['a deny rule', createSettingsFiles({ deny: ['Bash(git push *)'] })],
    ['managed-only rules', { '/etc/claude-code/managed-settings.json': { allowManagedPermissionRulesOnly: true } }],
  ])('passes when the skills have no effect under %s', async (_, files) => {
    expect(await runExpectation('git push', files)).toEqual({ status: 0 });
  });

  it('passes when the looser verdict is an expected one', async () => {
    expect(await runExpectation('make', {}, { verdicts: 'allow,ask' })).toMatchObject({
      status: 0,
      names: [['build']],
    });
  });
});

describe('explain --calls', () => {
  const ARGS = ['--calls', '-', '--mode', 'default', '--format', 'json'];
  const WEB_SOCKET = { ws: { url: 'wss://site.example/feed' }, description: 'x', timeout_ms: 1000 };

  it.each(['', '\n', '\uFEFF \r\n'])('rejects the empty input %j under --expect', async (stdin) => {
    expect(await runExplainCli([...ARGS, '--expect', 'deny'], { stdin })).toMatchObject({ status: 2, stdout: '' });
    expect(await runExplainCli(ARGS, { stdin })).toMatchObject({ status: 0 });
  });

  it.each([
    'TOKEN=Zq9mK4wp7Xq make',
    'git push --token "Zq9mK4wp7Xq"',
    `ls && PGPASSWORD='Zq9mK4wp7Xq' psql ${'x '.repeat(300)}`,
    'ls\nexport API_KEY=Zq9mK4wp7Xq\nmake',
  ])('masks a credential that occurs only in the call %#', async (command) => {
    for (const format of ['terminal', 'json']) {
      const { status, stdout } = await runExplainCli(['--calls', '-', '--format', format], {
        stdin: toCallLine(command),
      });
      expect(status).toBe(0);
      expect(stdout).not.toContain('Zq9');
    }
  });

  it("reads a hook's payload", async () => {
    const input = { command: 'git push --force' };
    const stdin = JSON.stringify({ hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: input });
    const [{ call, verdict }] = JSON.parse((await runExplainCli(ARGS, { stdin })).stdout);
    expect([call, verdict]).toEqual([{ tool: 'Bash', input }, 'deny']);
  });

  it.each([
    [{ allow: ['Bash'] }, 'ask'],
    [{ allow: ['Monitor'], deny: ['WebFetch'] }, 'allow'],
    [{ allow: ['Monitor'], deny: ['WebFetch(domain:site.example)'] }, 'deny'],
  ])("decides Monitor's WebSocket form under %j as %s", async (permissions, verdict) => {
    const files = createSettingsFiles(permissions);
    const stdin = JSON.stringify({ tool: 'Monitor', input: WEB_SOCKET });
    const [explanation] = JSON.parse((await runExplainCli(ARGS, { files, stdin })).stdout);
    expect(explanation.verdict).toBe(verdict);
    const typed = await runExplainCli([`Monitor(${WEB_SOCKET.ws.url})`, '--agent', 'main', ...ARGS.slice(2)], {
      files,
    });
    expect(JSON.parse(typed.stdout)).toEqual(explanation);
  });

  it.each([{ ws: null }, { ws: { url: 'https://site.example' } }, { ...WEB_SOCKET, command: 'ls' }])(
    'rejects the Monitor input %j',
    async (input) => {
      expect(await runExplainCli(ARGS, { stdin: JSON.stringify({ tool: 'Monitor', input }) })).toMatchObject({
        status: 2,
      });
    },
  );
});
