import { getSandboxExits, UNSANDBOXED_CALL } from '../../analysis/sandbox/containment.ts';
import { findExclusionFault } from '../../analysis/sandbox/excluded-commands.ts';
import type { CompiledPolicy } from '../../engine/compile.ts';
import { getRuleDomain } from '../../engine/rule.ts';
import { type MergedSandbox, mergeSandbox } from '../../resolve/sandbox.ts';
import { createCall } from '../../syntax/call.ts';
import { getProperty } from '../../syntax/document.ts';
import { formatRule } from '../../syntax/rule.ts';
import { uniqueBy } from '../../util/collections.ts';
import { isSettingsFileDropped, type SettingsFile } from '../../workspace/types.ts';
import type { Check } from '../check.ts';
import { canRunWithoutPrompt } from '../shared/rule-problems.ts';
import { createGap, type Gap, type GapData, type GapId, MESSAGES } from './messages.ts';
import { findPathGaps } from './paths.ts';

/** `*`, or a whole top-level domain in which anyone can register a name. */
const ANY_DOMAIN = /^\*(?:\.(?:\*|com|net|org|io|dev|app|co|ai))?$/;
const GRANT_KEYS = ['excludedCommands', 'filesystem.allowWrite', 'network.allowedDomains', 'network.allowUnixSockets'];

const getNode = ({ tree }: SettingsFile, ...keys: string[]) => getProperty(tree, 'sandbox', ...keys);

function findDisabledSandbox(files: readonly SettingsFile[], merged: MergedSandbox): Gap[] {
  const { enabled, failIfUnavailable, allowUnsandboxedCommands } = merged.switches;
  if (enabled) {
    const enabling = files.find((file) => getNode(file, 'enabled')?.value === true);
    return enabling
      ? [createGap('disabled', 'low', { value: 'enabled', span: enabled.span }, enabling.file.label)]
      : [];
  }
  // On macOS, this value enables the sandbox.
  if (files.some((file) => getNode(file, 'network', 'covers')?.value === 'everything')) return [];
  const restrictions = [
    ...merged.denyRead,
    ...merged.denyWrite,
    ...merged.deniedDomains,
    failIfUnavailable?.value === true ? failIfUnavailable : undefined,
    allowUnsandboxedCommands?.value === false ? allowUnsandboxedCommands : undefined,
  ];
  return files.flatMap((file) => {
    const block = getNode(file);
    const hasRestriction = restrictions.some((entry) => entry?.file === file);
    // A user's or an administrator's grants are for the projects that enable the sandbox.
    if (!block?.members?.size || !(hasRestriction || file.source === 'project' || file.source === 'local')) return [];
    return createGap('not-enabled', hasRestriction ? 'medium' : 'low', { value: 'sandbox', span: block.keySpan });
  });
}

function findExitGaps(policy: CompiledPolicy, { switches, excludedCommands, escapes }: MergedSandbox): Gap[] {
  const explicit = switches.allowUnsandboxedCommands;
  const canLeave =
    getSandboxExits(policy)?.includes('unsandboxed-request') && canRunWithoutPrompt(policy, UNSANDBOXED_CALL);
  const severity = explicit || !policy.settings.bypassMode ? 'low' : 'medium';
  const setting = { value: 'allowUnsandboxedCommands', span: (explicit ?? switches.enabled)?.span };
  return [
    ...(canLeave ? [createGap('unsandboxed-request', severity, setting)] : []),
    ...excludedCommands.flatMap((entry) => {
      const fault = findExclusionFault(policy, entry.value);
      return fault ? createGap(fault, fault === 'any-command' ? 'medium' : 'low', entry) : [];
    }),
    ...escapes.map(({ key, value, span }) =>
      createGap('outside-process', 'medium', { value: typeof value === 'string' ? value : key, span }, key),
    ),
  ];
}

function findNetworkGaps(
  policy: CompiledPolicy,
  { switches, isLocked, allowedDomains, deniedDomains }: MergedSandbox,
): Gap[] {
  const isOn = (key: keyof typeof switches) => switches[key]?.value === true;
  const isListed = (source: string) =>
    isOn('network.allowManagedDomainsOnly')
      ? source === 'managed'
      : !((isLocked || isOn('network.strictAllowlist')) && (source === 'project' || source === 'local'));
  const rules = policy.indexes.allow
    .getToolRules('WebFetch')
    .filter((rule) => ANY_DOMAIN.test(getRuleDomain(rule) ?? '') && isListed(rule.source));
  return [
    ...allowedDomains
      .filter(({ value }) => ANY_DOMAIN.test(value))
      .map((entry) => createGap('any-domain', 'medium', entry)),
    ...rules.map((rule) => ({ ...createGap('any-domain', 'medium', { value: rule.text, span: rule.span }), rule })),
    ...deniedDomains
      .filter(({ value }) => /^[\w*.-]+\.[a-z]+$/i.test(value))
      .filter(({ value }) =>
        canRunWithoutPrompt(policy, createCall('WebFetch', `https://${value.replaceAll('*', 'x')}/`)),
      )
      .map((entry) => createGap('fetch-tool', 'low', entry, formatRule('WebFetch', `domain:${entry.value}`))),
  ];
}

function findIneffectiveKeys(files: readonly SettingsFile[], merged: MergedSandbox): Gap[] {
  const grants = [
    ...merged.excludedCommands,
    ...merged.allowWrite,
    ...merged.allowedDomains,
    ...merged.allowUnixSockets,
  ];
  return [
    ...merged.ignored
      .filter(({ isStrict }) => isStrict)
      .map(({ key, span, isManagedOnly }) =>
        createGap('wrong-source', 'medium', { value: key, span }, isManagedOnly ? 'managed' : 'managed or user'),
      ),
    ...files.flatMap((file) =>
      GRANT_KEYS.flatMap((key) => {
        const node = getNode(file, ...key.split('.'));
        const isVoid = node?.items?.length && !grants.some((entry) => entry.file === file && entry.key === key);
        return isVoid ? createGap('managed-lock', 'low', { value: key, span: node.keySpan }) : [];
      }),
    ),
  ];
}

const createExampleFiles = (sandbox: object) => ({
  '.claude/settings.json': { sandbox: { ...sandbox, allowUnsandboxedCommands: false } },
});

export const sandboxGapCheck: Check<Record<GapId, GapData>> = {
  meta: {
    id: 'sandbox-gap',
    title: 'Sandbox that does less than it seems to',
    severityRange: ['low', 'medium'],
    threat:
      'People approve more when they rely on the sandbox. It limits nothing unless it is enabled, a call can leave it by ' +
      'default, one entry can open the whole machine, and it never limits the Read, Edit and Write tools.',
    remediation: 'Run `perm-audit suggest --sandbox`, and remove the entries that open more than the project needs.',
    example: { bad: createExampleFiles({}), good: createExampleFiles({ enabled: true }) },
  },
  messages: MESSAGES,
  run(context) {
    const { policy, workspace } = context;
    const merged = mergeSandbox(workspace.settings, workspace.environment);
    if (!merged) return [];
    const files = workspace.settings.filter((file) => !isSettingsFileDropped(file));
    if (!policy.settings.sandbox) return findDisabledSandbox(files, merged);
    const gaps = [
      ...findExitGaps(policy, merged),
      ...findPathGaps(context, merged),
      ...findNetworkGaps(policy, merged),
      ...findIneffectiveKeys(files, merged),
    ];
    return uniqueBy(gaps, ({ messageId, subject, span }) => `${span?.file.path}\0${messageId}\0${subject}`);
  },
};
