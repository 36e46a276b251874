import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import addFormats from 'ajv-formats';
import { expect, it } from 'vitest';
import schema from '../../schemas/config.schema.json' with { type: 'json' };
import { audit, auditAll } from '../../src/api/index.ts';
import { createTestHost } from '../support/project.ts';

// Release 0.1.0 wrote these baselines for the projects in files.json. Users have such files, so never regenerate them.
const readFixture = (path) => readFileSync(new URL(`../fixtures/release-0.1.0/${path}`, import.meta.url), 'utf8');
const CONFIG = readFixture('config.json');
const FILES = { ...JSON.parse(readFixture('files.json')), 'main/.perm-audit.json': CONFIG };

function createOptions(name, options) {
  const host = createTestHost({ ...FILES, 'baseline.json': readFixture(`baselines/${name}.json`) });
  return { host, baseline: 'baseline.json', managed: 'none', matrix: false, ...options };
}

const readBaselineItems = (name) => JSON.parse(readFixture(`baselines/${name}.json`)).items;
const getFingerprints = (items) => items.map(({ fingerprint }) => fingerprint).sort();
const selectIgnored = ({ ignored }, source) => ignored.filter(({ by }) => by === source);

it.each([
  ['auto-mode', { dir: 'no-deny', home: 'home-auto' }],
  ['bypass-mode', { dir: 'no-deny', home: 'home-bypassPermissions', config: 'quiet.json' }],
  ['managed-values', { dir: 'no-deny', managed: '/etc/claude-code', config: 'quiet.json' }],
])('matches every item of the released baseline %s', (name, options) => {
  const report = audit(createOptions(name, options));
  expect(getFingerprints(selectIgnored(report, 'baseline'))).toEqual(getFingerprints(readBaselineItems(name)));
  expect(report.passed).toBe(true);
});

it('matches every item of a released baseline of many checks, and reports only those that are now rated worse', () => {
  const report = audit(createOptions('main', { dir: 'main' }));
  // Release 0.1.0 evaluated expectations without the `allowed-tools` of skills, so it recorded `classifier`.
  const openItems = report.findings.flatMap(({ items }) => items);
  expect(openItems).toMatchObject([
    { subject: 'reviewer: git commit -m x in default, auto', witness: { verdict: 'allow' } },
    // Release 0.1.0 rated a rule that allows any command as medium.
    { subject: 'Bash(uv run:*)', severity: 'high' },
  ]);
  expect(getFingerprints([...selectIgnored(report, 'baseline'), ...openItems])).toEqual(
    getFingerprints(readBaselineItems('main')),
  );
});

it('matches every load error in a released baseline of several directories', () => {
  const items = readBaselineItems('load-errors');
  const dirs = [...new Set(items.map(({ dir }) => dir))];
  const { projects } = auditAll(dirs, createOptions('load-errors', { config: 'quiet.json' }));
  expect(projects.map((report) => getFingerprints(selectIgnored(report, 'baseline')))).toEqual(
    dirs.map((dir) => getFingerprints(items.filter((item) => item.dir === dir))),
  );
});

it('accepts a released config that has every key, and matches each of its ignore entries', () => {
  const config = JSON.parse(CONFIG);
  const report = audit(createOptions('main', { dir: 'main' }));
  expect(addFormats(new Ajv()).validate(schema, config)).toBe(true);
  expect(report.staleIgnores).toEqual([]);
  expect(selectIgnored(report, 'ignore')).toHaveLength(config.ignore.length);
});
