import { expect, it } from 'vitest';
import { findClosestName } from '../../src/util/edit-distance.ts';

const KNOWN = ['deny', 'ask', 'allow', 'permissions', 'defaultMode'];

it.each([
  ['Deny', 'deny'],
  ['deyn', 'deny'],
  ['alow', 'allow'],
  ['default_mode', 'defaultMode'],
  ['permisions', 'permissions'],
  ['premisions', 'permissions'],
  ['ASK', 'ask'],
  ['asx', undefined],
  ['defaultView', undefined],
  ['', undefined],
])('findClosestName maps %j to %s', (name, intended) => {
  expect(findClosestName(name, KNOWN)).toBe(intended);
});
