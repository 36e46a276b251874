import { posix } from 'node:path';
import { compareBySeverity, type Severity } from '../../config/severity.ts';
import type { Host } from '../../host/host.ts';
import type { Location } from '../../syntax/span.ts';
import { memoize } from '../../util/cache.ts';
import { getPathWithin } from '../../util/paths.ts';
import { formatCount, formatInlineCode } from '../../util/text.ts';
import type { Finding, FindingItem } from '../json/finding-types.ts';
import type { Portfolio, Report } from '../json/report-types.ts';
import { formatWitness } from '../view/findings.ts';

/** One item of a finding, for formats that annotate source lines. Its text is unescaped. */
export interface Alert {
  check: string;
  title: string;
  severity: Severity;
  /** The note, the witness and the remediation. */
  sentences: string[];
  /** Unique in the report, and the same after files are reformatted or reordered. */
  identity: string;
  /** Its file is relative to the repository's root (to the working directory outside one), under `~`, or absolute. */
  location: Location;
  length: number;
  /** False for a missing rule that is attributed to a project settings file that does not exist. */
  fileExists: boolean;
  related: Location[];
}

export interface AlertSet {
  /** In descending severity. */
  alerts: Alert[];
  /** A sentence for each project that could not be audited. */
  failures: string[];
  /** Sentences that count the ignored items and the disabled checks. */
  omissions: string[];
}

export interface AlertOptions {
  /** The audited directory, relative to the working directory. A portfolio uses the `dir` of each project. */
  pathPrefix?: string;
  /** Resolves symlinks and finds the repository's root. Without it, paths stay relative to the working directory. */
  host?: Host;
}

export function collectAlerts(result: Report | Portfolio, { pathPrefix = '', host }: AlertOptions = {}): AlertSet {
  const resolvePath = host ? createPathResolver(host) : (path: string) => path;
  const projects = 'projects' in result ? result.projects : [{ ...result, dir: pathPrefix }];
  const audited = projects.flatMap((project) => ('error' in project ? [] : [project]));
  // Projects share user and managed files, so their alerts are deduplicated.
  const distinct = new Map(
    audited.flatMap((project) => createProjectAlerts(project, resolvePath)).map((alert) => [alert.identity, alert]),
  );
  return {
    alerts: [...distinct.values()].sort(compareBySeverity),
    failures: projects.flatMap((project) =>
      'error' in project ? [`${formatInlineCode(project.dir)} was not audited: ${project.error}`] : [],
    ),
    omissions: describeOmissions(audited),
  };
}

export const isOutsideWorkspace = (file: string): boolean => /^(?:~\/|\/|\.\.\/|[a-z]:\/)/i.test(file);

function findRepositoryRoot(host: Host, directory: string): string | undefined {
  if (host.stat(posix.join(directory, '.git'))) return directory;
  return directory === '/' ? undefined : findRepositoryRoot(host, posix.dirname(directory));
}

/**
 * Maps a path relative to the working directory to the path under which a code host has the file's lines. Git stores a
 * symlink as a one-line file, so a symlink is replaced by its target, unless that is outside the repository.
 */
function createPathResolver(host: Host): (path: string) => string {
  const cwd = host.realPath(host.cwd) ?? host.cwd;
  const root = findRepositoryRoot(host, cwd) ?? cwd;
  return memoize((path: string) => {
    const absolute = posix.join(cwd, path);
    return getPathWithin(root, host.realPath(absolute) ?? absolute) ?? posix.relative(root, absolute);
  });
}

function createProjectAlerts(project: Report & { dir: string }, resolvePath: (path: string) => string): Alert[] {
  const dir = project.dir.replaceAll('\\', '/');
  const existing = new Set(project.files.map(({ file }) => file));
  const prefixPath = (file: string) => (/^~?\//.test(file) ? file : posix.join(dir, file));
  const rebase = (location: Location) =>
    /^~?\//.test(location.file) ? location : { ...location, file: resolvePath(prefixPath(location.file)) };
  return project.findings.flatMap((finding) =>
    finding.items.map((item) => {
      const location = rebase(item.location);
      return {
        check: finding.check,
        title: finding.title,
        severity: item.severity,
        sentences: getAlertSentences(finding, item),
        identity: `${prefixPath(item.location.file)}\n${item.fingerprint}`,
        location,
        length: item.excerpt?.length ?? 0,
        fileExists: existing.has(item.location.file),
        related: (item.related ?? []).map(rebase),
      };
    }),
  );
}

const getAlertSentences = (finding: Finding, { note, witness, remedy }: FindingItem): string[] => [
  note,
  ...(witness ? [`Example: ${formatWitness(witness)}`] : []),
  remedy ?? finding.remedy,
];

function describeOmissions(reports: readonly Report[]): string[] {
  const ignored = reports.reduce((sum, report) => sum + report.ignored.length, 0);
  const switchedOff = new Set(reports.flatMap((report) => report.switchedOff)).size;
  return [
    ...(ignored > 0 ? [`An ignore or the baseline covers ${formatCount(ignored, 'item')}.`] : []),
    ...(switchedOff > 0
      ? [`The config disables ${formatCount(switchedOff, 'check or hazard', 'checks or hazards')}.`]
      : []),
  ];
}
