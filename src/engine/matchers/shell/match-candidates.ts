import data from '../../../../rules/shell/restrictions.json' with { type: 'json' };
import { quoteWord } from '../../../syntax/shell/command.ts';
import type { SimpleCommand } from '../../../syntax/shell/script.ts';
import { unique } from '../../../util/collections.ts';
import type { Subcommand } from './subcommand.ts';
import { getProgramName, getWordValues, isSafeAssignment, type Words } from './wrappers.ts';

/** The normalized forms of one command. A pattern matches the command if it matches any of them. */
export type MatchCandidates = readonly string[];

/** Joins `words` as written, but with the program unquoted and known variables expanded. */
const joinWords = (words: Words): string =>
  words
    .map((word, index) => (index === 0 ? word.value : /\$[\w(]|\n/.test(word.text) ? quoteWord(word) : word.text))
    .join(' ');

/** Returns the command that `xargs` runs, with a placeholder for its extra arguments so that no exact rule matches. */
function getXargsCandidates([name, ...rest]: Words): string[] {
  const program = rest[0]?.value ?? '-';
  return name?.value === 'xargs' && !program.startsWith('-') && !data.hiddenByXargs.includes(program)
    ? [`${joinWords(rest)} …`]
    : [];
}

/** Returns the forms that allow rules match: the command, and its `inner` command without safe assignments. */
export function getAllowCandidates({ rebuiltText, assignments, words }: SimpleCommand, inner: Words): string[] {
  const name = words[0];
  if (!name) return [rebuiltText];
  const unsafeIndex = assignments.findIndex((assignment) => !isSafeAssignment(assignment));
  if (unsafeIndex >= 0) return unique([rebuiltText, [...assignments.slice(unsafeIndex), joinWords(words)].join(' ')]);
  const isUnwrapped = assignments.length === 0 && inner === words;
  const innerText = isUnwrapped ? rebuiltText.replace(name.text, () => name.value) : joinWords(inner);
  return unique([rebuiltText, innerText, ...getXargsCandidates(inner)]);
}

/** An unquoted expansion may be empty, so Claude Code also tries the command without it. */
function removeExpansions(words: Words): Words[] {
  if (!words.some((word) => word.isUnresolved)) return [];
  const substitutionIndex = words.findIndex(({ text }) => /^[$<>]\(/.test(text));
  const withoutVariables = words.filter(({ text }, index) => index === 0 || !/^\$(?:\w+|\{\w+\})$/.test(text));
  return substitutionIndex < 0 ? [withoutVariables] : [withoutVariables, words.slice(0, substitutionIndex)];
}

/** Returns the forms that deny and ask rules match: also without quotes, assignments, wrappers or the program's directory. */
export function getDenyCandidates({ rebuiltText, words }: SimpleCommand, layers: readonly Words[]): string[] {
  if (words.length === 0) return [];
  const candidates = new Set([rebuiltText]);
  for (const layer of [...layers, ...layers.flatMap(removeExpansions)]) {
    const [name] = layer;
    if (!name) continue;
    const program = getProgramName(name).replace(/\.exe$/, '');
    for (const text of [joinWords(layer), getWordValues(layer).join(' ')]) {
      candidates.add(text).add(program + text.slice(name.value.length));
    }
  }
  return [...candidates];
}

/** For a `text` that starts with `subcommand`, also returns it with each allow candidate in place of that start. */
export function getPrefixedCandidates(subcommand: Subcommand | undefined, text: string): string[] {
  if (!subcommand || !text.startsWith(subcommand.text)) return [text];
  return unique([
    text,
    ...subcommand.allowCandidates.map((candidate) => candidate + text.slice(subcommand.text.length)),
  ]);
}
