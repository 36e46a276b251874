import data from '../../../rules/settings.json' with { type: 'json' };
import type { CompiledPolicy } from '../../engine/compile.ts';
import type { Rule } from '../../engine/rule.ts';
import type { TextEdit } from '../../syntax/diagnostic.ts';
import { type DocumentNode, getProperty } from '../../syntax/document.ts';
import {
  createArrayMergeEdits,
  createPropertyMoveEdits,
  createPropertyRenameEdit,
  createPropertyWrapEdits,
} from '../../syntax/json/edit.ts';
import { getPropertySchema, getPropertySchemas, validateNode } from '../../syntax/schema.ts';
import type { Schema } from '../../syntax/schema-types.ts';
import { findClosestName } from '../../util/edit-distance.ts';
import { formatInlineCode } from '../../util/text.ts';
import { SETTINGS_SCHEMA } from '../../workspace/settings-file.ts';
import type { NotExamined, SettingsFile } from '../../workspace/types.ts';
import type { Check, OccurrenceOf } from '../check.ts';
import { createCountSummary } from '../shared/count-summary.ts';
import { findInactiveRuleWitness, formatInactiveRulesSentence } from '../shared/inactive-rules.ts';
import {
  getIgnoredSettingSeverity,
  isCommentKey,
  parseRulesInProperty,
  type SettingProperty,
} from './setting-properties.ts';

export interface UnknownKeyMessages {
  'unknown-key':
    | { reasonCode: 'mcp-servers' | 'ignore-patterns' }
    | { reasonCode: 'wrong-key'; intendedKey: string; inactiveRules: Rule[] };
}

const UNSUPPORTED_KEY_ADVICE = {
  'mcp-servers': 'Move it to `.mcp.json`.',
  'ignore-patterns': 'Put a `Read(path)` rule in `permissions.deny` for each path.',
};

export const UNKNOWN_KEY_MESSAGES: Check<UnknownKeyMessages>['messages'] = {
  'unknown-key': {
    summary: createCountSummary(
      'key is misspelled or misplaced, and does nothing',
      'keys are misspelled or misplaced, and do nothing',
    ),
    note: (item) =>
      item.reasonCode === 'wrong-key'
        ? `Claude Code does not read ${formatInlineCode(item.subject)}.${formatInactiveRulesSentence(item.inactiveRules)}`
        : `Claude Code does not read ${formatInlineCode(item.subject)} in this file.`,
    remediation: () =>
      'Use the names that Claude Code reads. Rules go under `permissions`, in `allow`, `ask` and `deny`.',
    advice: (item) =>
      item.reasonCode === 'wrong-key'
        ? `Write it as ${formatInlineCode(item.intendedKey)}.`
        : UNSUPPORTED_KEY_ADVICE[item.reasonCode],
  },
};

const SECTION_PATHS = [
  [],
  ['permissions'],
  ['sandbox'],
  ['sandbox', 'network'],
  ['sandbox', 'filesystem'],
  ['autoMode'],
];
/** The number of keys checked in each section. It is several times the number of settings that exist. */
const MAX_KEYS = 1000;
/** Maps names from flags, older releases and other tools to the equivalent settings key. */
const KEY_CORRECTIONS: Record<string, string> = data.mistakenKeys;

const getSchemaAtPath = (path: readonly string[]) =>
  path.reduce<Schema | undefined>(getPropertySchema, SETTINGS_SCHEMA);

const isRootOrPermissions = ([name = 'permissions']: string[]) => name === 'permissions';

/** Returns the path that `key` was probably meant to have. A key with no similar name may be from a newer release. */
function findIntendedKeyPath(section: string[], key: string): string[] | undefined {
  const owningSection = SECTION_PATHS.find(
    (path) => (path[0] === section[0] || isRootOrPermissions(path)) && getPropertySchema(getSchemaAtPath(path), key),
  );
  if (owningSection) return [...owningSection, key];
  const closestKey = findClosestName(key, Object.keys(getPropertySchemas(getSchemaAtPath(section)) ?? {}));
  if (closestKey) return [...section, closestKey];
  const mistakenKey = isRootOrPermissions(section) && findClosestName(key, Object.keys(KEY_CORRECTIONS));
  return mistakenKey ? KEY_CORRECTIONS[mistakenKey]?.split('.') : undefined;
}

function createKeyFix(
  tree: DocumentNode | undefined,
  { path, node }: SettingProperty,
  intendedPath: string[],
): TextEdit[] | undefined {
  if (validateNode(node, getSchemaAtPath(intendedPath) ?? 'any').length > 0) return undefined;
  const key = intendedPath.at(-1) as string;
  const [section, intendedSection] = [path.slice(0, -1), intendedPath.slice(0, -1)];
  const isOnlyProperty = getProperty(tree, ...section)?.members?.size === 1;
  const existing = getProperty(tree, ...intendedPath);
  if (existing) return isOnlyProperty ? undefined : createArrayMergeEdits([node], existing);
  if (section.join() === intendedSection.join()) return [createPropertyRenameEdit(node, key)];
  if (path[0] === 'deny' && !getProperty(tree, 'permissions')) return createPropertyWrapEdits(node, 'permissions', key);
  const [sibling] = getProperty(tree, ...intendedSection)?.members?.values() ?? [];
  return sibling && !isOnlyProperty ? createPropertyMoveEdits(node, sibling, key) : undefined;
}

function checkKey(
  policy: CompiledPolicy,
  { tree, source }: SettingsFile,
  { path, node }: SettingProperty,
): OccurrenceOf<UnknownKeyMessages> | [] {
  const key = path.at(-1) as string;
  const base = { messageId: 'unknown-key', subject: path.join('.'), span: node.keySpan } as const;
  if (base.subject === 'mcpServers' && node.members?.size)
    return { ...base, severity: 'low', reasonCode: 'mcp-servers' };
  if (key === 'ignorePatterns' && node.items?.length)
    return { ...base, severity: 'medium', reasonCode: 'ignore-patterns' };
  const intendedPath = !getSchemaAtPath(path) && !isCommentKey(key) && findIntendedKeyPath(path.slice(0, -1), key);
  if (!intendedPath) return [];
  const inactiveRules = parseRulesInProperty({ path: intendedPath, node }, source);
  return {
    ...base,
    severity: getIgnoredSettingSeverity({ path: intendedPath, node }, inactiveRules),
    witness: findInactiveRuleWitness(policy, inactiveRules),
    fix: createKeyFix(tree, { path, node }, intendedPath),
    reasonCode: 'wrong-key',
    intendedKey: intendedPath.join('.'),
    inactiveRules,
  };
}

/** Reports keys that are misspelled or in the wrong section. */
export const findUnknownKeys = (policy: CompiledPolicy, settings: SettingsFile): OccurrenceOf<UnknownKeyMessages>[] =>
  SECTION_PATHS.flatMap((section) =>
    [...(getProperty(settings.tree, ...section)?.members ?? [])]
      .slice(0, MAX_KEYS)
      .flatMap(([key, node]) => checkKey(policy, settings, { path: [...section, key], node })),
  );

/** Reports a file that has a section with more keys than `findUnknownKeys` checks. */
export function findKeyLimitOverflow({ file, tree }: SettingsFile): NotExamined[] {
  const exceedsLimit = SECTION_PATHS.some((section) => (getProperty(tree, ...section)?.members?.size ?? 0) > MAX_KEYS);
  const reason = `only the first ${MAX_KEYS} keys of an object were checked for misspellings`;
  return exceedsLimit ? [{ file: file.label, reason }] : [];
}
