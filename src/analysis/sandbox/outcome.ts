import type { CompiledPolicy } from '../../engine/compile.ts';
import { toAbsolutePath } from '../../engine/environment.ts';
import { analyzeCommandLine } from '../../engine/matchers/shell/command-line.ts';
import type { Subcommand } from '../../engine/matchers/shell/subcommand.ts';
import { getInlineScript, isLeavingSandbox, isSubjectToSandbox } from '../../engine/sandbox.ts';
import { type Call, getCallSubject, getWebSocketUrl } from '../../syntax/call.ts';
import { getRuleTool, getToolKind } from '../../syntax/tools.ts';
import { uniqueBy } from '../../util/collections.ts';
import { type FileAccess, isAccessBlocked } from './file-access.ts';

/** Where a call runs once it is approved. It is the same for every agent and mode. */
export type SandboxOutcome =
  | {
      isInside: true;
      blocked: FileAccess[];
      permitted: FileAccess[];
      isolatesFilesystem: boolean;
      canRetryOutside: boolean;
    }
  | { isInside: false; cause: 'tool' | 'excluded-command' | 'unsandboxed-request' | 'platform' };

const MAX_SCRIPT_DEPTH = 4;

/** Returns the command of a call that the sandbox applies to: Bash's or Monitor's. */
export const getSandboxableCommand = (call: Call): string | undefined =>
  getRuleTool(call.tool) === 'Bash' && !getWebSocketUrl(call) ? getCallSubject(call) : undefined;

/** Returns the accesses to the files that `command` names, including those inside `bash -c`. */
function listCommandAccesses(policy: CompiledPolicy, command: string, depth = 0, hasCd = false): FileAccess[] {
  const { subcommands, cdCommands } = analyzeCommandLine(policy, command);
  const isBaseUnknown = hasCd || cdCommands.length > 0;
  const listAccesses = (subcommand: Subcommand): FileAccess[] => {
    const script = getInlineScript(subcommand);
    const inner =
      script && depth < MAX_SCRIPT_DEPTH ? listCommandAccesses(policy, script, depth + 1, isBaseUnknown) : [];
    const named = subcommand.files.flatMap(({ path: word, writes, isCopySource }): FileAccess[] => {
      const operation = writes && !isCopySource ? 'write' : 'read';
      const text = word.value.replace(/^\$(?:HOME\b|\{HOME\})/, '~');
      const isUnknown =
        /[$`]/.test(text) || (word.hasGlob && operation === 'read') || (isBaseUnknown && !/^[/~]/.test(text));
      return isUnknown ? [] : [{ operation, path: toAbsolutePath(policy.environment, text) }];
    });
    return [...named, ...inner];
  };
  return subcommands.flatMap(listAccesses);
}

/** Returns the file accesses that the input of `call` shows. A program can make others. */
export function listFileAccesses(policy: CompiledPolicy, call: Call): FileAccess[] {
  const command = getSandboxableCommand(call);
  if (command !== undefined)
    return uniqueBy(listCommandAccesses(policy, command), ({ operation, path }) => `${operation} ${path}`);
  const kind = getToolKind(call.tool);
  const subject = getCallSubject(call);
  if (subject === undefined || (kind !== 'read' && kind !== 'search' && kind !== 'edit')) return [];
  return [{ operation: kind === 'edit' ? 'write' : 'read', path: toAbsolutePath(policy.environment, subject) }];
}

/** Returns whether `call` runs inside the sandbox, and what that blocks. Returns undefined if it is disabled. */
export function getSandboxOutcome(policy: CompiledPolicy, call: Call): SandboxOutcome | undefined {
  const { sandbox } = policy.settings;
  if (!sandbox) return undefined;
  const command = getSandboxableCommand(call);
  if (command === undefined) return { isInside: false, cause: 'tool' };
  if (policy.environment.platform === 'win32') return { isInside: false, cause: 'platform' };
  const line = analyzeCommandLine(policy, command);
  if (!isSubjectToSandbox(policy, line)) return { isInside: false, cause: 'excluded-command' };
  if (isLeavingSandbox(policy, call, line)) return { isInside: false, cause: 'unsandboxed-request' };
  const accesses = listFileAccesses(policy, call);
  const blocked = new Set(accesses.filter((access) => isAccessBlocked(policy, access)));
  return {
    isInside: true,
    blocked: [...blocked],
    permitted: accesses.filter((access) => !blocked.has(access)),
    isolatesFilesystem: sandbox.isolatesFilesystem,
    canRetryOutside: sandbox.allowUnsandboxed && call.tool === 'Bash',
  };
}
