import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { lazy, memoize } from '../../src/util/cache.ts';
import type { Job } from './benchmarks.ts';
import { assertReferenceToolReadsFiles, installReferenceTool } from './reference-tool.ts';
import { generateWorkload, type WorkloadName } from './workloads.ts';

/** A job that is ready to start. */
export interface PreparedJob extends Job {
  /** The directory of its workload. */
  directory: string;
  nodeArgs: string[];
}

const createLibraryScript = (dist: string) => `
  import * as library from ${JSON.stringify(pathToFileURL(join(dist, 'index.js')))};
  const [name, ...args] = process.argv.slice(1);
  library[name](...args, { home: '../home', managed: '../managed' });`;

/** Returns a function that prepares a job. Each workload, and the reference tool, is created once under `root`. */
export function createJobPreparer(root: string, dist: string, seed: number): (job: Job) => PreparedJob {
  const getReferenceTool = lazy(() => installReferenceTool(join(root, 'reference-tool')));
  const getWorkloadDirectory = memoize((workload: WorkloadName) => {
    const directory = join(root, workload);
    rmSync(directory, { recursive: true, force: true });
    generateWorkload(workload, directory, seed);
    return directory;
  });
  return (job) => {
    const directory = getWorkloadDirectory(job.workload);
    const createPreparedJob = (...nodeArgs: string[]) => ({ ...job, directory, nodeArgs });
    switch (job.program) {
      case 'node':
        return createPreparedJob(...job.args);
      case 'cclint':
        assertReferenceToolReadsFiles(getReferenceTool(), join(directory, 'project'));
        return createPreparedJob(getReferenceTool(), ...job.args);
      case 'perm-audit':
        return createPreparedJob(
          join(dist, 'perm-audit.cjs'),
          ...job.args,
          '--home',
          '../home',
          '--managed',
          '../managed',
        );
      case 'library':
        return createPreparedJob('--input-type=module', '-e', createLibraryScript(dist), '--', ...job.args);
    }
  };
}
