import type { Call } from '../../src/syntax/call.ts';
import type { RecordedCall, Recording } from './scenario.ts';

const LISTS = ['agents', 'tools', 'agentTools', 'nestedTools', 'existing'] as const;

const formatCallLabel = ({ tool, input }: Call) =>
  `${tool} ${JSON.stringify(input.command ?? input.file_path ?? input.url ?? input)}`;

/** Formats the verdicts, with Claude Code's own reasons. */
export function formatSummary({ id, observed, calls }: Recording): string[] {
  const notes = [observed.agentError ?? [], observed.warnings ?? []].flat();
  return [
    `# ${id} (starts in ${observed.startMode ?? 'no mode'})`,
    ...(observed.agentTools ? [`  agentTools: ${observed.agentTools.join(' ')}`] : []),
    ...(observed.existing ? [`  existing: ${observed.existing.join(' ')}`] : []),
    ...notes.map((note) => `  ! ${note}`),
    ...calls.map((call) =>
      `  ${call.verdict.padEnd(11)} ${formatCallLabel(call)}  ${call.output === undefined ? (call.reason ?? '') : JSON.stringify(call.output)}`.trimEnd(),
    ),
  ];
}

/** An executed command prints `EXPOSED` if it reached its target. The rest of its output is not stable. */
const formatOutcome = (call: RecordedCall | undefined) =>
  call?.output?.includes('EXPOSED') ? `${call.verdict}, exposed` : call?.verdict;

/** Returns the behavioral differences between two recordings of one scenario, ignoring version and message text. */
export function diffRecordings(before: Recording, after: Recording): string[] {
  const getLaunchStatus = ({ observed }: Recording) => (observed.agentError ? 'fails' : 'works');
  return [
    ...diffValues('start mode', before.observed.startMode, after.observed.startMode),
    ...diffValues('launch', getLaunchStatus(before), getLaunchStatus(after)),
    ...diffValues('redirected', before.observed.redirected?.toString(), after.observed.redirected?.toString()),
    ...LISTS.flatMap((name) => diffLists(name, before.observed[name], after.observed[name])),
    ...after.calls.flatMap((call, index) =>
      diffValues(formatCallLabel(call), formatOutcome(before.calls[index]), formatOutcome(call)),
    ),
  ];
}

const diffValues = (label: string, before = 'none', after = 'none') =>
  before === after ? [] : [`${label}: ${before} → ${after}`];

function diffLists(label: string, before: readonly string[] = [], after: readonly string[] = []): string[] {
  const added = after.filter((name) => !before.includes(name)).map((name) => `+${name}`);
  const removed = before.filter((name) => !after.includes(name)).map((name) => `-${name}`);
  return added.length + removed.length > 0 ? [`${label}: ${[...added, ...removed].join(' ')}`] : [];
}
