import { posix } from 'node:path';
import { checkOutputs, writeOutputs } from '../host/write.ts';
import type { TerminalOptions } from '../report/terminal/text.ts';
import { escapeControlCharacters, escapeLogCommands } from '../report/text.ts';
import { AuditError } from '../util/error.ts';
import { formatList } from '../util/text.ts';
import type { Flags, Format } from './flags.ts';
import type { Io } from './io.ts';

/** The text of a report. A long one is a sequence of chunks, each of which is released once it is written. */
type ReportText = string | Iterable<string>;

/** A renderer may be asynchronous, so that it can import its format on demand. */
export type Renderers = Partial<Record<Format, (style: TerminalOptions) => ReportText | Promise<ReportText>>>;

const FORMAT_BY_EXTENSION = new Map<string, Format>([
  ['.txt', 'terminal'],
  ['.md', 'markdown'],
  ['.markdown', 'markdown'],
  ['.html', 'html'],
  ['.htm', 'html'],
  ['.json', 'json'],
  ['.sarif', 'sarif'],
]);
/** Erases the current line of a terminal, so that a progress message can be redrawn. */
export const CLEAR_LINE = '\r\x1b[K';
const PLAIN_STYLE: TerminalOptions = { color: false, columns: 80 };

/** Writes `message` to standard error as one escaped line. */
export const printMessage = (io: Io, message: string): void =>
  io.writeStderr(`${escapeLogCommands(escapeControlCharacters(message))}\n`);

function inferFormat(file: string, formatFlag: Format | undefined): Format {
  const name = file.toLowerCase().replace(/\.sarif\.json$/, '.sarif');
  const format = FORMAT_BY_EXTENSION.get(posix.extname(name)) ?? formatFlag;
  if (format) return format;
  throw new AuditError(
    `cannot infer the format of ${file}: end its name in .md, .html, .json, .sarif or .txt, or pass --format`,
  );
}

/**
 * Returns the format and file of each report. Standard output (no `file`) gets `--format` unless a file has that
 * format.
 */
export function getOutputTargets({ format, output = [] }: Flags): { format: Format; file?: string }[] {
  const files = output.map((file) => ({ file, format: inferFormat(file, format) }));
  return files.some((target) => target.format === format) ? files : [{ format: format ?? 'terminal' }, ...files];
}

/** Renders and writes the reports that `--format` and `--output` select. */
export async function writeReports(flags: Flags, io: Io, renderers: Renderers, audited?: string[]): Promise<void> {
  const jobs = getOutputTargets(flags).map(({ format, file }) => {
    const render = renderers[format];
    if (render) return { file, render };
    throw new AuditError(`this command has no ${format} format, only ${formatList(Object.keys(renderers))}`);
  });
  const files = flags.output ?? [];
  const writeOptions = files.length > 0 && { audited, isReport: (await import('../report/detect-report.ts')).isReport };
  // Output paths are validated first, because rendering `fix --write` modifies files.
  if (writeOptions) checkOutputs(io.host, files, writeOptions);
  const outputs = [];
  for (const { file, render } of jobs) {
    const text = await render(file === undefined ? io.style : PLAIN_STYLE);
    const chunks = typeof text === 'string' ? [text] : text;
    if (file === undefined) for (const chunk of chunks) io.writeStdout(chunk);
    else outputs.push({ file, text: [...chunks].join('') });
  }
  if (writeOptions) writeOutputs(io.host, outputs, writeOptions);
  for (const file of files) printMessage(io, `Wrote ${file}`);
}
