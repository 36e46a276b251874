/**
 * Whether `text` consists of `pieces` in order with any text between them: `a*b*` is `['a', 'b', '']`. Each piece is
 * taken at its first occurrence, so there is no backtracking and no pattern can make this slow.
 */
export function matchesPieces(pieces: readonly string[], text: string): boolean {
  const first = pieces[0] ?? '';
  if (pieces.length === 1) return text === first;
  const last = pieces[pieces.length - 1] ?? '';
  if (!text.startsWith(first) || !text.endsWith(last)) return false;
  let offset = first.length;
  for (let index = 1; index < pieces.length - 1; index++) {
    const piece = pieces[index] as string;
    const pieceOffset = text.indexOf(piece, offset);
    if (pieceOffset < 0) return false;
    offset = pieceOffset + piece.length;
  }
  return offset <= text.length - last.length;
}

/** In `pattern`, `*` matches any text and every other character is literal. */
export const matchesWildcard = (pattern: string, text: string): boolean =>
  pattern.includes('*') ? matchesPieces(pattern.split('*'), text) : pattern === text;

/** Whether the regular expression `source` matches all of `text`. V8 caches the compiled expression. */
export const matchesWholeRegex = (source: string, text: string): boolean =>
  new RegExp(`^(?:${source})$`, 's').test(text);
