import { ACTOR_PHRASES, formatToken, RISK_PHRASES } from '../../messages/invocations.ts';
import { formatCount, formatList } from '../../util/text.ts';
import type { InvocationReport } from '../json/invocation-types.ts';
import { formatLocation } from '../text.ts';
import { formatEachAsInlineCode, truncateList, VERDICT_LABELS } from './labels.ts';

function buildInvocationRow(invocation: InvocationReport) {
  const { id, mode, triggers, startedBy, token, verdicts, allowedHazards, risks, complete } = invocation;
  const abilities = risks.map((risk) => RISK_PHRASES[risk]);
  return {
    id,
    mode,
    locationText: formatLocation(invocation.location),
    triggerText: formatList(formatEachAsInlineCode(triggers), { maxCount: 4, joiner: 'or' }) || 'no event',
    actorText: ACTOR_PHRASES[startedBy],
    tokenText: token ? formatToken(token) : '',
    cells: Object.values(verdicts).map((verdict) => ({
      verdict,
      label: VERDICT_LABELS[verdict].label,
      markers: complete ? '' : '?',
    })),
    hazardText: [formatCount(allowedHazards.length, 'hazard'), ...abilities].join(', '),
  };
}

/** Returns at most `maxCount` rows, one for each run, or undefined if the repository starts none. */
export function buildInvocationView(invocations: readonly InvocationReport[], maxCount: number) {
  if (!invocations[0]) return undefined;
  const { visible, omittedCount } = truncateList(invocations, maxCount);
  return {
    title: 'Runs that the repository starts',
    columns: Object.keys(invocations[0].verdicts),
    rows: visible.map(buildInvocationRow),
    omittedCount,
    footnote: `${visible.every(({ complete }) => complete) ? '' : '`?` marks a run that was examined only in part. '}For one run, add \`--invocation ID\`.`,
  };
}
