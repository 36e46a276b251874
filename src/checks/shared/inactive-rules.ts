import { findWorstCaseWitness } from '../../analysis/agents/witness.ts';
import { createSampleCalls } from '../../analysis/rules/sample-calls.ts';
import type { CompiledPolicy } from '../../engine/compile.ts';
import type { Evaluation } from '../../engine/decision.ts';
import { RULE_LISTS, type Rule } from '../../engine/rule.ts';
import { isMorePermissive } from '../../engine/verdict.ts';
import { formatCount, formatInlineCode, formatList } from '../../util/text.ts';

const MAX_WITNESS_ATTEMPTS = 10;

export const selectBlockingRules = (rules: readonly Rule[]): Rule[] => rules.filter(({ list }) => list !== 'allow');

const getRuleKey = ({ list, text }: Rule) => `${list} ${text}`;

/** Returns a function that selects the rules whose list and text match none of `activeRules`. */
export function createMissingRuleFilter(activeRules: readonly Rule[]): (rules: readonly Rule[]) => Rule[] {
  const activeKeys = new Set(activeRules.map(getRuleKey));
  return (rules) => rules.filter((rule) => !activeKeys.has(getRuleKey(rule)));
}

/** Returns text such as "2 deny rules (`a` and `b`) and 1 allow rule". */
export function formatRuleCounts(rules: readonly Rule[]): string {
  const parts = RULE_LISTS.flatMap((list) => {
    const texts = rules.filter((rule) => rule.list === list).map(({ text }) => formatInlineCode(text));
    const names = list === 'deny' ? ` (${formatList(texts, { maxCount: 4 })})` : '';
    return texts.length === 0 ? [] : formatCount(texts.length, `${list} rule`) + names;
  });
  return formatList(parts);
}

/** Returns a sentence with a leading space, or an empty string if `rules` is empty. */
export const formatInactiveRulesSentence = (rules: readonly Rule[]): string =>
  rules.length > 0 ? ` Lost with it: ${formatRuleCounts(rules)}.` : '';

/** Finds a call that one of `rules` would block if it were active. `basePolicy` resolves their relative paths. */
export function findInactiveRuleWitness(
  policy: CompiledPolicy,
  rules: readonly Rule[],
  basePolicy = policy,
): Evaluation | undefined {
  for (const rule of selectBlockingRules(rules).slice(0, MAX_WITNESS_ATTEMPTS)) {
    const calls = rule.syntaxError ? [] : createSampleCalls(basePolicy, rule).slice(0, 1);
    const evaluation = calls.length > 0 ? findWorstCaseWitness(policy, calls) : undefined;
    if (evaluation && isMorePermissive(evaluation.decision.verdict, rule.list)) return evaluation;
  }
  return undefined;
}
