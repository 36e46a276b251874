import type { RuleDiagnostic, RuleLintCode } from '../../analysis/rules/lint-rule.ts';
import { formatRuleSyntaxError } from '../../messages/policy.ts';

const CLAUSES: Record<RuleLintCode, string> = {
  'space-in-tool-name': 'a space outside the parentheses becomes part of the name',
  'rule-list': 'each rule must be a string of its own',
  'text-after-parenthesis': 'text follows the closing parenthesis',
  'missing-parenthesis': 'the parenthesis is never closed',
  'empty-specifier': 'the parentheses are empty',
  'tool-name-suffix': 'a whole tool is written as its name alone',
  'empty-mcp-tool': 'the name of the MCP tool is empty',
  'wrong-brackets': 'a pattern goes in round parentheses',
  'ineffective-tool-glob': 'an allow rule takes a star in its name only after `mcp__SERVER__`',
  'misspelled-mcp-server': 'no MCP server has that name',
  'renamed-mcp-server': 'no MCP server here has that name, and one has a similar name',
  'renamed-mcp-server-suffix': 'no MCP server here has that name, and `:*` belongs to Bash rules',
  'path-on-other-tool': 'only `Read(…)` and `Edit(…)` rules take a path',
  'nonexistent-tool': 'Claude Code has no tool of that name',
  'misspelled-tool': "the tool's name is misspelled",
  'unwrapped-command': 'a command must be wrapped in `Bash(…)`',
  'unwrapped-path': 'a path must be wrapped in `Read(…)` or `Edit(…)`',
  'main-field-parameter': "a rule cannot name the tool's main field",
  'parameter-in-allow': 'only deny and ask rules can name a parameter',
  'monitor-specifier': 'Monitor follows the patterns of Bash rules, and has none of its own',
  'unsupported-specifier': 'this tool takes no pattern',
  'named-ask': 'an ask rule cannot name one agent or skill',
  'agent-wildcard': "an agent's name takes no wildcard",
  'misspelled-agent': 'no agent has that name',
  'padded-command': 'the spaces around it are part of the command',
  'repeated-spaces': 'it matches only a command with the same extra spaces',
  'empty-prefix': '`:*` needs a command before it',
  'trailing-colon': 'a final `:*` means "and any arguments", never a colon',
  'space-before-suffix': 'a space before `:*` must be typed too',
  'literal-star': 'before a final `:*`, a star is a literal star',
  'literal-colon': 'a colon is literal unless it starts a final `:*`',
  'partial-word-prefix': '`:*` matches only after a whole word',
  'script-name-prefix': '`:*` stands for arguments, not for the rest of a script name',
  'missing-arguments': 'without a star it matches only that command without arguments, which does nothing',
  'missing-program': 'a pattern is matched from the start of the command',
  'command-case': 'command names are case-sensitive',
  'command-regex': 'a pattern is not a regular expression: `*` is its only wildcard',
  'shell-keyword': 'a piece of a loop or an `if` is not a command',
  redirect: 'a redirect is not part of the command that a pattern matches',
  'compound-command': 'Claude Code evaluates the parts of a pipe or a chain one by one',
  'url-path': 'a WebFetch rule can name a host, but no path on it',
  'missing-domain-prefix': 'a WebFetch rule is written `domain:HOST`',
  'invalid-host': '`domain:` takes only a host name',
  'brace-expansion': 'braces are not expanded',
  'pattern-list': 'a rule holds one pattern, not a list',
  'padded-path': 'the space is part of the path',
  'quoted-path': 'the quotes are part of the path',
  'unexpanded-variable': 'variables are not expanded',
  'windows-path': 'a Windows path is written `//c/directory`',
  'path-regex': 'a path is a gitignore pattern, not a regular expression',
  'backslash-separator': 'a backslash is an escape, not a separator',
  'route-brackets': 'square brackets match one character',
  'command-suffix-in-path': '`:*` belongs to Bash rules',
  'parent-directory': 'a pattern cannot hold `..` or `.` as a directory',
  'anchor-only': 'an anchor alone names no file',
  'single-slash-absolute-path': 'an absolute path starts with two slashes',
  'ambiguous-single-slash': 'one slash starts at the project, and an absolute path takes two',
  'single-slash-in-user-settings': 'in user settings, one slash starts at `~/.claude`',
  'relative-glob-in-managed-settings': 'it covers one directory, and the whole disk is `//**`',
  'missing-home-prefix': 'without `~/` a pattern matches only inside the project',
  'negation-in-allow': '`!` excludes paths only in deny and ask rules',
  'ineffective-negation':
    '`!` excludes paths only from earlier rules in the same file, and never from a directory or a `~/` rule',
  'protected-path-allow': 'no allow rule approves a write to a protected path',
};

const REMEDIATIONS: Partial<Record<RuleDiagnostic['code'], string>> = {
  'ineffective-tool-glob': 'Name each tool or MCP server that you mean to allow.',
  'parameter-in-allow': 'Allow the tool, and deny or ask for the values that you do not want.',
  'named-ask': 'Deny it by name, or ask for the whole tool.',
  'agent-wildcard': 'Write one rule for each agent.',
  'command-regex': 'Write one rule for each alternative, with `*` for any text.',
  'shell-keyword': 'Delete it: only the commands inside are matched.',
  redirect: 'To guard a file, or to allow writing it, use an `Edit(path)` rule.',
  'compound-command': 'Write one rule for each command in it.',
  'brace-expansion': 'Write one rule for each alternative.',
  'unexpanded-variable': 'Write the path out.',
  'path-regex': 'Write one rule for each alternative, with `*` and `**` as the only wildcards.',
  'negation-in-allow': 'Put the path, without `!`, under `ask` or `deny`.',
  'ineffective-negation':
    'Put it after a rule that names files, such as `Read(secrets/*)`, in the same list of the same file.',
  'protected-path-allow': 'Keep such files elsewhere, or accept the prompt.',
};

const isLintCode = (code: RuleDiagnostic['code']): code is RuleLintCode => code in CLAUSES;

/** Returns a clause on why a rule with the diagnostic `code` does not match what it names. */
export const formatRuleDiagnostic = (code: RuleDiagnostic['code']): string =>
  isLintCode(code) ? CLAUSES[code] : formatRuleSyntaxError(code);

/** Returns the advice for a diagnostic that has no `intendedRules`. */
export const formatRuleRemediation = (code: RuleDiagnostic['code']): string =>
  REMEDIATIONS[code] ?? 'Rewrite it, or delete it.';
