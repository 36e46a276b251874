import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { findFirefox } from '../../../tools/browsers.ts';
import { createSettingsFiles } from '../../support/project.ts';
import { createTestAudit, useReportFile } from './browser.ts';
import { expectPrintedMatrix, WIDE_MATRIX_FILES } from './wide-report.ts';

// Playwright needs its own build of Firefox. Puppeteer drives a stock one, over WebDriver BiDi.
describe.skipIf(!findFirefox() && !process.env.CI)('the HTML report in Firefox', () => {
  const writeReport = useReportFile();
  const errors = [];
  let browser: import('puppeteer-core').Browser;
  let page: import('puppeteer-core').Page;
  const getText = (selector) => page.$eval(selector, (element) => element.textContent);

  beforeAll(async () => {
    const { launch } = await import('puppeteer-core');
    browser = await launch({ browser: 'firefox', executablePath: findFirefox(), timeout: 100_000 });
    page = await browser.newPage();
    page.on('pageerror', (error) => errors.push(error.message));
    await page.setViewport({ width: 1280, height: 900 });
    const audit = createTestAudit({ ...WIDE_MATRIX_FILES, ...createSettingsFiles({ deny: ['Bash(sudo *)'] }) });
    await page.goto(`${writeReport(audit)}?mode=plan`);
  });
  afterEach(() => expect(errors).toEqual([]));
  afterAll(() => browser?.close());

  it('opens a cell’s popover within the viewport, and closes it by button and by Escape', async () => {
    for (const closePopover of [() => page.click(':popover-open .button'), () => page.keyboard.press('Escape')]) {
      await page.click('[data-mode="plan"] td:nth-child(3) button');
      expect(await getText(':popover-open')).toMatch(/agent0x0 force-push in plan mode.*agent0x0\.md:4tools: Read/s);
      expect(await (await page.$(':popover-open')).isIntersectingViewport({ threshold: 0.99 })).toBe(true);
      await closePopover();
      expect(await page.$(':popover-open')).toBeNull();
    }
  });

  it('answers a call with the deciding line', async () => {
    await page.type('#call', 'sudo ls');
    expect(await getText('.answer')).toMatch(/denied.*settings\.json:\d+"Bash\(sudo \*\)"/s);
  });

  it('prints every agent of a wide matrix, and the folded proofs', async () => {
    expectPrintedMatrix(await page.pdf({ format: 'A4' }));
  });

  it('highlights a search, and keeps it and the link target after a reload', async () => {
    await page.type('[type="search"]', 'agent1x6');
    await page.click('.steps a');
    await page.reload();
    expect(await page.evaluate(() => [...CSS.highlights.get('search')].map(String))).toContain('agent1x6');
    expect(await (await page.$(':target')).isIntersectingViewport()).toBe(true);
  });
});
