import { formatCount, formatList } from '../../util/text.ts';
import type { Report } from '../json/report-types.ts';
import { buildFindingViews, type FindingView } from './findings.ts';
import { getCoverageStatus, isReportHazardRequired } from './hazard-status.ts';

/** `commandArguments` are the audit's directory and input flags, each after a space. */
export type CommandReport = Report & { commandArguments?: string };

/** Appends `commandArguments` to each `suggest` and `fix` command in `sentence`, so that it reads the same input. */
export const appendCommandArguments = (sentence: string, commandArguments = ''): string =>
  sentence.replace(/`perm-audit (?:suggest|fix)(?: --[a-z]+| user)*(?=`)/g, (command) => command + commandArguments);

interface NextStep {
  /** A short description of the problem. */
  title: string;
  action: string;
  /** The rules, agents or settings concerned. */
  about?: string;
  /** The id of the report section with the details. */
  target: string;
}

/** Returns the snippet that `perm-audit suggest` prints, or `undefined` if no rule is missing. */
export const formatSuggestedSettings = ({ suggestion }: Report): string | undefined =>
  suggestion.deny.length + suggestion.ask.length ? JSON.stringify({ permissions: suggestion }, null, 2) : undefined;

function buildSuggestionSteps({ suggestion, suggestionAdvice, hazards }: Report): NextStep[] {
  const rules = suggestion.deny.length + suggestion.ask.length;
  if (!rules) return [];
  const coverageStatuses = hazards.filter(isReportHazardRequired).map(getCoverageStatus);
  const unguarded = coverageStatuses.filter(
    (coverageStatus) => coverageStatus === 'open' || coverageStatus === 'leaky',
  ).length;
  const fallbackTitle = coverageStatuses.includes('personal')
    ? 'Share your guards with the team'
    : 'Add the missing rules';
  return [
    {
      title: unguarded ? `Guard ${formatCount(unguarded, 'required hazard')}` : fallbackTitle,
      action:
        suggestionAdvice ??
        `Run \`perm-audit suggest --write\` to add ${formatCount(rules, 'rule')} to \`.claude/settings.json\`.`,
      target: 'rules-to-add',
    },
  ];
}

/** Returns the number of items that `perm-audit fix` edits, and the command that covers them. */
function getFixCommand({ findings }: Report) {
  const fixableItems = findings.flatMap(({ items }) => items.filter(({ fixable }) => fixable));
  const isUserScope = fixableItems.every(({ location }) => location.file.startsWith('~/.claude/'));
  return { count: fixableItems.length, command: `perm-audit fix${isUserScope ? ' --scope user' : ''}` };
}

function buildFixSteps(report: Report): NextStep[] {
  const { count, command } = getFixCommand(report);
  const title = `Review ${formatCount(count, 'automatic fix', 'automatic fixes')}`;
  return count ? [{ title, action: `Run \`${command}\` to see the edits.`, target: 'findings' }] : [];
}

/** Returns the first command that resolves a finding, if any does. */
export function getNextCommand(report: CommandReport): string | undefined {
  const { findings, suggestionAdvice, commandArguments = '' } = report;
  // No rule applies to a start-up command, so neither command makes the directory safe to open.
  if (report.safeToOpen === 'no') return undefined;
  const needsRules = findings.some(({ resolvedBySuggest }) => resolvedBySuggest);
  if (needsRules && !suggestionAdvice) return `perm-audit suggest --write${commandArguments}`;
  const { count, command } = getFixCommand(report);
  if (count > 0) return command + commandArguments;
  return needsRules ? `perm-audit suggest${commandArguments}` : undefined;
}

function buildFindingStep({ title, remedy, id, items, omittedCount }: FindingView): NextStep {
  const about = formatList([...items.map(({ label }) => label), ...(omittedCount ? [`${omittedCount} more`] : [])]);
  return { title, about, action: remedy, target: id };
}

/**
 * Returns the three most urgent steps. High findings precede the suggestion, because rules added to a dropped file
 * have no effect.
 */
export function buildNextSteps(report: CommandReport): NextStep[] {
  const suggested = buildSuggestionSteps(report);
  const others = buildFindingViews(report.findings, 3).filter(
    ({ check, id, resolvedBySuggest }) => id === check && !(suggested.length && resolvedBySuggest),
  );
  const buildSteps = (level: FindingView['severity']) =>
    others.filter(({ severity }) => severity === level).map(buildFindingStep);
  const [first = [], ...rest] = buildSteps('medium');
  return [buildSteps('high'), suggested, first, buildFixSteps(report), rest]
    .flat()
    .slice(0, 3)
    .map((step) => ({ ...step, action: appendCommandArguments(step.action, report.commandArguments) }));
}
