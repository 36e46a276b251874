import type { CompiledPolicy } from '../../engine/compile.ts';
import type { Rule } from '../../engine/rule.ts';
import type { DocumentNode, PropertyNode } from '../../syntax/document.ts';
import { createArrayMergeEdits, createPropertyRemovalEdit, getSpanText } from '../../syntax/json/edit.ts';
import { formatInlineCode } from '../../util/text.ts';
import type { SettingsFile } from '../../workspace/types.ts';
import type { Check, OccurrenceOf } from '../check.ts';
import { createCountSummary } from '../shared/count-summary.ts';
import {
  createMissingRuleFilter,
  findInactiveRuleWitness,
  formatInactiveRulesSentence,
} from '../shared/inactive-rules.ts';
import {
  getIgnoredSettingSeverity,
  isCommentKey,
  parseRulesInProperty,
  type SettingProperty,
} from './setting-properties.ts';

export interface DuplicateKeyMessages {
  'duplicate-key': { key: string; inactiveRules: Rule[] };
}

export const DUPLICATE_KEY_MESSAGES: Check<DuplicateKeyMessages>['messages'] = {
  'duplicate-key': {
    summary: createCountSummary(
      'key is written twice, and only the last counts',
      'keys are written twice, and only the last counts',
    ),
    note: ({ key, inactiveRules }) =>
      `A later ${formatInlineCode(key)} replaces this one.${formatInactiveRulesSentence(inactiveRules)}`,
    remediation: () => 'Merge the two into one.',
  },
};

function findOverridingProperties(tree: DocumentNode | undefined, parentPath: string[] = []): SettingProperty[] {
  if (tree?.items)
    return tree.items.flatMap((item) => (item.members ? findOverridingProperties(item, parentPath) : []));
  return [...(tree?.members ?? [])].flatMap(([key, node]) => {
    const path = [...parentPath, key];
    return [...(node.overrides && !isCommentKey(key) ? [{ path, node }] : []), ...findOverridingProperties(node, path)];
  });
}

function getOverriddenProperties(property: PropertyNode): PropertyNode[] {
  const overridden: PropertyNode[] = [];
  for (let node = property.overrides; node; node = node.overrides) overridden.push(node);
  return overridden.reverse();
}

/** Reports the properties that a later property with the same key overrides. */
export const findDuplicateKeys = (
  policy: CompiledPolicy,
  { tree, source }: SettingsFile,
): OccurrenceOf<DuplicateKeyMessages>[] =>
  findOverridingProperties(tree).map(({ path, node }) => {
    const overridden = getOverriddenProperties(node);
    const first = overridden[0] as PropertyNode;
    const overriddenRules = overridden.flatMap((property) => parseRulesInProperty({ path, node: property }, source));
    const inactiveRules = createMissingRuleFilter(parseRulesInProperty({ path, node }, source))(overriddenRules);
    const isIdentical = overridden.every(({ span }) => getSpanText(span) === getSpanText(node.span));
    const isRedundant = isIdentical || (overriddenRules.length > 0 && inactiveRules.length === 0);
    return {
      messageId: 'duplicate-key',
      subject: `duplicate ${path.join('.')}`,
      severity: isRedundant ? 'low' : getIgnoredSettingSeverity({ path, node: first }, inactiveRules),
      span: first.keySpan,
      related: [node.keySpan],
      witness: findInactiveRuleWitness(policy, inactiveRules),
      fix: isIdentical ? overridden.map(createPropertyRemovalEdit) : createArrayMergeEdits(overridden, node),
      key: path.at(-1) as string,
      inactiveRules,
    };
  });
