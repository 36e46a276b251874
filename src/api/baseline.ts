import { posix } from 'node:path';
import { runChecks } from '../checks/run-checks.ts';
import { type BaselineFile, type BaselineItem, getDirectoryKey, parseBaselineFile } from '../config/baseline.ts';
import { readConfigFile } from '../config/parse.ts';
import { BASELINE_FILE } from '../config/types.ts';
import { toAbsolutePath } from '../engine/environment.ts';
import { SOURCES } from '../engine/rule.ts';
import { createBaselineItems, getSalt } from '../gate/baseline.ts';
import { collectBaselineItems, mergeBaselineItems } from '../gate/baseline-update.ts';
import type { Host } from '../host/host.ts';
import { createNodeHost } from '../host/node-host.ts';
import { writeSourceFile } from '../host/write.ts';
import { renderJson } from '../report/json/render.ts';
import type { SourceFile } from '../syntax/span.ts';
import { lazy } from '../util/cache.ts';
import { unique } from '../util/collections.ts';
import { AuditError } from '../util/error.ts';
import { getPathWithin } from '../util/paths.ts';
import { detectEnvironment } from '../workspace/environment.ts';
import { createCredentialHasher, createSalt } from './credentials.ts';
import { evaluateFailureGate } from './gate.ts';
import { type Options, openProject } from './project.ts';

function parsePreviousBaseline(file: SourceFile | undefined): BaselineFile {
  try {
    return file?.text.trim() ? parseBaselineFile(file) : { items: [] };
  } catch (error) {
    if (!(error instanceof AuditError)) throw error;
    throw new AuditError(`cannot write ${file?.label}: it is neither empty nor a valid baseline. ${error.message}`);
  }
}

function auditBaselineItems(options: Options, getBaselineSalt: () => string): BaselineItem[] {
  const project = openProject(options);
  const hash = createCredentialHasher(project.redactor);
  const { activeProblems, enforced } = evaluateFailureGate(project, runChecks(project));
  return createBaselineItems(
    activeProblems.map((problem) => ({ ...problem, items: problem.items.filter((item) => !enforced.has(item)) })),
    project.redactor.redact,
    (text) => hash(text, getBaselineSalt()),
  );
}

/** Returns the directory that the items without a `dir` were recorded for, in the baseline at `path`. */
function findDefaultDirectory(host: Host, path: string, { root }: BaselineFile, directories: string[]): string {
  if (root !== undefined) return posix.join(path, '..', root);
  const parent = [...directories.toReversed(), host.cwd].find(
    (directory) => getPathWithin(directory, path) !== undefined,
  );
  return parent ?? (directories.length === 1 ? (directories[0] as string) : host.cwd);
}

/**
 * Records every occurrence that no ignore entry covers and no floor enforces, so that only new or worse ones fail the gate. `sources`
 * defaults to the project source, because the file is committed. Items of other directories and sources are kept.
 */
export function updateBaseline(dirs: readonly string[], options: Options & { baseline?: string }) {
  const { host = createNodeHost(), baseline: file = BASELINE_FILE } = options;
  const sources = SOURCES.filter((source) => (options.sources ?? ['project']).includes(source));
  const directories = unique(
    (dirs.length > 0 ? dirs : ['.']).map((dir) => detectEnvironment(host, { ...options, dir }).cwd),
  ).sort();
  const path = toAbsolutePath(host, file);
  // A symlink in `path` must not leave the audited directory that contains it.
  const parent = directories.find((directory) => getPathWithin(directory, path) !== undefined);
  const environment = detectEnvironment(host, { ...options, dir: parent });
  const previousFile = readConfigFile(host, environment, file);
  const previous = parsePreviousBaseline(previousFile);

  // Reusing the salt keeps the digest of an unchanged credential unchanged.
  const getBaselineSalt = lazy(() => previous.items.map(getSalt).find(Boolean) ?? createSalt());
  const auditDirectory = (dir: string) =>
    collectBaselineItems(sources, (subset) =>
      auditBaselineItems({ ...options, host, dir, sources: subset }, getBaselineSalt),
    );
  const { items, keptCount, hasDirectoryKeys } = mergeBaselineItems(previous.items, {
    recorded: new Map(directories.map((dir) => [getDirectoryKey(host, dir), auditDirectory(dir)])),
    sources,
    defaultKey: getDirectoryKey(host, findDefaultDirectory(host, path, previous, directories)),
    isMultiDirectory: dirs.length > 1,
  });
  const root = hasDirectoryKeys || parent ? undefined : posix.relative(posix.dirname(path), directories[0] as string);
  writeSourceFile(host, environment, {
    path,
    before: previousFile?.text,
    after: renderJson({ version: 1, root, items }),
  });
  return { file, items: items.length - keptCount, keptItems: keptCount, sources };
}
