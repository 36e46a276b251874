import { type AuditOptions, generateProjectReports, type PortfolioDetail } from '../api/audit.ts';
import { renderJson } from '../report/json/render.ts';
import type { Portfolio } from '../report/json/report-types.ts';

/** The audit of several directories. It is plain data, except for `options.host`, so a thread can receive it. */
export interface PortfolioJob {
  dirs: readonly string[];
  options: AuditOptions;
  detail: PortfolioDetail;
  needsJson: boolean;
  /** Whether anything but the verdict is read from `DirectoryResult.project`. */
  needsFindings: boolean;
}

export interface DirectoryResult {
  /** It has no matrix, which only `json` includes. */
  project: Portfolio['projects'][number];
  /** The whole report, as UTF-8. That takes a fraction of the memory of its objects, and of the time to copy them. */
  json?: Uint8Array<ArrayBuffer>;
}

export function* generateDirectoryResults(job: PortfolioJob): Generator<DirectoryResult> {
  const { dirs, options, detail, needsJson, needsFindings } = job;
  const omitted = {
    surfaces: [],
    cells: [],
    ...(!needsFindings && { findings: [], hazards: [], agents: [], rules: [] }),
  };
  for (const project of generateProjectReports(dirs, { ...options, matrix: needsJson }, detail)) {
    yield {
      project: 'error' in project ? project : { ...project, ...omitted },
      json: needsJson ? new TextEncoder().encode(renderJson(project, 0).trimEnd()) : undefined,
    };
  }
}

/** Yields the JSON text of a `Portfolio` that lists `projects`, each of which is in `results`. */
export function* renderPortfolioJson(
  results: readonly DirectoryResult[],
  projects: Portfolio['projects'],
): Generator<string> {
  const jsonByProject = new Map(results.map(({ project, json }) => [project, json]));
  yield '{"schemaVersion":1,"projects":[';
  for (const [index, project] of projects.entries())
    yield (index > 0 ? ',' : '') + new TextDecoder().decode(jsonByProject.get(project));
  yield ']}\n';
}
