import type { ProjectEnvironment } from '../engine/environment.ts';
import { MODES } from '../engine/modes.ts';
import type { Host } from '../host/host.ts';
import { formatNameHint } from '../messages/name-hint.ts';
import type { Call } from '../syntax/call.ts';
import { parseCallArgument } from '../syntax/call-input.ts';
import { getProperty, getStrings } from '../syntax/document.ts';
import { enforceRuleLength } from '../syntax/rule.ts';
import type { SourceFile, Span } from '../syntax/span.ts';
import { lazy } from '../util/cache.ts';
import { groupBy } from '../util/collections.ts';
import { AuditError } from '../util/error.ts';
import { formatInlineCode } from '../util/text.ts';
import { createConfigError, parseConfigFile, readConfigFile } from './parse.ts';
import { parseRequiredSettings } from './required-settings.ts';
import { createConfigSchema } from './schema.ts';
import { ALLOWED_KINDS, CONFIG_FILE, type Config, createEmptyConfig } from './types.ts';

const getConfigSchema = lazy(() => createConfigSchema().schema);

function parseConfigCall(span: Span, text: string): Call {
  try {
    return parseCallArgument(text);
  } catch (error) {
    throw error instanceof AuditError ? createConfigError(span, error.message) : error;
  }
}

export function parseConfig(file: SourceFile): Config {
  const { value, tree, getSpan } = parseConfigFile(file, getConfigSchema());
  const { require = {}, hazards = [], severity = {}, expect = [], ignore = [] } = value;
  // Reads the keys from `tree`, because valibot omits keys such as `__proto__`.
  const getKeyIds = (key: 'require' | 'severity') =>
    [...(tree.members?.get(key)?.members?.keys() ?? [])].map((id) => ({ value: id, span: getSpan(key, id) }));
  const getIgnoreIds = (key: 'check' | 'hazard') =>
    ignore.flatMap(({ [key]: id }, index) =>
      id === undefined ? [] : { value: id, span: getSpan('ignore', index, key) },
    );
  const hazardIds = hazards.map(({ id }, index) => ({ value: id, span: getSpan('hazards', index, 'id') }));
  for (const [, duplicate] of groupBy(hazardIds, (id) => id.value).values()) {
    if (duplicate)
      throw createConfigError(duplicate.span, `the hazard ${formatInlineCode(duplicate.value)} is defined twice.`);
  }
  for (const { rules: { deny = [], ask = [] } = {} } of hazards) {
    for (const rule of [...deny, ...ask]) enforceRuleLength(rule, file);
  }
  for (const key of ['allowed', 'overridable']) {
    // `v.strictObject` accepts an empty array, which would read as no restriction.
    if (getProperty(tree, key)?.items) throw createConfigError(getSpan(key), `\`${key}\` must be an object.`);
  }
  const getOverridableIds = (key: 'checks' | 'hazards') => getStrings(getProperty(tree, 'overridable', key));
  return {
    file,
    extends: getStrings(getProperty(tree, 'extends')),
    overridable: { check: value.overridable?.checks ?? [], hazard: value.overridable?.hazards ?? [] },
    floors: [],
    overrides: [],
    settings: parseRequiredSettings(getProperty(tree, 'settings')),
    allowed: ALLOWED_KINDS.flatMap((kind) => {
      const node = getProperty(tree, 'allowed', kind);
      return node ? { kind, names: getStrings(node), span: node.keySpan } : [];
    }),
    require: new Map(Object.entries(require)),
    hazards,
    severity: new Map(Object.entries(severity)),
    expect: expect.map(({ agent, call, verdict, mode, reason }, index) => {
      const span = getSpan('expect', index, 'call');
      return {
        agent,
        call: parseConfigCall(span, call),
        verdicts: [verdict].flat(),
        modes: [mode ?? MODES].flat(),
        reason,
        span,
      };
    }),
    ignore: ignore.map((entry, index) => ({ ...entry, span: getSpan('ignore', index, 'check') })),
    referencedIds: {
      check: [...getKeyIds('severity'), ...getIgnoreIds('check'), ...getOverridableIds('checks')],
      hazard: [...getKeyIds('require'), ...hazardIds, ...getIgnoreIds('hazard'), ...getOverridableIds('hazards')],
    },
  };
}

export const getConfigPath = (environment: ProjectEnvironment, rawPath?: string): string =>
  rawPath ?? `${environment.cwd}/${CONFIG_FILE}`;

/** Loads the config at `rawPath`, which must exist. Without `rawPath`, it loads the audited directory's, if any. */
export function loadConfig(host: Host, environment: ProjectEnvironment, rawPath?: string): Config {
  const file = readConfigFile(host, environment, getConfigPath(environment, rawPath));
  if (!file && rawPath) throw new AuditError(`the config file ${rawPath} does not exist`);
  return file ? parseConfig(file) : createEmptyConfig();
}

function rejectUnknownIds({ referencedIds }: Config, kind: 'check' | 'hazard', knownIds: readonly string[]): void {
  for (const { value, span } of referencedIds[kind]) {
    if (!knownIds.includes(value))
      throw createConfigError(span, `unknown ${kind} ${formatInlineCode(value)}. ${formatNameHint(value, knownIds)}`);
  }
}

/** Throws at the first id in `config` that is in neither `checkIds` nor `hazardIds`. */
export function validateConfigIds(config: Config, checkIds: readonly string[], hazardIds: readonly string[]): void {
  rejectUnknownIds(config, 'check', checkIds);
  rejectUnknownIds(config, 'hazard', hazardIds);
}
