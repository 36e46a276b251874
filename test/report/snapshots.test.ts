import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, it } from 'vitest';
import { FORMATS } from '../../src/cli/flags.ts';
import { runCli } from '../support/cli.ts';
import { createTestHost } from '../support/project.ts';

/** Reads the files under `directory`, keyed by `prefix` and their relative path. */
function readFiles(directory, prefix = '') {
  const paths = readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(
    paths.map((path) => [prefix + relative(directory, path).replaceAll('\\', '/'), readFileSync(path, 'utf8')]),
  );
}

const EXAMPLE_FILES = { ...readFiles('examples/allow-only/project'), ...readFiles('examples/allow-only/home', '~/') };

// The whole matrix would make these snapshots too large to review.
const LARGE_FORMATS = ['html', 'json'];
const ONE_AGENT = ['--agent', 'reader', '--mode', 'default'];

/** Removes what changes without a change to the report: minified assets, their hashes, and the package version. */
const normalizeOutput = (output) =>
  output
    .replace(/(<(style|script)\b[^>]*>).*?(<\/\2>)/gs, '$1$3')
    .replace(/'sha256-[^']+'/g, "'sha256-HASH'")
    .replace(/("semanticVersion": )"[^"]+"/, '$1"VERSION"');

it.each(FORMATS)('matches the %s snapshot of the bundled example', async (format) => {
  const { status, stdout, stderr } = await runCli(createTestHost(EXAMPLE_FILES), [
    '--format',
    format,
    ...(LARGE_FORMATS.includes(format) ? ONE_AGENT : []),
  ]);
  expect({ status, stderr }).toEqual({ status: 1, stderr: '' });
  await expect(normalizeOutput(stdout)).toMatchFileSnapshot(`snapshots/${format}.snap`);
});
