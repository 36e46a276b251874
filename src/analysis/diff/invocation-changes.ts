import data from '../../../rules/invocations.json' with { type: 'json' };
import { getLaunchSources } from '../../resolve/launch.ts';
import { findFlag } from '../../syntax/claude-flags.ts';
import type { Span } from '../../syntax/span.ts';
import { getOwnValue, unique } from '../../util/collections.ts';
import { SCRUB_VARIABLE } from '../../workspace/invocations/action.ts';
import { compareActors, type Invocation, type Token } from '../../workspace/invocations/types.ts';
import { getSpanText, unmaskText } from '../../workspace/invocations/values.ts';
import { getBuiltInHazards } from '../hazards/catalog.ts';
import { findInvocationRisks, getRequestedMode } from '../invocations/risks.ts';
import { type ConfigChange, diffByKey, locateChange, type Revision, serializeCanonically } from './config-change.ts';
import { isVariableWidening } from './setting-classes.ts';
import { createVariableUsageTest } from './startup-changes.ts';
import type { WideningCode } from './widening-codes.ts';

const ACCESS_LEVELS = ['none', 'read', 'write'];
const SECRET_REFERENCE = /\$\{\{.*\b(?:secrets|github\.token)\b/is;
const HOSTED_RUNNER = /^(?:ubuntu|windows|macos)-(?:latest|slim|[\d.]+)(?:-arm|-x?large)?$/;
/** These flags only remove something, so adding one is harmless. `--bare` is not among them, as it removes hooks too. */
const RESTRICTING_FLAGS = ['--disable-slash-commands', '--restricted', '--strict-mcp-config'];
/** The other comparisons find the effects of the remaining flags. */
const UNCOMPARED_FLAGS = ['--agent', '--plugin-dir'];

const createChange = (key: string, head: unknown, span: Span, widening?: WideningCode): ConfigChange => ({
  code: 'setting-set',
  key,
  head,
  span,
  widening,
  content: [key, head],
});

const createRemoval = (key: string, span: Span, widening: WideningCode): ConfigChange => ({
  code: 'setting-unset',
  key,
  ...locateChange(span, undefined),
  widening,
  content: key,
});

/** A run that becomes open to outsiders is as severe as the worst thing that it can do. */
function diffTriggers(base: Invocation, invocation: Invocation, head: Revision): ConfigChange[] {
  return invocation.triggers.flatMap(({ event, span, actors, hasOutsiderText }) => {
    const before = base.triggers.find((trigger) => trigger.event === event);
    if (before && before.actors === actors) return [];
    const isWider = before ? compareActors(actors, before.actors) > 0 : hasOutsiderText || base.triggers.length === 0;
    const isOpened = isWider && compareActors(actors, 'unknown') > 0;
    const [risk] = isOpened ? findInvocationRisks({ ...head, invocation }, getBuiltInHazards()) : [];
    const widening = risk?.code === 'any-command' ? 'anyCode' : isWider ? 'setting' : undefined;
    return createChange(`on.${event}.startedBy`, actors, span, widening);
  });
}

/** Permissions that the files do not state may be any. */
const getAccessLevel = (token: Token | undefined, scope: string): number =>
  ACCESS_LEVELS.indexOf(token?.permissions ? (token.permissions[scope] ?? token.permissions.all ?? 'none') : 'write');

function diffToken(key: string, base: Token | undefined, head: Token | undefined, span: Span): ConfigChange[] {
  if (!head) return [];
  if (!head.permissions) {
    const [before, after] = [base, head].map((token) =>
      token?.kind === 'custom' && token.span ? getSpanText(token.span).replace(/["'\s]/g, '') : token?.kind,
    );
    if (before === after && !base?.permissions) return [];
    const change = createChange(key, head.kind === 'custom' ? 'custom' : 'default', head.span ?? span, 'setting');
    return [{ ...change, content: [key, after] }];
  }
  return Object.entries(head.permissions).flatMap(([scope, access]) =>
    getAccessLevel(head, scope) > getAccessLevel(base, scope)
      ? createChange(`${key}.${scope}`, access, head.span ?? span, access === 'write' ? 'setting' : undefined)
      : [],
  );
}

const diffTokens = (base: Invocation, head: Invocation): ConfigChange[] => [
  ...diffToken('permissions', base.token, head.token, head.span),
  ...diffToken('GITHUB_TOKEN.permissions', base.workflowToken ?? base.token, head.workflowToken, head.span),
];

const listInputEntries = ({ inputs }: Invocation, name: string): string[] =>
  unmaskText(inputs?.get(name)?.value ?? '')
    .split(/[,\n]/)
    .map((entry) => entry.trim())
    .filter((entry) => entry !== '' && entry !== 'false');

/** Compares the action's inputs that give access without a flag. An absent allow list permits everything. */
function diffInputs(base: Invocation, head: Invocation): ConfigChange[] {
  return [...data.grantInputs, ...data.allowListInputs].flatMap((name) => {
    const [before, after] = [listInputEntries(base, name), listInputEntries(head, name)];
    const span = head.inputs?.get(name)?.span ?? head.span;
    if (data.allowListInputs.includes(name)) {
      if (before.length === 0) return [];
      if (after.length === 0) return createRemoval(name, base.inputs?.get(name)?.span ?? base.span, 'setting');
    }
    const added = before.includes('*') ? [] : after.filter((entry) => !before.includes(entry));
    // An input can hold a private key, so only the digest gets its entries.
    const value = name === 'ssh_signing_key' ? true : after.join();
    return added.length > 0 ? { ...createChange(name, value, span, 'setting'), content: [name, added] } : [];
  });
}

/** A variable of the run is judged as one in the `env` setting. One that holds a secret gives the run a credential. */
function diffVariables(base: Invocation, head: Invocation, revision: Revision): ConfigChange[] {
  const context = { isVariableUsed: createVariableUsageTest(revision) };
  // The action sets the scrub variable only while it admits users without write access.
  const isImplicit = (name: string) =>
    name === 'GITHUB_WORKSPACE' ||
    (name === SCRUB_VARIABLE && !head.env[name] && base.inputs?.has('allowed_non_write_users'));
  return unique([...Object.keys(base.env), ...Object.keys(head.env)]).flatMap((name) => {
    const [before, after] = [base, head].map(({ env }) => {
      const value = getOwnValue(env, name);
      return value && unmaskText(value).replace(/(?<=\{\{)\s+|\s+(?=\}\})/g, '');
    });
    if (before === after || isImplicit(name)) return [];
    if (!SECRET_REFERENCE.test(after ?? '') && !isVariableWidening(name, after, context)) return [];
    const key = `env.${name}`;
    return after === undefined
      ? createRemoval(key, base.span, 'variable')
      : createChange(key, after, head.span, 'variable');
  });
}

/** A runner that GitHub does not host can have its own files, credentials and network. */
function diffRunner(base: Invocation, head: Invocation): ConfigChange[] {
  return diffByKey(base.runnerLabels ?? [], head.runnerLabels ?? [], ({ value }) => value)
    .added.filter(({ value }) => !HOSTED_RUNNER.test(value))
    .map(({ value, span }) => createChange('runs-on', value, span, 'setting'));
}

function diffFlags({ workspace: { launch: base } }: Revision, { workspace: { launch: head } }: Revision) {
  const getValues = (flag: ReturnType<typeof findFlag>) => flag?.values.flatMap(({ value }) => value.split(/[ ,]+/));
  const names = unique([...base.flags, ...head.flags].map(({ name }) => name));
  return names.flatMap((name): ConfigChange | [] => {
    const [before, after] = [findFlag(base.flags, name), findFlag(head.flags, name)];
    const [baseValues, headValues = []] = [getValues(before), getValues(after)];
    const isAllowList = name === '--tools';
    if (!after) {
      const isRestriction = isAllowList || name === '--agent' || RESTRICTING_FLAGS.includes(name);
      return before && isRestriction ? createRemoval(name, before.span, isAllowList ? 'toolGained' : 'setting') : [];
    }
    if (baseValues?.join() === headValues.join()) return [];
    const value = headValues.join() || true;
    if (isAllowList) {
      const isWider =
        baseValues && !baseValues.includes('default') && headValues.some((tool) => !baseValues.includes(tool));
      return createChange(name, value, after.span, isWider ? 'toolGained' : undefined);
    }
    const isUnknown = after.problem !== undefined || UNCOMPARED_FLAGS.includes(name);
    return isUnknown ? createChange(name, value, after.span, 'unknownChange') : [];
  });
}

const loadsProject = ({ workspace: { launch, invocation } }: Revision): boolean =>
  invocation?.hasCheckout === true && getLaunchSources(launch.flags).includes('project');

/** Nobody chooses another mode in an unattended run, so starting in bypassPermissions allows any command. */
function diffBypass(base: Revision, head: Revision, { span }: Invocation): ConfigChange[] {
  const [before, after] = [base, head].map(getRequestedMode);
  if (before === after || after !== 'bypassPermissions') return [];
  const { flags } = head.workspace.launch;
  const flag = findFlag(flags, '--dangerously-skip-permissions') ?? findFlag(flags, '--permission-mode');
  return [createChange('mode', after, flag?.span ?? head.policy.startMode.span ?? span, 'anyCode')];
}

/** Locates the loss of the project's rules in the workflow. The rules themselves are separate changes. */
function diffSources(base: Revision, head: Revision, { span }: Invocation): ConfigChange[] {
  const hasRestrictions = [...base.policy.rules.deny, ...base.policy.rules.ask].some(
    ({ source }) => source === 'project',
  );
  if (!hasRestrictions || loadsProject(head)) return [];
  const flag = findFlag(head.workspace.launch.flags, '--setting-sources');
  const [key, value] = flag ? [flag.name, flag.values[0]?.value] : ['checkout', false];
  return [createChange(key, value, flag?.span ?? span, 'restrictionLifted')];
}

/** Lists the changes to a run that its session's rules do not show: who starts it, its credentials, and its environment. */
export function diffInvocation(base: Revision, head: Revision): ConfigChange[] {
  const [before, after] = [base.workspace.invocation, head.workspace.invocation];
  if (!before || !after) return [];
  const unknowns = diffByKey(before.unknowns, after.unknowns, ({ code, value }) => code + value).added;
  const checkout = !before.outsiderCheckout && after.outsiderCheckout;
  return [
    ...diffTriggers(before, after, head),
    ...diffTokens(before, after),
    ...diffInputs(before, after),
    ...diffVariables(before, after, head),
    ...diffRunner(before, after),
    ...diffBypass(base, head, after),
    ...diffSources(base, head, after),
    ...diffFlags(base, head),
    ...(checkout ? [createChange('ref', "the pull request's head", checkout, 'startupCode')] : []),
    ...unknowns
      .filter(({ code }) => code !== 'actor-check' && code !== 'setting')
      .map(({ code, value, span }) => createChange(`unexamined ${code}`, value, span, 'unknownChange')),
  ];
}

/** A CI file that can no longer be examined, or a new call to a remote workflow, can hide a run. */
export function diffUnexaminedRuns(base: Revision, head: Revision): ConfigChange[] {
  const listEntries = ({ workspace }: Revision) =>
    workspace.invocations
      ? workspace.notExamined.filter(
          ({ code, file }) => code === 'remote-workflow' || (code === 'read-error' && /\.ya?ml$|^\.$/.test(file)),
        )
      : [];
  return diffByKey(listEntries(base), listEntries(head), serializeCanonically).added.map((entry) => ({
    code: 'setting-set',
    key: entry.file,
    head: 'name' in entry ? entry.name : 'not examined',
    widening: 'unknownChange',
    content: entry,
  }));
}

/**
 * Makes a change to a run's own definition distinct from the same change to another run, in the digest too. A file
 * that the run no longer takes rules from still exists, so its rules are listed instead.
 */
export function bindToInvocation(change: ConfigChange, head: Revision): ConfigChange[] {
  const { invocation } = head.workspace;
  const isProjectFile = /(?:^|\/)\.(?:claude\/|mcp\.json$)/.test(change.span?.file.label ?? '');
  if (!invocation || (isProjectFile && loadsProject(head))) return [change];
  const code = isProjectFile ? 'rule-deactivated' : 'rule-removed';
  const changes: ConfigChange[] =
    change.code === 'file-deleted'
      ? change.rules.map((rule) => ({ code, rule, rules: [rule], span: rule.span, removed: true }))
      : [change];
  return changes.map((each) => ({ ...each, content: [invocation.id, each.content] }));
}
