import * as v from 'valibot';
import { expect, it } from 'vitest';
import hooks from '../../rules/hooks.json' with { type: 'json' };
import settings from '../../rules/settings.json' with { type: 'json' };
import { parseJson } from '../../src/syntax/json/parse.ts';
import { getPropertySchema, validateNode } from '../../src/syntax/schema.ts';

const boundSchema = v.optional(v.number());
const metaSchema = v.lazy(() =>
  v.union([
    v.picklist(['any', 'string', 'url', 'variable name', 'boolean', 'number']),
    v.strictObject({ anyOf: v.array(metaSchema) }),
    v.strictObject({ values: v.array(v.string()) }),
    v.strictObject({ items: metaSchema }),
    v.strictObject({ each: metaSchema }),
    v.strictObject({
      keys: v.record(v.string(), metaSchema),
      required: v.optional(v.array(v.string())),
      conditional: v.optional(
        v.strictObject({ key: v.string(), value: v.string(), keys: v.record(v.string(), metaSchema) }),
      ),
      distinct: v.optional(v.boolean()),
    }),
    v.strictObject({
      exclusiveMinimum: boundSchema,
      minimum: boundSchema,
      maximum: boundSchema,
      integer: v.optional(v.boolean()),
    }),
  ]),
);
const getSettingSchema = (key) => key.split('.').reduce(getPropertySchema, settings.schema);

it('has well-formed settings and hook schemas', () => {
  for (const schema of [settings.schema, ...Object.values(hooks.types)]) expect(v.is(metaSchema, schema)).toBe(true);
  expect(hooks.events).toEqual(expect.arrayContaining(hooks.blockingEvents));
});

it('refers only to keys of the settings schema', () => {
  const keys = [
    ...Object.keys(settings.failClosedValues),
    ...settings.managedOnly,
    ...Object.values(settings.mistakenKeys),
  ];
  expect(keys.filter((key) => !getSettingSchema(key))).toEqual([]);
});

it.each(Object.entries(settings.failClosedValues))(
  'has a fail-closed value for %s that matches its schema',
  (key, value) => {
    const { tree } = parseJson({ path: '', label: '', text: JSON.stringify(value) });
    expect(validateNode(tree, getSettingSchema(key))).toEqual([]);
  },
);
