import { runPluginAudit } from '../../api/plugin.ts';
import type { Flags } from '../flags.ts';
import type { Io } from '../io.ts';
import { writeReports } from '../output.ts';

export async function runPluginCommand([dir = '.']: string[], flags: Flags, io: Io): Promise<number> {
  const { home, managed, config, failOn, verbose = false } = flags;
  const audit = runPluginAudit(dir, { host: io.host, home, managed, config, extends: flags.extends, failOn });
  await writeReports(
    flags,
    io,
    {
      terminal: async (style) =>
        (await import('../../report/terminal/plugin.ts')).renderPluginTerminal(audit, { ...style, verbose }),
      markdown: async () => (await import('../../report/markdown/plugin.ts')).renderPluginMarkdown(audit),
      json: async () => (await import('../../report/json/render.ts')).renderJson(audit),
    },
    [dir],
  );
  if (audit.errors.length > 0) return 2;
  return audit.passed ? 0 : 1;
}
