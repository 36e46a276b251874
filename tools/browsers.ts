import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const findProgram = (names: string[]): string | undefined =>
  (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((directory) => names.map((name) => join(directory, name)))
    .find(existsSync);

// `CHROMIUM` and `FIREFOX` name browsers that are not on the PATH.
export const findChromium = () =>
  process.env.CHROMIUM ?? findProgram(['chromium', 'chromium-browser', 'google-chrome']);
export const findFirefox = () => process.env.FIREFOX ?? findProgram(['firefox-esr', 'firefox']);

export function launchChromium() {
  const executablePath = findChromium();
  if (!executablePath) throw new Error('No browser: install chromium, or set CHROMIUM to its path.');
  return chromium.launch({
    executablePath,
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--no-first-run',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
    ],
  });
}
