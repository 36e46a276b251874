// Runs inside the jail: reads one run on stdin, and prints its result.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { json } from 'node:stream/consumers';
import type { RunOptions, RunResult } from '../jail.ts';
import { HOME } from '../scenario.ts';
import { startClaude } from './claude.ts';
import { Script } from './script.ts';
import { startServer } from './server.ts';
import { runSession } from './session.ts';
import { inferVerdict } from './verdict.ts';
import { writeFixture } from './write-fixture.ts';

const MAX_OUTPUT_LENGTH = 200;

const run = (await json(process.stdin)) as RunOptions;
const log = run.debug ? console.error : () => {};
const script = new Script(run.scenario);

writeFixture(run.scenario);
await startServer(script, log);
const transcript = await runSession(startClaude(run), script, log);

function readTranscripts(): Record<string, string> {
  const directory = `${HOME}/.claude/projects`;
  const paths = readdirSync(directory, { recursive: true, encoding: 'utf8' }).map((path) => `${directory}/${path}`);
  return Object.fromEntries(
    paths.filter((path) => /\.jsonl?$/.test(path)).map((path) => [path, readFileSync(path, 'utf8')]),
  );
}

const { calls, execute, probes, keepTranscripts } = run.scenario;
const result: RunResult = {
  observed: {
    ...transcript.observed,
    ...script.observed,
    existing: probes?.filter(existsSync),
    transcripts: keepTranscripts ? readTranscripts() : undefined,
  },
  calls: calls.map(({ tool, input, approve }, index) => ({
    tool,
    input,
    approve,
    ...inferVerdict(script.callResults[index], transcript),
    output: execute ? script.callResults[index]?.text.slice(0, MAX_OUTPUT_LENGTH) : undefined,
  })),
};
process.stdout.write(JSON.stringify(result), () => process.exit(0));
