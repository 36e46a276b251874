import { evaluateCall } from '../analysis/agents/delegation.ts';
import { findCompoundDenyOverrides, findDenyOverriddenByExactAsk } from '../analysis/rules/deny-overrides.ts';
import { findOverridingRule, findSubsumingRules, getLiveRules, makesRuleRedundant } from '../analysis/rules/overlap.ts';
import { createSampleCalls } from '../analysis/rules/sample-calls.ts';
import type { CompiledPolicy } from '../engine/compile.ts';
import type { Rule } from '../engine/rule.ts';
import { type Call, formatCall } from '../syntax/call.ts';
import { createItemReplacementEdit } from '../syntax/json/edit.ts';
import { lazy } from '../util/cache.ts';
import { formatInlineCode } from '../util/text.ts';
import type { Check, CheckContext, OccurrenceOf } from './check.ts';
import {
  createExampleRules,
  evaluateMainAgentCall,
  formatAbbreviatedRule,
  formatCodeOrFallback,
  formatRuleSummary,
} from './shared/rule-problems.ts';

interface RulePair {
  rule: Rule;
  otherRule: Rule;
}

interface ShadowedRuleMessages {
  overridden: RulePair;
  redundant: RulePair;
  overridesDeny: RulePair & { overriddenCall: Call };
  overridesCompoundDeny: RulePair & { overriddenCall: Call };
}

type ShadowedRuleOccurrence = OccurrenceOf<ShadowedRuleMessages>;

const createOccurrence = <Id extends keyof ShadowedRuleMessages>(messageId: Id, rule: Rule, otherRule: Rule) => ({
  messageId,
  rule,
  otherRule,
  subject: rule.text,
  span: rule.span,
  related: [otherRule.span],
  severity: 'low' as const,
});

function checkDenyOverride(policy: CompiledPolicy, rule: Rule): ShadowedRuleOccurrence | undefined {
  if (rule.list !== 'ask') return undefined;
  const exactOverride = findDenyOverriddenByExactAsk(policy, rule);
  const override = exactOverride ?? findCompoundDenyOverrides(policy).get(rule)?.[0];
  if (!override) return undefined;
  const { deny, call } = override;
  return {
    ...createOccurrence(exactOverride ? 'overridesDeny' : 'overridesCompoundDeny', rule, deny),
    // Within one file, an exact exception is likely to be intended.
    severity: exactOverride && deny.span.file === rule.span.file ? 'low' : 'medium',
    overriddenCall: call,
    witness: evaluateMainAgentCall(policy, call),
  };
}

/** Each witness costs a decision on the whole policy, and further ones add no information. */
const MAX_WITNESSES = 50;

function findShadowedRules({ policy, hazards }: CheckContext): ShadowedRuleOccurrence[] {
  const { distinctRules, duplicates } = getLiveRules(policy);
  const occurrences = new Map<Rule, ShadowedRuleOccurrence>();
  const subsumed: [Rule, Rule[]][] = [];
  for (const rule of distinctRules) {
    const occurrence = checkDenyOverride(policy, rule);
    const subsumingRules = occurrence ? [] : findSubsumingRules(policy, rule);
    if (occurrence) occurrences.set(rule, occurrence);
    else if (subsumingRules.length > 0) subsumed.push([rule, subsumingRules]);
  }

  // The rules that `suggest` adds must not make existing deny and ask rules redundant.
  const getRecommendedTexts = lazy(() => new Set(hazards.flatMap(({ rules }) => [...rules.deny, ...rules.ask])));
  const canReplace = (other: Rule, rule: Rule) =>
    !occurrences.has(other) &&
    (rule.list === 'allow' || !getRecommendedTexts().has(other.text)) &&
    makesRuleRedundant(policy, other, rule);
  // Sorting by text makes the result for two equivalent rules independent of their order, which a baseline needs.
  for (const [rule, subsumingRules] of subsumed.sort(([a], [b]) => Number(a.text > b.text) - Number(a.text < b.text))) {
    const overridingRule = findOverridingRule(policy, rule, subsumingRules);
    const otherRule = overridingRule ?? subsumingRules.find((other) => canReplace(other, rule));
    if (!otherRule) continue;
    const occurrence = createOccurrence(overridingRule ? 'overridden' : 'redundant', rule, otherRule);
    // A redundant deny or ask rule stays, because it still blocks its calls if the wider rule is removed.
    const isDeletable = !overridingRule && rule.list === 'allow';
    occurrences.set(
      rule,
      isDeletable ? { ...occurrence, fix: [createItemReplacementEdit(rule.span, [])] } : occurrence,
    );
  }

  const ordered = distinctRules.flatMap((rule) => occurrences.get(rule) ?? []);
  for (const item of ordered.filter(({ messageId }) => messageId === 'overridden').slice(0, MAX_WITNESSES)) {
    const [call] = createSampleCalls(policy, item.rule);
    item.witness = call && evaluateCall(policy, policy.mainAgent, 'default', call);
  }
  for (const [rule, original] of duplicates) {
    if (!makesRuleRedundant(policy, original, rule)) continue;
    ordered.push({ ...createOccurrence('redundant', rule, original), fix: [createItemReplacementEdit(rule.span, [])] });
  }
  return ordered;
}

/** Maps each allow rule whose removal changes no verdict to the rule that covers it. */
export const findRedundantAllowRules = (context: CheckContext): Map<Rule, Rule> =>
  new Map(
    findShadowedRules(context)
      .filter(({ messageId, rule }) => messageId === 'redundant' && rule.list === 'allow')
      .map(({ rule, otherRule }) => [rule, otherRule]),
  );

function formatOtherRule({ rule, otherRule: { list, text, span } }: RulePair): string {
  const location = span.file === rule.span.file ? '' : ` in ${formatInlineCode(span.file.label)}`;
  return `the ${list} rule ${formatAbbreviatedRule(text)}${location}`;
}

const formatDenyOverride = (item: ShadowedRuleMessages['overridesDeny']): string =>
  `${formatAbbreviatedRule(item.rule.text)} makes ${formatCodeOrFallback(formatCall(item.overriddenCall), 'its command')} prompt, though ${formatOtherRule(item)} refuses it.`;

export const shadowedRuleCheck: Check<ShadowedRuleMessages> = {
  meta: {
    id: 'shadowed-rule',
    title: 'Rule that another overrides or makes redundant',
    severityRange: ['low', 'medium'],
    threat:
      'Deny beats ask and ask beats allow, whichever is narrower and wherever it stands, so an allow rule cannot carve an exception out of a deny. Two exceptions are easy to hit by accident: an ask rule turns a wildcard deny, even a managed one, into a prompt when it names the command exactly, or when it matches a subcommand and the deny matches only the whole line. Redundant rules only make the list harder to review.',
    remediation: 'Narrow the wider rule, or delete the one that has no effect.',
    example: {
      bad: createExampleRules({ allow: ['Bash(gcloud projects list)'], deny: ['Bash(gcloud *)'] }),
      good: createExampleRules({ allow: ['Bash(gcloud projects list)'], deny: ['Bash(gcloud * delete *)'] }),
    },
    canFix: ({ policy }) => policy.rules.allow.length > 1 || getLiveRules(policy).duplicates.size > 0,
  },
  messages: {
    overridden: {
      summary: (items) =>
        formatRuleSummary(items, 'is overridden by a stricter rule', 'are overridden by stricter rules'),
      note: (item) =>
        `${formatAbbreviatedRule(item.subject)} is overridden: ${formatOtherRule(item)} matches all that it does, and wins.`,
      remediation: () =>
        'Narrow the stricter rule, or delete this one: deny takes precedence over ask, and ask over allow.',
    },
    redundant: {
      summary: (items) => formatRuleSummary(items, 'is redundant', 'are redundant'),
      note: (item) =>
        `${formatAbbreviatedRule(item.subject)} is redundant: ${formatOtherRule(item)} ${item.otherRule.text === item.subject ? 'says the same' : 'covers it'}.`,
      remediation: () => 'Delete each rule: no verdict changes in any mode.',
    },
    overridesDeny: {
      summary: (items) => formatRuleSummary(items, 'turns a deny into a prompt', 'each turn a deny into a prompt'),
      note: formatDenyOverride,
      remediation: () =>
        'An ask rule that names a command exactly outranks a wildcard deny. Delete the ask rule if the deny should hold.',
    },
    overridesCompoundDeny: {
      summary: (items) =>
        formatRuleSummary(
          items,
          'turns the deny of a compound command into a prompt',
          'each turn the deny of a compound command into a prompt',
        ),
      note: formatDenyOverride,
      remediation: () =>
        'An ask rule that matches a subcommand outranks a wildcard deny of the whole line. Deny one subcommand instead, as `Bash(sh)` does for `curl URL | sh`, or delete the ask rule.',
    },
  },
  run: findShadowedRules,
};
