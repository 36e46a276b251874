import { formatStartupName } from '../../messages/startup.ts';
import { formatCount, formatInlineCode, formatList } from '../../util/text.ts';
import type { Report } from '../json/report-types.ts';
import { selectTrustFindings } from '../json/startup.ts';
import type { StartupCommandReport } from '../json/startup-types.ts';
import { formatLocation } from '../text.ts';
import { formatEachAsInlineCode, truncateList } from './labels.ts';

const MAX_COMMAND_LENGTH = 120;

/** `text` must be redacted already, because a truncated credential would no longer match. */
export function formatShortCommand(text: string, maxLength = MAX_COMMAND_LENGTH): string {
  const line = text.trim().replace(/\s+/g, ' ');
  return formatInlineCode(line.length > maxLength ? `${line.slice(0, maxLength)}…` : line);
}

export function describeStartupCommand(entry: StartupCommandReport): string {
  const { command, hookType = 'command', when, inRepository, runsUntrusted, scripts } = entry;
  const trustText =
    inRepository && entry.source !== 'plugin' ? (runsUntrusted ? ', even if untrusted' : ', once trusted') : '';
  const otherScripts = formatEachAsInlineCode(scripts.filter((script) => !command.includes(script)));
  const scriptText = otherScripts.length > 0 ? `, which runs ${formatList(otherScripts, { maxCount: 2 })}` : '';
  const typeText = hookType === 'command' ? '' : `${hookType} `;
  return `${formatStartupName(entry)}, ${when}${trustText}: ${typeText}${formatShortCommand(command)}${scriptText}`;
}

/** Sorts the repository's commands first, and among them those that need no trust and run at start-up. */
export function sortStartupCommands(commands: readonly StartupCommandReport[]): StartupCommandReport[] {
  const getRank = ({ inRepository, runsUntrusted, kind, name }: StartupCommandReport) =>
    4 * Number(inRepository) +
    2 * Number(runsUntrusted) +
    (kind === 'skill' ? -3 : Number(kind !== 'hook' || name === 'SessionStart'));
  return commands.toSorted((a, b) => getRank(b) - getRank(a));
}

function describeTrustAnswer({ safeToOpen, startupCommands, rules }: Report): string {
  const commands = startupCommands.filter(({ inRepository }) => inRepository);
  const untrustedCount = commands.filter(({ runsUntrusted }) => runsUntrusted).length;
  const countText = `It runs ${formatCount(commands.length, 'command')} with no prompt${untrustedCount ? `, ${untrustedCount === commands.length ? 'all' : `${untrustedCount} of them`} under \`claude -p\` even if you never trust it` : ' once you trust it'}.`;
  const ruleCount = rules.filter(({ list, source }) => list === 'allow' && source === 'project').length;
  return [
    safeToOpen === 'no' && 'No.',
    safeToOpen === 'review' && 'Only after a review.',
    safeToOpen === 'yes' && 'Yes: its Claude Code configuration runs nothing with no prompt.',
    commands.length > 0 && countText,
    ruleCount > 0 &&
      `Trusting it adds ${formatCount(ruleCount, 'allow rule')}: audit it without \`--untrusted\` before you do.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Builds the answer to "is it safe to open this repository?". It is absent for a trusted directory. */
export function buildTrustView(report: Report) {
  if (!report.safeToOpen) return undefined;
  const reasons = selectTrustFindings(report.findings)
    .flatMap(({ items }) => items)
    .map(({ note, subject, location }) => `${note} See ${formatShortCommand(subject)} (${formatLocation(location)}).`);
  const commands = sortStartupCommands(report.startupCommands)
    .filter(({ inRepository }) => inRepository && report.safeToOpen !== 'no')
    .map((entry) => `${describeStartupCommand(entry)} (${formatLocation(entry.location)})`);
  return { answer: describeTrustAnswer(report), ...truncateList([...reasons, ...commands], 4) };
}
