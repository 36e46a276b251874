import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import claudeFlags from '../../rules/flags.json' with { type: 'json' };
import { CHECKOUT } from '../support/checkout.ts';
import { runCli } from '../support/cli.ts';
import { createTestHost } from '../support/project.ts';

const MANUAL_PAGES = readdirSync(join(CHECKOUT, 'docs')).flatMap((name) =>
  name.endsWith('.md') ? `docs/${name}` : [],
);
const PAGES = ['README.md', 'CONTRIBUTING.md', 'CHANGELOG.md', 'tools/record/README.md', ...MANUAL_PAGES];
const FLAG = /(?<![\w-])(?:--[a-z][\w-]*|-[a-z]\b)/gi;

const readPage = (page) => readFileSync(join(CHECKOUT, page), 'utf8').replaceAll('\r\n', '\n');
const readProse = (page) => readPage(page).replace(/^```.*?^```/gms, '');
const listMatches = (text, pattern) => [...text.matchAll(pattern)].map((match) => match.at(-1));

/** Returns the anchors that GitHub gives the headings of `page`. */
const listAnchors = (page) =>
  listMatches(readProse(page), /^#+ (.*)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

const listLinks = (page) =>
  listMatches(readProse(page).replace(/`[^`\n]*`/g, ''), /\]\((?!https?:)([^)\s]+)\)/g).map((link) => {
    const [path, anchor] = link.split('#');
    return { link, anchor, target: path ? join(dirname(page), path) : page };
  });

const readHelp = async (...command) => (await runCli(createTestHost(), [...command, '--help'])).stdout;
const listHelpFlags = (help) => listMatches(help, /^ {2}(-\S+(?: --\S+)?)/gm).flatMap((syntax) => syntax.match(FLAG));
const rootHelp = await readHelp();
const flagsByCommand = new Map([['', listHelpFlags(rootHelp)]]);
for (const command of listMatches(rootHelp, /^ {2}(\w+) \[options\]/gm))
  flagsByCommand.set(command, listHelpFlags(await readHelp(command)));
const allFlags = [...new Set([...flagsByCommand.values()].flat())];

it.each(PAGES)('every relative link and anchor in %s resolves', (page) => {
  const isBroken = ({ target, anchor }) =>
    !existsSync(join(CHECKOUT, target)) || (anchor && !listAnchors(target).includes(anchor));
  expect(listLinks(page).filter(isBroken)).toEqual([]);
});

it('README.md links to every page of the manual', () => {
  const targets = listLinks('README.md').map(({ target }) => target);
  expect(MANUAL_PAGES.filter((page) => !targets.includes(join(page)))).toEqual([]);
});

it.each(PAGES)('every perm-audit command line in %s uses only flags of its command', (page) => {
  const commandLines = listMatches(readPage(page), /(?:^|`|^\$ |\| )perm-audit ([^`#|>\n]*)/gm);
  const unknownFlags = commandLines.flatMap((line) => {
    const flags = flagsByCommand.get(line.split(' ')[0]) ?? flagsByCommand.get('');
    return listMatches(line.replace(/"[^"]*"|'[^']*'/g, ''), FLAG).filter((flag) => !flags.includes(flag));
  });
  expect(unknownFlags).toEqual([]);
});

it.each(PAGES)('every flag in a table of flags in %s is a flag of perm-audit or of claude', (page) => {
  const knownFlags = [...allFlags, ...listMatches(JSON.stringify(claudeFlags), FLAG)];
  const tables = listMatches(readProse(page), /^\| flag +\|.*\n(?:\|.*\n)+/gim).join('');
  const flags = listMatches(tables, /^\| (`-[^|]*)/gm).flatMap((cell) => cell.match(FLAG));
  expect(flags.filter((flag) => !knownFlags.includes(flag))).toEqual([]);
});

it('docs/commands.md names every command and flag', () => {
  const page = readPage('docs/commands.md');
  const documentedFlags = listMatches(page, FLAG);
  expect(flagsByCommand.size).toBeGreaterThan(1);
  expect([...flagsByCommand.keys()].filter((command) => !page.includes(`perm-audit ${command}`))).toEqual([]);
  expect(allFlags.filter((flag) => flag.startsWith('--') && !documentedFlags.includes(flag))).toEqual([]);
});
