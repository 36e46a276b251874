import { runUsage } from '../../api/usage.ts';
import { renderDocumentMarkdown, renderDocumentTerminal } from '../../report/documents/render.ts';
import { buildUsageDocument } from '../../report/documents/usage.ts';
import { renderJson } from '../../report/json/render.ts';
import { lazy } from '../../util/cache.ts';
import { type Flags, toApiOptions } from '../flags.ts';
import type { Io } from '../io.ts';
import { CLEAR_LINE, writeReports } from '../output.ts';

const BAR_WIDTH = 30;

/** Returns a callback that redraws the progress bar whenever its percentage changes. */
function createProgressBar(io: Io): (bytesRead: number, totalBytes: number) => void {
  let shownPercentage: number | undefined;
  return (bytesRead, totalBytes) => {
    const percentage = Math.floor((100 * bytesRead) / totalBytes);
    if (percentage === shownPercentage) return;
    shownPercentage = percentage;
    const bar = '#'.repeat(Math.floor((BAR_WIDTH * percentage) / 100)).padEnd(BAR_WIDTH);
    io.writeStderr(`${CLEAR_LINE}Reading transcripts [${bar}] ${percentage}%`);
  };
}

export async function runUsageCommand(_args: string[], flags: Flags, io: Io): Promise<number> {
  const { transcripts, since, mode, scope, write, prune, verbose } = flags;
  // `writeReports` validates the output paths before the first renderer can change the settings.
  const getUsage = lazy(() => {
    const onProgress = io.isInteractive ? createProgressBar(io) : undefined;
    try {
      return runUsage({ ...toApiOptions(flags, io), transcripts, since, mode, scope, write, prune, onProgress });
    } finally {
      if (onProgress) io.writeStderr(CLEAR_LINE);
    }
  });
  await writeReports(flags, io, {
    terminal: (style) => renderDocumentTerminal(buildUsageDocument(getUsage(), { verbose }), style),
    markdown: () => renderDocumentMarkdown(buildUsageDocument(getUsage(), { verbose })),
    html: async () =>
      (await import('../../report/html/document.ts')).renderDocumentHtml(
        buildUsageDocument(getUsage(), { verbose: true }),
      ),
    json: () => renderJson(getUsage()),
  });
  return 0;
}
