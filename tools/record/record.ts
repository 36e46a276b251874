import type { Jail, RunResult } from './jail.ts';
import type { RecordedCall, Recording, Scenario } from './scenario.ts';

/** Records `jobs` scenarios at a time, and yields them in order. */
export async function* recordAll(jail: Jail, scenarios: readonly Scenario[], jobs: number): AsyncGenerator<Recording> {
  const running: Promise<Recording>[] = [];
  for (const scenario of scenarios) {
    const recording = recordScenario(jail, scenario);
    // A rejection is rethrown when its scenario is yielded.
    recording.catch(() => {});
    running.push(recording);
    if (running.length >= jobs) yield await (running.shift() as Promise<Recording>);
  }
  for (const recording of running) yield await recording;
}

/**
 * Only a run with a prompt tool distinguishes ask from deny, but it also blocks some shell forms (`~`, `$`, comments) that run
 * without one. So blocked shell calls are retried without it, and the more permissive verdict is kept.
 */
async function recordScenario(jail: Jail, scenario: Scenario): Promise<Recording> {
  const { calls, observed } = await runToEnd(jail, scenario, scenario.promptTool ?? true);
  // A retry would run the calls on another file system, and in another transcript.
  if (scenario.execute || scenario.keepTranscripts || scenario.promptTool === false)
    return { ...scenario, calls, observed };
  const blockedCalls = calls.filter(({ input, verdict }) => input.command && (verdict === 'ask' || verdict === 'deny'));
  const retried =
    blockedCalls.length > 0 ? (await runToEnd(jail, { ...scenario, calls: blockedCalls }, false)).calls : [];
  const pickMorePermissive = (call: RecordedCall) => {
    const retry = retried[blockedCalls.indexOf(call)];
    return retry?.verdict === 'allow' || retry?.verdict === 'classifier' ? retry : call;
  };
  return { ...scenario, calls: calls.map(pickMorePermissive), observed };
}

/** Claude Code ends a turn after ten calls that needed the classifier, so the remaining calls run in a new process. */
async function runToEnd(jail: Jail, scenario: Scenario, promptTool: boolean): Promise<RunResult> {
  const result = await jail(scenario, promptTool);
  const unrecordedIndex = result.calls.findIndex(({ verdict }) => verdict === 'unrecorded');
  if (unrecordedIndex <= 0) return result;
  const rest = await runToEnd(jail, { ...scenario, calls: scenario.calls.slice(unrecordedIndex) }, promptTool);
  return { ...result, calls: [...result.calls.slice(0, unrecordedIndex), ...rest.calls] };
}
