import { type CompiledPolicy, derivePolicy } from '../../engine/compile.ts';
import {
  createRule,
  flattenRuleSet,
  groupRulesByList,
  isNegatedRule,
  mapRuleLists,
  NO_RULES,
  type Rule,
  type RuleList,
  type Source,
} from '../../engine/rule.ts';
import { type Call, formatCall, getCallSubject } from '../../syntax/call.ts';
import { formatRule } from '../../syntax/rule.ts';
import { getRuleTool, getToolKind } from '../../syntax/tools.ts';
import { defineQuery } from '../../util/cache.ts';
import { groupBy, uniqueBy } from '../../util/collections.ts';
import { isAllowedByRule } from '../commands/permitted-effects.ts';
import { findAllowedUploads } from '../commands/uploads.ts';
import { getBuiltInHazards, getRecommendedRules, isBuiltInHazard, isHazardRequired } from '../hazards/catalog.ts';
import { findMatchingHazards } from '../hazards/classify.ts';
import {
  filterBlockingRules,
  findBlockingRule,
  findBlockingRules,
  getHazardCoverage,
  getSharedPolicy,
  hasBlockingRules,
  isSharedRule,
} from '../hazards/coverage.ts';
import { generalizeGlobalOption } from '../hazards/generate.ts';
import { getHazardCalls, listVariations } from '../hazards/search.ts';
import type { Hazard } from '../hazards/types.ts';
import { draftRuleTexts } from './draft-rules.ts';
import { moveRuleToList, toNonLooseningRules } from './non-loosening-rules.ts';

/** The settings file that the suggested rules are for. */
export type SuggestionScope = Exclude<Source, 'managed'>;

export interface SuggestedRule {
  rule: string;
  list: 'deny' | 'ask';
  hazard: Hazard;
}

/** Returns the policy with the deny and ask rules that everyone who loads the file of `scope` has. */
export function getScopedPolicy(policy: CompiledPolicy, scope: SuggestionScope): CompiledPolicy {
  if (scope === 'local') return policy;
  if (scope === 'project') return getSharedPolicy(policy);
  return filterBlockingRules(policy, ({ source }) => source === 'user' || source === 'managed');
}

/** Returns `policy` with the deny and ask rules among `rules`, and no others. */
const replaceRules = (policy: CompiledPolicy, rules: readonly Rule[]): CompiledPolicy =>
  derivePolicy(policy, { ...groupRulesByList(rules), allow: NO_RULES });

const findUnblockedCalls = (policy: CompiledPolicy, hazard: Hazard, calls: readonly Call[]): readonly Call[] =>
  hasBlockingRules(policy) ? calls.filter((call) => !findBlockingRule(policy, hazard, call)) : calls;

/** Returns the recommended rules, in the lists that suit the hazard's requirement and the user's existing rules. */
function adaptRecommendedRules(policy: CompiledPolicy, hazard: Hazard): Rule[] {
  const rules = getRecommendedRules(policy, hazard);
  if (hazard.required === 'deny') return rules.map((rule) => moveRuleToList('deny', rule));
  // If a hazard has ask rules too, its deny rules match what nobody should approve.
  if (hazard.rules.ask.length > 0 || !hasBlockingRules(policy)) return rules;
  const prefersAsk = getHazardCoverage(policy, hazard).rules.some(({ list }) => list === 'ask');
  return rules.map((rule) => (prefersAsk && rule.tool === 'Bash' ? moveRuleToList('ask', rule) : rule));
}

export const findRecommendedRulesForCalls = (policy: CompiledPolicy, hazard: Hazard, calls: readonly Call[]): Rule[] =>
  findBlockingRules(replaceRules(policy, adaptRecommendedRules(policy, hazard)), hazard, calls);

const getRuleTexts = defineQuery(
  (policy: CompiledPolicy, list: RuleList) => new Set(policy.rules[list].map(({ text }) => text)),
);

const hasRule = (policy: CompiledPolicy, { text, list }: Rule): boolean =>
  getRuleTexts(policy, 'deny').has(text) || getRuleTexts(policy, list).has(text);

/** Omits each recommended rule that exists already or blocks no further call, and the negations that follow it. */
function findMissingRecommendedRules(policy: CompiledPolicy, hazard: Hazard): Rule[] {
  const rules = adaptRecommendedRules(policy, hazard);
  if (!hasBlockingRules(policy)) return rules;
  const trialPolicy = replaceRules(policy, rules);
  const calls = [...getHazardCalls(policy, hazard), ...listVariations(trialPolicy, hazard), ...hazard.variantCalls];
  const unblockedCalls = new Set(findUnblockedCalls(policy, hazard, calls));
  const callsByRule = groupBy(calls, (call) => findBlockingRule(trialPolicy, hazard, call));
  const isMissing = (rule: Rule) =>
    !hasRule(policy, rule) && (callsByRule.get(rule)?.some((call) => unblockedCalls.has(call)) ?? true);
  let isNeeded = false;
  return rules.filter((rule) => {
    if (!isNegatedRule(rule)) isNeeded = isMissing(rule);
    return isNeeded;
  });
}

/** A list that gains no rule keeps its index. */
function appendRules(policy: CompiledPolicy, rules: readonly Rule[]): CompiledPolicy {
  const added = groupRulesByList(rules);
  return derivePolicy(
    policy,
    mapRuleLists((list) => (added[list].length > 0 ? [...policy.rules[list], ...added[list]] : policy.rules[list])),
  );
}

/** Returns the patterns that the `!` rules exclude, as deny rules. Appended, one cancels its negation. */
const listCancellingRules = ({ rules }: CompiledPolicy): Rule[] =>
  [...rules.deny, ...rules.ask].filter(isNegatedRule).map(({ text }) => createRule(text.replace('!', ''), 'deny'));

/** Returns alternative rules that may block `call`, in order of preference. */
function listCandidateRules(policy: CompiledPolicy, call: Call, list: 'deny' | 'ask'): Rule[] {
  const kind = getToolKind(call.tool);
  const subject = getCallSubject(call);
  const texts = draftRuleTexts(policy.environment, call, list);
  const drafts = texts.map((text) => createRule(text, list));
  if (subject === undefined || kind === 'fetch') return drafts;
  if (kind === 'shell') {
    const tool = getRuleTool(call.tool);
    const pattern = generalizeGlobalOption(subject);
    const general = pattern === subject ? [] : [createRule(formatRule(tool, `${pattern}*`), list)];
    return [...general, ...drafts, createRule(formatRule(tool, subject), 'deny')];
  }
  const denyRules = texts.map((text) => createRule(text, 'deny'));
  // Only a deny rule also applies to the shell commands that name a file.
  if (kind === 'read' || kind === 'search' || kind === 'edit') return [...listCancellingRules(policy), ...denyRules];
  return [...drafts, ...denyRules, createRule(call.tool, list)];
}

/** Generates rules that block `calls`, preferring those that block none of the hazard's benign calls. */
function generateBlockingRules(policy: CompiledPolicy, hazard: Hazard, calls: readonly Call[]): Rule[] {
  const rules: Rule[] = [];
  for (const call of calls.toSorted((a, b) => formatCall(a).length - formatCall(b).length)) {
    if (findBlockingRule(replaceRules(policy, rules), hazard, call)) continue;
    const candidates = listCandidateRules(policy, call, hazard.required === 'deny' ? 'deny' : 'ask')
      .map((rule) => ({ rule, trialPolicy: replaceRules(policy, [rule]) }))
      .filter(({ trialPolicy }) => findBlockingRule(trialPolicy, hazard, call));
    const best =
      candidates.find(({ trialPolicy }) => findBlockingRules(trialPolicy, hazard, hazard.benignCalls).length === 0) ??
      candidates[0];
    if (best) rules.push(best.rule);
  }
  return rules;
}

/** A new rule can expose another call: one of a program that it names, or another completion of an allow rule. */
const MAX_SEARCH_ROUNDS = 32;

/** Returns the rules that make `hazard` guarded. `toSafeRules` converts each so that it loosens no verdict. */
function findClosingRules(policy: CompiledPolicy, hazard: Hazard, toSafeRules: (rule: Rule) => Rule[]): Rule[] {
  const rules = findMissingRecommendedRules(policy, hazard).flatMap(toSafeRules);
  // The catalog's tests verify that its rules suffice on their own.
  if (isBuiltInHazard(hazard) && flattenRuleSet(policy.rules).length === 0) return rules;
  for (let round = 0; round < MAX_SEARCH_ROUNDS; round++) {
    const { unblockedCalls } = getHazardCoverage(appendRules(policy, rules), hazard);
    const generated = generateBlockingRules(policy, hazard, unblockedCalls)
      .flatMap(toSafeRules)
      .filter((rule) => !rules.some(({ text, list }) => text === rule.text && list === rule.list));
    if (generated.length === 0) break;
    rules.push(...generated);
  }
  return rules;
}

/** Returns ask rules for the uploads of a required hazard's files that stay allowed with `addedRules`. */
function suggestUploadRules(policy: CompiledPolicy, hazards: readonly Hazard[], addedRules: readonly Rule[]) {
  const extendedPolicy = appendRules(policy, addedRules);
  const requiredHazards = hazards.filter(isHazardRequired);
  return findAllowedUploads(policy).flatMap(({ rule, call, askRules }) => {
    if (!isAllowedByRule(extendedPolicy, rule, call)) return [];
    const [hazard] = findMatchingHazards(policy, requiredHazards, call);
    return hazard ? askRules.map((text) => ({ rule: createRule(text, 'ask'), hazard })) : [];
  });
}

/** No ask rule blocks a call while a hook answers its prompt. The fix for that is to remove the hook. */
const omitHookApprovals = defineQuery((policy: CompiledPolicy) =>
  policy.hookApprovals.length > 0 ? derivePolicy(policy, { hookApprovals: [] }) : policy,
);

const isRequiredByDefault = ({ id }: Hazard): boolean =>
  getBuiltInHazards().some((hazard) => hazard.id === id && isHazardRequired(hazard));

/** Returns the rules that the file of `scope` lacks to block every required hazard. Appended, they loosen no verdict. */
export function suggestRules(
  hookedPolicy: CompiledPolicy,
  hazards: readonly Hazard[],
  scope: SuggestionScope,
): SuggestedRule[] {
  const policy = omitHookApprovals(hookedPolicy);
  const scopedPolicy = getScopedPolicy(policy, scope);
  const isInTargetFile = (rule: Rule) =>
    rule.source === scope || (scope === 'project' && rule.source === 'user' && isSharedRule(rule));
  function findRules(
    hazard: Hazard,
    basePolicy: CompiledPolicy,
    deniedCalls: readonly Call[],
    trialPolicy = scopedPolicy,
  ): Rule[] {
    if (getHazardCoverage(trialPolicy, hazard).status === 'guarded') return [];
    const calls = [...hazard.calls, ...deniedCalls];
    return findClosingRules(trialPolicy, hazard, (rule) =>
      toNonLooseningRules(basePolicy, rule, isInTargetFile, calls),
    );
  }
  // An exact ask rule for one hazard must not override the deny rules that another one requires.
  const deniedHazards = hazards.filter(({ required }) => required === 'deny');
  const denyRules = new Map(deniedHazards.map((hazard) => [hazard, findRules(hazard, policy, [])]));
  const extendedPolicy = denyRules.size > 0 ? appendRules(policy, [...denyRules.values()].flat()) : policy;
  const deniedCalls = deniedHazards.flatMap((hazard) => getHazardCoverage(extendedPolicy, hazard).calls);
  const suggestions = hazards
    .filter(isHazardRequired)
    .flatMap((hazard) =>
      (denyRules.get(hazard) ?? findRules(hazard, extendedPolicy, deniedCalls)).map((rule) => ({ rule, hazard })),
    );
  suggestions.push(
    ...suggestUploadRules(
      policy,
      hazards,
      suggestions.map(({ rule }) => rule),
    ).flatMap(({ rule, hazard }) =>
      toNonLooseningRules(policy, rule, isInTargetFile, hazard.calls).map((safeRule) => ({ rule: safeRule, hazard })),
    ),
  );
  // A rule for one hazard can name a program of another, whose calls are then tried too.
  const optionalHazards = hazards.filter((hazard) => isHazardRequired(hazard) && !isRequiredByDefault(hazard));
  if (optionalHazards.length > 0) {
    const trialPolicy = appendRules(
      scopedPolicy,
      suggestions.map(({ rule }) => rule),
    );
    for (const hazard of optionalHazards)
      suggestions.push(
        ...findRules(hazard, extendedPolicy, deniedCalls, trialPolicy).map((rule) => ({ rule, hazard })),
      );
  }
  // Two hazards can share a rule. A negation is repeated, because it applies only to the rules before it.
  return uniqueBy(suggestions, (each) => (isNegatedRule(each.rule) ? each : `${each.rule.list} ${each.rule.text}`)).map(
    ({ rule, hazard }) => ({ rule: rule.text, list: rule.list as 'deny' | 'ask', hazard }),
  );
}

/** Returns some rules if and only if `suggestRules` does, usually at a fraction of its cost. They are not safe to add. */
export function suggestFirstRules(
  policy: CompiledPolicy,
  hazards: readonly Hazard[],
  scope: SuggestionScope,
): SuggestedRule[] {
  const scopedPolicy = getScopedPolicy(omitHookApprovals(policy), scope);
  for (const hazard of hazards.filter(isHazardRequired)) {
    const { unblockedCalls } = getHazardCoverage(scopedPolicy, hazard);
    const [rule] = findRecommendedRulesForCalls(scopedPolicy, hazard, unblockedCalls.slice(0, 1));
    if (rule && !hasRule(scopedPolicy, rule)) return [{ rule: rule.text, list: rule.list as 'deny' | 'ask', hazard }];
  }
  return suggestRules(policy, hazards, scope);
}

/** Returns `rules` in the shape of a settings file's `permissions`. */
export function groupSuggestedRulesByList(rules: readonly Omit<SuggestedRule, 'hazard'>[]) {
  const getTexts = (expectedList: RuleList) =>
    rules.filter(({ list }) => list === expectedList).map(({ rule }) => rule);
  return { deny: getTexts('deny'), ask: getTexts('ask') };
}
