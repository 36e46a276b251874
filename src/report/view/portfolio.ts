import { compareBySeverity, SEVERITIES } from '../../config/severity.ts';
import { groupBy, uniqueBy } from '../../util/collections.ts';
import { formatDirectoryArguments } from '../../util/shell.ts';
import { formatCount, formatInlineCode, formatList } from '../../util/text.ts';
import type { HazardReport, Portfolio, Report } from '../json/report-types.ts';
import { getCoverageStatus, isGuardedStatus, isHazardBlocked, isReportHazardRequired } from './hazard-status.ts';
import { formatFootnote } from './labels.ts';
import { formatCriterion, type Presentation, selectProjects, sortByKey } from './portfolio-selection.ts';
import { buildSummaryView } from './summary.ts';

export const isPortfolio = (report: Report | Portfolio): report is Portfolio => 'projects' in report;

/** Returns the sort key, most significant value first. A higher value means more risk. */
function getRiskSortKey({ passed, hazards, findings }: Report): number[] {
  const severityCounts = SEVERITIES.map((level) => findings.filter(({ severity }) => severity === level).length);
  const unguarded = hazards.filter((hazard) => isReportHazardRequired(hazard) && !isHazardBlocked(hazard));
  const open = unguarded.filter(({ status }) => status === 'open');
  const personal = hazards.filter((hazard) => getCoverageStatus(hazard) === 'personal');
  return [Number(!passed), unguarded.length, open.length, ...severityCounts, personal.length];
}

/** Counts the projects that have findings of each check, and gives the highest severity among them. */
function countProjectsByCheck(reports: Report[]) {
  const onePerProject = reports.flatMap(({ findings }) => uniqueBy(findings, ({ check }) => check));
  return [...groupBy(onePerProject, ({ check }) => check)]
    .map(([check, findings]) => ({
      check,
      title: findings[0].title,
      severity: SEVERITIES.find((level) => findings.some(({ severity }) => severity === level)) ?? 'low',
      projects: findings.length,
    }))
    .sort((a, b) => b.projects - a.projects || compareBySeverity(a, b));
}

const MAX_DIRECTORY_ARGUMENTS = 10;

function formatNextStep(reports: readonly (Report & { dir: string })[], commandArguments = ''): string {
  const missingRules = reports.filter(({ suggestion }) => suggestion.deny.length + suggestion.ask.length > 0);
  const fixable = reports.filter(({ findings }) => findings.some(({ items }) => items.some((item) => item.fixable)));
  const [command, targets, problem] =
    missingRules.length > 0
      ? [
          missingRules.some((report) => report.suggestionAdvice) ? 'suggest' : 'suggest --write',
          missingRules,
          'rules missing',
        ]
      : ['fix', fixable, 'ready-made fixes'];
  if (targets.length === 0) return '';
  const dirs =
    targets.length > MAX_DIRECTORY_ARGUMENTS ? ' DIR...' : formatDirectoryArguments(targets.map(({ dir }) => dir));
  return `Run ${formatInlineCode(`perm-audit ${command}${dirs}${commandArguments}`)} for the ${formatCount(targets.length, 'project')} with ${problem}.`;
}

function formatInvocationCounts({ invocations }: Report): string {
  const untrustedCount = invocations.filter(({ untrustedInput }) => untrustedInput).length;
  if (invocations.length === 0) return '';
  return formatCount(invocations.length, 'run') + (untrustedCount ? `, ${untrustedCount} with outsiders' input` : '');
}

export function buildPortfolioView({ projects, ...presentation }: Portfolio & Presentation) {
  const { filter = [], sort = [] } = presentation;
  const errors = projects.filter((project) => 'error' in project);
  const allReports = projects.flatMap((project) => ('error' in project ? [] : project));
  const reports = selectProjects(sortByKey(allReports, getRiskSortKey), presentation);
  const isColumn = (hazard: HazardReport) =>
    isReportHazardRequired(hazard) ||
    [...filter, ...sort].some(({ kind, id }) => kind === 'hazard' && id === hazard.id);
  const required = new Map(
    reports.flatMap(({ hazards }) => hazards.filter(isColumn).map(({ id, title }) => [id, title] as const)),
  );
  const rows = reports.map((report) => ({
    dir: report.dir,
    report,
    summary: buildSummaryView(report),
    invocationCounts: formatInvocationCounts(report),
    coverageStatuses: [...required.keys()].map((id) => {
      const hazard = report.hazards.find((candidate) => candidate.id === id);
      return hazard && getCoverageStatus(hazard);
    }),
  }));
  const failed = allReports.filter(({ passed }) => !passed).length;
  const resultCounts = { failed, passed: allReports.length - failed, 'could not be audited': errors.length };
  const passed = !failed && !errors.length;
  return {
    passed,
    result: passed ? 'passed' : 'failed',
    size: formatCount(projects.length, 'project'),
    countText:
      formatList(Object.entries(resultCounts).flatMap(([result, count]) => (count ? `${count} ${result}` : []))) +
      (filter.length > 0 ? `; listing the ${reports.length} with ${formatList(filter.map(formatCriterion))}` : ''),
    hazards: [...required.values()].map((title, index) => ({
      title,
      guardedCount: rows.filter(({ coverageStatuses }) => isGuardedStatus(coverageStatuses[index])).length,
    })),
    next: formatNextStep(reports, presentation.commandArguments),
    hasInvocations: reports.some(({ invocations }) => invocations.length > 0),
    rows,
    errors,
    checkCounts: countProjectsByCheck(reports),
    footnote: allReports[0] ? formatFootnote(allReports[0].claudeCodeVersion) : '',
  };
}
export type PortfolioView = ReturnType<typeof buildPortfolioView>;
