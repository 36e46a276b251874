import { findClosestName } from '../util/edit-distance.ts';
import { formatInlineCode, formatList } from '../util/text.ts';

/** Returns a sentence that suggests the one of `knownNames` closest to `name`, or else lists up to `maxCount` of them. */
export function formatNameHint(name: string, knownNames: readonly string[], maxCount = 8): string {
  const closestName = findClosestName(name, knownNames);
  return closestName
    ? `Did you mean ${formatInlineCode(closestName)}?`
    : `Use ${formatList(knownNames.map(formatInlineCode), { maxCount, joiner: 'or' })}.`;
}
