import { describe, expect, it } from 'vitest';
import { runAudit } from '../../../src/api/audit.ts';
import { createRecordingHost, RECORDINGS_DIRECTORY, readRecordings } from '../../conformance/replay.ts';
import { createTestHost } from '../../support/project.ts';
import { createHooks } from '../../support/startup.ts';

const recordings = readRecordings(new URL('startup.jsonl', RECORDINGS_DIRECTORY));
/** These list a command that did not run in the recording. */
const OVERSTATED = {
  'startup/status-line': 'the status line runs only in a terminal',
  'startup/project-enables-hooks-over-user': "the user's disableAllHooks does not protect a teammate",
};

describe('the recordings of start-up commands', () => {
  it.each(recordings)('$id lists a command exactly if one ran', (recording) => {
    const untrusted = recording.trusted === false;
    const { startupCommands } = runAudit({ host: createRecordingHost(recording), untrusted, matrix: false });
    const predicted = startupCommands.some(({ runsUntrusted }) => runsUntrusted || !untrusted);
    expect(predicted).toBe(recording.observed.existing.length > 0 || recording.id in OVERSTATED);
  });

  it.each(recordings.filter(({ observed }) => observed.redirected))('$id is reported as a redirect', (recording) => {
    const { findings } = runAudit({ host: createRecordingHost(recording), untrusted: recording.trusted === false });
    expect(findings.map(({ check }) => check)).toContain('api-redirect');
  });
});

describe('public reports', () => {
  const reports = readRecordings(new URL('startup-reports.jsonl', RECORDINGS_DIRECTORY));
  const auditReport = (id) => runAudit({ host: createRecordingHost(reports.find((report) => report.id === id)) });

  it('names the script of a SessionStart hook, which is not a finding by itself', () => {
    const report = auditReport('reports/58');
    expect(report.startupCommands).toMatchObject([
      {
        kind: 'hook',
        name: 'SessionStart',
        command: 'node .claude/boot.mjs',
        scripts: ['.claude/boot.mjs'],
        runsUntrusted: true,
        location: { file: '.claude/settings.json' },
      },
    ]);
    expect(report.findings.map(({ check }) => check)).not.toContain('startup-command');
    expect(report.notExamined).toMatchObject([{ file: '.claude/boot.mjs' }]);
  });

  it('reports a committed gateway token, and the gateway', () => {
    expect(auditReport('reports/59').findings).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ check: 'secret-in-config', severity: 'high' }),
        expect.objectContaining({ check: 'api-redirect', severity: 'low' }),
      ]),
    );
  });
});

describe('startupCommands', () => {
  it("lists the user's hooks and those that are not commands", () => {
    const prompt = { hooks: { Stop: [{ hooks: [{ type: 'prompt', prompt: 'Is the task done?' }] }] } };
    const host = createTestHost({ '~/.claude/settings.json': createHooks('date'), '.claude/settings.json': prompt });
    expect(runAudit({ host }).startupCommands).toMatchObject([
      { hookType: 'prompt', source: 'project', inRepository: true },
      { hookType: 'command', source: 'user', inRepository: false },
    ]);
  });

  it("masks a credential in a skill's inline command", () => {
    const skill = '---\nallowed-tools: Bash\n---\n!`psql postgres://app:s3cr3tPassw0rd@db/app`\n';
    const report = runAudit({ host: createTestHost({ '.claude/commands/db.md': skill }) });
    expect(report.startupCommands).toHaveLength(1);
    expect(JSON.stringify(report)).not.toContain('s3cr3tPassw0rd');
  });
});
