import { formatCount } from '../../util/text.ts';
import { COVERAGE_LABELS, type CoverageStatus } from '../view/hazard-status.ts';
import type { PortfolioView } from '../view/portfolio.ts';
import { renderFindingSummary } from './findings.ts';
import {
  createHeaderRow,
  formatResultPrefix,
  formatSeverityPrefix,
  renderGrid,
  renderOmittedCountHint,
  renderSection,
  type TerminalReportOptions,
} from './layout.ts';
import { renderCaveats, renderHeadline, renderProjectLines } from './project.ts';
import { applyStyle, type TextStyle, wrapText } from './text.ts';

const COVERAGE_CELLS: Record<CoverageStatus, { text: string; textStyle: TextStyle }> = {
  open: { text: 'open', textStyle: 'red' },
  leaky: { text: 'leaky', textStyle: 'yellow' },
  personal: { text: 'own', textStyle: 'yellow' },
  guarded: { text: 'ok', textStyle: 'green' },
  contained: { text: 'sandbox', textStyle: 'green' },
};

const HAZARDS_PER_TABLE = 6;

function renderHazardTable(style: TerminalReportOptions, { hazards, rows }: PortfolioView, from: number): string[] {
  const visible = hazards.slice(from, from + HAZARDS_PER_TABLE);
  const head = createHeaderRow(['gate', ...visible.map((_, index) => `${from + index + 1}`)]);
  const body = rows.map(({ dir, summary, coverageStatuses }) => ({
    label: dir,
    cells: [
      { text: summary.result, textStyle: summary.passed ? ('green' as const) : ('red' as const) },
      ...coverageStatuses
        .slice(from, from + visible.length)
        .map((coverageStatus) => (coverageStatus ? COVERAGE_CELLS[coverageStatus] : { text: '-' })),
    ],
  }));
  return [
    ...visible.flatMap(({ title, guardedCount }, index) =>
      wrapText(style, `${title}: guarded in ${guardedCount} of ${rows.length}`, `  ${from + index + 1}. `),
    ),
    ...renderGrid(style, [head, ...body]).flat(),
  ];
}

function renderHazardTables(style: TerminalReportOptions, view: PortfolioView): string[] {
  const tables = Array.from({ length: Math.ceil(view.hazards.length / HAZARDS_PER_TABLE) }, (_, index) =>
    renderHazardTable(style, view, index * HAZARDS_PER_TABLE),
  );
  const used = new Set(
    view.rows.flatMap(({ coverageStatuses }) =>
      coverageStatuses.filter((coverageStatus) => coverageStatus !== undefined),
    ),
  );
  const legend = [...used].flatMap((coverageStatus) =>
    wrapText(style, `${COVERAGE_CELLS[coverageStatus].text}: ${COVERAGE_LABELS[coverageStatus].meaning}`, '  ', 'dim'),
  );
  return [...tables.flat(), ...legend];
}

function renderProjectDetails(
  style: TerminalReportOptions,
  { dir, report, summary, invocationCounts }: PortfolioView['rows'][number],
): string[] {
  if (style.verbose) return ['', '='.repeat(style.columns), ...renderProjectLines(style, report, dir)];
  const { topFindings } = summary;
  return [
    '',
    ...renderHeadline(style, dir, summary),
    ...wrapText(style, `in ${summary.start.mode} mode; ${summary.guarded}.`, 'Starts  '),
    ...(invocationCounts ? wrapText(style, `${invocationCounts}.`, 'Invokes ') : []),
    ...renderCaveats(style, summary),
    ...topFindings.flatMap((finding) => renderFindingSummary(style, finding)),
    ...renderOmittedCountHint(style, report.findings.length - topFindings.length, '  '),
  ];
}

export function renderPortfolioLines(style: TerminalReportOptions, view: PortfolioView): string[] {
  const verdict = wrapText(style, `${view.size}: ${view.countText}`, formatResultPrefix(style, view.passed), 'bold');
  const errors = view.errors.flatMap(({ dir, error }) =>
    wrapText(style, `${dir}: ${error}`, `  ${applyStyle(style, 'red', 'error')}   `),
  );
  const problems = view.checkCounts.flatMap(({ severity, title, check, projects }) =>
    wrapText(style, `${formatCount(projects, 'project')}: ${title} [${check}]`, formatSeverityPrefix(style, severity)),
  );
  return [
    ...verdict,
    ...(view.next ? wrapText(style, view.next, 'Next    ') : []),
    ...renderSection(style, 'Not audited', errors),
    ...renderSection(style, 'Projects against required hazards, the worst first', renderHazardTables(style, view)),
    ...renderSection(style, 'Most common findings', problems),
    ...view.rows.flatMap((row) => renderProjectDetails(style, row)),
    ...(view.footnote && !style.verbose ? ['', ...wrapText(style, view.footnote, '', 'dim')] : []),
    '',
    ...verdict,
  ];
}
