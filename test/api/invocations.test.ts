import { dump } from 'js-yaml';
import { describe, expect, it, vi } from 'vitest';
import { runAudit } from '../../src/api/audit.ts';
import { explainCall, runExplain } from '../../src/api/explain.ts';
import { AuditError } from '../../src/util/error.ts';
import { runCli } from '../support/cli.ts';
import { createSettingsFiles, createTestHost } from '../support/project.ts';
import {
  auditFiles,
  createActionFiles,
  createActionStep,
  createExpression,
  createWorkflowFiles,
  OPEN_INPUTS,
  RUN_ID,
  WORKFLOW,
} from '../support/workflows.ts';

const listRuns = (files) => auditFiles(files).invocations;
const listIds = (files) => listRuns(files).map(({ id }) => id);
const getArgs = (files) => listRuns(files)[0].args;

function getVerdict(files, call, options = {}) {
  const runOptions = { host: createTestHost(files), invocation: RUN_ID, agent: 'main', ...options };
  const { startMode } = runExplain(call, runOptions);
  return runExplain(call, { ...runOptions, mode: startMode }).verdict;
}

describe('discovery', () => {
  it('numbers the later runs of a job', () => {
    const steps = [createActionStep({}), { run: 'claude -p a\nclaude -p b' }, createActionStep({}, 'base-action@beta')];
    expect(listRuns(createWorkflowFiles(steps)).map(({ id, kind }) => [id, kind])).toEqual([
      [RUN_ID, 'action'],
      [`${RUN_ID}/2`, 'command'],
      [`${RUN_ID}/3`, 'command'],
      [`${RUN_ID}/4`, 'base-action'],
    ]);
  });

  it.each([
    'cat prompt.md | claude -p --tools Read',
    'OUT=$(timeout 60 claude -p "$(cat prompt.md)" --tools Read)',
    'npx -y @anthropic-ai/claude-code@latest -p --tools Read',
    'if true; then CI=1 ~/.local/bin/claude -p \\\n  --tools Read; fi',
    `bash -c 'claude -p --tools Read'`,
    `sudo -u runner claude -p --tools Read`,
    'FLAGS="-p --tools Read"\nclaude $FLAGS',
  ])('finds the run in %j', (run) => {
    expect(listRuns(createWorkflowFiles({ run }))).toMatchObject([{ args: ['--print', '--tools', 'Read'] }]);
  });

  it.each([
    'npm install -g @anthropic-ai/claude-code',
    'claude --version',
    'claude plugin validate .',
    'echo claude -p',
    'which claude',
    'command -v claude',
    'sudo useradd -m claude',
    'sudo cp claude /usr/local/bin/claude',
    'git checkout -b claude',
  ])('finds no run in %j', (run) => {
    expect(listIds(createWorkflowFiles({ run }))).toEqual([]);
  });

  it("attributes a composite action's run to the calling job, with the caller's inputs", () => {
    const step = createActionStep({ prompt: 'x', claude_args: `--allowedTools ${createExpression('inputs.tools')}` });
    const files = {
      ...createWorkflowFiles({ uses: './.github/actions/bot', with: { tools: 'Bash' } }),
      '.github/actions/bot/action.yml': dump({ inputs: { tools: { default: 'Read' } }, runs: { steps: [step] } }),
    };
    expect(listRuns(files)).toMatchObject([
      { id: RUN_ID, args: ['--allowedTools', 'Bash'], location: { file: '.github/actions/bot/action.yml' } },
    ]);
  });

  it("gives a reusable workflow its caller's trigger", () => {
    const files = {
      ...createWorkflowFiles({ run: 'claude -p x' }, { on: 'workflow_call' }),
      '.github/workflows/caller.yml': dump({ on: 'issues', jobs: { call: { uses: `./${WORKFLOW}` } } }),
    };
    expect(listRuns(files)).toMatchObject([{ id: '.github/workflows/caller.yml#call', startedBy: 'anyone' }]);
  });

  it('follows a step into package scripts and shell scripts', () => {
    const files = {
      ...createWorkflowFiles(
        { run: 'npm run review -- --tools Read\n./ci/fix.sh' },
        { env: { ANTHROPIC_API_KEY: 'x' } },
      ),
      'package.json': { scripts: { review: 'claude -p', test: 'vitest .claude/hooks' } },
      'ci/fix.sh': 'claude -p --bare\n',
    };
    expect(listRuns(files)).toMatchObject([
      { id: RUN_ID, args: ['--print', '--tools', 'Read'] },
      { id: `${RUN_ID}/2`, location: { file: 'ci/fix.sh' } },
      { id: 'package.json#review', startedBy: 'local', unattended: true },
    ]);
  });

  it('reads GitLab jobs through includes, templates, references and variables', () => {
    const files = {
      '.gitlab-ci.yml': 'include: { local: ci/ai.yml }\nvariables: { TOOLS: Bash }\n',
      'ci/ai.yml': [
        '.run: { script: [\'claude -p x --allowedTools "$TOOLS"\'] }',
        'fix: { extends: .run, rules: [{ if: \'$CI_PIPELINE_SOURCE == "web"\' }] }',
        'review:\n  script:\n    - !reference [.run, script]',
      ].join('\n'),
    };
    const args = ['--print', '--allowedTools', 'Bash'];
    expect(listRuns(files)).toMatchObject([
      { id: 'ci/ai.yml#fix', triggers: ['web'], args },
      { id: 'ci/ai.yml#review', triggers: ['push'], args },
    ]);
  });

  it('does not use a GitLab variable that the job overrides with a computed value', () => {
    const { invocations, notExamined } = auditFiles({
      '.gitlab-ci.yml': [
        'variables: { MODE: plan }',
        'review: { variables: { MODE: $OTHER }, script: [claude -p x --permission-mode "$MODE"] }',
      ].join('\n'),
    });
    expect(invocations[0].args).not.toContain('plan');
    expect(notExamined).toMatchObject([{ file: '.gitlab-ci.yml', reason: expect.stringContaining('MODE') }]);
  });

  it('follows a package script into a shell script', () => {
    const files = { 'package.json': { scripts: { ai: 'bash run.sh' } }, 'run.sh': 'claude --bare' };
    expect(listRuns(files)).toMatchObject([{ id: 'package.json#ai', args: ['--bare'] }]);
  });

  it.each(['npm --prefix sub', 'npm --prefix=sub', 'pnpm --dir=sub', 'yarn --cwd=sub'])(
    'follows `%s run` into that directory',
    (command) => {
      const files = {
        ...createWorkflowFiles({ run: `${command} run claude-review` }),
        'sub/package.json': { scripts: { 'claude-review': 'claude --bare' } },
      };
      expect(getArgs(files)).toContain('--bare');
    },
  );

  it('reads each form of a devcontainer command', () => {
    const text = '{ // A comment\n"postStartCommand": ["claude", "--bare"], "postAttachCommand": { "a": "claude" },}';
    expect(listRuns({ '.devcontainer/devcontainer.json': text })).toMatchObject([
      { id: '.devcontainer/devcontainer.json#postStartCommand', args: ['--bare'], unattended: false },
      { id: '.devcontainer/devcontainer.json#postAttachCommand' },
    ]);
  });

  it('reads a workflow with a byte order mark and CRLF line endings', () => {
    const files = createActionFiles('--allowedTools Bash\n# A comment\n--tools Read\n');
    expect(listRuns({ [WORKFLOW]: `\uFEFF${files[WORKFLOW].replaceAll('\n', '\r\n')}` })).toEqual(listRuns(files));
  });

  it('lists an invalid workflow only if it mentions Claude Code', () => {
    const listFiles = (text) => auditFiles({ [WORKFLOW]: text }).notExamined.map(({ file }) => file);
    expect([listFiles('a: [claude'), listFiles('a: [other')]).toEqual([[WORKFLOW], []]);
  });

  const createScriptChain = (length) => ({
    ...createWorkflowFiles({ name: 'claude', run: './0.sh' }),
    ...Object.fromEntries(Array.from({ length }, (_, index) => [`${index}.sh`, `# claude\n./${index + 1}.sh`])),
    [`${length}.sh`]: 'claude -p hello',
  });

  it('finds a run below ten scripts', () => {
    const { invocations, notExamined } = auditFiles(createScriptChain(9));
    expect([invocations.length, notExamined]).toEqual([1, []]);
  });

  it('lists a script beyond the depth limit as not examined', () => {
    expect(auditFiles(createScriptChain(10)).notExamined).toMatchObject([{ file: '10.sh' }]);
  });

  it('lists a local action beyond the depth limit as not examined', () => {
    const actions = Array.from({ length: 12 }, (_, index) => [
      `a${index}/action.yml`,
      `name: claude\nruns:\n  using: composite\n  steps:\n    - uses: ./a${index + 1}\n`,
    ]);
    const files = { ...createWorkflowFiles({ uses: './a0' }), ...Object.fromEntries(actions) };
    expect(auditFiles(files).notExamined).not.toEqual([]);
  });

  it('visits a recursive script once, and reports no limit', () => {
    const files = { ...createScriptChain(0), '0.sh': 'claude -p hello\n./0.sh' };
    const { invocations, notExamined } = auditFiles(files);
    expect([invocations.length, notExamined]).toEqual([1, []]);
  });

  it('terminates on an action that uses itself', () => {
    const action = dump({ runs: { steps: [{ uses: './a' }, { run: 'claude -p' }] } });
    expect(listIds({ ...createWorkflowFiles({ uses: './a' }), 'a/action.yml': action })).toEqual([RUN_ID]);
  });
});

describe('claude_args', () => {
  it.each([
    ['--allowedTools A,B --allowed-tools "C" D', ['--allowedTools', 'A', 'B', 'C', 'D']],
    ['--allowedTools Bash(gh:*)', ['--allowedTools', 'Bash(gh:*)']],
    ['--allowedTools Bash(git diff:*) Read', ['--allowedTools', 'Bash(git,diff:*)', 'Read']],
    ['--tools Read Bash -p', ['--tools', 'Read']],
    ['--tools Read --tools Edit', ['--tools', 'Edit']],
    ['# --bare\n--tools Read # why\n--disallowedTools Bash', ['--tools', 'Read']],
    [`--allowedTools "Read($HOME/x)" 'Edit($HOME/x)'`, ['--allowedTools', 'Read(/x)', 'Edit($HOME/x)']],
    ['--allowedTools Read,--bare', ['--allowedTools', 'Read']],
    ['--permission-mode=plan', ['--permission-mode', 'plan']],
  ])('splits %j as the action does', (text, expected) => {
    expect(getArgs(createActionFiles(text))).toEqual(expected);
  });

  it('drops the parentheses of an unquoted rule before v1.0.149', () => {
    const step = createActionStep({ prompt: 'x', claude_args: '--allowedTools Bash(gh:*)' }, 'action@v1.0.100');
    expect(getArgs(createWorkflowFiles(step))).toEqual(['--allowedTools', 'Bash']);
  });

  it.each([
    { claude_args: createExpression('vars.ARGS') },
    { claude_args: `--allowedTools "Read,${createExpression('vars.TOOLS')}"` },
    { claude_args: `--permission-mode ${createExpression("inputs.x && 'a' || 'b'")}` },
    { settings: createExpression('secrets.SETTINGS') },
  ])('lists the unknown value in %j as not examined', (inputs) => {
    const files = createActionFiles('', inputs);
    expect(auditFiles(files)).toMatchObject({ invocations: [{ complete: false }], notExamined: [{ file: WORKFLOW }] });
    const options = { host: createTestHost(files), invocation: RUN_ID };
    expect(runExplain('make', options).notExamined).toHaveLength(1);
    expect(() => runExplain('make', { ...options, expect: ['deny'] })).toThrow(AuditError);
  });

  it.each([
    ['claude -p "$PROMPT"', true],
    ['claude -p "Fix $TITLE" --model "$MODEL"', true],
    [`claude -p "${createExpression('github.event.issue.title')}"`, false],
    ['claude -p x $FLAGS', false],
    ['claude $FLAGS', false],
    ['claude -p x --allowedTools "$TOOLS"', false],
  ])('%j is complete: %s', (run, complete) => {
    expect(listRuns(createWorkflowFiles({ run }))).toMatchObject([{ complete }]);
  });
});

describe('the session of a run', () => {
  it('adds the mode and the rules of tag mode, and denies what would prompt', () => {
    const files = createWorkflowFiles(createActionStep({}));
    expect(listRuns(files)).toMatchObject([
      {
        mode: 'acceptEdits',
        startedBy: 'writers',
        token: { kind: 'app' },
        verdicts: { edit: 'allow', run: 'deny' },
        complete: true,
      },
    ]);
    expect(['git commit -m x', 'git push', 'Read(/etc/hosts)'].map((call) => getVerdict(files, call))).toEqual([
      'allow',
      'deny',
      'allow',
    ]);
  });

  it('adds the rules of the beta, and reads its tool lists', () => {
    const files = createWorkflowFiles(createActionStep({ allowed_tools: 'Bash(make) # why\nWebFetch' }, 'action@beta'));
    expect(['make', 'git push', 'WebFetch', 'WebSearch'].map((call) => getVerdict(files, call))).toEqual([
      'allow',
      'allow',
      'allow',
      'unavailable',
    ]);
  });

  it("applies the project's denies, but neither its allows nor this machine's settings", () => {
    const files = {
      ...createActionFiles('--allowedTools "Bash(git:*)"'),
      ...createSettingsFiles({ deny: ['Bash(git push *)'], allow: ['Bash(make)'] }),
      '~/.claude/settings.json': { permissions: { deny: ['Bash(git commit *)'] } },
    };
    expect(['git push', 'make', 'git commit'].map((call) => getVerdict(files, call))).toEqual([
      'deny',
      'deny',
      'allow',
    ]);
  });

  it("has none of the project's settings without a checkout", () => {
    const workflow = dump({ on: 'push', jobs: { job: { steps: [{ run: 'claude -p x --allowedTools Bash' }] } } });
    expect(getVerdict({ [WORKFLOW]: workflow, ...createSettingsFiles({ deny: ['Bash(make)'] }) }, 'make')).toBe(
      'allow',
    );
  });

  it("gives the `settings` input the user's rank", () => {
    const settings = JSON.stringify({ permissions: { defaultMode: 'bypassPermissions' } }, null, 2);
    expect(listRuns(createActionFiles('', { settings }))).toMatchObject([{ mode: 'bypassPermissions' }]);
  });

  it('starts in default mode where the action scrubs the environment', () => {
    expect(listRuns(createWorkflowFiles(createActionStep(OPEN_INPUTS)))).toMatchObject([{ mode: 'default' }]);
  });

  it('masks a credential in the workflow', () => {
    const token = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`;
    const files = createActionFiles(`--allowedTools "Bash(curl -H 'Authorization: ${token}':*)"`, OPEN_INPUTS);
    expect(JSON.stringify([auditFiles(files), auditFiles(files, { invocation: RUN_ID })])).not.toContain(token);
  });
});

describe('--invocation', () => {
  const files = createActionFiles('--allowedTools "Bash(make)"');

  it("locates the run's rules in the workflow", () => {
    const { rules } = auditFiles(files, { invocation: RUN_ID });
    const { line, column } = rules[0].location;
    expect(files[WORKFLOW].split('\n')[line - 1].slice(column - 1)).toMatch(/^Bash\(make\)/);
  });

  it('advises a flag, and not a local settings file, to approve a call', () => {
    const options = { host: createTestHost(files), invocation: RUN_ID, agent: 'main', mode: 'default' };
    expect(explainCall('cargo build', options).analysis.answers[0].approval.code).toBe('untrusted-run');
  });

  it('exits with status 2 for an unknown id, and names the valid one', async () => {
    const { status, stderr } = await runCli(createTestHost(files), ['--invocation', `${WORKFLOW}#jbo`]);
    expect([status, stderr]).toEqual([2, expect.stringContaining(RUN_ID)]);
  });

  it.each(['terminal', 'markdown'])('has a row in the %s report', async (format) => {
    expect((await runCli(createTestHost(files), ['--format', format])).stdout).toContain('ci.yml#job');
  });

  it('reads no workflow without the project source', () => {
    const host = createTestHost(files);
    const readText = vi.spyOn(host, 'readText');
    expect(runAudit({ host, sources: ['user'] }).invocations).toEqual([]);
    expect(readText).not.toHaveBeenCalled();
  });
});

it.each([
  ['UTF-16', { [WORKFLOW]: [...createActionFiles('')[WORKFLOW]].join('\0') }],
  ['deeply nested', createWorkflowFiles({ run: `echo ${'$(echo '.repeat(50)}${')'.repeat(50)}; claude -p x` })],
])('lists a %s workflow as not examined', (_, files) => {
  expect(auditFiles(files).notExamined).toMatchObject([{ file: WORKFLOW }]);
});

it('says what is unknown about a run when it explains a hazard for several directories', async () => {
  const host = createTestHost(createActionFiles(createExpression('vars.ARGS')));
  const { stdout } = await runCli(host, ['explain', '--hazard', 'sudo', '.', '.', '--invocation', RUN_ID]);
  expect(stdout.replace(/\s+/g, ' ')).toMatch(/Not examined, so the run may be able to do more: .*vars\.ARGS/);
});
