import { posix } from 'node:path';
import { type Platform, type ProjectEnvironment, toAbsolutePath } from '../engine/environment.ts';
import type { Host } from '../host/host.ts';
import { createRealPathResolver, wrapReadError } from '../host/read.ts';
import { AuditError, ignoreErrors } from '../util/error.ts';
import { getPathWithin } from '../util/paths.ts';

/** A path may be relative, start with `~`, or have a drive letter. */
export interface EnvironmentOptions {
  dir?: string;
  home?: string;
  managed?: string;
  untrusted?: boolean;
  /** The session's environment variables. The default is the host's. */
  env?: Host['env'];
}

const MANAGED_DIRECTORIES: Record<Platform, string> = {
  linux: '/etc/claude-code',
  darwin: '/Library/Application Support/ClaudeCode',
  win32: '/c/Program Files/ClaudeCode',
};

export function detectEnvironment(host: Host, options: EnvironmentOptions): ProjectEnvironment {
  const cwd = resolveExistingDirectory(host, options.dir ?? '.');
  const home = options.home === undefined ? host.home : resolveExistingDirectory(host, options.home);
  return {
    platform: host.platform,
    cwd,
    root: listAncestorDirectories(cwd).find((directory) => isRepository(host, directory)) ?? cwd,
    home,
    configDir: getConfigDirectory(host, options, home) ?? posix.join(home, '.claude'),
    managedDir:
      options.managed === undefined ? MANAGED_DIRECTORIES[host.platform] : toAbsolutePath(host, options.managed),
    trusted: !options.untrusted,
    realPath: createRealPathResolver(host),
  };
}

/** Returns `start` and its ancestors, nearest first. */
export function listAncestorDirectories(start: string): string[] {
  const directories = [start];
  for (let directory = start; directory !== '/'; directories.push(directory)) directory = posix.dirname(directory);
  return directories;
}

/** Claude Code identifies its working directory by the real path. */
function resolveExistingDirectory(host: Host, rawPath: string): string {
  const path = toAbsolutePath(host, rawPath);
  const kind = wrapReadError(rawPath, () => host.stat(path))?.kind;
  if (kind === 'folder') return host.realPath(path) ?? path;
  throw new AuditError(kind === 'file' ? `${rawPath} is not a directory` : `the directory ${rawPath} does not exist`);
}

const isRepository = (host: Host, directory: string) => ignoreErrors(() => host.stat(posix.join(directory, '.git')));

/** With an explicit `options.home`, `CLAUDE_CONFIG_DIR` applies only if it is inside that directory. */
function getConfigDirectory(host: Host, options: EnvironmentOptions, home: string): string | undefined {
  const rawPath = (options.env ?? host.env).CLAUDE_CONFIG_DIR;
  if (!rawPath) return undefined;
  const directory = toAbsolutePath(host, rawPath);
  return options.home === undefined || getPathWithin(home, directory) !== undefined ? directory : undefined;
}
