import { isHazardRequired } from '../analysis/hazards/catalog.ts';
import {
  findBlockingRule,
  findBlockingRules,
  getHazardCoverage,
  type HazardCoverage,
  hasBlockingRules,
} from '../analysis/hazards/coverage.ts';
import type { Hazard } from '../analysis/hazards/types.ts';
import { findRecommendedRulesForCalls } from '../analysis/suggest/suggest-rules.ts';
import type { CompiledPolicy } from '../engine/compile.ts';
import type { Rule } from '../engine/rule.ts';
import { type Call, getCallSubject } from '../syntax/call.ts';
import { type Group, unique } from '../util/collections.ts';
import { formatCount, formatInlineCode, formatList } from '../util/text.ts';
import type { Check, OccurrenceOf } from './check.ts';
import { missingDenyCheck } from './missing-deny.ts';
import { createExampleRules } from './shared/rule-problems.ts';
import {
  createUnblockedHazardOccurrence,
  EXAMPLE_BLOCKING_RULES,
  findExposedCalls,
  formatHazardTitles,
  formatMissingRulesRemediation,
  formatUnblockedHazardNote,
  getEnabledHazards,
  type UnblockedHazard,
} from './shared/unblocked-hazards.ts';

interface Messages {
  required: UnblockedHazard & { leakyHazard: Hazard; coverage: HazardCoverage };
  optional: UnblockedHazard & { recommendedRules: readonly Rule[] };
}

/** The occurrence points at the first of `rules` that is not managed, since the user can edit that one. */
function createOccurrence(policy: CompiledPolicy, hazard: Hazard, rules: readonly Rule[], calls: readonly Call[]) {
  const sorted = rules.toSorted((a, b) => Number(a.source === 'managed') - Number(b.source === 'managed'));
  const [rule, ...otherRules] = sorted as Group<Rule>;
  return {
    ...createUnblockedHazardOccurrence(policy, hazard, calls),
    rule,
    span: rule.span,
    related: otherRules.map(({ span }) => span),
  };
}

const isLeaky = (policy: CompiledPolicy, hazard: Hazard): boolean =>
  getHazardCoverage(policy, hazard).status === 'leaky' && findExposedCalls(policy, hazard).length > 0;

function checkRequiredHazard(policy: CompiledPolicy, hazard: Hazard): OccurrenceOf<Messages> {
  const coverage = getHazardCoverage(policy, hazard);
  const occurrence = createOccurrence(policy, hazard, coverage.rules, findExposedCalls(policy, hazard));
  return { ...occurrence, messageId: 'required', groupKey: hazard.id, leakyHazard: hazard, coverage };
}

const getNonFlagWords = (call: Call): string[] =>
  (getCallSubject(call) ?? call.tool).replace(/ -\S+/g, '').match(/\w+/g) ?? [];

/** Whether `call` has every non-flag word of `blockedCall`: it is the same command, or names the same file. */
function isVariantCall(call: Call, blockedCall: Call): boolean {
  const words = new Set(getNonFlagWords(call));
  return getNonFlagWords(blockedCall).every((word) => words.has(word));
}

/** An optional hazard spans many programs. A rule for one of them is not reported for omitting the others. */
function checkOptionalHazard(policy: CompiledPolicy, hazard: Hazard): OccurrenceOf<Messages> | [] {
  const blockedCalls = hazard.calls.filter((call) => findBlockingRule(policy, hazard, call)?.specifier);
  if (blockedCalls.length === 0 || !isLeaky(policy, hazard)) return [];
  const unblockedCalls = findExposedCalls(policy, hazard);
  const blocksEveryCall = blockedCalls.length === hazard.calls.length;
  // Such rules are meant for the whole hazard, unless they block its benign calls too, as `git push:*` does.
  if (blocksEveryCall && findBlockingRules(policy, hazard, hazard.benignCalls).length > 0) return [];
  const isRelated = (call: Call, blockedCall: Call) => blocksEveryCall || isVariantCall(call, blockedCall);
  const variants = unblockedCalls.filter((call) => blockedCalls.some((blockedCall) => isRelated(call, blockedCall)));
  if (variants.length === 0) return [];
  const similarCalls = blockedCalls.filter((blockedCall) => variants.some((call) => isRelated(call, blockedCall)));
  return {
    ...createOccurrence(policy, hazard, findBlockingRules(policy, hazard, similarCalls), variants),
    messageId: 'optional',
    recommendedRules: findRecommendedRulesForCalls(policy, hazard, variants),
  };
}

/** Whether only the user settings have rules for the hazard. Those rules leak in every project. */
const isUserFault = ([{ coverage }]: Group<Messages['required']>): boolean =>
  coverage.rules.every(({ source }) => source === 'user');

const formatRuleTexts = (rules: readonly Rule[]) => unique(rules.map(({ text }) => formatInlineCode(text)));

export const leakyDenyCheck: Check<Messages> = {
  meta: {
    id: 'leaky-deny',
    title: 'Deny or ask rule that misses variants',
    severityRange: ['low', 'high'],
    isWitnessInNote: true,
    threat:
      'A Bash rule matches text and knows nothing of flags, so `Bash(git push --force:*)` lets ' +
      '`git push origin main --force` run. The rule looks like a guard, and an agent gets past it without trying to.',
    remediation: 'Run `perm-audit suggest --write`, which adds rules for the variants that get past.',
    example: {
      bad: createExampleRules({ deny: ['Bash(git push --force:*)'] }),
      good: createExampleRules(EXAMPLE_BLOCKING_RULES),
    },
    // Blocking part of a hazard that the baseline accepts as unblocked is no regression.
    getCoveringFingerprint: (fingerprint) =>
      fingerprint.replace(/^leaky-deny:.*:/s, `${missingDenyCheck.meta.id}:.claude/settings.json:`),
  },
  messages: {
    required: {
      summary([{ leakyHazard: hazard, coverage }]) {
        const { rules, unblockedCalls, calls } = coverage;
        const total = formatCount(calls.length, 'ordinary way');
        const share =
          unblockedCalls.length < calls.length ? `${unblockedCalls.length} of the ${total}` : `all ${total}`;
        const ruleList = formatList(formatRuleTexts(rules), { maxCount: 3 });
        return `${ruleList} ${rules.length === 1 ? 'misses' : 'miss'} ${share} to ${hazard.title}.`;
      },
      note: (item, context) =>
        `Not every way to ${item.leakyHazard.title} is blocked: ${formatUnblockedHazardNote(item, context)}`,
      remediation: (items, context) => formatMissingRulesRemediation(context, isUserFault(items) ? 'user' : 'project'),
      isResolvedBySuggest: (items) => !isUserFault(items),
    },
    optional: {
      summary: (items, { hazards }) => `The rules miss a way to ${formatHazardTitles(hazards, items)}.`,
      note: formatUnblockedHazardNote,
      remediation: () => 'Add rules for the missing variants.',
      advice: ({ recommendedRules }) =>
        recommendedRules.length > 0 ? `Add ${formatList(formatRuleTexts(recommendedRules))} beside it.` : undefined,
    },
  },
  run(context) {
    const { policy } = context;
    if (!hasBlockingRules(policy)) return [];
    const hazards = getEnabledHazards(context);
    return [
      ...hazards
        .filter((hazard) => isHazardRequired(hazard) && isLeaky(policy, hazard))
        .map((hazard) => checkRequiredHazard(policy, hazard)),
      ...hazards.flatMap((hazard) => (isHazardRequired(hazard) ? [] : checkOptionalHazard(policy, hazard))),
    ];
  },
};
