import { describe, expect, it } from 'vitest';
import { runAuditAll } from '../../src/api/audit.ts';
import { renderJson } from '../../src/report/json/render.ts';
import { renderMarkdown } from '../../src/report/markdown/render.ts';
import { renderTerminal } from '../../src/report/terminal/render.ts';
import { getSuggestedRules } from '../report/report-fixtures.ts';
import { runCli } from '../support/cli.ts';
import { createTestHost } from '../support/project.ts';

const { deny, ask } = getSuggestedRules();
const FILES = {
  'guarded/.claude/settings.json': { permissions: { deny, ask } },
  'leaky/.claude/settings.json': { permissions: { deny: deny.slice(1), ask } },
  'personal/.claude/settings.local.json': { permissions: { deny: [...deny, 'Bash(terraform:*)'], ask } },
  'open/.claude/settings.json': { permissions: { allow: ['Bash(git:*)', 'Write(src/**)', 'Bash(echo é\u202e)'] } },
  'open/.claude/agents/critic.md': '---\nname: critic\ndescription: Read-only reviewer\ntools: Read, Bash\n---\n',
};
const DIRS = ['guarded', 'leaky', 'missing', 'personal', 'open'];

describe('the audit of several directories', () => {
  it.each([
    ['terminal', (portfolio) => renderTerminal(portfolio, { color: false, columns: 80, verbose: false })],
    ['markdown', renderMarkdown],
    ['json', (portfolio) => renderJson(portfolio, 0)],
  ])('prints the %s of the full reports', async (format, render) => {
    const { stdout } = await runCli(createTestHost(FILES), [...DIRS, '--format', format]);
    expect(stdout).toBe(render(runAuditAll(DIRS, { host: createTestHost(FILES) })));
  });
});
