import type * as Bash from 'unbash';
import { forEachChild, parse } from 'unbash';
import { isControlVariable, readCommand, readRedirects } from './command.ts';
import type { Script, ShellSyntaxCode, Word } from './script.ts';
import {
  createLiteralWord,
  markUnresolvedWord,
  markUnsupportedSyntax,
  readWord,
  type ShellParserState,
} from './words.ts';

/** Claude Code does not parse a longer command. */
const MAX_COMMAND_LENGTH = 10_000;
const MAX_DEPTH = 400;
/** Above this count the parser is slow or fails, so substitutions are parsed as a flat list of commands. */
const MAX_SUBSTITUTIONS = 256;
/** The parser rescans a nested command at each level, so this limits the total length of all levels. */
const MAX_NESTED_LENGTH = 50_000;

const STATEMENTS = new Set(
  'Script CompoundList AndOr Pipeline Command Redirected Subshell If Elif While For TestCommand Coproc'.split(' '),
);
/** A program that is not a keyword, followed by arguments without shell metacharacters. */
const ONLY_WORDS =
  /^(?!(?:time|coproc|if|then|elif|else|fi|for|select|while|until|do|done|case|esac|in|function|read|export|declare|local|readonly|typeset|let)\b)[\w./-]+(?: [\w./:@+,%~^-][\w./:@+,%~^=-]*)*$/;
const AMBIGUITIES: readonly [RegExp, ShellSyntaxCode][] = [
  [/\\[ \t]|[^ \t\n\\]\\\n/, 'escaped-whitespace'],
  [/(?:^|[\s;&|])=[A-Za-z_]|~\[|<\d*-\d*>/, 'zsh-syntax'],
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters to find
  [/[\0-\b\v-\x1f\x7f\u2000-\u200b\u2028\u2029\u202f\u205f\u3000\ufeff]/, 'invisible-characters'],
];
const EXPANSION = /\$[\w({]|`/;
/** Claude Code's parser accepts the end of the input in place of these missing tokens. */
const TOLERATED_ERROR = /^(?:unterminated single quote|expected command after '\|'$|expected 'fi')/;
const QUOTED = /'[^']*(?:'|$)|"(?:[^"\\]|\\.)*"/gs;

const hasRedirectBeforeHeredoc = (node: Bash.PipelineNode): boolean =>
  node.type === 'Command' && node.redirects.some(({ type }, index) => type === 'HereDoc' && index > 0);

class ScriptReader implements ShellParserState {
  script: Script = {
    commands: [],
    normalizedText: '',
    andChainLength: Number.POSITIVE_INFINITY,
    pipeIndexes: [],
    constructs: new Set(),
  };
  variables = new Map<string, Word | undefined>();
  private depth = 0;
  private scriptDepth = 0;
  private nestedLength = 0;

  constructor(
    private source: string,
    readonly home: string,
  ) {}

  descend(node: Bash.SyntaxNode): void {
    if (node.type.endsWith('Expansion')) this.nestedLength += node.end - node.pos;
    if (++this.depth > MAX_DEPTH || (this.nestedLength > MAX_NESTED_LENGTH && this.scriptDepth > 1))
      markUnsupportedSyntax(this, 'unsupported-construct');
    else forEachChild(node, (child) => (STATEMENTS.has(child.type) ? this.read(child) : this.descend(child)));
    this.depth--;
  }

  /** Adds the commands in `node` to `script`, and returns its normalized text. */
  read(node: Bash.SyntaxNode): string {
    switch (node.type) {
      case 'Script':
        return this.readScript(node);
      case 'CompoundList':
        return this.readList(node.commands);
      case 'AndOr':
      case 'Pipeline':
        return this.readChain(node);
      case 'Command': {
        const command = readCommand(this, this.source, node);
        if (this.scriptDepth > 1) command.isNested = true;
        this.script.commands.push(command);
        return command.text;
      }
      case 'For':
        this.readLoop(node);
        break;
      case 'TestCommand':
        this.readTest(node);
        break;
      case 'Coproc':
        // Claude Code matches no rule against its body, not even a deny rule.
        markUnsupportedSyntax(this, 'unsupported-construct');
        break;
      case 'Redirected':
        this.readRedirected(node);
        break;
      default:
        this.readCompound(node);
    }
    return this.source.slice(node.pos, node.end);
  }

  private addConstruct(construct: string): void {
    const { script } = this;
    script.constructs.add(construct);
    if (construct !== '&&') script.andChainLength = Math.min(script.andChainLength, script.commands.length);
  }

  private readScript(node: Bash.ParsedScript): string {
    const outerSource = this.source;
    this.source = node.source ?? outerSource;
    this.scriptDepth++;
    if (node.errors?.some(({ message }) => !TOLERATED_ERROR.test(message))) markUnsupportedSyntax(this, 'syntax-error');
    if (this.scriptDepth > 1 && node.commands.length > 1) markUnresolvedWord(this, 'nested-list');
    const normalized = this.readList(node.commands);
    this.scriptDepth--;
    this.source = outerSource;
    return normalized;
  }

  private readList(statements: readonly Bash.Statement[]): string {
    const normalizedStatements = statements.map(({ command, background }, index) => {
      if (index > 0) this.addConstruct(';');
      if (background) this.addConstruct('&');
      return this.read(command);
    });
    return normalizedStatements.join('; ');
  }

  private readChain(node: Bash.AndOr | Bash.Pipeline): string {
    const isPiped = node.type === 'Pipeline' && node.operators.length > 0;
    if (isPiped && this.depth > 0) this.script.ambiguityReason ??= 'nested-pipe';
    const firstIndex = this.script.commands.length;
    let normalized = '';
    node.commands.forEach((command, index) => {
      const operator = node.operators[index - 1];
      if (operator && hasRedirectBeforeHeredoc(command)) markUnsupportedSyntax(this, 'heredoc-after-redirect');
      if (operator) this.readOperator(operator, this.source.slice(node.commands[index - 1]?.end, command.pos));
      const read = () => this.read(command);
      normalized += `${operator ? ` ${operator} ` : ''}${isPiped || operator === '||' ? this.readConditionally(read) : read()}`;
    });
    if (node.type === 'Pipeline' && node.prefixes.some(({ type }) => type === 'Time')) {
      if (node.commands[0]?.type !== 'Command') markUnsupportedSyntax(this, 'unsupported-construct');
      this.prependTime(firstIndex);
    }
    return normalized;
  }

  /** Records `operator`. `gap` is the source text between its two operands. */
  private readOperator(operator: string, gap: string): void {
    this.addConstruct(operator);
    if (operator === '&&' || operator === '||') {
      if (gap.includes('#')) markUnsupportedSyntax(this, 'comment-in-chain');
      return;
    }
    this.script.pipeIndexes.push(this.script.commands.length);
    if (gap.includes('\\\n')) this.script.ambiguityReason ??= 'line-break-at-pipe';
  }

  /** Prepends `time` to the command at `index`: Claude Code treats it as a program, not as a keyword. */
  private prependTime(index: number): void {
    const command = this.script.commands[index];
    if (!command) return;
    command.words.unshift(
      createLiteralWord('time'),
      ...command.assignments.splice(0).map((text) => createLiteralWord(text)),
    );
    for (const form of ['text', 'rebuiltText', 'source'] as const) command[form] = `time ${command[form]}`;
  }

  /** Calls `read` for code that is conditional or runs in a subshell. Variables that it assigns become unresolved. */
  private readConditionally<Result>(read: () => Result): Result {
    if (this.script.unanalyzableReason) return read();
    const before = new Map(this.variables);
    const result = read();
    for (const [name, value] of this.variables) if (before.get(name) !== value) this.variables.set(name, undefined);
    return result;
  }

  private readCompound(node: Bash.SyntaxNode): void {
    if (!['If', 'Elif', 'While', 'Subshell'].includes(node.type)) markUnsupportedSyntax(this, 'unsupported-construct');
    if (node.type === 'Subshell' && this.scriptDepth === 1) this.script.hasSubshell = true;
    const hasTerminator = ({ command }: Bash.Statement) => /^[ \t]*[;&]/.test(this.source.slice(command.end));
    if (node.type === 'Subshell' && node.body.commands.some(hasTerminator)) markUnsupportedSyntax(this, 'nested-list');
    this.addConstruct(node.type);
    this.readConditionally(() => this.descend(node));
  }

  private readLoop({ name, wordlist = [], body }: Bash.For): void {
    this.addConstruct('For');
    if (isControlVariable(name.value)) markUnsupportedSyntax(this, 'unsupported-construct');
    for (const word of wordlist) readWord(this, word, word.text.startsWith('$(') ? 'value' : 'argument');
    this.variables.set(name.value, undefined);
    this.depth++;
    this.readConditionally(() => this.read(body));
    this.depth--;
  }

  private readRedirected({ command, redirects }: Bash.Redirected): void {
    markUnsupportedSyntax(this, 'unsupported-construct');
    this.read(command);
    this.script.commands.at(-1)?.redirects.push(...readRedirects(this, redirects));
  }

  private readTest(node: Bash.TestCommand): void {
    const words = [createLiteralWord('[[')];
    const pending: Bash.SyntaxNode[] = [node.expression];
    for (const next of pending) {
      if (next.type === 'Word') words.push(readWord(this, next));
      else if (next.type === 'TestBinary' && next.operator === '=~' && !EXPANSION.test(next.right.text))
        pending.push(next.left);
      else forEachChild(next, (child) => pending.push(child));
    }
    const text = this.source.slice(node.pos, node.end);
    this.script.commands.push({ text, rebuiltText: text, source: text, assignments: [], words, redirects: [] });
  }
}

/** The fast path for `ONLY_WORDS`: an audit parses hundreds of commands before V8 has optimized the parser. */
function parseWordsOnly(text: string): Script {
  const words = text.split(' ').map((word) => createLiteralWord(word));
  const command = { text, rebuiltText: text, source: text, assignments: [], words, redirects: [] };
  return {
    commands: [command],
    normalizedText: text,
    andChainLength: Number.POSITIVE_INFINITY,
    pipeIndexes: [],
    constructs: new Set(),
  };
}

function findAmbiguity(text: string): ShellSyntaxCode | undefined {
  if (text.includes('{') && /\{[^}]*'/.test(text.replace(QUOTED, "'"))) return 'quote-in-braces';
  return AMBIGUITIES.find(([pattern]) => pattern.test(text))?.[1];
}

/** Claude Code reads a `;;` outside a `case` as `;`. */
function parseWithStrayTerminator(source: string): Bash.ParsedScript {
  const tree = parse(source);
  const offset = tree.errors?.[0]?.pos;
  if (offset === undefined || !source.startsWith(';;', offset)) return tree;
  return parse(`${source.slice(0, offset)}; ${source.slice(offset + 2)}`);
}

/** Parses the command line `text`, with `home` as the value of `$HOME`. */
export function parseShell(text: string, home = '~'): Script {
  if (text.length <= MAX_COMMAND_LENGTH && ONLY_WORDS.test(text)) return parseWordsOnly(text);
  const pieces = text.split(/[$<>]\(/);
  const source = pieces.length > MAX_SUBSTITUTIONS ? pieces.join('; ') : text;
  const reader = new ScriptReader(source, home);
  const { script } = reader;
  const reasonCode = text.length > MAX_COMMAND_LENGTH || source !== text ? 'too-long' : findAmbiguity(text);
  if (reasonCode) markUnsupportedSyntax(reader, reasonCode);
  try {
    script.normalizedText = reader.read(parseWithStrayTerminator(source));
  } catch (error) {
    // The parser does not limit the nesting of function definitions, so it can overflow the stack.
    if (!(error instanceof RangeError)) throw error;
    markUnsupportedSyntax(reader, 'unsupported-construct');
  }
  return script;
}
