import cellTemplate from '../../../templates/html/cell.hbs';
import type { Mode } from '../../engine/modes.ts';
import { formatCall } from '../../syntax/call.ts';
import { groupBy, unique } from '../../util/collections.ts';
import { formatList } from '../../util/text.ts';
import type { CellReport, Evidence, Report } from '../json/report-types.ts';
import { formatLocation } from '../text.ts';
import { type AgentGroup, getModePermissions } from '../view/agents.ts';
import { COVERAGE_LABELS, getCoverageStatus } from '../view/hazard-status.ts';
import { formatEachAsInlineCode, MODE_DESCRIPTIONS, VERDICT_LABELS } from '../view/labels.ts';
import {
  buildMatrixRows,
  findUsedMarkers,
  formatCellMarkers,
  getMostPermissiveCellVerdict,
  getPrimaryMode,
  type MatrixRowView,
} from '../view/matrix.ts';
import { getAgentId } from './agent-links.ts';
import { HTML_HELPERS } from './template-helpers.ts';

/** Groups with identical verdicts share a column, even if their tools differ. */
function buildColumns({ modes }: Report, groups: AgentGroup[]) {
  const getVerdicts = (group: AgentGroup) => modes.map((mode) => getModePermissions(group, mode).cells);
  return [...groupBy(groups, (group) => getVerdicts(group).join()).values()].map((members) => {
    const agents = members.flatMap((group) => group.agents).map((agent) => ({ ...agent, id: getAgentId(agent) }));
    const visibleCount = agents.length > 4 ? 3 : 4;
    return {
      group: members[0],
      names: formatList(agents.map(({ name }) => name)),
      visible: agents.slice(0, visibleCount),
      others: agents.slice(visibleCount),
    };
  });
}

const SECTION_HEADINGS = {
  required: 'Hazards that must be guarded',
  basic: 'Everyday work',
  other: 'Other hazards',
};
const SECTION_ORDER = ['required', 'basic', 'other'] as const;

/** Builds one table for each mode, with a row for each capability and a column for each class of agents. */
export function buildHtmlMatrixView(report: Report, groups: AgentGroup[]) {
  const { cellDetails, cellHtml } = buildCellViews(report.cells);
  const columns = buildColumns(report, groups);
  const rows = buildMatrixRows(report);
  const buildTable = (mode: Mode) => {
    const cellIndexes = columns.map(({ group }) => getModePermissions(group, mode).cells);
    const addCells = (row: MatrixRowView) => ({
      ...row,
      cells: cellIndexes.map((cells) => cellHtml[cells[row.index] as number]).join(''),
    });
    return {
      mode,
      meaning: MODE_DESCRIPTIONS[mode],
      primary: mode === getPrimaryMode(report),
      starts: mode === report.startMode.interactive,
      parts: SECTION_ORDER.filter((part) => rows[part].length).map((part) => ({
        part,
        title: SECTION_HEADINGS[part],
        rows: rows[part].map(addCells),
      })),
    };
  };
  return {
    columns,
    span: columns.length + 1,
    tables: report.modes.map(buildTable),
    cellDetails,
    others: rows.other.length,
    legend: Object.entries(VERDICT_LABELS).map(([verdict, labels]) => ({ verdict, ...labels })),
    markers: findUsedMarkers(report.cells),
    coverageStatuses: unique(report.hazards.map((hazard) => COVERAGE_LABELS[getCoverageStatus(hazard)])),
  };
}

const buildEvidenceView = ({ call, verdict, reason, rule }: Evidence) => ({
  call: formatCall(call),
  tool: call.tool,
  verdict,
  label: VERDICT_LABELS[verdict].label,
  reason,
  locationText: rule && formatLocation(rule.location),
  source: rule?.excerpt,
});

const buildCellDetails = (cell: CellReport, id: number) => ({
  id,
  direct: buildEvidenceView(cell),
  delegated: cell.delegated && {
    ...buildEvidenceView(cell.delegated),
    chain: formatEachAsInlineCode(cell.delegated.chain).join(', which starts '),
    chainJson: JSON.stringify(cell.delegated.chain),
  },
  hooked: cell.hooked,
  bypassCall: cell.escape && formatCall(cell.escape),
  mostPermissiveVerdict: getMostPermissiveCellVerdict(cell),
  label: VERDICT_LABELS[getMostPermissiveCellVerdict(cell)].label,
  markerText: formatCellMarkers(cell),
});

/** Builds the details and the markup of each distinct cell once, since the tables repeat them. */
function buildCellViews(cells: CellReport[]) {
  const cellDetails = cells.map(buildCellDetails);
  return {
    cellDetails,
    cellHtml: cellDetails.map((details) => cellTemplate(details, { helpers: HTML_HELPERS }).trimEnd()),
  };
}
