import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { type DirectoryResult, generateDirectoryResults, type PortfolioJob } from './portfolio.ts';

/** The number of directories that amortizes a thread's start-up. */
const DIRECTORIES_PER_THREAD = 100;
const MAX_THREADS = 8;

/** Runs `job`. If it is large enough, its directories are partitioned among threads that run `workerFile`. */
export async function runPortfolioJob(
  job: PortfolioJob,
  workerFile: string | undefined,
  onProgress: (done: number) => void,
): Promise<DirectoryResult[]> {
  const { dirs, options } = job;
  let done = 0;
  function countResult(result: DirectoryResult): DirectoryResult {
    onProgress(++done);
    return result;
  }
  onProgress(done);
  const threads = Math.min(availableParallelism(), MAX_THREADS, Math.floor(dirs.length / DIRECTORIES_PER_THREAD));
  if (!workerFile || threads < 2) return Array.from(generateDirectoryResults(job), countResult);

  const runWorker = (workerData: PortfolioJob) =>
    new Promise<DirectoryResult[]>((resolve, reject) => {
      const results: DirectoryResult[] = [];
      new Worker(workerFile, { workerData })
        .on('message', (result) => {
          if (results.push(countResult(result)) === workerData.dirs.length) resolve(results);
        })
        .on('error', reject);
    });
  const size = Math.ceil(dirs.length / threads);
  const partitions = Array.from({ length: threads }, (_, index) =>
    runWorker({ ...job, dirs: dirs.slice(index * size, (index + 1) * size), options: { ...options, host: undefined } }),
  );
  return (await Promise.all(partitions)).flat();
}
