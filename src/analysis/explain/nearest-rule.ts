import type { CompiledPolicy } from '../../engine/compile.ts';
import type { ProjectEnvironment } from '../../engine/environment.ts';
import type { Rule } from '../../engine/rule.ts';
import type { Call } from '../../syntax/call.ts';
import { getToolKind, TOOLS } from '../../syntax/tools.ts';
import { defineQuery } from '../../util/cache.ts';
import { unique } from '../../util/collections.ts';

/** Deny and ask rules, or allow rules. */
export type RuleCategory = 'blocking' | 'allow';

/** A rule, and the command, path or name that it is similar to. */
export interface NearMiss {
  rule: Rule;
  subject: string;
}

/** Commands that read files without naming them, so any Read rule is relevant. */
export const RECURSIVE_SEARCH_PATTERN = /^(?:rg|git grep|[ef]?grep(?=.{0,200}? (?:-[a-zA-Z]{0,9}[rR]|--recursive)))\b/;

const WORD_PATTERN = /[a-z0-9\u0080-\uffff]+/g;
const STOP_WORDS = new Set(['domain', 'http', 'https', 'www', 'com', 'org', 'mcp']);
const MAX_WORDS = 40;
/** A word that many rules contain is not selective, so the index keeps only the first few. */
const MAX_RULES_PER_WORD = 12;
/** The fraction of a rule's words that a call must contain. It is also the overlap of a rule without words. */
const MIN_WORD_OVERLAP = 0.5;

/** Returns the tool that a rule is intended for, even if it is misspelled: `bash(x)`, `Bash:*`, `Bash (x)`. */
function getIntendedTool(rawTool: string): string {
  if (TOOLS.has(rawTool)) return rawTool;
  const name = /[a-z]+/i.exec(rawTool)?.[0].toLowerCase();
  return [...TOOLS.keys()].find((tool) => tool.toLowerCase() === name) ?? (name === 'multiedit' ? 'Edit' : rawTool);
}

/** Users expect a rule for one tool to apply to the other tools of its family. */
function getToolFamily(tool: string): string {
  const kind = getToolKind(tool);
  if (kind === 'read' || kind === 'search' || kind === 'edit') return 'path';
  return kind === 'shell' || kind === 'mcp' ? kind : tool;
}

/** Splits `text` into words, omitting the project and home directory prefixes. */
const tokenizeText = ({ cwd, home }: ProjectEnvironment, text: string): string[] =>
  unique(text.replaceAll(`${cwd}/`, '').replaceAll(`${home}/`, '').toLowerCase().match(WORD_PATTERN) ?? [])
    .filter((word) => !STOP_WORDS.has(word))
    .slice(0, MAX_WORDS);

interface IndexedRule {
  rule: Rule;
  tool: string;
  text: string;
  words: string[];
  /** For a command, its first word. */
  program: string;
}

function createIndexedRule(environment: ProjectEnvironment, rule: Rule): IndexedRule {
  const tool = getIntendedTool(rule.tool);
  const text = rule.specifier ?? (getToolKind(tool) === 'mcp' ? rule.text : rule.text.replace(/^\W*[a-z]+/i, ''));
  const [program = ''] = /[\w./=-]+/.exec(text.toLowerCase()) ?? [];
  return { rule, tool, text, words: tokenizeText(environment, text), program };
}

const getRuleWordIndex = defineQuery(
  ({ rules, discardedRules, environment }: CompiledPolicy, category: RuleCategory) => {
    const malformed = discardedRules.filter(({ reasonCode }) => reasonCode === 'malformed').map(({ rule }) => rule);
    const wordIndex = new Map<string, IndexedRule[]>();
    for (const rule of [rules.deny, rules.ask, rules.allow, malformed].flat()) {
      if ((rule.list === 'allow') !== (category === 'allow')) continue;
      const entry = createIndexedRule(environment, rule);
      for (const word of entry.words.length > 0 ? entry.words : ['']) {
        const key = `${getToolFamily(entry.tool)} ${word}`;
        const bucket = wordIndex.get(key);
        if (!bucket) wordIndex.set(key, [entry]);
        else if (bucket.length < MAX_RULES_PER_WORD) bucket.push(entry);
      }
    }
    return wordIndex;
  },
);

export function getCommonPrefixLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** A command is similar to any rule for its program, and to a path rule only if it contains the whole path. */
function isSimilar(
  { tool, text, words, program }: IndexedRule,
  callTool: string,
  subject: string,
  overlap: number,
): boolean {
  if (getToolFamily(tool) !== getToolFamily(callTool)) return overlap === 1;
  if (text === '') return (getToolKind(tool) === 'edit') === (getToolKind(callTool) === 'edit');
  if (getToolKind(tool) !== 'shell' || words.length === 0) return overlap >= MIN_WORD_OVERLAP;
  return overlap > 0 && subject.toLowerCase().includes(program);
}

/** Ranks by word overlap, then by the number of common words, then by prefix length. Zero means not similar. */
function getSimilarityScore(
  entry: IndexedRule,
  callTool: string,
  subject: string,
  subjectWords: ReadonlySet<string>,
): number {
  const { words, text } = entry;
  const commonCount = words.filter((word) => subjectWords.has(word)).length;
  const overlap = words.length > 0 ? commonCount / words.length : MIN_WORD_OVERLAP;
  return isSimilar(entry, callTool, subject, overlap)
    ? overlap + commonCount / 10 + getCommonPrefixLength(text, subject) / 1000
    : 0;
}

/** Finds the rule of `category`, other than `matchedRules`, that is most similar to one of `subjects`. */
export function findNearestRule(
  policy: CompiledPolicy,
  category: RuleCategory,
  { tool }: Call,
  subjects: readonly string[],
  matchedRules: ReadonlySet<Rule>,
): NearMiss | undefined {
  const wordIndex = getRuleWordIndex(policy, category);
  const family = getToolFamily(tool);
  const families = family === 'shell' && category === 'blocking' ? [family, 'path'] : [family];
  let [best, bestScore]: [NearMiss | undefined, number] = [undefined, 0];
  for (const subject of subjects) {
    const subjectWords = new Set(tokenizeText(policy.environment, subject));
    const keys = families.flatMap((family) => [...subjectWords, ''].map((word) => `${family} ${word}`));
    for (const entry of new Set(keys.flatMap((key) => wordIndex.get(key) ?? []))) {
      const score = matchedRules.has(entry.rule) ? 0 : getSimilarityScore(entry, tool, subject, subjectWords);
      if (score > bestScore) [best, bestScore] = [{ rule: entry.rule, subject }, score];
    }
  }
  const search = families.length > 1 && subjects.find((subject) => RECURSIVE_SEARCH_PATTERN.test(subject));
  const rule =
    search && policy.indexes.deny.getToolRules('Read').find(({ specifier }) => /^[^~/!]/.test(specifier ?? ''));
  return best ?? (rule ? { rule, subject: search } : undefined);
}
