import { formatCall } from '../../syntax/call.ts';
import { groupBy } from '../../util/collections.ts';
import { formatCount, formatInlineCode, formatList } from '../../util/text.ts';
import type { Change, Diff, Effect, Escalation } from '../json/diff-types.ts';
import { formatAgentName } from '../json/widenings.ts';
import { formatLocation } from '../text.ts';
import { truncateList, VERDICT_LABELS } from './labels.ts';

function formatEffectWitness({ witness, reason, was, wasMode }: Effect): string {
  const { agent, mode, verdict, via = [] } = witness;
  const agentText = [...via, agent].map(formatAgentName).join(' > ');
  return `${formatInlineCode(formatCall(witness))} by ${agentText} ${VERDICT_LABELS[verdict].phrase} in ${mode} (was ${was}${wasMode ? ` in ${wasMode}` : ''}). ${reason}`;
}

function formatHeadline(
  { ref, weakened, changes, tightened, notExamined, digest, failOn }: Diff,
  editCount: number,
): string {
  const findings = [
    ...(editCount > 0 ? [`${formatCount(editCount, 'edit loosens', 'edits loosen')} what agents can do`] : []),
    ...(weakened.length > 0
      ? [`${formatCount(weakened.length, 'edit weakens', 'edits weaken')} the config or baseline`]
      : []),
  ];
  const harmlessText =
    changes.length + tightened.length > 0
      ? 'no edit widens access'
      : 'nothing changed in permissions, settings or startup commands';
  const thresholdText =
    findings.length > 0 && !digest && failOn !== 'never' ? `, below the ${failOn} severity that fails` : '';
  const scopeText = notExamined.length > 0 ? ', in the files that were examined' : '';
  return `Since ${formatInlineCode(ref)}, ${formatList(findings) || harmlessText}${thresholdText}${scopeText}.`;
}

function formatApproval({ digest, accepted }: Diff): string | undefined {
  if (!digest) return undefined;
  return accepted
    ? `These changes are accepted by the digest \`${digest}\`.`
    : `To approve exactly these changes, run again with \`--accept ${digest}\`.`;
}

function formatWitnessContext({ directory, invocation, skill, sources }: Escalation): string {
  const conditions = [
    directory && `in a session started in ${formatInlineCode(directory)}`,
    invocation && `to the run ${formatInlineCode(invocation)}`,
    skill && `while the skill ${formatInlineCode(skill)} is active`,
    sources && 'for anyone with only the shared settings',
  ].flatMap((condition) => condition || []);
  return conditions.length > 0 ? ` This applies ${formatList(conditions)}.` : '';
}

/**
 * Lists one entry for each edit, with equal summaries adjacent. What a deleted or skipped file held is not an edit of
 * its own, so it is listed in the `consequences` of that file's entry.
 */
function listEdits(loosened: readonly Escalation[]) {
  const getFile = ({ cause }: Escalation) => cause.location?.file;
  const lostFiles = new Set(
    loosened.filter(({ cause }) => cause.kind === 'file').flatMap((entry) => getFile(entry) ?? []),
  );
  const isConsequence = (entry: Escalation) =>
    entry.cause.removed &&
    entry.cause.kind !== 'file' &&
    entry.severity !== 'high' &&
    lostFiles.has(getFile(entry) ?? '');
  const consequencesByFile = groupBy(loosened.filter(isConsequence), getFile);
  const edits = loosened
    .filter((entry) => !isConsequence(entry))
    .map((entry) => ({
      ...entry,
      summary: entry.summary + formatWitnessContext(entry),
      consequences: (entry.cause.kind === 'file' && consequencesByFile.get(getFile(entry))) || [],
    }));
  return [...groupBy(edits, ({ severity, summary }) => severity + summary).values()].flatMap((group) =>
    group.map((edit, index) => ({ ...edit, hasHeading: index === 0 })),
  );
}

/** Formats `diff`, with at most `maxCount` entries in each list. */
export function buildDiffView(diff: Diff, maxCount: number) {
  const buildChangeView = ({ message, location, excerpt, removed }: Change) => ({
    message,
    excerpt,
    line: location?.line ?? 1,
    locationText: location && `${formatLocation(location)}${removed ? ` at ${diff.commit.slice(0, 7)}` : ''}`,
  });
  const buildListView = <Item, View>(items: readonly Item[], buildView: (item: Item) => View, limit = maxCount) => {
    const { visible, omittedCount } = truncateList(items, limit);
    return { visible: visible.map(buildView), omittedCount };
  };
  const edits = listEdits(diff.loosened);
  return {
    passed: diff.passed,
    headline: formatHeadline(diff, edits.length),
    approval: formatApproval(diff),
    notExamined: buildListView(diff.notExamined, ({ file, reason }) => ({
      message: `${formatInlineCode(file)}: ${reason}.`,
      locationText: undefined,
    })),
    loosened: buildListView(edits, (entry) => ({
      ...buildChangeView(entry.cause),
      severity: entry.severity,
      summary: entry.summary,
      hasHeading: entry.hasHeading,
      consequences: buildListView(entry.consequences, ({ cause }) => cause.message),
      effects: buildListView(entry.effects, ({ message }) => message, Math.ceil(maxCount / 8)),
      witnessText: entry.effects[0] && formatEffectWitness(entry.effects[0]),
    })),
    weakened: buildListView(diff.weakened, buildChangeView),
    changes: buildListView(diff.changes, buildChangeView),
    tightened:
      diff.tightened.length > 0 &&
      `It is now harder to ${formatList(
        diff.tightened.map(({ title }) => title),
        { maxCount: 8 },
      )}.`,
  };
}

export type DiffView = ReturnType<typeof buildDiffView>;
