import { describe, expect, it } from 'vitest';
import { runAuditAll } from '../../../src/api/audit.ts';
import { createAgentFiles, createSettingsFiles, createTestHost } from '../../support/project.ts';
import { getSuggestedRules, PERMISSIVE_FILES } from '../report-fixtures.ts';
import { createTestAudit, isChromiumSkipped, useChromium } from './browser.ts';
import { expectPrintedMatrix, WIDE_MATRIX_FILES } from './wide-report.ts';

const PHONE = { viewport: { width: 390, height: 800 } };

const createPortfolio = (dirs, files = {}) =>
  runAuditAll(dirs, {
    host: createTestHost({ ...Object.fromEntries(dirs.map((dir) => [`${dir}/.claude/settings.json`, {}])), ...files }),
  });

async function openCell(page, agent, rowTitle) {
  const table = page.locator('[data-mode]:visible');
  const column = await table.locator(`th:has([href="#agent/${agent}"])`).evaluate(({ cellIndex }) => cellIndex);
  await page.keyboard.press('Escape');
  await table
    .locator('tr', { hasText: rowTitle })
    .first()
    .locator('button')
    .nth(column - 1)
    .click();
  return page.locator(':popover-open');
}

const isOnScreen = (element) => {
  const { top } = element.getBoundingClientRect();
  return element.checkVisibility() && top >= 0 && top < innerHeight - 40;
};
const expectOnScreen = (page, id) =>
  expect.poll(() => page.locator(`[id="${id}"]`).evaluate(isOnScreen), { timeout: 10_000 }).toBe(true);

const listVisibleFindings = (page) =>
  page.locator('#findings article:visible').evaluateAll((all) => all.map(({ id }) => id));

const listHighlights = (page) =>
  page.evaluate(() =>
    [...CSS.highlights.get('search')].flatMap((range) =>
      range.startContainer.parentElement.checkVisibility() ? String(range) : [],
    ),
  );

describe.skipIf(isChromiumSkipped)('the HTML report', () => {
  const openPage = useChromium();

  it('cites the frontmatter line that gives or removes a cell’s tool or sets its mode, and links to findings', async () => {
    const page = await openPage(
      createTestAudit({
        ...createSettingsFiles({ defaultMode: 'default' }),
        ...createAgentFiles('critic', 'tools:\n  - Read\n  - Bash(git diff *)', 'Read-only reviewer'),
        ...createAgentFiles('editor', 'disallowedTools: Bash\npermissionMode: acceptEdits'),
      }),
    );
    const listLines = async (agent, row) => (await openCell(page, agent, row)).locator('[data-field]').allInnerTexts();
    const toolsLine = '.claude/agents/critic.md:4\ntools: Read, Bash(git diff *)';
    const modeLine = '.claude/agents/editor.md:5\npermissionMode: acceptEdits';
    expect(await listLines('editor', 'edit files')).toEqual([modeLine]);
    expect(await listLines('main', 'edit files')).toEqual([modeLine]);
    expect(await listLines('editor', 'run a command')).toContain('.claude/agents/editor.md:4\ndisallowedTools: Bash');
    expect(await listLines('critic', 'fetch a web page')).toEqual([toolsLine]);
    expect(await listLines('critic', 'force-push')).toEqual([toolsLine]);
    await page.locator(':popover-open [href="#agent-pattern-ignored"]').click();
    await expectOnScreen(page, 'agent-pattern-ignored');
    expect(await page.locator(':popover-open').count()).toBe(0);
  });

  it('keeps a linked finding on screen after Back and a reload', async () => {
    const page = await openPage(createTestAudit(PERMISSIVE_FILES));
    const ids = (await listVisibleFindings(page)).slice(0, 4);
    for (const id of ids) await page.locator(`#${id} h3 a`).click();
    await page.reload();
    await expectOnScreen(page, ids[3]);
    await page.goBack();
    await expectOnScreen(page, ids[2]);
  });

  it('opens a shared link to the same agent and mode after an agent is added', async () => {
    const page = await openPage(createTestAudit(PERMISSIVE_FILES));
    await page.locator('.switch label', { hasText: 'dontAsk' }).click();
    await page.locator('[data-mode]:visible').getByRole('link', { name: '調査係' }).click();
    const { search, hash } = new URL(page.url());
    const audit = createTestAudit({ ...PERMISSIVE_FILES, ...createAgentFiles('added', 'tools: WebFetch') });
    const laterPage = await openPage(audit, { hash: search + hash });
    await expectOnScreen(laterPage, 'agent/調査係');
    expect(await laterPage.locator('[data-mode]:visible').getAttribute('data-mode')).toBe('dontAsk');
  });

  it('opens a shared link to the same project after a project is added', async () => {
    const page = await openPage(createPortfolio(['web app#1', 'zoo']));
    await page.getByRole('link', { name: 'web app#1' }).click();
    const laterPage = await openPage(createPortfolio(['api', 'web app#1', 'zoo']), { hash: new URL(page.url()).hash });
    expect(await laterPage.locator('#details [data-entry][open] > summary b').allInnerTexts()).toEqual(['web app#1']);
  });

  it('finds, opens and highlights an agent, a rule and the text of a folded proof', async () => {
    const page = await openPage(
      createTestAudit({
        ...PERMISSIVE_FILES,
        '.claude/settings.local.json': { permissions: { allow: ['Bash(ls -la)'] } },
      }),
    );
    for (const [query, expected] of [
      ['調査係.md', '調査係.md'],
      ['allow bash(LS -la)', 'allow Bash(ls -la)'],
      ['"Bash(git add:*)"', '"Bash(git add:*)"'],
    ]) {
      await page.getByRole('searchbox').fill(query);
      expect(await listHighlights(page)).toContain(expected);
    }
    await page.getByRole('searchbox').fill('');
    expect(await page.locator('details[open], section:not(:visible)').count()).toBe(0);
  });

  it('shows the target of a link that the filters exclude, and keeps the filters after leaving', async () => {
    const page = await openPage(createTestAudit(PERMISSIVE_FILES));
    await page.locator('[name=high]').uncheck();
    await page.getByRole('searchbox').fill('"Bash(git add:*)"');
    expect(await listVisibleFindings(page)).toEqual(['write-in-allow']);
    for (const link of await page.locator('.steps a').all()) {
      await link.click();
      await expectOnScreen(page, (await link.getAttribute('href')).slice(1));
    }
    await page.locator('nav [href="#findings"]').click();
    await page.goto('about:blank');
    await page.goBack();
    expect(await page.getByRole('searchbox').inputValue()).toBe('"Bash(git add:*)"');
    expect(await page.locator('[name=high]').isChecked()).toBe(false);
    expect(await listVisibleFindings(page)).toEqual(['write-in-allow']);
  });

  it('leaves room for the hazard columns beside long project paths at 390 px', async () => {
    const page = await openPage(createPortfolio(['services/'.repeat(8) + 'a'.repeat(60), 'b']), PHONE);
    const cell = page.locator('#projects tbody .open').first();
    await cell.click({ trial: true });
    const heading = await page.locator('#projects tbody th').first().boundingBox();
    expect(heading.width).toBeLessThan(160);
    expect((await cell.boundingBox()).x).toBeGreaterThanOrEqual(heading.x + heading.width);
  });

  it('shows long agent names in full', async () => {
    const prefix = 'database_migration_safety_reviewer_for_the_';
    const page = await openPage(
      createTestAudit({
        ...createAgentFiles(`${prefix}eu`, 'tools: Read'),
        ...createAgentFiles(`${prefix}us`, 'tools: Bash'),
      }),
      PHONE,
    );
    const links = page.locator('[data-mode]:visible thead a', { hasText: prefix });
    expect(await links.evaluateAll((all) => all.map((link) => link.scrollWidth <= link.clientWidth))).toEqual([
      true,
      true,
    ]);
  });

  it('prints a matrix of 17 columns on A4 with every agent and repeated headings', async () => {
    const page = await openPage(createTestAudit(WIDE_MATRIX_FILES));
    expect(await page.locator('[data-mode]:visible thead th').count()).toBe(18);
    expectPrintedMatrix(await page.pdf({ format: 'A4' }));
    expect(await page.locator('[data-mode]:visible table').count()).toBe(1);
  });

  it('counts a hazard that only personal rules block as unguarded in both totals', async () => {
    const files = { '~/.claude/settings.json': { permissions: getSuggestedRules() } };
    const page = await openPage(createPortfolio(['a', 'b'], files));
    const text = await page.locator('#details summary').first().innerText();
    expect(text).toMatch(/\b0 of 6\b/);
    expect(await page.locator('meter').evaluateAll((all) => all.map(({ value }) => value))).toEqual(Array(6).fill(0));
  });

  it('shows the trust answer, the sandbox, the start-up commands, the CI runs and what was not examined', async () => {
    const audit = createTestAudit(
      {
        ...createSettingsFiles(getSuggestedRules(), {
          sandbox: { enabled: true, allowUnsandboxedCommands: false },
          hooks: { SessionStart: [{ hooks: [{ type: 'command', command: 'npm install' }] }] },
          enabledPlugins: { 'lint@company': true },
        }),
        '.github/workflows/triage.yml':
          'on: issues\njobs:\n  label:\n    steps:\n      - uses: anthropics/claude-code-action@v1\n        with:\n          prompt: Label it\n',
      },
      { untrusted: true },
    );
    const page = await openPage(audit, PHONE);
    expect(await page.locator(`#safe-to-open.${audit.report.safeToOpen}`).isVisible()).toBe(true);
    expect(await page.locator('#guards .contained').count()).toBeGreaterThan(0);
    expect(await page.locator('#startup').innerText()).toContain('npm install');
    expect(await page.locator('#invocations').innerText()).toMatch(/triage\.yml#label.*issues/s);
    expect(await page.locator('#not-examined li').count()).toBe(audit.report.notExamined.length);
    expect(audit.report.notExamined).not.toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.viewport.width);
  });
});
