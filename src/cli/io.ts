import type { Host } from '../host/host.ts';
import type { TerminalOptions } from '../report/terminal/text.ts';

/** The process interface of the commands. Tests inject their own. */
export interface Io {
  host: Host;
  writeStdout(text: string): void;
  writeStderr(text: string): void;
  readStdin(): string;
  /** The color support and width of standard output. */
  style: TerminalOptions;
  /** Whether standard error is a terminal, where progress can be shown. */
  isInteractive: boolean;
  /** Tunes V8 for an operation that evaluates hundreds of calls. */
  applyV8Flags?(): void;
  /**
   * The path of the built `worker.ts`. A worker reads the local file system, so set it only with the Node.js host.
   */
  workerFile?: string;
}
