import { lazy } from '../util/cache.ts';
import { AuditError } from '../util/error.ts';
import { formatInlineCode } from '../util/text.ts';
import type { Host } from './host.ts';

/** A file, symlink, directory or submodule in a commit. Its content is loaded on demand. */
export type GitObject = GitBlob | GitTree | { kind: 'submodule'; commit: string };

export interface GitBlob {
  kind: 'file' | 'link';
  size: number;
  isExecutable: boolean;
  readText(): string;
}

export interface GitTree {
  kind: 'folder';
  getChildren(): Map<string, GitObject>;
}

interface TreeEntry {
  mode: string;
  id: string;
  size: number;
  path: string;
}

/** Nearly every file in these directories is read, so one process lists them recursively. */
const RECURSIVELY_LISTED_DIRECTORY = /^(\.claude|skills)$/;
const BRANCH_REF = /^refs\/(?:heads|remotes)\//;
export const SUBMODULE_MODE = '160000';
const PREFETCHED_FILE = /\.(md|json)$/;
const MAX_PREFETCH_BYTES = 16 * 1024 * 1024;

/** Runs a plumbing command, which starts no filter or hook. It disables the file system monitor, which could start. */
function runGit(host: Host, directory: string, args: string[], input?: string) {
  try {
    const { ok, stdout, stderr } = host.git(directory, ['-c', 'core.fsmonitor=false', ...args], input);
    return { ok, stderr, bytes: Buffer.from(stdout.buffer, stdout.byteOffset, stdout.length) };
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new AuditError(
      `perm-audit needs git, ${code === 'ENOENT' ? 'which is not on the PATH' : `which failed: ${message}`}.`,
    );
  }
}

const summarizeError = (stderr: string) => stderr.split('\n', 1).join('').replace('fatal: ', '');

const createMissingObjectError = (description: string) =>
  new AuditError(`${description} is not in this partial clone, and diff never fetches. Clone without --filter.`);

function resolveCommit(host: Host, directory: string, ref: string): string {
  const result = runGit(host, directory, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`]);
  const commit = result.bytes.toString().trim();
  if (result.ok && /^[\da-f]+$/.test(commit)) return commit;
  const shallow = runGit(host, directory, ['rev-parse', '--is-shallow-repository']);
  if (!shallow.ok) throw new AuditError(`diff needs a git repository, and git says: ${summarizeError(shallow.stderr)}`);
  throw new AuditError(
    shallow.bytes.includes('true')
      ? `${formatInlineCode(ref)} is not in this shallow clone. Run \`git fetch --unshallow\`, or check out with \`fetch-depth: 0\`.`
      : `${formatInlineCode(ref)} is not a revision of this repository. Name a branch, tag or commit, and \`git fetch\` it if it is remote.`,
  );
}

/**
 * Returns the commit to compare the work tree with. For a branch that is its merge base with the work tree, so that
 * the branch's later commits do not appear reverted. Without a merge base, as in a shallow clone, it is the tip.
 */
export function resolveBaseCommit(host: Host, directory: string, ref: string): string {
  const commit = resolveCommit(host, directory, ref);
  const readLine = (...args: string[]) => runGit(host, directory, args).bytes.toString().trim();
  const fullName = readLine('rev-parse', '--verify', '--quiet', '--symbolic-full-name', '--end-of-options', ref);
  if (ref === 'HEAD' || !BRANCH_REF.test(fullName)) return commit;
  // During a merge, the work tree also contains the commits of MERGE_HEAD.
  return readLine('merge-base', commit, 'HEAD', 'MERGE_HEAD') || readLine('merge-base', commit, 'HEAD') || commit;
}

/** Returns the `names` in `directory` that git ignores. A tracked file is never ignored. */
export function findGitIgnoredNames(host: Host, directory: string, names: readonly string[]): Set<string> {
  const input = names.map((name) => `./${name}\0`).join('');
  const paths = runGit(host, directory, ['check-ignore', '-z', '--stdin'], input).bytes.toString().split('\0');
  return new Set(paths.map((path) => path.slice('./'.length)));
}

/** Returns the mode and object id that the index holds for `name`, or undefined if git does not track it. */
export function readIndexEntry(host: Host, directory: string, name: string): { mode: string; id: string } | undefined {
  const { ok, bytes, stderr } = runGit(host, directory, [
    '--literal-pathspecs',
    'ls-files',
    '--stage',
    '-z',
    '--',
    name,
  ]);
  if (!ok) throw new AuditError(`git cannot read the index: ${summarizeError(stderr)}`);
  const entry = bytes
    .toString()
    .split('\0')
    .find((line) => line.endsWith(`\t${name}`));
  const [mode = '', id] = entry?.split(' ') ?? [];
  return id === undefined ? undefined : { mode, id };
}

/** Returns the paths below `directory` that match `globs`, and are in `commit`, in the index, or not ignored. */
export function findRepositoryPaths(host: Host, directory: string, commit: string, globs: readonly string[]): string[] {
  return [
    ['diff-index', '-z', '--cached', '--no-renames', '--relative', '--name-only', commit],
    ['ls-files', '-z', '--cached', '--others', '--exclude-standard'],
  ].flatMap((args) => {
    const { ok, bytes, stderr } = runGit(host, directory, [...args, '--', ...globs.map((glob) => `:(glob)${glob}`)]);
    if (!ok) throw new AuditError(`git ${args[0]} cannot list the files: ${summarizeError(stderr)}`);
    return bytes.toString().split('\0').slice(0, -1);
  });
}

function readBlobs(host: Host, repository: string, entries: readonly TreeEntry[]): Map<string, string> {
  const { bytes } = runGit(host, repository, ['cat-file', '--batch'], entries.map(({ id }) => `${id}\n`).join(''));
  const texts = new Map<string, string>();
  for (let index = 0, end = bytes.indexOf('\n'); end >= 0; end = bytes.indexOf('\n', index)) {
    const [id = '', , size] = bytes.toString('latin1', index, end).split(' ');
    index = end + 1;
    if (size === undefined) continue;
    texts.set(id, bytes.toString('utf8', index, index + Number(size)));
    index += Number(size) + 1;
  }
  return texts;
}

/** The first read prefetches every JSON and Markdown file in `entries`, which costs less than one process for each. */
function createBlobReader(host: Host, repository: string, entries: readonly TreeEntry[]) {
  let totalSize = 0;
  const prefetchedEntries = entries.filter(({ path, size }) => {
    if (!PREFETCHED_FILE.test(path)) return false;
    totalSize += size;
    return totalSize < MAX_PREFETCH_BYTES;
  });
  const getPrefetchedTexts = lazy(() => readBlobs(host, repository, prefetchedEntries));
  return (entry: TreeEntry): string => {
    const text = getPrefetchedTexts().get(entry.id) ?? readBlobs(host, repository, [entry]).get(entry.id);
    if (text === undefined) throw createMissingObjectError(`The base revision of ${formatInlineCode(entry.path)}`);
    return text;
  };
}

function listTree(host: Host, repository: string, id: string, isRecursive: boolean): TreeEntry[] {
  const { ok, bytes } = runGit(host, repository, ['ls-tree', '--full-tree', isRecursive ? '-zlrt' : '-zl', id]);
  if (!ok) throw createMissingObjectError(`The git object ${id.slice(0, 12)}`);
  const lines = bytes.toString().split('\0').slice(0, -1);
  return lines.map((line) => {
    const tabOffset = line.indexOf('\t');
    const [mode = '', , id = '', size] = line.slice(0, tabOffset).split(/ +/);
    return { mode, id, size: Number(size) || 0, path: line.slice(tabOffset + 1) };
  });
}

function readTreeChildren(host: Host, repository: string, id: string, isRecursive: boolean): Map<string, GitObject> {
  const entries = listTree(host, repository, id, isRecursive);
  const readBlob = createBlobReader(host, repository, entries);
  const rootChildren = new Map<string, GitObject>();
  const directories = new Map([['', rootChildren]]);

  function toGitObject(entry: TreeEntry): GitObject {
    const { mode, size, path } = entry;
    if (mode === SUBMODULE_MODE) return { kind: 'submodule', commit: entry.id };
    if (mode !== '040000')
      return {
        kind: mode === '120000' ? 'link' : 'file',
        size,
        isExecutable: mode === '100755',
        readText: lazy(() => readBlob(entry)),
      };
    if (!isRecursive) return createGitTree(host, repository, entry.id, RECURSIVELY_LISTED_DIRECTORY.test(path));
    const children = new Map<string, GitObject>();
    directories.set(`${path}/`, children);
    return { kind: 'folder', getChildren: () => children };
  }

  for (const entry of entries) {
    const nameOffset = entry.path.lastIndexOf('/') + 1;
    directories.get(entry.path.slice(0, nameOffset))?.set(entry.path.slice(nameOffset), toGitObject(entry));
  }
  return rootChildren;
}

export const createGitTree = (host: Host, repository: string, id: string, isRecursive = false): GitTree => ({
  kind: 'folder',
  getChildren: lazy(() => readTreeChildren(host, repository, id, isRecursive)),
});
