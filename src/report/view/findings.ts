import { findCheck } from '../../checks/registry.ts';
import { MAIN_AGENT_NAME } from '../../engine/agent.ts';
import { formatCall } from '../../syntax/call.ts';
import { unique } from '../../util/collections.ts';
import { formatInlineCode, formatList } from '../../util/text.ts';
import type { Finding, FindingItem, Witness } from '../json/finding-types.ts';
import { formatLocation } from '../text.ts';
import { formatEachAsInlineCode, truncateList, VERDICT_LABELS } from './labels.ts';

export function formatWitness(witness: Witness): string {
  const { agent, mode, verdict, via, skill } = witness;
  const agentText = agent === MAIN_AGENT_NAME ? '' : ` for ${formatInlineCode(agent)}`;
  const chain = via?.length ? `, started by ${formatEachAsInlineCode(via.toReversed()).join(' for ')}` : '';
  const active = skill ? `, while ${formatInlineCode(skill)} is active` : '';
  return `${formatInlineCode(formatCall(witness))} ${VERDICT_LABELS[verdict].phrase} in ${mode} mode${agentText}${chain}${active}.`;
}

/** An item without an excerpt is about something that its file lacks, so it has no line. */
export function formatItemLocation({ location, excerpt, missingFile }: FindingItem): string {
  if (missingFile) return `${location.file} (file to create)`;
  return excerpt ? formatLocation(location) : location.file;
}

const MAX_SUBJECT_LENGTH = 60;

/** A long subject is a compound id or a whole command, which its location identifies better. */
export const formatItemLabel = ({ label, subject, location }: FindingItem): string =>
  label ?? formatInlineCode(subject.length > MAX_SUBJECT_LENGTH ? formatLocation(location) : subject);

const buildItemView = (item: FindingItem, isWitnessInNote = false) => ({
  label: formatItemLabel(item),
  locationText: formatItemLocation(item),
  line: item.location.line,
  excerpt: item.excerpt,
  note: item.note,
  witness: item.witness && formatWitness(item.witness),
  /** Empty if the note already quotes the call. */
  compactWitness: item.witness && !isWitnessInNote ? formatWitness(item.witness) : '',
  related:
    item.related &&
    formatList(
      formatEachAsInlineCode(
        unique(item.related.map(formatLocation)).filter(
          (locationText) => locationText !== formatLocation(item.location),
        ),
      ),
    ),
  remedy: item.remedy,
});
export type FindingItemView = ReturnType<typeof buildItemView>;

/**
 * Builds each view with its `maxItems` most severe items. `id` is the check id, with an ordinal from the second
 * finding on.
 */
export function buildFindingViews(findings: readonly Finding[], maxItems: number) {
  const countsByCheck = new Map<string, number>();
  return findings.map(({ check, title, severity, message, remedy, resolvedBySuggest, items }) => {
    const ordinal = (countsByCheck.get(check) ?? 0) + 1;
    countsByCheck.set(check, ordinal);
    const { visible, omittedCount } = truncateList(items, maxItems);
    const id = ordinal > 1 ? `${check}-${ordinal}` : check;
    return {
      id,
      check,
      title,
      severity,
      message,
      remedy,
      resolvedBySuggest,
      items: visible.map((item) => buildItemView(item, findCheck(check)?.meta.isWitnessInNote)),
      omittedCount,
      size: items.length,
    };
  });
}
export type FindingView = ReturnType<typeof buildFindingViews>[number];
