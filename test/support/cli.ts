import { runProgram } from '../../src/cli/program.ts';

/** Runs the CLI with `args` in this process, on `host`. */
export async function runCli(host, args, { stdin = '', color = false, interactive: isInteractive = false } = {}) {
  const output = { stdout: '', stderr: '' };
  const status = await runProgram(args, {
    host,
    writeStdout: (text) => (output.stdout += text),
    writeStderr: (text) => (output.stderr += text),
    readStdin: () => stdin,
    style: { color, columns: 80 },
    isInteractive,
  });
  return { status, ...output };
}
