import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import type { Recording, Scenario } from './scenario.ts';

/** One Claude Code process. */
export interface RunOptions {
  scenario: Scenario;
  /** A host application answers its prompts. */
  promptTool: boolean;
  debug: boolean;
}

export type RunResult = Pick<Recording, 'calls' | 'observed'>;
export type Jail = (scenario: Scenario, promptTool: boolean) => Promise<RunResult>;

/** Runs a Claude Code binary in a temporary root: no network but loopback, no host files but /usr, no environment. */
export function openJail(claude: string, debug: boolean): Jail {
  const args = [
    ...['--unshare-all', '--die-with-parent', '--clearenv', '--uid', '1000', '--gid', '1000'],
    ...['--ro-bind', '/usr', '/usr', '--proc', '/proc', '--dev', '/dev', '--tmpfs', '/tmp'],
    ...['bin', 'lib', 'lib64', 'sbin'].flatMap((name) => ['--symlink', `usr/${name}`, `/${name}`]),
    ...['--ro-bind', realpathSync(claude), '/rig/claude'],
    ...['--ro-bind', process.execPath, '/rig/node'],
    ...['--ro-bind', bundleJailEntryPoint(), '/rig/main.mjs'],
    ...['/rig/node', '/rig/main.mjs'],
  ];
  return async (scenario, promptTool) => {
    const child = spawn('bwrap', args, { stdio: ['pipe', 'pipe', 'inherit'] });
    // A jail that does not start is reported by its status.
    child.stdin.on('error', () => {}).end(JSON.stringify({ scenario, promptTool, debug } satisfies RunOptions));
    const [output, [status]] = await Promise.all([text(child.stdout), once(child, 'close')]);
    if (status !== 0) throw new Error(`${scenario.id}: the jail ended with status ${status}.`);
    return JSON.parse(output);
  };
}

/** The jail holds no node_modules, so what runs there is one file of plain JavaScript. */
function bundleJailEntryPoint(): string {
  const directory = mkdtempSync(join(tmpdir(), 'perm-audit-record-'));
  process.on('exit', () => rmSync(directory, { recursive: true }));
  const outfile = join(directory, 'main.mjs');
  const entry = fileURLToPath(new URL('jailed/main.ts', import.meta.url));
  buildSync({ entryPoints: [entry], outfile, bundle: true, platform: 'node', format: 'esm' });
  return outfile;
}
