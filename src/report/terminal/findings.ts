import type { Finding } from '../json/finding-types.ts';
import type { Report } from '../json/report-types.ts';
import { buildFindingGroups, type FindingEntry, type FindingGroupView } from '../view/finding-groups.ts';
import { buildFindingViews, type FindingItemView, type FindingView } from '../view/findings.ts';
import { formatSeverityPrefix, type TerminalReportOptions } from './layout.ts';
import { applyStyle, renderCodeFrame, renderSourceLine, wrapText } from './text.ts';

const INDENT = '  ';

const renderHeading = (
  style: TerminalReportOptions,
  { severity, title, check }: Pick<Finding, 'severity' | 'title' | 'check'>,
): string[] => wrapText(style, `${title} [${check}]`, formatSeverityPrefix(style, severity, ''), 'bold');

const renderFix = (style: TerminalReportOptions, fix: string): string[] =>
  wrapText(style, fix, `${INDENT}${applyStyle(style, 'green', 'Fix:')} `);

function renderVerboseItem(style: TerminalReportOptions, item: FindingItemView): string[] {
  const renderField = (label: string, sentence?: string) =>
    sentence ? wrapText(style, sentence, `${INDENT}  ${applyStyle(style, 'dim', label)} `) : [];
  return [
    ...wrapText(style, item.locationText, INDENT, 'dim'),
    ...(item.excerpt ? renderCodeFrame(style, item.excerpt, item.line, INDENT) : []),
    ...wrapText(style, item.note, `${INDENT}- `),
    ...renderField('Proof:', item.witness),
    ...renderField('See:', item.related),
    ...renderField('Here:', item.remedy),
  ];
}

const renderVerboseFinding = (style: TerminalReportOptions, finding: FindingView): string[] => [
  '',
  ...renderHeading(style, finding),
  ...wrapText(style, finding.message, INDENT),
  ...finding.items.flatMap((item) => renderVerboseItem(style, item)),
  ...renderFix(style, finding.remedy),
];

/** Renders `entries`, with a location that consecutive entries share only once. */
const renderEntries = (style: TerminalReportOptions, entries: FindingEntry[]): string[] =>
  entries.flatMap(({ locationText, excerpt, text }, index) => [
    ...(locationText === entries[index - 1]?.locationText
      ? []
      : renderSourceLine(style, locationText, excerpt, INDENT)),
    ...(text ? wrapText(style, text, INDENT) : []),
  ]);

const renderGroup = (style: TerminalReportOptions, { sections, fix }: FindingGroupView): string[] => [
  '',
  ...sections.flatMap((section) => [...renderHeading(style, section), ...renderEntries(style, section.entries)]),
  ...renderFix(style, fix),
];

export const renderFindingSummary = (
  style: TerminalReportOptions,
  { severity, message, check }: FindingView | Finding,
): string[] => wrapText(style, `${message} [${check}]`, formatSeverityPrefix(style, severity));

/** Renders the findings, each after an empty line. */
export function renderFindings(
  style: TerminalReportOptions,
  { findings, failOn }: Pick<Report, 'findings' | 'failOn'>,
): string[] {
  if (style.verbose)
    return buildFindingViews(findings, Number.POSITIVE_INFINITY).flatMap((view) => renderVerboseFinding(style, view));
  return buildFindingGroups(findings, failOn).flatMap((group) => renderGroup(style, group));
}
