import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { writeFiles } from '../../tools/files.ts';
import { CHECKOUT } from '../support/checkout.ts';
import { createSettingsFiles } from '../support/project.ts';
import { commitDirectory, createTempDirectory, runCommand } from './helpers.ts';

const tempDirectory = createTempDirectory();
const page = readFileSync(join(CHECKOUT, 'docs/organization.md'), 'utf8');
const [, policyPath, policyText] = /```json title="(.*?)"\n(.*?)```/s.exec(page);
const [printCommand, gateCommand, diffCommand] = [...page.matchAll(/```sh\n(.*?)\n```/gs)].map(([, text]) => text);

const runDocumentedCommand = (directory, command) =>
  runCommand(
    join(tempDirectory, directory),
    ['bash', '-c', `perm-audit() { node "$CHECKOUT/dist/perm-audit.cjs" "$@"; }\n${command}`],
    { PATH: process.env.PATH, HOME: join(tempDirectory, 'home'), CHECKOUT },
  );

const createWorkflowFiles = (allowedTools) => ({
  '.github/workflows/review.yml': `on: workflow_dispatch
permissions:
  contents: read
jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: anthropics/claude-code-action@v1
        with:
          prompt: Review the code.
          claude_args: --allowedTools "${allowedTools}"
`,
});

function runGate() {
  const { status, stdout } = runDocumentedCommand('.', `${gateCommand} --format json`);
  const { projects } = JSON.parse(stdout);
  const listChecks = ({ findings }) => findings.flatMap(({ check, severity }) => (severity === 'low' ? [] : check));
  return { status, ...Object.fromEntries(projects.map((project) => [project.dir, listChecks(project)])) };
}

it('rolls out a policy to three repositories with the commands of docs/organization.md', () => {
  writeFiles(tempDirectory, { [policyPath]: policyText, 'home/.keep': '' });
  commitDirectory(join(tempDirectory, 'api'), createWorkflowFiles('Read,Grep'));
  commitDirectory(join(tempDirectory, 'web'), { 'README.md': 'A project without settings.' });
  commitDirectory(join(tempDirectory, 'infra'), {
    ...createSettingsFiles({ ask: ['Bash(git push -f)'] }),
    '.perm-audit.json': { require: { 'force-push': 'off' } },
  });
  const required = expect.arrayContaining(['missing-deny', 'required-setting']);
  expect(runGate()).toEqual({ status: 1, api: required, web: required, infra: required });

  expect(runDocumentedCommand('.', printCommand).status).toBe(0);
  expect(runGate()).toEqual({
    status: 1,
    api: [],
    web: [],
    infra: expect.arrayContaining(['leaky-deny', 'floor-override']),
  });

  commitDirectory(join(tempDirectory, 'infra'), { ...createSettingsFiles({}), '.perm-audit.json': {} });
  expect(runGate()).toEqual({ status: 0, api: [], web: [], infra: [] });

  commitDirectory(join(tempDirectory, 'api'), { 'README.md': 'A change that widens nothing.' });
  expect(runDocumentedCommand('api', diffCommand).status).toBe(0);

  commitDirectory(join(tempDirectory, 'api'), createWorkflowFiles('Read,Grep,Bash'));
  const { status, stdout } = runDocumentedCommand('api', `${diffCommand} --format json`);
  expect(status).toBe(1);
  expect(JSON.stringify(JSON.parse(stdout).loosened)).toContain('.github/workflows/review.yml');
}, 120_000);
