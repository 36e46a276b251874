import { compileHookMatcher } from '../../engine/hooks.ts';
import type { TextEdit } from '../../syntax/diagnostic.ts';
import { getProperty } from '../../syntax/document.ts';
import type { Span } from '../../syntax/span.ts';
import { groupBy, uniqueBy } from '../../util/collections.ts';
import { getCommandNames, getHookBehavior } from '../../workspace/hook-code/behavior.ts';
import { blankComments, type CodeFault, containsKeyword, LAUNCH_FAULTS } from '../../workspace/hook-code/outcome.ts';
import { isBlockingHookEvent } from '../../workspace/hook-validation.ts';
import { listReachableCode, type ScriptIndex } from '../../workspace/scripts.ts';
import type { Hook, Workspace } from '../../workspace/types.ts';
import { repairAsync, repairCode, repairMatcher, repairRelativePaths } from './repairs.ts';
import { findMatcherFaults, hasDeadCondition, type MatcherFault } from './selectors.ts';

export type HookFaultCode =
  | CodeFault['code']
  | MatcherFault['code']
  | 'blocks-everything'
  | 'dead-condition'
  | 'async'
  | 'late-event'
  | 'relative-path'
  | 'edit-without-write';

/** One reason for which a hook that is meant to block lets calls through, or blocks all of them. */
export interface HookFault {
  hook: Hook;
  code: HookFaultCode;
  /** The script, status, variable or matcher alternative that the fault is about. */
  value?: string;
  span: Span;
  related?: Span[];
  fix?: TextEdit[];
}

/** The events after which a hook can still stop Claude, although no call. Only a script that cannot start is judged. */
const FEEDBACK_EVENTS = ['PostToolUse', 'UserPromptSubmit', 'Stop', 'SubagentStop'];

const getSpan = ({ node }: Hook, key: string) => (getProperty(node, key) ?? node).span;
const getCodeText = (scripts: ScriptIndex, hook: Hook) =>
  listReachableCode(scripts.getCode(hook))
    .map(({ text = '' }) => text)
    .join('\n');

function findCodeFaults(scripts: ScriptIndex, hook: Hook): HookFault[] {
  const { faults, branchFaults = [] } = getHookBehavior(scripts, hook);
  return [...groupBy([...faults, ...branchFaults], ({ code }) => code)].map(([code, group]) => {
    const distinct = uniqueBy(group, ({ span }) => span && `${span.file.path} ${span.offset}`);
    const related = distinct.flatMap(({ span }) => span ?? []);
    const fix = repairCode(hook, distinct);
    return { hook, code, value: group[0].subject, span: getSpan(hook, 'command'), related, fix };
  });
}

function findSelectorFaults(hook: Hook): HookFault[] {
  const matcherFaults = findMatcherFaults(hook.matcher);
  const [span, fix] = [hook.matcherSpan ?? hook.span, repairMatcher(hook, matcherFaults)];
  const faults = uniqueBy(matcherFaults, ({ code }) => code).map(
    ({ code, alternative }): HookFault => ({ hook, code, value: alternative, span, fix }),
  );
  if (faults.length > 0 || !hasDeadCondition(hook)) return faults;
  return [{ hook, code: 'dead-condition', value: hook.condition, span: getSpan(hook, 'if') }];
}

/** The hook runs in the session's working directory, which a `cd` in any Bash call changes. */
function findRelativePaths(scripts: ScriptIndex, hook: Hook): HookFault[] {
  const calls = scripts.getCode(hook).calls.filter(({ relativePath, code }) => relativePath && code.text !== undefined);
  const [value, span] = [calls[0]?.relativePath, getSpan(hook, 'command')];
  return value ? [{ hook, code: 'relative-path', value, span, fix: repairRelativePaths(hook, calls) }] : [];
}

/** A PostToolUse hook may exit with 2 to give Claude feedback, so only one that poses as a guard counts. */
function isLateGuard(scripts: ScriptIndex, hook: Hook): boolean {
  const text = getCodeText(scripts, hook);
  if (/"hookEventName": ?"PreToolUse"/.test(text)) return true;
  return (
    !/PostToolUse|tool_response/i.test(text) &&
    (containsKeyword('guardNames', getCommandNames(scripts, hook)) ||
      /\b(?:blocked|denied|not allowed)\b/i.test(blankComments(text)))
  );
}

/** `siblings` are the PreToolUse hooks with the same command. */
function findFaults(scripts: ScriptIndex, hook: Hook, siblings: readonly Hook[]): HookFault[] {
  const { isMeantToBlock, blockingScript } = getHookBehavior(scripts, hook);
  const span = getSpan(hook, 'command');
  if (!isBlockingHookEvent(hook.event)) {
    if (!isMeantToBlock || containsKeyword('passiveNames', getCommandNames(scripts, hook))) return [];
    const launchFaults = findCodeFaults(scripts, hook).filter(({ code }) => LAUNCH_FAULTS.includes(code));
    const isLate = hook.event === 'PostToolUse' && siblings.length === 0 && isLateGuard(scripts, hook);
    return launchFaults.length === 0 && isLate ? [{ hook, code: 'late-event', span }] : launchFaults;
  }
  if (blockingScript && !hook.isAsync) return [{ hook, code: 'blocks-everything', value: blockingScript, span }];
  if (!isMeantToBlock) return [];
  const fatalFaults = [...findSelectorFaults(hook), ...findCodeFaults(scripts, hook)];
  if (hook.isAsync) fatalFaults.push({ hook, code: 'async', span: getSpan(hook, 'async'), fix: repairAsync(hook) });
  if (fatalFaults.length > 0) return fatalFaults;
  const missesWrite =
    hook.event === 'PreToolUse' &&
    compileHookMatcher(hook.matcher)('Edit') &&
    !siblings.some(({ matcher }) => compileHookMatcher(matcher)('Write')) &&
    !/old_string/.test(getCodeText(scripts, hook));
  return [
    ...findRelativePaths(scripts, hook),
    ...(missesWrite ? [{ hook, code: 'edit-without-write' as const, span: hook.matcherSpan ?? span }] : []),
  ];
}

/** Returns the faults of the hooks that are meant to block. A logging or formatting hook has none. */
export function findHookFaults({ hooks, scripts }: Workspace): HookFault[] {
  const guardsByCommand = groupBy(
    hooks.filter(({ event }) => event === 'PreToolUse'),
    ({ action }) => action,
  );
  return hooks
    .filter(({ event }) => isBlockingHookEvent(event) || FEEDBACK_EVENTS.includes(event))
    .flatMap((hook) => findFaults(scripts, hook, guardsByCommand.get(hook.action) ?? []));
}
