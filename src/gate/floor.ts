// A floor is a config that another one extends. Each floor is enforced on its own, so that none can weaken another.

import { getConfiguredHazards, isBuiltInHazard, isHazardRequired } from '../analysis/hazards/catalog.ts';
import type { Hazard } from '../analysis/hazards/types.ts';
import type { Occurrence } from '../analysis/problem.ts';
import { expectationFailedCheck } from '../checks/expectation-failed.ts';
import { floorOverrideCheck } from '../checks/floor-override.ts';
import { leakyDenyCheck } from '../checks/leaky-deny.ts';
import { missingDenyCheck } from '../checks/missing-deny.ts';
import { requiredSettingCheck } from '../checks/required-setting.ts';
import { compareBySeverity, SEVERITIES, SEVERITY_LEVELS, type SeverityLevel } from '../config/severity.ts';
import { type Config, type FloorOverride, findIdSpan, type HazardData, REQUIREMENTS } from '../config/types.ts';
import { formatCall } from '../syntax/call.ts';
import type { Span } from '../syntax/span.ts';
import { unique, uniqueBy } from '../util/collections.ts';

const HAZARD_CHECK_IDS = [missingDenyCheck.meta.id, leakyDenyCheck.meta.id];

/** Returns the hazards that `floor` requires and does not make overridable, by id. */
const getEnforcedHazards = (floor: Config): Map<string, Hazard> =>
  new Map(
    getConfiguredHazards(floor)
      .filter((hazard) => isHazardRequired(hazard) && !floor.overridable.hazard.includes(hazard.id))
      .map((hazard) => [hazard.id, hazard]),
  );

/** Whether the check `id` verifies something that `floor` requires. */
const isVerifyingCheck = ({ expect, settings, allowed }: Config, id: string): boolean =>
  HAZARD_CHECK_IDS.includes(id) ||
  (id === expectationFailedCheck.meta.id && expect.length > 0) ||
  (id === requiredSettingCheck.meta.id && settings.length + allowed.length > 0);

/** Returns the least severity that `floor` accepts for the check `id`: `off` if it leaves that to other configs. */
function getEnforcedSeverity(floor: Config, id: string): SeverityLevel {
  if (floor.overridable.check.includes(id)) return 'off';
  if (id === floorOverrideCheck.meta.id) return floor.severity.get(id) ?? floorOverrideCheck.meta.severityRange[0];
  return floor.severity.get(id) ?? (isVerifyingCheck(floor, id) ? 'high' : 'off');
}

/** Returns a predicate for the occurrences of a check that only `floor`'s own ignore entries may suppress. */
export function createEnforcementTest(floor: Config): (check: string, item: Occurrence) => boolean {
  const hazards = getEnforcedHazards(floor);
  const entries = new Set<unknown>([...floor.expect, ...floor.settings, ...floor.allowed]);
  return (check, item) => {
    if (getEnforcedSeverity(floor, check) === 'off') return false;
    if (item.hazard !== undefined && floor.overridable.hazard.includes(item.hazard)) return false;
    if (floor.severity.has(check) || check === floorOverrideCheck.meta.id) return true;
    if (HAZARD_CHECK_IDS.includes(check)) return hazards.has(item.hazard ?? '');
    const { expectation, requirement } = item as { expectation?: object; requirement?: object };
    return entries.has(expectation ?? requirement);
  };
}

const selectStrictest = <Level>(levels: readonly Level[], candidates: readonly (Level | undefined)[]) =>
  levels.find((level) => candidates.includes(level));

/** Returns a definition with the calls and rules of both. It keeps the built-in signatures of either. */
function combineHazards(enforced: Hazard, other: Hazard): HazardData {
  const combineCalls = (key: 'calls' | 'variantCalls') => unique([...enforced[key], ...other[key]].map(formatCall));
  const combineRules = (list: 'deny' | 'ask') => unique([...enforced.rules[list], ...other.rules[list]]);
  const { calls, variantCalls, benignCalls, bypassCalls, ...fields } = other.signatures.length > 0 ? other : enforced;
  return {
    ...fields,
    severity: selectStrictest(SEVERITIES, [enforced.severity, other.severity]),
    spellings: combineCalls('calls'),
    variants: combineCalls('variantCalls'),
    rules: { deny: combineRules('deny'), ask: combineRules('ask') },
    neighbours: benignCalls.map(formatCall),
    escapes: bypassCalls.map(formatCall),
  };
}

/** An entry of the merged config that a floor replaces. `span` is absent if that config has no such entry. */
type OverrideRecorder = (kind: FloorOverride['kind'], subject: string, span: Span | undefined) => void;

function enforceHazards(config: Config, floor: Config, record: OverrideRecorder): Pick<Config, 'require' | 'hazards'> {
  const require = new Map(config.require);
  const definitions = new Map(config.hazards.map((data) => [data.id, data]));
  const enforcedHazards = getEnforcedHazards(floor);
  for (const actual of getConfiguredHazards(config)) {
    const { id } = actual;
    const enforced = enforcedHazards.get(id);
    if (!enforced) continue;
    const span = findIdSpan(config, 'hazard', id);
    if (REQUIREMENTS.indexOf(actual.required) > REQUIREMENTS.indexOf(enforced.required)) {
      require.set(id, enforced.required);
      record('require', id, span);
    }
    const floorDefinition = floor.hazards.find((data) => data.id === id);
    if (definitions.get(id) === floorDefinition) continue;
    require.set(id, require.get(id) ?? actual.required);
    definitions.set(id, combineHazards(enforced, actual));
    const calls = new Set(actual.calls.map(formatCall));
    const isNarrower =
      enforced.calls.some((call) => !calls.has(formatCall(call))) ||
      (isBuiltInHazard(enforced) && actual.signatures.length === 0) ||
      compareBySeverity(actual, enforced) > 0;
    if (isNarrower) record('hazards', id, span);
  }
  return { require, hazards: [...definitions.values()] };
}

function enforceSeverities(config: Config, floor: Config, record: OverrideRecorder): Config['severity'] {
  const severity = new Map(config.severity);
  for (const [id, level] of config.severity) {
    if (SEVERITY_LEVELS.indexOf(level) <= SEVERITY_LEVELS.indexOf(getEnforcedSeverity(floor, id))) continue;
    const floorLevel = floor.severity.get(id);
    if (floorLevel) severity.set(id, floorLevel);
    else severity.delete(id);
    record('severity', id, findIdSpan(config, 'check', id));
  }
  return severity;
}

/** Every `allowed` list applies, so a longer one permits nothing more. A conflicting required value is dropped. */
function enforceSettings(config: Config, floor: Config, record: OverrideRecorder): Config['settings'] {
  if (floor.overridable.check.includes(requiredSettingCheck.meta.id)) return config.settings;
  for (const { kind, names } of config.allowed) {
    const floorLists = floor.allowed.filter((list) => list.kind === kind);
    for (const { value, span } of names) {
      if (floorLists.some((list) => !list.names.some((name) => name.value === value))) record('allowed', value, span);
    }
  }
  return config.settings.filter(({ key, value, span }) => {
    const isConflict =
      span.file === config.file &&
      !Array.isArray(value) &&
      floor.settings.some((setting) => setting.key === key && JSON.stringify(setting.value) !== JSON.stringify(value));
    if (isConflict) record('settings', key, span);
    return !isConflict;
  });
}

/** Returns `config` with whatever `floor` enforces restored. Each entry of its own file that this replaces is recorded. */
function enforceFloor(config: Config, floor: Config): Config {
  const overrides = [...config.overrides];
  const record: OverrideRecorder = (kind, subject, span) => {
    if (span && span.file === config.file) overrides.push({ kind, subject, span, floor: floor.file?.label ?? '' });
  };
  return {
    ...config,
    ...enforceHazards(config, floor, record),
    severity: enforceSeverities(config, floor, record),
    settings: enforceSettings(config, floor, record),
    overrides: uniqueBy(overrides, ({ kind, subject, span }) => `${kind} ${subject} ${span.file.path}`),
  };
}

/** Returns the entries of both configs. Where both have a value for one id, `config`'s replaces `floor`'s. */
function inheritEntries(config: Config, floor: Config): Config {
  const concatenate = <Item>(select: (source: Config) => readonly Item[]) =>
    unique([...select(config), ...select(floor)]);
  // A config that sets a value for an id decides itself whether that id is overridable.
  const inheritOverridable = (kind: 'check' | 'hazard', isSet: (id: string) => boolean) =>
    unique([...config.overridable[kind], ...floor.overridable[kind].filter((id) => !isSet(id))]);
  const definesHazard = (id: string) => config.hazards.some((data) => data.id === id);
  const isReplaceable = floor.overridable.check.includes(requiredSettingCheck.meta.id);
  const inheritRequirements = <Entry extends { span: Span }>(select: (source: Config) => Entry[], key: keyof Entry) =>
    concatenate(select).filter(
      (entry) =>
        !isReplaceable || select(config).includes(entry) || !select(config).some((own) => own[key] === entry[key]),
    );
  // `require` takes precedence over a definition's `required`, so an explicit one of `config` is restated.
  const restated = config.hazards.flatMap(({ id, required }) => (required ? [[id, required] as const] : []));
  return {
    file: config.file,
    extends: concatenate((source) => source.extends),
    floors: unique([...config.floors, floor, ...floor.floors]),
    overrides: concatenate(({ overrides }) => overrides),
    overridable: {
      check: inheritOverridable('check', (id) => config.severity.has(id)),
      hazard: inheritOverridable('hazard', (id) => config.require.has(id) || definesHazard(id)),
    },
    require: new Map([...floor.require, ...restated, ...config.require]),
    hazards: [...floor.hazards.filter(({ id }) => !definesHazard(id)), ...config.hazards],
    severity: new Map([...floor.severity, ...config.severity]),
    expect: concatenate(({ expect }) => expect),
    ignore: concatenate(({ ignore }) => ignore),
    settings: inheritRequirements(({ settings }) => settings, 'key'),
    allowed: inheritRequirements(({ allowed }) => allowed, 'kind'),
    referencedIds: {
      check: concatenate(({ referencedIds }) => referencedIds.check),
      hazard: concatenate(({ referencedIds }) => referencedIds.hazard),
    },
  };
}

/** Merges `floors` into `config`, which can tighten them and cannot loosen them. */
export function extendConfig(config: Config, floors: readonly Config[]): Config {
  if (floors.length === 0) return config;
  const merged = floors.reduce(inheritEntries, config);
  return merged.floors.reduce(enforceFloor, merged);
}
