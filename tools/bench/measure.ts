import { spawnSync } from 'node:child_process';
import { closeSync, existsSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { PreparedJob } from './prepare-job.ts';

export interface Measurement {
  /** The median. */
  milliseconds: number;
  megabytes: number;
  /** The exit status and standard error, if the job failed. */
  failure?: string;
}

/** Beyond this, the memory probe does not affect the time. */
const LONG_RUN_MILLISECONDS = 2000;

const PEAK_MEMORY_SCRIPT = `process.on('exit', () => require('node:fs').writeFileSync('../peak', String(process.resourceUsage().maxRSS)));`;

/** Interleaves `jobs` for `rounds` rounds, so that a change in machine load affects all equally. */
export function measureJobs(jobs: readonly PreparedJob[], rounds: number): Measurement[] {
  console.error(`Warming up ${jobs.length} processes`);
  const results = jobs.map((job) => ({ job, ...warmUp(job) }));
  for (let round = 0; round < rounds; round++) {
    console.error(`Round ${round + 1} of ${rounds}`);
    for (const { job, failure, samples } of results)
      if (!failure && samples.length <= round) samples.push(runJob(job).milliseconds);
  }
  return results.map(({ samples, megabytes, failure }) => ({ milliseconds: getMedian(samples), megabytes, failure }));
}

const getMedian = (samples: number[]) => samples.toSorted((a, b) => a - b)[samples.length >> 1] ?? Number.NaN;

/** Fills the file cache, measures peak memory, and verifies that `job` succeeds. A long run is also the first sample. */
function warmUp(job: PreparedJob): Omit<Measurement, 'milliseconds'> & { samples: number[] } {
  const probe = join(job.directory, 'peak.cjs');
  writeFileSync(probe, PEAK_MEMORY_SCRIPT);
  const { status, stderr, milliseconds } = runJob({ ...job, nodeArgs: ['--require', probe, ...job.nodeArgs] });
  // A failed gate is status 1, and so is an uncaught error, after which Node prints its version.
  const hasSucceeded = status === 0 || (status === 1 && !stderr.includes(`Node.js ${process.version}`));
  if (!hasSucceeded)
    return { samples: [], megabytes: Number.NaN, failure: `status ${status}: ${stderr.trim().slice(0, 600)}` };
  return {
    samples: milliseconds > LONG_RUN_MILLISECONDS ? [milliseconds] : [],
    megabytes: Number(readFileSync(join(job.directory, 'peak'), 'utf8')) / 1024,
  };
}

function runJob({ directory, nodeArgs, input, outputFile }: PreparedJob) {
  const cwd = join(directory, 'project');
  const restore = outputFile && snapshotFile(join(cwd, outputFile));
  const stdin = input ? openSync(join(directory, input), 'r') : 'ignore';
  const stdout = openSync(join(directory, 'stdout'), 'w');
  const env = { PATH: process.env.PATH, HOME: join(directory, 'home') };
  const start = performance.now();
  const { status, stderr } = spawnSync(process.execPath, nodeArgs, { cwd, env, stdio: [stdin, stdout, 'pipe'] });
  const milliseconds = performance.now() - start;
  for (const file of [stdin, stdout]) if (typeof file === 'number') closeSync(file);
  if (restore) restore();
  return { milliseconds, status, stderr: String(stderr) };
}

function snapshotFile(path: string): () => void {
  if (!existsSync(path)) return () => rmSync(path, { force: true });
  const content = readFileSync(path);
  return () => writeFileSync(path, content);
}
