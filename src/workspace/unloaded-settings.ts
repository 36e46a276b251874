import { posix } from 'node:path';
import { findClosestName } from '../util/edit-distance.ts';
import { getPathWithin } from '../util/paths.ts';
import { listAncestorDirectories } from './environment.ts';
import type { WorkspaceFileReader } from './file-reader.ts';
import { isKeyFile } from './key-files.ts';
import { getClaudeDirectory } from './search-paths.ts';
import { readSettings } from './settings.ts';
import type { SettingsFile, UnloadedSettingsFile } from './types.ts';

const CANDIDATE_STEMS = ['settings', 'settings.local', 'local.settings', 'managed-settings', 'permissions', 'config'];
const DATA_FILE = /^(.+?)(?:\.(?:json[c5]?|ya?ml|toml|txt))+$/i;
/** Directories of dependencies, build output or samples, in which no session starts. */
const EXCLUDED_DIRECTORY =
  /^(?:\.(?!(?:secrets?|keys|certs|ssh)$).*|node_modules|bower_components|vendor|Pods|venv|site-packages|__pycache__|dist|build|out|target|coverage|tests?|__tests__|testdata|(?:__)?fixtures?(?:__)?|examples?|samples?|templates?)$/;
const MAX_DIRECTORIES = 50_000;

const SKIP_CODES = {
  misnamed: 'misnamed-file',
  ignore: 'ignore-file',
  above: 'in-parent-directory',
  below: 'in-subdirectory',
} as const;

type Candidate = [kind: UnloadedSettingsFile['kind'], path: string];

const listEntries = (reader: WorkspaceFileReader, directory: string) =>
  reader.tryRead(directory, () => reader.host.list(directory)) ?? [];

function findMisnamedFiles(reader: WorkspaceFileReader, directory: string, validNames: string[]): Candidate[] {
  const isMisnamed = (name: string) =>
    !validNames.includes(name) && findClosestName(DATA_FILE.exec(name)?.[1] ?? '', CANDIDATE_STEMS);
  return listEntries(reader, directory).flatMap(({ name }): Candidate[] =>
    isMisnamed(name) ? [['misnamed', `${directory}/${name}`]] : [],
  );
}

/**
 * Searches breadth-first, so that the limit cuts off the deepest directories. Symlinks are not followed.
 * The same walk records the names of key files in `reader`.
 */
function findNestedPackageSettings(reader: WorkspaceFileReader): Candidate[] {
  const { cwd } = reader.environment;
  const found: Candidate[] = [];
  const directories = [cwd];
  for (const [index, directory] of directories.entries()) {
    if (index === MAX_DIRECTORIES) {
      reader.recordNotExamined(directory, { code: 'search-limit', directoryCount: index });
      break;
    }
    const names: string[] = [];
    for (const { name, kind } of listEntries(reader, directory)) {
      if (kind === 'folder') names.push(name);
      else if (isKeyFile(directory.slice(cwd.length), name)) reader.keyFiles.push(`${directory}/${name}`);
    }
    if (directory !== cwd && names.includes('.claude')) found.push(['below', `${directory}/.claude/settings.json`]);
    for (const name of names.sort()) if (!EXCLUDED_DIRECTORY.test(name)) directories.push(`${directory}/${name}`);
  }
  return found;
}

function findProjectCandidates(reader: WorkspaceFileReader): Candidate[] {
  const { cwd, root, home } = reader.environment;
  const above = listAncestorDirectories(cwd).filter(
    (directory) => ![cwd, home].includes(directory) && getPathWithin(root, directory) !== undefined,
  );
  return [
    ...findMisnamedFiles(reader, getClaudeDirectory(cwd), ['settings.json', 'settings.local.json']),
    ...['settings.json', 'settings.local.json', 'claude/settings.json'].map(
      (name): Candidate => ['misnamed', posix.join(cwd, name)],
    ),
    ['ignore', posix.join(cwd, '.claudeignore')],
    ...above.map((directory): Candidate => ['above', `${getClaudeDirectory(directory)}/settings.json`]),
    ...(getPathWithin(cwd, home) === undefined ? findNestedPackageSettings(reader) : []),
  ];
}

function readCandidate(reader: WorkspaceFileReader, [kind, path]: Candidate): UnloadedSettingsFile | undefined {
  if (kind === 'ignore') {
    const file = reader.read(path);
    if (file) reader.collectSecrets(file);
    return file && { kind, file, rules: [] };
  }
  const settings = readSettings(reader, path, 'project');
  const isYaml = /^permissions:\s+(?:allow|ask|deny):/m.test(settings?.file.text ?? '');
  return settings && (settings.rules.length > 0 || isYaml)
    ? { kind, file: settings.file, rules: settings.rules }
    : undefined;
}

/** Finds files that look like settings, but that Claude Code does not read in `cwd`. */
export function findUnloadedSettings(reader: WorkspaceFileReader, settings: SettingsFile[]): UnloadedSettingsFile[] {
  const { sources, environment } = reader;
  const candidates = [
    ...(sources.includes('project') ? findProjectCandidates(reader) : []),
    ...(sources.includes('user') ? findMisnamedFiles(reader, environment.configDir, ['settings.json']) : []),
  ];
  const seen = new Set(settings.map(({ file }) => file.path));
  const unloadedFiles = candidates.flatMap((candidate) => {
    const isNew = !seen.has(candidate[1]) && seen.add(candidate[1]);
    return (isNew && reader.tryRead(candidate[1], () => readCandidate(reader, candidate))) || [];
  });
  for (const { file, kind } of unloadedFiles) reader.recordFile(file, 'other', { code: SKIP_CODES[kind] });
  return unloadedFiles;
}
