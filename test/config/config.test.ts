import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import addFormats from 'ajv-formats';
import { describe, expect, it } from 'vitest';
import schema from '../../schemas/config.schema.json' with { type: 'json' };
import { openProject } from '../../src/api/project.ts';
import { MODES } from '../../src/engine/modes.ts';
import { VERDICTS } from '../../src/engine/verdict.ts';
import { renderConfigSchema } from '../../tools/generate/config-schema.ts';
import { runCli } from '../support/cli.ts';
import { createTestHost, PROJECT } from '../support/project.ts';

const loadTestConfig = (content) => openProject({ host: createTestHost({ '.perm-audit.json': content }) }).config;
const validate = addFormats(new Ajv()).compile(schema);

const expectation = { agent: 'main', call: 'Read(.env)', verdict: 'deny' };
const ignore = { check: 'empty-deny', reason: 'not yet' };
const hazard = { id: 'ship-it', spellings: ['make ship'] };
const FULL_CONFIG = {
  $schema: './config.schema.json',
  version: 1,
  require: { 'force-push': 'deny', sudo: 'off', 'ship-it': 'ask' },
  hazards: [{ ...hazard, title: 'ship', severity: 'low', required: 'off', rules: { ask: ['Bash(make ship)'] } }],
  severity: { 'dead-rule': 'high', 'empty-deny': 'off' },
  expect: [expectation, { ...expectation, verdict: VERDICTS, mode: MODES, reason: 'why' }],
  ignore: [{ ...ignore, rule: 'Bash', agent: 'a', hazard: 'sudo', file: '*.json', until: '2099-01-01' }],
};

it('has an up-to-date JSON Schema (run `npm run generate`)', () => {
  expect(schema).toEqual(JSON.parse(renderConfigSchema()));
});

describe('the loader and the schema', () => {
  it.each([{}, FULL_CONFIG])('both accept %j', (config) => {
    expect(validate(config)).toBe(true);
    expect(loadTestConfig(config).expect).toHaveLength(config.expect?.length ?? 0);
  });

  it.each([
    [[], 'must contain an object'],
    [{ requires: {} }, 'unknown key `requires`. Did you mean `require`?'],
    [{ version: 2, brandNew: true }, 'format version 2, and this release reads 1. Upgrade'],
    [{ version: '1' }, '`version` must be 1'],
    [{ require: [] }, '`require` must be an object'],
    [{ require: { sudo: 'denny' } }, 'Did you mean `deny`?'],
    [{ require: { sudo: true } }, 'Use `deny`, `ask` or `off`.'],
    [{ severity: { 'dead-rules': 'low' } }, 'unknown check `dead-rules`. Did you mean `dead-rule`?'],
    [{ expect: {} }, '`expect` must be a list'],
    [{ expect: ['x'] }, 'each entry of `expect` must be an object'],
    [{ expect: [{ ...expectation, verdict: undefined, verdicts: 'ask' }] }, 'Did you mean `verdict`?'],
    [{ expect: [{ ...expectation, verdict: ['ask', 'alow'] }] }, 'Did you mean `allow`?'],
    [{ expect: [{ ...expectation, verdict: [] }] }, '`verdict` must not be empty'],
    [{ expect: [{ ...expectation, mode: 'dontask' }] }, 'Did you mean `dontAsk`?'],
    [{ ignore: [{ check: 'empty-deny' }] }, '`reason` is missing'],
    [{ ignore: [{ ...ignore, check: '' }] }, 'unknown check'],
    [{ ignore: [{ ...ignore, reason: ' ' }] }, '`reason` must not be blank'],
    [{ ignore: [{ ...ignore, check: 'empty_deny' }] }, 'Did you mean `empty-deny`?'],
    [{ ignore: [{ ...ignore, until: '2099-02-30' }] }, 'YYYY-MM-DD'],
    [{ ignore: [{ ...ignore, until: 'soon' }] }, 'YYYY-MM-DD'],
    [{ hazards: [{ ...hazard, spelling: [] }] }, 'Did you mean `spellings`?'],
    [{ hazards: [{ ...hazard, spellings: [] }] }, 'at least one call'],
    [{ hazards: [{ ...hazard, id: 'Ship it' }] }, 'lower-case'],
  ])('both reject %j', (config, message) => {
    expect(validate(JSON.parse(JSON.stringify(config)))).toBe(false);
    expect(() => loadTestConfig(config)).toThrow(message);
  });
});

it.each([
  ['{"require": {"force_push": "deny"}}', 'unknown hazard `force_push`. Did you mean `force-push`?'],
  ['{"require": {"__proto__": "deny"}}', 'unknown hazard `__proto__`'],
  ['{"__proto__": {}}', 'unknown key `__proto__`'],
  ['{"constructor": {}}', 'unknown key `constructor`'],
  ['{"expect": [], "expect": []}', '`expect` appears twice'],
  ['{"expect": [],}', 'a trailing comma'],
  ['{"expect": [{"agent": "a", "call": "Raed(.env)", "verdict": "deny"}]}', 'Did you mean `Read`?'],
  [JSON.stringify({ hazards: [hazard, hazard] }), '`ship-it` is defined twice'],
])('rejects %s', (text, message) => {
  expect(() => loadTestConfig(text)).toThrow(message);
});

it('reports an error in one line with its location, and exits with status 2', async () => {
  const host = createTestHost({ '.perm-audit.json': '{\n  "require": {\n    "sudoo": "ask"\n  }\n}' });
  expect(await runCli(host, [])).toEqual({
    status: 2,
    stdout: '',
    stderr: 'perm-audit: .perm-audit.json:3:5: unknown hazard `sudoo`. Did you mean `sudo`?\n',
  });
});

it('accepts a byte order mark, CRLF, tabs and a blank file', () => {
  const text = `\uFEFF${JSON.stringify(FULL_CONFIG, null, '\t').replaceAll('\n', '\r\n')}`;
  expect(loadTestConfig(text).require).toEqual(loadTestConfig(FULL_CONFIG).require);
  expect(loadTestConfig('\n').ignore).toEqual([]);
});

it('loads the `config` option in place of the default file, and throws if it is missing', () => {
  const host = createTestHost({ '.perm-audit.json': '{', '~/team.json': { require: { sudo: 'off' } } });
  expect(openProject({ host, config: '../team.json' }).config.require.get('sudo')).toBe('off');
  expect(() => openProject({ host, config: 'gone.json' })).toThrow('gone.json does not exist');
});

it('follows a symlink to a config of any name, and never quotes an unrelated target', () => {
  const links = { [`${PROJECT}/.perm-audit.json`]: '/home/dev/other.json' };
  const createLoader = (content) => () =>
    openProject({ host: createTestHost({ '~/other.json': content }, { links }) }).config;
  expect(createLoader({ require: { sudo: 'off' } })().require.size).toBe(1);
  expect(createLoader({ private: 1 })).toThrow(/^(?!.*private)/);
});

it('accepts the example in the docs', () => {
  const page = readFileSync(new URL('../../docs/config.md', import.meta.url), 'utf8');
  const example = JSON.parse(/```json\r?\n(.*?)```/s.exec(page)[1]);
  expect(validate(example)).toBe(true);
  expect(loadTestConfig(example).expect).toHaveLength(2);
});
