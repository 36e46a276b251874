import { posix } from 'node:path';
import { formatPathLabel } from '../engine/environment.ts';
import type { Source } from '../engine/rule.ts';
import { readIndexEntry } from '../host/git.ts';
import { unique } from '../util/collections.ts';
import { AuditError } from '../util/error.ts';
import { getPathWithin } from '../util/paths.ts';
import type { WorkspaceFileReader } from './file-reader.ts';
import { getClaudeDirectory } from './search-paths.ts';
import { isLikelySettingsFile, parseSettings } from './settings-file.ts';
import type { ParsedSettings } from './types.ts';

function listManagedPaths(reader: WorkspaceFileReader): string[] {
  const { managedDir } = reader.environment;
  const directory = `${managedDir}/managed-settings.d`;
  const dropIns = reader.list(directory).filter(({ name }) => name.endsWith('.json') && !name.startsWith('.'));
  return [`${managedDir}/managed-settings.json`, ...dropIns.map(({ name }) => `${directory}/${name}`)].reverse();
}

/** Lists the paths of `source` in descending precedence. */
function listSettingsPaths(reader: WorkspaceFileReader, source: Source): string[] {
  const { cwd, home, configDir, realPath } = reader.environment;
  if (source === 'managed') return listManagedPaths(reader);
  if (source === 'user') return [`${configDir}/settings.json`];
  if (source === 'local') {
    const directories = reader.mainCheckout === realPath(home) ? [cwd] : unique([reader.mainCheckout, cwd]);
    return directories.map((directory) => `${getClaudeDirectory(directory)}/settings.local.json`);
  }
  // In the home directory, Claude Code reads the file as user settings.
  const isUserDirectory = getClaudeDirectory(cwd) === configDir || getClaudeDirectory(cwd) === realPath(configDir);
  return isUserDirectory && reader.sources.includes('user') ? [] : [`${getClaudeDirectory(cwd)}/settings.json`];
}

/** Returns whether git tracks the file at `path`. */
export type TrackingTest = (path: string) => boolean;

export function readSettings(
  reader: WorkspaceFileReader,
  path: string,
  source: Source,
  tracked = false,
): ParsedSettings | undefined {
  const file = reader.read(path, { isExpectedContent: isLikelySettingsFile });
  if (!file) return undefined;
  if (tracked) file.tracked = true;
  const settings = parseSettings(file, source);
  reader.collectSecrets(file);
  return settings;
}

/** Queries the git index. A failure throws only if the result determines whether the file is read. */
function isInIndex(reader: WorkspaceFileReader, path: string): boolean {
  const { host, environment, sources } = reader;
  const isReadAnyway = sources.includes('local');
  const gitEntry = reader.getPathKind(`${environment.root}/.git`);
  if (!gitEntry && !isReadAnyway) {
    reader.recordNotExamined(path, { code: 'outside-repository' });
  }
  if (!gitEntry || (gitEntry === 'folder' && !reader.getPathKind(`${environment.root}/.git/index`))) return false;
  try {
    return readIndexEntry(host, posix.dirname(path), posix.basename(path)) !== undefined;
  } catch (error) {
    if (!(error instanceof AuditError)) throw error;
    if (!isReadAnyway)
      throw new AuditError(`cannot tell whether ${formatPathLabel(environment, path)} is committed: ${error.message}`);
    reader.recordNotExamined(path, { code: 'git-error', errorMessage: error.message });
    return false;
  }
}

/** A local file that this work tree tracks reaches every clone, so the `project` source includes it too. */
function readLocalSettings(
  reader: WorkspaceFileReader,
  sources: readonly Source[],
  isTracked: TrackingTest,
): ParsedSettings[] {
  const { environment } = reader;
  if (!sources.includes('local') && !sources.includes('project')) return [];
  return listSettingsPaths(reader, 'local').flatMap((path) => {
    if (!reader.getPathKind(path)) return [];
    const isInWorkTree = getPathWithin(environment.root, environment.realPath(posix.dirname(path))) !== undefined;
    const tracked = isInWorkTree && isTracked(path);
    return ((tracked || sources.includes('local')) && readSettings(reader, path, 'local', tracked)) || [];
  });
}

/** Reads the existing files of `source`, if `auditedSources` includes them. By default, `isTracked` queries the git index. */
export function readSourceSettings(
  reader: WorkspaceFileReader,
  source: Source,
  auditedSources: readonly Source[],
  isTracked: TrackingTest = (path) => isInIndex(reader, path),
): ParsedSettings[] {
  if (source === 'local') return readLocalSettings(reader, auditedSources, isTracked);
  const paths = auditedSources.includes(source) ? listSettingsPaths(reader, source) : [];
  return paths.flatMap((path) => readSettings(reader, path, source) ?? []);
}
