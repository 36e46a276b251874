import { formatPatch, OMIT_HEADERS, type StructuredPatch, structuredPatch } from 'diff';

const CONTEXT_LINE_COUNT = 2;
/** The search for a minimal diff is quadratic in the number of added and removed lines, so that number is limited. */
const MAX_EDIT_LENGTH = 1000;

/** Returns a patch with one hunk that replaces every line. A diff against an empty text takes linear time. */
function createReplacementPatch(before: string, after: string): StructuredPatch {
  const [removal, insertion] = [structuredPatch('', '', before, ''), structuredPatch('', '', '', after)];
  const lines = [...removal.hunks, ...insertion.hunks].flatMap((hunk) => hunk.lines);
  const [oldLines, newLines] = [removal.hunks[0]?.oldLines ?? 0, insertion.hunks[0]?.newLines ?? 0];
  return { ...removal, hunks: [{ oldStart: 1, oldLines, newStart: 1, newLines, lines }] };
}

export function formatUnifiedDiff(label: string, before: string, after: string): string {
  const options = { context: CONTEXT_LINE_COUNT, maxEditLength: MAX_EDIT_LENGTH };
  const patch =
    structuredPatch('', '', before, after, undefined, undefined, options) ?? createReplacementPatch(before, after);
  // The library would escape a non-ASCII `label` as octal bytes.
  return `--- a/${label}\n+++ b/${label}\n${formatPatch(patch, OMIT_HEADERS)}`;
}
