import type { Occurrence } from '../../analysis/problem.ts';
import { SANDBOX_NETWORK_NOTICE } from '../../messages/sandbox.ts';
import { formatInlineCode } from '../../util/text.ts';
import type { MessageTemplate } from '../check.ts';

/** `value` is the entry as written. `detail` is a key, a path or a replacement, as the message needs. */
export interface GapData {
  value: string;
  detail: string;
}

const createTemplate = (
  summary: string,
  note: (gap: GapData) => string,
  remediation: string,
): MessageTemplate<Occurrence & GapData> => ({
  summary: () => summary,
  note,
  remediation: () => remediation,
});

export const MESSAGES = {
  'not-enabled': createTemplate(
    'The sandbox is configured, but not enabled.',
    () => 'No settings file sets `sandbox.enabled`, so this block limits no command.',
    'Add `"enabled": true` to the block.',
  ),
  disabled: createTemplate(
    'One settings file disables the sandbox that another enables.',
    ({ detail }) => `This overrides the \`true\` in ${formatInlineCode(detail)}.`,
    'Remove `"enabled": false`.',
  ),
  'unsandboxed-request': createTemplate(
    'Any command can leave the sandbox.',
    () =>
      'A call that sets `dangerouslyDisableSandbox` runs outside once it is approved. In bypassPermissions nobody is asked.',
    'Set `sandbox.allowUnsandboxedCommands` to `false`.',
  ),
  'no-arguments': createTemplate(
    'An entry of `excludedCommands` matches its program only without arguments.',
    ({ value }) =>
      `${formatInlineCode(value)} is an exact command, so ${formatInlineCode(`${value} …`)} stays inside. ${formatInlineCode(`${value} *`)} would match it.`,
    'Remove the entry if the program works inside the sandbox. Otherwise name the subcommands that must run outside, each with a final ` *`.',
  ),
  'no-match': createTemplate(
    'An entry of `excludedCommands` matches no call.',
    ({ value }) => `${formatInlineCode(value)} takes nothing out of the sandbox.`,
    'Write the pattern of one simple command, without `Bash(…)`. A call with `cd`, `bash -c`, a variable assignment or a redirect always stays inside.',
  ),
  'any-command': createTemplate(
    'An entry of `excludedCommands` lets any code run outside the sandbox.',
    ({ value }) =>
      `${formatInlineCode(value)} matches calls that run other programs, with none of the sandbox's limits.`,
    'Exclude only the subcommands that need it, or open the paths and hosts that they need instead.',
  ),
  'read-tool': createTemplate(
    'The sandbox hides paths from commands, but the Read tool still opens them.',
    ({ value, detail }) => `No rule blocks reading ${formatInlineCode(value)}. ${formatInlineCode(detail)} would.`,
    'Add those to `permissions`. A deny rule binds both the Read tool and sandboxed commands.',
  ),
  'top-directory-only': createTemplate(
    'Inside the sandbox, a Read deny rule covers only the top directory.',
    ({ value, detail }) =>
      `Despite ${formatInlineCode(value)}, a script can read the same name in a subdirectory. ${formatInlineCode(detail)} covers both.`,
    'Start the pattern with `**/`.',
  ),
  'relative-to-config': createTemplate(
    'A relative sandbox path in the user settings misses the project.',
    ({ value, detail }) => `${formatInlineCode(value)} is relative to ${formatInlineCode(detail)}.`,
    'Write it as a `Read(…)` or `Edit(…)` deny rule, which is relative to the project.',
  ),
  'write-wildcard': createTemplate(
    'On Linux, the sandbox ignores a write denial with a wildcard.',
    ({ value }) => `Commands can write the files that ${formatInlineCode(value)} matches.`,
    'List the files or their directory.',
  ),
  'any-domain': createTemplate(
    "Sandboxed commands can connect to anyone's host.",
    ({ value }) => `${formatInlineCode(value)} is on the sandbox's list of allowed hosts. ${SANDBOX_NETWORK_NOTICE}`,
    'List the hosts that the project needs.',
  ),
  'fetch-tool': createTemplate(
    'The sandbox denies hosts to commands, but WebFetch still reaches them.',
    ({ value, detail }) => `No rule blocks fetching ${formatInlineCode(value)}. ${formatInlineCode(detail)} would.`,
    'Add those rules to `permissions.deny`.',
  ),
  'writable-home': createTemplate(
    'Sandboxed commands can write the home directory or a shell profile.',
    ({ value, detail }) =>
      `${formatInlineCode(value)} opens ${formatInlineCode(detail)}, which your next shell runs outside the sandbox.`,
    'Open only the directories that the project writes, such as a cache.',
  ),
  'outside-process': createTemplate(
    'A sandboxed command can start a process outside the sandbox.',
    ({ value, detail }) =>
      detail.includes('Socket')
        ? `${formatInlineCode(value)} opens the socket of a container daemon such as Docker's, which can mount any directory.`
        : `${formatInlineCode(value)} removes the isolation of the code that a command runs.`,
    'Remove it, and run what needs it yourself.',
  ),
  'filesystem-disabled': createTemplate(
    'The sandbox limits no file access.',
    () => 'With `filesystem.disabled`, commands can read and write any file, whatever the deny entries and rules say.',
    'Remove `filesystem.disabled`, and open the paths that you need with `allowWrite`.',
  ),
  'wrong-source': createTemplate(
    'A sandbox restriction has no effect in this file.',
    ({ value, detail }) => `Claude Code reads ${formatInlineCode(value)} only from ${detail} settings.`,
    'Move it to those settings.',
  ),
  'managed-lock': createTemplate(
    'Stricter settings void a list in this sandbox block.',
    ({ value }) =>
      `Managed or user settings restrict who may set ${formatInlineCode(value)}, so these entries have no effect.`,
    'Remove the list, or add its entries to those settings.',
  ),
};

export type GapId = keyof typeof MESSAGES;
export type Gap = Occurrence & GapData & { messageId: GapId };

export const createGap = (
  messageId: GapId,
  severity: 'low' | 'medium',
  { value, span }: Pick<Occurrence, 'span'> & { value: string },
  detail = '',
): Gap => ({ messageId, severity, subject: value, span, value, detail });
