import { formatDiagnostic } from '../messages/diagnostics.ts';
import { formatNameHint } from '../messages/name-hint.ts';
import { type DocumentNode, type PropertyNode, toPlainValue } from '../syntax/document.ts';
import { getPropertySchema, getPropertySchemas, validateNode } from '../syntax/schema.ts';
import type { Schema } from '../syntax/schema-types.ts';
import { groupBy } from '../util/collections.ts';
import { formatInlineCode } from '../util/text.ts';
import { SETTINGS_SCHEMA } from '../workspace/settings-file.ts';
import { createConfigError } from './parse.ts';
import type { RequiredSetting } from './types.ts';

/** Rejects a key or a value that Claude Code would not accept, since no settings file could satisfy it. */
function validateSetting(path: readonly string[], node: PropertyNode): void {
  const key = formatInlineCode(path.join('.'));
  let schema: Schema = SETTINGS_SCHEMA;
  for (const name of path) {
    if (schema === 'any') return;
    const child: Schema | undefined =
      getPropertySchema(schema, name) ?? (typeof schema === 'object' ? schema.each : undefined);
    if (!child) {
      const hint = formatNameHint(name, Object.keys(getPropertySchemas(schema) ?? {}));
      throw createConfigError(node.keySpan, `unknown setting ${key}. ${hint}`);
    }
    schema = child;
  }
  const [diagnostic] = validateNode(node, schema, path.join('.'));
  if (diagnostic)
    throw createConfigError(diagnostic.span, `invalid required setting: ${formatDiagnostic(diagnostic)}.`);
}

function flattenSetting(path: string[], node: PropertyNode): RequiredSetting[] {
  if (node.members?.size) return [...node.members].flatMap(([name, child]) => flattenSetting([...path, name], child));
  validateSetting(path, node);
  return [{ key: path.join('.'), path, value: toPlainValue(node), span: node.span }];
}

/** Parses the `settings` of a config. A dotted key and nested objects are equivalent. */
export function parseRequiredSettings(node: DocumentNode | undefined): RequiredSetting[] {
  const settings = [...(node?.members ?? [])].flatMap(([key, child]) => flattenSetting(key.split('.'), child));
  for (const [, duplicate] of groupBy(settings, ({ key }) => key).values()) {
    if (duplicate) throw createConfigError(duplicate.span, `${formatInlineCode(duplicate.key)} is required twice.`);
  }
  return settings;
}
