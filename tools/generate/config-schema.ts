import { toJsonSchema } from '@valibot/to-json-schema';
import * as v from 'valibot';
import { CHECKS } from '../../src/checks/registry.ts';
import { createConfigSchema } from '../../src/config/schema.ts';

/** Returns the text of `schemas/config.schema.json`. */
export function renderConfigSchema(): string {
  // A record's key must be a string schema, so the ids are metadata and not a picklist.
  const checkId = v.pipe(v.string(), v.metadata({ enum: CHECKS.map(({ meta }) => meta.id).sort() }));
  const { schema, definitions } = createConfigSchema(checkId);
  const {
    $schema,
    $defs = {},
    ...root
  } = toJsonSchema(schema, {
    definitions,
    ignoreActions: ['check'],
    overrideRef: ({ referenceId }) => `#/definitions/${referenceId}`,
    // A lazy schema would become a numbered definition. None is recursive, so each is inlined.
    overrideSchema: ({ valibotSchema, jsonSchema, definitions: converted }) =>
      valibotSchema.type === 'lazy' && !('pipe' in valibotSchema)
        ? { ...converted[jsonSchema.$ref?.split('/').at(-1) ?? ''] }
        : undefined,
  });
  const document = {
    $schema,
    title: 'perm-audit config',
    description: "A team's .perm-audit.json: what its Claude Code agents may do.",
    ...root,
    definitions: Object.fromEntries(Object.keys(definitions).map((name) => [name, $defs[name]])),
  };
  return `${JSON.stringify(document, null, 2)}\n`;
}
