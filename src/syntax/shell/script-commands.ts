import type * as Bash from 'unbash';
import { forEachChild, parse } from 'unbash';

/** The values that are known without running the script. `PWD` is the working directory, and `0` the script's path. */
export type ShellVariables = Map<string, string | undefined>;

/** A simple command of a script file. A word is undefined if its value is unknown until run time. */
export interface SourceCommand {
  /** @internal The published types must not import the parser. */
  node: Bash.Command;
  words: (string | undefined)[];
  /** The working directory, if it is known. */
  cwd?: string;
  /** A `cd` precedes the command. */
  followsCd: boolean;
}

/** A script as the shell reads it. `parseShell` instead reads a command line as Claude Code does. */
export interface ShellSource {
  /** Absent if the text has a syntax error or is nested too deeply. @internal */
  tree?: Bash.ParsedScript;
  commands: SourceCommand[];
  /** `commands` ends where the nesting became too deep. */
  isTruncated?: boolean;
}

const MAX_VALUE_LENGTH = 4096;
/** The text of a command or a pipeline includes those inside it, so their total length grows with this depth. */
const MAX_COMMAND_DEPTH = 16;

const getDirectoryName = (path: string) => (path.includes('/') ? path.replace(/\/[^/]*$/, '') : '.');

/** Evaluates the idioms with which a script finds its own directory or the repository's root. */
function evaluateSubstitution(script: Bash.ParsedScript | undefined, variables: ShellVariables): string | undefined {
  const command = script?.commands.length === 1 ? script.commands[0]?.command : undefined;
  const first = command?.type === 'AndOr' ? command.commands[0] : command;
  if (first?.type !== 'Command') return undefined;
  const words = expandWords(first, variables);
  if (words.join(' ') === 'git rev-parse --show-toplevel') return variables.get('CLAUDE_PROJECT_DIR');
  const [program, operand] = words.filter((word) => !word?.startsWith('-'));
  if (program === 'pwd') return variables.get('PWD');
  if (program === 'dirname') return operand && getDirectoryName(operand);
  return program === 'cd' || program === 'realpath' || program === 'readlink' ? operand : undefined;
}

function expandParameter(part: Bash.ParameterExpansionPart, variables: ShellVariables): string | undefined {
  const { parameter, prefix, operation } = part;
  const value = prefix ? undefined : variables.get(parameter === 'BASH_SOURCE' ? '0' : parameter);
  if (!operation || value === undefined) return value;
  if (operation.type === 'Default')
    return /[-=]/.test(operation.operator) ? value || expandWord(operation.operand, variables) : undefined;
  return operation.type === 'Remove' && part.text.endsWith('%/*}') ? getDirectoryName(value) : undefined;
}

function expandPart(part: Bash.WordPart, variables: ShellVariables, placeholder?: string): string | undefined {
  switch (part.type) {
    case 'Literal':
    case 'SingleQuoted':
    case 'AnsiCQuoted':
      return part.value;
    case 'DoubleQuoted':
      return expandParts(part.parts, variables, placeholder);
    case 'SimpleExpansion':
      return variables.get(part.text === '$BASH_SOURCE' ? '0' : part.text.slice(1));
    case 'ParameterExpansion':
      return expandParameter(part, variables);
    case 'CommandExpansion':
      return evaluateSubstitution(part.script, variables);
    default:
      return undefined;
  }
}

function expandParts(
  parts: readonly Bash.WordPart[],
  variables: ShellVariables,
  placeholder?: string,
): string | undefined {
  const values = parts.map((part) => expandPart(part, variables, placeholder) ?? placeholder);
  const value = values.includes(undefined) ? undefined : values.join('');
  return value !== undefined && value.length <= MAX_VALUE_LENGTH ? value : undefined;
}

/** Returns undefined if a part of the word is unknown, unless a `placeholder` replaces that part. @internal */
export const expandWord = (
  { parts, value }: Bash.Word,
  variables: ShellVariables,
  placeholder?: string,
): string | undefined => (parts ? expandParts(parts, variables, placeholder) : value);

const expandWords = ({ name, args }: Bash.Command, variables: ShellVariables) =>
  (name ? [name, ...args] : []).map((word) => (word.type === 'Word' ? expandWord(word, variables) : word.text));

/** Calls `visit` for `node` and its descendants, each after its children. @internal */
export function visitNodes(node: Bash.SyntaxNode, visit: (node: Bash.SyntaxNode) => void): void {
  forEachChild(node, (child) => visitNodes(child, visit));
  visit(node);
}

/** Lists the commands of `text` in source order. A variable that is assigned two different values is unknown. */
export function parseShellSource(text: string, initialVariables: ShellVariables): ShellSource {
  const variables = new Map(initialVariables);
  const commands: SourceCommand[] = [];
  let followsCd = false;

  function assignVariable({ name, value, append }: Bash.Assignment): void {
    const next = value.type === 'Word' && !append ? expandWord(value, variables) : undefined;
    variables.set(name, variables.has(name) && variables.get(name) !== next ? undefined : next);
  }
  function addCommand(node: Bash.Command): void {
    const words = expandWords(node, variables);
    const cwd = variables.get('PWD');
    commands.push({ node, words, cwd, followsCd });
    if (words[0] !== 'cd' && words[0] !== 'pushd') return;
    const target = words.at(-1);
    variables.set('PWD', target?.startsWith('/') ? target : target && cwd && `${cwd}/${target}`);
    followsCd = true;
  }
  function readNode(node: Bash.SyntaxNode, depth: number): void {
    if (depth > MAX_COMMAND_DEPTH) throw new RangeError(`commands are nested more than ${MAX_COMMAND_DEPTH} deep`);
    const outer = [variables.get('PWD'), followsCd] as const;
    if (node.type === 'For') variables.set(node.name.value, undefined);
    const childDepth = node.type === 'Command' || node.type === 'Pipeline' ? depth + 1 : depth;
    forEachChild(node, (child) => readNode(child, childDepth));
    if (node.type === 'Assignment') assignVariable(node);
    else if (node.type === 'Command') addCommand(node);
    else if (node.type === 'Subshell' || node.type === 'CommandExpansion') {
      variables.set('PWD', outer[0]);
      followsCd = outer[1];
    }
  }

  try {
    const tree = parse(text);
    readNode(tree, 0);
    return { tree: tree.errors?.length ? undefined : tree, commands };
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return { commands, isTruncated: true };
  }
}

/** Joins the words of a command that runs without a shell. `${NAME}` stays a variable, as Claude Code expands it. */
export const joinCommandWords = (words: readonly string[]): string =>
  words
    .map((word) => (/^[\w./:@=+,-]+$/.test(word) ? word : `"${word.replace(/["\\`]|\$(?!\{\w)/g, '\\$&')}"`))
    .join(' ');
