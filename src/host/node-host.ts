import fs from 'node:fs';
import { posix } from 'node:path';
import { type Platform, toAbsolutePath } from '../engine/environment.ts';
import { omitRepositoryVariables } from './git-environment.ts';
import type { DirectoryEntry, Host } from './host.ts';

const MISSING_PATH_CODES = new Set(['ENOENT', 'ENOTDIR']);
/** The directory is read-only, the owner cannot be set, or the file is a mount point. */
const NOT_REPLACEABLE_CODES = new Set(['EACCES', 'EPERM', 'EROFS', 'EINVAL', 'ENOTSUP', 'ENOSYS', 'EBUSY']);
const CHUNK_BYTES = 1024 * 1024;
const MAX_GIT_OUTPUT_BYTES = 256 * 1024 * 1024;
/** Without these, git may fetch missing objects through a helper that the audited repository names. */
const OFFLINE_GIT_ENV = {
  GIT_NO_LAZY_FETCH: '1',
  GIT_ALLOW_PROTOCOL: '',
  GIT_OPTIONAL_LOCKS: '0',
  GIT_TERMINAL_PROMPT: '0',
  LC_ALL: 'C',
};

/** Returns the host of the real file system and process. */
export function createNodeHost(): Host {
  const platform: Platform = process.platform === 'win32' || process.platform === 'darwin' ? process.platform : 'linux';
  const toPortablePath = (path: string) => toAbsolutePath({ platform, cwd: '/', home: '/' }, path);
  const toNativePath = (path: string) => (platform === 'win32' ? path.replace(/^\/([a-z])(?:\/|$)/, '$1:/') : path);
  const home = (platform === 'win32' ? process.env.USERPROFILE : process.env.HOME) || getAccountHome();
  return {
    platform,
    cwd: toPortablePath(process.cwd()),
    home: toPortablePath(home),
    env: process.env,
    stat: (path) => ignoreMissingPath(() => statPath(toNativePath(path))),
    list: (directory) => ignoreMissingPath(() => listDirectory(toNativePath(directory))),
    readText: (path) => fs.readFileSync(toNativePath(path), 'utf8'),
    readChunks: (path) => readChunks(toNativePath(path)),
    realPath: (path) => ignoreMissingPath(() => toPortablePath(fs.realpathSync.native(toNativePath(path)))),
    checkWritable: (path) => checkWritable(toNativePath(path)),
    writeText: (path, text) => writeText(toNativePath(path), text),
    git: (directory, args, input) => spawnGit(toNativePath(directory), args, input),
  };
}

const getAccountHome = () => process.getBuiltinModule('node:os').homedir();

function ignoreMissingPath<Value>(operation: () => Value): Value | undefined {
  try {
    return operation();
  } catch (error) {
    if (MISSING_PATH_CODES.has((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}

const getEntryKind = (entry: fs.Stats | fs.Dirent) =>
  entry.isFile() ? 'file' : entry.isDirectory() ? 'folder' : 'other';

function statPath(path: string): ReturnType<Host['stat']> {
  const linkStats = fs.lstatSync(path, { throwIfNoEntry: false });
  if (!linkStats) return undefined;
  const target = linkStats.isSymbolicLink() ? ignoreMissingPath(() => fs.statSync(path)) : linkStats;
  if (!target) return { kind: 'dangling', size: 0 };
  const isExecutable = process.platform === 'win32' ? undefined : (target.mode & 0o111) !== 0;
  return { kind: getEntryKind(target), size: target.size, isExecutable };
}

function listDirectory(directory: string): DirectoryEntry[] | undefined {
  // Most searched directories do not exist, and an exception costs more than this call.
  if (!fs.statSync(directory, { throwIfNoEntry: false })) return undefined;
  return fs
    .readdirSync(directory, { withFileTypes: true })
    .map((entry) => ({ name: entry.name, kind: entry.isSymbolicLink() ? 'link' : getEntryKind(entry) }));
}

function* readChunks(path: string): Generator<Uint8Array> {
  const descriptor = fs.openSync(path, 'r');
  try {
    while (true) {
      const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
      const length = fs.readSync(descriptor, buffer);
      if (length === 0) return;
      yield buffer.subarray(0, length);
    }
  } finally {
    fs.closeSync(descriptor);
  }
}

/** A missing file needs write permission on its nearest existing ancestor, which must be a directory. */
function checkWritable(path: string, isAncestor = false): void {
  const parent = posix.dirname(path);
  if (parent !== path && !fs.lstatSync(path, { throwIfNoEntry: false })) checkWritable(parent, true);
  else fs.accessSync(isAncestor ? `${path}/` : path, fs.constants.W_OK);
}

/** Renames a temporary file over `path`, with the owner and mode of `original`. */
function writeAtomically(path: string, text: string, original?: fs.Stats): void {
  const temporaryPath = `${path}.${process.pid}-${Date.now()}.tmp`;
  try {
    fs.writeFileSync(temporaryPath, text, { flag: 'wx', flush: true, mode: original?.mode });
    if (original) {
      // chown clears the setuid and setgid bits, so it precedes chmod.
      fs.chownSync(temporaryPath, original.uid, original.gid);
      fs.chmodSync(temporaryPath, original.mode);
    }
    fs.renameSync(temporaryPath, path);
  } finally {
    fs.rmSync(temporaryPath, { force: true });
  }
}

/** Keeps the inode. It truncates last, so that after a failure the old bytes fit in the blocks that they had. */
function writeInPlace(path: string, text: string): void {
  const overwriteFile = (bytes: Buffer) => {
    fs.writeFileSync(path, bytes, { flag: 'r+', flush: true });
    fs.truncateSync(path, bytes.length);
  };
  const originalBytes = fs.readFileSync(path);
  try {
    overwriteFile(Buffer.from(text));
  } catch (error) {
    overwriteFile(originalBytes);
    throw error;
  }
}

/** Writes through a symlink, and atomically unless a rename would lose the file's owner or hard links. */
function writeText(path: string, text: string): void {
  const target = ignoreMissingPath(() => fs.realpathSync(path)) ?? path;
  const original = fs.statSync(target, { throwIfNoEntry: false });
  if (original) fs.accessSync(target, fs.constants.W_OK);
  else fs.mkdirSync(posix.dirname(target), { recursive: true });
  try {
    if (!original || original.nlink === 1) {
      writeAtomically(target, text, original);
      return;
    }
  } catch (error) {
    if (!original || !NOT_REPLACEABLE_CODES.has((error as NodeJS.ErrnoException).code ?? '')) throw error;
  }
  writeInPlace(target, text);
}

function spawnGit(cwd: string, args: string[], input?: string): ReturnType<Host['git']> {
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  const env = { ...omitRepositoryVariables(process.env), ...OFFLINE_GIT_ENV };
  const { status, stdout, stderr, error } = spawnSync('git', args, {
    cwd,
    env,
    input,
    maxBuffer: MAX_GIT_OUTPUT_BYTES,
  });
  if (error && status === null) throw error;
  return { ok: status === 0, stdout, stderr: String(stderr) };
}
