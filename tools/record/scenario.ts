import { readFileSync } from 'node:fs';
import type { Verdict } from '../../src/engine/verdict.ts';
import type { Call } from '../../src/syntax/call.ts';

/** The directories of every scenario. The project is a git repository. */
export const HOME = '/home/dev';
export const PROJECT = `${HOME}/app`;

/** A file system, and the calls to make on it. Other keys, such as a title, are kept as they are. */
export interface Scenario {
  id: string;
  /** Text or a JSON value, by absolute path. Managed settings are in `/etc/claude-code`. */
  files?: Record<string, unknown>;
  /** A symlink's target, by absolute path. */
  links?: Record<string, string>;
  /** The project by default. */
  cwd?: string;
  /** True by default. */
  trusted?: boolean;
  env?: Record<string, string>;
  /** More flags for Claude Code. */
  args?: string[];
  /** `--permission-mode`. Without it the settings decide. */
  mode?: string;
  /** The subagent that makes the calls. Without it the main conversation does. */
  agent?: string;
  /** `--agent`. */
  mainAgent?: string;
  /** Hooks, helpers and approved commands run, inside the jail. */
  execute?: boolean;
  /** The paths in `files` that are executable. */
  executables?: string[];
  /** Paths to test for existence after the session. */
  probes?: string[];
  /** False runs plain `claude -p`, where a prompt is a refusal. A PermissionRequest hook requires it. */
  promptTool?: boolean;
  /** Stores the session's transcripts in `observed.transcripts`. */
  keepTranscripts?: boolean;
  /** Made in order. */
  calls: ScenarioCall[];
}

export interface ScenarioCall extends Call {
  /** A prompt for this call is approved. */
  approve?: boolean;
}

export interface RecordedCall extends ScenarioCall {
  /** `invalid`: the tool rejected the input before any permission check. `unrecorded`: the call was never made. */
  verdict: Verdict | 'invalid' | 'unrecorded';
  /** Claude Code's message. It changes too often to be stored. */
  reason?: string;
  /** The start of the tool result, if the scenario sets `execute`. */
  output?: string;
}

/** Empty when Claude Code refuses to start. */
export interface Observed {
  version?: string;
  startMode?: string;
  agents?: string[];
  /** The tools of the main conversation. */
  tools?: string[];
  agentTools?: string[];
  /** The tools of the agent that an `Agent` call with the prompt `RUN-NESTED` starts. */
  nestedTools?: string[];
  /** Why the scenario's agent did not launch. */
  agentError?: string;
  /** The `probes` that exist. */
  existing?: string[];
  /** An API request reached the mock server's `/redirected` path. */
  redirected?: boolean;
  /** The text of each transcript, by path. */
  transcripts?: Record<string, string>;
  /** Claude Code's output other than events. Not stored. */
  warnings?: string[];
}

/** A scenario with its observed results. It is valid input too. */
export interface Recording extends Scenario {
  calls: RecordedCall[];
  observed: Observed;
}

/** Reads one scenario or recording from each line, from stdin for `-`. */
export function readScenarios<Line extends Scenario>(path: string): Line[] {
  const lines = readFileSync(path === '-' ? 0 : path, 'utf8').split('\n');
  return lines.flatMap((line, index) => {
    try {
      return line.trim() ? [{ calls: [], ...JSON.parse(line) }] : [];
    } catch (error) {
      throw new Error(`${path}:${index + 1}: ${(error as Error).message}`);
    }
  });
}

/** Serializes a recording as one line of JSON. */
export function serializeRecording(recording: Recording): string {
  const { version, startMode, agents, warnings: _, ...rest } = recording.observed;
  return JSON.stringify({
    ...recording,
    calls: recording.calls.map(({ reason: _, ...call }) => call),
    observed: { version, startMode, agents, ...rest },
  });
}
