import { SEVERITIES } from '../../config/severity.ts';
import { matchesWildcard } from '../../util/wildcard.ts';
import type { Report } from '../json/report-types.ts';
import { getCoverageStatus, isHazardBlocked, isReportHazardRequired } from './hazard-status.ts';

export const CRITERION_KINDS = ['hazard', 'check', 'invocation'] as const;

/** `KIND` or `KIND=ID`. Without an `id` it stands for every required hazard, every check or every invocation. */
export interface Criterion {
  kind: (typeof CRITERION_KINDS)[number];
  id?: string;
}

/** What the command line adds to a report. It never affects the gate. */
export interface Presentation {
  /** Only the projects that match all of these are listed. */
  filter?: readonly Criterion[];
  /** In descending significance. */
  sort?: readonly Criterion[];
  /** The user's arguments that select the input, each after a space, for the commands that the report proposes. */
  commandArguments?: string;
}

/** The `id` of an invocation criterion that selects the runs which outsiders' text reaches. */
export const UNTRUSTED_INVOCATIONS = 'untrusted';

export const formatCriterion = ({ kind, id }: Criterion): string => (id === undefined ? kind : `${kind}=${id}`);

/** Returns the counts of what `report` has for `criterion`, the most severe class first. */
export function countMatches(report: Report, { kind, id }: Criterion): number[] {
  if (kind === 'hazard') {
    const hazards = report.hazards.filter((hazard) => (id ? hazard.id === id : isReportHazardRequired(hazard)));
    const unblocked = hazards.filter((hazard) => !isHazardBlocked(hazard));
    const openCount = unblocked.filter(({ status }) => status === 'open').length;
    const personalCount = hazards.filter((hazard) => getCoverageStatus(hazard) === 'personal').length;
    return [openCount, unblocked.length - openCount, personalCount];
  }
  if (kind === 'check') {
    const findings = report.findings.filter(({ check }) => id === undefined || check === id);
    return SEVERITIES.map(
      (level) => findings.flatMap(({ severity, items }) => (severity === level ? items : [])).length,
    );
  }
  const invocations = report.invocations.filter((invocation) =>
    id === UNTRUSTED_INVOCATIONS ? invocation.untrustedInput : matchesWildcard(id ?? '*', invocation.id),
  );
  return [invocations.filter(({ untrustedInput }) => untrustedInput).length, invocations.length];
}

/** Filters and sorts `reports`. The sort is stable. */
export function selectProjects<Project extends Report>(
  reports: Project[],
  { filter = [], sort = [] }: Presentation,
): Project[] {
  const matching = reports.filter((report) =>
    filter.every((criterion) => countMatches(report, criterion).some(Boolean)),
  );
  return sortByKey(matching, (report) => sort.flatMap((criterion) => countMatches(report, criterion)));
}

/** Sorts in descending order of the keys, whose most significant value is first. */
export const sortByKey = <Item>(items: Item[], getKey: (item: Item) => number[]): Item[] =>
  items
    .map((item) => ({ item, key: getKey(item) }))
    .sort((a, b) => b.key.map((value, index) => value - (a.key[index] as number)).find(Boolean) ?? 0)
    .map(({ item }) => item);
