import { posix } from 'node:path';
import * as v from 'valibot';
import type { ProjectEnvironment } from '../engine/environment.ts';
import { SOURCES, type Source } from '../engine/rule.ts';
import { VERDICTS } from '../engine/verdict.ts';
import type { Host } from '../host/host.ts';
import type { SourceFile } from '../syntax/span.ts';
import { lazy } from '../util/cache.ts';
import { AuditError } from '../util/error.ts';
import { createVersionSchema, parseConfigFile, readConfigFile } from './parse.ts';
import { SEVERITIES } from './severity.ts';
import type { Baseline, BaselineEntry } from './types.ts';

export interface BaselineItem extends BaselineEntry {
  /** The key of its directory, in a baseline of several directories. */
  dir?: string;
  /** The personal sources that produce it. It applies only to an audit that reads them. */
  sources?: Source[];
  fingerprint: string;
}

export interface BaselineFile {
  /** The single audited directory, relative to the baseline's, unless the baseline is inside it. */
  root?: string;
  items: BaselineItem[];
}

/** By `getScopeKey`. */
type BaselinesByDirectory = Map<string, Baseline>;

const getScopeKey = (dir: string | undefined, sources: readonly Source[]): string =>
  JSON.stringify([dir, SOURCES.filter((source) => source !== 'project' && sources.includes(source))]);

const getBaselineSchema = lazy(() =>
  v.strictObject({
    version: createVersionSchema(),
    root: v.optional(v.string()),
    items: v.array(
      v.strictObject({
        dir: v.optional(v.string()),
        sources: v.optional(v.array(v.picklist(SOURCES))),
        fingerprint: v.string(),
        severity: v.picklist(SEVERITIES),
        verdict: v.optional(v.picklist(VERDICTS)),
        bypassOnly: v.optional(v.boolean()),
        count: v.optional(v.number()),
        extent: v.optional(v.array(v.string())),
        digests: v.optional(v.array(v.string())),
      }),
    ),
  }),
);

/** Returns the `dir` value of `directory` in a baseline of several directories. */
export const getDirectoryKey = (host: Host, directory: string): string => posix.relative(host.cwd, directory) || '.';

export const parseBaselineFile = (file: SourceFile): BaselineFile => parseConfigFile(file, getBaselineSchema()).value;

export function parseBaselines(file: SourceFile): BaselinesByDirectory {
  const { value, getSpan } = parseConfigFile(file, getBaselineSchema());
  const baselines: BaselinesByDirectory = new Map();
  for (const [index, { dir, sources = [], fingerprint, ...entry }] of value.items.entries()) {
    const record = { value: entry, span: getSpan('items', index, 'fingerprint') };
    const key = getScopeKey(dir, sources);
    baselines.set(key, (baselines.get(key) ?? new Map()).set(fingerprint, record));
  }
  return baselines;
}

/** Loads the baseline at `rawPath`, which must exist. */
export function loadBaselines(host: Host, environment: ProjectEnvironment, rawPath: string): BaselinesByDirectory {
  const file = readConfigFile(host, environment, rawPath);
  if (file) return parseBaselines(file);
  throw new AuditError(`the baseline ${rawPath} does not exist. Write it with --update-baseline.`);
}

/** Selects the items of directory `key` that apply to `sources`. Unless `isPortfolio`, it falls back to those without `dir`. */
export function selectBaseline(
  baselines: BaselinesByDirectory,
  key: string,
  isPortfolio: boolean,
  sources: readonly Source[] = SOURCES,
): Baseline {
  // A superset follows its subsets, so that its item replaces theirs.
  const subsets: Source[][] = [[]];
  for (const source of sources) if (source !== 'project') subsets.push(...subsets.map((subset) => [...subset, source]));
  const selectItems = (dir?: string) =>
    subsets.flatMap((subset) => [...(baselines.get(getScopeKey(dir, subset)) ?? [])]);
  const items = selectItems(key);
  return new Map(items.length > 0 || isPortfolio ? items : selectItems());
}
