import type { ExampleFiles } from '../check.ts';

/** Returns a workflow that labels new issues, with `inputs` as further lines of the action's `with`. */
export const createExampleWorkflow = (inputs: readonly string[]): ExampleFiles => ({
  '.github/workflows/triage.yml': [
    'on: issues',
    'permissions: { issues: write }',
    'jobs:',
    '  label:',
    '    runs-on: ubuntu-latest',
    '    steps:',
    '      - uses: anthropics/claude-code-action@v1',
    '        with:',
    ...['prompt: Label the new issue.', ...inputs].map((line) => `          ${line}`),
    '',
  ].join('\n'),
});
