import { FIRST_INVOCATION } from './automation.ts';
import { PORTFOLIO, type WorkloadName } from './workloads.ts';

/** One process, started in a workload's project. */
export interface Job {
  program: 'node' | 'cclint' | 'perm-audit' | 'library';
  workload: WorkloadName;
  args: string[];
  /** A file in the workload's directory, for stdin. */
  input?: string;
  /** A file in the project that the job changes, and that is restored after each run. */
  outputFile?: string;
}

export interface Benchmark {
  name: string;
  job: Job;
  /** The job that its time is compared with. */
  reference: { label: string; job: Job };
  /** The maximum time, as a multiple of the reference's. */
  maxRatio?: number;
  maxMegabytes?: number;
}

const createCliJob = (workload: WorkloadName, ...args: string[]): Job => ({ program: 'perm-audit', workload, args });
const createLibraryJob = (workload: WorkloadName, ...args: string[]): Job => ({ program: 'library', workload, args });
const createCclintReference = (workload: WorkloadName): Benchmark['reference'] => ({
  label: 'cclint',
  job: { program: 'cclint', workload, args: ['--root', '.'] },
});

const NODE_REFERENCE: Benchmark['reference'] = {
  label: 'node -e 0',
  job: { program: 'node', workload: 'example', args: ['-e', '0'] },
};
const USAGE_ARGUMENTS = ['usage', '--transcripts', '../transcripts'];
const CALL = 'git push origin main --force';
const FORMATS = ['markdown', 'html', 'json', 'sarif', 'github'];

/** Ten times the input of `workload` may cost at most ten times as much. */
const createScalingBenchmark = (
  name: string,
  workload: WorkloadName,
  tenfoldWorkload: WorkloadName,
  ...args: string[]
): Benchmark => ({
  name,
  job: createCliJob(tenfoldWorkload, ...args),
  reference: { label: 'a tenth of the input', job: createCliJob(workload, ...args) },
  maxRatio: 10,
  maxMegabytes: 512,
});

const PORTFOLIO_REFERENCE = { label: '1,000 projects', job: createCliJob('portfolio', ...PORTFOLIO) };

const createCallsJob = (workload: WorkloadName, format: string): Job => ({
  ...createCliJob(workload, 'explain', '--calls', '-', '--format', format),
  input: 'calls.jsonl',
});

/** The default table. */
export const TARGET_BENCHMARKS: Benchmark[] = [
  { name: 'small audit', job: createCliJob('small'), reference: createCclintReference('small'), maxRatio: 0.5 },
  { name: 'large audit', job: createCliJob('large'), reference: createCclintReference('large'), maxRatio: 0.5 },
  { name: '1,000 projects', job: PORTFOLIO_REFERENCE.job, reference: NODE_REFERENCE, maxRatio: 150, maxMegabytes: 512 },
  ...['json', 'html'].map((format) => ({
    name: `1,000 projects ${format}`,
    job: createCliJob('portfolio', ...PORTFOLIO, '--format', format),
    reference: PORTFOLIO_REFERENCE,
    maxRatio: 1.3,
    maxMegabytes: 512,
  })),
  ...['terminal', 'json'].map((format) => ({
    name: `10,000 calls ${format}`,
    job: createCallsJob('small', format),
    reference: NODE_REFERENCE,
    maxRatio: 30,
    maxMegabytes: 200,
  })),
  createScalingBenchmark('20,000 inner wildcards', 'wildcards', 'tenfoldWildcards'),
  createScalingBenchmark('fix 20,000 dead rules', 'deadRules', 'tenfoldDeadRules', 'fix'),
  createScalingBenchmark('diff 1,000 new plugins', 'newPlugins', 'tenfoldNewPlugins', 'diff', 'HEAD'),
];

const createCommandJobs = (size: WorkloadName): [string, Job][] => [
  ...FORMATS.map((format): [string, Job] => [format, createCliJob(size, '--format', format)]),
  ['--verbose', createCliJob(size, '--verbose')],
  ['--agent --mode', createCliJob(size, '--agent', 'main', '--mode', 'auto')],
  ['--sources', createCliJob(size, '--sources', 'project')],
  ['-o three reports', createCliJob(size, '-o', '../out.html', '-o', '../out.md', '-o', '../out.sarif')],
  ['--update-baseline', createCliJob(size, '--baseline', 'baseline.json', '--update-baseline')],
  ['explain', createCliJob(size, 'explain', CALL)],
  ['explain --hazard', createCliJob(size, 'explain', '--hazard', 'force-push')],
  ['suggest', createCliJob(size, 'suggest')],
  ['suggest --sandbox', createCliJob(size, 'suggest', '--sandbox')],
  ['fix', createCliJob(size, 'fix')],
  ['diff', createCliJob(size, 'diff', 'HEAD')],
  ['suggest --write', { ...createCliJob(size, 'suggest', '--write'), outputFile: '.claude/settings.json' }],
  ['fix --write', { ...createCliJob(size, 'fix', '--write'), outputFile: '.claude/settings.json' }],
  ['init', { ...createCliJob(size, 'init'), outputFile: '.perm-audit.json' }],
  ['library audit', createLibraryJob(size, 'audit')],
  ['library explain', createLibraryJob(size, 'explain', CALL)],
  ['library suggest', createLibraryJob(size, 'suggest')],
  ['library diff', createLibraryJob(size, 'diff', 'HEAD')],
];

const OTHER_JOBS: [string, Job][] = [
  ['--help', createCliJob('example', '--help')],
  ['checks', createCliJob('example', 'checks')],
  ['example audit', createCliJob('example')],
  ['example explain', createCliJob('example', 'explain', CALL)],
  ['small --untrusted', createCliJob('smallAutomation', '--untrusted')],
  ['large --untrusted', createCliJob('largeAutomation', '--untrusted')],
  ['small --invocation', createCliJob('smallAutomation', '--invocation', FIRST_INVOCATION)],
  ['large --invocation', createCliJob('largeAutomation', '--invocation', FIRST_INVOCATION)],
  ['small plugin', createCliJob('smallMarketplace', 'plugin')],
  ['large plugin', createCliJob('largeMarketplace', 'plugin')],
  ['small usage', createCliJob('smallTranscripts', ...USAGE_ARGUMENTS)],
  ['large 10,000 calls', createCallsJob('large', 'json')],
  ...(['small', 'large'] as const).flatMap((size) =>
    createCommandJobs(size).map(([name, job]): [string, Job] => [`${size} ${name}`, job]),
  ),
  ['5,000 path rules', createCliJob('paths')],
  ['5,000 exact approvals', createCliJob('exact')],
  ['100 plugins, 1,000 skills', createCliJob('plugins')],
  ['chain of 300 agents', createCliJob('delegation')],
  ['30,000 files in node_modules', createCliJob('nodeModules')],
];

/** Every other command, library call and shape of input. Most have no limit. */
export const OTHER_BENCHMARKS: Benchmark[] = [
  ...OTHER_JOBS.map(([name, job]) => ({ name, job, reference: NODE_REFERENCE })),
  createScalingBenchmark('tenfold audit', 'large', 'tenfold'),
  {
    name: '1 GB usage',
    job: createCliJob('transcripts', ...USAGE_ARGUMENTS),
    reference: NODE_REFERENCE,
    // 100 MB a second, where Node.js starts in 40 ms.
    maxRatio: 250,
    maxMegabytes: 384,
  },
];
