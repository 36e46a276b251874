import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { writeFiles } from '../../tools/files.ts';
import { CHECKOUT } from '../support/checkout.ts';
import { createTempDirectory, runCommand, runSuccessfully } from './helpers.ts';

const tempDirectory = createTempDirectory();
const dist = join(CHECKOUT, 'dist');

describe('the code cache', () => {
  it.each(['audit', 'explain'])('is accepted by V8 for the unchanged bundle: %s', (command) => {
    const script = `
      const { Script } = require('node:vm');
      require('node:vm').Script = class extends Script {
        constructor(...args) { super(...args); console.log(this.cachedDataRejected); process.exit(); }
      };`;
    writeFiles(tempDirectory, { 'report-cache.cjs': script });
    const args = ['--require', './report-cache.cjs', join(dist, 'perm-audit.cjs'), command];
    expect(runSuccessfully(tempDirectory, [process.execPath, ...args])).toBe('false\n');
  });

  it('is ignored after an edit that keeps the length of the bundle', () => {
    cpSync(dist, join(tempDirectory, 'dist'), { recursive: true });
    const bundle = join(tempDirectory, 'dist/cli.js');
    const editedVersion = manifest.version.replace(/\d/g, '9');
    writeFileSync(bundle, readFileSync(bundle, 'utf8').replaceAll(`"${manifest.version}"`, `"${editedVersion}"`));
    expect(runSuccessfully(tempDirectory, [process.execPath, 'dist/perm-audit.cjs', '--version'])).toContain(
      editedVersion,
    );
  });
});

it('exits with 2 and prints the supported versions on a Node.js without process.getBuiltinModule', () => {
  writeFiles(tempDirectory, { 'old-node.cjs': 'delete process.getBuiltinModule;' });
  const args = ['--require', './old-node.cjs', join(dist, 'perm-audit.cjs'), '--version'];
  expect(runCommand(tempDirectory, [process.execPath, ...args])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(manifest.engines.node),
  });
});
