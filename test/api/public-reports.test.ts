import { describe, expect, it } from 'vitest';
import { runAudit } from '../../src/api/audit.ts';
import { explainCall } from '../../src/api/explain.ts';
import { readScenarios } from '../../tools/record/scenario.ts';
import { runCli } from '../support/cli.ts';
import { createTestHost, PROJECT } from '../support/project.ts';

/** Checks that report any project without rules for the required hazards. They are unrelated to these reports. */
const COVERAGE_CHECKS = ['missing-deny', 'empty-deny', 'auto-mode-reliance'];

/**
 * For each public report: the checks that must report it (`raises`), the checks that must not (`quiet`, or `true` for
 * all), and the data that `explain` must return for its first call (`cause`).
 */
const CAUSES = {
  '01': { raises: ['dead-rule'], cause: { nearestRules: [{ mismatch: { code: 'lint' } }] } },
  '03': { cause: { nearestRules: [{ mismatch: { code: 'lint' } }, { mismatch: { baseDirectory: '.' } }] } },
  '04': {
    raises: ['dead-rule'],
    cause: { nearestRules: [{ mismatch: { intendedRule: { text: 'Edit(./locked.txt)' } } }] },
  },
  '05': { raises: ['dead-rule'], cause: { nearestRules: [{ mismatch: { intendedRule: { text: 'Bash' } } }] } },
  '06': {
    quiet: ['dead-rule', 'shadowed-rule'],
    cause: { decision: { reason: { rule: { list: 'ask', text: 'Bash(npm run db:* --force)' } } } },
  },
  '09': {
    raises: ['leaky-deny', 'write-in-allow'],
    cause: { nearestRules: [{ mismatch: { ruleToken: '--force', callToken: '-f' } }] },
  },
  10: { cause: { decision: { reason: { rule: { list: 'deny', text: 'Bash(git push --force*)' } } } } },
  13: { raises: ['shadowed-rule'], cause: { overriddenRules: [{ cause: 'deny-rule' }] } },
  15: {
    raises: ['dropped-settings'],
    cause: { inactiveRules: [{ cause: { discarded: { reasonCode: 'dropped-file' }, loadError: {} } }] },
  },
  16: {
    quiet: ['dropped-settings', 'dead-rule'],
    cause: { decision: { reason: { rule: { list: 'allow', text: 'Bash(make test)' } } } },
  },
  17: { raises: ['ignored-setting'], cause: { inactiveRules: [{ cause: { code: 'other-directory' } }] } },
  18: { raises: ['ignored-setting'], cause: { inactiveRules: [{ cause: { code: 'other-directory' } }] } },
  19: { raises: ['ignored-setting'], cause: { verdict: 'classifier' } },
  21: { raises: ['agent-pattern-ignored'] },
  22: { raises: ['agent-inherits-all', 'agent-not-read-only'] },
  23: { quiet: true, cause: { decision: { reason: { code: 'not-in-tools' } } } },
  24: { quiet: true, cause: { decision: { reason: { code: 'unmatched' } } } },
  25: { raises: ['shadowed-rule', 'secret-in-rule'] },
  27: { raises: ['auto-mode-reliance', 'missing-deny'], cause: { verdict: 'classifier' } },
  29: { cause: { decision: { reason: { code: 'mode-accepts-edits' } } } },
  30: { cause: { decision: { reason: { code: 'git-after-cd' } } } },
  31: { raises: ['dead-rule'], cause: { decision: { reason: { code: 'protected-path' } } } },
  32: { quiet: true, cause: { decision: { reason: { code: 'outside-read' } } } },
  33: { cause: { nearestRules: [{ mismatch: { code: 'recursive-search' } }] } },
  36: { quiet: ['shadowed-rule', 'dead-rule'], cause: { overriddenRules: [{ cause: 'ask-rule' }] } },
  37: { quiet: ['write-in-allow', 'broad-allow', 'dead-rule'] },
  39: { quiet: true },
  40: { quiet: ['dead-rule', 'shadowed-rule'] },
  42: { quiet: ['dead-rule'], cause: { decision: { reason: { rule: { list: 'deny', text: 'Bash(scp *)' } } } } },
  43: { quiet: true },
  45: { raises: ['shadowed-rule'], cause: { overriddenRules: [{ cause: 'deny-rule' }] } },
  47: { raises: ['shadowed-rule'] },
  48: {
    cause: {
      subcommands: expect.arrayContaining([expect.objectContaining({ command: 'git stash drop', verdict: 'deny' })]),
    },
  },
  49: { raises: ['dead-rule'], cause: { decision: { reason: { rule: { list: 'deny', text: 'Edit(./ops/**)' } } } } },
  63: { raises: ['untrusted-trigger'], quiet: ['invocation-flag'] },
};

describe.each(readScenarios('test/recordings/reports.jsonl'))('$id: $title', (report) => {
  const { id, files, cwd = PROJECT, calls, agent = 'main', mode = report.observed.startMode } = report;
  const host = createTestHost(files, { cwd });

  it('reports the cause in `audit` and in `explain`', async () => {
    const { raises = [], quiet = [], cause = {} } = CAUSES[id.split('/')[1]];
    const { findings, invocations } = runAudit({ host });
    const raised = findings.map(({ check }) => check);
    expect(raised).toEqual(expect.arrayContaining(raises));
    expect(
      raised.filter((check) => (quiet === true ? !COVERAGE_CHECKS.includes(check) : quiet.includes(check))),
    ).toEqual([]);

    const stdin = calls.map((call) => JSON.stringify(call)).join('\n');
    const invocation = invocations.flatMap((run) => ['--invocation', run.id]);
    const args = [
      'explain',
      ...invocation,
      '--calls',
      '-',
      '--agent',
      agent,
      '--mode',
      mode,
      '--expect',
      calls[0].verdict,
    ];
    expect((await runCli(host, args, { stdin })).status).toBe(0);
    const { analysis } = explainCall(calls[0], { host, agent, mode });
    expect({ ...analysis, ...analysis.answers[0] }).toMatchObject(cause);
  });
});
