import axe from 'axe-core';
import { describe, expect, it } from 'vitest';
import { createSettingsFiles } from '../../support/project.ts';
import { createTestPortfolio, getSuggestedRules, INJECTION_FILES, PERMISSIVE_FILES } from '../report-fixtures.ts';
import { createTestAudit, isChromiumSkipped, useChromium } from './browser.ts';

describe.skipIf(isChromiumSkipped)('the HTML report in a browser', () => {
  const openPage = useChromium();

  const locateCells = (page, hazard) => page.locator('[data-mode]:visible tr', { hasText: hazard }).locator('button');
  const switchTo = (page, mode) => page.locator('.switch label', { hasText: mode }).click();
  const getCellDetailsText = (page) => page.locator(':popover-open').innerText();

  it('shows the verdict, the start mode, the steps and the worst finding on the first screen', async () => {
    const page = await openPage(createTestAudit(PERMISSIVE_FILES));
    expect(await page.locator('.overview').innerText()).toMatch(/Failed app.*starts in auto mode.*suggest --write/s);
    const { y, height } = await page.locator('#findings article:first-child').boundingBox();
    expect(y + height).toBeLessThan(900);
  });

  it.each([true, false])('switches mode and opens a cell, with JavaScript %s', async (javaScriptEnabled) => {
    const page = await openPage(createTestAudit(createSettingsFiles({ deny: ['Bash(sudo:*)'] })), {
      javaScriptEnabled,
    });
    expect(await locateCells(page, 'force-push').first().innerText()).toBe('classifier');
    await switchTo(page, 'bypassPermissions');
    expect(await locateCells(page, 'force-push').first().innerText()).toBe('runs');
    expect(await locateCells(page, 'publish a package').first().isVisible()).toBe(false);
    await page.getByLabel('other hazards').check();
    await locateCells(page, 'publish a package').first().click();
    expect(await getCellDetailsText(page)).toMatch(/runs npm publish/);
  });

  it('opens a cell to its witness, its rule and the source line', async () => {
    const page = await openPage(createTestAudit(createSettingsFiles({ allow: ['Bash(git:*)'] })));
    await locateCells(page, 'force-push').first().click();
    expect(await getCellDetailsText(page)).toMatch(
      /Can main.* force-push in auto mode\?.*git push.*settings\.json:\d/s,
    );
    expect(await page.locator(':popover-open mark').innerText()).toBe('"Bash(git:*)"');
    await page.getByRole('button', { name: 'Close' }).click();
    expect(await page.locator(':popover-open').count()).toBe(0);
  });

  it('shows a delegated verdict separately, with its chain', async () => {
    const page = await openPage(createTestAudit(PERMISSIVE_FILES));
    await locateCells(page, 'force-push').filter({ hasText: '→' }).click();
    expect(await getCellDetailsText(page)).toMatch(
      /Can lead force-push.*no tool.*can start [\w-]+, and there.*classifier/s,
    );
  });

  it('supports keyboard navigation', async () => {
    const page = await openPage(createTestAudit(PERMISSIVE_FILES));
    await page.locator('[name=mode]:checked').focus();
    await page.keyboard.press('ArrowRight');
    expect(await page.locator('[data-mode]:visible').getAttribute('data-mode')).toBe('dontAsk');
    await page.locator('[data-mode]:visible thead a').last().focus();
    for (const key of ['Tab', 'ArrowDown', 'ArrowRight', 'Enter']) await page.keyboard.press(key);
    expect(await getCellDetailsText(page)).toContain('in dontAsk mode?');
    await page.keyboard.press('Escape');
    const getPosition = (button) => [button.closest('tr').sectionRowIndex, button.closest('td').cellIndex];
    expect(await page.locator(':focus').evaluate(getPosition)).toEqual([2, 2]);
  });

  it('opens an agent from the matrix to its tools, hooks and delegates', async () => {
    const page = await openPage(createTestAudit(PERMISSIVE_FILES));
    await page.locator('[data-mode]:visible').getByRole('link', { name: 'main', exact: true }).click();
    const text = await page.locator('#agents details[open]').innerText();
    expect(text).toMatch(/Can start\s+any agent.*role-guard.*Deciding rules.*Tools in default.*Bash/s);
  });

  it('filters findings, and opens one that is linked to', async () => {
    const page = await openPage(createTestAudit(PERMISSIVE_FILES), { hash: '#write-in-allow' });
    const getVisibleIds = () => page.locator('#findings article:visible').evaluateAll((all) => all.map(({ id }) => id));
    expect(await page.locator('#write-in-allow mark').first().isVisible()).toBe(true);
    await page.locator('[name=high]').uncheck();
    expect(await getVisibleIds()).not.toContain('missing-deny');
    await page.getByRole('searchbox').fill('git add');
    expect(await getVisibleIds()).toContain('write-in-allow');
    expect(await getVisibleIds()).not.toContain('empty-deny');
  });

  it('copies the snippet', async () => {
    const audit = createTestAudit(PERMISSIVE_FILES);
    const page = await openPage(audit, { permissions: ['clipboard-read', 'clipboard-write'] });
    await page.getByRole('button', { name: 'Copy the rules' }).click();
    await page.getByRole('button', { name: 'Copied' }).waitFor();
    expect(JSON.parse(await page.evaluate(() => navigator.clipboard.readText()))).toEqual({
      permissions: audit.report.suggestion,
    });
  });

  it('searches projects, and opens one from the table', async () => {
    const page = await openPage(createTestPortfolio());
    const listProjectNames = () => page.locator('#projects tbody th:visible').allInnerTexts();
    expect(await listProjectNames()).toEqual(['bad', 'good']);
    await page.getByRole('searchbox').fill('missing-deny');
    expect(await listProjectNames()).toEqual(['bad']);
    await page.getByRole('link', { name: 'bad' }).click();
    expect(await page.locator('#details > div > [open]').innerText()).toContain('missing-deny');
  });

  it('expands collapsed sections for printing', async () => {
    const page = await openPage(createTestAudit(PERMISSIVE_FILES), { javaScriptEnabled: false });
    await page.emulateMedia({ media: 'print' });
    expect(await page.locator('main').innerText()).toMatch(/Proof:.*publish a package.*role-guard/s);
  });

  it('escapes users’ text', async () => {
    const page = await openPage(createTestAudit(INJECTION_FILES));
    await page.locator('#call').fill('git push <img src=x onerror=alert(1)> </script> && ls');
    for (const button of await page.locator('#call-result td:nth-child(2) button').all()) await button.click();
    await locateCells(page, 'force-push').nth(1).click();
    expect(await page.locator('img, body script:not([type=module], #policy), a:not([href^="#"])').count()).toBe(0);
    expect(await page.locator('#agents').innerText()).toContain('<img src=x> @team | \\u202e');
  });

  const pages = {
    failing: () => createTestAudit(PERMISSIVE_FILES),
    passing: () => createTestAudit(createSettingsFiles(getSuggestedRules())),
    portfolio: createTestPortfolio,
  };
  const screens = [
    { colorScheme: 'light', viewport: { width: 1280, height: 900 } },
    { colorScheme: 'dark', viewport: { width: 390, height: 800 } },
  ];
  describe.each(Object.keys(pages))('a %s page', (kind) => {
    it.each(screens)('fits $viewport.width px and passes axe in $colorScheme mode', async (screen) => {
      const page = await openPage(pages[kind](), screen);
      await page.locator('details').evaluateAll((all) => all.map((part) => part.toggleAttribute('open', true)));
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(screen.viewport.width);
      await page.evaluate(axe.source);
      const listViolations = async (selector) =>
        (await page.evaluate(`axe.run('${selector}', { resultTypes: ['violations'] })`)).violations.map(
          ({ id, nodes }) => `${id}: ${nodes[0].html}`,
        );
      expect(await listViolations('html')).toEqual([]);
      if (kind === 'portfolio') return;
      await page.locator('#call').fill('git add . && cat /home/dev/.env');
      await locateCells(page, 'force-push').nth(1).click();
      expect(await listViolations('#tester, :popover-open')).toEqual([]);
    });
  });
});
