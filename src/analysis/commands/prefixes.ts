import { type CommandPattern, matchesCommand } from '../../engine/matchers/shell/pattern.ts';
import { getCommandPattern, type Rule } from '../../engine/rule.ts';
import { parseShell } from '../../syntax/shell/parse.ts';

/** The start of a command that a rule matches. */
export interface CommandPrefix {
  words: readonly string[];
  acceptsArguments: boolean;
  /** Present if the pattern's `*` can extend the last word, as in `ls*`. Returns the prefix with `word` in its place. */
  completeLastWord?(word: string): CommandPrefix;
  /** The prefix ends at a `*` in the middle of the pattern, which also matches any arguments. */
  precedesInnerWildcard: boolean;
  /** Returns the prefix plus `suffix`, if the rule matches that. With `canAppendTail`, the pattern's end may follow. */
  completeCommand(suffix: string, canAppendTail?: boolean): string | undefined;
}

const TOKEN_PATTERN = /(?:>&|[^\s'"|&;]|'[^']*'?|"[^"]*"?)+|[|&;\n]/g;
const MAX_PREFIX_LENGTH = 1000;

/** Returns the words of the last subcommand in `prefix`. The shell parser cannot: a prefix may end inside a quote. */
function getLastSubcommandWords(prefix: string): string[] {
  const tokens = prefix.slice(0, MAX_PREFIX_LENGTH).split('<<', 1)[0]?.match(TOKEN_PATTERN) ?? [];
  return tokens.slice(tokens.findLastIndex((token) => '|&;\n'.includes(token)) + 1);
}

const findUnclosedQuote = (text: string): string | undefined => /['"]/.exec(text.replace(/'[^']*'|"[^"]*"/g, ''))?.[0];

/** `head` is the text before a `*`, which may be inside a word or a quote. */
function createOpenPrefix(pattern: CommandPattern, head: string, precedesInnerWildcard: boolean): CommandPrefix {
  const quote = findUnclosedQuote(head);
  const endsInsideWord = !quote && /\w/.test(head.slice(-1));
  const start = quote || endsInsideWord || head.slice(-1).trim() === '' ? head.trimEnd() : `${head}x`;
  const words = getLastSubcommandWords(start);
  return {
    words: quote ? words.slice(0, -1) : words,
    acceptsArguments: true,
    precedesInnerWildcard,
    completeLastWord: endsInsideWord
      ? (word) =>
          createOpenPrefix(pattern, `${head.slice(0, head.lastIndexOf(' ') + 1)}${word} `, precedesInnerWildcard)
      : undefined,
    completeCommand(suffix, canAppendTail) {
      const command = quote ? `${head}${/'([^']*)'/.exec(suffix)?.[1] ?? 'x'}${quote}` : `${start} ${suffix}`.trim();
      const tail = pattern.pieces.slice(1).join('x');
      return [command, ...(canAppendTail ? [`${command} ${tail.trimStart()}`, command + tail] : [])].find((each) =>
        matchesCommand(pattern, each),
      );
    },
  };
}

const createExactPrefixes = (command: string): CommandPrefix[] =>
  parseShell(command).commands.map(({ words }) => ({
    words: words.map(({ text }) => text),
    acceptsArguments: false,
    precedesInnerWildcard: false,
    completeCommand: () => command,
  }));

/** Returns the command prefixes of a Bash `rule`: its apparent command first, then the text before its first `*`. */
export function getCommandPrefixes(rule: Rule): CommandPrefix[] {
  const pattern = getCommandPattern(rule);
  const { kind, pieces } = pattern;
  const [head = ''] = pieces;
  if (kind === 'exact') return createExactPrefixes(head);
  if (kind === 'prefix') return [createOpenPrefix(pattern, `${head} `, false)];
  const firstPrefix = createOpenPrefix(pattern, head, head !== '');
  if (head === '') return [firstPrefix];
  if (pieces.at(-1) !== '') return [...createExactPrefixes(pieces.join('x')), firstPrefix];
  const lastPrefix = createOpenPrefix(pattern, pieces.slice(0, -1).join('x'), false);
  return pieces.length === 2 ? [lastPrefix] : [lastPrefix, firstPrefix];
}
