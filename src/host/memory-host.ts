import { posix } from 'node:path';
import { type Platform, toAbsolutePath } from '../engine/environment.ts';
import type { DirectoryEntry, Host } from './host.ts';

/** The contents of an in-memory host. Paths may be relative to `cwd`, under `~`, or in Windows' form. */
export interface MemoryHostOptions {
  cwd: string;
  home: string;
  platform?: Platform;
  env?: Record<string, string | undefined>;
  /** Text, or a value to be written as JSON. */
  files?: Record<string, unknown>;
  /** Each symlink's target. */
  links?: Record<string, string>;
}

const MAX_SYMLINK_DEPTH = 40;

const createSystemError = (code: string, path: string) => Object.assign(new Error(`${code}: ${path}`), { code });

/** Returns a host whose file system is in memory. It has no git. */
export function createMemoryHost({
  platform = 'linux',
  env = {},
  files = {},
  links = {},
  ...options
}: MemoryHostOptions): Host {
  const home = toAbsolutePath({ platform, cwd: '/', home: '/' }, options.home);
  const cwd = toAbsolutePath({ platform, cwd: '/', home }, options.cwd);
  const resolvePath = (path: string, base = cwd) => toAbsolutePath({ platform, cwd: base, home }, path);
  const texts = new Map<string, string>();
  const targets = new Map<string, string>();
  const directories = new Map<string, Map<string, DirectoryEntry['kind']>>([['/', new Map()]]);

  function createEntry(path: string, kind: DirectoryEntry['kind']): void {
    if (directories.has(path)) return;
    if (kind === 'folder') directories.set(path, new Map());
    createEntry(posix.dirname(path), 'folder');
    directories.get(posix.dirname(path))?.set(posix.basename(path), kind);
  }
  function writeFile(path: string, text: string): void {
    createEntry(path, 'file');
    texts.set(path, text);
  }
  function resolveSymlinks(path: string, depth = 0): string {
    if (targets.size === 0) return path;
    if (depth > MAX_SYMLINK_DEPTH) throw createSystemError('ELOOP', path);
    let prefix = '';
    for (const name of path.split('/').slice(1)) {
      prefix += `/${name}`;
      const target = targets.get(prefix);
      if (target) return resolveSymlinks(resolvePath(target + path.slice(prefix.length)), depth + 1);
    }
    return path;
  }

  for (const directory of [home, cwd]) createEntry(directory, 'folder');
  for (const [path, content] of Object.entries(files)) {
    writeFile(resolvePath(path), typeof content === 'string' ? content : JSON.stringify(content, null, 2));
  }
  for (const [rawPath, target] of Object.entries(links)) {
    const path = resolvePath(rawPath);
    createEntry(path, 'link');
    targets.set(path, resolvePath(target, posix.dirname(path)));
  }

  return {
    platform,
    cwd,
    home,
    env,
    stat(path) {
      const resolvedPath = resolveSymlinks(path);
      const text = texts.get(resolvedPath);
      if (text !== undefined) return { kind: 'file', size: text.length };
      if (directories.has(resolvedPath)) return { kind: 'folder', size: 0 };
      const isLink = targets.has(posix.join(resolveSymlinks(posix.dirname(path)), posix.basename(path)));
      return isLink ? { kind: 'dangling', size: 0 } : undefined;
    },
    list(directory) {
      const entries = directories.get(resolveSymlinks(directory));
      return entries && [...entries].map(([name, kind]) => ({ name, kind }));
    },
    readText(path) {
      const text = texts.get(resolveSymlinks(path));
      if (text === undefined)
        throw createSystemError(directories.has(resolveSymlinks(path)) ? 'EISDIR' : 'ENOENT', path);
      return text;
    },
    realPath(path) {
      const resolvedPath = resolveSymlinks(path);
      return texts.has(resolvedPath) || directories.has(resolvedPath) ? resolvedPath : undefined;
    },
    writeText: (path, text) => writeFile(resolveSymlinks(path), text),
    git: () => ({ ok: false, stdout: new Uint8Array(), stderr: 'this host has no git' }),
  };
}
