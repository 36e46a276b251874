import { relative, resolve } from 'pathe';
import { getPathWithin } from '../util/paths.ts';

export type Platform = 'linux' | 'darwin' | 'win32';

/**
 * Where Claude Code starts. Every path in the program is absolute with forward slashes: `C:\Users\me` is
 * `/c/Users/me`, as in Claude Code's own rules.
 */
export interface EnvironmentData {
  platform: Platform;
  /** The audited directory. */
  cwd: string;
  /** The root of the git repository that contains `cwd`, or `cwd` outside git. */
  root: string;
  home: string;
  /** `~/.claude`, or `$CLAUDE_CONFIG_DIR`. */
  configDir: string;
  managedDir: string;
  trusted: boolean;
}

export interface ProjectEnvironment extends EnvironmentData {
  /** Resolves the symlinks in the part of `path` that exists. */
  realPath(path: string): string;
}

const WINDOWS_DRIVE = /^([a-z]):(?=\/|$)/i;
const NEEDS_NORMALIZING = /\/\/|(?:^|\/)\.\.?(?:\/|$)|\/$|^$/;

const unescapeName = (path: string): string => path.replace(/%(?:5C|3A|25)/g, decodeURIComponent);

/** Makes `rawPath` absolute. It may be relative to `base.cwd`, start with `~`, or have a drive letter. */
export function toAbsolutePath(base: Pick<EnvironmentData, 'platform' | 'cwd' | 'home'>, rawPath: string): string {
  let path = rawPath;
  if (base.platform === 'win32') {
    path = path.replaceAll('\\', '/').replace(WINDOWS_DRIVE, (_, drive) => `/${drive.toLowerCase()}`);
  }
  if (path === '~' || path.startsWith('~/')) path = base.home + path.slice(1);
  else if (!path.startsWith('/')) path = `${base.cwd}/${path}`;
  if (!NEEDS_NORMALIZING.test(path)) return path;
  // pathe gives a backslash and a colon their Windows meaning, but here they are part of a file name.
  return unescapeName(resolve(path.replace(/[\\:%]/g, encodeURIComponent)));
}

/** Returns `path` as reports show it: relative to the nearest of `cwd`, `root` and `home` that contains it. */
export function formatPathLabel(
  { cwd, root, home, managedDir }: Pick<EnvironmentData, 'cwd' | 'root' | 'home' | 'managedDir'>,
  path: string,
): string {
  if (getPathWithin(managedDir, path) !== undefined) return path;
  const inHome = getPathWithin(home, path);
  const inProject = getPathWithin(cwd, path);
  const isNearerThanHome = (directory: string) => inHome === undefined || directory.length > home.length;
  if (inProject !== undefined && (cwd === home || isNearerThanHome(cwd))) return inProject || '.';
  if (getPathWithin(root, path) !== undefined && isNearerThanHome(root)) return relative(cwd, path);
  if (inHome === undefined) return path;
  return inHome ? `~/${inHome}` : '~';
}
