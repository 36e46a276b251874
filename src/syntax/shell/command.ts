import type * as Bash from 'unbash';
import variables from '../../../rules/shell/variables.json' with { type: 'json' };
import type { Redirect, SimpleCommand, Word } from './script.ts';
import {
  createUnresolvedWord,
  markUnresolvedWord,
  markUnsupportedSyntax,
  readWord,
  type ShellParserState,
} from './words.ts';

const PLAIN_PIPES = /^\|[^<>&;]*$/;
const NEEDS_QUOTES = /^$|["'\\\s$`;|&<>(){}*?[\]~#]/;

function readFileRedirect(
  state: ShellParserState,
  { operator, descriptor, target }: Bash.Redirect,
): Redirect | undefined {
  if (!target || operator === '<>' || descriptor?.type === 'FileDescriptorVariable')
    markUnsupportedSyntax(state, 'unsupported-redirect');
  if (!target) return undefined;
  const word = readWord(state, target);
  if (word.value === '-' || /^[^"']*\$/.test(word.text)) markUnresolvedWord(state, 'unsupported-redirect');
  const copiesDescriptor = operator.endsWith('&') && /^(?:\d+|-)$/.test(word.value);
  return copiesDescriptor ? undefined : { writes: operator.includes('>'), target: word };
}

function readRedirect(state: ShellParserState, node: Bash.Redirection): Redirect | undefined {
  if (node.type === 'Redirect') return readFileRedirect(state, node);
  if (node.type === 'HereString') {
    if (node.target) readWord(state, node.target);
  } else if (!node.delimiter?.quoted) {
    const mark = /[$`]/.test(node.body.text) ? markUnsupportedSyntax : markUnresolvedWord;
    mark(state, 'unquoted-heredoc');
    state.descend(node);
  }
  return undefined;
}

export function readRedirects(state: ShellParserState, nodes: readonly Bash.Redirection[]): Redirect[] {
  return nodes.flatMap((node) => readRedirect(state, node) ?? []);
}

function readValue(state: ShellParserState, { value, text }: Bash.Assignment): Word {
  if (value.type === 'Word' && !value.text.includes('~')) return readWord(state, value, 'value');
  markUnsupportedSyntax(state, 'unsupported-assignment');
  state.descend(value);
  return createUnresolvedWord(text);
}

function readAssignment(state: ShellParserState, node: Bash.Assignment): Word {
  const value = readValue(state, node);
  // Claude Code resolves only variables that are assigned before the first program runs.
  const isAfterProgram = state.script.commands.some(({ words }) => words.length > 0 && words[0]?.value !== 'export');
  state.variables.set(node.name, isAfterProgram ? { ...value, isUnresolved: true } : value);
  return { ...value, text: node.text, value: `${node.name}=${value.value}` };
}

export function quoteWord({ text, value, isUnresolved }: Word): string {
  if (isUnresolved) return text;
  return NEEDS_QUOTES.test(value) ? `'${value.replaceAll("'", "'\\''")}'` : value;
}

function getCommandText(source: string, node: Bash.Command): string {
  if (node.redirects.length === 0) return source.slice(node.pos, node.end);
  const children = [...node.prefix, node.name, ...node.suffix].filter(
    (child) => child !== undefined && child.type !== 'Redirect' && child.type !== 'HereDoc',
  );
  return source.slice(node.pos, children.at(-1)?.end ?? node.end);
}

/** Whether assigning the variable `name` changes which programs run, or how the shell parses later commands. */
export const isControlVariable = (name: string): boolean =>
  variables.control.includes(name) || /^(?:LD|DYLD|LC)_/.test(name);

/** Marks the command unanalyzable if text follows a here-document's delimiter, or a word follows a redirect. */
function checkRedirectPositions(state: ShellParserState, source: string, { suffix }: Bash.Command): void {
  suffix.forEach((child, index) => {
    if (child.type === 'Redirect' && suffix[index + 1]?.type === 'Word')
      markUnsupportedSyntax(state, 'unsupported-redirect');
    if (child.type !== 'HereDoc') return;
    const trailingText = /^.*/.exec(source.slice(child.delimiter?.end ?? child.end))?.[0].trim();
    if (trailingText)
      (PLAIN_PIPES.test(trailingText) ? markUnresolvedWord : markUnsupportedSyntax)(state, 'unsupported-redirect');
  });
}

/** Whether `word` is a one-line here-document that is no option's value. It would be missing if `cat` failed. */
const isHeredocOperand = ({ text, value, isUnresolved }: Word, previous: Word | undefined): boolean =>
  text.startsWith('"$(cat <<') && !isUnresolved && /^[^-]/.test(value) && !previous?.value.startsWith('-');

export function readCommand(state: ShellParserState, source: string, node: Bash.Command): SimpleCommand {
  const assignments: string[] = [];
  for (const child of node.prefix) {
    if (child.type !== 'Assignment') continue;
    assignments.push(child.text);
    if (node.name) readValue(state, child);
    else readAssignment(state, child);
    if (child.name === 'IFS' || (!node.name && isControlVariable(child.name))) {
      state.script.ambiguityReason ??= 'control-variable';
    }
  }
  const words = (node.name ? [node.name, ...node.args] : []).map((child) =>
    child.type === 'Word' ? readWord(state, child) : readAssignment(state, child),
  );
  if (!node.name && assignments.length > 1) markUnsupportedSyntax(state, 'unsupported-assignment');
  if (words.some((word, index) => isHeredocOperand(word, words[index - 1])))
    markUnresolvedWord(state, 'command-substitution');
  if (node.redirects.length > 0) checkRedirectPositions(state, source, node);
  if (words[0]?.value === 'read') for (const { value } of words) state.variables.set(value, undefined);
  if (words[0]?.value !== '[' && words.some(({ text }) => text === '=')) markUnsupportedSyntax(state, 'lone-equals');
  const text = getCommandText(source, node);
  return {
    text,
    rebuiltText: /\n|\$[A-Za-z_]/.test(text) && node.name ? [...assignments, ...words.map(quoteWord)].join(' ') : text,
    source: source.slice(node.pos, node.end),
    assignments,
    words,
    redirects: readRedirects(state, node.redirects),
  };
}
