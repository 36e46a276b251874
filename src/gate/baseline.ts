import type { Occurrence, Problem, Regression } from '../analysis/problem.ts';
import { findCheck } from '../checks/registry.ts';
import type { BaselineItem } from '../config/baseline.ts';
import { compareBySeverity } from '../config/severity.ts';
import type { Baseline, BaselineEntry } from '../config/types.ts';
import type { Evaluation } from '../engine/decision.ts';
import { isMorePermissive, VERDICTS } from '../engine/verdict.ts';
import type { Located, Span } from '../syntax/span.ts';
import { lazy } from '../util/cache.ts';
import { groupBy, unique } from '../util/collections.ts';
import { createFingerprint, getFingerprintCheckId, type RedactFunction } from './fingerprint.ts';

/** Returns `salt:digest` for the credentials in `text`. */
export type CredentialHasher = (text: string, salt: string) => string;

export const getSalt = ({ digests }: BaselineEntry): string | undefined => digests?.[0]?.split(':')[0];

function createBaselineEntry(items: readonly Occurrence[], redact: RedactFunction): BaselineEntry {
  const extent = unique(items.flatMap((item) => item.affectedValues ?? []).map(redact)).sort();
  const witnesses = items.flatMap(({ witness }) => witness ?? []);
  const verdict = VERDICTS.find((candidate) => witnesses.some(({ decision }) => decision.verdict === candidate));
  const needsBypass = ({ mode, decision }: Evaluation) => mode === 'bypassPermissions' || decision.verdict !== verdict;
  return {
    severity: items.reduce((worst, item) => (compareBySeverity(item, worst) < 0 ? item : worst)).severity,
    verdict,
    bypassOnly: (verdict === 'allow' && witnesses.every(needsBypass)) || undefined,
    count: items.length > 1 ? items.length : undefined,
    extent: extent.length > 0 ? extent : undefined,
  };
}

/** Returns the first respect in which `after` is worse than `before`. */
export function findRegression(before: BaselineEntry, after: BaselineEntry): Regression | undefined {
  if (compareBySeverity(after, before) < 0) return { code: 'severity', before: before.severity, after: after.severity };
  if (after.verdict && before.verdict && isMorePermissive(after.verdict, before.verdict)) {
    return { code: 'verdict', before: before.verdict, after: after.verdict };
  }
  if (before.bypassOnly && after.verdict === 'allow' && !after.bypassOnly) return { code: 'without-bypass' };
  if (before.digests && (after.digests?.some((digest) => !before.digests?.includes(digest)) ?? true))
    return { code: 'credential' };
  const { count = 1, extent = [] } = after;
  if (count > (before.count ?? 1)) return { code: 'count', count };
  const recordedValues = new Set(before.extent);
  const addedValues = extent.filter((value) => !recordedValues.has(value));
  return addedValues.length > 0 ? { code: 'extent', addedValues } : undefined;
}

/** Returns the items that cover `problems`, sorted so that an update produces a minimal diff. */
export function createBaselineItems(
  problems: readonly Problem[],
  redact: RedactFunction,
  hash: (text: string) => string,
): BaselineItem[] {
  const occurrences = problems.flatMap(({ check, items }) => items.map((item) => ({ ...item, check })));
  return [...groupBy(occurrences, (item) => createFingerprint(item.check, item, redact))]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([fingerprint, items]) => ({
      fingerprint,
      ...createBaselineEntry(items, redact),
      digests: findCheck(items[0].check)?.meta.hasCredentialSubjects
        ? unique(items.map(({ subject }) => hash(subject))).sort()
        : undefined,
    }));
}

/** Finds the entry of `fingerprint`, or else the one that its check accepts in its place. */
export function findBaselineEntry(baseline: Baseline, fingerprint: string): Located<BaselineEntry> | undefined {
  const covering = findCheck(getFingerprintCheckId(fingerprint))?.meta.getCoveringFingerprint?.(fingerprint);
  return baseline.get(fingerprint) ?? baseline.get(covering ?? fingerprint);
}

/** Matches occurrences against `baseline` one at a time, and counts the uses of each entry. */
export function createBaselineMatcher(baseline: Baseline, redact: RedactFunction, hash: CredentialHasher) {
  const useCounts = new Map<Located<BaselineEntry>, number>();
  // An entry written by another version, or from fewer sources, may contain a value that this audit redacts.
  const getRedactedIndex = lazy(() => groupBy([...baseline], ([fingerprint]) => redact(fingerprint)));
  const hasCapacity = (record: Located<BaselineEntry>) => (useCounts.get(record) ?? 0) < (record.value.count ?? 1);

  function findRecord(fingerprint: string): Located<BaselineEntry> | undefined {
    const exact = findBaselineEntry(baseline, fingerprint);
    if (exact && hasCapacity(exact)) return exact;
    const records = (getRedactedIndex().get(fingerprint) ?? []).map(([, record]) => record);
    return records.find(hasCapacity) ?? exact ?? records[0];
  }
  return {
    /** Returns `undefined` if the baseline has no entry for `item`. */
    matchOccurrence(check: string, item: Occurrence): { span: Span; regression?: Regression } | undefined {
      const record = findRecord(createFingerprint(check, item, redact));
      if (!record) return undefined;
      const count = (useCounts.get(record) ?? 0) + 1;
      useCounts.set(record, count);
      const salt = getSalt(record.value);
      const digests = salt === undefined ? undefined : [hash(item.subject, salt)];
      const recorded = { ...record.value, extent: record.value.extent?.flatMap((value) => [value, redact(value)]) };
      return {
        span: record.span,
        regression: findRegression(recorded, { ...createBaselineEntry([item], redact), count, digests }),
      };
    },
    listUnusedEntries: () => [...baseline].filter(([, record]) => !useCounts.has(record)),
  };
}
