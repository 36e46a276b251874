import type { Mode } from '../../engine/modes.ts';
import { groupBy } from '../../util/collections.ts';
import type { Report } from '../json/report-types.ts';
import { type AgentGroup, buildToolSummary } from './agents.ts';
import {
  buildMatrixRows,
  formatCellMarkers,
  getMatrixCell,
  getPrimaryMode,
  listAllowedHazardTitles,
  type MatrixRowView,
} from './matrix.ts';

/** Returns "3", or "3+2" if delegation allows two more hazards. */
function formatAllowedHazardCount(report: Report, group: AgentGroup, mode: Mode): string {
  const { direct, delegated } = listAllowedHazardTitles(report, group, mode);
  return delegated.length ? `${direct.length}+${delegated.length}` : `${direct.length}`;
}

function buildOverviewRow(report: Report, group: AgentGroup, columns: MatrixRowView[], maxTools: number) {
  const { tools, delegates, hooked } = buildToolSummary(report, group.representative, maxTools);
  const toolText = [tools, delegates && `can start ${delegates}`, hooked && `hooks before ${hooked}`]
    .filter(Boolean)
    .join('; ');
  const cells = columns.map((column) => getMatrixCell(report, group, getPrimaryMode(report), column));
  const allowedHazards = report.modes.map((mode) => formatAllowedHazardCount(report, group, mode));
  const rowKey = `${toolText} ${allowedHazards} ${cells.map((cell) => [cell.verdict, formatCellMarkers(cell), cell.delegated?.verdict])}`;
  return { group, toolText, cells, allowedHazards, rowKey };
}

/**
 * Summarizes each group: its tools, its verdicts for the basic capabilities and one hazard in the primary mode, and
 * its count of allowed hazards in each mode. Identical rows are merged.
 */
export function buildAgentOverview(report: Report, groups: AgentGroup[], maxTools: number) {
  const { basic, required } = buildMatrixRows(report);
  const columns = [...basic, ...required.slice(0, 1)];
  const rows = groups.map((group) => buildOverviewRow(report, group, columns, maxTools));
  return {
    mode: getPrimaryMode(report),
    columns,
    rows: [...groupBy(rows, ({ rowKey }) => rowKey).values()].map((equivalent) => ({
      ...(equivalent[0] as (typeof rows)[number]),
      names: equivalent.flatMap(({ group }) => group.names),
    })),
  };
}
