import { INVISIBLE_CHARACTER_PATTERN } from '../text.ts';

const escapeCodeUnits = (text: string): string =>
  text.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** Serializes `data`, with Unicode escapes for characters that a terminal or a CI log would interpret. */
export function renderJson(data: unknown, indent = 2): string {
  // `JSON.stringify` already escapes the C0 control codes.
  const unsafePattern = new RegExp(`${INVISIBLE_CHARACTER_PATTERN.source}|#(?=#(?:vso)?\\[)`, 'g');
  return `${JSON.stringify(data, null, indent).replace(unsafePattern, escapeCodeUnits)}\n`;
}

/** Yields the text of `renderJson([...items].map(serialize))`, one item at a time. */
export function* renderJsonArray<Item>(items: Iterable<Item>, serialize: (item: Item) => unknown): Generator<string> {
  let separator = '[\n';
  for (const item of items) {
    // An array of one item has the right indentation.
    yield separator + renderJson([serialize(item)]).slice('[\n'.length, -'\n]\n'.length);
    separator = ',\n';
  }
  yield separator === ',\n' ? '\n]\n' : '[]\n';
}
