import type { Severity } from '../../config/severity.ts';
import { RULE_LISTS, type Rule, type SettingsSource } from '../../engine/rule.ts';
import { getProperty, getStrings, type PropertyNode } from '../../syntax/document.ts';
import { parseLocatedRule } from '../../workspace/settings-file.ts';
import { selectBlockingRules } from '../shared/inactive-rules.ts';

/** A property of a settings file, with its key path from the root. */
export interface SettingProperty {
  path: string[];
  node: PropertyNode;
}

const SECURITY_KEY_PATTERN = /^(?:permissions\.(?:deny|ask|disable|block)|sandbox|hooks|allowManaged|disableAutoMode)/;

/** JSON has no comments, so users prefix a key to disable it or to add a remark. */
export const isCommentKey = (key: string): boolean => /^[_/#$]|^(?:comments?|notes?)$/.test(key);

/** Returns the rules that `node` would define if it were at `path`. */
export function parseRulesInProperty({ path, node }: SettingProperty, source: SettingsSource): Rule[] {
  if (path[0] !== 'permissions') return [];
  return RULE_LISTS.flatMap((list) => {
    const listNode = path.length === 1 ? getProperty(node, list) : path[1] === list ? node : undefined;
    return getStrings(listNode).map((text) => parseLocatedRule(text, list, source));
  });
}

/** Returns `medium` if the ignored property would restrict permissions, and `low` otherwise. */
export function getIgnoredSettingSeverity({ path, node }: SettingProperty, rules: Rule[]): Severity {
  const isEnabled = node.value !== false && node.items?.length !== 0;
  const isRestrictive =
    rules.length > 0 ? selectBlockingRules(rules).length > 0 : isEnabled && SECURITY_KEY_PATTERN.test(path.join('.'));
  return isRestrictive ? 'medium' : 'low';
}
