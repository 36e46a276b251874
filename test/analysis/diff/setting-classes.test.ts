import { expect, it } from 'vitest';
import data from '../../../rules/setting-classes.json' with { type: 'json' };
import settings from '../../../rules/settings.json' with { type: 'json' };
import { getSettingClass } from '../../../src/analysis/diff/setting-classes.ts';
import sdkKeys from '../../fixtures/sdk-setting-keys.json' with { type: 'json' };

const listKeys = (schema, prefix = '') =>
  Object.entries(schema.keys).flatMap(([name, child]) =>
    getSettingClass(prefix + name) === 'group' ? listKeys(child, `${prefix}${name}.`) : prefix + name,
  );

it('classifies every key of the `Settings` type and of the settings schema', () => {
  const classified = new Set(Object.values(data.classes).flat());
  expect([...sdkKeys, ...listKeys(settings.schema)].filter((key) => !classified.has(key))).toEqual([]);
});

it('assigns each key to one class', () => {
  const keys = Object.values(data.classes).flat();
  expect(keys.filter((key, index) => keys.indexOf(key) !== index)).toEqual([]);
});
