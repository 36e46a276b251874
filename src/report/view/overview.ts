import { MODES } from '../../engine/modes.ts';
import { ACTOR_PHRASES, formatToken, RISK_PHRASES } from '../../messages/invocations.ts';
import { unique } from '../../util/collections.ts';
import { formatCount, formatInlineCode, formatList } from '../../util/text.ts';
import type { InvocationReport } from '../json/invocation-types.ts';
import type { Report } from '../json/report-types.ts';
import { formatEachAsInlineCode, formatFootnote, truncateList } from './labels.ts';
import { formatShortCommand, sortStartupCommands } from './startup.ts';
import { listResultNotes } from './summary.ts';

const MAX_COMMAND_LENGTH = 32;

const MAX_INVOCATIONS = 5;

/** Whether `--agent` or `--mode` restricts `report`, which then shows its details. */
export const isNarrowedReport = ({ modes, agents }: Record<'modes' | 'agents', readonly unknown[]>): boolean =>
  modes.length < MODES.length || agents.length === 1;

function describeStartupCommands({ startupCommands }: Report): string | undefined {
  if (startupCommands.length === 0) return undefined;
  const commands = unique(
    sortStartupCommands(startupCommands).map(({ command }) => formatShortCommand(command, MAX_COMMAND_LENGTH)),
  );
  return `${formatCount(startupCommands.length, 'command')} without a prompt: ${formatList(commands, { maxCount: 3 })}.`;
}

function describeInvocation(invocation: InvocationReport): string {
  const { id, mode, triggers, startedBy, token, risks, complete } = invocation;
  const riskText = formatList(risks.map((risk) => RISK_PHRASES[risk]));
  const clauses = [
    `${mode} mode`,
    triggers.length > 0 && `on ${formatList(triggers.map(formatInlineCode), { maxCount: 2, joiner: 'or' })}`,
    `${ACTOR_PHRASES[startedBy]} can start it`,
    token && formatToken(token),
    riskText && `can ${riskText}`,
    !complete && 'examined in part',
  ];
  return `${formatInlineCode(id)}: ${clauses.filter(Boolean).join('; ')}.`;
}

/** Describes the run that `--invocation` selects, or else the runs with the most risks. */
function listInvocationFacts({ invocations, invocation }: Report): string[] {
  if (invocation) return [`This report is about the run ${formatInlineCode(invocation)}.`];
  const sorted = invocations.toSorted((a, b) => b.risks.length - a.risks.length);
  const { visible, omittedCount } = truncateList(sorted, MAX_INVOCATIONS);
  return [
    ...visible.map(describeInvocation),
    ...(omittedCount > 0 ? [`and ${omittedCount} more: see \`--verbose\`.`] : []),
  ];
}

/** Returns what could change the result and was not evaluated. A pass always has such a sentence. */
function describeLimits({ notExamined, hooks, unknownPrograms, passed }: Report) {
  const [first, ...others] = notExamined;
  const hookCount = hooks.filter(({ tools }) => tools.length > 0).length;
  const parts = [
    first &&
      `${formatInlineCode(first.file)} (${first.reason})${others.length > 0 ? ` and ${others.length} more` : ''}`,
    hookCount > 0 && `what ${formatCount(hookCount, 'hook blocks or approves', 'hooks block or approve')}`,
    unknownPrograms.length > 0 &&
      `what the allowed ${formatList(formatEachAsInlineCode(unknownPrograms), { maxCount: 3 })} can do`,
    passed && 'approvals given during a session',
  ].filter(Boolean);
  return parts.length > 0 ? `Not examined: ${parts.join('; ')}.` : undefined;
}

/** Lists the labelled sentences that follow the start mode in a project's report. */
export function listOverviewFacts(report: Report): { label: string; text: string }[] {
  const facts = [
    // The answer to "Safe to open?" lists the commands.
    { label: 'Runs', text: report.safeToOpen ? undefined : describeStartupCommands(report) },
    ...listInvocationFacts(report).map((text) => ({ label: 'CI', text })),
    ...listResultNotes(report).map((text) => ({ label: 'Note', text })),
    { label: 'Note', text: describeLimits(report) },
  ];
  return facts.flatMap(({ label, text }) => (text ? { label, text } : []));
}

/** A pass keeps the limits of the model, since it is a claim that rests on them. */
export function formatReportFootnote({ claudeCodeVersion, passed }: Report, isDetailed: boolean): string {
  const model = passed || isDetailed ? formatFootnote(claudeCodeVersion) : `Models Claude Code ${claudeCodeVersion}.`;
  return isDetailed ? model : `${model} More: \`--verbose\`, \`--agent NAME\`, \`--mode MODE\`.`;
}
