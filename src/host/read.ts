import { posix } from 'node:path';
import { formatPathLabel, type ProjectEnvironment } from '../engine/environment.ts';
import type { SourceFile } from '../syntax/span.ts';
import { memoize } from '../util/cache.ts';
import { AuditError, ignoreErrors } from '../util/error.ts';
import { enforceLimit, type Limit } from '../util/limits.ts';
import { getPathWithin } from '../util/paths.ts';
import type { Host } from './host.ts';

export interface ReadOptions {
  /** Distinguishes the expected file from an unrelated symlink target. By default, their base names must be equal. */
  isExpectedContent?: (file: SourceFile) => boolean;
  limit?: Limit;
}

const UNRELATED_SYMLINK_PLACEHOLDER = '(a symlink to an unrelated file, which is not shown)';

const NOT_A_FILE_MESSAGES = {
  folder: 'it is a directory',
  dangling: 'it is a symlink to a file that does not exist',
  other: 'it is a pipe, socket or device',
};

const READ_ERROR_MESSAGES: Record<string, string> = {
  EACCES: 'permission denied',
  EPERM: 'permission denied',
  EISDIR: NOT_A_FILE_MESSAGES.folder,
  ELOOP: 'its symlinks form a loop',
  ENAMETOOLONG: 'its name is too long',
};

/** Runs `operation`, and converts a host error into an `AuditError` that names `label`. */
export function wrapReadError<Value>(label: string, operation: () => Value): Value {
  try {
    return operation();
  } catch (error) {
    const { code } = error as { code?: string };
    if (!code) throw error;
    throw new AuditError(`cannot read ${label}: ${READ_ERROR_MESSAGES[code] ?? code}`);
  }
}

/** Reads the file at `path`. Returns undefined if it does not exist, and throws on any other failure. */
export function readSourceFile(
  host: Host,
  environment: ProjectEnvironment,
  path: string,
  options: ReadOptions = {},
): SourceFile | undefined {
  const label = formatPathLabel(environment, path);
  const text = wrapReadError(label, () => {
    const stats = host.stat(path);
    if (!stats) return undefined;
    if (stats.kind !== 'file') throw new AuditError(`cannot read ${label}: ${NOT_A_FILE_MESSAGES[stats.kind]}`);
    enforceLimit(options.limit ?? 'fileSize', stats.size, label);
    // Devices and files under /proc report a size of 0, and reading some of them blocks forever.
    return stats.size === 0 ? '' : host.readText(path);
  });
  if (text === undefined) return undefined;
  const { isExpectedContent = () => hasSameRealName(environment, path) } = options;
  const file = { path, label, text };
  return isExpectedContent(file) || !isLinkInProject(environment, path)
    ? file
    : { ...file, text: UNRELATED_SYMLINK_PLACEHOLDER };
}

/** Whether `path` has the same base name after its symlinks are resolved. */
export const hasSameRealName = (environment: ProjectEnvironment, path: string): boolean =>
  posix.basename(environment.realPath(path)) === posix.basename(path);

function isLinkInProject(environment: ProjectEnvironment, path: string): boolean {
  const relativePath = getPathWithin(environment.root, path);
  return (
    relativePath !== undefined &&
    environment.realPath(path) !== posix.join(environment.realPath(environment.root), relativePath)
  );
}

export function createRealPathResolver(host: Host): ProjectEnvironment['realPath'] {
  const resolveExisting = memoize((path: string) => ignoreErrors(() => host.stat(path) && host.realPath(path)));
  // Resolves from the root, so that all paths below one missing directory share one host call.
  return memoize((path: string) => {
    let resolvedPath = '';
    for (let start = 0; start < path.length; ) {
      const slashOffset = path.indexOf('/', start + 1);
      const end = slashOffset < 0 ? path.length : slashOffset;
      const next = resolveExisting(resolvedPath + path.slice(start, end));
      if (next === undefined) return resolvedPath + path.slice(start);
      resolvedPath = next === '/' ? '' : next;
      start = end;
    }
    return resolvedPath || '/';
  });
}
