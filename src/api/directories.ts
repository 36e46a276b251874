import type { Host } from '../host/host.ts';
import type { DirectoryResults } from '../report/json/directory-types.ts';
import { redactAuditError } from './errors.ts';

/** Returns the result of `operation` for `dir`, or an `error` entry if it throws an `AuditError`. */
export function runInDirectory<Result extends object>(
  dir: string,
  operation: (dir: string) => Result,
  host?: Host,
): DirectoryResults<Result>['projects'][number] {
  try {
    return { dir, ...operation(dir) };
  } catch (error) {
    return { dir, error: redactAuditError(error, host) };
  }
}

/** Runs `operation` on each of `dirs`. One that cannot be processed gets an `error` entry, and the others continue. */
export function mapDirectories<Result extends object>(
  dirs: readonly string[],
  operation: (dir: string) => Result,
  host?: Host,
): DirectoryResults<Result> {
  return { schemaVersion: 1, projects: dirs.map((dir) => runInDirectory(dir, operation, host)) };
}
