import data from '../../rules/settings.json' with { type: 'json' };
import { type DocumentNode, getProperty, isStringNode, toPlainValue } from '../syntax/document.ts';
import { getPropertySchema, validateNode } from '../syntax/schema.ts';
import type { Schema } from '../syntax/schema-types.ts';
import type { Located } from '../syntax/span.ts';
import { SETTINGS_SCHEMA } from '../workspace/settings-file.ts';
import {
  isSettingsFileDropped,
  type ParsedSettings,
  type SettingsFile,
  type SettingValues,
} from '../workspace/types.ts';

/** The values that replace invalid ones in a managed file. */
const FAIL_CLOSED_VALUES: Record<string, unknown> = data.failClosedValues;
export const VALUE_KEYS: readonly string[] = [
  ...Object.keys(FAIL_CLOSED_VALUES),
  'agent',
  'disableAgentView',
  'sandbox.excludedCommands',
];
const GRANTING_MODES = ['acceptEdits', 'auto', 'bypassPermissions'];

/** Only a managed file gets here with an invalid value. */
function extractValue(tree: DocumentNode, key: string): Located<unknown> | undefined {
  const fallback = FAIL_CLOSED_VALUES[key];
  let node: DocumentNode | undefined = tree;
  let schema: Schema | undefined = SETTINGS_SCHEMA;
  for (const name of key.split('.')) {
    if (!node.members) return key === 'permissions.defaultMode' ? undefined : { value: fallback, span: node.span };
    [node, schema] = [node.members.get(name), getPropertySchema(schema, name)];
    if (!node || node.value === null) return undefined;
  }
  const { span, value } = node;
  if (validateNode(node, schema as Schema).length === 0) return { value: toPlainValue(node), span };
  if (schema === 'boolean' && (value === 'true' || value === 'false')) return { value: value === 'true', span };
  return fallback === 'disable' && String(value) === 'false' ? undefined : { value: fallback, span };
}

function extractValues(tree: DocumentNode): SettingValues {
  const values: Record<string, Located<unknown>> = {};
  for (const key of VALUE_KEYS) {
    const setting = extractValue(tree, key);
    if (setting?.value !== undefined) values[key] = setting;
  }
  return values;
}

/** A managed file grants nothing if its deny or ask list is not empty but has no valid rule. */
function removeGrantsIfRestrictionsInvalid(settings: SettingsFile): SettingsFile {
  const { tree, rules, values, skippedValues } = settings;
  const invalidList = (['deny', 'ask'] as const).find((list) => {
    const node = getProperty(tree, 'permissions', list);
    const isEmpty = !node || node.value === null || node.items?.length === 0;
    return !isEmpty && !rules.some((rule) => rule.list === list && !rule.syntaxError);
  });
  if (!invalidList) return settings;
  const mode = values['permissions.defaultMode'];
  const span = getProperty(tree, 'permissions', 'allow')?.keySpan;
  return {
    ...settings,
    skippedValues: span
      ? [...skippedValues, { code: 'allow-rules-discarded', key: 'permissions.allow', invalidList, span }]
      : skippedValues,
    rules: rules.filter((rule) => rule.list !== 'allow'),
    values:
      mode && GRANTING_MODES.includes(mode.value)
        ? { ...values, 'permissions.defaultMode': { ...mode, value: 'default' } }
        : values,
    additionalDirectories: [],
  };
}

/** A schema error drops the file, except that a managed file fails closed, and `--settings` keeps its restrictions. */
export function resolveSettingsFile({ parseErrors, schemaErrors, ...parsed }: ParsedSettings): SettingsFile {
  const { source, tree } = parsed;
  const failsClosed = source === 'managed' && tree?.members !== undefined;
  const settings: SettingsFile = {
    ...parsed,
    loadErrors: failsClosed ? parseErrors : [...parseErrors, ...schemaErrors],
    skippedValues: failsClosed ? schemaErrors : [],
    values: {},
    additionalDirectories: [],
  };
  if (source === 'flag' && schemaErrors.length > 0) {
    const rules = parsed.rules.filter(({ list }) => list !== 'allow' && getProperty(tree, 'permissions', list)?.items);
    return { ...settings, tree: undefined, rules, loadErrors: parseErrors, skippedValues: schemaErrors };
  }
  if (!tree || isSettingsFileDropped(settings)) return settings;
  const getItems = (key: string) => getProperty(tree, 'permissions', key)?.items;
  // A string in place of a list is not a rule.
  settings.rules = parsed.rules.filter(({ list }) => getItems(list));
  settings.values = extractValues(tree);
  settings.additionalDirectories = getItems('additionalDirectories')?.filter(isStringNode) ?? [];
  return failsClosed ? removeGrantsIfRestrictionsInvalid(settings) : settings;
}
