/** Why Claude Code cannot fully analyze a command line. */
export type ShellSyntaxCode =
  | 'unsupported-redirect'
  | 'unquoted-heredoc'
  | 'unsupported-assignment'
  | 'control-variable'
  | 'lone-equals'
  | 'syntax-error'
  | 'unsupported-construct'
  | 'nested-list'
  | 'escaped-whitespace'
  | 'zsh-syntax'
  | 'invisible-characters'
  | 'nested-pipe'
  | 'heredoc-after-redirect'
  | 'comment-in-chain'
  | 'line-break-at-pipe'
  | 'quote-in-braces'
  | 'too-long'
  | 'unresolved-variable'
  | 'command-substitution'
  | 'brace-expansion'
  | 'local-variable'
  | 'expanded-argument'
  | 'process-substitution'
  | 'ansi-c-quoting'
  | 'quoted-comment'
  | 'expanded-option';

/** A word after quote removal. */
export interface Word {
  /** The source text. */
  text: string;
  /** With resolvable variables substituted. Other expansions keep their source text. */
  value: string;
  /** It contains an unquoted wildcard. */
  hasGlob: boolean;
  /** It contains an expansion whose value is unknown until run time. */
  isUnresolved: boolean;
  /** It contains a multi-line here-document, which `value` omits. */
  hasOmittedHeredoc?: boolean;
}

export interface Redirect {
  writes: boolean;
  target: Word;
}

export interface SimpleCommand {
  /** The source text without trailing redirects. */
  text: string;
  /** The text that Claude Code rebuilds from `words` if `text` has a newline or a variable; otherwise `text`. */
  rebuiltText: string;
  /** The source text with redirects. */
  source: string;
  /** The source text of each `NAME=value`. */
  assignments: string[];
  words: Word[];
  /** Only the redirects whose target is a file. */
  redirects: Redirect[];
  /** It is inside a substitution. */
  isNested?: boolean;
}

/** A command line as Claude Code parses it. */
export interface Script {
  /** Every simple command, at any depth. */
  commands: SimpleCommand[];
  /** The top-level commands without their redirects, with one space around each operator. */
  normalizedText: string;
  /** The number of leading commands that are joined only by `&&`. */
  andChainLength: number;
  /** The indexes in `commands` of those that follow a pipe. */
  pipeIndexes: number[];
  /** Its operators (a newline is `;`) and constructs (`For`, `Subshell`), at any depth. */
  constructs: Set<string>;
  /** Present if Claude Code cannot analyze the command line. */
  unanalyzableReason?: ShellSyntaxCode;
  /** Its structure is unanalyzable, not only the value of some words. */
  hasUnsupportedSyntax?: boolean;
  /** Present if Claude Code analyzes the line, but does not approve it through rules for its subcommands. */
  ambiguityReason?: ShellSyntaxCode;
  /** It runs commands in parentheses, outside any substitution. */
  hasSubshell?: boolean;
}
