import type { Report } from '../json/report-types.ts';
import { groupReportAgents } from '../view/agents.ts';
import { buildCoverageViews, isGuardedStatus } from '../view/hazard-status.ts';
import { buildInventorySections, type InventorySection } from '../view/inventory.ts';
import { getNextCommand } from '../view/next-steps.ts';
import { formatReportFootnote, isNarrowedReport, listOverviewFacts } from '../view/overview.ts';
import { buildSummaryView, type SummaryView } from '../view/summary.ts';
import { renderAgentDetails, renderAgentOverview, renderModeTable } from './agents.ts';
import { renderFindings } from './findings.ts';
import { renderInvocations } from './invocations.ts';
import {
  formatResultPrefix,
  getDisplayLimit,
  renderOmittedCountHint,
  renderSection,
  type TerminalReportOptions,
} from './layout.ts';
import { applyStyle, wrapText } from './text.ts';

export const renderHeadline = (
  style: TerminalReportOptions,
  name: string,
  { passed, countText }: SummaryView,
): string[] => wrapText(style, `${name}: ${countText}`, formatResultPrefix(style, passed), 'bold');

export const renderCaveats = (style: TerminalReportOptions, { caveats }: Pick<SummaryView, 'caveats'>): string[] =>
  caveats.flatMap((caveat) => wrapText(style, caveat, `${applyStyle(style, 'yellow', 'Note')}    `));

function renderTrustAnswer(style: TerminalReportOptions, { trust }: SummaryView): string[] {
  if (!trust) return [];
  return [
    '',
    ...wrapText(style, `Safe to open? ${trust.answer}`, '', 'bold'),
    ...trust.visible.flatMap((sentence) => wrapText(style, sentence, '  - ')),
    ...renderOmittedCountHint(style, trust.omittedCount, '  - '),
  ];
}

const formatLabel = (style: TerminalReportOptions, label: string): string => applyStyle(style, 'bold', label.padEnd(8));

/** Wraps `command` with line continuations, so that it can be pasted. A break inside a word or quotes gets none. */
function renderCommand(style: TerminalReportOptions, command: string, prefix: string): string[] {
  const lines = wrapText({ ...style, columns: style.columns - 2 }, command, prefix, 'cyan');
  const isSplitAtSpaces = !/['"]|\S{71}/.test(command);
  return lines.map((line, index) => (isSplitAtSpaces && index < lines.length - 1 ? `${line} \\` : line));
}

function renderOverview(style: TerminalReportOptions, report: Report, { start }: SummaryView): string[] {
  const startFact = { label: 'Starts', text: `in ${start.mode} mode (${start.headless}). ${start.why}` };
  const facts = [startFact, ...listOverviewFacts(report)];
  const command = getNextCommand(report);
  return [
    ...facts.flatMap(({ label, text }) => wrapText(style, text, formatLabel(style, label))),
    ...(command ? renderCommand(style, command, formatLabel(style, 'Next')) : []),
  ];
}

function renderCoverage(style: TerminalReportOptions, report: Report): string[] {
  const views = buildCoverageViews(report, getDisplayLimit(style, 3));
  const width = Math.max(8, ...views.map(({ coverageStatus }) => coverageStatus.length));
  const lines = views.flatMap(({ title, coverageStatus, rulesText }) =>
    wrapText(
      style,
      `${title}: ${rulesText}`,
      `  ${applyStyle(style, isGuardedStatus(coverageStatus) ? 'green' : 'yellow', coverageStatus.padEnd(width))}  `,
    ),
  );
  return lines.length ? lines : wrapText(style, 'None: no deny or ask rule stops any hazard.', '  ');
}

function renderInventorySection(style: TerminalReportOptions, section: InventorySection): string[] {
  const entries = section
    .listEntries()
    .visible.flatMap(({ sentence, locationText }) =>
      wrapText(style, locationText ? `${sentence} (${locationText})` : sentence, '    - '),
    );
  return [...wrapText(style, `${section.title}: ${section.countText}`, '  '), ...entries];
}

function renderDetails(style: TerminalReportOptions, report: Report): string[] {
  const groups = groupReportAgents(report);
  return [
    ...renderSection(style, 'Guards', renderCoverage(style, report)),
    ...renderAgentOverview(style, report, groups),
    ...renderInvocations(style, report.invocations),
    ...groups.flatMap((group) => renderAgentDetails(style, report, group)),
    ...renderSection(
      style,
      'What was audited',
      buildInventorySections(report).flatMap((section) => renderInventorySection(style, section)),
    ),
  ];
}

export function renderProjectLines(style: TerminalReportOptions, report: Report, name = report.project): string[] {
  const summary = buildSummaryView(report);
  const isDetailed = style.verbose || isNarrowedReport(report);
  const resultPrefix = formatResultPrefix(style, summary.passed);
  return [
    ...renderHeadline(style, name, summary),
    ...renderTrustAnswer(style, summary),
    ...renderFindings(style, report),
    ...(isDetailed ? renderDetails(style, report) : renderModeTable(style, report)),
    '',
    ...renderOverview(style, report, summary),
    ...wrapText(style, formatReportFootnote(report, isDetailed), '', 'dim'),
    ...wrapText(style, `${summary.guarded}. ${summary.gate}`, resultPrefix),
  ];
}
