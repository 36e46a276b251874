import { posix } from 'node:path';
import { findUnknownPrograms } from '../analysis/commands/permitted-effects.ts';
import { BASIC_CAPABILITIES } from '../analysis/hazards/capabilities.ts';
import { getBuiltInHazards, isHazardRequired } from '../analysis/hazards/catalog.ts';
import { getHazardCoverage, getSharedPolicy } from '../analysis/hazards/coverage.ts';
import type { Hazard } from '../analysis/hazards/types.ts';
import type { Problem } from '../analysis/problem.ts';
import { groupSuggestedRulesByList, suggestFirstRules, suggestRules } from '../analysis/suggest/suggest-rules.ts';
import { runChecks } from '../checks/run-checks.ts';
import { getDirectoryKey, loadBaselines, selectBaseline } from '../config/baseline.ts';
import type { Threshold } from '../config/severity.ts';
import type { Baseline, Config } from '../config/types.ts';
import { ParseCache } from '../engine/compile.ts';
import type { ProjectEnvironment } from '../engine/environment.ts';
import { MODES, type Mode } from '../engine/modes.ts';
import { SOURCES } from '../engine/rule.ts';
import type { Host } from '../host/host.ts';
import { createNodeHost } from '../host/node-host.ts';
import { createSnapshotHost } from '../host/snapshot-host.ts';
import { formatFileStatus } from '../messages/diagnostics.ts';
import { formatStartMode } from '../messages/policy.ts';
import { serializeAgents } from '../report/json/agents.ts';
import type { ReportDetail } from '../report/json/detail.ts';
import { serializeFindings, serializeOccurrence } from '../report/json/findings.ts';
import { serializeInvocations } from '../report/json/invocations.ts';
import type { Portfolio, Report } from '../report/json/report-types.ts';
import { serializeSettings } from '../report/json/settings.ts';
import { serializeStaleIgnore } from '../report/json/stale-ignores.ts';
import { addSafeToOpen, serializeStartupCommands } from '../report/json/startup.ts';
import { isNarrowedReport } from '../report/view/overview.ts';
import { getLocation } from '../syntax/span.ts';
import { CLAUDE_CODE_VERSION } from '../syntax/tools.ts';
import { runInDirectory } from './directories.ts';
import { DEFAULT_THRESHOLD, evaluateFailureGate } from './gate.ts';
import { listNotExamined } from './not-examined.ts';
import { type Options, openProject, type Project, selectAgents } from './project.ts';
import { adviseManualMerge } from './suggest-target.ts';
import { findUnexaminedRootPlugin } from './unexamined-startup.ts';

export interface AuditOptions extends Options {
  /** Restricts the report to this agent, and omits the findings about other agents. */
  agent?: string;
  /** Restricts the report to this mode. */
  mode?: Mode;
  failOn?: Threshold;
  /** The path of a baseline file, whose items do not fail the gate. */
  baseline?: string;
  /** `false` leaves `surfaces` and `cells` empty, which is faster. */
  matrix?: boolean;
}

const filterByAgent = (problems: Problem[], name: string | undefined): Problem[] =>
  name === undefined
    ? problems
    : problems.map((problem) => ({ ...problem, items: problem.items.filter(({ agent = name }) => agent === name) }));

function listDisabledIds({ severity, require }: Config): string[] {
  const checks = [...severity.keys()].filter((id) => severity.get(id) === 'off');
  const hazards = getBuiltInHazards().filter((hazard) => isHazardRequired(hazard) && require.get(hazard.id) === 'off');
  return [...checks, ...hazards.map(({ id }) => id)];
}

/** Returns the hazards that a report of this `detail` lists. An overview names an optional one only if its guards are personal. */
function selectHazards({ policy, hazards }: Project, detail: ReportDetail): readonly Hazard[] {
  if (detail !== 'overview') return detail === 'full' ? hazards : [];
  const hasPersonalRules = getSharedPolicy(policy) !== policy;
  return hazards.filter(
    (hazard) => isHazardRequired(hazard) || (hasPersonalRules && getHazardCoverage(policy, hazard).isPersonalOnly),
  );
}

/** Returns a function that selects a directory's baseline. The file is read once for all directories. */
function createBaselineLookup(
  host: Host,
  { baseline: file, sources }: AuditOptions,
  isPortfolio: boolean,
): (environment: ProjectEnvironment) => Baseline | undefined {
  let baselines: ReturnType<typeof loadBaselines> | undefined;
  return (environment) => {
    if (file === undefined) return undefined;
    baselines ??= loadBaselines(host, environment, file);
    return selectBaseline(baselines, getDirectoryKey(host, environment.cwd), isPortfolio, sources);
  };
}

function buildReport(
  project: Project,
  options: AuditOptions,
  getBaseline: (environment: ProjectEnvironment) => Baseline | undefined,
  requestedDetail: ReportDetail = 'full',
  portfolio?: PortfolioDetail,
): Report {
  const { workspace, policy, config } = project;
  const agents = selectAgents(project, options.agent);
  const modes = options.mode ? [options.mode] : [...MODES];
  const detail = requestedDetail === 'overview' && isNarrowedReport({ modes, agents }) ? 'full' : requestedDetail;
  const hasFullSuggestion = portfolio?.hasFullSuggestion ?? detail === 'full';
  const findRules = hasFullSuggestion ? suggestRules : portfolio && suggestFirstRules;
  const { trusted } = workspace.environment;
  // The answer to "Safe to open?" quotes items of any severity, and a portfolio prints every message.
  const isCompact = detail === 'overview' && trusted && !portfolio;
  const failOn = options.failOn ?? DEFAULT_THRESHOLD;
  const baseline = getBaseline(workspace.environment);
  const gate = evaluateFailureGate(project, filterByAgent(runChecks(project), options.agent), { baseline, failOn });
  const staleIgnores = options.agent === undefined && options.invocation === undefined ? gate.staleIgnores : [];
  const { span, interactive, headless } = policy.startMode;
  const selection = { ...project, hazards: selectHazards(project, detail) };

  const report = project.redactor.redact<Report>({
    schemaVersion: 1,
    claudeCodeVersion: CLAUDE_CODE_VERSION,
    project: posix.basename(workspace.environment.cwd),
    passed: gate.passed,
    failOn,
    sources: SOURCES.filter((source) => options.sources?.includes(source) ?? true),
    invocation: options.invocation,
    trusted,
    startMode: { interactive, headless, why: formatStartMode(policy.startMode), location: span && getLocation(span) },
    findings: serializeFindings(project, gate.activeProblems, isCompact ? failOn : undefined),
    ignored: gate.ignored.map(({ item, ...suppression }) => ({
      ...suppression,
      ...serializeOccurrence(project, suppression.check, item),
    })),
    staleIgnores: staleIgnores.map(serializeStaleIgnore),
    switchedOff: listDisabledIds(config),
    suggestion: groupSuggestedRulesByList(findRules?.(policy, project.hazards, 'project') ?? []),
    suggestionAdvice: adviseManualMerge(project),
    modes,
    abilities: BASIC_CAPABILITIES.map(({ id, title }) => ({ id, title })),
    ...serializeAgents(selection, agents, options.matrix === false || detail === 'findings' ? [] : modes, detail),
    ...serializeSettings(selection, { listsRules: detail === 'full' || !trusted }),
    files: workspace.files.map(formatFileStatus),
    startupCommands: serializeStartupCommands(project),
    invocations: serializeInvocations(project, detail),
    notExamined: [...findUnexaminedRootPlugin(project.host, workspace), ...listNotExamined(project)],
    unknownPrograms: findUnknownPrograms(policy),
  });
  return options.invocation === undefined ? addSafeToOpen(report) : report;
}

/** Returns the report with the loaded project, whose policy the HTML report embeds. */
export function auditProject(options: AuditOptions = {}, detail?: ReportDetail): { project: Project; report: Report } {
  const host = createSnapshotHost(options.host ?? createNodeHost());
  const project = openProject({ ...options, host });
  return { project, report: buildReport(project, options, createBaselineLookup(host, options, false), detail) };
}

export const runAudit = (options?: AuditOptions): Report => auditProject(options).report;

export interface PortfolioDetail {
  report: ReportDetail;
  /** Unless it is set, `suggestion` only tells whether a rule is missing. */
  hasFullSuggestion: boolean;
}

/** Audits one directory at a time, so that a caller need not retain the reports. */
export function* generateProjectReports(
  dirs: readonly string[],
  options: AuditOptions & { onProgress?: (done: number) => void },
  detail?: PortfolioDetail,
): Generator<Portfolio['projects'][number]> {
  const host = createSnapshotHost(options.host ?? createNodeHost());
  const getBaseline = createBaselineLookup(host, options, true);
  const parseCache = new ParseCache();
  const auditDirectory = (dir: string) =>
    buildReport(openProject({ ...options, host, dir }, parseCache), options, getBaseline, detail?.report, detail);
  for (const [index, dir] of dirs.entries()) {
    options.onProgress?.(index);
    yield runInDirectory(dir, auditDirectory, host);
  }
}

export const runAuditAll = (
  dirs: readonly string[],
  options: AuditOptions & { onProgress?: (done: number) => void } = {},
): Portfolio => ({ schemaVersion: 1, projects: [...generateProjectReports(dirs, options)] });
