import template from '../../../templates/markdown/diff.hbs';
import portfolioTemplate from '../../../templates/markdown/portfolio.hbs';
import projectTemplate from '../../../templates/markdown/project.hbs';
import { formatList } from '../../util/text.ts';
import type { Diff } from '../json/diff-types.ts';
import type { Excerpt } from '../json/finding-types.ts';
import type { CellReport, Portfolio, Report } from '../json/report-types.ts';
import { fitExcerpt, renderCodeFrame } from '../terminal/text.ts';
import { capitalize, escapeLogCommands } from '../text.ts';
import { buildAgentOverview } from '../view/agent-overview.ts';
import { type AgentGroup, describeUnlaunchableAgents, groupReportAgents } from '../view/agents.ts';
import { buildDiffView } from '../view/diff.ts';
import { buildFindingGroups } from '../view/finding-groups.ts';
import { buildFindingViews } from '../view/findings.ts';
import { buildCoverageViews, COVERAGE_LABELS } from '../view/hazard-status.ts';
import { buildInventorySections } from '../view/inventory.ts';
import { buildInvocationView } from '../view/invocations.ts';
import { formatEachAsInlineCode, truncateList, VERDICT_LABELS } from '../view/labels.ts';
import { buildMatrixRows, findUsedMarkers, formatCellMarkers, getMatrixCell } from '../view/matrix.ts';
import { buildModeTable } from '../view/mode-table.ts';
import { formatSuggestedSettings, getNextCommand } from '../view/next-steps.ts';
import { formatReportFootnote, isNarrowedReport, listOverviewFacts } from '../view/overview.ts';
import { buildPortfolioView, isPortfolio, type PortfolioView } from '../view/portfolio.ts';
import { buildSummaryView } from '../view/summary.ts';
import {
  escapeMarkdown,
  escapeMarkdownTableCell,
  toMarkdownCode,
  toMarkdownCodeBlock,
  toMarkdownSentence,
} from './escape.ts';

/** GitHub rejects a longer comment. */
const MAX_COMMENT_LENGTH = 65_536;

const LIST_LIMITS = [40, 12, 4, 1];

/** An item that fails the gate is omitted only if the comment has no room for it. */
const COMPACT_LIST_LIMITS = [Number.POSITIVE_INFINITY, 400, 120, ...LIST_LIMITS];

const MAX_BRIEF_FINDINGS = 5;

const MARKDOWN_HELPERS = {
  text: (value: unknown) => escapeMarkdown(String(value)),
  prose: toMarkdownSentence,
  code: toMarkdownCode,
  cell: (sentence: string) => escapeMarkdownTableCell(toMarkdownSentence(sentence)),
  codeCell: (text: string) => escapeMarkdownTableCell(toMarkdownCode(text)),
  json: (text: string) => toMarkdownCodeBlock(text.split('\n'), 'json'),
  sourceLine: (excerpt: Excerpt) => toMarkdownCode(fitExcerpt(excerpt, 100).text),
  excerpt: (excerpt: Excerpt, line: number) =>
    toMarkdownCodeBlock(renderCodeFrame({ color: false, columns: 100 }, excerpt, line)).replace(/^/gm, '  '),
};

/** Renders `template` with decreasing list limits until the result fits `MAX_COMMENT_LENGTH`. */
export function renderWithinCommentLimit(
  template: (view: object, options: { helpers: typeof MARKDOWN_HELPERS }) => string,
  buildView: (maxCount: number) => object,
  listLimits = LIST_LIMITS,
): string {
  let markdown = '';
  for (const maxCount of listLimits) {
    markdown = escapeLogCommands(template(buildView(maxCount), { helpers: MARKDOWN_HELPERS }));
    if (markdown.length <= MAX_COMMENT_LENGTH) break;
  }
  return markdown;
}

const buildCellView = (cell: CellReport) => ({
  label: VERDICT_LABELS[cell.verdict].label + formatCellMarkers(cell),
  runs: cell.verdict === 'allow',
  delegated:
    cell.delegated &&
    `${VERDICT_LABELS[cell.delegated.verdict].label} via ${formatEachAsInlineCode(cell.delegated.chain).join(' > ')}`,
});

function buildMatrixView(report: Report, group: AgentGroup) {
  const { basic, required, other } = buildMatrixRows(report);
  return [...basic, ...required, ...other].map((row) => ({
    title: row.title,
    cells: report.modes.map((mode) => buildCellView(getMatrixCell(report, group, mode, row))),
  }));
}

function buildAgentTables(
  report: Report,
  { mode, columns, rows }: ReturnType<typeof buildAgentOverview>,
  maxCount: number,
) {
  const { visible, omittedCount } = truncateList(rows, maxCount);
  const [first] = visible;
  return {
    mode,
    columns,
    modes: report.modes,
    hazardCount: report.hazards.length,
    rows: visible.map(({ names, toolText, cells, allowedHazards }) => ({
      names: formatList(formatEachAsInlineCode(names), { maxCount: Math.max(maxCount, 6) }),
      toolText,
      cells: cells.map(buildCellView),
      allowedHazards,
    })),
    omittedRowCount: omittedCount,
    primary: first && { name: first.group.representative.name, matrix: buildMatrixView(report, first.group) },
    markers: findUsedMarkers(report.cells),
    unlaunchableAgents: truncateList(describeUnlaunchableAgents(report), maxCount),
  };
}

/** Returns a function that builds the view for a list limit. The parts that do not depend on it are built once. */
function createDetailsViewBuilder(report: Report) {
  const overview = buildAgentOverview(report, groupReportAgents(report), 8);
  const inventorySections = buildInventorySections(report);
  const fixed = { snippet: formatSuggestedSettings(report), guards: buildCoverageViews(report, 4) };
  return (maxCount: number) => ({
    details: {
      ...fixed,
      invocationView: buildInvocationView(report.invocations, maxCount),
      agents: buildAgentTables(report, overview, maxCount),
      findings: truncateList(buildFindingViews(report.findings, Math.ceil(maxCount / 2)), maxCount * 5),
      inventorySections: inventorySections.map((section) => ({ ...section, ...section.listEntries(maxCount * 2) })),
    },
  });
}

function buildModeTableView(report: Report) {
  const table = buildModeTable(report);
  const rows = table.rows.map((row) => ({
    ...row,
    names: formatList(formatEachAsInlineCode(row.names), { maxCount: 4 }),
  }));
  return { ...table, rows, modes: report.modes };
}

/** A pass has one line for each finding, and no table. */
function buildPassView(report: Report) {
  const findings = buildFindingGroups(report.findings, report.failOn)
    .flatMap(({ sections }) => sections)
    .map((section) => ({ ...section, locationText: section.entries[0]?.locationText }));
  return { briefFindings: truncateList(findings, MAX_BRIEF_FINDINGS) };
}

function createCompactViewBuilder(report: Report) {
  // With `--fail-on never`, a pass says nothing about the findings.
  if (report.passed && report.failOn !== 'never') return () => buildPassView(report);
  const groups = buildFindingGroups(report.findings, report.failOn);
  const modeTable = buildModeTableView(report);
  return (maxCount: number) => ({
    modeTable,
    groups: truncateList(
      groups.map(({ sections, fix }) => ({
        fix,
        sections: sections.map((section) => ({ ...section, entries: truncateList(section.entries, maxCount) })),
      })),
      maxCount * 5,
    ),
  });
}

function renderProjectMarkdown(report: Report, verbose: boolean): string {
  const summary = buildSummaryView(report);
  const isDetailed = verbose || isNarrowedReport(report);
  const fixed = {
    ...summary,
    countText: capitalize(summary.countText),
    nextCommand: getNextCommand(report),
    facts: listOverviewFacts(report),
    footnote: formatReportFootnote(report, isDetailed),
  };
  const buildView = isDetailed ? createDetailsViewBuilder(report) : createCompactViewBuilder(report);
  const limits = isDetailed ? LIST_LIMITS : COMPACT_LIST_LIMITS;
  return renderWithinCommentLimit(projectTemplate, (maxCount) => ({ ...fixed, ...buildView(maxCount) }), limits);
}

const truncatePortfolioView = (view: PortfolioView, maxCount: number) => ({
  ...view,
  table: truncateList(view.rows, maxCount * 8),
  details: truncateList(view.rows, maxCount * 2),
  errors: truncateList(view.errors, maxCount * 5),
  coverageStatuses: Object.values(COVERAGE_LABELS),
});

export function renderMarkdown(report: Report | Portfolio, { verbose = false } = {}): string {
  if (!isPortfolio(report)) return renderProjectMarkdown(report, verbose);
  const view = buildPortfolioView(report);
  return renderWithinCommentLimit(portfolioTemplate, (maxCount) => truncatePortfolioView(view, maxCount));
}

export const renderDiffMarkdown = (diff: Diff): string =>
  renderWithinCommentLimit(template, (maxCount) => buildDiffView(diff, maxCount));
