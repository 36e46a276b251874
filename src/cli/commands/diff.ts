import { runDiff } from '../../api/diff.ts';
import { type Flags, toApiOptions } from '../flags.ts';
import type { Io } from '../io.ts';
import { writeReports } from '../output.ts';

export async function runDiffCommand([ref = '']: string[], flags: Flags, io: Io): Promise<number> {
  const { agent, mode, baseline, failOn, accept } = flags;
  const result = runDiff(ref, { ...toApiOptions(flags, io), agent, mode, baseline, failOn, accept });
  await writeReports(flags, io, {
    terminal: async (style) => (await import('../../report/terminal/diff.ts')).renderDiffTerminal(result, style),
    markdown: async () => (await import('../../report/markdown/render.ts')).renderDiffMarkdown(result),
    json: async () => (await import('../../report/json/render.ts')).renderJson(result),
  });
  return result.passed ? 0 : 1;
}
