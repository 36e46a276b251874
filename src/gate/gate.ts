import type { Occurrence, Problem } from '../analysis/problem.ts';
import { createOverrideOccurrence, floorOverrideCheck } from '../checks/floor-override.ts';
import { meetsThreshold, type Threshold } from '../config/severity.ts';
import type { Baseline, Config, FloorOverride, Ignore } from '../config/types.ts';
import type { Span } from '../syntax/span.ts';
import { groupBy } from '../util/collections.ts';
import { type CredentialHasher, createBaselineMatcher } from './baseline.ts';
import { getFingerprintCheckId } from './fingerprint.ts';
import { createEnforcementTest } from './floor.ts';
import { type CredentialMasking, hasExpired, matchesIgnore } from './ignores.ts';

export interface GateOptions extends CredentialMasking {
  config: Config;
  baseline?: Baseline;
  failOn: Threshold;
  hash: CredentialHasher;
  /** YYYY-MM-DD. */
  today: string;
}

export interface SuppressedOccurrence {
  check: string;
  item: Occurrence;
  by: 'ignore' | 'baseline';
  reason?: string;
}

/** An ignore entry, or the baseline entries of one check, that suppress nothing. */
export type StaleIgnore = { check: string; span: Span } & (
  | { code: 'expired'; until?: string }
  | { code: 'unmatched' }
  | { code: 'resolved'; entryCount: number }
);

export interface GateResult {
  activeProblems: Problem[];
  ignored: SuppressedOccurrence[];
  staleIgnores: StaleIgnore[];
  /** The active occurrences that a floor enforces, which no baseline covers. */
  enforced: Set<Occurrence>;
  passed: boolean;
}

function applySeverityOverrides(problems: readonly Problem[], config: Config): Problem[] {
  return problems.flatMap((problem) => {
    const severity = config.severity.get(problem.check);
    if (severity === 'off') return [];
    return severity ? { ...problem, items: problem.items.map((item) => ({ ...item, severity })) } : problem;
  });
}

function toStaleIgnore(ignore: Ignore, today: string): StaleIgnore {
  const { check, span, until } = ignore;
  return hasExpired(ignore, today) ? { code: 'expired', check, span, until } : { code: 'unmatched', check, span };
}

/** An unused baseline entry is reported, because it would suppress the occurrence if that came back. */
function groupResolvedEntries(unused: readonly [string, { span: Span }][]): StaleIgnore[] {
  const byCheck = groupBy(unused, ([fingerprint]) => getFingerprintCheckId(fingerprint));
  return [...byCheck].map(([check, entries]) => ({
    code: 'resolved',
    check,
    span: entries[0][1].span,
    entryCount: entries.length,
  }));
}

/** Suppresses the occurrences that an ignore entry or the baseline covers, and compares the rest with `failOn`. */
export function applyGate(problems: readonly Problem[], options: GateOptions): GateResult {
  const { config, failOn, redact, hash, today } = options;
  const activeIgnores = config.ignore.filter((ignore) => !hasExpired(ignore, today));
  const ignoresByCheck = groupBy(activeIgnores, (ignore) => ignore.check);
  const baseline = options.baseline && createBaselineMatcher(options.baseline, redact, hash);
  const usedIgnores = new Set<Ignore>();
  const ignored: SuppressedOccurrence[] = [];
  const floors = config.floors.map((floor) => ({ floor, isEnforced: createEnforcementTest(floor) }));
  const enforced = new Set<Occurrence>();
  const overrides = new Map<Span, FloorOverride>();

  /** Returns `item` if it stays active, and otherwise appends it to `ignored`. */
  function filterOccurrence(check: string, item: Occurrence): Occurrence[] {
    const ignores = ignoresByCheck.get(check)?.filter((ignore) => matchesIgnore(ignore, item, options)) ?? [];
    for (const ignore of ignores) usedIgnores.add(ignore);
    const match = baseline?.matchOccurrence(check, item);
    const floor = floors.find(
      (each) => each.isEnforced(check, item) && !ignores.some((ignore) => each.floor.ignore.includes(ignore)),
    )?.floor;
    if (floor) {
      const recordOverride = (kind: FloorOverride['kind'], span: Span) =>
        overrides.set(span, { kind, subject: check, span, floor: floor.file?.label ?? '' });
      for (const { span } of ignores) recordOverride('ignore', span);
      if (match) recordOverride('baseline', match.span);
      enforced.add(item);
      return [item];
    }
    if (ignores[0]) ignored.push({ check, item, by: 'ignore', reason: ignores[0].reason });
    else if (!match) return [item];
    else if (match.regression) return [{ ...item, regression: match.regression }];
    else ignored.push({ check, item, by: 'baseline' });
    return [];
  }

  const filterProblems = (candidates: readonly Problem[]) =>
    applySeverityOverrides(candidates, config)
      .map((problem) => ({ ...problem, items: problem.items.flatMap((item) => filterOccurrence(problem.check, item)) }))
      .filter((problem) => problem.items.length > 0);
  const activeProblems = filterProblems(problems);
  const overrideItems = [...overrides.values()].map(createOverrideOccurrence);
  activeProblems.push(...filterProblems([{ check: floorOverrideCheck.meta.id, items: overrideItems }]));
  // An ignore entry of a floor is meant for other projects too.
  const isStale = (ignore: Ignore) =>
    !usedIgnores.has(ignore) && (ignore.span.file === config.file || hasExpired(ignore, today));
  const isFailure = (item: Occurrence) => meetsThreshold(item.severity, failOn);
  return {
    activeProblems,
    ignored,
    enforced,
    staleIgnores: [
      ...config.ignore.filter(isStale).map((ignore) => toStaleIgnore(ignore, today)),
      ...groupResolvedEntries(baseline?.listUnusedEntries() ?? []),
    ],
    passed: !activeProblems.some((problem) => problem.items.some(isFailure)),
  };
}
