import { mapDirectories } from '../../api/directories.ts';
import { runFix } from '../../api/fix.ts';
import { renderJson } from '../../report/json/render.ts';
import { renderFixTerminal } from '../../report/terminal/fix.ts';
import { lazy } from '../../util/cache.ts';
import { hasDirectoryErrors, renderDirectorySections } from '../directories.ts';
import { type Flags, toApiOptions } from '../flags.ts';
import type { Io } from '../io.ts';
import { type Renderers, writeReports } from '../output.ts';

export async function runFixCommand(dirs: string[], flags: Flags, io: Io): Promise<number> {
  const fixDirectory = (dir?: string) =>
    runFix({ ...toApiOptions(flags, io), dir, write: flags.write, scope: flags.scope });
  // The results are lazy, so that no file is modified before the format is validated.
  if (dirs.length > 1) {
    const results = lazy(() => mapDirectories(dirs, fixDirectory, io.host));
    const renderers: Renderers = {
      terminal: (style) => renderDirectorySections(results(), style, (fix) => renderFixTerminal(fix, style)),
      json: () => renderJson(results()),
    };
    await writeReports(flags, io, renderers, dirs);
    return hasDirectoryErrors(results()) ? 2 : 0;
  }
  const result = lazy(() => fixDirectory(dirs[0]));
  await writeReports(
    flags,
    io,
    {
      terminal: (style) => renderFixTerminal(result(), style),
      json: () => renderJson(result()),
    },
    dirs,
  );
  return 0;
}
