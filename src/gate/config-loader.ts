import { posix } from 'node:path';
import { parseConfig } from '../config/config.ts';
import { createConfigError, isLikelyConfigFile } from '../config/parse.ts';
import type { Config } from '../config/types.ts';
import { type ProjectEnvironment, toAbsolutePath } from '../engine/environment.ts';
import type { Host } from '../host/host.ts';
import type { SourceFile, Span } from '../syntax/span.ts';
import { AuditError } from '../util/error.ts';
import { enforceLimit } from '../util/limits.ts';
import { extendConfig } from './floor.ts';

/** Creates the functions that resolve `extends`. `readFile` takes an absolute path, and is called once for each file. */
export function createFloorLoader(
  host: Host,
  environment: ProjectEnvironment,
  readFile: (path: string) => SourceFile | undefined,
) {
  const floorsByRealPath = new Map<string, Config>();

  /** `chain` holds the files that extend `rawPath`, and `span` is the entry that names it. */
  function loadFloor(rawPath: string, cwd: string, chain: readonly SourceFile[], span?: Span): Config {
    const createError = (message: string) => (span ? createConfigError(span, message) : new AuditError(message));
    if (/^[a-z][a-z+]+:\/\//i.test(rawPath))
      throw createError(`\`extends\` takes a file, not the URL ${rawPath}. Download or check it out first.`);
    const path = toAbsolutePath({ ...host, cwd }, rawPath);
    const realPath = environment.realPath(path);
    const cycleIndex = chain.findIndex((file) => environment.realPath(file.path) === realPath);
    if (cycleIndex >= 0) {
      const labels = chain.slice(cycleIndex).map(({ label }) => label);
      throw createError(`\`extends\` forms a cycle: ${[...labels, labels[0]].join(' → ')}.`);
    }
    const cached = floorsByRealPath.get(realPath);
    if (cached) return cached;
    enforceLimit('nesting', chain.length, `\`extends\` in ${chain[0]?.label}`);
    const file = readFile(path);
    if (!file) throw createError(`the extended config ${rawPath} does not exist`);
    // A repository can name any file here, and a parse error would quote it. An empty file is a failed download.
    if (!file.text.trim() || (span && !isLikelyConfigFile(file)))
      throw createError(`the extended file ${rawPath} is not a perm-audit config`);
    const floor = resolveExtends(parseConfig(file), chain);
    floorsByRealPath.set(realPath, floor);
    return floor;
  }

  function resolveExtends(config: Config, chain: readonly SourceFile[] = []): Config {
    const floors = config.extends.map(({ value, span }) =>
      loadFloor(value, posix.dirname(environment.realPath(span.file.path)), [...chain, span.file], span),
    );
    return extendConfig(config, floors);
  }

  return {
    /** Merges the files that `config` names in `extends`, relative to its own directory. */
    resolveExtends,
    /** Loads the files of the `extends` option, relative to the working directory. */
    loadFloors: (rawPaths: readonly string[] = []): Config[] =>
      rawPaths.map((rawPath) => loadFloor(rawPath, host.cwd, [])),
  };
}
