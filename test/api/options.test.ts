import { describe, expect, it } from 'vitest';
import * as library from '../../src/api/index.ts';
import { runCli } from '../support/cli.ts';
import { createSettingsFiles, createTestHost, PROJECT } from '../support/project.ts';

const { AuditError, audit, auditAll, diff, explain, explainAll, explainHazard, fix, memoryHost, suggest } = library;
const FUNCTIONS = {
  audit,
  auditAll: (options) => auditAll(['.'], options),
  diff: (options) => diff('HEAD', options),
  explain: (options) => explain('ls', options),
  explainAll: (options) => explainAll(['ls'], options),
  explainHazard: (options) => explainHazard('force-push', options),
  fix,
  suggest,
};

function expectRejection(call, parameterName) {
  expect(call).toThrow(AuditError);
  expect(call).toThrow(`\`${parameterName}\``);
}

describe.each(Object.entries(FUNCTIONS))('%s', (_, call) => {
  it.each([
    ['sources', 'project'],
    ['sources', []],
    ['sources', ['Project']],
    ['untrusted', 'false'],
    ['dir', 1],
    ['home', null],
    ['managed', {}],
    ['config', {}],
    ['extends', 'company.json'],
    ['claudeArgs', ['--bare']],
    ['invocation', 1],
    ['host', {}],
    ['failon', 'low'],
    ['toString', true],
  ])('rejects the option %s: %j', (name, value) => {
    expectRejection(() => call({ host: createTestHost(), [name]: value }), name);
  });

  it.each([[null], ['.'], [['.']]])('rejects %j as options', (options) => {
    expectRejection(() => call(options), 'options');
  });
});

it.each([
  ['audit', 'failOn', 'HIGH'],
  ['auditAll', 'failOn', 'critical'],
  ['audit', 'mode', 'yolo'],
  ['audit', 'matrix', 0],
  ['audit', 'baseline', true],
  ['audit', 'write', true],
  ['auditAll', 'onProgress', true],
  ['diff', 'mode', 'Auto'],
  ['diff', 'failOn', 'all'],
  ['diff', 'accept', true],
  ['suggest', 'sandbox', 'yes'],
  ['diff', 'agent', ['main']],
  ['explain', 'expect', 'deny'],
  ['explain', 'expect', []],
  ['explainAll', 'expect', ['denied']],
  ['explain', 'skill', 1],
  ['fix', 'scope', 'managed'],
  ['fix', 'write', 'false'],
  ['suggest', 'scope', 'global'],
  ['suggest', 'write', 'no'],
])('%s rejects the option %s: %j', (functionName, name, value) => {
  expectRejection(() => FUNCTIONS[functionName]({ host: createTestHost(), [name]: value }), name);
});

it.each([
  ['dirs', () => auditAll('.', { host: createTestHost() })],
  ['dirs', () => auditAll([1], { host: createTestHost() })],
  ['ref', () => diff({ host: createTestHost() })],
  ['calls', () => explainAll('ls', { host: createTestHost() })],
  ['cwd', () => memoryHost({ home: '/home/dev' })],
  ['platform', () => memoryHost({ cwd: '/app', home: '/home/dev', platform: 'windows' })],
  ['links', () => memoryHost({ cwd: '/app', home: '/home/dev', links: { a: 1 } })],
  ['file', () => memoryHost({ cwd: '/app', home: '/home/dev', file: {} })],
])('rejects an invalid or missing %s', (name, call) => expectRejection(call, name));

it.each([[undefined], [null], [1], [{}]])('explain rejects the call %j', (call) => {
  expect(() => explain(call, { host: createTestHost() })).toThrow(AuditError);
});

it('treats an undefined option as unset', () => {
  expect(audit({ host: createTestHost(), failOn: undefined, sources: undefined })).toEqual(
    audit({ host: createTestHost() }),
  );
});

it('accepts the mode `manual` as `default`, like the command', async () => {
  const host = createTestHost(createSettingsFiles({ allow: ['Bash'] }));
  const { stdout } = await runCli(host, [PROJECT, '--mode', 'manual', '--format', 'json']);
  expect(audit({ host, mode: 'manual' })).toEqual(JSON.parse(stdout));
  expect(JSON.parse(stdout).modes).toEqual(['default']);
});
