import { getEffectiveValue, satisfiesSetting } from '../analysis/requirements/effective-settings.ts';
import { listUsedNames } from '../analysis/requirements/used-names.ts';
import { type AllowedKind, type AllowedList, CONFIG_FILE, type RequiredSetting } from '../config/types.ts';
import { uniqueBy } from '../util/collections.ts';
import { formatCount, formatInlineCode, formatList } from '../util/text.ts';
import type { Invocation } from '../workspace/invocations/types.ts';
import type { Check, CheckContext, OccurrenceOf } from './check.ts';

interface Messages {
  setting: { requirement: RequiredSetting; actual: unknown; invocationId?: string };
  unlisted: { requirement: AllowedList; name: string };
}

const KIND_NOUNS: Record<AllowedKind, string> = { mcpServers: 'MCP server', marketplaces: 'marketplace' };

const formatValue = (value: unknown) => formatInlineCode(JSON.stringify(value));

/**
 * A run that the repository starts is reported if it has another value, or drops the project's. It is loaded without
 * the machine's settings, so the mere absence of a managed value is not reported.
 */
function checkSetting({ workspace, policy }: CheckContext, requirement: RequiredSetting): OccurrenceOf<Messages>[] {
  const definingFile = getEffectiveValue(workspace, policy, requirement).span?.file;
  const isSetByProject = workspace.settings.some(({ source, file }) => source === 'project' && file === definingFile);
  function checkSession(session: Pick<CheckContext, 'workspace' | 'policy'>, invocation?: Invocation) {
    const { value: actual, span } = getEffectiveValue(session.workspace, session.policy, requirement);
    if (satisfiesSetting(requirement, actual) || (invocation && !span && !isSetByProject)) return [];
    const occurrence: OccurrenceOf<Messages> = {
      messageId: 'setting',
      subject: invocation ? `${requirement.key} in ${invocation.id}` : requirement.key,
      severity: 'high',
      span: span ?? invocation?.span,
      related: [requirement.span],
      affectedValues: [actual ?? []].flat().map((value) => JSON.stringify(value)),
      requirement,
      actual,
      invocationId: invocation?.id,
    };
    return [occurrence];
  }
  const occurrences = checkSession({ workspace, policy });
  if (occurrences.length > 0) return occurrences;
  return (workspace.invocations ?? []).flatMap((session) => checkSession(session, session.invocation));
}

/** Reports each name once, for the last list that omits it, which is that of the outermost floor. */
function checkAllowedLists({ workspace, config }: CheckContext, kind: AllowedKind): OccurrenceOf<Messages>[] {
  const lists = config.allowed
    .filter((list) => list.kind === kind)
    .map((list) => ({ list, names: new Set(list.names.map(({ value }) => value)) }));
  if (lists.length === 0) return [];
  const workspaces = [workspace, ...(workspace.invocations ?? []).map((session) => session.workspace)];
  const usedNames = uniqueBy(
    workspaces.flatMap((each) => listUsedNames(each, kind)),
    ({ value, span }) => `${span.file.path}:${value}`,
  );
  return usedNames.flatMap(({ value: name, span }) => {
    const requirement = lists.findLast(({ names }) => !names.has(name))?.list;
    if (!requirement) return [];
    const subject = `${kind} ${name}`;
    const related = [requirement.span];
    return { messageId: 'unlisted', groupKey: kind, subject, severity: 'high', span, related, requirement, name };
  });
}

const createExampleFiles = (enabled: boolean) => ({
  [CONFIG_FILE]: { settings: { 'sandbox.enabled': true } },
  '.claude/settings.json': { sandbox: { enabled } },
});

export const requiredSettingCheck: Check<Messages> = {
  meta: {
    id: 'required-setting',
    title: 'Setting that the policy requires',
    severityRange: ['high', 'high'],
    threat: "The config's `settings` and `allowed` name what the organization relies on, and sessions here differ.",
    remediation:
      'Set the required value, or deploy the managed settings that `perm-audit suggest --scope managed` prints.',
    example: { bad: createExampleFiles(false), good: createExampleFiles(true) },
  },
  messages: {
    setting: {
      summary: ({ length }) => `${formatCount(length, 'required setting')} ${length === 1 ? 'does' : 'do'} not hold.`,
      note: ({ requirement: { key, value, span }, actual, invocationId }) =>
        `${formatInlineCode(span.file.label)} requires ${formatInlineCode(key)} to be ${formatValue(value)}, and ${invocationId ? `in the run ${formatInlineCode(invocationId)} ` : ''}${actual === undefined ? 'no settings file that can set it does' : `it is ${formatValue(actual)}`}.`,
    },
    unlisted: {
      summary: (items) =>
        `${formatCount(items.length, KIND_NOUNS[items[0].requirement.kind])} ${items.length === 1 ? 'is' : 'are'} not approved.`,
      note({ name, requirement: { names, span } }) {
        const approved = formatList(names.map(({ value }) => formatInlineCode(value)));
        return `${formatInlineCode(span.file.label)} allows ${approved ? `only ${approved}` : 'none'}, not ${formatInlineCode(name)}.`;
      },
      remediation: () => 'Remove it, or ask the owner of the policy to add it to `allowed`.',
    },
  },
  run: (context) => [
    ...context.config.settings.flatMap((setting) => checkSetting(context, setting)),
    ...checkAllowedLists(context, 'mcpServers'),
    ...checkAllowedLists(context, 'marketplaces'),
  ],
};
