import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Observed } from '../scenario.ts';
import { PROMPTS, type Script } from './script.ts';
import type { Log } from './server.ts';

interface PermissionDecision {
  decision: string;
  reason_type?: string;
}

interface PromptRequest {
  tool_use_id: string;
  input: unknown;
  decision_reason?: string;
  decision_reason_type?: string;
}

/** The events of `--output-format stream-json` that the recorder uses. */
type Event =
  | { type: 'system'; subtype: 'init'; claude_code_version: string; permissionMode: string; agents: string[] }
  | { type: 'system'; subtype: 'task_updated'; patch: { status?: string; error?: string } }
  | { type: 'control_request'; request_id: string; request: PromptRequest }
  | { type: 'user'; tool_result_meta?: { id: string; permission_decision?: PermissionDecision }[] }
  | { type: 'result'; is_error: boolean };

/** The events that Claude Code sent to its host application. The maps are keyed by call id. */
export interface Transcript {
  observed: Observed;
  /** The reason for each prompt. */
  prompts: Map<string, string | undefined>;
  decisions: Map<string, PermissionDecision | undefined>;
}

/** Acts as the host application until the script ends: starts the conversation, and answers permission prompts. */
export async function runSession(
  claude: ChildProcessWithoutNullStreams,
  script: Script,
  log: Log,
): Promise<Transcript> {
  const warnings: string[] = [];
  const transcript: Transcript = { observed: { warnings }, prompts: new Map(), decisions: new Map() };
  const send = (message: object) => claude.stdin.write(`${JSON.stringify(message)}\n`);
  // Some settings make Claude Code exit at start-up, which is a valid result.
  claude.stdin.on('error', () => {});
  createInterface({ input: claude.stderr }).on('line', (line) => line.trim() && warnings.push(line));

  send({ type: 'user', message: { role: 'user', content: PROMPTS.main } });
  for await (const line of createInterface({ input: claude.stdout })) {
    log('claude>', line);
    if (!line.startsWith('{')) {
      warnings.push(line);
      continue;
    }
    const event: Event = JSON.parse(line);
    recordEvent(transcript, event);
    if (event.type === 'control_request') send(createPromptResponse(script, event.request_id, event.request));
    if (transcript.observed.agentError) break;
    if (event.type === 'result' && (event.is_error || !script.awaitsAgent)) break;
  }
  if (script.scenario.keepTranscripts && claude.exitCode === null) {
    // Transcripts are flushed on a normal exit.
    claude.stdin.end();
    claude.stdout.resume();
    await once(claude, 'exit');
  }
  claude.kill('SIGKILL');
  return transcript;
}

function recordEvent({ observed, prompts, decisions }: Transcript, event: Event): void {
  if (event.type === 'control_request') {
    prompts.set(event.request.tool_use_id, event.request.decision_reason ?? event.request.decision_reason_type);
  } else if (event.type === 'user') {
    for (const meta of event.tool_result_meta ?? []) decisions.set(meta.id, meta.permission_decision);
  } else if (event.type === 'system' && event.subtype === 'init') {
    observed.version ??= event.claude_code_version;
    observed.startMode ??= event.permissionMode;
    observed.agents ??= event.agents;
  } else if (event.type === 'system' && event.subtype === 'task_updated' && event.patch.status === 'failed') {
    observed.agentError = event.patch.error ?? 'It failed.';
  }
}

function createPromptResponse(script: Script, request_id: string, { tool_use_id, input }: PromptRequest): object {
  const response = script.isApproved(tool_use_id)
    ? { behavior: 'allow', updatedInput: input }
    : { behavior: 'deny', message: 'RECORDER-REFUSED' };
  return { type: 'control_response', response: { subtype: 'success', request_id, response } };
}
