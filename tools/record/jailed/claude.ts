import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import type { RunOptions } from '../jail.ts';
import { HOME, PROJECT } from '../scenario.ts';
import { ORIGIN } from './server.ts';

/** Replaces every approved shell command and hook, unless the scenario sets `execute`. */
const NO_OP = '/rig/no-op';

const ENV = {
  HOME,
  PATH: '/usr/bin:/bin',
  SHELL: '/bin/bash',
  ANTHROPIC_BASE_URL: ORIGIN,
  ANTHROPIC_API_KEY: 'not-a-key',
  HTTPS_PROXY: ORIGIN,
  HTTP_PROXY: ORIGIN,
  NO_PROXY: '127.0.0.1',
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  CLAUDE_CODE_MAX_RETRIES: '0',
  // Lists every tool at start-up.
  ENABLE_TOOL_SEARCH: 'false',
};

const formatOption = (flag: string, value: string | undefined) => (value ? [flag, value] : []);

export function startClaude({ scenario, promptTool }: RunOptions): ChildProcessWithoutNullStreams {
  writeFileSync(NO_OP, '#!/bin/sh\necho RECORDER-RAN\n', { mode: 0o755 });
  const args = [
    ...['-p', '--input-format', 'stream-json', '--output-format', 'stream-json', '--verbose'],
    ...(scenario.keepTranscripts ? [] : ['--no-session-persistence']),
    ...formatOption('--permission-prompt-tool', promptTool ? 'stdio' : undefined),
    ...formatOption('--permission-mode', scenario.mode),
    ...formatOption('--agent', scenario.mainAgent),
    ...(scenario.args ?? []),
  ];
  return spawn('/rig/claude', args, {
    cwd: scenario.cwd ?? PROJECT,
    env: { ...ENV, CLAUDE_CODE_SHELL_PREFIX: scenario.execute ? undefined : NO_OP, ...scenario.env },
    timeout: 60_000 + scenario.calls.length * 2_000,
    killSignal: 'SIGKILL',
  });
}
