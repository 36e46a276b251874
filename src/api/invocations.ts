import type { RevisionWithHazards } from '../analysis/diff/analyze-diff.ts';
import type { ParseCache } from '../engine/compile.ts';
import type { RevisionHost } from '../host/git-host.ts';
import type { Host } from '../host/host.ts';
import { formatNameHint } from '../messages/name-hint.ts';
import { type InvocationOptions, loadInvocationSession, loadInvocations } from '../resolve/invocations.ts';
import { parseClaudeFlags } from '../syntax/claude-flags.ts';
import { AuditError } from '../util/error.ts';
import { formatInlineCode } from '../util/text.ts';
import { type Invocation, type InvocationSession, isAddedByAction } from '../workspace/invocations/types.ts';
import type { TrackingTest } from '../workspace/settings.ts';
import type { Workspace } from '../workspace/types.ts';

/** Returns `project` with the runs that it starts, or the workspace of the run `options.invocation`. */
export function attachInvocations(
  host: Host,
  project: Workspace,
  options: InvocationOptions,
  parseCache?: ParseCache,
  isTracked?: TrackingTest,
): Workspace {
  const { workspace, ids } = loadInvocations(host, project, options, { parseCache, isTracked });
  if (workspace) return workspace;
  const id = options.invocation ?? '';
  const hint = ids.length > 0 ? formatNameHint(id, ids, 10) : 'The audited sources start no run of Claude Code.';
  throw new AuditError(`there is no invocation named ${formatInlineCode(id)}. ${hint}`);
}

const getArgumentKey = ({ kind, args, userSettings }: Invocation): string =>
  JSON.stringify([kind, userSettings?.value, args.map(({ value }) => value)]);

/** A new run is compared with one that has only the action's own flags, no trigger and a token without permissions. */
const createEmptyInvocation = (invocation: Invocation, directory: string): Invocation => ({
  ...invocation,
  args: parseClaudeFlags(invocation.args).flatMap(({ name, span, values }) => {
    const added = values.filter((value) => isAddedByAction(invocation, value));
    return added.length > 0 ? [{ value: name, span }, ...added] : [];
  }),
  userSettings: undefined,
  env: {},
  directory,
  unknowns: [],
  triggers: [],
  token: { kind: 'workflow', permissions: {} },
  outsiderCheckout: undefined,
});

/** Pairs each run of `head` with the run of `base` that has its id, or that was renamed to it. */
export function listInvocationPairs(
  base: RevisionWithHazards & { host: RevisionHost },
  head: RevisionWithHazards,
  options: InvocationOptions,
): { base: RevisionWithHazards; head: RevisionWithHazards; invocation: string }[] {
  const isSelected = options.invocation !== undefined;
  const allSessions = head.workspace.invocations ?? [];
  const headWorkspace = isSelected ? attachInvocations(head.host, head.workspace, options) : head.workspace;
  const headSessions = headWorkspace.invocations ?? [];
  if (headSessions.length === 0) return [];
  const dependencies = { isTracked: base.host.isCommitted };
  const unpaired = new Map(base.workspace.invocations?.map((session) => [session.invocation.id, session]));
  const removed = new Set(unpaired.values());
  for (const { invocation } of allSessions) removed.delete(unpaired.get(invocation.id) as InvocationSession);

  function findBaseSession(invocation: Invocation): InvocationSession {
    const key = getArgumentKey(invocation);
    const session = unpaired.get(invocation.id) ?? [...removed].find((each) => getArgumentKey(each.invocation) === key);
    if (session) removed.delete(session);
    if (session && !isSelected) return session;
    const baseInvocation = session?.invocation ?? createEmptyInvocation(invocation, base.workspace.environment.cwd);
    const baseOptions = isSelected ? options : { ...options, claudeArgs: undefined };
    return loadInvocationSession(base.host, base.workspace, baseInvocation, baseOptions, dependencies);
  }
  // The project's workspace holds the secrets of the workflow files, which excerpts quote.
  const createRevision = (
    { host, hazards }: RevisionWithHazards,
    session: InvocationSession,
    secrets: Workspace['secrets'],
  ) => ({
    host,
    hazards,
    policy: session.policy,
    workspace: { ...session.workspace, secrets: [...session.workspace.secrets, ...secrets] },
  });
  return headSessions.map((session, index) => ({
    base: createRevision(base, findBaseSession(session.invocation), index === 0 ? base.workspace.secrets : []),
    head: createRevision(head, session, []),
    invocation: session.invocation.id,
  }));
}
