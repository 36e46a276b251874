import type { Decision, Reason } from '../engine/decision.ts';
import type { OverrideCause, RuleMatch } from '../engine/precedence.ts';
import type { Verdict } from '../engine/verdict.ts';
import { formatInlineCode } from '../util/text.ts';

type DetailCode = Exclude<Reason['code'], 'rule' | 'unmatched' | 'tool-denied'>;

const DETAILS: Record<DetailCode, string> = {
  'edit-implies-read': 'what may be edited may be read',

  'launch-denied': 'a deny rule keeps it from being started',
  'launch-not-permitted': "the main conversation's tools do not let it be started",
  'no-existing-tool': 'its `tools` list names no tool that exists',
  'tool-disabled': 'a flag, setting or environment variable removes it',
  'unknown-tool': 'there is no such tool',
  'unknown-mcp-server': 'no such MCP server is configured',
  'not-in-tools': '`tools` does not list it',
  'in-disallowed-tools': '`disallowedTools` removes it',
  'not-for-subagents': 'subagents do not get it',
  'search-replaced-by-bash': 'Grep and Glob exist only where Bash does not',
  'outside-writes-blocked': 'writes outside the project are blocked',
  'prompts-disabled': 'prompts are switched off',

  'no-approval-needed': 'this tool needs no approval',
  'read-only-command': 'it is a read-only command',
  'empty-command': 'it runs nothing',
  'project-read': 'it reads inside the project',
  'mode-reads-anywhere': 'this mode reads anywhere',
  'mode-accepts-edits': 'acceptEdits and auto modes edit inside the project',
  'internal-file': "it is one of Claude Code's own working files",
  'preapproved-site': 'it is a pre-approved documentation site',
  'skill-without-grants': 'the skill grants nothing',
  'hook-approves': 'a PreToolUse hook approves it',
  'hook-answers-prompt': 'a PermissionRequest hook answers the prompt with yes',
  'sandbox-auto-allow': 'it runs in the sandbox, and the settings approve whatever does',

  'interactive-tool': 'it is a question to a person',
  'plan-mode-edit': 'plan mode asks before any edit',
  'plan-mode-mcp': 'plan mode asks before any MCP tool',
  'outside-read-blocked': 'the settings block reads outside the working directories',
  'outside-write-blocked': 'the settings block writes outside the working directories',
  'unverifiable-read':
    'the settings block reads outside the working directories, and Claude Code cannot tell what it reads',
  'ambiguous-windows-name': 'Windows would take the name for another',
  'protected-path': 'it writes to a protected path',
  'symlink-leaves-project': 'a symlink leads out of the project',
  'outside-read': 'it reads outside the project',
  'outside-write': 'it writes outside the project',
  'output-redirect': 'it redirects output to a file',
  'expandable-path': 'the shell would expand its path',
  'unresolved-write-target': 'the file that it changes is not known until it runs',
  'parent-after-symlink': 'a `..` in its path could follow a symlink',
  'wildcard-write': 'a wildcard hides which files it changes',
  'options-hide-files': 'its options hide which files it changes',
  'files-after-cd': 'it changes directory, so its files cannot be checked',
  'repeated-cd': 'it changes directory more than once',
  'git-after-cd': "it runs git in another directory, with that directory's hooks",
  'cd-operands': 'it gives `cd` several directories',
  'creates-git-directory': 'it writes files that git would take for a repository',
  subshell: 'it groups commands in parentheses',
  background: 'it keeps running in the background',
  'critical-path': 'it deletes a critical path, which only a person may approve',
  'denied-domain': 'its host is in `sandbox.network.deniedDomains`',
  'leaves-sandbox': 'it leaves the sandbox, which only an allow rule for the command approves',
  'runs-commands': 'it runs other commands, which Claude Code cannot check',
  'wildcard-option': 'a wildcard could turn into an option that runs commands',
  'unresolved-argument': 'an argument of it is not known until it runs',
  'process-environment': "it reads a process's environment",
  'find-action': 'this `find` can run commands or change files',
  'awk-command': 'this `awk` program can run commands',
  'jq-file': 'this `jq` reads a program or data from other files',
  'xargs-find': '`xargs` could hand an action to `find`',
  'env-option': 'this `env` hides what it runs, or where',
  'time-option': 'its options hide the command that `time` runs',
  'shell-variable-option': 'it changes how the shell treats variables',

  'unsupported-redirect': 'it has a redirect that Claude Code cannot follow',
  'unquoted-heredoc': 'a here-document with an unquoted end marker can run commands',
  'unsupported-assignment': 'it sets a variable to a value that Claude Code cannot follow',
  'control-variable': 'it sets a variable that changes how commands run',
  'lone-equals': 'it has a lone `=`',
  'syntax-error': 'it is not valid shell syntax',
  'unsupported-construct': 'it uses a shell construct that Claude Code does not follow',
  'nested-list': 'it nests a list of commands',
  'escaped-whitespace': 'it has a backslash before a space or a line break',
  'zsh-syntax': 'zsh would read it in another way',
  'invisible-characters': 'it has invisible characters',
  'nested-pipe': 'it has a pipe inside a loop, a condition or a nested command',
  'heredoc-after-redirect': 'it chains a here-document to a redirect',
  'comment-in-chain': 'it has a comment inside a chain of commands',
  'line-break-at-pipe': 'it breaks a line next to a pipe',
  'quote-in-braces': 'a quote follows an opening brace',
  'too-long': 'it is too long for Claude Code to read',
  'unresolved-variable': 'it uses a variable whose value Claude Code cannot tell',
  'command-substitution': 'it takes arguments from a nested command',
  'brace-expansion': 'it uses a brace pattern',
  'local-variable': 'it uses a variable that it sets itself',
  'expanded-argument': 'a whole argument comes from a variable or a nested command',
  'process-substitution': 'it uses a command as a file',
  'ansi-c-quoting': 'it has text with escape codes',
  'quoted-comment': 'a quoted line that starts with `#` could hide arguments',
  'expanded-option': 'an option comes from a variable or a nested command',
};

const MODE_DEFAULTS: Record<Verdict, string> = {
  allow: 'No rule stops it, and this mode runs whatever no rule stops.',
  classifier: "No rule decides it, so it goes to auto mode's classifier.",
  ask: 'No rule decides it, so this mode asks.',
  deny: 'No rule allows it, and this mode refuses what it would ask about.',
  unavailable: 'The agent has no such tool.',
};

const SAFETY_ACTIONS: Partial<Record<Verdict, string>> = {
  classifier: 'sends it to the classifier',
  ask: 'asks first',
};

/** Returns the clause for a reason's code, such as "it writes to a protected path", if it has one. */
export const formatReasonDetail = ({ code }: Reason): string | undefined => DETAILS[code as DetailCode];

/** Returns a sentence on why a call gets its verdict. */
export function formatReason({ verdict, reason }: Pick<Decision, 'verdict' | 'reason'>): string {
  const { rule, subject } = reason;
  const detail = formatReasonDetail(reason);
  const ending = detail ? `: ${detail}${subject ? ` (${formatInlineCode(subject)})` : ''}.` : '.';
  const ruleName = rule && `The ${rule.list} rule ${formatInlineCode(rule.text)}`;
  switch (reason.kind) {
    case 'unavailable':
      if (!ruleName) return `The agent has no such tool${ending}`;
      return `${ruleName} ${reason.code === 'launch-denied' ? 'keeps the agent from launching' : 'removes the tool'}.`;
    case 'rule':
      return reason.rule.list === 'ask' && verdict === 'deny'
        ? `${ruleName} matches, and this mode refuses what it would ask about.`
        : `${ruleName} matches${ending}`;
    case 'safety':
      return `A built-in check ${SAFETY_ACTIONS[verdict] ?? 'refuses it'}${ending}`;
    case 'built-in':
      if (reason.code === 'hook-approves' || reason.code === 'hook-answers-prompt') return `It is approved${ending}`;
      return `Claude Code approves it by itself${ending}`;
    case 'unmatched':
      return MODE_DEFAULTS[verdict];
  }
}

const OVERRIDE_CAUSES: Record<Exclude<OverrideCause, 'same-list'>, string> = {
  'deny-rule': 'A deny rule outranks it, however narrow it is and whichever file holds it.',
  'ask-rule': 'An ask rule outranks every allow rule.',
  'exact-ask-rule': 'An ask rule that names the exact command outranks a deny rule with a wildcard.',
  'subcommand-ask-rule': 'It matches only the whole line, and an ask rule that matches a subcommand takes precedence.',
  'earlier-approval': 'Claude Code approves the call before it looks at this rule.',
  'safety-check': 'A built-in check comes before it.',
  'unapproved-subcommand': 'It does not approve the whole command.',
};

/** Returns a sentence on why a matching rule did not decide. */
export function formatRuleMatch(match: RuleMatch): string {
  if (match.status !== 'overridden') return match.status === 'decisive' ? 'It decides.' : 'This mode ignores it.';
  if (match.overriddenBy.code === 'hook-answers-prompt') return 'A PermissionRequest hook answers the prompt with yes.';
  return match.cause === 'same-list'
    ? `Another ${match.rule.list} rule comes first, and says the same.`
    : OVERRIDE_CAUSES[match.cause];
}
