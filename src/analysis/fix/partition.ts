import { groupBy } from '../../util/collections.ts';
import { isSettingsFileDropped, type Workspace } from '../../workspace/types.ts';
import type { Revision } from '../diff/config-change.ts';
import type { Capability } from '../hazards/types.ts';
import { dropOverlappingFixes, type FileFix } from './file-fixes.ts';
import { findSafetyViolations, type SafetyViolation } from './safety.ts';

export type FixableRevision = Revision & { hazards: readonly Capability[] };

export interface FixPartition<State> {
  safe: FileFix[];
  unsafe: Map<FileFix, SafetyViolation>;
  /** The state with the `safe` fixes applied. */
  fixedState: State;
}

/** Finds a violation that is evident without reloading the project. */
function findStaticViolation({ settings }: Workspace, { file, edits, resolves }: FileFix): SafetyViolation | undefined {
  const dropped = settings.find((candidate) => candidate.file === file && isSettingsFileDropped(candidate));
  if (dropped?.rules.some(({ list }) => list === 'allow')) return { code: 'file-allow-rules-activated' };
  // An allow rule may be deleted, but not rewritten.
  const isAllowRule = resolves.some(({ item }) => item.rule?.list === 'allow');
  return isAllowRule && edits.some(({ text }) => text.trim() !== '') ? { code: 'allow-rule-activated' } : undefined;
}

/** Pairs each violation with its fix, where only one of `fixes` can be the cause. */
function attributeViolations(
  fixes: readonly FileFix[],
  violations: readonly SafetyViolation[],
): [FileFix, SafetyViolation][] {
  if (fixes[0] && violations[0] && fixes.length === 1) return [[fixes[0], violations[0]]];
  const violationByPath = new Map(violations.map((violation) => [violation.path, violation]));
  return [...groupBy(fixes, ({ file }) => file.path)].flatMap(([path, group]) => {
    const violation = violationByPath.get(path);
    return violation && group.length === 1 ? [[group[0], violation]] : [];
  });
}

/**
 * Partitions `fixes` into safe and unsafe. Applies them together through `reload`, and bisects when a verdict becomes
 * more permissive and no single fix accounts for it. A fix that overlaps another is in neither part.
 */
export function partitionFixesBySafety<State extends FixableRevision>(
  state: State,
  fixes: readonly FileFix[],
  reload: (fixes: readonly FileFix[]) => State,
): FixPartition<State> {
  let safe: FileFix[] = [];
  let fixedState = state;
  const unsafe = new Map<FileFix, SafetyViolation>();
  for (const fix of fixes) {
    const violation = findStaticViolation(state.workspace, fix);
    if (violation) unsafe.set(fix, violation);
  }
  const isUndecided = (fix: FileFix) => !unsafe.has(fix);
  const queue = [fixes.filter(isUndecided)];
  for (const candidates of queue) {
    const applied = dropOverlappingFixes([...safe, ...candidates]);
    if (applied.length === safe.length) continue;
    const candidateState = reload(applied);
    const violations = findSafetyViolations(state, candidateState, state.hazards);
    if (violations.length === 0) {
      [safe, fixedState] = [applied, candidateState];
      continue;
    }
    const attributed = attributeViolations(applied.slice(safe.length), violations);
    for (const [fix, violation] of attributed) unsafe.set(fix, violation);
    const middle = candidates.length >> 1;
    if (attributed.length > 0) queue.push(candidates.filter(isUndecided));
    else queue.push(candidates.slice(0, middle), candidates.slice(middle));
  }
  return { safe, unsafe, fixedState };
}
