// Builds the library and the command, each as one bundle, which loads in a fraction of the time of its packages. Those
// are therefore `devDependencies`, and the notices file lists them. The optional argument is the output directory.
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import manifest from '../../package.json' with { type: 'json' };
import { BUNDLE_FILE } from '../../src/cli/bundle.ts';
import { NOTICES_FILE, renderNotices } from './notices.ts';
import { bundlePageScripts, PAGE_SCRIPTS_MODULE } from './page-scripts.ts';
import { templatesPlugin } from './templates.ts';

const outputDirectory = resolve(process.argv[2] ?? 'dist');

const PAGE_SCRIPTS_FILE = 'page-scripts.json';

/** The scripts are a file of their own, so that only the HTML format reads them. */
const pageScriptsPlugin: Plugin = {
  name: 'page-scripts',
  setup: (bundler) =>
    bundler.onResolve({ filter: new RegExp(`^${PAGE_SCRIPTS_MODULE}$`) }, () => ({
      path: `./${PAGE_SCRIPTS_FILE}`,
      external: true,
    })),
};

/** V8 parses JSON much faster than an equivalent object literal. */
const jsonAsTextPlugin: Plugin = {
  name: 'json-as-text',
  setup: (bundler) =>
    bundler.onLoad({ filter: /rules[\\/].*\.json$/ }, ({ path }) => {
      const compact = JSON.stringify(JSON.parse(readFileSync(path, 'utf8')));
      return { contents: `export default JSON.parse(${JSON.stringify(compact)});` };
    }),
};

/** Commander imports `child_process` eagerly, for executable subcommands. This command has none. */
const stubChildProcessPlugin: Plugin = {
  name: 'without-subprocesses',
  setup(bundler) {
    bundler.onResolve({ filter: /^node:child_process$/ }, ({ importer }) =>
      importer.includes('commander') ? { path: 'child_process', namespace: 'empty' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'empty' }, () => ({ contents: '' }));
  },
};

const sharedOptions: BuildOptions = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  // jsonc-parser's `main` hides its imports from a bundler.
  mainFields: ['module', 'main'],
  logLevel: 'warning',
  metafile: true,
};
const createEntryOptions = (source: string, output: string) => ({
  entryPoints: [source],
  outfile: join(outputDirectory, output),
});

const results = await Promise.all([
  build({
    ...sharedOptions,
    entryPoints: { index: 'src/api/index.ts', worker: 'src/cli/worker.ts' },
    outdir: outputDirectory,
    format: 'esm',
    splitting: true,
    chunkNames: 'library',
    plugins: [jsonAsTextPlugin],
  }),
  build({
    ...sharedOptions,
    ...createEntryOptions('src/cli/launcher.ts', 'perm-audit.cjs'),
    format: 'cjs',
    define: { SUPPORTED_NODE_VERSIONS: JSON.stringify(manifest.engines.node) },
  }),
  build({
    ...sharedOptions,
    ...createEntryOptions('src/cli/main.ts', BUNDLE_FILE),
    format: 'cjs',
    minify: !process.env.READABLE,
    supported: { 'dynamic-import': false },
    plugins: [templatesPlugin, pageScriptsPlugin, jsonAsTextPlugin, stubChildProcessPlugin],
    banner: { js: '(function (module, require) {' },
    footer: { js: '})' },
  }),
  build({ ...sharedOptions, ...createEntryOptions('tools/build/code-cache.ts', 'code-cache.cjs'), format: 'cjs' }),
]);
// esbuild escapes no character in a regular expression or a comment, and V8 stores only ASCII text without decoding it.
const bundlePath = join(outputDirectory, BUNDLE_FILE);
const escapeCodeUnit = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
writeFileSync(bundlePath, readFileSync(bundlePath, 'utf8').replace(/[\x80-\uffff]/g, escapeCodeUnit));

const pageScripts = await bundlePageScripts();
writeFileSync(join(outputDirectory, PAGE_SCRIPTS_FILE), pageScripts.json);
const metafiles = [...results.flatMap(({ metafile }) => metafile ?? []), ...pageScripts.metafiles];
writeFileSync(
  join(outputDirectory, NOTICES_FILE),
  renderNotices(metafiles, 'The bundles in this directory contain the following software.'),
);

const WARM_UP_COMMANDS = [
  [[], ['--format', 'json'], ['suggest']],
  [
    ['explain', 'git add . && git push -f'],
    ['explain', 'Read(.env)', '--format', 'json'],
  ],
];

for (const commandLines of WARM_UP_COMMANDS) {
  // In plain Node, as users run it: V8 rejects a cache that was created under other flags.
  execFileSync(process.execPath, [join(outputDirectory, 'code-cache.cjs'), JSON.stringify(commandLines)], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
}
rmSync(join(outputDirectory, 'code-cache.cjs'));
