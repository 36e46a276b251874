import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const PACKAGE_NAME = '@carlrannaberg/cclint';
const VERSION = '0.2.10';

/** Installs the fastest other tool that reads these files, and returns its entry point. */
export function installReferenceTool(directory: string): string {
  const flags = ['--prefix', directory, '--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund'];
  execFileSync('npm', ['install', ...flags, `${PACKAGE_NAME}@${VERSION}`], { stdio: ['ignore', 'ignore', 'inherit'] });
  return join(directory, 'node_modules', PACKAGE_NAME, 'bin/cclint.js');
}

/** Throws if the reference tool skips a file in `project`, which would invalidate its time. */
export function assertReferenceToolReadsFiles(entry: string, project: string): void {
  const report = join(project, '../cclint.json');
  spawnSync(process.execPath, [entry, '--root', '.', '--format', 'json', '--output', report], {
    cwd: project,
    env: {},
  });
  const { results } = JSON.parse(readFileSync(report, 'utf8')) as { results: { file: string }[] };
  const readPaths = new Set(results.map(({ file }) => file));
  const agents = readdirSync(join(project, '.claude/agents')).map((name) => `agents/${name}`);
  const skipped = ['settings.json', ...agents].find((name) => !readPaths.has(join(project, '.claude', name)));
  if (skipped) throw new Error(`cclint did not read ${skipped} in ${project}.`);
}
