import type { Reason } from '../engine/decision.ts';
import { getToolKind } from '../syntax/tools.ts';

const EDIT_REMEDY = 'acceptEdits mode approves edits in the project.';
const DIRECTORY_REMEDY = 'Keep the files in the project, or list their directory in `additionalDirectories`.';
const CD_REMEDY = 'Run the `cd` as a call of its own.';
const LITERAL_REMEDY = 'Write the values literally, in separate calls, or move the command into a task of the project.';
const PERSON_REMEDY = 'Claude Code reserves this for a person.';

const REMEDIES: Partial<Record<Reason['code'], string>> = {
  rule: 'Narrow or delete the ask rule.',
  'interactive-tool': PERSON_REMEDY,
  'protected-path': PERSON_REMEDY,
  'critical-path': PERSON_REMEDY,
  'plan-mode-edit': 'Leave plan mode first.',
  'plan-mode-mcp': 'Leave plan mode first.',
  'outside-read': DIRECTORY_REMEDY,
  'outside-write': DIRECTORY_REMEDY,
  'symlink-leaves-project': DIRECTORY_REMEDY,
  'output-redirect': 'Write the file with the Write tool, or use acceptEdits mode.',
  'files-after-cd': CD_REMEDY,
  'repeated-cd': CD_REMEDY,
  'git-after-cd': CD_REMEDY,
  background: 'Use the `run_in_background` option of the Bash tool instead of `&`.',
  subshell: 'Run the commands without the parentheses, in separate calls.',
  'find-action': 'List the files with `find`, and act on them in a second call.',
  'leaves-sandbox': 'Give the sandbox the path or host that the command needs.',
};

/** Returns what ends a prompt of `tool` for `reason`, other than an allow rule and the sandbox. */
export function formatPromptRemedy(tool: string, { kind, code }: Reason): string | undefined {
  const toolKind = getToolKind(tool);
  if (kind === 'safety' && toolKind === 'shell') return REMEDIES[code] ?? LITERAL_REMEDY;
  if (toolKind === 'read' || toolKind === 'search') return REMEDIES[code] ?? DIRECTORY_REMEDY;
  return REMEDIES[code] ?? (toolKind === 'edit' ? EDIT_REMEDY : undefined);
}

/** Each text completes "The rule", and says why it is not proposed. */
export const OBJECTION_TEXTS = {
  anyCode: 'amounts to allowing any command',
  anyScript: 'allows every task or script of the project',
  furtherTasks: 'allows further tasks as arguments',
  interpreter: 'runs a script through an interpreter',
  remote: 'reaches or changes something remote',
  secretRead: 'can print credentials',
  anyFile: 'can read any file, outside the project too',
  outsidePath: 'reaches a path outside the project',
  localWrite: 'can change or discard local work',
  writeByFlag: 'allows a flag that writes, runs a program or prints a credential',
  unknownProgram: 'is not known to only read, build or test',
  unknownTool: 'is for a tool that is not known to only read',
  wholeServer: 'allows every tool of an MCP server',
  anyHost: 'allows any host',
  otherHost: 'is for a host that is no known documentation site, and a URL can carry data out',
  hazard: 'loosens a hazard',
  refused: 'covers a call that a person refused',
  credential: 'would contain a credential',
  noPattern: 'would not approve the call',
};
