import type { FileAccess } from '../../analysis/sandbox/file-access.ts';
import type { SandboxOutcome } from '../../analysis/sandbox/outcome.ts';
import { SANDBOX_NETWORK_NOTICE } from '../../messages/sandbox.ts';
import { formatInlineCode, formatList } from '../../util/text.ts';
import type { SandboxExplanation } from './sandbox-types.ts';

const OUTSIDE_CAUSES = {
  tool: 'the sandbox limits only the commands of Bash and Monitor',
  'excluded-command': 'each of its commands matches `excludedCommands`',
  'unsandboxed-request': 'it sets `dangerouslyDisableSandbox`, and `allowUnsandboxedCommands` is not false',
  platform: 'perm-audit assumes no sandbox on native Windows',
};

const formatAccesses = (accesses: readonly FileAccess[]): string =>
  formatList(
    accesses.map(({ operation, path }) => `${operation === 'read' ? 'reading' : 'writing'} ${formatInlineCode(path)}`),
  );

export function toSandboxExplanation(outcome: SandboxOutcome): SandboxExplanation {
  if (!outcome.isInside)
    return { inside: false, blocked: [], text: `It runs outside the sandbox: ${OUTSIDE_CAUSES[outcome.cause]}.` };
  const { blocked, permitted, isolatesFilesystem } = outcome;
  const limits = isolatesFilesystem
    ? 'which blocks reading denied paths, writing outside the writable ones, and connecting to other hosts'
    : 'which limits only its connections, because of `filesystem.disabled`';
  const sentences = [
    `If it runs, it runs inside the sandbox, ${blocked.length > 0 ? `which blocks ${formatAccesses(blocked)}` : limits}.`,
    permitted.length > 0 && `That does not block ${formatAccesses(permitted)}.`,
    blocked.length === 0 && SANDBOX_NETWORK_NOTICE,
    outcome.canRetryOutside && 'The agent can ask to run it outside, with `dangerouslyDisableSandbox`.',
  ];
  return { inside: true, blocked, text: sentences.filter(Boolean).join(' ') };
}
