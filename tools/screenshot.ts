// Regenerates docs/report.png from the bundled example. It needs a build and Chromium.
import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import { launchChromium } from './browsers.ts';

const OUTPUT_FILE = 'docs/report.png';
const WIDTH = 1280;
const MARGIN = 8;

const args = [resolve('dist/perm-audit.cjs'), '--home', '../home', '--managed', '../managed', '--format', 'html'];
// The exit status is 1, because the example fails the gate.
const { stdout, stderr } = spawnSync(process.execPath, args, {
  cwd: 'examples/allow-only/project',
  encoding: 'utf8',
  maxBuffer: Infinity,
});
if (!stdout) throw new Error(`perm-audit printed no report: ${stderr}`);

const browser = await launchChromium();
try {
  const page = await browser.newPage({ viewport: { width: WIDTH, height: 800 } });
  await page.setContent(stdout);
  // The page's own filters leave room for the call tester and the matrix.
  for (const severity of ['medium', 'low']) await page.locator(`[name="${severity}"]`).uncheck();
  await page.locator('#call').fill('git commit -am wip');
  await page.locator('#call').blur();
  await page.locator('.top').scrollIntoViewIfNeeded();
  const { y = 0, height = 0 } = (await page.locator('#matrix .scroll:visible').boundingBox()) ?? {};
  await page.screenshot({
    path: OUTPUT_FILE,
    fullPage: true,
    clip: { x: 0, y: 0, width: WIDTH, height: y + height + MARGIN },
  });
} finally {
  await browser.close();
}
