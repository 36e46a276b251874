import { meetsThreshold, SEVERITIES, type Threshold } from '../../config/severity.ts';
import { SOURCES } from '../../engine/rule.ts';
import { formatCount, formatInlineCode, formatList } from '../../util/text.ts';
import type { Finding } from '../json/finding-types.ts';
import type { Report } from '../json/report-types.ts';
import { describeSandbox, getCoverageStatus, isGuardedStatus, isReportHazardRequired } from './hazard-status.ts';
import { formatEachAsInlineCode } from './labels.ts';
import { buildTrustView } from './startup.ts';

export const THRESHOLD_MESSAGES: Record<Threshold, string> = {
  high: 'A high finding fails the gate.',
  medium: 'A high or medium finding fails the gate.',
  low: 'Any finding fails the gate.',
  never: 'The gate is set never to fail.',
};

export function describeNotExamined([first, ...others]: Report['notExamined']): string | undefined {
  const suffix = others.length > 0 ? `, and ${others.length} more` : '';
  return first && `Not examined: ${formatInlineCode(first.file)} (${first.reason})${suffix}.`;
}

/** Lists the conditions that limit the result, other than what was not examined. */
export function listResultNotes(report: Report): string[] {
  const { files, hazards, ignored, staleIgnores, switchedOff, sources, trusted } = report;
  const personal = hazards.filter((hazard) => getCoverageStatus(hazard) === 'personal').map(({ title }) => title);
  const byIgnores = ignored.filter(({ by }) => by === 'ignore').length;
  const inBaseline = ignored.length - byIgnores;
  return [
    describeSandbox(report),
    personal.length &&
      `Only your own user or local settings stop attempts to ${formatList(personal, { joiner: 'or' })}. Teammates and CI do not have those guards.`,
    byIgnores && `The config ignores ${formatCount(byIgnores, 'item')}.`,
    inBaseline && `The baseline covers ${formatCount(inBaseline, 'item')}.`,
    staleIgnores.length &&
      `${formatCount(staleIgnores.length, 'ignore no longer applies', 'ignores no longer apply')}.`,
    switchedOff.length &&
      `The config disables ${formatList(formatEachAsInlineCode(switchedOff), { maxCount: switchedOff.length })}.`,
    !files.some(({ kind }) => kind === 'settings') && "No settings file was found, so Claude Code's defaults apply.",
    sources.length < SOURCES.length && `Only ${formatList(sources)} settings were read.`,
    !trusted && 'The directory is treated as untrusted, so its own allow rules do not count.',
  ].filter((caveat) => typeof caveat === 'string');
}

/** A finding that `suggest` resolves and that has no witness only restates the findings that have one. */
const isRedundantInSummary = ({ resolvedBySuggest, witness }: Finding) => resolvedBySuggest && !witness;

/** Selects the findings that are high or fail the gate, then medium ones up to a total of three. */
function selectTopFindings({ findings, failOn }: Report): Finding[] {
  const isRequired = ({ severity }: Finding) => severity === 'high' || meetsThreshold(severity, failOn);
  return findings
    .filter((finding) => isRequired(finding) || (finding.severity === 'medium' && !isRedundantInSummary(finding)))
    .filter((finding, index) => isRequired(finding) || index < 3);
}

const countBySeverity = (findings: Finding[]) =>
  SEVERITIES.map((severity) => ({
    severity,
    count: findings.filter((finding) => finding.severity === severity).length,
  })).filter(({ count }) => count);

const formatSeverityCounts = (findings: Finding[]): string =>
  countBySeverity(findings)
    .map(({ severity, count }) => `${count} ${severity}`)
    .join(', ');

export const formatFindingCount = (findings: Finding[]): string =>
  findings.length > 0
    ? `${formatCount(findings.length, 'finding')} (${formatSeverityCounts(findings)})`
    : 'no findings';

function formatGuardedCount({ hazards }: Report): string {
  const statuses = hazards.filter(isReportHazardRequired).map(getCoverageStatus);
  const [containedCount, personalCount] = ['contained', 'personal'].map(
    (expected) => statuses.filter((status) => status === expected).length,
  );
  return [
    `${statuses.filter(isGuardedStatus).length} of ${formatCount(statuses.length, 'required hazard')} guarded`,
    personalCount && ' for the team',
    containedCount && `, ${containedCount} of them contained`,
    personalCount && `, and ${personalCount} only by your own settings`,
  ]
    .filter(Boolean)
    .join('');
}

/** Builds the summary that every format starts with. */
export function buildSummaryView(report: Report) {
  const { findings, passed, failOn, startMode } = report;
  const { interactive, headless, why } = startMode;
  return {
    project: report.project,
    passed,
    result: passed ? 'passed' : 'failed',
    counts: countBySeverity(findings),
    severityCounts: formatSeverityCounts(findings),
    countText: formatFindingCount(findings),
    trust: buildTrustView(report),
    gate: THRESHOLD_MESSAGES[failOn],
    guarded: formatGuardedCount(report),
    start: {
      mode: interactive,
      headless: headless === interactive ? '`claude -p` too' : `\`claude -p\` in ${headless} mode`,
      why,
    },
    caveats: [describeNotExamined(report.notExamined) ?? [], listResultNotes(report)].flat(),
    topFindings: selectTopFindings(report),
  };
}
export type SummaryView = ReturnType<typeof buildSummaryView>;
