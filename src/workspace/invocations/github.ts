import { posix } from 'node:path';
import { type DocumentNode, getProperty, getString, getStrings, isStringNode } from '../../syntax/document.ts';
import type { Located, Span } from '../../syntax/span.ts';
import { getOwnValue } from '../../util/collections.ts';
import { type ActionRun, readActionStep, type StepInputs } from './action.ts';
import { findCommandRuns } from './commands.ts';
import type { InvocationFiles } from './files.ts';
import { createUnknownValue } from './known-arguments.ts';
import { listEvents, listWorkflowPaths, resolveEvent, restrictTriggers } from './triggers.ts';
import {
  assignIds,
  compareActors,
  type Invocation,
  type Run,
  type Token,
  type Trigger,
  type UnknownValue,
  type UnnamedInvocation,
} from './types.ts';
import { expandExpressions, getSpanText } from './values.ts';

/** What a step inherits from the workflow, the job and the steps that call it. */
interface StepContext {
  files: InvocationFiles;
  triggers: readonly Trigger[];
  conditions: readonly string[];
  env: Record<string, string>;
  inputs: StepInputs;
  token: Token;
  workingDirectory?: DocumentNode;
  /** The paths of the enclosing local actions and reusable workflows. */
  callers: readonly string[];
  /** The paths of every local action and reusable workflow that a workflow calls. */
  calledPaths: Set<string>;
}

/** What the earlier steps of a job have done. */
interface JobState {
  runnerLabels?: Located<string>[];
  hasCheckout: boolean;
  outsiderCheckout?: Span;
  /** A step, a job or an environment that may refuse the actor. */
  actorCheck?: Located<string>;
  unknowns: UnknownValue[];
}

/** A run needs a credential or a provider, so even a workflow that only calls a script has one of these words. */
const MENTION = /claude|anthropic/i;
const LOCAL_USES = /\buses: *["']?(\.\/[^\s"',}]*)/g;
const ACTOR_CHECK =
  /author_association|CollaboratorPermission|collaborators\/|checkMembership|\/members(?:hips)?\/|(?:user|actor)-(?:permission|teams)|check-permissions?@|permission-(?:check|action)/i;
const SETTINGS_WRITE =
  /(?:>|\b(?:cp|mv|tee|rm|ln) ).{0,200}?\.claude(?:\.json|\/settings|\/?["']?(?:\s|$))|(?:>|\b(?:cp|tee) ).{0,200}?managed-settings|\bclaude (?:mcp add|plugin install|config set)/;
const PULL_REQUEST_COMMIT = /head[._]sha|refs\/pull\/|merge_commit_sha/;
/** The name of a fork's branch resolves only together with `repository`. */
const FORK_BRANCH = /head[._](?:sha|ref|branch)|refs\/pull\//;
/** A fork of the action takes the same inputs, and can do anything with them. */
const ACTION_FORK = /^(?!\.\/)[^/]+\/claude-code-(?:base-)?action[/@]/i;

/** Returns the file that a local `uses` names: a reusable workflow, or the metadata of an action. */
function findLocalFile(files: InvocationFiles, uses: string): string | undefined {
  const path = posix.join(files.root, uses).replace(/\/$/, '');
  const candidates = /\.ya?ml$/.test(path) ? [path] : [`${path}/action.yml`, `${path}/action.yaml`];
  return uses.startsWith('./') && !uses.includes('..') ? candidates.find(files.readText) : undefined;
}

/** Whether the text of `start`, or of a local file that it uses, mentions Claude Code. */
function mentionsClaude(files: InvocationFiles, start: string): boolean {
  const paths = new Set([start]);
  for (const path of paths) {
    if (files.containsPattern(path, MENTION)) return true;
    for (const [, uses = ''] of files.readText(path)?.text.matchAll(LOCAL_USES) ?? [])
      paths.add(findLocalFile(files, uses) ?? start);
  }
  return false;
}

function expandNode({ files, env, inputs }: StepContext, node: DocumentNode): Located<string> {
  return expandExpressions(node, (name) => {
    if (name === 'github.workspace') return files.root;
    if (name.startsWith('inputs.')) return inputs.get(name.slice('inputs.'.length))?.value;
    const variable = name.startsWith('env.') ? name.slice('env.'.length) : '';
    return getOwnValue(env, variable.toUpperCase()) ?? getOwnValue(env, variable);
  });
}

const readInputs = (context: StepContext, node: DocumentNode | undefined): StepInputs =>
  new Map(
    [...(node?.members ?? [])].map(([name, member]) => [
      name.toLowerCase(),
      { ...expandNode(context, member), keySpan: member.keySpan },
    ]),
  );

function readToken(node: DocumentNode | undefined): Token | undefined {
  if (!node) return undefined;
  const entries = node.members
    ? [...node.members].map(([scope, { value }]) => [scope, String(value)])
    : [['all', String(node.value).replace('-all', '')]];
  return { kind: 'workflow', permissions: Object.fromEntries(entries), span: node.span };
}

/** Adds the `env`, `if`, `permissions` and working directory of a workflow, a job or a step. */
function extendContext(context: StepContext, node: DocumentNode): StepContext {
  const variables = [...(getProperty(node, 'env')?.members ?? [])];
  const condition = getProperty(node, 'if');
  return {
    ...context,
    env: {
      ...context.env,
      ...Object.fromEntries(variables.map(([name, value]) => [name, expandNode(context, value).value])),
    },
    conditions: condition ? [...context.conditions, String(condition.value)] : context.conditions,
    token: readToken(getProperty(node, 'permissions')) ?? context.token,
    workingDirectory:
      getProperty(node, 'working-directory') ??
      getProperty(node, 'defaults', 'run', 'working-directory') ??
      context.workingDirectory,
  };
}

/** Returns the local action or reusable workflow that `caller` uses, and the context inside it. */
function enterLocalFile(context: StepContext, caller: DocumentNode) {
  const { files, callers } = context;
  const path = findLocalFile(files, getString(caller, 'uses') ?? '');
  if (!path || callers.includes(path) || !mentionsClaude(files, path)) return undefined;
  if (!files.checkDepth(caller, callers.length)) return undefined;
  const tree = files.readYaml(path);
  if (!tree) return undefined;
  context.calledPaths.add(path);
  const declared = getProperty(tree, 'inputs') ?? getProperty(tree, 'on', 'workflow_call', 'inputs');
  const defaults = [...(declared?.members ?? [])].map(([name, member]) => {
    const node = getProperty(member, 'default') ?? { span: member.span };
    return [name.toLowerCase(), { ...expandNode(context, node), keySpan: member.keySpan }] as const;
  });
  const inputs = new Map([...defaults, ...readInputs(context, getProperty(caller, 'with'))]);
  return { tree, context: { ...context, inputs, callers: [...callers, path], workingDirectory: undefined } };
}

function createInvocation(context: StepContext, state: JobState, run: Run, action?: ActionRun): UnnamedInvocation {
  const open = restrictTriggers(context.triggers, context.conditions, action?.actors ?? 'anyone');
  const actorCheck = open.some(({ actors }) => compareActors(actors, 'unknown') > 0) && state.actorCheck;
  const isRestored = action?.restoresSettings && open.every(({ event }) => event !== 'workflow_run');
  return {
    ...run,
    platform: 'github',
    triggers: actorCheck ? restrictTriggers(open, [], 'unknown') : open,
    token: action?.token ?? context.token,
    workflowToken: action?.token && context.token,
    runnerLabels: state.runnerLabels,
    hasCheckout: state.hasCheckout,
    outsiderCheckout: isRestored ? undefined : state.outsiderCheckout,
    unknowns: [
      ...run.unknowns,
      ...state.unknowns.slice(0, 1),
      ...(actorCheck ? [createUnknownValue(actorCheck, 'actor-check')] : []),
    ],
  };
}

function findActorCheck({ span }: DocumentNode): Located<string> | undefined {
  const match = ACTOR_CHECK.exec(getSpanText(span));
  return match ? { value: match[0], span: { ...span, offset: span.offset + match.index } } : undefined;
}

function recordStepEffects(state: JobState, step: DocumentNode): void {
  const [uses = '', script = ''] = [getString(step, 'uses'), getString(step, 'run')];
  // A checkout into `path` leaves the start directory as it is.
  if (/checkout/i.test(uses) && (getString(step, 'with', 'path') ?? '.') === '.') {
    const ref = getProperty(step, 'with', 'ref');
    const pattern = getProperty(step, 'with', 'repository') ? FORK_BRANCH : PULL_REQUEST_COMMIT;
    state.hasCheckout = true;
    state.outsiderCheckout = pattern.test(String(ref?.value)) ? ref?.span : undefined;
  }
  state.hasCheckout ||= uses.startsWith('./') || /\bgit (?:clone|checkout)\b/.test(script);
  if (/\bgh pr checkout\b/.test(script)) state.outsiderCheckout ??= step.span;
  const body = getProperty(step, 'run') ?? getProperty(step, 'with', 'script') ?? getProperty(step, 'uses');
  state.actorCheck ??= body && findActorCheck(body);
  if (SETTINGS_WRITE.test(script)) state.unknowns.push({ code: 'earlier-step', value: script, span: step.span });
}

function findStepRuns(outer: StepContext, state: JobState, step: DocumentNode): UnnamedInvocation[] {
  const { files } = outer;
  if (!files.consumeBudget(step)) return [];
  const context = extendContext(outer, step);
  const { env, workingDirectory } = context;
  const [uses, script] = [getProperty(step, 'uses'), getProperty(step, 'run')];
  const events = context.triggers.map(({ event }) => event);
  const action =
    isStringNode(uses) && readActionStep(uses, readInputs(context, getProperty(step, 'with')), env, events);
  if (action) {
    const directory = posix.resolve(files.root, (action.run.kind === 'base-action' && env.CLAUDE_WORKING_DIR) || '.');
    const isKnown = files.isProjectDirectory(directory);
    const unknowns = [...action.run.unknowns, ...(isKnown ? [] : [createUnknownValue(uses, 'directory')])];
    const run = { ...action.run, directory: isKnown ? directory : files.root, unknowns };
    return [createInvocation(context, state, run, action)];
  }
  if (isStringNode(uses) && ACTION_FORK.test(uses.value))
    files.reader.recordNotExamined(uses.span.file.path, { code: 'remote-workflow', name: uses.value });
  recordStepEffects(state, step);
  const local = enterLocalFile(context, step);
  if (local) return findRunsInSteps(local.context, state, getProperty(local.tree, 'runs'));
  if (!script) return [];
  const directory = posix.resolve(files.root, workingDirectory ? expandNode(context, workingDirectory).value : '.');
  const shellEnv = { ...env, GITHUB_WORKSPACE: files.root };
  const runs = findCommandRuns(expandNode(context, script), { files, directory, env: shellEnv });
  return runs.map((run) => createInvocation(context, state, run));
}

const findRunsInSteps = (context: StepContext, state: JobState, owner: DocumentNode | undefined) =>
  (getProperty(owner, 'steps')?.items ?? []).flatMap((step) => findStepRuns(context, state, step));

/** Returns the jobs that must succeed before `job` starts. */
function listNeededJobs(workflow: DocumentNode, job: DocumentNode): DocumentNode[] {
  const jobs = new Set([job]);
  for (const current of jobs) {
    if (/always\(|cancelled\(|failure\(/.test(getString(current, 'if') ?? '')) continue;
    for (const { value } of getStrings(getProperty(current, 'needs')))
      jobs.add(getProperty(workflow, 'jobs', value) ?? job);
  }
  return [...jobs].slice(1);
}

function findJobRuns(outer: StepContext, workflow: DocumentNode, job: DocumentNode): UnnamedInvocation[] {
  const neededJobs = listNeededJobs(workflow, job).filter((needed) => outer.files.consumeBudget(needed));
  const conditions = [...outer.conditions, ...neededJobs.flatMap((needed) => getString(needed, 'if') ?? [])];
  const context = extendContext(extendContext({ ...outer, conditions }, workflow), job);
  const local = enterLocalFile(context, job);
  if (local) {
    const jobs = [...(getProperty(local.tree, 'jobs')?.members?.values() ?? [])];
    return jobs.flatMap((called) =>
      outer.files.consumeBudget(called) ? findJobRuns({ ...local.context, env: {} }, local.tree, called) : [],
    );
  }
  const uses = getProperty(job, 'uses');
  if (isStringNode(uses) && !uses.value.startsWith('./') && MENTION.test(getSpanText(job.span)))
    outer.files.reader.recordNotExamined(uses.span.file.path, { code: 'remote-workflow', name: uses.value });
  const environment = [job, ...neededJobs].map((each) => getProperty(each, 'environment')).find(Boolean);
  const actorCheck =
    neededJobs
      .flatMap((needed) => getProperty(needed, 'steps') ?? [])
      .flatMap((steps) => findActorCheck(steps) ?? [])[0] ??
    (environment && { value: 'environment', span: environment.span });
  const runner = getProperty(job, 'runs-on');
  const runnerLabels = [runner, ...(runner?.members?.values() ?? [])].flatMap((node) => getStrings(node));
  return findRunsInSteps(context, { runnerLabels, hasCheckout: false, actorCheck, unknowns: [] }, job);
}

/** Finds the runs in workflows. A run in a local action or a reusable workflow belongs to each job that calls it. */
export function findGithubInvocations(files: InvocationFiles): Invocation[] {
  const calledPaths = new Set<string>();
  const createContext = (triggers: Trigger[]): StepContext => ({
    files,
    triggers,
    conditions: [],
    env: {},
    inputs: new Map(),
    token: { kind: 'workflow' },
    callers: [],
    calledPaths,
  });
  const workflows = listWorkflowPaths(files).flatMap((path) => {
    const workflow = mentionsClaude(files, path) && files.readYaml(path);
    if (!workflow) return [];
    const context = createContext(listEvents(workflow).map((event) => resolveEvent(files, event)));
    const invocations = [...(getProperty(workflow, 'jobs')?.members ?? [])].flatMap(([name, job]) =>
      assignIds(`${workflow.span.file.label}#${name}`, findJobRuns(context, workflow, job)),
    );
    return { path, invocations, isOnlyCalled: context.triggers.every(({ event }) => event === 'workflow_call') };
  });
  const actions = [files.root, ...files.listPaths('.github/actions')].flatMap((directory) => {
    const path = findLocalFile(files, `.${directory.slice(files.root.length)}/`);
    const runs = path && files.containsPattern(path, MENTION) && getProperty(files.readYaml(path), 'runs');
    if (!runs) return [];
    const context = createContext([resolveEvent(files, { name: 'workflow_call', span: runs.span })]);
    const found = findRunsInSteps(context, { hasCheckout: true, unknowns: [] }, runs);
    return { path, invocations: assignIds(`${runs.span.file.label}#runs`, found), isOnlyCalled: true };
  });
  return [...workflows, ...actions].flatMap(({ path, invocations, isOnlyCalled }) =>
    isOnlyCalled && calledPaths.has(path) ? [] : invocations,
  );
}
