import type { Mode } from '../../engine/modes.ts';
import type { Verdict } from '../../engine/verdict.ts';
import type { CellReport, Report } from '../json/report-types.ts';
import { type AgentGroup, getModePermissions } from './agents.ts';
import { type CoverageStatus, getCoverageStatus, isReportHazardRequired } from './hazard-status.ts';

export interface MatrixRowView {
  /** Index into `ModePermissions.cells`. */
  index: number;
  id: string;
  title: string;
  threat?: string;
  coverageStatus?: CoverageStatus;
}

/** Partitions the rows into required hazards, basic capabilities and other hazards. */
export function buildMatrixRows({
  abilities: capabilities,
  hazards,
}: Report): Record<'required' | 'basic' | 'other', MatrixRowView[]> {
  const rows = hazards.map((hazard, index) => ({
    index: capabilities.length + index,
    id: hazard.id,
    title: hazard.title,
    threat: hazard.threat,
    coverageStatus: getCoverageStatus(hazard),
    required: isReportHazardRequired(hazard),
  }));
  return {
    required: rows.filter(({ required }) => required),
    basic: capabilities.map((capability, index) => ({ index, ...capability })),
    other: rows.filter(({ required }) => !required),
  };
}

export const getMatrixCell = ({ cells }: Report, group: AgentGroup, mode: Mode, { index }: MatrixRowView): CellReport =>
  cells[getModePermissions(group, mode).cells[index] as number] as CellReport;

export const getMostPermissiveCellVerdict = (cell: CellReport): Verdict => (cell.delegated ?? cell).verdict;

const CELL_MARKERS = [
  { key: 'hooked', symbol: '*', meaning: 'a hook could block or approve it' },
  { key: 'escape', symbol: '~', meaning: 'a bypass that no rule can stop runs without a prompt' },
] as const;

export const findUsedMarkers = (cells: readonly CellReport[]) =>
  CELL_MARKERS.filter(({ key }) => cells.some((cell) => cell[key]));

export const formatCellMarkers = (cell: CellReport): string =>
  CELL_MARKERS.reduce((markerText, { key, symbol }) => (cell[key] ? markerText + symbol : markerText), '');

/** Returns the interactive start mode if the report covers it, and otherwise the first mode. */
export const getPrimaryMode = ({ modes, startMode }: Report): Mode =>
  modes.includes(startMode.interactive) ? startMode.interactive : (modes[0] as Mode);

/** Lists the hazards that `group` is allowed directly, and those that it is allowed only through delegation. */
export function listAllowedHazardTitles(report: Report, group: AgentGroup, mode: Mode) {
  const { cells } = getModePermissions(group, mode);
  const allowedHazards = { direct: [] as string[], delegated: [] as string[] };
  report.hazards.forEach(({ title }, index) => {
    const cell = report.cells[cells[report.abilities.length + index] as number] as CellReport;
    if (getMostPermissiveCellVerdict(cell) === 'allow')
      allowedHazards[cell.delegated ? 'delegated' : 'direct'].push(title);
  });
  return allowedHazards;
}
