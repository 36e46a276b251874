import { posix } from 'node:path';
import { formatPathLabel, type ProjectEnvironment } from '../engine/environment.ts';
import { memoize } from '../util/cache.ts';
import { unique } from '../util/collections.ts';
import { AuditError } from '../util/error.ts';
import { getPathWithin } from '../util/paths.ts';
import {
  createGitTree,
  findGitIgnoredNames,
  type GitBlob,
  type GitTree,
  readIndexEntry,
  SUBMODULE_MODE,
} from './git.ts';
import type { DirectoryEntry, Host } from './host.ts';

/** A path that git does not track. It is read from the disk, so it is equal in the base and the head. */
const ON_DISK = { kind: 'disk' } as const;
/** A directory that is not in the commit may still contain files that git ignores. */
const EMPTY_TREE: GitTree = { kind: 'folder', getChildren: () => new Map() };
const MAX_SYMLINK_DEPTH = 40;

type LookupResult = GitBlob | GitTree | typeof ON_DISK | undefined;

export interface RevisionHost extends Host {
  isCommitted(path: string): boolean;
}

/** Returns a function that looks up a path in `commit`. The path's ancestors must not be symlinks. */
function createPathLookup(host: Host, environment: ProjectEnvironment, commit: string) {
  const root = environment.realPath(environment.root);
  const personalDirectories = [environment.configDir, environment.managedDir]
    .map(environment.realPath)
    .filter((path) => path !== `${root}/.claude`);

  const getIgnoredNames = memoize((directory: string) => {
    const names = host.list(directory)?.map(({ name }) => name) ?? [];
    return findGitIgnoredNames(host, directory, names);
  });

  function isOutsideGit(directory: string, name: string, path: string): boolean {
    if (name === '.git') return true;
    const isPersonal =
      name === 'settings.local.json' || personalDirectories.some((parent) => getPathWithin(parent, path));
    return isPersonal ? !readIndexEntry(host, directory, name) : getIgnoredNames(directory).has(name);
  }

  function lookUpUncommitted(directory: string, name: string, path: string): LookupResult {
    const stats = host.stat(path);
    if (!stats || host.realPath(directory) !== directory) return undefined;
    if (isOutsideGit(directory, name, path)) return ON_DISK;
    return stats.kind === 'folder' && host.realPath(path) === path ? EMPTY_TREE : undefined;
  }

  /** The files of a submodule that is not checked out cannot be compared, so its commit must be the same on both sides. */
  function assertSameSubmodule(path: string, baseCommit: string | undefined): void {
    const directory = posix.dirname(path);
    const entry =
      host.realPath(directory) === directory ? readIndexEntry(host, directory, posix.basename(path)) : undefined;
    const headCommit = entry?.mode === SUBMODULE_MODE ? entry.id : undefined;
    if (headCommit === baseCommit) return;
    const remediation = headCommit
      ? 'Run `git submodule update --init`.'
      : 'It was removed, so review its files manually.';
    throw new AuditError(
      `the submodule ${formatPathLabel(environment, path)} changed and is not checked out. ${remediation}`,
    );
  }

  const isEmptyDirectory = (path: string) => host.stat(path)?.kind === 'folder' && host.list(path)?.length === 0;

  const lookUpPath: (path: string) => LookupResult = memoize((path: string) => {
    if (path === root) return createGitTree(host, root, commit);
    if (getPathWithin(root, path) === undefined) return ON_DISK;
    const [directory, name] = [posix.dirname(path), posix.basename(path)];
    const parent = lookUpPath(directory);
    if (parent?.kind !== 'folder') return parent === ON_DISK ? parent : undefined;
    const object = parent.getChildren().get(name);
    if (object?.kind !== 'submodule') {
      if (isEmptyDirectory(path)) assertSameSubmodule(path, undefined);
      return object ?? lookUpUncommitted(directory, name, path);
    }
    if (host.stat(`${path}/.git`)) return createGitTree(host, path, object.commit);
    assertSameSubmodule(path, object.commit);
    return ON_DISK;
  });
  return lookUpPath;
}

/** Returns a view of `host` with `commit` checked out. It does not change the work tree. */
export function createGitHost(host: Host, environment: ProjectEnvironment, commit: string): RevisionHost {
  const lookUpPath = createPathLookup(host, environment, commit);
  const resolveOnDisk = memoize((path: string) => host.realPath(path));

  const realPath = memoize((path: string): string | undefined => {
    const segments = path.split('/').reverse();
    let resolvedPath: string | undefined = '/';
    for (let linkCount = 0; resolvedPath && segments.length > 0; ) {
      const next: string = posix.join(resolvedPath, segments.pop() as string);
      const object = lookUpPath(next);
      if (object?.kind !== 'link') {
        resolvedPath = object === ON_DISK ? resolveOnDisk(next) : object && next;
        continue;
      }
      if (++linkCount > MAX_SYMLINK_DEPTH) throw Object.assign(new Error('too many symbolic links'), { code: 'ELOOP' });
      if (object.readText().startsWith('/')) resolvedPath = '/';
      segments.push(
        ...object
          .readText()
          .split('/', MAX_SYMLINK_DEPTH * 100)
          .reverse(),
      );
    }
    return resolvedPath;
  });

  function resolvePath(path: string): { resolvedPath: string; object: LookupResult } {
    const resolvedPath = realPath(path);
    return {
      resolvedPath: resolvedPath ?? path,
      object: resolvedPath === undefined ? undefined : lookUpPath(resolvedPath),
    };
  }

  function listEntries(directory: string, committedNames: Iterable<string>): DirectoryEntry[] {
    const diskEntries = new Map(
      host.stat(directory)?.kind === 'folder' ? host.list(directory)?.map((entry) => [entry.name, entry]) : [],
    );
    return unique([...committedNames, ...diskEntries.keys()]).flatMap((name) => {
      const object = lookUpPath(`${directory}/${name}`);
      if (!object) return [];
      return object.kind === 'disk' ? (diskEntries.get(name) ?? []) : { name, kind: object.kind };
    });
  }

  return {
    ...host,
    realPath,
    isCommitted(path) {
      const object = lookUpPath(posix.join(resolvePath(posix.dirname(path)).resolvedPath, posix.basename(path)));
      return object !== undefined && object !== ON_DISK;
    },
    stat(path) {
      const { resolvedPath, object } = resolvePath(path);
      if (!object || object.kind === 'disk') return object && host.stat(resolvedPath);
      return object.kind === 'folder'
        ? { kind: 'folder', size: 0 }
        : { kind: 'file', size: object.size, isExecutable: object.isExecutable };
    },
    list(directory) {
      const { resolvedPath, object } = resolvePath(directory);
      if (object?.kind === 'disk') return host.list(resolvedPath);
      return object?.kind === 'folder' ? listEntries(resolvedPath, object.getChildren().keys()) : undefined;
    },
    readText(path) {
      const { resolvedPath, object } = resolvePath(path);
      return object?.kind === 'file' ? object.readText() : host.readText(resolvedPath);
    },
  };
}
