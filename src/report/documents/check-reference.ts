import { posix } from 'node:path';
import { groupBy } from '../../util/collections.ts';
import { formatInlineCode } from '../../util/text.ts';
import type { CheckPage, HazardPage, Reference } from '../json/reference-types.ts';
import { capitalize } from '../text.ts';
import { buildSection, type DocumentBlock } from './render.ts';

const LANGUAGES_BY_EXTENSION = new Map([
  ['.json', 'json'],
  ['.md', 'markdown'],
]);

const REQUIREMENT_MESSAGES: Record<HazardPage['required'], string> = {
  deny: 'The gate requires a deny rule for it.',
  ask: 'The gate requires an ask or a deny rule for it.',
  off: 'The gate requires no rule for it, unless `require` in `.perm-audit.json` names it.',
};

const buildFileBlocks = (files: Record<string, string>): DocumentBlock[] =>
  Object.entries(files).flatMap(([path, text]) => [
    { text: formatInlineCode(path) },
    { lines: text.trimEnd().split('\n'), language: LANGUAGES_BY_EXTENSION.get(posix.extname(path)) ?? 'text' },
  ]);

function buildCheckBlocks({ id, title, threat, remedy, example }: CheckPage): DocumentBlock[] {
  const changed = Object.entries(example.good).filter(([path, text]) => example.bad[path] !== text);
  const removed = Object.keys(example.bad).filter((path) => !(path in example.good));
  return [
    { title: id },
    { text: `${title}. ${threat}` },
    { heading: 'Example' },
    ...buildFileBlocks(example.bad),
    { heading: 'Fix' },
    { text: remedy },
    ...buildFileBlocks(Object.fromEntries(changed)),
    ...removed.map((path) => ({ text: `Delete ${formatInlineCode(path)}.` })),
  ];
}

const buildCallListBlocks = (heading: string, calls: readonly string[]): DocumentBlock[] =>
  buildSection(
    heading,
    calls.map((call) => ({ text: formatInlineCode(call) })),
  );

function buildHazardBlocks({ id, title, severity, required, threat, rules, ...calls }: HazardPage): DocumentBlock[] {
  const lists = Object.entries(rules).filter(([, texts]) => texts.length > 0);
  const snippet = JSON.stringify({ permissions: Object.fromEntries(lists) }, null, 2);
  return [
    { title: id },
    { text: `An agent could ${title}. ${threat} Its severity is ${severity}. ${REQUIREMENT_MESSAGES[required]}` },
    ...buildCallListBlocks('Calls to block', calls.spellings),
    ...(lists.length > 0
      ? [{ heading: 'Rules that stop them' }, { lines: snippet.split('\n'), language: 'json' }]
      : []),
    ...buildCallListBlocks('Calls that those rules do not block', calls.neighbours),
    ...buildCallListBlocks('What no rule can stop', calls.escapes),
  ];
}

export const buildReferencePageDocument = (page: CheckPage | HazardPage): DocumentBlock[] =>
  page.kind === 'check' ? buildCheckBlocks(page) : buildHazardBlocks(page);

export function buildReferenceIndexDocument({ checks, hazards }: Reference): DocumentBlock[] {
  const toListEntry = ({ id, title, required }: HazardPage) => ({
    label: id,
    text: capitalize(title) + (required === 'off' ? '' : ` (required: ${required})`),
  });
  return [
    { title: 'Checks' },
    { entries: checks.map(({ id, title }) => ({ label: id, text: title })) },
    { title: 'Hazards' },
    ...[...groupBy(hazards, ({ group }) => group)].flatMap(([heading, members]) => [
      { heading },
      { entries: members.map(toListEntry) },
    ]),
    { text: '`perm-audit checks ID` explains one.' },
  ];
}
