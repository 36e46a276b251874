import { posix } from 'node:path';
import data from '../../../rules/hook-code.json' with { type: 'json' };
import { getString } from '../../syntax/document.ts';
import { TOOLS } from '../../syntax/tools.ts';
import { defineQuery } from '../../util/cache.ts';
import { listReachableCode, type ScriptIndex } from '../scripts.ts';
import type { Hook } from '../types.ts';
import { type CodeFault, containsKeyword, LAUNCH_FAULTS, type Outcome } from './outcome.ts';
import { evaluateCommandLine } from './shell.ts';

/** What the files prove about a hook's command. */
export interface HookBehavior {
  /** Its code refuses some calls, or cannot be read and has a guard's name. */
  isMeantToBlock: boolean;
  /** Why no call makes it block. Empty if some call may. */
  faults: CodeFault[];
  /** The branches that announce a refusal and let the call through, although another branch may block. */
  branchFaults?: CodeFault[];
  /** The missing script for which it blocks every call. */
  blockingScript?: string;
  /** It approves every call that it does not block. */
  approval?: 'all' | 'unblocked';
  /** It may approve some call. */
  canApprove: boolean;
}

const EMPTY_VARIABLE = new RegExp(String.raw`\$\{?(${data.unsetVariables})\b`);

const MAX_HOOK_STEPS = 20_000;
/** What a hook gets once the others have used up `MAX_TOTAL_STEPS`. */
const MIN_HOOK_STEPS = 100;
const MAX_TOTAL_STEPS = 500_000;

const getTotalBudget = defineQuery((_scripts: ScriptIndex) => ({ stepCount: MAX_TOTAL_STEPS }));

const isDenial = ({ status, output }: Outcome) => status === 'block' || output === 'deny';
const isUnknown = ({ status, output }: Outcome) => status === 'unknown' || output === 'unknown';

/** Returns the names of the scripts and programs in the command line of `hook`. */
export function getCommandNames(scripts: ScriptIndex, hook: Hook): string {
  const { calls, shell } = scripts.getCode(hook);
  const paths = calls.flatMap(({ code }) => code.script?.path ?? []);
  const words = paths.length > 0 ? paths : (shell?.commands[0]?.words ?? []);
  return words[0] === 'echo' ? '' : words.map((word) => posix.basename(word ?? '')).join(' ');
}

function hasGuardName(names: string, event: string, cannotStart: boolean): boolean {
  if (containsKeyword('guardNames', names)) return true;
  if (containsKeyword('passiveNames', names)) return false;
  return cannotStart && (event === 'PreToolUse' || containsKeyword('checkNames', names));
}

/** Analyzes the command of `hook`. It runs nothing, and claims nothing about code that it could not read. */
export const getHookBehavior = defineQuery((scripts: ScriptIndex, hook: Hook): HookBehavior => {
  const { event, matcher, timeout, node } = hook;
  if (hook.command === undefined || getString(node, 'shell') === 'powershell')
    return { isMeantToBlock: hook.type === 'prompt' || hook.type === 'agent', canApprove: true, faults: [] };
  const code = scripts.getCode(hook);
  const options = { environment: scripts.environment, event, timeout, tool: TOOLS.has(matcher) ? matcher : undefined };
  function evaluateHook(isIdeal: boolean): readonly Outcome[] {
    const total = getTotalBudget(scripts);
    const stepCount = Math.min(MAX_HOOK_STEPS, Math.max(total.stepCount, MIN_HOOK_STEPS));
    const budget = { stepCount };
    const outcomes = evaluateCommandLine(code, { ...options, isIdeal, budget });
    total.stepCount -= stepCount - budget.stepCount;
    return outcomes;
  }
  const intended = evaluateHook(true);
  const actual = evaluateHook(false);
  const faults = actual.flatMap(({ fault }) => fault ?? []);
  const launchFault = faults.find((fault) => LAUNCH_FAULTS.includes(fault.code));

  const isMeantToBlock =
    intended.some((outcome) => isDenial(outcome) || outcome.fault) ||
    (intended.some(isUnknown) && hasGuardName(getCommandNames(scripts, hook), event, launchFault !== undefined));
  const blocksOnFailure = getString(node, 'onFailure') === 'block';
  const isBlocked = ({ status, output }: Outcome) =>
    output === 'deny' ||
    (status === 'block' && event !== 'PermissionRequest') ||
    (blocksOnFailure && status !== 'success');
  const canApprove = actual.some(({ output }) => output === 'allow' || output === 'unknown');
  const behavior = { isMeantToBlock, canApprove, faults: [] };
  if (launchFault && actual.every(isBlocked)) return { ...behavior, blockingScript: launchFault.subject };

  const unblocked = actual.filter((outcome) => !isBlocked(outcome));
  const approves = unblocked.length > 0 && unblocked.every(({ output }) => output === 'allow');
  const approval = approves ? (unblocked.length === actual.length ? 'all' : 'unblocked') : undefined;
  if (actual.some((outcome) => isBlocked(outcome) || isUnknown(outcome))) {
    const branchFaults = unblocked.flatMap((outcome) =>
      event === 'PreToolUse' && outcome.fault?.isAnnounced && !isUnknown(outcome) ? outcome.fault : [],
    );
    return { ...behavior, approval, branchFaults };
  }

  const text = listReachableCode(code)
    .map((each) => each.text)
    .join('\n');
  const requestStatus = actual.some(isDenial) ? ({ code: 'wrong-status', subject: '2' } as const) : undefined;
  const subject = EMPTY_VARIABLE.exec(text)?.[1] ?? /\$\{?([123@*])/.exec(text)?.[1];
  const emptyInput = isMeantToBlock && subject ? ({ code: 'empty-input', subject } as const) : undefined;
  const cause = launchFault ?? requestStatus ?? (faults.length === 0 ? emptyInput : undefined);
  return { ...behavior, approval, faults: cause ? [cause] : faults };
});
