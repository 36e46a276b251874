import fs from 'node:fs';
import { createNodeHost } from '../host/node-host.ts';
import type { Io } from './io.ts';
import { runProgram } from './program.ts';

const [STDIN, STDOUT, STDERR] = [0, 1, 2];
const MAX_COLUMNS = 80;

// `process.stdout` and `process.stderr` take milliseconds to initialize, so `writeSync` is used where possible.
const getStream = (descriptor: number) => (descriptor === STDOUT ? process.stdout : process.stderr);
const isTerminal = (descriptor: number): boolean =>
  fs.fstatSync(descriptor).isCharacterDevice() && getStream(descriptor).isTTY === true;

function createWriter(descriptor: number): (text: string) => void {
  let usesStream = isTerminal(descriptor);
  return (text) => {
    let rest = Buffer.from(text);
    try {
      while (!usesStream && rest.length > 0) rest = rest.subarray(fs.writeSync(descriptor, rest));
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === 'EPIPE') return;
      if (code !== 'EAGAIN') throw error;
      usesStream = true;
      getStream(descriptor).on('error', () => {});
    }
    if (rest.length > 0) getStream(descriptor).write(rest);
  };
}

/** Runs the command in this process. */
export async function main(
  argv: string[],
  launcherOptions: Pick<Io, 'applyV8Flags' | 'workerFile'> = {},
): Promise<void> {
  const terminal = isTerminal(STDOUT);
  process.exitCode = await runProgram(argv, {
    host: createNodeHost(),
    writeStdout: createWriter(STDOUT),
    writeStderr: createWriter(STDERR),
    readStdin: () => fs.readFileSync(STDIN, 'utf8'),
    style: {
      color: terminal && !process.env.NO_COLOR && process.stdout.hasColors(),
      columns: Math.min(MAX_COLUMNS, (terminal && process.stdout.columns) || MAX_COLUMNS),
    },
    isInteractive: isTerminal(STDERR),
    ...launcherOptions,
  });
}
