import { describe, expect, it } from 'vitest';
import { listLiveHooks } from '../../src/analysis/agents/hooks.ts';
import { findHookFaults } from '../../src/analysis/hooks/faults.ts';
import { deadHookCheck } from '../../src/checks/dead-hook.ts';
import { hookApprovesAllCheck } from '../../src/checks/hook-approves-all.ts';
import { loadWorkspace } from '../../src/resolve/load.ts';
import { compareRecording, createRecordingHost, readRecordings } from '../conformance/replay.ts';
import { runCheck } from '../support/checks.ts';

const recordings = readRecordings(new URL('../fixtures/hook-recordings.jsonl', import.meta.url)).map((recording) => ({
  ...recording,
  name: recording.id.replace('hooks/', ''),
}));

function loadRecording(recording) {
  const host = createRecordingHost(recording);
  const stat = (path) => host.stat(path) && { ...host.stat(path), isExecutable: recording.executables.includes(path) };
  return loadWorkspace({ ...host, stat });
}
const listFaultCodes = (recording) => findHookFaults(loadRecording(recording)).map(({ code }) => code);

const isApproval = ({ name }) => /^(?:approve|permission-request)\//.test(name);
const guards = recordings.filter((recording) => !isApproval(recording));

/** Each recording in which a call gets past a guard, or in which a broken hook blocks every call. */
const EXPECTED_FAULTS = {
  'exit-1': 'wrong-status',
  'script-missing': 'missing-script',
  'script-missing-via-bash': 'missing-script',
  'script-missing-via-node': 'missing-script',
  'script-missing-via-python': 'blocks-everything',
  'script-missing-via-sh': 'blocks-everything',
  'on-failure/missing': 'blocks-everything',
  'script-not-executable': 'not-executable',
  'script-crlf': 'crlf-shebang',
  'crlf-env': 'crlf-shebang',
  'single-quoted-variable': 'missing-script',
  'single-quoted-braces': 'missing-script',
  'or-true': 'discarded-status',
  'pipe-masks': 'discarded-status',
  'semicolon-masks': 'discarded-status',
  'relative-path-after-cd': 'relative-path',
  'matcher/lower': 'wrong-case',
  'matcher/pattern': 'rule-syntax',
  'matcher/pattern-prefix': 'rule-syntax',
  'matcher/pattern-star': 'no-such-tool',
  'matcher/pattern-or-name': 'rule-syntax',
  'matcher/partial': 'no-such-tool',
  'matcher/expression': 'no-such-tool',
  'matcher/mcp-server': 'server-only',
  'matcher/comma': 'edit-without-write',
  'matcher/spaced-pipe': 'edit-without-write',
  'matcher/edit-misses-write-and-shell': 'edit-without-write',
  'if/expression': 'dead-condition',
  'if/other-tool': 'dead-condition',
  'if/alternatives': 'dead-condition',
  'input/TOOL_INPUT': 'empty-input',
  'input/CLAUDE_TOOL_INPUT': 'empty-input',
  'input/CLAUDE_FILE_PATH': 'empty-input',
  'input/CLAUDE_BASH_COMMAND': 'empty-input',
  'input/1': 'empty-input',
  async: 'async',
  'async-rewake': 'async',
  timeout: 'timeout',
  'post-tool-use': 'late-event',
  'json/top-level-deny': 'malformed-output',
  'json/decision-deny': 'malformed-output',
  'json/no-event-name': 'malformed-output',
  'json/value-block': 'malformed-output',
  'json/block-true': 'malformed-output',
  'json/text-before': 'malformed-output',
  'json/wrong-event': 'malformed-output',
  'json/deny-stderr': 'stderr-output',
};

describe('recorded guards', () => {
  it.each(guards)('reports the faults of $name', (recording) => {
    expect(listFaultCodes(recording)).toEqual([EXPECTED_FAULTS[recording.name] ?? []].flat());
  });

  it.each(guards.filter(({ calls }) => calls.some(({ verdict }) => verdict === 'deny' || verdict === 'ask')))(
    'keeps the blocking hook of $name live',
    (recording) => {
      expect(listLiveHooks(loadRecording(recording))).toHaveLength(1);
    },
  );
});

describe('recorded approvals', () => {
  // A hook that blocks never counts as a guard, so the verdict is the one without it.
  const isBlockedByHook = ({ name }) => name === 'approve/with-blocking-hook' || name === 'permission-request/deny';

  it.each(recordings.filter((each) => isApproval(each) && !isBlockedByHook(each)))('agrees on $name', (recording) => {
    // Without a prompt tool, Claude Code refuses a call that needs a prompt.
    const getVerdict = (verdict) => (verdict === 'ask' && recording.promptTool === false ? 'deny' : verdict);
    const disagreements = [...compareRecording(recording)].filter(
      ({ recorded, actual }) => recorded !== getVerdict(actual),
    );
    expect(disagreements).toEqual([]);
  });
});

describe('public bug reports', () => {
  const reports = readRecordings(new URL('../fixtures/hook-reports.jsonl', import.meta.url));

  it.each([
    ['reports/54', deadHookCheck, 'rule-syntax'],
    ['reports/55', deadHookCheck, 'wrong-status'],
    ['reports/57', hookApprovesAllCheck, 'pre-tool-use'],
  ])('names the cause of %s', (id, check, messageId) => {
    const { files } = reports.find((report) => report.id === id);
    expect(runCheck(check, files)).toMatchObject([{ messageId }]);
  });
});
