import type { TextEdit } from '../../syntax/diagnostic.ts';
import { applyTextEdits } from '../../syntax/json/edit.ts';
import type { SourceFile } from '../../syntax/span.ts';
import { memoize } from '../../util/cache.ts';
import { groupBy } from '../../util/collections.ts';
import { isSettingsFileDropped, type Workspace } from '../../workspace/types.ts';
import type { Occurrence, Problem } from '../problem.ts';

/** Edits of one file that are applied atomically. */
export interface FileFix {
  file: SourceFile;
  edits: readonly TextEdit[];
  resolves: { check: string; item: Occurrence }[];
}

/** The fixes of a dropped settings file are merged, because the file loads only when all of them are applied. */
export function collectFixes({ settings }: Workspace, problems: readonly Problem[]): FileFix[] {
  const droppedFiles = new Set(settings.filter(isSettingsFileDropped).map(({ file }) => file));
  const fixes = problems.flatMap(({ check, items }) =>
    items.flatMap((item): FileFix | [] => {
      const { fix: edits = [] } = item;
      return edits[0] ? { file: edits[0].span.file, edits, resolves: [{ check, item }] } : [];
    }),
  );
  return [...groupBy(fixes, (fix) => (droppedFiles.has(fix.file) ? fix.file : fix)).values()].map((group) => {
    const parts = group.length > 1 ? dropOverlappingFixes(group) : group;
    const [{ file }] = group;
    return { file, edits: parts.flatMap(({ edits }) => edits), resolves: parts.flatMap(({ resolves }) => resolves) };
  });
}

/** Omits each fix that edits a range that an earlier fix edits. */
export function dropOverlappingFixes<Item extends FileFix>(fixes: readonly Item[]): Item[] {
  const getEditedFlags = memoize(({ text }: SourceFile) => new Uint8Array(text.length + 1));
  return fixes.filter(({ file, edits }) => {
    const flags = getEditedFlags(file);
    const ranges = edits.map(({ span }) => flags.subarray(span.offset, span.offset + Math.max(span.length, 1)));
    if (ranges.some((range) => range.includes(1))) return false;
    for (const range of ranges) range.fill(1);
    return true;
  });
}

/** Returns the new text of each edited file, by path. The `fixes` must not overlap. */
export const computeFixedTexts = (fixes: readonly FileFix[]): Map<string, string> =>
  new Map(
    [...groupBy(fixes, ({ file }) => file)].map(([{ path, text }, group]) => [
      path,
      applyTextEdits(
        text,
        group.flatMap(({ edits }) => edits),
      ),
    ]),
  );
