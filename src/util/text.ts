/** Returns "1 rule" or "2 rules". */
export const formatCount = (count: number, singular: string, plural = `${singular}s`): string =>
  `${count} ${count === 1 ? singular : plural}`;

/** Returns "a, b and c", or "a, b and 3 more" if `names` is longer than `maxCount`. */
export function formatList(names: readonly string[], { maxCount = 6, joiner = 'and' } = {}): string {
  const parts =
    names.length > maxCount ? [...names.slice(0, maxCount - 1), `${names.length - maxCount + 1} more`] : names;
  return parts.length < 2 ? parts.join('') : `${parts.slice(0, -1).join(', ')} ${joiner} ${parts.at(-1)}`;
}

/** Marks `text` as inline code in a message. Each format escapes it, so it is never interpreted as markup. */
export const formatInlineCode = (text: string): string => `\`${text.replaceAll('`', 'ˋ')}\``;

/** Returns the source of a regular expression that matches `text` literally. */
export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
