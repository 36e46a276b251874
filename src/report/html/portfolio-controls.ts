import { unique } from '../../util/collections.ts';
import type { PortfolioView } from '../view/portfolio.ts';
import {
  type Criterion,
  countMatches,
  formatCriterion,
  sortByKey,
  UNTRUSTED_INVOCATIONS,
} from '../view/portfolio-selection.ts';

interface CriterionOption extends Criterion {
  label: string;
}

function listOptions({ rows, checkCounts }: PortfolioView): CriterionOption[] {
  const reports = rows.map(({ report }) => report);
  const hazardTitles = new Map(reports.flatMap(({ hazards }) => hazards.map(({ id, title }) => [id, title] as const)));
  const invocationIds = unique(reports.flatMap(({ invocations }) => invocations.map(({ id }) => id))).sort();
  return [
    { kind: 'hazard', label: 'Any required hazard' },
    ...[...hazardTitles].map(([id, label]) => ({ kind: 'hazard' as const, id, label })),
    { kind: 'check', label: 'Any finding' },
    ...checkCounts.map(({ check }) => ({ kind: 'check' as const, id: check, label: check })),
    { kind: 'invocation', label: 'Any run' },
    { kind: 'invocation', id: UNTRUSTED_INVOCATIONS, label: "A run with outsiders' input" },
    ...invocationIds.map((id) => ({ kind: 'invocation' as const, id, label: id })),
  ];
}

const GROUP_LABELS = { hazard: 'Unblocked hazard', check: 'Check', invocation: 'Invocation' };

/** Returns the options of the filter and sort controls. `rows` lists the indexes of the matching rows, the worst first. */
export function buildPortfolioControls(view: PortfolioView) {
  const options = listOptions(view).map((option) => {
    const matches = view.rows
      .map(({ report }, index) => ({ index, counts: countMatches(report, option) }))
      .filter(({ counts }) => counts.some(Boolean));
    const rows = sortByKey(matches, ({ counts }) => counts).map(({ index }) => index);
    return { ...option, value: formatCriterion(option), rows: rows.join(' '), rowCount: rows.length };
  });
  return Object.entries(GROUP_LABELS)
    .map(([kind, label]) => ({ kind, label, options: options.filter((each) => each.kind === kind && each.rowCount) }))
    .filter((group) => group.options.length > 0);
}
