import type { Secret } from '../../syntax/secrets/scan.ts';
import type { Span } from '../../syntax/span.ts';
import { groupBy } from '../../util/collections.ts';

const compareByOffset = (a: { span: Span }, b: { span: Span }) => a.span.offset - b.span.offset;

/** Pairs each of `items` with each high-confidence secret that starts in its span, in one pass over each file. */
export function matchSecretsToSpans<Item extends { span: Span }>(
  items: readonly Item[],
  secrets: readonly Secret[],
): { item: Item; secret: Secret }[] {
  const secretsByFile = groupBy(
    secrets.filter(({ isHighConfidence }) => isHighConfidence),
    ({ span }) => span.file,
  );
  if (secretsByFile.size === 0) return [];
  return [...groupBy(items, ({ span }) => span.file)].flatMap(([file, fileItems]) => {
    const sortedSecrets = secretsByFile.get(file)?.sort(compareByOffset) ?? [];
    const findIndexFrom = (start: number, offset: number) => {
      let index = start;
      while ((sortedSecrets[index]?.span.offset ?? Infinity) < offset) index++;
      return index;
    };
    let start = 0;
    return fileItems.sort(compareByOffset).flatMap((item) => {
      start = findIndexFrom(start, item.span.offset);
      const end = findIndexFrom(start, item.span.offset + item.span.length);
      return sortedSecrets.slice(start, end).map((secret) => ({ item, secret }));
    });
  });
}
