import { getOwnValue } from '../util/collections.ts';
import { findClosestName } from '../util/edit-distance.ts';
import type { ActualValue, Diagnostic } from './diagnostic.ts';
import type { DocumentNode, Scalar } from './document.ts';
import type { CompoundSchema, Schema } from './schema-types.ts';

export const getPropertySchemas = (schema: Schema | undefined) =>
  typeof schema === 'object' ? schema.keys : undefined;

export function getPropertySchema(schema: Schema | undefined, key: string): Schema | undefined {
  const keys = getPropertySchemas(schema);
  return keys && getOwnValue(keys, key);
}

/** Checks the type of `node`, but not its children. */
function matchesType(node: DocumentNode, schema: Schema): boolean {
  const { value } = node;
  if (schema === 'url') return typeof value === 'string' && URL.canParse(value);
  if (schema === 'variable name') return typeof value === 'string' && /^[A-Za-z_]\w*$/.test(value);
  if (typeof schema === 'string') return schema === 'any' || typeof value === schema;
  if (schema.anyOf) return schema.anyOf.some((option) => matchesType(node, option));
  if (schema.values) return schema.values.includes(value as string);
  if (schema.items) return node.items !== undefined;
  if (schema.keys || schema.each) return node.members !== undefined;
  const { exclusiveMinimum = -Infinity, minimum = -Infinity, maximum = Infinity, integer } = schema;
  return (
    typeof value === 'number' &&
    value > exclusiveMinimum &&
    value >= minimum &&
    value <= maximum &&
    !(integer && value % 1)
  );
}

export function validateNode(node: DocumentNode, schema: Schema, key = ''): Diagnostic[] {
  if (!matchesType(node, schema)) return [createTypeMismatch(node, schema, key)];
  if (typeof schema === 'string') return [];
  const { anyOf, items, each, required = [], conditional, distinct } = schema;
  if (anyOf) return validateNode(node, anyOf.find((option) => matchesType(node, option)) as Schema, key);
  if (items) return items === 'any' ? [] : (node.items ?? []).flatMap((item) => validateNode(item, items, `${key}[]`));
  const missing = required
    .filter((name) => !node.members?.has(name))
    .map((property): Diagnostic => ({ code: 'missing-property', key, property, span: node.span }));
  const invalid = [...(node.members ?? [])].flatMap(([name, member]) =>
    validateNode(member, each ?? getPropertySchema(schema, name) ?? 'any', key ? `${key}.${name}` : name),
  );
  const isConditionMet = conditional && node.members?.get(conditional.key)?.value === conditional.value;
  return [
    ...missing,
    ...invalid,
    ...(isConditionMet ? validateNode(node, { keys: conditional.keys }, key) : []),
    ...(distinct ? findRepeatedValues(node, schema, key) : []),
  ];
}

function findRepeatedValues({ members = new Map() }: DocumentNode, schema: Schema, key: string): Diagnostic[] {
  const strings = [...members].filter(
    ([name, { value }]) => getPropertySchema(schema, name) && typeof value === 'string',
  );
  return strings
    .filter(([, member], index) => strings.findIndex(([, { value }]) => value === member.value) < index)
    .map(([property, { span }]) => ({ code: 'repeated-value', key, property, span }));
}

export function createTypeMismatch(node: DocumentNode, schema: Schema, key: string): Diagnostic {
  const { span } = node;
  const intended = node.value === undefined ? undefined : inferIntendedValue(node.value, schema);
  const fix = intended === undefined ? undefined : [{ span, text: JSON.stringify(intended) }];
  return { code: 'type-mismatch', key, actual: getActualValue(node, schema), expected: schema, span, fix };
}

function getActualValue({ value, items }: DocumentNode, schema: Schema): ActualValue {
  if (value === undefined) return { type: items ? 'array' : 'object' };
  // Only a short word in place of an enum value is kept: other text may be a secret.
  const isQuotable =
    typeof value !== 'string' || (typeof schema === 'object' && schema.values && /^[a-z -]{1,20}$/i.test(value));
  return isQuotable ? { type: 'literal', text: String(value) } : { type: 'string' };
}

/** Infers the value behind a common mistake: 30 for `"30"`, `["x"]` for `"x"`, `"disable"` for `true`. */
function inferIntendedValue(value: Scalar, schema: Schema): unknown {
  const { values, items } = typeof schema === 'object' ? schema : ({} as CompoundSchema);
  if (values?.[0] === 'disable' && value === true) return 'disable';
  if (items && value === null) return [];
  if (typeof value !== 'string') return undefined;
  if (values) return findClosestName(value, values);
  if (items === 'string' || items === 'any') return /[,\n]|^$/.test(value) ? undefined : [value];
  const unquoted = /^(?:true|false|[1-9]\d{0,9})$/.test(value) ? JSON.parse(value) : undefined;
  return unquoted !== undefined && matchesType({ value: unquoted } as DocumentNode, schema) ? unquoted : undefined;
}
