import type * as Bash from 'unbash';
import { quoteWord } from '../../syntax/shell/command.ts';
import { type ShellSource, type SourceCommand, visitNodes } from '../../syntax/shell/script-commands.ts';
import { createLiteralWord } from '../../syntax/shell/words.ts';
import type { Code } from '../../workspace/scripts.ts';

/** A piece of a script, with the shell command line that has the same effect. */
export interface Statement {
  /** As the script has it. */
  text: string;
  offset: number;
  /** Absent for a call that evaluates a download. */
  commandLine?: string;
}

const STRING_LITERAL = /(["'`])((?:\\.|(?!\1)[^\\\n]){0,1000})\1/g;
/** A call with its arguments, up to the end of the line. Group 1 starts a process, 2 evaluates code, and 3 reads a file. */
const CALL =
  /(?<![\w'"`])(?:(os\.system|os\.popen|subprocess\.\w+|system|execSync|execFileSync|spawnSync|execFile|spawn|(?<!\.)exec(?=\(\s*[`'"])|(?:child_process|cp)\.exec)|(eval|exec|new Function|runIn\w*Context)|(open|readFileSync|readFile|createReadStream|Path))\((?=(\s*[^\n]{0,1000}))/g;
const DOWNLOAD_CALL = /^\s*(?:\(|await |urllib\.|request\.)*(?:urlopen|requests\.get|httpx\.get|fetch)\(/;
/** Docstrings, comment lines and strings, in which a call is only text. */
const INERT_TEXT =
  /"""[\s\S]*?"""|'''[\s\S]*?'''|^[ \t]*(?:#|\/\/|\/?\*).*|"(?:\\.|[^"\\\n]){0,1000}"|'(?:\\.|[^'\\\n]){0,1000}'/;

/** Returns the here-document, here-string or process substitution on the standard input of `node`, as one word. */
export function getInlineInput({ redirects }: Bash.Command): string | undefined {
  return redirects.flatMap((redirect) => {
    if (redirect.type === 'HereDoc') return quoteWord(createLiteralWord(redirect.body.text));
    const text = redirect.target?.text ?? '';
    if (redirect.type === 'HereString') return text;
    return text.startsWith('<(') ? `"$${text.slice(1)}"` : [];
  })[0];
}

function formatCommand({ node, words }: SourceCommand): string {
  const sourceWords = node.name ? [node.name, ...node.args] : [];
  const values = sourceWords.map(({ type, text }, index) => {
    const value = words[index];
    return value === undefined || type !== 'Word' || !text.includes('$') ? text : quoteWord(createLiteralWord(value));
  });
  const input = /^(?:ba|da|z|k)?sh$/.test(words[0] ?? '') ? getInlineInput(node) : undefined;
  if (input && values.slice(1).every((value) => value[0] === '-')) return `sh -c ${input}`;
  const redirects = node.redirects.flatMap((redirect) =>
    redirect.type === 'Redirect' ? `${redirect.operator}${redirect.target?.text ?? ''}` : [],
  );
  return [...values, ...redirects].join(' ');
}

/** Returns each simple command with its known variables expanded, and then each pipeline. */
function listShellStatements(text: string, { tree, commands }: ShellSource): Statement[] {
  const commandLines = new Map<Bash.SyntaxNode, string>(
    commands.map((command) => [command.node, formatCommand(command)]),
  );
  if (tree) {
    visitNodes(tree, (node) => {
      if (node.type !== 'Pipeline' || node.commands.length < 2) return;
      const parts = node.commands.map((part) => commandLines.get(part) ?? text.slice(part.pos, part.end));
      commandLines.set(node, parts.join(' | '));
    });
  }
  // The statement of an `export` covers its substitutions, whose output it consumes.
  for (const { node, words } of commands) {
    if (words[0] === 'export' && words.includes(undefined))
      visitNodes(node, (child) => child !== node && commandLines.delete(child));
  }
  const statements = [...commandLines].map(([{ pos, end }, commandLine]) => ({
    text: text.slice(pos, end),
    offset: pos,
    commandLine,
  }));
  // The shell runs the lines that precede a syntax error.
  return tree ? statements : [...statements, { text, offset: 0, commandLine: text }];
}

/** Returns the text of `rest` before the parenthesis that closes the call. */
function sliceArguments(rest: string): string {
  let depth = 0;
  for (const { 0: token, index } of rest.matchAll(new RegExp(`${STRING_LITERAL.source}|[()]`, 'g'))) {
    if (token === '(') depth++;
    else if (token === ')' && depth-- === 0) return rest.slice(0, index);
  }
  return rest;
}

function toCommandLine([, startsProcess, , reads, rest = '']: RegExpExecArray): string | undefined {
  const args = sliceArguments(rest);
  const literals = [...args.matchAll(STRING_LITERAL)].map(([, , value = '']) => value.replace(/\\(['"`])/g, '$1'));
  const quote = (value: string) => quoteWord(createLiteralWord(value));
  if (startsProcess) {
    if (!/^\s*\[?\s*f?['"`]/.test(args)) return undefined;
    return literals[0]?.includes(' ') ? literals[0] : literals.map(quote).join(' ');
  }
  if (reads === 'Path' && !/^\)(?:\.expanduser\(\))?\.read_/.test(rest.slice(args.length))) return undefined;
  const segments = literals.filter((value) => !/^(?:r[bt]?|utf-?8|HOME)$/i.test(value));
  const isInHome = /\b(?:homedir|home|HOME)\b/.test(args);
  const path = [...(isInHome ? ['~'] : []), ...segments].join('/').replace(/\$?\{[^}]*\}/, '');
  // The directory of a relative path is unknown, and a program's own `.env` is ordinary configuration.
  return path.startsWith('~/') && !segments.some((value) => /^[wa][bt+]?$/.test(value)) ? `cat ${path}` : undefined;
}

/** Finds the calls whose literal arguments prove what they do. Other code in these languages is not understood. */
function listLiteralStatements(text: string): Statement[] {
  return [...text.matchAll(new RegExp(`${INERT_TEXT.source}|${CALL.source}`, 'gm'))].flatMap((match) => {
    const [call, , evaluates, , rest = ''] = match;
    if (!rest) return [];
    const commandLine = evaluates ? undefined : toCommandLine(match);
    if (evaluates ? !DOWNLOAD_CALL.test(rest) : !commandLine) return [];
    const args = sliceArguments(rest);
    // A truncated argument list is omitted, because a part of a credential would not be redacted.
    return { text: args === rest ? call : `${call}${args})`, offset: match.index, commandLine };
  });
}

export function listStatements({ text, shell }: Code): Statement[] {
  if (text === undefined) return [];
  return shell ? listShellStatements(text, shell) : listLiteralStatements(text);
}
