import { describe, expect, it } from 'vitest';
import { invocationFlagCheck } from '../../src/checks/invocation-flag.ts';
import { untrustedTriggerCheck } from '../../src/checks/untrusted-trigger.ts';
import { runCheck } from '../support/checks.ts';
import { createSettingsFiles } from '../support/project.ts';
import {
  createActionFiles,
  createActionStep,
  createExpression,
  createWorkflowFiles,
  OPEN_INPUTS,
} from '../support/workflows.ts';

const BYPASS_STEP = { run: 'claude -p "$BODY" --dangerously-skip-permissions' };

describe('untrusted-trigger', () => {
  const listSeverities = (files) => runCheck(untrustedTriggerCheck, files).map(({ severity }) => severity);

  it.each([
    ['--dangerously-skip-permissions', 'any-command'],
    ['--allowedTools Bash', 'any-command'],
    ['--allowedTools "Bash(python3:*)"', 'any-command'],
    ['--allowedTools "Edit,Bash(npm run:*)"', 'any-command'],
    ['--allowedTools "Read,WebFetch"', 'send-secrets'],
    ['--allowedTools "Bash(curl:*)"', 'send-secrets'],
    ['--allowedTools "Bash(git push origin HEAD)"', 'push'],
  ])('is high if anyone can start a run with %j', (claudeArgs, code) => {
    const [item] = runCheck(untrustedTriggerCheck, createActionFiles(claudeArgs, OPEN_INPUTS));
    expect(item).toMatchObject({ severity: 'high', verdict: 'allow' });
    expect(item.risks[0].code).toBe(code);
  });

  it.each([
    ['the stock workflow', createWorkflowFiles(createActionStep({}))],
    ['narrow rules', createActionFiles('--allowedTools "Bash(gh issue view:*),Read"', OPEN_INPUTS)],
    ['a schedule', createWorkflowFiles(BYPASS_STEP, { on: 'schedule' })],
    ['a pull request, which has no secrets in a fork', createWorkflowFiles(BYPASS_STEP, { on: 'pull_request' })],
    [
      'a push with a read-only token',
      createActionFiles('--allowedTools "Bash(git push origin HEAD)"', OPEN_INPUTS, { permissions: 'read-all' }),
    ],
  ])('does not report %s', (_, files) => {
    expect(listSeverities(files)).toEqual([]);
  });

  it.each([
    [{}, 'medium'],
    [{ allowed_non_write_users: '*' }, 'medium'],
    [{ ...OPEN_INPUTS, allowed_non_write_users: 'ada' }, 'medium'],
    [{ ...OPEN_INPUTS, allowed_non_write_users: createExpression('github.actor') }, 'high'],
    [{ allowed_bots: '*' }, 'high'],
  ])("follows the action's actor check with %j", (inputs, severity) => {
    expect(listSeverities(createActionFiles('--allowedTools Bash', inputs))).toEqual([severity]);
  });

  it.each([
    ["contains(github.event.comment.body, '@claude')", ['high']],
    ["github.actor != 'dependabot[bot]'", ['high']],
    ["!contains(github.event.issue.labels.*.name, 'skip')", ['high']],
    ["github.actor == 'ada' || startsWith(github.event.comment.body, '/ai')", ['high']],
    ["github.event.comment.author_association != 'NONE'", ['high']],
    ['github.event.comment.user.login == github.event.issue.user.login', ['high']],
    ["github.event.issue.author_association == 'OWNER'", ['high']],
    ["contains(github.event.comment.body, 'author_association')", ['high']],
    ['github.actor == github.repository_owner', ['medium']],
    [`contains(fromJSON('["OWNER", "MEMBER"]'), github.event.comment.author_association) && true`, ['medium']],
    [createExpression("(github.event.comment.author_association == 'OWNER' || github.actor == 'ada')"), ['medium']],
    ["github.event_name == 'push'", []],
  ])('evaluates the condition %j', (condition, expected) => {
    expect(listSeverities(createWorkflowFiles(BYPASS_STEP, { job: { if: condition } }))).toEqual(expected);
  });

  it.each([
    ['a label', createWorkflowFiles(BYPASS_STEP, { on: { issues: { types: ['labeled'] } } })],
    [
      'an earlier step',
      createWorkflowFiles([{ run: 'gh api repos/a/b/collaborators/$ACTOR/permission' }, BYPASS_STEP]),
    ],
    [
      'a needed job',
      createWorkflowFiles(BYPASS_STEP, { job: { needs: 'gate' }, jobs: { gate: { if: "github.actor == 'ada'" } } }),
    ],
    ['the classifier', createWorkflowFiles({ run: 'claude -p "$BODY" --permission-mode auto' })],
    ['an unknown value', createActionFiles(createExpression('vars.ARGS'), OPEN_INPUTS)],
  ])('is medium behind %s', (_, files) => {
    expect(listSeverities(files)).toEqual(['medium']);
  });

  it("reports a pull request's checkout, unless its settings are restored or not loaded", () => {
    const checkout = {
      uses: 'actions/checkout@v4',
      with: { ref: createExpression('github.event.pull_request.head.sha') },
    };
    const steps = [
      { run: 'claude -p x' },
      { run: 'claude -p x --setting-sources user' },
      createActionStep({ ...OPEN_INPUTS, prompt: 'x' }),
    ];
    expect(
      steps.map((step) => listSeverities(createWorkflowFiles([checkout, step], { on: 'pull_request_target' }))),
    ).toEqual([['high'], [], []]);
  });
});

describe('invocation-flag', () => {
  const projectFiles = createSettingsFiles({ deny: ['Read(.env)'], allow: ['Bash(npm test)'] });
  const createStepFiles = (inputs, version) => createWorkflowFiles(createActionStep(inputs, version));

  it.each([
    ['not-a-limit', 'Read', createActionFiles('--dangerously-skip-permissions --allowedTools Read')],
    ['not-a-limit', 'Grep', createStepFiles({ claude_args: '--allowedTools Grep,Read' })],
    ['split-rule', 'Bash(git', createActionFiles('--allowedTools Bash(git diff:*)')],
    ['split-rule', 'Bash', createWorkflowFiles({ run: 'claude -p --allowedTools Bash(git diff:*)' })],
    ['widened-rule', 'Bash', createStepFiles({ claude_args: '--allowedTools Bash(gh:*)' }, 'action@v1.0.9')],
    ['comment', '#', createActionFiles('--max-turns 3 # why\n--disallowedTools Bash')],
    ['comment', '#', createStepFiles({ claude_args: '# why\n--disallowedTools Bash' })],
    ['comment', 'x', createWorkflowFiles({ run: 'claude -p x # why --disallowedTools Bash' })],
    ['dropped-word', 'Bash', createActionFiles('--tools Read Bash')],
    ['empty-variable', 'RULES', createActionFiles('--disallowedTools $RULES')],
    ['ignored-input', 'disallowed_tools', createActionFiles('', { disallowed_tools: 'Bash' })],
    ['ignored-input', 'claude_args', createStepFiles({ claude_args: '--bare' }, 'action@beta')],
    ['needs-token', 'allowed_non_write_users', createActionFiles('', { allowed_non_write_users: '*' })],
    ['dropped-denies', '--setting-sources', { ...createActionFiles('--setting-sources user'), ...projectFiles }],
    ['held-back-allows', 'anthropics/claude-code-action@v1', { ...createActionFiles(''), ...projectFiles }],
    [
      'held-back-allows',
      'anthropics/claude-code-action@v1',
      { ...createActionFiles('--allowedTools Edit', { prompt: 'Run npm test.' }), ...projectFiles },
    ],
  ])('reports %s at %j', (messageId, spanText, files) => {
    expect(runCheck(invocationFlagCheck, files)).toMatchObject([{ messageId, spanText }]);
  });

  it.each([
    ['the stock workflow', createStepFiles({})],
    ['quoted rules', createActionFiles('--allowedTools "Bash(git diff:*),Bash(echo a,b)" "Edit"')],
    ['a comment on its own line', createActionFiles('--max-turns 3\n# why\n--allowedTools Edit # last')],
    ['a read-only list in default mode', createActionFiles('--allowedTools Read,Grep')],
    ['sources with the project', createActionFiles('--setting-sources project --allowedTools Edit')],
  ])('does not report %s', (_, files) => {
    expect(runCheck(invocationFlagCheck, { ...files, ...projectFiles })).toEqual([]);
  });
});
