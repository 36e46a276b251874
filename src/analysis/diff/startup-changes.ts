import data from '../../../rules/setting-classes.json' with { type: 'json' };
import { type CompiledPolicy, derivePolicy } from '../../engine/compile.ts';
import { formatPathLabel, toAbsolutePath } from '../../engine/environment.ts';
import { type HookApproval, parseMatcherList } from '../../engine/hooks.ts';
import { readSourceFile, wrapReadError } from '../../host/read.ts';
import { toPlainValue } from '../../syntax/document.ts';
import { parseJson } from '../../syntax/json/parse.ts';
import type { SourceFile, Span } from '../../syntax/span.ts';
import { defineQuery, lazy } from '../../util/cache.ts';
import { groupBy, unique, uniqueBy } from '../../util/collections.ts';
import { getPathWithin } from '../../util/paths.ts';
import { listServerBundles } from '../../workspace/plugins.ts';
import type { Code } from '../../workspace/scripts.ts';
import type { StartupCommand } from '../../workspace/startup-commands.ts';
import type { Hook, McpServer, Workspace } from '../../workspace/types.ts';
import {
  type ConfigChange,
  diffByKey,
  type Revision,
  type RevisionWithHost,
  serializeCanonically,
} from './config-change.ts';
import { omitUnreachableRules } from './makefile.ts';
import { listNamedFiles, listSearchPathPrograms, listTaskFiles } from './named-files.ts';

const MAKEFILE = /\/(?:GNU)?makefile$/i;
const VARIABLE_REFERENCE = /(?<=\$\{?|\$env:|env\.|(?:env|environ|ENV)(?:\.get)?[[(]["'])\w+/g;

const omitKeys = (value: unknown, keys: readonly string[]) =>
  Object.fromEntries(Object.entries(value ?? {}).filter(([key]) => !keys.includes(key)));

const isGuardHook = ({ event }: Hook): boolean => data.guardEvents.includes(event);

/** The order of the names in a list is not significant, and `*` is the same as no matcher. */
const normalizeMatcher = (matcher: string): string =>
  parseMatcherList(matcher)?.sort().join('|') ?? matcher.replace(/^\.?\*$/, '');

function listMatchersByHandler(entries: readonly { hook: Hook; handlerKey: string }[]): Map<string, string> {
  return new Map(
    [...groupBy(entries, ({ handlerKey }) => handlerKey)].map(([key, group]) => {
      const names = group.flatMap(({ hook }) => parseMatcherList(hook.matcher) ?? normalizeMatcher(hook.matcher));
      return [key, JSON.stringify(unique(names).sort())];
    }),
  );
}

const getApprovalsBySpan = defineQuery(
  ({ hookApprovals }: CompiledPolicy) => new Map(hookApprovals.map((approval) => [approval.span, approval])),
);

/** If `hook` approves calls in `head`, returns that approval and the base policy with it as the only one. */
function isolateApproval(
  base: Revision,
  head: Revision,
  hook: Hook | undefined,
): { approval: HookApproval; isolatedPolicy: CompiledPolicy } | undefined {
  const approval = hook && getApprovalsBySpan(head.policy).get(hook.span);
  return approval && { approval, isolatedPolicy: derivePolicy(base.policy, { hookApprovals: [approval] }) };
}

/** Returns the span of the command, URL or prompt of `hook`, which says more than its opening brace. */
const locateHook = ({ node, span }: Hook): Span =>
  ['command', 'url', 'prompt'].map((key) => node.members?.get(key)?.span).find(Boolean) ?? span;

export function diffHooks(base: Revision, head: Revision): ConfigChange[] {
  const listEntries = ({ workspace, policy }: Revision) => {
    // A renamed agent has its new name in both policies.
    const agentNames = new Map(
      policy.agents.flatMap(({ name, origin, definition }) => (origin === 'main' ? [] : [[definition?.name, name]])),
    );
    return workspace.hooks.map((hook) => {
      const agent = hook.agent && (agentNames.get(hook.agent) ?? hook.agent);
      const definition = omitKeys(toPlainValue(hook.node), ['statusMessage']);
      const content = serializeCanonically([hook.event, normalizeMatcher(hook.matcher), definition, agent, hook.skill]);
      return { hook, agent, content, handlerKey: serializeCanonically([hook.event, definition, agent, hook.skill]) };
    });
  };
  const entries = [listEntries(base), listEntries(head)] as const;
  // Splitting or joining the matchers of one handler changes nothing.
  const [baseMatchers, headMatchers] = entries.map((each) => listMatchersByHandler(each));
  const isChanged = ({ handlerKey }: { handlerKey: string }) =>
    baseMatchers?.get(handlerKey) !== headMatchers?.get(handlerKey);
  const { added, removed } = diffByKey(
    entries[0].filter(isChanged),
    entries[1].filter(isChanged),
    ({ content }) => content,
  );
  const agentNames = new Set(head.policy.agents.map(({ name }) => name));
  const skillNames = new Set(head.policy.skills.map(({ name }) => name));
  return [
    ...added.map(
      ({ hook, content }): ConfigChange => ({
        code: 'hook-added',
        hook,
        span: locateHook(hook),
        widening: 'startupCode',
        content,
        ...isolateApproval(base, head, hook),
      }),
    ),
    ...removed.map(({ hook, agent, content }): ConfigChange => {
      const hasOwner = (!agent || agentNames.has(agent)) && (!hook.skill || skillNames.has(hook.skill));
      const widening = hasOwner && isGuardHook(hook) ? 'guardRemoved' : undefined;
      return { code: 'hook-removed', hook, span: locateHook(hook), removed: true, widening, content };
    }),
  ];
}

const listServers = ({ mcpServers, agents }: Workspace): { server: McpServer; ownerAgent?: string }[] => [
  ...mcpServers.map((server) => ({ server })),
  ...agents.flatMap(({ name, mcpServers: servers, loadError }) =>
    servers.flatMap((server) => ('target' in server && !loadError ? { server, ownerAgent: name } : [])),
  ),
];

export function diffMcpServers(base: Revision, head: Revision): ConfigChange[] {
  const listEntries = ({ workspace }: Revision) =>
    listServers(workspace).map((entry) => {
      const { name, node, span } = entry.server;
      const definition = { type: 'stdio', args: [], env: {}, ...omitKeys(toPlainValue(node), ['description']) };
      return { ...entry, span, content: serializeCanonically([name, definition, entry.ownerAgent]) };
    });
  const { added, removed } = diffByKey(listEntries(base), listEntries(head), ({ content }) => content);
  return [
    ...added.map((entry): ConfigChange => ({ code: 'mcp-server-added', ...entry, widening: 'startupCode' })),
    ...removed.map((entry): ConfigChange => ({ code: 'mcp-server-removed', ...entry, removed: true })),
  ];
}

/** Lists the code that runs with no prompt, each with the command that first reaches it. */
function listStartupCode({ startupCommands }: Workspace): Map<Code, StartupCommand> {
  const owners = new Map<Code, StartupCommand>();
  for (const owner of startupCommands)
    for (const { value } of owner.entryPoints) if (!owners.has(value)) owners.set(value, owner);
  for (const [{ calls }, owner] of owners) for (const { code } of calls) if (!owners.has(code)) owners.set(code, owner);
  return owners;
}

/** Returns a test of whether a variable loads code in `revision`, or a startup command or its script refers to it. */
export function createVariableUsageTest({ workspace }: Revision): (name: string) => boolean {
  const getNames = lazy(() => {
    const referenced = [...listStartupCode(workspace).keys()].flatMap(
      ({ text }) => text?.match(VARIABLE_REFERENCE) ?? [],
    );
    return new Set([
      ...referenced,
      ...workspace.startupCommands.flatMap(({ injectsCode, name }) => (injectsCode ? name : [])),
    ]);
  });
  return (name) => getNames().has(name);
}

/** Compares the `package.json` scripts that a startup command runs in both revisions. */
export function diffPackageScripts(base: Revision, head: Revision): ConfigChange[] {
  const baseCommands = new Set(base.workspace.startupCommands.map(({ command }) => command));
  const listEntries = ({ workspace }: Revision) =>
    workspace.startupCommands.flatMap(({ command, entryPoints, span: ownerSpan }) =>
      entryPoints.flatMap(({ value, span }) =>
        span.file === ownerSpan.file ? [] : { command, span, content: serializeCanonically([command, value.text]) },
      ),
    );
  return diffByKey(listEntries(base), listEntries(head), ({ content }) => content).added.map(
    ({ command, span, content }) => ({
      code: 'package-script-changed',
      command: command ?? '',
      status: baseCommands.has(command) ? 'changed' : 'added',
      span,
      widening: 'startupCode',
      content,
    }),
  );
}

/** Returns the span of the first line of `file` that differs from `baseText`. */
function locateFirstDifference(file: SourceFile, baseText = ''): Span {
  const baseLines = baseText.split(/\r?\n/);
  let offset = 0;
  for (const [index, line] of file.text.split('\n').entries()) {
    if (line.replace(/\r$/, '') !== baseLines[index]) return { file, offset, length: line.length };
    offset += line.length + 1;
  }
  return { file, offset: 0, length: 0 };
}

/** Lists the files that the startup commands of `revision` run or read, each with the first command that does. */
function listScripts(
  revision: RevisionWithHost,
): { path: string; file?: SourceFile; owner: Partial<StartupCommand> }[] {
  const entries = [...listStartupCode(revision.workspace)];
  const scripts = entries.flatMap(([{ script }, owner]) => (script ? { ...script, owner } : []));
  const namedFiles = entries.flatMap(([code, owner]) => {
    const isServerCommand = owner.kind === 'mcp-server' && !code.script;
    const includesData = isServerCommand || Boolean(owner.hook && isGuardHook(owner.hook));
    return [...listNamedFiles(revision, code, { includesData, isServerCommand }), ...listTaskFiles(revision, code)].map(
      (path) => ({ path, owner }),
    );
  });
  const programs = listSearchPathPrograms(revision).map(({ path, span }) => ({ path, owner: { span } }));
  return uniqueBy([...scripts, ...namedFiles, ...programs], ({ path }) => path);
}

/** A carriage return after the interpreter's name stops a script from starting, except on Windows. */
const hasCrlfShebang = (text: string): boolean => /^#![^\n]*\r\n/.test(text);

/** Compares the repository's scripts that the commands of `head` run. A missing script has no content. */
export function diffScripts(base: RevisionWithHost, head: RevisionWithHost): ConfigChange[] {
  const { root, platform } = head.workspace.environment;
  const readContent = ({ host, workspace }: RevisionWithHost, path: string) =>
    wrapReadError(formatPathLabel(workspace.environment, path), () => {
      const stats = host.stat(path);
      if (stats?.kind !== 'file') return undefined;
      // A symlink that leaves the repository is compared by its target.
      const realPath = workspace.environment.realPath(path);
      const text = getPathWithin(root, realPath) === undefined ? realPath : host.readText(path);
      return { ...stats, text: text.replaceAll('\r\n', '\n'), canStart: platform === 'win32' || !hasCrlfShebang(text) };
    });
  const getCallerText = lazy(() => [...listStartupCode(head.workspace).keys()].map(({ text }) => text).join('\n'));
  const headScripts = listScripts(head);
  const headPaths = new Set(headScripts.map(({ path }) => path));
  const baseScripts = listScripts(base);
  const basePaths = new Set(baseScripts.map(({ path }) => path));
  const headCommands = new Set(head.workspace.startupCommands.map(({ command }) => command));
  // A deleted module is no longer found as an import, although the same command still runs.
  const deletedScripts = baseScripts.filter(
    ({ path, owner }) =>
      !headPaths.has(path) && owner.command && headCommands.has(owner.command) && !head.host.stat(path),
  );
  return [...headScripts, ...deletedScripts].flatMap(({ path, file, owner }): ConfigChange | [] => {
    if (
      getPathWithin(root, head.workspace.environment.realPath(path)) === undefined &&
      getPathWithin(root, path) === undefined
    )
      return [];
    const [before, after] = [readContent(base, path), readContent(head, path)];
    const [beforeText, afterText] = [before, after].map((content) =>
      content && MAKEFILE.test(path) ? omitUnreachableRules(content.text, getCallerText()) : content?.text,
    );
    const isModeChanged =
      before?.isExecutable !== undefined &&
      after?.isExecutable !== undefined &&
      before.isExecutable !== after.isExecutable;
    const isDisabled = Boolean(before?.canStart && after?.canStart === false && owner.hook && isGuardHook(owner.hook));
    if ((beforeText === afterText && !isModeChanged && !isDisabled) || (!after && !basePaths.has(path))) return [];
    return {
      code: 'script-changed',
      path,
      status: after ? (before ? 'changed' : 'added') : 'removed',
      span: after && file ? locateFirstDifference(file, before?.text) : owner.span,
      widening: after && !isDisabled ? 'startupCode' : 'guardRemoved',
      content: [getPathWithin(root, path), after?.text, isModeChanged, isDisabled],
      ...isolateApproval(base, head, owner.hook),
    };
  });
}

/** Compares the manifests and other JSON files of the plugins and marketplaces inside the repository. */
export function diffPluginFiles(base: RevisionWithHost, head: RevisionWithHost): ConfigChange[] {
  const { environment, files } = head.workspace;
  const readDefinition = (revision: RevisionWithHost, path: string) => {
    const file = readSourceFile(revision.host, revision.workspace.environment, path);
    const tree = file && parseJson(file).tree;
    // Hooks and MCP servers are compared one by one, except for a server in a bundle, which is not read.
    const bundles = listServerBundles(tree).map(({ value }) => value);
    return (
      file && {
        file,
        content: serializeCanonically({
          ...omitKeys(tree && toPlainValue(tree), [...data.pluginMetadata, 'hooks', 'mcpServers', 'agent']),
          ...(bundles.length > 0 && { bundles }),
        }),
      }
    );
  };
  const baseLabels = new Set(base.workspace.files.map(({ file }) => file));
  return files.flatMap(({ file: label, kind }): ConfigChange | [] => {
    const path = toAbsolutePath(environment, label);
    const after =
      kind === 'plugin' && getPathWithin(environment.root, path) !== undefined && readDefinition(head, path);
    if (!after) return [];
    const before = baseLabels.has(label) ? readDefinition(base, path) : undefined;
    const isManifest = path.endsWith('/.claude-plugin/plugin.json');
    if (after.content === (before?.content ?? (isManifest ? undefined : '{}'))) return [];
    const span = locateFirstDifference(after.file, before?.file.text);
    return {
      code: 'plugin-file-changed',
      path,
      status: before ? 'changed' : 'added',
      span,
      widening: 'plugin',
      content: after.content,
    };
  });
}
