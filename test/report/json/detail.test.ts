import { describe, expect, it } from 'vitest';
import { auditProject } from '../../../src/api/audit.ts';
import { startupCommandCheck } from '../../../src/checks/startup-command.ts';
import { untrustedTriggerCheck } from '../../../src/checks/untrusted-trigger.ts';
import { collectAlerts } from '../../../src/report/ci/alerts.ts';
import { renderMarkdown } from '../../../src/report/markdown/render.ts';
import { renderTerminal } from '../../../src/report/terminal/render.ts';
import { createAgentFiles, createSettingsFiles, createTestHost } from '../../support/project.ts';
import { PERMISSIVE_FILES } from '../report-fixtures.ts';

const TOOLS = ['Bash', 'Read', 'Edit', 'Write', 'WebFetch', 'Agent'];

/** More distinct tool sets than the table of modes has rows. */
const DISTINCT_AGENT_FILES = Object.assign(
  {},
  ...TOOLS.flatMap((first, index) =>
    TOOLS.slice(index).map((second) => createAgentFiles(`${first}-${second}`, `tools: ${first}, ${second}`)),
  ),
);

const PROJECTS = [
  ['a permissive project', PERMISSIVE_FILES],
  ['many tool sets', { ...PERMISSIVE_FILES, ...DISTINCT_AGENT_FILES }],
  [
    'personal rules against optional hazards',
    {
      ...createSettingsFiles({ allow: ['Bash(npm:*)', 'Bash(ls', 'bash(pwd)', 'Bash(curl:*)'] }),
      '~/.claude/settings.json': { permissions: { deny: ['Bash(git:*)', 'Bash(terraform:*)', 'Bash(kubectl:*)'] } },
    },
  ],
  ['a start-up command', startupCommandCheck.meta.example.bad],
  ['a workflow', untrustedTriggerCheck.meta.example.bad],
];

const OPTIONS = [{}, { failOn: 'never' }, { untrusted: true }, { mode: 'plan' }];

const audit = (files, options, detail) => auditProject({ host: createTestHost(files), ...options }, detail).report;

const renderCompactFormats = (report) => [
  renderTerminal(report, { color: false, columns: 80, verbose: false }),
  renderMarkdown(report),
];

describe('a partial report', () => {
  it.each(PROJECTS)('renders as the full report does, for %s', (_name, files) => {
    for (const options of OPTIONS) {
      const full = audit(files, options, 'full');
      expect(renderCompactFormats(audit(files, options, 'overview'))).toEqual(renderCompactFormats(full));
      expect(collectAlerts(audit(files, options, 'findings'))).toEqual(collectAlerts(full));
    }
  });

  it('omits the suggestion, the rules, the optional hazards and the surfaces that the table has no row for', () => {
    const report = audit({ ...PERMISSIVE_FILES, ...DISTINCT_AGENT_FILES }, {}, 'overview');
    expect(report).toMatchObject({ suggestion: { deny: [], ask: [] }, rules: [] });
    expect(report.hazards.filter(({ required }) => required === 'off')).toEqual([]);
    expect(report.surfaces.filter((surface) => surface.default)).toHaveLength(10);
  });
});
