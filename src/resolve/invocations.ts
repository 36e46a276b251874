import type { ParseCache } from '../engine/compile.ts';
import type { Host } from '../host/host.ts';
import { findFlag, parseClaudeFlags } from '../syntax/claude-flags.ts';
import { getLocation } from '../syntax/span.ts';
import { unique, uniqueBy } from '../util/collections.ts';
import { WorkspaceFileReader } from '../workspace/file-reader.ts';
import { findInvocations } from '../workspace/invocations/discover.ts';
import type { Invocation, InvocationSession } from '../workspace/invocations/types.ts';
import { hasUnknownPart } from '../workspace/invocations/values.ts';
import type { TrackingTest } from '../workspace/settings.ts';
import type { Workspace } from '../workspace/types.ts';
import { type LoadOptions, loadWorkspace } from './load.ts';
import { resolvePolicy } from './policy.ts';

export interface InvocationOptions extends LoadOptions {
  /** The id of one run of Claude Code that the repository starts. */
  invocation?: string;
}

interface LoadDependencies {
  isTracked?: TrackingTest;
  parseCache?: ParseCache;
}

const MAX_INVOCATIONS = 200;

/** A runner has none of this machine's files or variables, and nobody has trusted its checkout. */
function getSessionOptions(invocation: Invocation, options: LoadOptions, host: Host): LoadOptions {
  const { platform, args, userSettings, directory, hasCheckout } = invocation;
  const env = Object.fromEntries(Object.entries(invocation.env).filter(([, value]) => !hasUnknownPart(value)));
  const isInCi = platform === 'github' || platform === 'gitlab';
  const isUnattended = isInCi || findFlag(parseClaudeFlags(args), '--print') !== undefined;
  const common = { ...options, dir: directory, unloadedSettings: false, run: { args, userSettings, isUnattended } };
  if (platform === 'package-script')
    return { ...common, env: { ...(options.sources?.includes('user') === false ? {} : host.env), ...env } };
  return { ...common, env, sources: hasCheckout ? ['project'] : [], untrusted: isInCi || options.untrusted };
}

/** Loads the session that `invocation` starts in the repository of `project`. */
export function loadInvocationSession(
  host: Host,
  project: Workspace,
  invocation: Invocation,
  options: LoadOptions,
  { isTracked, parseCache }: LoadDependencies,
): InvocationSession {
  const sessionOptions = { ...getSessionOptions(invocation, options, host), fileCache: project.fileCache };
  const workspace = { ...loadWorkspace(host, sessionOptions, isTracked), invocation };
  for (const { code, value, span } of uniqueBy(invocation.unknowns, (unknown) => unknown.code + unknown.value)) {
    const { file, line } = getLocation(span);
    workspace.notExamined.push({ file, code: 'invocation-value', kind: code, value, line, id: invocation.id });
  }
  const projectRules = project.settings.flatMap(({ source, rules }) => (source === 'project' ? rules : []));
  return { invocation, workspace, policy: resolvePolicy(workspace, parseCache), projectRules };
}

/**
 * Returns `project` with the session of each run that its repository starts. With `options.invocation`, it returns
 * the workspace of that run instead, or undefined with the valid `ids` if there is no such run.
 */
export function loadInvocations(
  host: Host,
  project: Workspace,
  options: InvocationOptions,
  dependencies: LoadDependencies,
): { workspace: Workspace | undefined; ids: string[] } {
  const reader = new WorkspaceFileReader(host, project.environment, ['project'], project.environment.root);
  const found = options.sources?.includes('project') === false ? [] : findInvocations(reader);
  const ids = found.map(({ id }) => id);
  const mergeSessions = (base: Workspace, invocations: InvocationSession[]): Workspace => {
    const parts = unique([base, reader, ...invocations.map(({ workspace }) => workspace)]);
    return {
      ...base,
      invocations,
      notExamined: uniqueBy(
        parts.flatMap(({ notExamined }) => notExamined),
        (entry) => JSON.stringify(entry),
      ),
      secrets: parts.flatMap(({ secrets }) => secrets),
    };
  };
  if (options.invocation !== undefined) {
    const selected = found.find(({ id }) => id === options.invocation);
    const session = selected && loadInvocationSession(host, project, selected, options, dependencies);
    return { ids, workspace: session && mergeSessions(session.workspace, [session]) };
  }
  const omitted = found[MAX_INVOCATIONS];
  if (omitted) {
    const errorMessage = `only the first ${MAX_INVOCATIONS} of ${found.length} runs of Claude Code were evaluated`;
    reader.recordNotExamined(omitted.span.file.path, { code: 'read-error', errorMessage });
  }
  // `claudeArgs` describes the user's own session, unless one run is selected.
  const loadSession = (invocation: Invocation) =>
    loadInvocationSession(host, project, invocation, { ...options, claudeArgs: undefined }, dependencies);
  const sessions = found
    .slice(0, MAX_INVOCATIONS)
    .flatMap((invocation) => reader.tryRead(invocation.span.file.path, () => loadSession(invocation)) ?? []);
  return { ids, workspace: mergeSessions(project, sessions) };
}
