/** The schema language of `rules/settings.json` and `rules/hooks.json`. An object may have undeclared keys. */
export type Schema = 'any' | 'string' | 'url' | 'variable name' | 'boolean' | 'number' | CompoundSchema;

export interface CompoundSchema {
  anyOf?: Schema[];
  values?: string[];
  items?: Schema;
  /** The schema of every property value. */
  each?: Schema;
  keys?: Record<string, Schema>;
  required?: string[];
  /** Additional keys that are validated only if the property `key` equals `value`. */
  conditional?: { key: string; value: string; keys: Record<string, Schema> };
  /** No two of `keys` may hold the same string. */
  distinct?: boolean;
  /** A schema with none of the fields above describes a number. */
  exclusiveMinimum?: number;
  minimum?: number;
  maximum?: number;
  integer?: boolean;
}
