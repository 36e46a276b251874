import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { auditProject } from '../../../src/api/audit.ts';
import { renderHtml } from '../../../src/report/html/render.ts';
import { findChromium, launchChromium } from '../../../tools/browsers.ts';
import { createTestHost } from '../../support/project.ts';

export const isChromiumSkipped = !findChromium() && !process.env.CI;

export const createTestAudit = (files, options = {}) => auditProject({ host: createTestHost(files), ...options });

/** Returns a function that writes the page of an audit to the suite's temporary file, and returns its URL. */
export function useReportFile() {
  let directory = '';
  beforeAll(() => {
    directory = mkdtempSync(join(tmpdir(), 'perm-audit-page-'));
  });
  afterAll(() => rmSync(directory, { recursive: true }));
  return (audit) => {
    writeFileSync(join(directory, 'report.html'), renderHtml(audit));
    return pathToFileURL(join(directory, 'report.html')).href;
  };
}

/**
 * Launches one Chromium for the suite, and returns a function that opens the page of an audit. `hash` is appended to
 * its URL. The test fails on any error, dialog, blocked resource or further request.
 */
export function useChromium() {
  const writeReport = useReportFile();
  let browser: Awaited<ReturnType<typeof launchChromium>>;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());

  return async (audit, { hash = '', ...options } = {}) => {
    const url = writeReport(audit);
    const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, ...options });
    const page = await context.newPage();
    const errors = [];
    page.on('pageerror', (error) => errors.push(error.message));
    page.on('dialog', (dialog) => errors.push(dialog.message()));
    page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
    page.on('request', (request) => request.url().startsWith(url) || errors.push(request.url()));
    onTestFinished(async () => {
      await context.close();
      expect(errors).toEqual([]);
    });
    await page.goto(url + hash);
    return page;
  };
}
