import { getHazardCoverage } from '../../analysis/hazards/coverage.ts';
import type { Hazard } from '../../analysis/hazards/types.ts';
import { getSandboxExits, isCallContained, isHazardContained } from '../../analysis/sandbox/containment.ts';
import type { CheckContext } from '../../checks/check.ts';
import type { CompiledPolicy } from '../../engine/compile.ts';
import { SANDBOX_EXIT_CLAUSES } from '../../messages/sandbox.ts';
import { mergeSandbox } from '../../resolve/sandbox.ts';
import { unique } from '../../util/collections.ts';
import type { HazardContainment, SandboxReport } from './sandbox-types.ts';

export function serializeContainment(policy: CompiledPolicy, hazard: Hazard): HazardContainment {
  if (!isHazardContained(policy, hazard)) return { contained: false };
  const calls = getHazardCoverage(policy, hazard).unblockedCalls.filter(
    (call) => !isCallContained(policy, hazard, call),
  );
  return { contained: true, unguardedTools: unique(calls.map(({ tool }) => tool)) };
}

export function serializeSandbox({ policy, workspace }: CheckContext): SandboxReport | undefined {
  const exits = getSandboxExits(policy);
  if (!exits) return undefined;
  const sharedFiles = workspace.settings.filter(
    ({ source, file }) => (source !== 'user' && source !== 'local') || file.tracked,
  );
  const shared = mergeSandbox(sharedFiles, workspace.environment)?.switches;
  const isStrict = !policy.settings.sandbox?.allowUnsandboxed;
  return {
    personal: shared?.enabled?.value !== true || (isStrict && shared.allowUnsandboxedCommands?.value !== false),
    exits: exits.map((code) => ({ code, text: SANDBOX_EXIT_CLAUSES[code] })),
  };
}
