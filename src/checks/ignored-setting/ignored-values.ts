import data from '../../../rules/settings.json' with { type: 'json' };
import type { Severity } from '../../config/severity.ts';
import type { CompiledPolicy } from '../../engine/compile.ts';
import type { IgnoredSetting } from '../../engine/policy.ts';
import { RULE_LISTS, type Rule } from '../../engine/rule.ts';
import { formatDiagnostic, getDiagnosticId } from '../../messages/diagnostics.ts';
import { formatIgnoredSetting } from '../../messages/policy.ts';
import type { Diagnostic } from '../../syntax/diagnostic.ts';
import { getProperty, isStringNode, type PropertyNode } from '../../syntax/document.ts';
import { getSpanText } from '../../syntax/json/edit.ts';
import { createTypeMismatch } from '../../syntax/schema.ts';
import { groupBy } from '../../util/collections.ts';
import { findClosestName } from '../../util/edit-distance.ts';
import { formatInlineCode } from '../../util/text.ts';
import { HOOK_EVENTS, isBlockingHookEvent, validateHookEvent } from '../../workspace/hook-validation.ts';
import type { SettingsFile } from '../../workspace/types.ts';
import type { Check, OccurrenceOf } from '../check.ts';
import { AUTO_MODE_SOURCES, findAutoModeLists } from '../shared/auto-mode-lists.ts';
import { createCountSummary } from '../shared/count-summary.ts';
import { findInactiveRuleWitness, formatRuleCounts, selectBlockingRules } from '../shared/inactive-rules.ts';

export interface IgnoredValueMessages {
  'invalid-value': { diagnostic: Diagnostic } | { event: string; intendedEvent: string };
  'ignored-in-source': { setting: IgnoredSetting };
  'managed-only': { inactiveRules: Rule[] };
  untrusted: { inactiveRules: Rule[] };
}

type ValueOccurrence = OccurrenceOf<IgnoredValueMessages>;

const formatDiscardedRulesNote = ({ inactiveRules }: { inactiveRules: Rule[] }) =>
  `Not in effect: ${formatRuleCounts(inactiveRules)}.`;

export const IGNORED_VALUE_MESSAGES: Check<IgnoredValueMessages>['messages'] = {
  'invalid-value': {
    summary: createCountSummary(
      'value is malformed, and does not do what it says',
      'values are malformed, and do not do what they say',
    ),
    note: (item) =>
      'diagnostic' in item
        ? `The file has ${formatDiagnostic(item.diagnostic)}. Claude Code does not take that as written.`
        : `There is no event ${formatInlineCode(item.event)}, so these hooks never run.`,
    remediation: () => 'Give each key a value of its type.',
    advice: (item) => ('intendedEvent' in item ? `Write ${formatInlineCode(item.intendedEvent)}.` : undefined),
  },
  'ignored-in-source': {
    summary: createCountSummary('setting has no effect in its file', 'settings have no effect in their files'),
    note: ({ setting }) => `${formatInlineCode(setting.key)} has no effect here: ${formatIgnoredSetting(setting)}.`,
    remediation: () => 'Remove it, or move it to a file that may set it.',
  },
  'managed-only': {
    summary: createCountSummary(
      'file loses its rules to `allowManagedPermissionRulesOnly`',
      'files lose their rules to `allowManagedPermissionRulesOnly`',
    ),
    note: formatDiscardedRulesNote,
    remediation: () =>
      'That setting discards deny rules too. Ask the maintainer of the managed settings to add the ones that you need.',
  },
  untrusted: {
    summary: createCountSummary(
      'file has allow rules that apply only once the directory is trusted',
      'files have allow rules that apply only once the directory is trusted',
    ),
    note: formatDiscardedRulesNote,
    remediation: () =>
      "Read the rules, then accept Claude Code's trust dialog here. A run in CI needs them in `--allowedTools`.",
  },
};

const toOccurrence = (diagnostic: Diagnostic, severity: Severity): ValueOccurrence => ({
  messageId: 'invalid-value',
  subject: getDiagnosticId(diagnostic),
  severity,
  span: diagnostic.span,
  fix: diagnostic.fix,
  diagnostic,
});

function checkHookEvent([event, node]: [string, PropertyNode]): ValueOccurrence | [] {
  // An invalid blocking hook is a load error of the whole file.
  if (isBlockingHookEvent(event)) return [];
  if (HOOK_EVENTS.includes(event)) {
    const [diagnostic] = validateHookEvent(node, event);
    return diagnostic ? toOccurrence(diagnostic, 'low') : [];
  }
  const intendedEvent = /^[a-z\d]/i.test(event) && findClosestName(event, HOOK_EVENTS);
  if (!intendedEvent) return [];
  const severity = isBlockingHookEvent(intendedEvent) ? 'medium' : 'low';
  return { messageId: 'invalid-value', subject: `hooks.${event}`, severity, span: node.keySpan, event, intendedEvent };
}

/** Reports the invalid values that do not prevent their file from loading. */
function findInvalidValues({ tree, skippedValues }: SettingsFile): ValueOccurrence[] {
  const hooks = getProperty(tree, 'hooks');
  const hooksErrors = hooks?.value || hooks?.items?.length ? [createTypeMismatch(hooks, { each: 'any' }, 'hooks')] : [];
  return [
    ...skippedValues.map((diagnostic) => toOccurrence(diagnostic, 'medium')),
    ...hooksErrors.map((diagnostic) => toOccurrence(diagnostic, 'low')),
    ...RULE_LISTS.flatMap((list) => {
      const item = getProperty(tree, 'permissions', list)?.items?.find((node) => !isStringNode(node));
      const severity = list === 'allow' ? 'low' : 'medium';
      return item ? toOccurrence(createTypeMismatch(item, 'string', `permissions.${list}[]`), severity) : [];
    }),
    ...[...(hooks?.members ?? [])].flatMap(checkHookEvent),
  ];
}

/** Reports the valid settings in a source that may not set them. */
function findSettingsIgnoredInSource(policy: CompiledPolicy, files: SettingsFile[]): ValueOccurrence[] {
  const managedOnlySettings = files.flatMap(({ source, tree }) =>
    (source === 'managed' ? [] : data.managedOnly).flatMap((key): IgnoredSetting | [] => {
      const span = getProperty(tree, key)?.span;
      return span ? { key, span, reasonCode: 'wrong-source', allowedSources: ['managed'] } : [];
    }),
  );
  const autoModeSettings = findAutoModeLists(files.filter(({ source }) => !AUTO_MODE_SOURCES.includes(source))).map(
    ({ key, node }): IgnoredSetting => ({
      key,
      span: node.keySpan,
      reasonCode: 'wrong-source',
      allowedSources: AUTO_MODE_SOURCES,
    }),
  );
  return [...policy.ignoredSettings, ...managedOnlySettings, ...autoModeSettings].map((setting) => {
    const { key, span } = setting;
    // `useAutoModeDuringPlan` is the only key for which `false` is the restrictive value.
    const severity = getSpanText(span) === 'false' && key !== 'useAutoModeDuringPlan' ? 'low' : 'medium';
    return { messageId: 'ignored-in-source', subject: key, severity, span, setting };
  });
}

/** Reports each file whose rules are discarded with the reason code `messageId`. */
function findDiscardedRules(policy: CompiledPolicy, messageId: 'managed-only' | 'untrusted'): ValueOccurrence[] {
  const rules = policy.discardedRules.filter(({ reasonCode }) => reasonCode === messageId).map(({ rule }) => rule);
  return [...groupBy(rules, ({ span }) => span.file)].map(([file, inactiveRules]) => ({
    messageId,
    subject: file.label,
    severity: selectBlockingRules(inactiveRules).length > 0 ? 'medium' : 'low',
    span: inactiveRules[0].span,
    witness: findInactiveRuleWitness(policy, inactiveRules),
    inactiveRules,
  }));
}

/** Reports the values in the loaded `files` that Claude Code does not apply. */
export const findIgnoredValues = (policy: CompiledPolicy, files: SettingsFile[]): ValueOccurrence[] => [
  ...files.flatMap(findInvalidValues),
  ...findSettingsIgnoredInSource(policy, files),
  ...findDiscardedRules(policy, 'managed-only'),
  ...findDiscardedRules(policy, 'untrusted'),
];
