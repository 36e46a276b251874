import { formatList } from '../../util/text.ts';
import type { Report } from '../json/report-types.ts';
import { buildAgentOverview } from '../view/agent-overview.ts';
import { type AgentGroup, describeUnlaunchableAgents } from '../view/agents.ts';
import { buildMatrixRows, formatCellMarkers } from '../view/matrix.ts';
import { buildModeTable } from '../view/mode-table.ts';
import {
  createHeaderRow,
  getDisplayLimit,
  renderGrid,
  renderOmittedCountHint,
  renderSection,
  type TerminalReportOptions,
} from './layout.ts';
import {
  createModeHeaderRow,
  createVerdictCell,
  renderDelegatedPermissions,
  renderMarkerLegend,
  renderPermissionMatrix,
  renderToolVerdicts,
} from './matrix.ts';
import { truncateToWidth, wrapText } from './text.ts';

/** The label width that six mode columns leave of 80 columns. */
const MODE_TABLE_LABEL_WIDTH = 29;

/** Lists as many `names` as fit on one line. */
const formatRowLabel = (names: string[]): string =>
  [4, 3].map((maxCount) => formatList(names, { maxCount })).find(({ length }) => length <= MODE_TABLE_LABEL_WIDTH) ??
  formatList(names, { maxCount: 2 });

/** Renders what each agent does without a prompt in each mode. */
export function renderModeTable(style: TerminalReportOptions, report: Report): string[] {
  const { rows, omittedCount, legend } = buildModeTable(report);
  const body = rows.map(({ names, cells }) => ({
    label: formatRowLabel(names),
    cells: cells.map(({ text, hazardCount }) => ({ text, textStyle: hazardCount > 0 ? ('red' as const) : undefined })),
  }));
  return renderSection(style, 'What runs without a prompt, directly or through a subagent', [
    ...renderGrid(style, [createModeHeaderRow(report.modes), ...body]).flat(),
    ...renderOmittedCountHint(style, omittedCount, '  '),
    ...wrapText(style, legend, '  ', 'dim'),
  ]);
}

/** Renders each agent group's verdicts in the primary mode, then its count of allowed hazards in each mode. */
export function renderAgentOverview(style: TerminalReportOptions, report: Report, groups: AgentGroup[]): string[] {
  const { mode, columns, rows } = buildAgentOverview(report, groups, getDisplayLimit(style, 7));
  const visible = rows.slice(0, getDisplayLimit(style, 12));
  const formatNames = (names: string[], maxCount: number) =>
    formatList(names, { maxCount: getDisplayLimit(style, maxCount) });
  const [head = [], ...body] = renderGrid(style, [
    createHeaderRow(columns.map(({ id }) => truncateToWidth(id, 11))),
    ...visible.flatMap(({ names, cells }) => [
      {
        label: formatNames(names, 6),
        cells: cells.map((cell) => createVerdictCell({ ...cell, markers: formatCellMarkers(cell) })),
      },
      { label: '  by delegating', cells: cells.map(({ delegated }) => createVerdictCell(delegated)) },
    ]),
  ]);
  const table = visible.flatMap(({ toolText, cells }, index) => [
    ...(body[2 * index] as string[]),
    ...(cells.some(({ delegated }) => delegated) ? (body[2 * index + 1] as string[]) : []),
    ...wrapText(style, toolText, '    - ', 'dim'),
  ]);
  const counts = visible.map(({ names, allowedHazards }) => ({
    label: formatNames(names, 2),
    cells: allowedHazards.map((text) => ({ text })),
  }));
  return [
    ...renderSection(style, `Agents, in ${mode} mode`, [
      ...(table.length ? [...head, ...table] : []),
      ...renderOmittedCountHint(style, rows.slice(visible.length).flatMap(({ names }) => names).length, '  '),
      ...renderMarkerLegend(
        style,
        visible.flatMap(({ cells }) => cells),
      ),
      ...describeUnlaunchableAgents(report).flatMap((sentence) => wrapText(style, sentence, '  ')),
    ]),
    ...renderSection(
      style,
      `Hazards that run without a prompt, of ${report.hazards.length} (+ more by delegating)`,
      counts.length && report.modes.length > 1
        ? renderGrid(style, [createModeHeaderRow(report.modes), ...counts]).flat()
        : [],
    ),
  ];
}

/** Renders the verdict of each tool and capability of `group`, in each mode. */
export function renderAgentDetails(style: TerminalReportOptions, report: Report, group: AgentGroup): string[] {
  const { basic, required, other } = buildMatrixRows(report);
  const rows = [...basic, ...required, ...other];
  const scope = report.modes.length > 1 ? 'by mode' : `in ${report.modes[0]} mode`;
  return renderSection(
    style,
    `What ${formatList(group.names, { maxCount: getDisplayLimit(style, 6) })} can do, ${scope}`,
    [
      ...renderToolVerdicts(style, report, group),
      ...renderPermissionMatrix(style, report, group, rows),
      ...renderDelegatedPermissions(style, report, group, rows),
    ],
  );
}
