import { parse } from 'shell-quote';
import type { Located } from '../../syntax/span.ts';
import { ignoreErrors } from '../../util/error.ts';
import type { ArgumentFault } from './types.ts';
import { createLocator, maskText, unmaskText } from './values.ts';

type Word = Located<string>;

const TOOL_LIST_FLAGS = ['--allowedTools', '--allowed-tools', '--disallowedTools', '--disallowed-tools'];
const ACCUMULATING_FLAGS = [...TOOL_LIST_FLAGS, '--mcp-config', '--add-dir'];
const LIST_FLAGS = ['--tools', '--setting-sources'];
/** The tokenizer takes quadratic time. */
const MAX_LENGTH = 32 * 1024;

export const countOpenParentheses = (text: string): number => text.split('(').length - text.split(')').length;

export interface SplitOptions {
  /** The action puts its own arguments before the first line, so a `#` that starts that line is in mid-line. */
  hasPrefix: boolean;
  /** Before v1.0.149 the action dropped unquoted operators and wildcard patterns. */
  dropsOperators: boolean;
}

/**
 * Splits `claude_args` into words, or returns undefined if it is too long or the tokenizer throws. `shell-quote` is
 * pinned to the action's version, because later ones end a comment at the end of its line.
 */
export function splitActionArguments({ value, span }: Word, { hasPrefix, dropsOperators }: SplitOptions) {
  if (value.length > MAX_LENGTH) return undefined;
  const text = value
    .split('\n')
    .filter((line, index) => (hasPrefix && index === 0) || !line.trimStart().startsWith('#'))
    .join('\n');
  const faults: ArgumentFault[] = [];
  const locateVariable = createLocator(span);
  function expandVariable(name: string): undefined {
    if (name) faults.push({ code: 'empty-variable', value: `$${name}`, span: locateVariable(name) });
  }
  const tokens = ignoreErrors(() =>
    parse(dropsOperators ? text : text.replace(/[()|&;<>]/g, maskText), expandVariable),
  );
  if (!tokens) return undefined;

  // The operators inside an unknown expression stay masked.
  const restoreOperators = (word: string) =>
    word.replace(/\ue024\ue07b\ue07b.*?\ue07d\ue07d|[\ue000-\ue07f]/gs, (part) =>
      part.length > 1 ? part : unmaskText(part),
    );
  const locateWord = createLocator(span);
  const words: Word[] = [];
  for (const token of tokens) {
    const word = typeof token === 'string' ? token : 'pattern' in token && !dropsOperators ? token.pattern : undefined;
    const previous = words.at(-1);
    if (word !== undefined) words.push({ value: restoreOperators(word), span: locateWord(restoreOperators(word)) });
    else if (typeof token === 'string') continue;
    else if ('comment' in token) {
      const flags = token.comment.match(/(?<!\S)--[a-z][\w-]*/gi);
      if (flags) faults.push({ code: 'comment', value: flags.join(' '), span: locateWord('#') });
    } else if ('op' in token && token.op === '(' && previous) faults.push({ code: 'widened-rule', ...previous });
  }
  return { words, faults };
}

/** Splits a tool list at every `separator`, even inside parentheses. */
export function splitToolEntries({ value, span }: Word, separator: string | RegExp = ','): Word[] {
  const locateWord = createLocator(span);
  const entries = value.split(separator).map((entry) => entry.trim());
  return entries.filter(Boolean).map((entry) => ({ value: entry, span: locateWord(entry) }));
}

/** Claude Code receives the entries joined by commas, so the parts of a rule that was split become one rule again. */
export function joinSplitRules(entries: readonly Word[]): Word[] {
  const rules: Word[] = [];
  let isOpen = false;
  // A repeated entry has the span of its last occurrence, which is the author's rather than the action's.
  for (const entry of new Map(entries.map((each) => [each.value, each])).values()) {
    if (isOpen) (rules.at(-1) as Word).value += `,${entry.value}`;
    else rules.push({ ...entry });
    const depth = countOpenParentheses(entry.value);
    isOpen = depth > 0 || (isOpen && depth === 0);
  }
  // An entry such as `--bare` names no tool, and as a separate argument it would be read as a flag.
  return rules.filter(({ value }) => !value.startsWith('-'));
}

/** Of several `--mcp-config` values, the action keeps the inline ones, or else the last path. */
function selectMcpConfigs(values: readonly Word[]): Word[] {
  const inline = values.filter(({ value }) => value.trimStart().startsWith('{'));
  return inline.length > 0 ? inline : values.slice(-1);
}

/** Groups `words` by flag as the action does, and returns the arguments that it passes to Claude Code. */
export function buildActionArguments(words: readonly Word[]): { args: Word[]; faults: ArgumentFault[] } {
  const flags = new Map<string, { flag: Word; values: Word[] }>();
  const faults: ArgumentFault[] = [];
  const isValue = (word: Word | undefined): word is Word => word !== undefined && !word.value.startsWith('--');
  words.forEach((flag, index) => {
    if (isValue(flag)) return;
    const name = (flag as Word).value;
    let end = index + 1;
    while (isValue(words[end])) end++;
    const following = words[index + 1]?.value ? words.slice(index + 1, end) : [];
    const accumulates = ACCUMULATING_FLAGS.includes(name) && following.length > 0;
    const values = accumulates ? (flags.get(name)?.values ?? []) : [];
    for (const word of accumulates ? following : following.slice(0, 1)) values.push(word);
    flags.set(name, { flag, values });
    if (LIST_FLAGS.includes(name))
      for (const word of following.slice(1)) faults.push({ code: 'dropped-word', ...word });
    if (TOOL_LIST_FLAGS.includes(name))
      for (const word of following.slice(0, -1).filter(({ value }) => countOpenParentheses(value) > 0))
        faults.push({ code: 'split-rule', ...word });
  });

  function listToolArguments(names: string[]): Word[] {
    const groups = names.flatMap((name) => flags.get(name) ?? []);
    const rules = joinSplitRules(groups.flatMap(({ values }) => values.flatMap((word) => splitToolEntries(word))));
    return groups[0] && rules.length > 0 ? [groups[0].flag, ...rules] : [];
  }
  const otherArguments = [...flags]
    .filter(([name, { values }]) => !TOOL_LIST_FLAGS.includes(name) && (name !== '--setting-sources' || values[0]))
    .flatMap(([name, { flag, values }]) => [flag, ...(name === '--mcp-config' ? selectMcpConfigs(values) : values)]);
  const toolArguments = [TOOL_LIST_FLAGS.slice(0, 2), TOOL_LIST_FLAGS.slice(2)].flatMap(listToolArguments);
  return { args: [...toolArguments, ...otherArguments], faults };
}
