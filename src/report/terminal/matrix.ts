import type { Mode } from '../../engine/modes.ts';
import { VERDICTS, type Verdict } from '../../engine/verdict.ts';
import { groupBy, unique } from '../../util/collections.ts';
import { formatList } from '../../util/text.ts';
import type { CellReport, Report } from '../json/report-types.ts';
import { type AgentGroup, getModePermissions, groupToolsByVerdicts } from '../view/agents.ts';
import { VERDICT_LABELS } from '../view/labels.ts';
import { findUsedMarkers, formatCellMarkers, getMatrixCell, type MatrixRowView } from '../view/matrix.ts';
import { BOX_OVERHEAD_WIDTH, createHeaderRow, formatVerdictPrefix, renderBoxedRows, renderGrid } from './layout.ts';
import { STATUS_STYLES, type TerminalOptions, wrapText } from './text.ts';

const SHORT_MODE_NAMES: Partial<Record<Mode, string>> = { acceptEdits: 'accept', bypassPermissions: 'bypass' };

export const createModeHeaderRow = (modes: readonly Mode[]) =>
  createHeaderRow(modes.map((mode) => SHORT_MODE_NAMES[mode] ?? mode));

interface MarkedVerdict {
  verdict: Verdict;
  markers?: string;
}

interface VerdictRow {
  title: string;
  /** One for each mode. `undefined` renders as a dash. */
  cells: (MarkedVerdict | undefined)[];
}

const appendMarkers = (text: string, cell?: MarkedVerdict): string => text + (cell?.markers ?? '');

export const createVerdictCell = (cell?: MarkedVerdict) =>
  cell
    ? { text: appendMarkers(VERDICT_LABELS[cell.verdict].label, cell), textStyle: STATUS_STYLES[cell.verdict] }
    : { text: '-' };

export const renderMarkerLegend = (style: TerminalOptions, cells: CellReport[]): string[] =>
  findUsedMarkers(cells).flatMap(({ symbol, meaning }) => wrapText(style, `${symbol} ${meaning}`, '  ', 'dim'));

function renderModeTable(style: TerminalOptions, modes: Mode[], entries: VerdictRow[]): string[][] {
  const rows = entries.map(({ title, cells }) => ({ label: title, cells: cells.map(createVerdictCell) }));
  return renderGrid(style, [createModeHeaderRow(modes), ...rows]);
}

function renderVerdictLists(style: TerminalOptions, entries: VerdictRow[]): string[] {
  const byVerdict = groupBy(entries, ({ cells }) => cells[0]?.verdict);
  return VERDICTS.flatMap((verdict) => {
    const texts = byVerdict.get(verdict)?.map(({ title, cells }) => appendMarkers(title, cells[0]));
    return texts ? wrapText(style, texts.join('; '), `  ${formatVerdictPrefix(style, verdict)}`) : [];
  });
}

/** Renders a table for several modes, or a list grouped by verdict for one mode. */
const renderVerdictRows = (style: TerminalOptions, modes: Mode[], entries: VerdictRow[]): string[] =>
  modes.length > 1 ? renderModeTable(style, modes, entries).flat() : renderVerdictLists(style, entries);

/** Renders the default verdict of each tool of `group`. */
export function renderToolVerdicts(style: TerminalOptions, report: Report, group: AgentGroup): string[] {
  const { modes } = report;
  const entries = groupToolsByVerdicts(report, group).map(({ tools, verdicts }) => ({
    title: tools.join(', '),
    cells: verdicts.map((verdict) => ({ verdict })),
  }));
  if (entries.length === 0) return [];
  const inner = { ...style, columns: style.columns - BOX_OVERHEAD_WIDTH };
  const table = modes.length > 1 ? renderModeTable(inner, modes, entries) : [renderVerdictLists(inner, entries)];
  const changed = modes.filter((mode) => getModePermissions(group, mode).runsIn !== mode);
  const notes = [...groupBy(changed, (mode) => getModePermissions(group, mode).runsIn)].flatMap(
    ([effectiveMode, parentModes]) =>
      wrapText(style, `Under ${formatList(parentModes)} it runs in ${effectiveMode} mode.`, '  '),
  );
  return [...renderBoxedRows(table), ...notes];
}

const getRowCells = (report: Report, group: AgentGroup, row: MatrixRowView): CellReport[] =>
  report.modes.map((mode) => getMatrixCell(report, group, mode, row));

/** Renders the direct verdicts of `group`, with a legend of the markers used. */
export function renderPermissionMatrix(
  style: TerminalOptions,
  report: Report,
  group: AgentGroup,
  rows: MatrixRowView[],
): string[] {
  const entries = rows.map((row) => ({
    title: row.title,
    cells: getRowCells(report, group, row).map((cell) => ({ verdict: cell.verdict, markers: formatCellMarkers(cell) })),
  }));
  const availableRows = entries.filter(({ cells }) => cells.some(({ verdict }) => verdict !== 'unavailable'));
  const unavailableCount = entries.length - availableRows.length;
  return [
    ...(availableRows.length ? renderVerdictRows(style, report.modes, availableRows) : []),
    ...(unavailableCount
      ? wrapText(
          style,
          `It has no tool for ${availableRows.length ? `the other ${unavailableCount}` : 'any'} of the ${rows.length} hazards and everyday abilities.`,
          '  ',
        )
      : []),
    ...renderMarkerLegend(
      style,
      rows.flatMap((row) => getRowCells(report, group, row)),
    ),
  ];
}

/** Renders the verdicts that are more permissive through delegation. */
export function renderDelegatedPermissions(
  style: TerminalOptions,
  report: Report,
  group: AgentGroup,
  rows: MatrixRowView[],
): string[] {
  const morePermissive = rows
    .map((row) => ({ title: row.title, cells: getRowCells(report, group, row).map(({ delegated }) => delegated) }))
    .filter(({ cells }) => cells.some(Boolean));
  if (!morePermissive.length) return [];
  const chains = unique(morePermissive.flatMap(({ cells }) => cells.flatMap((cell) => cell?.chain.join(' > ') ?? [])));
  return [
    ...wrapText(style, `By delegating to ${formatList(chains)}:`, '  ', 'bold'),
    ...renderVerdictRows(style, report.modes, morePermissive),
  ];
}
