import { findCheck } from '../../checks/registry.ts';
import { meetsThreshold, type Threshold } from '../../config/severity.ts';
import { type Group, groupBy, unique } from '../../util/collections.ts';
import { formatInlineCode, formatList } from '../../util/text.ts';
import type { Finding, FindingItem } from '../json/finding-types.ts';
import { formatLocation } from '../text.ts';
import { formatItemLabel, formatItemLocation } from './findings.ts';

/** The failing items of a finding that get a sentence. The rest get one only if they have no source line of their own. */
const MAX_DESCRIBED_ITEMS = 3;

const MAX_LISTED_ITEMS = 4;

/** A source line, and what is wrong with it. */
const buildEntry = (item: FindingItem, sentences: (string | undefined)[]) => ({
  locationText: formatItemLocation(item),
  excerpt: item.excerpt,
  text: sentences.filter(Boolean).join(' '),
});
export type FindingEntry = ReturnType<typeof buildEntry>;

/** Whether a compact report shows the item at `index` of a finding: the first, and every one that fails the gate. */
export const isItemShown = ({ severity }: Pick<FindingItem, 'severity'>, index: number, failOn: Threshold): boolean =>
  index === 0 || meetsThreshold(severity, failOn);

/** Builds an entry for each shown item, and names a few of the others. */
function buildEntries({ check, message, items }: Finding, failOn: Threshold): FindingEntry[] {
  const first = items[0] as FindingItem;
  if (findCheck(check)?.meta.isSummaryExhaustive) return [buildEntry(first, [message])];
  const shown = items.filter((item, index) => isItemShown(item, index, failOn));
  const others = formatList(unique(items.slice(shown.length).map(formatItemLabel)), { maxCount: MAX_LISTED_ITEMS });
  const itemsByLine = groupBy(shown, ({ location }) => formatLocation(location));
  const hasOwnLine = ({ excerpt, location }: FindingItem) =>
    excerpt && itemsByLine.get(formatLocation(location))?.length === 1;
  return shown.map((item, index) =>
    buildEntry(item, [
      ...(index < MAX_DESCRIBED_ITEMS || !hasOwnLine(item) ? [item.note, items.length > 1 ? item.remedy : ''] : []),
      others && index === shown.length - 1 ? `Same for ${others}.` : '',
    ]),
  );
}

/** Builds one section for the `findings` of one check. */
function buildSection(findings: Group<Finding>, failOn: Threshold) {
  const [{ severity, title, check }] = findings;
  return { severity, title, check, entries: findings.flatMap((finding) => buildEntries(finding, failOn)) };
}

function buildGroupView(findings: Group<Finding>, failOn: Threshold) {
  const [first] = findings;
  const isShown = (finding: Finding) => finding === first || meetsThreshold(finding.severity, failOn);
  const sections = [...groupBy(findings.filter(isShown), ({ check }) => check).values()];
  const merged = unique(findings.filter((finding) => !isShown(finding)).map(({ check }) => formatInlineCode(check)));
  const advice = findings.length === 1 && first.items.length === 1 ? first.items[0]?.remedy : undefined;
  return {
    sections: sections.map((section) => buildSection(section, failOn)),
    fix: (advice ?? first.remedy) + (merged.length > 0 ? ` It is also the fix for ${formatList(merged)}.` : ''),
  };
}
export type FindingGroupView = ReturnType<typeof buildGroupView>;

/** Builds the compact views of the findings, in which those that `suggest --write` resolves are one group. */
export const buildFindingGroups = (findings: readonly Finding[], failOn: Threshold): FindingGroupView[] =>
  [...groupBy(findings, (finding) => finding.resolvedBySuggest ?? finding).values()].map((group) =>
    buildGroupView(group, failOn),
  );
