import type { Mode } from '../../engine/modes.ts';
import { groupBy } from '../../util/collections.ts';
import { formatCount } from '../../util/text.ts';
import type { Report } from '../json/report-types.ts';
import { type AgentGroup, groupReportAgents } from './agents.ts';
import { buildMatrixRows, getMatrixCell, getMostPermissiveCellVerdict, type MatrixRowView } from './matrix.ts';

/** Only this many of `Report.surfaces` are read, so that the cost of the table does not grow with the number of agents. */
const MAX_SURFACES = 10;

/** By the id of a basic capability. */
const CAPABILITY_FLAGS: Record<string, string> = { read: 'r', edit: 'w', run: 'x', fetch: 'f' };

const groupBySurface = (report: Pick<Report, 'agents' | 'surfaces'>) =>
  groupBy(groupReportAgents(report), ({ representative }) => representative.surface);

/** Returns the indexes of the `Report.surfaces` that `buildModeTable` reads. */
export const listTableSurfaces = (agents: Report['agents']) =>
  [...groupBySurface({ agents, surfaces: [] }).keys()].slice(0, MAX_SURFACES);

/** Builds the table of what each agent does without a prompt in each mode, directly or through a subagent. */
export function buildModeTable(report: Report) {
  const { basic, required } = buildMatrixRows(report);
  const buildCell = (group: AgentGroup, mode: Mode) => {
    const getVerdict = (row: MatrixRowView) => getMostPermissiveCellVerdict(getMatrixCell(report, group, mode, row));
    const formatFlag = (row: MatrixRowView) =>
      getVerdict(row) === 'allow' ? CAPABILITY_FLAGS[row.id] : getVerdict(row) === 'classifier' ? '?' : '-';
    const hazardCount = required.filter((row) => getVerdict(row) === 'allow').length;
    return { text: `${basic.map(formatFlag).join('')} ${hazardCount}`, hazardCount };
  };
  const surfaces = [...groupBySurface(report).values()];
  const rows = surfaces.slice(0, MAX_SURFACES).map((groups) => ({
    names: groups.flatMap(({ names }) => names),
    cells: report.modes.map((mode) => buildCell(groups[0], mode)),
  }));
  return {
    rows: [...groupBy(rows, ({ cells }) => cells.map(({ text }) => text).join()).values()].map((equivalent) => ({
      names: equivalent.flatMap(({ names }) => names),
      cells: equivalent[0].cells,
    })),
    omittedCount: surfaces
      .slice(MAX_SURFACES)
      .flat()
      .flatMap(({ names }) => names).length,
    legend:
      'r: read, w: edit, x: shell, f: fetch, ?: the classifier decides. Allow rules can approve more. ' +
      `The number is how many of ${formatCount(required.length, 'required hazard')} run.`,
  };
}
