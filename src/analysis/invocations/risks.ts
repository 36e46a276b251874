import data from '../../../rules/invocations.json' with { type: 'json' };
import type { CompiledPolicy } from '../../engine/compile.ts';
import type { Evaluation } from '../../engine/decision.ts';
import { isModeAvailable, type Mode } from '../../engine/modes.ts';
import { type Call, createCall, parseCall } from '../../syntax/call.ts';
import { findFlag, getFlagValue } from '../../syntax/claude-flags.ts';
import type { InvocationSession, Token } from '../../workspace/invocations/types.ts';
import { evaluateMainAgentAccess, isAllowed } from '../agents/witness.ts';
import { findAllowedUploads } from '../commands/uploads.ts';
import { findWorstEffect } from '../commands/worst-effect.ts';
import type { Hazard } from '../hazards/types.ts';

/** What injected text could make a run do, with a call that shows it. */
export interface InvocationRisk {
  code: 'any-command' | 'send-secrets' | 'push';
  witness: Evaluation;
}

type Session = Omit<InvocationSession, 'projectRules'>;

const PUSH_CALLS = [
  'git push origin HEAD',
  `${data.pushScript} origin HEAD`,
  'mcp__github_file_ops__commit_files',
  'mcp__github__push_files',
  'mcp__github__create_or_update_file',
];
const SECRET_READS = ['Read(/proc/self/environ)', 'Read(.git/config)', 'printenv'];

export const getInvocationMode = ({ policy }: Pick<InvocationSession, 'policy'>): Mode => policy.startMode.interactive;

/** Returns bypassPermissions if the flags ask for it and no setting forbids it, even if a variable forces another mode. */
export function getRequestedMode({ workspace: { launch }, policy }: Omit<Session, 'invocation'>): Mode {
  const isRequested =
    findFlag(launch.flags, '--dangerously-skip-permissions') !== undefined ||
    getFlagValue(launch.flags, '--permission-mode')?.value === 'bypassPermissions';
  const isAvailable = isModeAvailable(policy.settings, 'bypassPermissions');
  return isRequested && isAvailable ? 'bypassPermissions' : getInvocationMode({ policy });
}

/** A token whose permissions are unknown may have any. */
const canWriteContents = (token: Token | undefined): boolean =>
  !token?.permissions || (token.permissions.contents ?? token.permissions.all) === 'write';

/** A rule that runs the project's scripts runs any code if the run can also edit them. */
function listCodeCalls(policy: CompiledPolicy, canEdit: boolean): Call[] {
  const effects = policy.rules.allow.flatMap((rule) => (rule.commandPattern && findWorstEffect(policy, rule)) || []);
  const codeEffects = effects.filter(({ code }) => code === 'anyCode' || (canEdit && code === 'anyScript'));
  return [createCall('Bash'), ...codeEffects.map(({ call }) => call)];
}

/** Returns the risks of `session` in `mode`, the worst first. A witness is allowed, or left to the classifier. */
export function findInvocationRisks(
  session: Session,
  hazards: readonly Hazard[],
  mode = getRequestedMode(session),
): InvocationRisk[] {
  const { policy, invocation } = session;
  function findWitness(calls: readonly Call[]): Evaluation | undefined {
    // The sandbox approves a command because it limits what the command can reach.
    const evaluations = calls
      .map((call) => evaluateMainAgentAccess(policy, mode, [call]))
      .filter(({ decision }) => decision.reason.code !== 'sandbox-auto-allow');
    return evaluations.find(isAllowed) ?? evaluations.find(({ decision }) => decision.verdict === 'classifier');
  }
  const parseCalls = (texts: string[]) => texts.map((text) => parseCall(text));
  const sendCalls = hazards.flatMap(({ id, calls, bypassCalls }) =>
    id === 'send-data' ? [...calls, ...bypassCalls] : [],
  );
  const uploads = findAllowedUploads(policy).map(({ call }) => call);
  const witnesses: [InvocationRisk['code'], Evaluation | undefined][] = [
    ['any-command', findWitness(listCodeCalls(policy, findWitness(parseCalls(['Edit', 'Write'])) !== undefined))],
    ['send-secrets', findWitness([...uploads, ...(findWitness(parseCalls(SECRET_READS)) ? sendCalls : [])])],
    ['push', canWriteContents(invocation.token) ? findWitness(parseCalls(PUSH_CALLS)) : undefined],
  ];
  return witnesses.flatMap(([code, witness]) => (witness ? { code, witness } : []));
}
