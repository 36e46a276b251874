import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Metafile } from 'esbuild';

export const NOTICES_FILE = 'THIRD-PARTY-NOTICES.txt';

const PACKAGE_DIRECTORY = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const LICENSE_FILE = /^(?:licen[cs]e|copying|notice)\b/i;

function readLicenses(directory: string): string[] {
  const names = readdirSync(directory).filter((name) => LICENSE_FILE.test(name));
  return names.sort().map((name) => readFileSync(join(directory, name), 'utf8').trim());
}

function renderNotice(directory: string): string {
  const { name, version, license } = JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8'));
  const licenses = readLicenses(directory);
  if (licenses.length === 0) throw new Error(`cannot bundle ${name}: ${directory} has no license file`);
  return [`${name}@${version} (${license})`, ...licenses].join('\n\n');
}

/** Returns the license text of every package that esbuild read for these bundles, and of the third-party data in `rules/`. */
export function renderNotices(metafiles: readonly Metafile[], heading: string): string {
  const inputs = metafiles.flatMap(({ inputs }) => Object.keys(inputs));
  const directories = new Set(inputs.flatMap((input) => input.match(PACKAGE_DIRECTORY)?.[0] ?? []));
  const dataLicenses = inputs.some((input) => input.startsWith('rules/')) ? readLicenses('rules') : [];
  const notices = [...[...directories].sort().map(renderNotice), ...dataLicenses];
  if (notices.length === 0) return '';
  return `${[heading, ...notices].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}
