import { describe, expect, it } from 'vitest';
import { runExplain } from '../../../src/api/explain.ts';
import { formatLocation } from '../../../src/report/text.ts';
import { createAgentFiles, createSettingsFiles, createTestHost } from '../../support/project.ts';
import { createTestAudit, isChromiumSkipped, useChromium } from './browser.ts';

const FILES = {
  ...createSettingsFiles(
    {
      allow: ['Bash(git:*)', 'WebFetch(domain:example.com)', 'Edit(/src/**)', "Bash(PGPASSWORD='Zq9mK4wp7Xq' psql:*)"],
      ask: ['Bash(git push *)'],
      deny: ['Read(.env)', 'Read(//home/dev/.ssh/**)', 'Bash(git push --force *)', 'Agent(blocked)'],
      additionalDirectories: ['../library'],
    },
    { sandbox: { enabled: true, autoAllowBashIfSandboxed: false } },
  ),
  '~/.claude/settings.json': { permissions: { deny: ['Edit(/notes/**)'] } },
  '.claude/skills/release/SKILL.md': '---\ndescription: Releases\nallowed-tools: Bash(npm publish *)\n---\n',
  ...createAgentFiles('reader', 'tools: Read, Grep'),
  ...createAgentFiles('editor', 'permissionMode: acceptEdits'),
  ...createAgentFiles('lead', 'tools: Read, Agent'),
  ...createAgentFiles('blocked'),
};

/** Selects every cell in turn, and returns its verdicts and deciding line for each agent of its row. */
const readAnswers = (page) =>
  page.locator('#call-result').evaluate((result) => {
    const modes = [...result.querySelectorAll('thead th')].slice(1).map((heading) => heading.textContent);
    const entries = [...result.querySelectorAll('tbody tr')].flatMap((row) =>
      [...row.querySelectorAll('button')].flatMap((button, index) => {
        button.click();
        const line = result.querySelector('.direct pre small');
        const answer = {
          verdict: button.dataset.verdict,
          mostPermissiveVerdict: button.className,
          locationText: line?.textContent ?? null,
          hasSkillGrant: button.textContent.includes('†'),
        };
        return row.cells[0].textContent.split(/, | and /).map((agent) => [`${agent} ${modes[index]}`, answer]);
      }),
    );
    return Object.fromEntries(entries);
  });

const getExpectedAnswers = (call) =>
  Object.fromEntries(
    runExplain(call, { host: createTestHost(FILES) }).answers.flatMap(({ agents, modes, verdict, ...answer }) => {
      const expected = {
        verdict,
        mostPermissiveVerdict: answer.delegated?.verdict ?? verdict,
        locationText: answer.rule ? formatLocation(answer.rule.location) : null,
        hasSkillGrant: answer.skills !== undefined,
      };
      return agents.flatMap((agent) => modes.map((mode) => [`${agent} ${mode}`, expected]));
    }),
  );

describe.skipIf(isChromiumSkipped)('the call tester', () => {
  const openPage = useChromium();
  const listLimitCodes = (page) =>
    page.locator('[data-limit]').evaluateAll((limits) => limits.map(({ dataset }) => dataset.limit));

  it('agrees with explain on the verdict and the deciding line of each agent in each mode', async () => {
    const page = await openPage(createTestAudit(FILES));
    const calls = [
      ['git status && git push --force origin'],
      ['git push origin'],
      ['git status\nrm -rf ~'],
      ['npm publish --tag next'],
      ['cat ~/.ssh/id_rsa'],
      ['Agent(blocked)'],
      ['mcp__github__create_issue'],
      ['Edit(~/.claude/notes/a.md)'],
      ['Write(../library/index.ts)'],
      ['.env', 'Read(.env)'],
      ['~/.ssh/config', 'Read(~/.ssh/config)'],
      ['./deploy.sh'],
      ['cat /home/dev/app/.env /home/dev/notes.txt'],
      ['/home/dev/.ssh/config', 'Read(/home/dev/.ssh/config)'],
      ['https://example.com/a?b=1&c=2', 'WebFetch(https://example.com/a?b=1&c=2)'],
      ['src/my file.ts', 'Edit(src/my file.ts)', 'Edit'],
    ];
    for (const [text, call = text, tool = ''] of calls) {
      await page.locator('#call-tool').selectOption(tool);
      await page.locator('#call').fill(text);
      expect(await readAnswers(page), text).toEqual(getExpectedAnswers(call));
    }
  });

  it('embeds no credential or home path, and says where that could change an answer', async () => {
    const page = await openPage(createTestAudit(FILES));
    expect(await page.locator('#policy').textContent()).not.toMatch(/zq9|7xq|home\/dev/i);
    const expectedCodes = {
      'git status': [],
      "PGPASSWORD='guess' psql -l": ['masked-rule'],
      'Read(/home/dev/.ssh/id_rsa)': ['assumed-directory', 'symlink'],
      'cat ../../dev/app/.env': ['renamed-directory', 'symlink'],
      'cd link && ls': ['symlink'],
      'Read(~/.ssh/id_rsa)': ['symlink'],
    };
    for (const [text, codes] of Object.entries(expectedCodes)) {
      await page.locator('#call').fill(text);
      expect(await listLimitCodes(page), text).toEqual(codes);
    }
  });

  it('shows the sandbox outcome of an example, and no verdict for a malformed call', async () => {
    const page = await openPage(createTestAudit(FILES));
    await page.getByRole('button', { name: 'git push --force' }).click();
    expect(await page.locator('[data-sandbox]').count()).toBe(0);
    await page.locator('#call').fill('cat .env.local');
    expect(await page.locator('[data-sandbox]').count()).toBe(1);
    await page.locator('#call').fill('Raed(.env)');
    expect(await page.locator('#call-result > *').evaluateAll((all) => all.map(({ role }) => role))).toEqual(['alert']);
    expect(page.url()).not.toContain('env');
  });
});
