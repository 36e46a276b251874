import { dump } from 'js-yaml';
import type { Files } from '../files.ts';
import { createArray, type Random } from './random.ts';
import { generateCommand, generateName, generateRule } from './rules.ts';

const getWorkflowPath = (index: number) => `.github/workflows/claude-${index}.yml`;

export const FIRST_INVOCATION = `${getWorkflowPath(0)}#run`;

export function generateWorkflows(random: Random, count: number): Files {
  const entries = createArray(count, (index) => {
    const allowedTools = createArray(5, () => generateRule(random).replaceAll("'", ''));
    const action = {
      uses: 'anthropics/claude-code-action@v1',
      with: { prompt: `Review ${generateName(random)}.`, claude_args: `--allowedTools '${allowedTools}'` },
    };
    const workflow = {
      on: random.pick(['issue_comment', 'pull_request', 'issues', 'workflow_dispatch']),
      jobs: { run: { 'runs-on': 'ubuntu-latest', steps: [{ uses: 'actions/checkout@v4' }, action] } },
    };
    return [getWorkflowPath(index), dump(workflow, { lineWidth: -1 })];
  });
  return Object.fromEntries(entries);
}

/** Returns the `hooks` setting, and the script that each hook runs, by its path below the directory `root`. */
export function generateHooks(random: Random, count: number, root = '$CLAUDE_PROJECT_DIR') {
  const scripts: Files = {};
  const hooks: Record<string, object[]> = {};
  for (let index = 0; index < count; index++) {
    const path = `scripts/${generateName(random)}-${index}.sh`;
    const event = random.pick(['SessionStart', 'PreToolUse', 'PostToolUse', 'Stop']);
    scripts[path] = `#!/bin/sh\n${createArray(20, () => generateCommand(random)).join('\n')}\n`;
    hooks[event] = [...(hooks[event] ?? []), { hooks: [{ type: 'command', command: `"${root}"/${path}` }] }];
  }
  return { hooks, scripts };
}
