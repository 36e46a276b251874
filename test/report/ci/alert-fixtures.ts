import { runAuditAll } from '../../../src/api/audit.ts';
import { createAgentFiles, createSettingsFiles, createTestHost, prefixPaths } from '../../support/project.ts';

export const FILES_WITH_FINDINGS = {
  ...createSettingsFiles({ allow: ['Bash(git commit:*)', 'Bash(git add:*)'] }),
  ...createAgentFiles('helper'),
};

export const USER_FILES_WITH_FINDING = { '~/.claude/settings.json': { permissions: { allow: ['Bash(git stash:*)'] } } };

export const IGNORE_COMMITS = {
  '.perm-audit.json': { ignore: [{ check: 'write-in-allow', rule: 'Bash(git commit:*)', reason: 'They stay local.' }] },
};

/** Two projects with the same findings and user settings, and a missing directory. */
export function createAlertPortfolio() {
  const files = {
    ...prefixPaths('a', FILES_WITH_FINDINGS),
    ...prefixPaths('b', FILES_WITH_FINDINGS),
    ...USER_FILES_WITH_FINDING,
  };
  return runAuditAll(['a', './b/', 'gone'], { host: createTestHost(files) });
}

export const getFindingItems = (report) => report.findings.flatMap((finding) => finding.items);

/** Returns `report` with its items replaced by `copies` of one item that has `changes` applied. */
export function replaceItem(report, changes, copies = 1) {
  const [finding] = report.findings;
  const item = { ...finding.items[0], witness: undefined, ...changes };
  const items = Array.from({ length: copies }, (_, index) => ({ ...item, fingerprint: `copy ${index}` }));
  return { ...report, findings: [{ ...finding, items }], files: [{ file: item.location.file }] };
}
