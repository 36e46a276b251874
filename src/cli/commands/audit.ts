import { posix } from 'node:path';
import { type AuditOptions, auditProject } from '../../api/audit.ts';
import { CHECKS } from '../../checks/registry.ts';
import { toAbsolutePath } from '../../engine/environment.ts';
import type { ReportDetail } from '../../report/json/detail.ts';
import type { Portfolio, Report } from '../../report/json/report-types.ts';
import { type Presentation, selectProjects } from '../../report/view/portfolio-selection.ts';
import { formatCount } from '../../util/text.ts';
import { type Flags, type Format, toApiOptions } from '../flags.ts';
import type { Io } from '../io.ts';
import { CLEAR_LINE, getOutputTargets, printMessage, type Renderers, writeReports } from '../output.ts';
import { createPresentation } from '../presentation.ts';

const PROGRESS_STEP = 25;

const DETAIL_BY_FORMAT: Record<Format, ReportDetail> = {
  terminal: 'overview',
  markdown: 'overview',
  html: 'full',
  json: 'full',
  sarif: 'findings',
  github: 'findings',
};

/** Returns the level that serves every selected format. Neither partial level includes the other. */
function selectReportDetail(flags: Flags): ReportDetail {
  const [detail = 'full', ...others] = getOutputTargets(flags).map(({ format }) => DETAIL_BY_FORMAT[format]);
  return flags.verbose || others.some((other) => other !== detail) ? 'full' : detail;
}

/** Returns the portfolio without its matrices, and a renderer of its whole JSON. */
async function auditDirectories(dirs: string[], options: AuditOptions, flags: Flags, io: Io) {
  const formats = getOutputTargets(flags).map(({ format }) => format);
  const hasCriteria = Boolean(flags.filter || flags.sort);
  const needsJson = formats.includes('json');
  const needsFindings = hasCriteria || formats.some((format) => format !== 'json');
  const detail = {
    // A criterion can name any hazard.
    report: hasCriteria ? 'full' : selectReportDetail(flags),
    hasFullSuggestion: needsJson || Boolean(flags.verbose),
  };
  const showsProgress = io.isInteractive && dirs.length > PROGRESS_STEP;
  const { runPortfolioJob } = await import('../threads.ts');
  const { renderPortfolioJson } = await import('../portfolio.ts');
  const results = await runPortfolioJob({ dirs, options, detail, needsJson, needsFindings }, io.workerFile, (done) => {
    if (showsProgress && done % PROGRESS_STEP === 0)
      io.writeStderr(`${CLEAR_LINE}Audited ${done} of ${dirs.length} directories`);
  });
  if (showsProgress) io.writeStderr(CLEAR_LINE);
  const portfolio: Portfolio = { schemaVersion: 1, projects: results.map(({ project }) => project) };
  return {
    portfolio,
    renderJson: (presentation: Presentation) =>
      renderPortfolioJson(results, selectJsonProjects(portfolio, presentation)),
  };
}

/** A directory that could not be audited might match, so its error is always kept. */
function selectJsonProjects({ projects }: Portfolio, presentation: Presentation): Portfolio['projects'] {
  if (!(presentation.filter || presentation.sort)) return projects;
  const reports = projects.flatMap((project) => ('error' in project ? [] : project));
  return [...selectProjects(reports, presentation), ...projects.filter((project) => 'error' in project)];
}

function getExitCode(result: Report | Portfolio): number {
  const projects = 'projects' in result ? result.projects : [result];
  if (projects.some((project) => 'error' in project)) return 2;
  return projects.every((project) => 'passed' in project && project.passed) ? 0 : 1;
}

async function recordBaseline(dirs: string[], options: AuditOptions, io: Io): Promise<number> {
  const { updateBaseline } = await import('../../api/baseline.ts');
  const { file, items, keptItems, sources } = updateBaseline(dirs, options);
  const kept = keptItems > 0 ? `, and kept ${formatCount(keptItems, 'item')} of other directories or sources` : '';
  printMessage(
    io,
    `Recorded ${formatCount(items, 'item')} in ${file}${kept}. With --sources ${sources} --baseline ${file}, only new or worse ones fail the gate.`,
  );
  return 0;
}

export async function runAuditCommand(dirs: string[], flags: Flags, io: Io): Promise<number> {
  const { agent, mode, failOn, baseline, verbose = false } = flags;
  const options = { ...toApiOptions(flags, io), agent, mode, failOn, baseline };
  if (flags.updateBaseline) return recordBaseline(dirs, options, io);

  const [dir = '.'] = dirs;
  const audit =
    dirs.length > 1
      ? await auditDirectories(dirs, options, flags, io)
      : auditProject({ ...options, dir }, selectReportDetail(flags));
  const result = 'report' in audit ? audit.report : audit.portfolio;
  const presentation = createPresentation(result, dir, flags, io);
  const presented = { ...result, ...presentation };
  // CI formats need paths relative to the working directory, not to the audited directory.
  const toRelativePath = (directory: string) => posix.relative(io.host.cwd, toAbsolutePath(io.host, directory));
  const pathPrefix = toRelativePath(dir);
  const withRelativeDirectories = () =>
    'projects' in result
      ? {
          ...result,
          projects: result.projects.map((project) => ({ ...project, dir: toRelativePath(project.dir) || '.' })),
        }
      : result;
  const renderers: Renderers = {
    terminal: async (style) =>
      (await import('../../report/terminal/render.ts')).renderTerminal(presented, { ...style, verbose }),
    markdown: async () => (await import('../../report/markdown/render.ts')).renderMarkdown(presented, { verbose }),
    html: async () =>
      (await import('../../report/html/render.ts')).renderHtml(
        'report' in audit
          ? { ...audit, report: { ...audit.report, ...presentation } }
          : { ...audit.portfolio, ...presentation },
      ),
    json: async () =>
      'report' in audit
        ? (await import('../../report/json/render.ts')).renderJson(result)
        : audit.renderJson(presentation),
    sarif: async () =>
      (await import('../../report/ci/sarif.ts')).renderSarif(withRelativeDirectories(), {
        checks: CHECKS.map(({ meta }) => meta),
        pathPrefix,
        host: io.host,
      }),
    github: async () =>
      (await import('../../report/ci/github-annotations.ts')).renderGithubAnnotations(withRelativeDirectories(), {
        pathPrefix,
        host: io.host,
      }),
  };
  await writeReports(flags, io, renderers, dirs);
  return getExitCode(result);
}
