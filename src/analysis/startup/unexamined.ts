import { posix } from 'node:path';
import data from '../../../rules/startup.json' with { type: 'json' };
import type { CompiledPolicy } from '../../engine/compile.ts';
import type { SourceCommand } from '../../syntax/shell/script-commands.ts';
import { unique } from '../../util/collections.ts';
import { getPathWithin } from '../../util/paths.ts';
import { type Code, listReachableCode } from '../../workspace/scripts.ts';
import type { Workspace } from '../../workspace/types.ts';
import { listStartupCommands } from './commands.ts';
import { getInlineInput } from './statements.ts';

/** Code that runs with no prompt, and whose effects are not fully known. */
export type UnexaminedCode = { file: string } & (
  | { code: 'other-language' | 'outside-project' | 'unreadable' | 'missing' | 'syntax-error' | 'computed-command' }
  | { code: 'task-runner'; program: string }
);

/** Installed programs are not the repository's code. */
const INSTALLED_PATH = /\/(?:node_modules|\.?venv|vendor|bin)\/(?!.*\.sh$)/;

/** Whether the program, or the script or code that a shell runs, is unknown until run time. */
const isComputed = ({ words }: SourceCommand): boolean =>
  words.length > 0 &&
  (words[0] === undefined ||
    (/^(?:eval|source|\.|exec|(?:ba|z)?sh|node|python3?)$/.test(words[0]) &&
      words.slice(1, words[1] === '-c' && words[0].endsWith('sh') ? 3 : 2).includes(undefined)));

const runsHereDocument = ({ node, words: [program = '', operand = '-'] }: SourceCommand): boolean =>
  /^(?:python[\d.]*|node|ruby|perl)$/.test(program) && operand === '-' && getInlineInput(node) !== undefined;

function findGaps(root: string, { script, language, shell }: Code, ownerLabel: string): UnexaminedCode[] {
  const file = script?.label ?? ownerLabel;
  if (script && script.status !== 'read') {
    if (INSTALLED_PATH.test(script.path) && script.status === 'missing') return [];
    if (script.status === 'missing') return [{ file, code: 'missing' }];
    return [{ file, code: getPathWithin(root, script.path) === undefined ? 'outside-project' : 'unreadable' }];
  }
  if (language !== 'shell') return [{ file, code: 'other-language' }];
  if (!shell?.tree) return [{ file, code: 'syntax-error' }];
  const programs = unique(shell.commands.map(({ words: [program = ''] }) => posix.basename(program)));
  return [
    ...(shell.commands.some(runsHereDocument) ? [{ file, code: 'other-language' } as const] : []),
    ...(shell.commands.some(isComputed) ? [{ file, code: 'computed-command' } as const] : []),
    ...programs
      .filter((program) => data.taskRunners.includes(program))
      .map((program) => ({ file, code: 'task-runner', program }) as const),
  ];
}

/** Lists the gaps in the analysis of the repository's and the plugins' start-up commands. */
export function findUnexaminedCode(policy: CompiledPolicy, workspace: Workspace): UnexaminedCode[] {
  const labels = new Map<Code, string>();
  for (const { isShared, entryPoints } of listStartupCommands(policy, workspace)) {
    for (const { value, span } of isShared ? entryPoints : []) {
      if (!labels.has(value)) labels.set(value, span.file.label);
      for (const code of listReachableCode(value)) {
        // The entry of a script in another language covers the modules that it imports.
        for (const { code: callee } of code.shell ? code.calls : [])
          labels.set(callee, code.script?.label ?? labels.get(code) ?? span.file.label);
      }
    }
  }
  return [...labels].flatMap(([code, label]) => findGaps(workspace.environment.root, code, label));
}
