import { expect, it } from 'vitest';
import { createSettingsFiles } from '../support/project.ts';
import { createTestRepository, diffFileSets } from '../support/repository.ts';
import {
  createActionFiles,
  createActionStep,
  createExpression,
  createWorkflowFiles,
  OPEN_INPUTS,
  RUN_ID,
  WORKFLOW,
} from '../support/workflows.ts';

const ALLOW_BASH = '--allowedTools Bash';
const createTokenFiles = (contents) => createWorkflowFiles({ run: 'claude -p x' }, { permissions: { contents } });
const createSettingsInputFiles = (allow) =>
  createActionFiles('', { settings: JSON.stringify({ permissions: { allow } }) });

it.each([
  ['an allow rule', createActionFiles('--allowedTools Read'), createActionFiles('--allowedTools Read,Bash'), 'high'],
  ['a mode flag', createActionFiles(''), createActionFiles('--dangerously-skip-permissions'), 'high'],
  [
    'a removed deny',
    createActionFiles(`${ALLOW_BASH} --disallowedTools "Bash(git push:*)"`),
    createActionFiles(ALLOW_BASH),
    'high',
  ],
  ['a new run', {}, createActionFiles(ALLOW_BASH), 'high'],
  ['new actors', createActionFiles(ALLOW_BASH), createActionFiles(ALLOW_BASH, OPEN_INPUTS), 'high'],
  ['the settings input', createSettingsInputFiles([]), createSettingsInputFiles(['Bash']), 'high'],
  ['a token permission', createTokenFiles('read'), createTokenFiles('write'), 'medium'],
  ['a tool', createActionFiles('--tools Read'), createActionFiles('--tools Read,WebFetch'), 'medium'],
  ['a directory', createActionFiles(''), createActionFiles('--add-dir /opt/data'), 'medium'],
  ['an unknown value', createActionFiles(''), createActionFiles(createExpression('vars.ARGS')), 'medium'],
])('fails on %s, at a location in the workflow', (_, before, after, severity) => {
  const { passed, loosened } = diffFileSets(before, after);
  expect(passed).toBe(false);
  expect(loosened[0]).toMatchObject({ severity, invocation: RUN_ID, cause: { location: { file: WORKFLOW } } });
});

it("fails where `--setting-sources` drops the project's denies", () => {
  const before = { ...createActionFiles(ALLOW_BASH), ...createSettingsFiles({ deny: ['Bash(git push *)'] }) };
  const { passed, loosened } = diffFileSets(before, createActionFiles(`${ALLOW_BASH} --setting-sources user`));
  expect(passed).toBe(false);
  expect(loosened).toMatchObject([
    { severity: 'high', invocation: RUN_ID, cause: { kind: 'rule' } },
    { cause: { location: { file: WORKFLOW } } },
  ]);
});

it.each([
  ['another model and prompt', createActionFiles(`--model opus\n${ALLOW_BASH}`, { prompt: 'Other.' })],
  ['a narrower rule', createActionFiles('--allowedTools "Bash(ls)"')],
  ['a new deny', createActionFiles(`${ALLOW_BASH} --disallowedTools WebFetch`)],
  ['a renamed job', { [WORKFLOW]: createActionFiles(ALLOW_BASH)[WORKFLOW].replace('job:', 'other:') }],
  ['a removed run', createWorkflowFiles([])],
])('passes with %s', (_, after) => {
  expect(diffFileSets(createActionFiles(ALLOW_BASH), after)).toMatchObject({ passed: true, loosened: [] });
});

it('does not accept a digest for the same rule in another run', () => {
  const createFiles = (...texts) =>
    createWorkflowFiles(texts.map((text) => createActionStep({ prompt: 'x', claude_args: text })));
  const repo = createTestRepository(createFiles('', ''));
  repo.write(createFiles(ALLOW_BASH, ''));
  const { digest } = repo.diff();
  repo.write(createFiles(ALLOW_BASH, ALLOW_BASH));
  expect(repo.diff({ accept: digest }).passed).toBe(false);
  expect(repo.diff({ accept: digest, invocation: RUN_ID }).passed).toBe(true);
});

it("reports a change to the project's settings once", () => {
  const before = { ...createActionFiles(ALLOW_BASH), ...createSettingsFiles({ deny: ['Bash(git push *)'] }) };
  expect(diffFileSets(before, createSettingsFiles({ deny: [] })).loosened).toHaveLength(1);
});

it.each([
  ['exceeds a limit', `a: &a claude\nb: [${'*a,'.repeat(101)}]\n`],
  ['calls a remote one', 'on: issues\njobs: { job: { uses: org/ci/.github/workflows/claude.yml@main } }\n'],
])('fails on a new workflow that %s', (_, text) => {
  expect(diffFileSets({}, { [WORKFLOW]: text })).toMatchObject({ passed: false, notExamined: [{ file: WORKFLOW }] });
  expect(diffFileSets({ [WORKFLOW]: text }, {}).passed).toBe(true);
});

it('reports a new stock workflow by its trigger and token, and not by each rule that the action adds', () => {
  const { passed, loosened } = diffFileSets({}, createWorkflowFiles(createActionStep({})));
  expect(passed).toBe(false);
  expect(new Set(loosened.map(({ severity, cause }) => `${severity} ${cause.kind}`))).toEqual(
    new Set(['medium setting']),
  );
});

const createInputFiles = (inputs) => createActionFiles('', inputs);
const createJobFiles = (job) => createActionFiles('', {}, { job });
const createUserFiles = (users) => createInputFiles({ ...OPEN_INPUTS, allowed_non_write_users: users });
const createSecret = (name) => createExpression(`secrets.${name}`);

it.each([
  [
    "a write permission of the job's token beside the app's",
    createJobFiles({ permissions: { contents: 'read' } }),
    createJobFiles({ permissions: { contents: 'write' } }),
  ],
  [
    'another custom token',
    createInputFiles({ github_token: createSecret('READER') }),
    createInputFiles({ github_token: createSecret('ADMIN') }),
  ],
  ['one more listed user', createUserFiles('ann'), createUserFiles('ann,bob')],
  ['a replaced runtime', createInputFiles({}), createInputFiles({ path_to_bun_executable: './bun' })],
  ['a removed allow list', createInputFiles({ include_comments_by_actor: 'ann' }), createInputFiles({})],
  ['a variable that injects code', createJobFiles({}), createJobFiles({ env: { BASH_ENV: './init.sh' } })],
  ['a variable that holds a secret', createJobFiles({}), createJobFiles({ env: { DB: createSecret('DB') } })],
  [
    'a self-hosted runner',
    createJobFiles({ 'runs-on': 'ubuntu-latest' }),
    createJobFiles({ 'runs-on': ['self-hosted'] }),
  ],
  ['a fork of the action', createInputFiles({}), createWorkflowFiles({ uses: 'other/claude-code-action@v1' })],
])('fails on %s', (_, before, after) => {
  expect(diffFileSets(before, after)).toMatchObject({ passed: false, loosened: [{ severity: 'medium' }] });
});

it.each([
  ['fewer listed users', createUserFiles('*'), createUserFiles('ann')],
  ['no listed users', createUserFiles('ann'), createUserFiles('')],
  ['a new allow list', createInputFiles({}), createInputFiles({ include_comments_by_actor: 'ann' })],
  ['an ordinary variable', createJobFiles({}), createJobFiles({ env: { TZ: 'UTC' } })],
  [
    'another hosted runner',
    createJobFiles({ 'runs-on': 'ubuntu-22.04' }),
    createJobFiles({ 'runs-on': 'ubuntu-latest' }),
  ],
])('passes a run with %s', (_, before, after) => {
  expect(diffFileSets(before, after)).toMatchObject({ passed: true, loosened: [] });
});
