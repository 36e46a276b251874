import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { afterEach, beforeEach, expect, it } from 'vitest';
import { createNodeHost } from '../../src/host/node-host.ts';
import { writeOutputs, writeSourceFile, writeSourceFiles } from '../../src/host/write.ts';
import { detectEnvironment } from '../../src/workspace/environment.ts';

let tempDirectory = '';
const toTempPath = (path) => `${tempDirectory}/${path}`;
const readTempFile = (path) => fs.readFileSync(toTempPath(path), 'utf8');

beforeEach(() => {
  tempDirectory = fs.realpathSync(fs.mkdtempSync(`${tmpdir()}/perm-audit-`));
  for (const directory of ['app/.git', 'home/.claude', 'elsewhere'])
    fs.mkdirSync(toTempPath(directory), { recursive: true });
  fs.writeFileSync(toTempPath('elsewhere/a.json'), 'old');
});
afterEach(() => fs.rmSync(tempDirectory, { recursive: true }));

function writeTempFile(path, before, { host = createNodeHost(), dir = 'app' } = {}) {
  const environment = detectEnvironment(host, {
    dir: toTempPath(dir),
    home: toTempPath('home'),
    managed: toTempPath('managed'),
  });
  writeSourceFile(host, environment, { path: toTempPath(path), before, after: 'new' });
}

it('creates a file and its directory', () => {
  writeTempFile('app/.claude/a.json', undefined);
  expect(readTempFile('app/.claude/a.json')).toBe('new');
});

it("keeps a file's mode, and leaves no temporary file", () => {
  fs.writeFileSync(toTempPath('app/a.json'), 'old', { mode: 0o600 });
  writeTempFile('app/a.json', 'old');
  expect([readTempFile('app/a.json'), fs.statSync(toTempPath('app/a.json')).mode & 0o777]).toEqual(['new', 0o600]);
  expect(fs.readdirSync(toTempPath('app')).sort()).toEqual(['.git', 'a.json']);
});

it.each([
  ['changed', 'old'],
  ['appeared', undefined],
])('does not overwrite a file that has %s since it was read', (_, before) => {
  fs.writeFileSync(toTempPath('app/a.json'), 'theirs');
  expect(() => writeTempFile('app/a.json', before)).toThrow('cannot write a.json: it has changed since it was read');
  expect(readTempFile('app/a.json')).toBe('theirs');
});

it('does not overwrite a file that is not UTF-8', () => {
  fs.writeFileSync(toTempPath('app/a.json'), 'café', 'latin1');
  expect(() => writeTempFile('app/a.json', readTempFile('app/a.json'))).toThrow('not valid UTF-8');
});

it.each([
  ['a file', 'app/a.json', 'elsewhere/a.json', 'app/a.json', 'old'],
  ['a directory', 'app/.claude', 'elsewhere', 'app/.claude/a.json', 'old'],
  ['a directory, for a new file', 'app/.claude', 'elsewhere', 'app/.claude/b.json', undefined],
  ['a file that does not exist', 'app/a.json', 'elsewhere/b.json', 'app/a.json', undefined],
  ['a directory that does not exist', 'app/.claude', 'elsewhere/b', 'app/.claude/a.json', undefined],
])("does not follow the project's link to %s outside it", (_, link, target, path, before) => {
  fs.symlinkSync(toTempPath(target), toTempPath(link));
  expect(() => writeTempFile(path, before)).toThrow(/^cannot write /);
  expect([fs.readdirSync(toTempPath('elsewhere')), readTempFile('elsewhere/a.json')]).toEqual([['a.json'], 'old']);
});

it.each(['app', 'home'])("writes through the user's own link from %s, which stays a link", (dir) => {
  fs.symlinkSync(toTempPath('elsewhere/a.json'), toTempPath('home/.claude/settings.json'));
  writeTempFile('home/.claude/settings.json', 'old', { dir });
  expect(readTempFile('elsewhere/a.json')).toBe('new');
  expect(fs.lstatSync(toTempPath('home/.claude/settings.json')).isSymbolicLink()).toBe(true);
});

it('names the cause of a failure', () => {
  const writeText = () => {
    throw Object.assign(new Error('no space'), { code: 'ENOSPC' });
  };
  const host = { ...createNodeHost(), writeText };
  expect(() => writeTempFile('app/a.json', undefined, { host })).toThrow('cannot write a.json: the disk is full');
});

it('replaces a report, but not a directory or a symlink target outside the project', () => {
  const host = { ...createNodeHost(), cwd: toTempPath('app') };
  const writeOutput = (file, text) => writeOutputs(host, [{ file, text }], { isReport: () => true });
  fs.symlinkSync(toTempPath('elsewhere'), toTempPath('app/out'));
  expect(() => writeOutput('out/new/a.md', 'new')).toThrow('cannot write out/new/a.md: a symlink leads out');
  expect(() => writeOutput('.git', 'new')).toThrow('not a regular file');
  writeOutput('../elsewhere/a.json', 'new');
  expect(readTempFile('elsewhere/a.json')).toBe('new');
});

const isRoot = process.getuid?.() === 0;

it.each(['a much longer old text', 'o'])('keeps the hard links of a file that holds %j', (before) => {
  fs.writeFileSync(toTempPath('app/a.json'), before, { mode: 0o640 });
  fs.linkSync(toTempPath('app/a.json'), toTempPath('app/b.json'));
  writeTempFile('app/a.json', before);
  expect([readTempFile('app/a.json'), readTempFile('app/b.json')]).toEqual(['new', 'new']);
  expect(fs.statSync(toTempPath('app/a.json'))).toMatchObject({ nlink: 2, mode: 0o100640 });
});

it.runIf(isRoot)("keeps a file's owner and group", () => {
  fs.writeFileSync(toTempPath('app/a.json'), 'old');
  fs.chownSync(toTempPath('app/a.json'), 1234, 2345);
  writeTempFile('app/a.json', 'old');
  expect(fs.statSync(toTempPath('app/a.json'))).toMatchObject({ uid: 1234, gid: 2345, size: 3 });
});

function writeTwoFiles(host, second = { path: toTempPath('app/b.json'), before: 'old' }) {
  const environment = detectEnvironment(host, {
    dir: toTempPath('app'),
    home: toTempPath('home'),
    managed: toTempPath('managed'),
  });
  const changes = [{ path: toTempPath('app/a.json'), before: undefined }, second].map((change) => ({
    ...change,
    after: 'new',
  }));
  writeSourceFiles(host, environment, changes);
}

it.skipIf(isRoot)('writes no file when a later one is read-only', () => {
  fs.writeFileSync(toTempPath('app/b.json'), 'old', { mode: 0o444 });
  expect(() => writeTwoFiles(createNodeHost())).toThrow('b.json');
  expect(fs.existsSync(toTempPath('app/a.json'))).toBe(false);
});

it.each([
  ['has changed since it was read', 'app/b.json'],
  ['has a file as its parent', 'app/b.json/c.json'],
])('writes no file when a later one %s', (_, path) => {
  fs.writeFileSync(toTempPath('app/b.json'), 'theirs');
  expect(() => writeTwoFiles(createNodeHost(), { path: toTempPath(path), before: undefined })).toThrow('b.json');
  expect(fs.existsSync(toTempPath('app/a.json'))).toBe(false);
});

it('names the changed files when a later write fails', () => {
  fs.writeFileSync(toTempPath('app/b.json'), 'old');
  const writeText = (path, text) => {
    if (path.endsWith('b.json')) throw Object.assign(new Error('no space'), { code: 'ENOSPC' });
    createNodeHost().writeText(path, text);
  };
  expect(() => writeTwoFiles({ ...createNodeHost(), writeText })).toThrow(/b\.json.*a\.json/);
  expect([readTempFile('app/a.json'), readTempFile('app/b.json')]).toEqual(['new', 'old']);
});
