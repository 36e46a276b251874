import { groupBy } from '../../util/collections.ts';

/** A rule with one literal target and literal prerequisites, and its recipe. Make remakes a target named like its file. */
const PLAIN_RULE = /^(?!\w*makefile)(\w[\w-]*) *:[^\n$=;\\]*(?:\n|$)(?:\t(?:\\\n|[^\n])*(?:\n|$))*/gim;
const INERT_LINE = /^(?:\.PHONY *:[^\n$;\\]*|#[^\n\\]*|)(?:\n|$)/gm;

const listWords = (text: string): string[] => text.match(/[a-z\d]+/gi) ?? [];

/**
 * Returns the Makefile `text` without the rules that `callerText` cannot reach. The first rule is reachable, and so is
 * one whose target has only words that occur in reachable text, since a variable can join them.
 */
export function omitUnreachableRules(text: string, callerText: string): string {
  const source = text.replace(INERT_LINE, '');
  const rules = [...source.matchAll(PLAIN_RULE)].slice(1);
  const unreachable = new Map(rules.map((rule) => [rule.index, rule]));
  const removeUnreachable = () =>
    source.replace(PLAIN_RULE, (rule, _, index: number) => (unreachable.has(index) ? '' : rule));
  const words = new Set(listWords(`${callerText} ${removeUnreachable()}`));
  const rulesByWord = groupBy(
    rules.flatMap((rule) => listWords(rule[1] ?? '').map((word) => ({ word, rule }))),
    ({ word }) => word,
  );
  for (const word of words) {
    for (const { rule } of rulesByWord.get(word) ?? []) {
      if (!listWords(rule[1] ?? '').every((part) => words.has(part)) || !unreachable.delete(rule.index)) continue;
      for (const next of listWords(rule[0])) words.add(next);
    }
  }
  return removeUnreachable();
}
