import { listStartupCommands } from '../../analysis/startup/commands.ts';
import type { CheckContext } from '../../checks/check.ts';
import { findCheck } from '../../checks/registry.ts';
import { formatStartupTrigger } from '../../messages/startup.ts';
import { getLocation } from '../../syntax/span.ts';
import { unique } from '../../util/collections.ts';
import { listReachableCode } from '../../workspace/scripts.ts';
import type { Finding } from './finding-types.ts';
import type { Report } from './report-types.ts';
import type { SafeToOpen, StartupCommandReport } from './startup-types.ts';

export const serializeStartupCommands = ({ policy, workspace }: CheckContext): StartupCommandReport[] =>
  listStartupCommands(policy, workspace).map((entry) => ({
    kind: entry.kind,
    name: entry.name,
    command: entry.text,
    hookType: entry.hook?.type,
    when: formatStartupTrigger(entry),
    source: entry.origin,
    inRepository: entry.isInRepository,
    runsUntrusted: entry.runsUntrusted,
    scripts: unique(
      entry.entryPoints.flatMap(({ value }) => listReachableCode(value).flatMap(({ script }) => script?.label ?? [])),
    ),
    location: getLocation(entry.span),
  }));

/** A label outside the repository is absolute or under `~`. */
const isRepositoryFile = ({ file }: { file: string }): boolean => !/^~?\//.test(file);

/** Selects the findings in the repository's files that decide whether it is safe to open. */
export const selectTrustFindings = (findings: readonly Finding[]): Finding[] =>
  findings.filter(
    ({ check, items }) =>
      findCheck(check)?.meta.affectsTrust &&
      items.some(({ location, related = [] }) => [location, ...related].some(isRepositoryFile)),
  );

/** Adds `safeToOpen` to the report of an untrusted directory. */
export function addSafeToOpen(report: Report): Report {
  if (report.trusted) return report;
  const findings = selectTrustFindings(report.findings);
  const needsReview =
    findings.length > 0 ||
    !report.sources.includes('project') ||
    report.startupCommands.some(({ inRepository }) => inRepository) ||
    report.notExamined.some(isRepositoryFile);
  const isDangerous = findings.some(({ severity }) => severity === 'high');
  const safeToOpen: SafeToOpen = isDangerous ? 'no' : needsReview ? 'review' : 'yes';
  return { ...report, safeToOpen };
}
