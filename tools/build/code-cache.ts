// A cache holds only the functions that have run, so this runs its argument, a JSON list of command lines, on the
// bundled example and on a project with the common kinds of configuration first.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { getCodeCacheName, loadBundle } from '../../src/cli/bundle.ts';
import { writeFiles } from '../files.ts';
import projectFiles from './warm-up-project.json' with { type: 'json' };

const EXAMPLE = resolve('examples/allow-only');

async function writeCodeCache(commandLines: string[][]): Promise<void> {
  const command = commandLines[0]?.[0];
  rmSync(`${__dirname}/${getCodeCacheName(command)}`, { force: true });
  const { main, saveCodeCache } = loadBundle(__dirname, require, command);
  const project = mkdtempSync(join(tmpdir(), 'perm-audit-'));
  writeFiles(project, projectFiles);
  // The cache records which functions the baseline compiler compiled, and V8 then compiles those at their first call.
  setFlagsFromString('--no-sparkplug');
  for (const directory of [project, `${EXAMPLE}/project`]) {
    process.chdir(directory);
    for (const args of commandLines)
      await main([...args, '--home', `${EXAMPLE}/home`, '--managed', `${EXAMPLE}/managed`]);
  }
  setFlagsFromString('--sparkplug');
  rmSync(project, { recursive: true });
  saveCodeCache();
  process.exitCode = 0;
}

writeCodeCache(JSON.parse(process.argv[2] as string));
