import type { RevisionWithHazards, Widening } from '../analysis/diff/analyze-diff.ts';
import { getConfiguredHazards } from '../analysis/hazards/catalog.ts';
import { loadBaselines, parseBaselines } from '../config/baseline.ts';
import { getConfigPath, parseConfig } from '../config/config.ts';
import { readConfigFile } from '../config/parse.ts';
import { BASELINE_FILE, CONFIG_FILE, type Config, createEmptyConfig } from '../config/types.ts';
import { formatPathLabel } from '../engine/environment.ts';
import { createFloorLoader } from '../gate/config-loader.ts';
import { extendConfig } from '../gate/floor.ts';
import { findRepositoryPaths } from '../host/git.ts';
import { createGitHost, type RevisionHost } from '../host/git-host.ts';
import type { Host } from '../host/host.ts';
import { createNodeHost } from '../host/node-host.ts';
import { type LoadOptions, loadWorkspace } from '../resolve/load.ts';
import { resolvePolicy } from '../resolve/policy.ts';
import { toPlainValue } from '../syntax/document.ts';
import { parseJson } from '../syntax/json/parse.ts';
import type { SourceFile } from '../syntax/span.ts';
import { unique } from '../util/collections.ts';
import { AuditError, ignoreErrors } from '../util/error.ts';
import { getPathWithin } from '../util/paths.ts';
import type { Workspace } from '../workspace/types.ts';
import { loadValidConfig } from './config.ts';
import { attachInvocations } from './invocations.ts';
import { createProject, type Options, type Project } from './project.ts';

export interface BaseProject extends RevisionWithHazards {
  host: RevisionHost;
  config: Config;
  /** The config file cannot be parsed, so `config` is empty. */
  isConfigInvalid: boolean;
}

/** Both revisions, as one kind of session loads them. */
export interface SessionPair extends Pick<Widening, 'directory' | 'isSharedOnly' | 'invocation'> {
  base: RevisionWithHazards;
  head: RevisionWithHazards;
}

/** Both revisions of a directory, each with its own config. */
export interface ProjectPair {
  base: BaseProject;
  head: Project;
  /** Absent for the audited directory. */
  directory?: string;
}

const NESTED_GLOBS = ['.claude', '.claude/**', '.mcp.json', CONFIG_FILE, BASELINE_FILE].map((name) => `*/**/${name}`);
/** Captures the directory of a nested `.claude`, `.mcp.json`, config or baseline. */
const NESTED_CONFIGURATION =
  /^(?!\.claude\/|(?:.*\/)?node_modules\/)(.+?)\/(?:\.claude(?:\/|$)|\.(?:mcp|perm-audit(?:-baseline)?)\.json$)/s;

function withCommitInErrors<Value>(commit: string, load: () => Value): Value {
  try {
    return load();
  } catch (error) {
    throw error instanceof AuditError ? new AuditError(`at ${commit.slice(0, 7)}: ${error.message}`) : error;
  }
}

/** Recovers from a syntax error such as a trailing comma, so that the change that fixes it can be compared. */
function parseConfigLeniently(file: SourceFile): Config | undefined {
  const config = ignoreErrors(() => parseConfig(file));
  if (config) return config;
  const { tree } = parseJson(file);
  const hasContent = [...(tree?.members?.keys() ?? [])].some((key) => key !== 'version' && key !== '$schema');
  return tree && hasContent
    ? ignoreErrors(() => parseConfig({ ...file, text: JSON.stringify(toPlainValue(tree), null, 2) }))
    : undefined;
}

/**
 * Merges the floors as they were in the base revision. One that it lacks, such as a checkout that CI adds, is read
 * from the working tree. A floor that does not load is left out, so that the change that repairs it can be compared.
 */
function resolveBaseFloors(
  config: Config,
  baseHost: Host,
  { environment }: Workspace,
  headHost: Host,
  options: Options,
): Config {
  const { resolveExtends, loadFloors } = createFloorLoader(
    baseHost,
    environment,
    (path) =>
      ignoreErrors(() => readConfigFile(baseHost, environment, path)) ?? readConfigFile(headHost, environment, path),
  );
  const floors = (options.extends ?? []).flatMap((path) => ignoreErrors(() => loadFloors([path])) ?? []);
  return extendConfig(ignoreErrors(() => resolveExtends(config)) ?? config, floors);
}

/** Loads the whole config even with `untrusted`, as for the base revision, so that each entry is compared. */
export function loadHeadProject(options: Options): Project {
  const host = options.host ?? createNodeHost();
  const workspace = loadWorkspace(host, { ...options, unloadedSettings: false });
  return createProject(host, attachInvocations(host, workspace, options), loadValidConfig(host, workspace, options));
}

export const loadProjectAtCommit = (commit: string, head: Project, options: Options): BaseProject =>
  withCommitInErrors(commit, () => {
    const host = createGitHost(head.host, head.workspace.environment, commit);
    const loaded = loadWorkspace(host, { ...options, unloadedSettings: false }, host.isCommitted);
    const workspace = attachInvocations(
      host,
      loaded,
      { ...options, invocation: undefined },
      undefined,
      host.isCommitted,
    );
    const file = readConfigFile(host, workspace.environment, getConfigPath(workspace.environment, options.config));
    const parsed = file && parseConfigLeniently(file);
    const config = resolveBaseFloors(parsed ?? createEmptyConfig(), host, workspace, head.host, options);
    const isConfigInvalid = file !== undefined && !parsed;
    return {
      host,
      workspace,
      policy: resolvePolicy(workspace),
      config,
      isConfigInvalid,
      hazards: getConfiguredHazards(config),
    };
  });

/** The first of the pair is undefined if the base revision has no baseline. An invalid one accepts nothing. */
export function loadBaselinePair(base: BaseProject, head: Project, explicitPath: string | undefined) {
  const { environment } = head.workspace;
  const path = explicitPath ?? `${environment.cwd}/${BASELINE_FILE}`;
  const baseFile = readConfigFile(base.host, base.workspace.environment, path);
  const baseBaselines = baseFile && (ignoreErrors(() => parseBaselines(baseFile)) ?? new Map());
  // A deleted baseline accepts nothing, but an `explicitPath` that exists in neither revision is an error.
  const isAbsent = (baseFile || !explicitPath) && !readConfigFile(head.host, environment, path);
  return [baseBaselines, isAbsent ? new Map() : loadBaselines(head.host, environment, path)] as const;
}

export function listNestedDirectories({ host, workspace }: Project, commit: string): string[] {
  const { cwd } = workspace.environment;
  const names = findRepositoryPaths(host, cwd, commit, NESTED_GLOBS).flatMap(
    (path) => NESTED_CONFIGURATION.exec(path)?.[1] ?? [],
  );
  // No session can start in a directory that was deleted.
  return unique(names)
    .sort()
    .map((name) => `${cwd}/${name}`)
    .filter((path) => host.stat(path)?.kind === 'folder' && host.realPath(path) === path);
}

/**
 * Loads each of `directories` that has its own config or baseline in either revision. One whose own audit would end
 * with an error is recorded as not examined, so that an invalid test fixture does not stop the comparison.
 */
export function loadNestedProjects(
  commit: string,
  root: ProjectPair,
  directories: readonly string[],
  options: Options,
): ProjectPair[] {
  const hasGateFile = (directory: string) =>
    [root.base, root.head].some(({ host }) =>
      [CONFIG_FILE, BASELINE_FILE].some((name) => host.stat(`${directory}/${name}`)),
    );
  return directories.filter(hasGateFile).flatMap((directory) => {
    const nestedOptions = {
      ...options,
      host: root.head.host,
      dir: directory,
      config: undefined,
      invocation: undefined,
    };
    try {
      const head = loadHeadProject(nestedOptions);
      const base = loadProjectAtCommit(commit, head, nestedOptions);
      loadBaselinePair(base, head, undefined);
      return { base, head, directory };
    } catch (error) {
      if (!(error instanceof AuditError)) throw error;
      const { environment, notExamined } = root.head.workspace;
      notExamined.push({
        file: formatPathLabel(environment, directory),
        code: 'read-error',
        errorMessage: error.message,
      });
      return [];
    }
  });
}

/** Whether `workspace` loads a file that a teammate's clone lacks. */
const hasUnsharedFiles = ({ settings, agents, skills, hooks, mcpServers, environment }: Workspace): boolean =>
  settings.some(({ source, file }) => source !== 'project' && !file.tracked) ||
  [...agents, ...skills, ...[...hooks, ...mcpServers].map(({ span }) => span)].some(
    ({ file }) => getPathWithin(environment.root, file.path) === undefined,
  );

/**
 * Lists the sessions that the change can affect: those in the audited directory and in each nested one. Each is
 * also loaded with the shared files alone, because a personal or managed file can hide what teammates gain.
 */
export function listSessionPairs(
  commit: string,
  { base, head }: ProjectPair,
  nestedDirectories: readonly string[],
  nestedProjects: readonly ProjectPair[],
  options: Options,
): SessionPair[] {
  const projectsByDirectory = new Map(nestedProjects.map((project) => [project.directory, project]));
  function loadPair(overrides: LoadOptions): SessionPair {
    const loadOptions = { ...options, ...overrides, unloadedSettings: false };
    const nested = projectsByDirectory.get(overrides.dir);
    const createRevision = ({ host, hazards }: RevisionWithHazards, workspace: Workspace) => ({
      host,
      hazards: [...hazards, ...(nested?.base.hazards ?? []), ...(nested?.head.hazards ?? [])],
      workspace,
      policy: resolvePolicy(workspace),
    });
    return {
      base: withCommitInErrors(commit, () =>
        createRevision(base, loadWorkspace(base.host, loadOptions, base.host.isCommitted)),
      ),
      head: createRevision(head, loadWorkspace(head.host, loadOptions)),
    };
  }
  if (options.sources?.includes('project') === false) return [{ base, head }];
  const nestedPairs = nestedDirectories.map((directory) => ({
    ...loadPair({ dir: directory }),
    directory,
  }));
  const pairs: SessionPair[] = [{ base, head }, ...nestedPairs];
  const sharedPairs = pairs
    .filter((pair) => hasUnsharedFiles(pair.base.workspace) || hasUnsharedFiles(pair.head.workspace))
    .map(({ directory }) => ({
      ...loadPair({ dir: directory ?? options.dir, sources: ['project'] }),
      directory,
      isSharedOnly: true,
    }));
  return [...pairs, ...sharedPairs];
}
