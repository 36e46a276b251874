import { dump } from 'js-yaml';
import { runAudit } from '../../src/api/audit.ts';
import { createTestHost } from './project.ts';

export const WORKFLOW = '.github/workflows/ci.yml';
export const RUN_ID = `${WORKFLOW}#job`;
const CHECKOUT_STEP = { uses: 'actions/checkout@v4' };

export const createExpression = (name) => `\${{ ${name} }}`;

/** The inputs with which anyone can start the action. */
export const OPEN_INPUTS = { github_token: createExpression('github.token'), allowed_non_write_users: '*' };

export const createActionStep = (inputs, version = 'action@v1') => ({
  uses: `anthropics/claude-code-${version}`,
  with: inputs,
});

/** Returns a workflow with one job, which checks the repository out and runs `steps`. */
export const createWorkflowFiles = (steps, { job = {}, ...workflow } = {}) => ({
  [WORKFLOW]: dump(
    {
      on: 'issue_comment',
      ...workflow,
      jobs: { ...workflow.jobs, job: { ...job, steps: [CHECKOUT_STEP, steps].flat() } },
    },
    { lineWidth: -1 },
  ),
});

/** Returns a workflow that runs the action with a prompt and `claudeArgs`. */
export const createActionFiles = (claudeArgs, inputs = {}, workflow = {}) =>
  createWorkflowFiles(createActionStep({ prompt: 'Triage it.', claude_args: claudeArgs, ...inputs }), workflow);

export const auditFiles = (files, options = {}) => runAudit({ host: createTestHost(files), matrix: false, ...options });
