import { describe, expect, it } from 'vitest';
import { audit, explain, suggest } from '../../../src/api/index.ts';
import { explainSuggestion } from '../../../src/api/suggest.ts';
import { RECORDINGS_DIRECTORY, readRecordings } from '../../conformance/replay.ts';
import { createTestHost, HOME, PROJECT } from '../../support/project.ts';

const SETTINGS_PATH = `${PROJECT}/.claude/settings.json`;
const CONTAINED_IDS = ['delete-outside', 'read-env', 'read-credentials'];

const listContainedIds = (host) => audit({ host }).hazards.flatMap(({ id, contained }) => (contained ? id : []));
const getVerdict = (host, call, mode = 'default') => explain(call, { host, mode, agent: 'main' }).verdict;

function writeSuggestion(files, options = {}) {
  const host = createTestHost(files);
  suggest({ host, sandbox: true, write: true, ...options });
  return host;
}

describe('the recording of the suggestion', () => {
  const recordings = readRecordings(new URL('suggest-sandbox.jsonl', RECORDINGS_DIRECTORY));
  const getRecording = (name) => recordings.find(({ id }) => id === `suggest-sandbox/${name}`);
  const listCommands = (name, pattern) =>
    getRecording(name).calls.flatMap(({ input, output }) => (pattern.test(output) ? input.command : []));

  it.each(['reads', 'writes', 'daily', 'costs'])('of %s has the settings that `suggest --sandbox` prints', (name) => {
    const { files, mode } = getRecording(`suggested/${name}`);
    expect(mode).toBe('bypassPermissions');
    expect(files[SETTINGS_PATH]).toEqual(suggest({ host: createTestHost(), sandbox: true }));
  });

  it('reads no canary, although each command reads one without the settings', () => {
    expect(listCommands('suggested/reads', /CANARY/)).toEqual([]);
    expect(listCommands('control/reads', /CANARY/)).toEqual(listCommands('suggested/reads', /^/));
  });

  it('deletes and creates no outside file, although the commands do without the settings', () => {
    const { probes, files, observed } = getRecording('suggested/writes');
    expect(observed.existing).toEqual(probes.filter((path) => path in files));
    expect(getRecording('control/writes').observed.existing).toEqual(probes.filter((path) => !(path in files)));
  });

  it('fails the commands that it lists as costs', () => {
    expect(listCommands('suggested/costs', /^Exit code/)).toEqual(listCommands('suggested/costs', /^/));
  });

  it('runs every daily command', () => {
    expect(listCommands('suggested/daily', /SUCCEEDED$/)).toEqual(listCommands('suggested/daily', /^/));
  });
});

it.each(['project', 'local', 'user'])('contains the three hazards from the %s settings, with no finding', (scope) => {
  const host = writeSuggestion({}, { scope });
  expect(listContainedIds(host)).toEqual(expect.arrayContaining(CONTAINED_IDS));
  expect(audit({ host }).findings).toEqual([]);
  expect(audit({ host }).sandbox).toEqual({ personal: scope !== 'project', exits: [] });
  expect(suggest({ host, sandbox: true, scope })).toEqual({ permissions: { deny: [], ask: [] }, sandbox: {} });
});

it('extends the rules of a plain `suggest` to subdirectories, and keeps the templates readable', () => {
  const host = createTestHost();
  suggest({ host, write: true });
  suggest({ host, write: true, sandbox: true });
  expect(listContainedIds(host)).toEqual(expect.arrayContaining(CONTAINED_IDS));
  expect(getVerdict(host, 'Read(pkg/.env.example)')).toBe('allow');
});

it('does not negate an existing deny rule', () => {
  const host = writeSuggestion({ [SETTINGS_PATH]: { permissions: { deny: ['Read(.env.example)'] } } });
  expect(getVerdict(host, 'Read(pkg/.env.example)')).toBe('deny');
});

it('does not activate a dormant `autoAllowBashIfSandboxed`', () => {
  const host = writeSuggestion({ '~/.claude/settings.json': { sandbox: { autoAllowBashIfSandboxed: true } } });
  expect(getVerdict(host, './build.sh')).toBe('ask');
});

it('keeps the BOM, the line endings and the other keys of the file', () => {
  const text =
    '\uFEFF{\r\n\t"model": "opus",\r\n\t"sandbox": {\r\n\t\t"enabled": false,\r\n\t\t"limits": 1\r\n\t}\r\n}\r\n';
  const written = writeSuggestion({ [SETTINGS_PATH]: text }).readText(SETTINGS_PATH);
  expect(written).toMatch(
    /^\uFEFF\{\r\n\t"model": "opus",\r\n\t"sandbox": \{\r\n\t\t"enabled": true,\r\n\t\t"limits": 1,/,
  );
  expect(written).not.toMatch(/[^\r]\n/);
});

it('refuses to write a file that Claude Code skips', () => {
  expect(() => writeSuggestion({ [SETTINGS_PATH]: '{"sandbox": {},}' })).toThrow();
});

it.each([
  ['an excluded command', { [SETTINGS_PATH]: { sandbox: { excludedCommands: ['make *'] } } }, []],
  ['a local override', { '.claude/settings.local.json': { sandbox: { enabled: false } } }, []],
  [
    'a writable directory',
    { [SETTINGS_PATH]: { permissions: { additionalDirectories: [`${HOME}/lib`] } } },
    CONTAINED_IDS.slice(1),
  ],
])('forecasts only what is contained beside %s', (_name, files, expectedIds) => {
  const { forecast } = explainSuggestion({ host: createTestHost(files), sandbox: true });
  expect(forecast.contained).toEqual(expectedIds);
  expect(forecast.obstacles).toHaveLength(1);
});
