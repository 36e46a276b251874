import { findHookFaults, type HookFault, type HookFaultCode } from '../analysis/hooks/faults.ts';
import { getLocation } from '../syntax/span.ts';
import { formatCount, formatInlineCode, formatList } from '../util/text.ts';
import type { Check, MessageTemplate } from './check.ts';

type Template = MessageTemplate<HookFault>;

const createExampleFiles = (status: number) => ({
  '.claude/settings.json': {
    hooks: {
      PreToolUse: [
        {
          matcher: 'Bash',
          hooks: [{ type: 'command', command: `if grep -q 'git push'; then echo Blocked >&2; exit ${status}; fi` }],
        },
      ],
    },
  },
});

function formatLocations({ related = [] }: HookFault): string {
  const locations = related.map(getLocation).map(({ file, line }) => formatInlineCode(`${file}:${line}`));
  return locations.length > 0 ? ` (${formatList(locations, { maxCount: 3 })})` : '';
}

/** `describe` gets the fault's value as inline code. `effect` completes "2 hooks …" and "1 hook …". */
const createTemplate = (
  effect: string,
  describe: (value: string, fault: HookFault) => string,
  remedy: string,
): Template => ({
  summary: (items) => `${formatCount(items.length, 'hook')} ${effect}.`,
  note: (item) => `${describe(formatInlineCode(item.value ?? ''), item)}${formatLocations(item)}.`,
  remediation: () => remedy,
});

const CANNOT_START = 'cannot start, and so cannot block';
const NEVER_MATCHES = 'will not run for the calls that the matcher names';
const DENIAL_JSON = '`{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny"}}`';

export const deadHookCheck: Check<Record<HookFaultCode, HookFault>> = {
  meta: {
    id: 'dead-hook',
    title: 'Hook that cannot block',
    severityRange: ['medium', 'medium'],
    threat: 'A hook that fails lets the call through, so a guard that never worked looks like one that found nothing.',
    remediation: 'Start the script by its full path, read the call from stdin, and exit with status 2 to block it.',
    example: { bad: createExampleFiles(1), good: createExampleFiles(2) },
    canFix: ({ workspace }) => workspace.hooks.length > 0,
  },
  messages: {
    'missing-script': createTemplate(
      `${CANNOT_START}: the script is missing`,
      (script) => `${script} does not exist`,
      'Restore the script, or correct its path.',
    ),
    'not-executable': createTemplate(
      `${CANNOT_START}: the script is not executable`,
      (script) => `${script} has no execute permission`,
      'Run `chmod +x` on the script, and commit the new mode.',
    ),
    'crlf-shebang': createTemplate(
      `${CANNOT_START}: the script has CRLF line endings`,
      (script) => `The shebang of ${script} ends in a carriage return`,
      'Save the script with LF line endings, and set `eol=lf` for it in `.gitattributes`.',
    ),
    'blocks-everything': createTemplate(
      'will block every matching call, because the script cannot start',
      (script) => `${script} is missing or cannot run, and that failure counts as a refusal`,
      'Restore the script, or correct its path.',
    ),
    'wrong-status': createTemplate(
      'will refuse with an exit status that blocks nothing',
      (status) => `It exits with status ${status}, and the call goes ahead`,
      'In a PreToolUse hook, exit with status 2. A PermissionRequest hook must print `"decision": {"behavior": "deny"}` in `hookSpecificOutput`.',
    ),
    'no-refusal': createTemplate(
      'will announce a refusal, and then let the call through',
      () => 'No exit status 2 follows the message',
      'Exit with status 2 after the message.',
    ),
    'discarded-status': createTemplate(
      'cannot block, because the command discards exit status 2',
      (_, { hook }) => `The script's status is not that of ${formatInlineCode(hook.action)}`,
      'Remove the `|| true`, pipe or command that follows the script.',
    ),
    'malformed-output': createTemplate(
      'will refuse with JSON that Claude Code ignores',
      () => 'Its output is not one JSON object of the shape that denies a call',
      `Exit with status 2, or print only ${DENIAL_JSON}.`,
    ),
    'stderr-output': createTemplate(
      'will print the denial to stderr, where Claude Code ignores it',
      () => 'Only JSON on stdout is a decision',
      'Print the JSON to stdout, or exit with status 2.',
    ),
    'empty-input': createTemplate(
      'cannot block, because the input is read from a variable that is empty',
      (_, { value }) => `Claude Code does not set ${formatInlineCode(`$${value}`)}`,
      "Read the call as JSON from stdin, as in `jq -r '.tool_input.command'`.",
    ),
    timeout: createTemplate(
      'will time out before blocking',
      (_, { hook }) =>
        `It sleeps past its timeout of ${formatCount(hook.timeout ?? 0, 'second')}, and the call goes ahead`,
      'Raise `timeout`, or remove the `sleep`.',
    ),
    async: createTemplate(
      'cannot block from the background',
      () => 'Claude Code does not wait for an asynchronous hook',
      'Remove `async` and `asyncRewake`.',
    ),
    'late-event': createTemplate(
      'will run only after the call, too late to block it',
      (_, { hook }) => `${formatInlineCode(hook.action)} is a PostToolUse hook`,
      'Move the hook to `PreToolUse`.',
    ),
    'relative-path': createTemplate(
      'will stop guarding once Claude changes directory',
      (path) => `${path} is relative, so it is not found after a \`cd\``,
      'Start the path with `"$CLAUDE_PROJECT_DIR"/`.',
    ),
    'wrong-case': createTemplate(
      NEVER_MATCHES,
      (name) => `${name} matches no tool, because a matcher is case-sensitive`,
      "Write the tool's name with its capitals.",
    ),
    'rule-syntax': createTemplate(
      NEVER_MATCHES,
      (text) => `${text} never matches, because a matcher sees only the tool's name`,
      "Put the tool's name in `matcher`, and the rule in the hook's `if`.",
    ),
    'server-only': createTemplate(
      NEVER_MATCHES,
      (name) => `${name} names a server, and a matcher needs a whole tool name`,
      'Append `__.*` to match all the tools of the server.',
    ),
    'no-such-tool': createTemplate(
      NEVER_MATCHES,
      (text) => `${text} matches the name of no tool`,
      'Write tool names, as in `Edit|Write`, or a regular expression for them.',
    ),
    'dead-condition': createTemplate(
      'will never run, because no call satisfies the `if`',
      (text) => `${text} is not one rule for a tool that the matcher selects`,
      'Write one permission rule in `if`, such as `Bash(git push *)`, and one hook for each rule.',
    ),
    'edit-without-write': createTemplate(
      'will guard Edit but not Write',
      () => 'Write replaces a whole file, and this hook does not run for it',
      'Add `|Write` to the matcher. Only an `Edit(…)` deny rule also covers shell redirects.',
    ),
  },
  run: ({ workspace }) =>
    findHookFaults(workspace).map((fault) => {
      const { code, hook } = fault;
      const subject = `${code} ${hook.event} ${hook.matcher || '*'} ${hook.action}`;
      return { ...fault, messageId: code, subject, severity: 'medium', agent: hook.agent };
    }),
};
