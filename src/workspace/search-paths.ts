import { posix } from 'node:path';
import { type ProjectEnvironment, toAbsolutePath } from '../engine/environment.ts';
import type { SettingsSource, Source } from '../engine/rule.ts';
import type { Host } from '../host/host.ts';
import { readSourceFile } from '../host/read.ts';
import { type ClaudeFlag, getFlagValues } from '../syntax/claude-flags.ts';
import { ignoreErrors } from '../util/error.ts';
import { getPathWithin } from '../util/paths.ts';
import { listAncestorDirectories } from './environment.ts';
import type { WorkspaceFileReader } from './file-reader.ts';

export interface SourceDirectory {
  source: SettingsSource;
  path: string;
}

export const getClaudeDirectory = (directory: string): string => posix.join(directory, '.claude');

/** Returns the main checkout of a git worktree, or else the repository root. */
export function findMainCheckout(host: Host, environment: ProjectEnvironment): string {
  const readPathFile = (directory: string, name: string) => {
    const path = `${directory}/${name}`;
    const text = host.stat(path)?.kind === 'file' && readSourceFile(host, environment, path)?.text;
    return text ? toAbsolutePath({ ...environment, cwd: directory }, text.replace(/^gitdir:/, '').trim()) : undefined;
  };
  const main = ignoreErrors(() => {
    const gitDirectory = readPathFile(environment.root, '.git');
    const commonDirectory = gitDirectory && readPathFile(gitDirectory, 'commondir');
    const linksBack =
      commonDirectory &&
      environment.realPath(readPathFile(gitDirectory, 'gitdir') ?? '/') === `${environment.root}/.git`;
    return linksBack && posix.basename(commonDirectory) === '.git' ? posix.dirname(commonDirectory) : undefined;
  });
  return main ?? environment.root;
}

/** Lists `cwd` and its ancestors up to the repository root or, outside git, to just below the home directory. */
function listProjectDirectories(reader: WorkspaceFileReader): string[] {
  const { cwd, root, home, realPath } = reader.environment;
  const isInGit = root !== cwd || ignoreErrors(() => reader.getPathKind(`${root}/.git`));
  const directories = listAncestorDirectories(cwd).filter(
    (directory) => !isInGit || getPathWithin(root, directory) !== undefined,
  );
  const homeIndex = directories.findIndex(
    (directory) => directory === realPath(home) || directory === reader.host.home,
  );
  const isHomeTheProject = homeIndex === 0 && !reader.sources.includes('user');
  return homeIndex < 0 ? directories : directories.slice(0, isHomeTheProject ? 1 : homeIndex);
}

/** Lists the directories called `name` that Claude Code reads in the directories of `--add-dir`. */
export const listAddedDirectories = (
  { environment }: WorkspaceFileReader,
  name: string,
  flags: readonly ClaudeFlag[],
): SourceDirectory[] =>
  getFlagValues(flags, '--add-dir')
    .map(({ value }) => toAbsolutePath(environment, value))
    .filter((directory) => directory !== environment.cwd)
    .map((directory) => ({ source: 'flag', path: `${getClaudeDirectory(directory)}/${name}` }));

/** Lists the directories called `name` that Claude Code reads, in the order of `sources`, and then nearest first. */
export function listSourceDirectories(
  reader: WorkspaceFileReader,
  name: string,
  sources: readonly Source[],
): SourceDirectory[] {
  const { root, managedDir, configDir } = reader.environment;
  const getPath = (directory: string) => `${getClaudeDirectory(directory)}/${name}`;
  const listPaths = (source: Source): string[] => {
    if (source !== 'project') return [source === 'managed' ? getPath(managedDir) : `${configDir}/${name}`];
    const usesMainCheckout = reader.mainCheckout !== root && !reader.getPathKind(getPath(root));
    return [...listProjectDirectories(reader), ...(usesMainCheckout ? [reader.mainCheckout] : [])].map(getPath);
  };
  const selectedSources = sources.filter((source) => reader.sources.includes(source));
  return selectedSources.flatMap((source) => listPaths(source).map((path) => ({ source, path })));
}
