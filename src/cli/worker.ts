// The entry point of a worker thread: audits one partition of the directories, and posts each result.
import { parentPort, workerData } from 'node:worker_threads';
import { generateDirectoryResults } from './portfolio.ts';

for (const result of generateDirectoryResults(workerData))
  parentPort?.postMessage(result, result.json && [result.json.buffer]);
