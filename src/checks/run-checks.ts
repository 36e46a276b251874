import type { Occurrence, Problem } from '../analysis/problem.ts';
import { type Group, groupBy } from '../util/collections.ts';
import { isAddedByAction } from '../workspace/invocations/types.ts';
import type { Check, CheckContext, MessageTemplate } from './check.ts';
import { CHECKS, findCheck } from './registry.ts';
import { formatRegression } from './regression-message.ts';

/** Runs the `checks` that the config does not turn off, and groups each one's occurrences by cause. */
export function runChecks(context: CheckContext, checks = CHECKS): Problem[] {
  // No user can change the rules that the GitHub action itself adds.
  const isEditable = ({ rule }: Occurrence) => !rule || !isAddedByAction(context.workspace.invocation, rule);
  return checks
    .filter(({ meta }) => context.config.severity.get(meta.id) !== 'off')
    .flatMap((check) =>
      [...groupBy(check.run(context).filter(isEditable), ({ messageId }) => messageId).values()]
        .flatMap((items) => [...groupBy(items, ({ groupKey }) => groupKey).values()])
        .map((items) => ({ check: check.meta.id, items })),
    );
}

function getTemplate(checkId: string, { messageId }: Occurrence): MessageTemplate<Occurrence> {
  return findCheck(checkId)?.messages[messageId] as MessageTemplate<Occurrence>;
}

/** Returns the name to display, if the subject of `item` is an id. */
export function formatOccurrenceLabel(context: CheckContext, checkId: string, item: Occurrence): string | undefined {
  const hazard = item.subject === item.hazard ? context.hazards.find(({ id }) => id === item.hazard) : undefined;
  return getTemplate(checkId, item).label?.(item) ?? hazard?.title;
}

/** Renders the sentences of one occurrence. */
export function formatOccurrence(context: CheckContext, checkId: string, item: Occurrence) {
  const { note, advice } = getTemplate(checkId, item);
  const regression = item.regression ? ` It is in the baseline, but ${formatRegression(item.regression)}.` : '';
  return {
    label: formatOccurrenceLabel(context, checkId, item),
    note: note(item, context) + regression,
    remedy: advice?.(item, context),
  };
}

/** Renders the sentences of a problem whose open occurrences are `items`. If `isCompact`, only an exhaustive summary. */
export function formatProblem(context: CheckContext, checkId: string, items: Group<Occurrence>, isCompact = false) {
  const { meta } = findCheck(checkId) as Check;
  const { summary, remediation, isResolvedBySuggest } = getTemplate(checkId, items[0]);
  return {
    title: meta.title,
    message: !isCompact || meta.isSummaryExhaustive ? summary(items, context) : '',
    remedy: remediation?.(items, context) ?? meta.remediation,
    resolvedBySuggest: isResolvedBySuggest?.(items, context) || undefined,
  };
}
