import { runAudit, runAuditAll } from '../../src/api/audit.ts';
import { createAgentFiles, createSettingsFiles, createTestHost } from '../support/project.ts';

export const createTestReport = (files, options = {}) => runAudit({ host: createTestHost(files), ...options });

/** Allow rules only, a hook, and agents that are declared read-only but are not. */
export const PERMISSIVE_FILES = {
  '~/.claude/settings.json': {
    permissions: { allow: ['Bash(git add:*)', 'Bash(git commit:*)', 'Bash(python:*)'], defaultMode: 'auto' },
  },
  ...createSettingsFiles(
    {},
    { hooks: { PreToolUse: [{ matcher: 'Bash', hooks: [{ type: 'command', command: 'role-guard' }] }] } },
  ),
  ...createAgentFiles('reader', 'tools: Read, Grep', '只读调查,不修改文件'),
  ...createAgentFiles('調査係', 'tools: Read, Grep'),
  ...createAgentFiles('lead', 'tools: Read, Task', 'Reviews and delegates, never edits'),
  ...createAgentFiles('critic', 'tools: Read, Bash(git diff *)', 'Read-only reviewer'),
};

export const getSuggestedRules = () => createTestReport({}).suggestion;

const MARKUP = '<img src=x onerror=alert(1)> [link](https://evil.example) @team | `tick` **bold** </script>';
const CONTROLS = '\u001b[2J\u202e\u009b\n::error::boom ##[group]';

/** Markup and control codes in every input field that a report quotes. */
export const INJECTION_FILES = {
  ...createSettingsFiles(
    { allow: [`Bash(git push ${MARKUP}${CONTROLS} *)`], deny: [`Write(${MARKUP}${CONTROLS})`] },
    { hooks: { PreToolUse: [{ hooks: [{ type: 'command', command: MARKUP + CONTROLS }] }] } },
  ),
  [`.claude/agents/::error::${CONTROLS}<b>.md`]: 'no frontmatter',
  ...createAgentFiles(
    JSON.stringify('<img src=x> @team | \u202e'),
    'tools: Read, Edit',
    JSON.stringify(`Read-only ${MARKUP}`),
  ),
  '.claude/agents/a.md': `---\nname: ${JSON.stringify(MARKUP + CONTROLS)}\ndescription: ${JSON.stringify(`Read-only ${MARKUP}`)}\ntools: Bash\n---\n`,
};

/** One project that passes, one that fails, and one that is missing. */
export function createTestPortfolio() {
  const host = createTestHost({
    'good/.claude/settings.json': { permissions: getSuggestedRules() },
    'bad/.claude/settings.json': { permissions: { allow: ['Bash(git:*)'] } },
  });
  return runAuditAll(['good', 'missing', 'bad'], { host });
}

export const createManyAgentFiles = (count) =>
  Object.assign(
    {},
    ...Array.from({ length: count }, (_, index) =>
      createAgentFiles(
        `agent-${index}`,
        `tools: Bash(ls *), mcp__s__t${index}\nmcpServers:\n  - s${index % 60}: { command: x }`,
        'Read-only',
      ),
    ),
  );
