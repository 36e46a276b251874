import type { Occurrence } from '../../analysis/problem.ts';
import { unique } from '../../util/collections.ts';
import { formatCount, formatInlineCode, formatList } from '../../util/text.ts';

/** Returns a `summary` template that counts the occurrences and lists their subjects: "2 keys are unknown: a and b." */
export const createCountSummary =
  (singular: string, plural: string) =>
  (items: readonly Occurrence[]): string => {
    const subjects = unique(items.map(({ subject }) => formatInlineCode(subject)));
    return `${formatCount(items.length, singular, plural)}: ${formatList(subjects, { maxCount: 4 })}.`;
  };
