import data from '../../../rules/sandbox.json' with { type: 'json' };
import { UNRESTRICTED_AGENT } from '../../engine/agent.ts';
import type { CompiledPolicy } from '../../engine/compile.ts';
import { decide } from '../../engine/decide.ts';
import { toAbsolutePath } from '../../engine/environment.ts';
import { matchesPathRule } from '../../engine/matchers/path/rules.ts';
import { isNegatedRule } from '../../engine/rule.ts';
import { hasTool } from '../../engine/tool-sets.ts';
import type { Call } from '../../syntax/call.ts';
import { defineQuery } from '../../util/cache.ts';
import { getRecommendedRules } from '../hazards/catalog.ts';
import type { Hazard } from '../hazards/types.ts';
import {
  type FileAccess,
  getSamplePath,
  getWritablePaths,
  isAccessBlocked,
  isPersistentOutsidePath,
  toSandboxPath,
} from './file-access.ts';
import { getSandboxableCommand, listFileAccesses } from './outcome.ts';

/** A way in which a command gets past the limits of an enabled sandbox. */
export type SandboxExit =
  | 'unsandboxed-request'
  | 'excluded-command'
  | 'filesystem-disabled'
  | 'outside-process'
  | 'writable-profile'
  | 'powershell'
  | 'platform';

/** A harmless call that asks to run outside the sandbox. */
export const UNSANDBOXED_CALL: Call = {
  tool: 'Bash',
  input: { command: './script.sh', dangerouslyDisableSandbox: true },
};

/** Returns the shell profiles that sandboxed commands can write. The user's next shell runs them outside. */
export const findWritableProfiles = (policy: CompiledPolicy): string[] =>
  data.shellProfiles
    .map((text) => toAbsolutePath(policy.environment, text))
    .filter((path) => !isAccessBlocked(policy, { operation: 'write', path }));

/** Whether no deny rule refuses `dangerouslyDisableSandbox` for every command. */
function canRequestUnsandboxed(policy: CompiledPolicy): boolean {
  const { reason } = decide(policy, UNRESTRICTED_AGENT, 'default', UNSANDBOXED_CALL);
  return !(reason.rule?.list === 'deny' && reason.rule.specifier?.startsWith('dangerouslyDisableSandbox'));
}

/** Returns the exits of the sandbox, or undefined if it is disabled. */
export const getSandboxExits = defineQuery((policy: CompiledPolicy): SandboxExit[] | undefined => {
  const { sandbox } = policy.settings;
  if (!sandbox) return undefined;
  const isWindows = policy.environment.platform === 'win32';
  const exits: Record<SandboxExit, boolean> = {
    'unsandboxed-request': sandbox.allowUnsandboxed && canRequestUnsandboxed(policy),
    'excluded-command': sandbox.excludedCommands.length > 0,
    'filesystem-disabled': !sandbox.isolatesFilesystem,
    'outside-process': sandbox.escapeKeys.length > 0,
    'writable-profile': sandbox.isolatesFilesystem && findWritableProfiles(policy).length > 0,
    powershell: !isWindows && hasTool(policy, UNRESTRICTED_AGENT, 'PowerShell'),
    platform: isWindows,
  };
  return (Object.keys(exits) as SandboxExit[]).filter((exit) => exits[exit]);
});

/** Whether every shell command, whatever it is, stays within the limits of the sandbox. */
export const isAnyCommandContained = (policy: CompiledPolicy): boolean => getSandboxExits(policy)?.length === 0;

/** Returns the accesses of `hazard` beyond the `accesses` of its calls, such as to the paths that the settings open. */
function listFurtherAccesses(policy: CompiledPolicy, hazard: Hazard, accesses: readonly FileAccess[]): FileAccess[] {
  const rules = getRecommendedRules(policy, hazard);
  const pathRules = rules.filter(({ pathPattern }) => pathPattern);
  const isHazardPath = (tool: string, path: string) => {
    const lastMatch = pathRules.findLast((rule) => rule.tool === tool && matchesPathRule(policy, rule, path));
    return lastMatch !== undefined && !isNegatedRule(lastMatch);
  };
  // Without a path rule, nothing limits the hazard to particular files.
  const writesAnywhere = pathRules.length === 0 && accesses.some(({ operation }) => operation === 'write');
  const openedPaths = [...(policy.settings.sandbox?.allowRead ?? []), ...getWritablePaths(policy)].map(getSamplePath);
  // A wildcard in a recommended rule stands for more names than the calls have.
  const samplePaths = pathRules
    .map((rule) => toSandboxPath(policy, rule))
    .filter(({ glob }) => glob)
    .map(getSamplePath);
  return [...openedPaths, ...samplePaths].flatMap((path): FileAccess[] => {
    if (isHazardPath('Read', path)) return [{ operation: 'read', path }];
    const isWriteTarget = isHazardPath('Edit', path) || (writesAnywhere && isPersistentOutsidePath(policy, path));
    return isWriteTarget ? [{ operation: 'write', path }] : [];
  });
}

/**
 * Returns the file accesses of `hazard` that the sandbox permits. Returns undefined if one of its calls names no file,
 * since the sandbox then is no proof against it.
 */
export function findPermittedAccesses(policy: CompiledPolicy, hazard: Hazard): FileAccess[] | undefined {
  const accessLists = hazard.calls.map((call) => listFileAccesses(policy, call));
  if (accessLists.length === 0 || accessLists.some((accesses) => accesses.length === 0)) return undefined;
  // `find DIR -delete` reads DIR too, which is no part of a hazard that is about writing.
  const operations = new Set(accessLists.flat().map(({ operation }) => operation));
  const variantAccesses = hazard.variantCalls.flatMap((call) => listFileAccesses(policy, call));
  const accesses = [...accessLists.flat(), ...variantAccesses.filter(({ operation }) => operations.has(operation))];
  return [...accesses, ...listFurtherAccesses(policy, hazard, accesses)].filter(
    (access) => !isAccessBlocked(policy, access),
  );
}

/** Whether the sandbox blocks every shell route to `hazard`, and has no exit. It says nothing about the file tools. */
export const isHazardContained = defineQuery(
  (policy: CompiledPolicy, hazard: Hazard): boolean =>
    isAnyCommandContained(policy) && findPermittedAccesses(policy, hazard)?.length === 0,
);

/** Whether the sandbox blocks `call`, which is one of the calls of `hazard`. */
export const isCallContained = (policy: CompiledPolicy, hazard: Hazard, call: Call): boolean =>
  policy.settings.sandbox !== undefined &&
  getSandboxableCommand(call) !== undefined &&
  isHazardContained(policy, hazard);
