import data from '../../rules/settings.json' with { type: 'json' };
import { createRule, RULE_LISTS, type Rule, type RuleList, type SettingsSource } from '../engine/rule.ts';
import type { Diagnostic } from '../syntax/diagnostic.ts';
import { type DocumentNode, getProperty, getStrings } from '../syntax/document.ts';
import { parseJson } from '../syntax/json/parse.ts';
import { enforceRuleLength } from '../syntax/rule.ts';
import { getPropertySchema, getPropertySchemas, validateNode } from '../syntax/schema.ts';
import type { Schema } from '../syntax/schema-types.ts';
import type { Located, SourceFile } from '../syntax/span.ts';
import { findInvalidBlockingHooks } from './hook-validation.ts';
import type { ParsedSettings } from './types.ts';

export const SETTINGS_SCHEMA = data.schema as Schema;

const MAX_FILE_SIZE = 2 * 1024 * 1024;
const EMPTY_OBJECT = /^\s*(?:\{\s*\}\s*)?$/;
const DISTINCTIVE_KEY = /^(?:\$schema|permissions|hooks|sandbox)$|[A-Z]/;
const PERMISSIONS_KEY = /"permissions"\s*:\s*\{\s*"(?:allow|ask|deny|defaultMode)"/;

/** Claude Code's hook events are in PascalCase, unlike the `hooks` of other tools. */
export const hasHookEvents = (hooks: DocumentNode | undefined): boolean =>
  [...(hooks?.members?.keys() ?? [])].some((event) => /^(?:[A-Z][a-z]+)+$/.test(event));

/** Whether a top-level member is one of Claude Code's, with a value of the right type. */
function isSetting([key, value]: [string, DocumentNode]): boolean {
  const schema = getPropertySchema(SETTINGS_SCHEMA, key);
  if (!schema || validateNode(value, schema).length > 0) return false;
  if (key === '$schema') return String(value.value).includes('claude');
  if (key === 'hooks') return hasHookEvents(value);
  const names = [...(value.members?.keys() ?? [])];
  return !getPropertySchemas(schema) || names.some((name) => getPropertySchema(schema, name));
}

/** Distinguishes settings from an unrelated file, which may also have `env`, `model` or `permissions`. */
export function isLikelySettingsFile(file: SourceFile): boolean {
  if (EMPTY_OBJECT.test(file.text) || PERMISSIONS_KEY.test(file.text)) return true;
  const members = [...(parseJson(file).tree?.members ?? [])];
  const keys = members.filter(isSetting).map(([key]) => key);
  return keys.some((key) => DISTINCTIVE_KEY.test(key)) || keys.length > members.length / 2;
}

export function parseLocatedRule({ value, span }: Located<string>, list: RuleList, source: Rule['source']): Rule {
  enforceRuleLength(value, span.file);
  return createRule(value, list, source, span);
}

export function parseSettings(file: SourceFile, source: SettingsSource): ParsedSettings {
  const { tree, diagnostics } = parseJson(file);
  const sizeErrors: Diagnostic[] =
    Buffer.byteLength(file.text) > MAX_FILE_SIZE
      ? [{ code: 'file-too-large', maxMegabytes: 2, span: { file, offset: 0, length: 0 } }]
      : [];
  const isTreeComplete = tree && diagnostics.every(({ fix }) => fix);
  return {
    source,
    file,
    tree,
    parseErrors: [...sizeErrors, ...diagnostics],
    schemaErrors: isTreeComplete
      ? [...validateNode(tree, SETTINGS_SCHEMA), ...findInvalidBlockingHooks(tree.members ?? new Map())]
      : [],
    rules: RULE_LISTS.flatMap((list) =>
      getStrings(getProperty(tree, 'permissions', list)).map((rule) => parseLocatedRule(rule, list, source)),
    ),
  };
}
