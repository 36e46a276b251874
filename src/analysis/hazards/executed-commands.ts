import data from '../../../rules/hazards/commands.json' with { type: 'json' };
import { getWordValues, getWrapperLayers } from '../../engine/matchers/shell/wrappers.ts';
import { type Call, getCallSubject } from '../../syntax/call.ts';
import { parseShell } from '../../syntax/shell/parse.ts';
import type { Redirect, Word } from '../../syntax/shell/script.ts';
import { getToolKind, parseMcpToolName } from '../../syntax/tools.ts';

/** One program that a call runs. */
export interface ExecutedCommand {
  /** As `normalizeProgramName` returns it. */
  program: string;
  args: readonly string[];
  redirects: readonly Redirect[];
  /** The programs whose output it would run if it were an interpreter. */
  inputs: readonly string[];
}

/** The program of an MCP call. Its arguments are the words of the tool's name. */
export const MCP_PROGRAM = 'mcp__';
const MAX_DEPTH = 4;
const RUNNERS = data.runners.map((runner) => runner.split(' '));
const SUBSTITUTED_PROGRAM = /^(?:[$<]?\(|`)\s*([\w./-]+)/;

/** Returns `word` in lower case, without a directory, a version or a Windows extension. */
export const normalizeProgramName = (word: string): string =>
  word
    .slice(word.lastIndexOf('/') + 1)
    .toLowerCase()
    .replace(/(?<=.)@.*|\.(?:exe|cmd)$|(?<=^python)[\d.]+$|(?<=^mkfs)\..*/, '');

/** Returns the command that a package runner such as `npx` or `uv run` starts. */
function findRunnerCommand(program: string, args: readonly Word[]): readonly Word[] | undefined {
  const runner = RUNNERS.find(
    ([name, ...words]) => name === program && words.every((word, index) => args[index]?.value === word),
  );
  const start = runner ? args.findIndex(({ value }, index) => index >= runner.length - 1 && value[0] !== '-') : -1;
  return start < 0 ? undefined : args.slice(start);
}

function findInlineScript({ program, args }: ExecutedCommand): string | undefined {
  if (program === 'eval') return args.join(' ');
  const index = data.shells.includes(program) ? args.findIndex((arg) => /^-(?:[a-z]*c|command)$/i.test(arg)) : -1;
  return index < 0 ? undefined : args[index + 1];
}

/** An interpreter runs its standard input unless an operand names a script. */
const runsStandardInput = (args: readonly string[]): boolean =>
  args.every((arg) => arg[0] === '-') || args.some((arg) => ['-', '-s', '/dev/stdin'].includes(arg));

function listScriptCommands(text: string, depth: number): ExecutedCommand[] {
  const { commands, pipeIndexes } = parseShell(text);
  const pipes = new Set(pipeIndexes);
  const executed: ExecutedCommand[] = [];
  let pipeline = new Set<string>();
  commands.forEach(({ words, redirects, isNested }, index) => {
    if (!pipes.has(index) && !isNested) pipeline = new Set();
    const pipedPrograms = pipes.has(index) ? [...pipeline] : [];
    const layers = getWrapperLayers(words);
    for (const layer of layers) {
      const [name = '', ...args] = getWordValues(layer);
      const substituted = SUBSTITUTED_PROGRAM.exec(args.find((arg) => arg[0] !== '-') ?? '')?.slice(1) ?? [];
      const inputs = [...(runsStandardInput(args) ? pipedPrograms : []), ...substituted.map(normalizeProgramName)];
      const command = { program: normalizeProgramName(name), args, redirects, inputs };
      executed.push(command);
      pipeline.add(command.program);
      const inner = layers.length <= MAX_DEPTH && findRunnerCommand(command.program, layer.slice(1));
      if (inner) layers.push(...getWrapperLayers(inner));
      const script = depth < MAX_DEPTH && findInlineScript(command);
      if (script) executed.push(...listScriptCommands(script, depth + 1));
    }
  });
  return executed;
}

/** Returns every command that `call` runs: in lists, pipes and substitutions, and through wrappers and `bash -c`. */
export function listExecutedCommands(call: Call): ExecutedCommand[] {
  const mcpTool = parseMcpToolName(call.tool)?.tool;
  if (mcpTool)
    return [{ program: MCP_PROGRAM, args: mcpTool.split(/[_-]|(?<=[a-z])(?=[A-Z])/), redirects: [], inputs: [] }];
  const text = getToolKind(call.tool) === 'shell' ? getCallSubject(call) : undefined;
  if (text === undefined) return [];
  // In PowerShell a backslash separates directories, and `iex (irm URL)` substitutes a command.
  const isPowerShell = call.tool === 'PowerShell';
  return listScriptCommands(isPowerShell ? text.replaceAll('\\', '/').replace(/ \(+/g, ' $(') : text, 0);
}
