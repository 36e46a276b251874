import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { writeFiles } from '../../tools/files.ts';
import { CHECKOUT } from '../support/checkout.ts';

/** The directories of src/, lowest first, as docs/architecture.md lists them. */
const LAYERS = [
  ...['util', 'syntax', 'engine', 'host', 'workspace', 'resolve', 'messages'],
  ...['config', 'analysis', 'checks', 'gate', 'report', 'browser', 'api', 'cli'],
];
const PORTABLE_LAYERS = ['util', 'syntax', 'engine', 'browser'];

const isImportForbidden = (importer, imported) =>
  LAYERS.indexOf(imported) > LAYERS.indexOf(importer) ||
  (importer === 'analysis' && imported === 'messages') ||
  (imported === 'browser' && importer !== 'browser');

describe('biome.json', () => {
  const directory = mkdtempSync(join(tmpdir(), 'perm-audit-lint-'));
  const layerPairs = LAYERS.flatMap((importer) => LAYERS.map((imported) => [importer, imported]));
  const getImporterPath = ([importer, imported]) => `src/${importer}/nested/imports-${imported}.ts`;
  const createImport = (specifier) => `import { value } from '${specifier}';\nexport const copy = () => value;\n`;
  let diagnostics = [];
  const getReportedPaths = (category) =>
    diagnostics
      .flatMap((each) => (each.category === category && each.severity === 'error' ? each.location.path : []))
      .sort();

  beforeAll(() => {
    const { $schema, vcs, ...config } = JSON.parse(readFileSync(join(CHECKOUT, 'biome.json'), 'utf8'));
    writeFiles(directory, {
      'biome.json': config,
      'package.json': { type: 'module' },
      ...Object.fromEntries([
        ...layerPairs.map((pair) => [getImporterPath(pair), createImport(`../../${pair[1]}/value.ts`)]),
        ...LAYERS.map((layer) => [`src/${layer}/imports-node.ts`, createImport('node:path')]),
      ]),
      'src/engine/cycle-a.ts': `${createImport('./cycle-b.ts')}export { copy as value };\n`,
      'src/engine/cycle-b.ts': `${createImport('./cycle-a.ts')}export { copy as value };\n`,
    });
    const biome = join(CHECKOUT, 'node_modules/@biomejs/biome/bin/biome');
    const args = [biome, 'lint', '--reporter=json', '--max-diagnostics=none'];
    ({ diagnostics } = JSON.parse(spawnSync(process.execPath, args, { cwd: directory, encoding: 'utf8' }).stdout));
  });
  afterAll(() => rmSync(directory, { recursive: true }));

  it('rejects exactly the imports from a higher layer, from browser, and from messages into analysis', () => {
    const expected = layerPairs.filter((pair) => isImportForbidden(...pair)).map(getImporterPath);
    expect(getReportedPaths('lint/style/noRestrictedImports')).toEqual(expected.sort());
  });

  it('rejects a node: import in util, syntax, engine and browser', () => {
    const expected = PORTABLE_LAYERS.map((layer) => `src/${layer}/imports-node.ts`);
    expect(getReportedPaths('lint/correctness/noNodejsModules')).toEqual(expected.sort());
  });

  it('rejects an import cycle', () => {
    expect(getReportedPaths('lint/suspicious/noImportCycles')).toEqual([
      'src/engine/cycle-a.ts',
      'src/engine/cycle-b.ts',
    ]);
  });
});

/** A top-level `let`, or a top-level constant that is a memoized function, a cache or an empty collection. */
const MODULE_STATE =
  /^(?:export )?(?:let \w+|const \w+(?::[^=]+)? =\s+(?:lazy\(\(\) =>\s+)?(?:\w*[mM]emo(?:ize)?\b|new \w*Cache\b|new (?:Weak)?(?:Map|Set)(?:<[^;]*?>)?\(\)))/gm;

const findModuleState = (source) => source.match(MODULE_STATE) ?? [];

describe('src', () => {
  it('has no directory outside the layers', () => {
    expect(readdirSync(join(CHECKOUT, 'src')).sort()).toEqual(LAYERS.toSorted());
  });

  it('has no module-level cache', () => {
    const paths = readdirSync(join(CHECKOUT, 'src'), { recursive: true }).filter((path) => path.endsWith('.ts'));
    const declarations = paths.flatMap((path) =>
      findModuleState(readFileSync(join(CHECKOUT, 'src', path), 'utf8')).map((text) => `${path}: ${text}`),
    );
    expect(declarations).toEqual([]);
  });
});

it.each([
  ['const parse = memoize(parseRule);', 1],
  ['export const getRules =\n  memoize<string, Rule[]>(parseRules);', 1],
  ['const results = new WeakMap<Rule, Set<string>>();', 1],
  ['const results: Map<string, Rule> = new Map();', 1],
  ['const results = lazy(() => new BoundedCache());', 1],
  ['let previous: Rule;', 1],
  ["const TOOLS = new Set(['Read']);", 0],
  ['const createCache = () => new Map();', 0],
  ['function run() {\n  const parse = memoize(parseRule);\n}', 0],
])('the module-level cache pattern matches %j %i times', (source, count) => {
  expect(findModuleState(source)).toHaveLength(count);
});
