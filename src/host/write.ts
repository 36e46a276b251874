import { formatPathLabel, type ProjectEnvironment, toAbsolutePath } from '../engine/environment.ts';
import { AuditError } from '../util/error.ts';
import { getPathWithin } from '../util/paths.ts';
import { formatList } from '../util/text.ts';
import type { Host } from './host.ts';
import { createRealPathResolver } from './read.ts';

export interface FileChange {
  path: string;
  /** The text as it was read; undefined for a file that did not exist. */
  before: string | undefined;
  after: string;
}

const WRITE_ERROR_MESSAGES: Record<string, string> = {
  EACCES: 'permission denied',
  EPERM: 'permission denied',
  EROFS: 'the file system is read-only',
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  ELOOP: 'its symlinks form a loop',
  ENOTDIR: 'a parent path is not a directory',
  EEXIST: 'a file exists at the path of its directory',
  ENOENT: 'its directory is a dangling symlink',
};

const SYMLINK_ESCAPE_MESSAGE = 'a symlink leads out of the project';
const NOT_A_FILE_MESSAGE = 'it is not a regular file';

/** Whether a symlink takes `path` out of the first of `directories` that contains it, or into `.git`. */
function escapesViaSymlink(
  realPath: ProjectEnvironment['realPath'],
  directories: readonly string[],
  path: string,
): boolean {
  const directory = directories.find((parent) => getPathWithin(parent, path) !== undefined);
  if (directory === undefined) return false;
  const relativeTarget = getPathWithin(realPath(directory), realPath(path));
  return (
    relativeTarget === undefined ||
    (relativeTarget !== getPathWithin(directory, path) && relativeTarget.split('/').includes('.git'))
  );
}

function findChangeError(
  host: Host,
  environment: ProjectEnvironment,
  { path, before }: FileChange,
): string | undefined {
  const isUserConfig = getPathWithin(environment.configDir, path) !== undefined;
  if (!isUserConfig && escapesViaSymlink(environment.realPath, [environment.cwd, environment.root], path))
    return SYMLINK_ESCAPE_MESSAGE;
  const stats = host.stat(path);
  if (stats && stats.kind !== 'file') return NOT_A_FILE_MESSAGE;
  if ((stats && host.readText(path)) !== before) return 'it has changed since it was read; run the command again';
  return before?.includes('\uFFFD') ? 'it is not valid UTF-8, so writing would damage it' : undefined;
}

/** One file to replace or create. `findError` returns the reason why it must not be written. */
interface PendingWrite {
  label: string;
  path: string;
  findError(): string | undefined;
}

/** Returns the result of `operation`, or the cause of the host error that it throws. */
function catchHostError(operation: () => string | undefined): string | undefined {
  try {
    return operation();
  } catch (error) {
    const { code } = error as { code?: string };
    if (!code) throw error;
    return WRITE_ERROR_MESSAGES[code] ?? code;
  }
}

function checkWrites(host: Host, writes: readonly PendingWrite[]): void {
  for (const { label, path, findError } of writes) {
    const cause = catchHostError(() => findError() ?? void host.checkWritable?.(path));
    if (cause) throw new AuditError(`cannot write ${label}: ${cause}`);
  }
}

/** Checks every file before it writes any. An error after the first write names the files that changed. */
function applyWrites(host: Host, writes: readonly (PendingWrite & { text: string })[]): void {
  checkWrites(host, writes);
  for (const [index, { label, path, text }] of writes.entries()) {
    const cause = catchHostError(() => void host.writeText(path, text));
    if (!cause) continue;
    const changed = writes.slice(0, index).map((write) => write.label);
    const suffix = index > 0 ? `. Already changed: ${formatList(changed, { maxCount: index })}` : '';
    throw new AuditError(`cannot write ${label}: ${cause}${suffix}`);
  }
}

/** Applies `changes`, or throws before the first write if any file cannot be written. */
export function writeSourceFiles(host: Host, environment: ProjectEnvironment, changes: readonly FileChange[]): void {
  const writes = changes
    .filter(({ before, after }) => after !== before)
    .map((change) => ({
      label: formatPathLabel(environment, change.path),
      path: change.path,
      text: change.after,
      findError: () => findChangeError(host, environment, change),
    }));
  applyWrites(host, writes);
}

/** Applies `change`, or throws and leaves the file unchanged. */
export const writeSourceFile = (host: Host, environment: ProjectEnvironment, change: FileChange): void =>
  writeSourceFiles(host, environment, [change]);

/** The constraints on report paths. */
export interface OutputRules {
  /** The audited directories, as the user wrote them. */
  audited?: readonly string[];
  /** Whether an existing file's text is an earlier report, which may be replaced. */
  isReport(text: string): boolean;
}

function planOutput(host: Host, file: string, { audited = [], isReport }: OutputRules): PendingWrite {
  const path = toAbsolutePath(host, file);
  const directories = [...audited.map((dir) => toAbsolutePath(host, dir)), host.cwd];
  const findError = () => {
    if (escapesViaSymlink(createRealPathResolver(host), directories, path)) return SYMLINK_ESCAPE_MESSAGE;
    const stats = host.stat(path);
    if (stats && stats.kind !== 'file') return NOT_A_FILE_MESSAGE;
    const text = stats?.size ? host.readText(path) : '';
    if (text.trim() === '' || isReport(text)) return undefined;
    return 'it is neither empty nor a perm-audit report. Choose another path, or delete the file first';
  };
  return { label: file, path, findError };
}

/** Throws if a report cannot be written to any of `files`, which are as the user wrote them. */
export function checkOutputs(host: Host, files: readonly string[], rules: OutputRules): void {
  checkWrites(
    host,
    files.map((file) => planOutput(host, file, rules)),
  );
}

/** Writes each report, or throws before the first write if any file cannot be written. */
export function writeOutputs(host: Host, outputs: readonly { file: string; text: string }[], rules: OutputRules): void {
  applyWrites(
    host,
    outputs.map(({ file, text }) => ({ ...planOutput(host, file, rules), text })),
  );
}
