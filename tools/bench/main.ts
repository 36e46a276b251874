import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Command } from 'commander';
import { unique } from '../../src/util/collections.ts';
import { parsePositiveInteger } from '../options.ts';
import { type Job, OTHER_BENCHMARKS, TARGET_BENCHMARKS } from './benchmarks.ts';
import { type Measurement, measureJobs } from './measure.ts';
import { createJobPreparer } from './prepare-job.ts';
import { isWithinLimits, renderTable } from './table.ts';

interface Flags {
  all?: true;
  rounds: number;
  seed: number;
  keep?: string;
  dist?: string;
}

function main(filter: string, flags: Flags): void {
  const rows = [...TARGET_BENCHMARKS, ...(flags.all ? OTHER_BENCHMARKS : [])].filter(({ name }) =>
    new RegExp(filter).test(name),
  );
  if (rows.length === 0) program.error(`No row matches ${filter}. With --all there are more.`);
  if (!flags.dist) execFileSync('npm', ['run', '--silent', 'build'], { stdio: 'inherit' });

  const jobs = unique(rows.flatMap(({ job, reference }) => [reference.job, job]));
  const prepareJob = createJobPreparer(createWorkDirectory(flags.keep), resolve(flags.dist ?? 'dist'), flags.seed);
  const measurements = measureJobs(jobs.map(prepareJob), flags.rounds);
  const getMeasurement = (job: Job) => measurements[jobs.indexOf(job)] as Measurement;
  const results = rows.map((row) => ({
    row,
    measurement: getMeasurement(row.job),
    reference: getMeasurement(row.reference.job),
  }));

  console.log(renderTable(results, flags.rounds));
  process.exitCode = results.every(isWithinLimits) ? 0 : 1;
}

function createWorkDirectory(keep: string | undefined): string {
  const directory = keep ?? mkdtempSync(join(tmpdir(), 'perm-audit-bench-'));
  mkdirSync(directory, { recursive: true });
  if (!keep) process.on('exit', () => rmSync(directory, { recursive: true }));
  return join(realpathSync(directory), 'workloads');
}

const program: Command = new Command('npm run bench --')
  .description('Times whole processes against `node -e 0` and cclint. Status 1 when a limit is unmet.')
  .argument('[filter]', 'only the rows whose name matches this regular expression', '')
  .option('--all', 'also the other commands, library calls and shapes of input')
  .option('--rounds <n>', 'timed runs of each process', parsePositiveInteger, 11)
  .option('--seed <n>', 'seed of the generated files', parsePositiveInteger, 1)
  .option('--keep <directory>', 'generate the files in <directory>/workloads and leave them, for profiling')
  .option('--dist <directory>', 'time this build, instead of a fresh one')
  .action(main);
program.parse();
