import { posix } from 'node:path';
import { type ChangeLocation, diffByKey, locateChange } from '../analysis/diff/config-change.ts';
import { getConfiguredHazards, isBuiltInHazard } from '../analysis/hazards/catalog.ts';
import type { Hazard } from '../analysis/hazards/types.ts';
import type { Regression } from '../analysis/problem.ts';
import { satisfiesSetting } from '../analysis/requirements/effective-settings.ts';
import { CHECKS } from '../checks/registry.ts';
import { compareBySeverity, SEVERITY_LEVELS, type Severity, type SeverityLevel } from '../config/severity.ts';
import {
  type Baseline,
  type BaselineEntry,
  type Config,
  type Expectation,
  findIdSpan,
  getAllowedNames,
  IGNORE_FILTERS,
  type Ignore,
  REQUIREMENTS,
  type Requirement,
} from '../config/types.ts';
import { type Call, formatCall } from '../syntax/call.ts';
import type { Located } from '../syntax/span.ts';
import { groupBy, uniqueBy } from '../util/collections.ts';
import { findBaselineEntry, findRegression } from './baseline.ts';
import { hasExpired } from './ignores.ts';

type HazardRelaxation =
  | { code: 'hazard-removed' }
  | { code: 'hazard-redefined' }
  | { code: 'hazard-requirement-lowered'; base: Requirement; head: Requirement }
  | { code: 'hazard-severity-lowered'; base: Severity; head: Severity }
  | { code: 'hazard-calls-removed'; calls: string[] };

/** A change that makes the config or the baseline accept more. */
export type Relaxation = ChangeLocation &
  (
    | (HazardRelaxation & { hazard: string })
    /** `head` is absent if the severity override was removed. */
    | { code: 'check-severity-lowered'; check: string; base: SeverityLevel; head?: SeverityLevel }
    | { code: 'expectation-removed' | 'expectation-relaxed'; expectation: Expectation }
    /** The config of the base revision is invalid, so what it required is unknown. */
    | { code: 'config-replaced' }
    | { code: 'policy-entry-relaxed'; key: string; entry: string }
    | { code: 'ignore-added'; ignore: Ignore }
    | { code: 'baseline-entry-added'; fingerprint: string; entry: BaselineEntry }
    | { code: 'baseline-entry-relaxed'; fingerprint: string; entry: BaselineEntry; regression: Regression }
  );

function locateId(kind: 'check' | 'hazard', id: string, base: Config, head: Config): ChangeLocation {
  return locateChange(findIdSpan(base, kind, id), findIdSpan(head, kind, id));
}

function compareHazards(base: Hazard, head: Hazard | undefined): HazardRelaxation | undefined {
  if (!head) return { code: 'hazard-removed' };
  if (REQUIREMENTS.indexOf(head.required) > REQUIREMENTS.indexOf(base.required)) {
    return { code: 'hazard-requirement-lowered', base: base.required, head: head.required };
  }
  if (compareBySeverity(head, base) > 0)
    return { code: 'hazard-severity-lowered', base: base.severity, head: head.severity };
  if (head.calls === base.calls) return undefined;
  if (isBuiltInHazard(base)) return { code: 'hazard-redefined' };
  // The gate requires `calls` and not `variantCalls`, so a call that becomes a variant counts as removed.
  const listMissing = (before: readonly Call[], after: readonly Call[]) =>
    diffByKey(before.map(formatCall), after.map(formatCall), String).removed;
  const calls = [
    ...listMissing(base.calls, head.calls),
    ...listMissing(base.variantCalls, [...head.calls, ...head.variantCalls]),
  ];
  return calls.length > 0 ? { code: 'hazard-calls-removed', calls } : undefined;
}

function findHazardRelaxations(base: Config, head: Config): Relaxation[] {
  const headHazards = new Map(getConfiguredHazards(head).map((hazard) => [hazard.id, hazard]));
  return getConfiguredHazards(base).flatMap((hazard) => {
    const relaxation = compareHazards(hazard, headHazards.get(hazard.id));
    return relaxation ? { ...relaxation, hazard: hazard.id, ...locateId('hazard', hazard.id, base, head) } : [];
  });
}

/** Without an override a check reports a range of severities. A change counts if it can lower any occurrence's. */
function findCheckRelaxations(base: Config, head: Config): Relaxation[] {
  return CHECKS.flatMap(({ meta: { id, severityRange } }): Relaxation | [] => {
    const [baseOverride, headOverride] = [base.severity.get(id), head.severity.get(id)];
    if (baseOverride === headOverride) return [];
    const [lowest, highest] = severityRange;
    const baseLevel = baseOverride ?? highest;
    if (SEVERITY_LEVELS.indexOf(headOverride ?? lowest) <= SEVERITY_LEVELS.indexOf(baseLevel)) return [];
    return {
      code: 'check-severity-lowered',
      check: id,
      base: baseLevel,
      head: headOverride,
      ...locateId('check', id, base, head),
    };
  });
}

/** The name in the head revision of each agent that was renamed, or undefined for one that was deleted. */
export type AgentSuccessors = ReadonlyMap<string, string | undefined>;

function findExpectationRelaxations(base: Config, head: Config, successors: AgentSuccessors): Relaxation[] {
  const getKey = ({ agent, call }: Expectation) => JSON.stringify([agent, formatCall(call)]);
  const headExpectations = groupBy(head.expect, getKey);
  return base.expect.flatMap((expectation): Relaxation | [] => {
    const agent = successors.has(expectation.agent) ? successors.get(expectation.agent) : expectation.agent;
    if (agent === undefined) return [];
    const candidates =
      headExpectations.get(getKey({ ...expectation, agent })) ?? headExpectations.get(getKey(expectation)) ?? [];
    const strict = candidates.filter(({ verdicts }) =>
      verdicts.every((verdict) => expectation.verdicts.includes(verdict)),
    );
    if (expectation.modes.every((mode) => strict.some(({ modes }) => modes.includes(mode)))) return [];
    const code = candidates[0] ? 'expectation-relaxed' : 'expectation-removed';
    return { code, expectation, ...locateChange(expectation.span, candidates[0]?.span) };
  });
}

/** Finds a dropped `extends` entry, a dropped or changed `settings` entry, and a list that permits more. */
function findPolicyRelaxations(base: Config, head: Config): Relaxation[] {
  const createRelaxation = (key: string, entry: string, location: ChangeLocation): Relaxation => ({
    code: 'policy-entry-relaxed',
    key,
    entry,
    ...location,
  });
  const getTarget = ({ value, span }: Located<string>) => posix.resolve(span.file.path, '..', value);
  return [
    ...diffByKey(base.extends, head.extends, getTarget).removed.map(({ value, span }) =>
      createRelaxation('extends', value, { span, removed: true }),
    ),
    ...base.settings.flatMap((setting) => {
      const successors = head.settings.filter(({ key }) => key === setting.key);
      return successors.some(({ value }) => satisfiesSetting(setting, value))
        ? []
        : createRelaxation('settings', setting.key, locateChange(setting.span, successors[0]?.span));
    }),
    ...uniqueBy(base.allowed, ({ kind }) => kind).flatMap(({ kind, span }) => {
      const headNames = getAllowedNames(head, kind);
      if (!headNames) return createRelaxation('allowed', kind, { span, removed: true });
      const { added } = diffByKey(getAllowedNames(base, kind) ?? [], headNames, ({ value }) => value);
      return added.map((name) => createRelaxation(`allowed.${kind}`, name.value, { span: name.span }));
    }),
    ...(['check', 'hazard'] as const).flatMap((kind) =>
      diffByKey(base.overridable[kind], head.overridable[kind], String).added.map((id) =>
        createRelaxation('overridable', id, locateId(kind, id, base, head)),
      ),
    ),
  ];
}

const subsumesIgnore = (outer: Ignore, inner: Ignore): boolean =>
  outer.check === inner.check &&
  IGNORE_FILTERS.every((filter) => outer[filter] === undefined || outer[filter] === inner[filter]) &&
  (outer.until === undefined || (inner.until !== undefined && inner.until <= outer.until));

/** Lists what the `base` config requires and the `head` config does not. */
export const findConfigRelaxations = (
  base: Config,
  head: Config,
  today: string,
  successors: AgentSuccessors = new Map(),
): Relaxation[] => [
  ...findHazardRelaxations(base, head),
  ...findCheckRelaxations(base, head),
  ...findExpectationRelaxations(base, head, successors),
  ...findPolicyRelaxations(base, head),
  ...head.ignore
    .filter((ignore) => !hasExpired(ignore, today) && !base.ignore.some((outer) => subsumesIgnore(outer, ignore)))
    .map((ignore): Relaxation => ({ code: 'ignore-added', ignore, span: ignore.span })),
];

/** Whether `masked` equals `text` at every index where it has no `•`. */
const isMaskedForm = (masked: string, text: string): boolean =>
  masked.includes('•') &&
  masked.length === text.length &&
  masked.split('').every((unit, index) => unit === '•' || unit === text[index]);

function compareBaselines(base: Baseline, head: Baseline): Relaxation[] {
  // An update masks values that an earlier version left unmasked in a fingerprint or an extent.
  const removed = [...base].filter(([fingerprint]) => !head.has(fingerprint));
  return [...head].flatMap(([fingerprint, { value, span }]): Relaxation | [] => {
    const record =
      findBaselineEntry(base, fingerprint) ?? removed.find(([text]) => isMaskedForm(fingerprint, text))?.[1];
    if (!record) return { code: 'baseline-entry-added', fingerprint, entry: value, span };
    const extent = value.extent?.filter((entry) => !record.value.extent?.some((text) => isMaskedForm(entry, text)));
    const regression = findRegression(record.value, { ...value, extent });
    return regression ? { code: 'baseline-entry-relaxed', fingerprint, entry: value, regression, span } : [];
  });
}

/** Lists what the `head` baselines accept and the `base` baselines of the same directory and sources do not. */
export const findBaselineRelaxations = (base: Map<string, Baseline>, head: Map<string, Baseline>): Relaxation[] =>
  [...head].flatMap(([scopeKey, baseline]) => compareBaselines(base.get(scopeKey) ?? new Map(), baseline));

/** Identifies `relaxation` by what it relaxes and by the values that `head` has instead, but not by its location. */
export function getRelaxationIdentity(relaxation: Relaxation, head: Config): string {
  const listReplacements = () => {
    if ('hazard' in relaxation)
      return [head.require.get(relaxation.hazard), head.hazards.find(({ id }) => id === relaxation.hazard)];
    if ('expectation' in relaxation)
      return head.expect.filter(({ call }) => formatCall(call) === formatCall(relaxation.expectation.call));
    if (relaxation.code === 'config-replaced') return head.file?.text.replaceAll('\r\n', '\n');
    const { span, removed } = relaxation;
    return (
      relaxation.code === 'policy-entry-relaxed' &&
      !removed &&
      span?.file.text.slice(span.offset, span.offset + span.length)
    );
  };
  return JSON.stringify([relaxation, listReplacements()], (key, value) => (key === 'span' ? undefined : value));
}
