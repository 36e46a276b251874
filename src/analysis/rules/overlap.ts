import { UNRESTRICTED_AGENT } from '../../engine/agent.ts';
import { type CompiledPolicy, derivePolicy } from '../../engine/compile.ts';
import { decide, decideInMode } from '../../engine/decide.ts';
import { isRuleIgnoredInMode } from '../../engine/ignored-rules.ts';
import { getEffectiveMode, MODES } from '../../engine/modes.ts';
import { createRule, getCommandPattern, groupRulesByList, NO_RULES, RULE_LISTS, type Rule } from '../../engine/rule.ts';
import { isMorePermissive } from '../../engine/verdict.ts';
import { createCall } from '../../syntax/call.ts';
import { defineQuery } from '../../util/cache.ts';
import { groupBy, unique } from '../../util/collections.ts';
import { createPrefixIndex } from '../../util/prefix-index.ts';
import { isAllowedByRule } from '../commands/permitted-effects.ts';
import { isSharedRule } from '../hazards/coverage.ts';
import { isDeadRule } from './lint-rule.ts';
import { commandSpecifierMatcher, getExactCommand } from './specifiers/command.ts';
import { canBeAffectedByNegation, pathSpecifierMatcher } from './specifiers/path.ts';
import { getSpecifierMatcher } from './specifiers/select-matcher.ts';

/** Returns the rules that are not dead. `duplicates` maps each repetition within a file and list to its original. */
export const getLiveRules = defineQuery((policy: CompiledPolicy) => {
  const distinctRules: Rule[] = [];
  const duplicates = new Map<Rule, Rule>();
  for (const list of RULE_LISTS) {
    const latestByText = new Map<string, Rule>();
    for (const rule of policy.rules[list]) {
      if (isDeadRule(policy, rule)) continue;
      const original = latestByText.get(rule.text);
      if (original?.span.file === rule.span.file) duplicates.set(rule, original);
      else {
        latestByText.set(rule.text, rule);
        distinctRules.push(rule);
      }
    }
  }
  return { distinctRules, duplicates };
});

/** Rules are compared within a tool. Edit shares the group of Read, and tool-level rules form one group. */
const getComparisonGroup = ({ tool, specifier }: Rule): string =>
  specifier === undefined ? '' : tool === 'Edit' ? 'Read' : tool;

const getRulesByGroup = defineQuery((policy: CompiledPolicy) =>
  groupBy(getLiveRules(policy).distinctRules, getComparisonGroup),
);

const getOverlapIndex = defineQuery((policy: CompiledPolicy, group: string) => ({
  findCandidates: createPrefixIndex(getRulesByGroup(policy).get(group) ?? NO_RULES, (rule) =>
    getSpecifierMatcher(rule).getLiteralPattern(rule),
  ),
  // A tool-level Read or Edit rule applies only to its tool, while a path rule also applies to shell commands.
  toolLevelRules:
    group === '' || group === 'Read'
      ? NO_RULES
      : RULE_LISTS.flatMap((list) => policy.indexes[list].getToolLevelRules(group)),
}));

/** Returns the other rules, of any list, whose specifier matches all that the one of `rule` does, narrowest first. */
export function findSubsumingRules(policy: CompiledPolicy, rule: Rule): Rule[] {
  const matcher = getSpecifierMatcher(rule);
  const { findCandidates, toolLevelRules } = getOverlapIndex(policy, getComparisonGroup(rule));
  const pattern = matcher.getLiteralPattern(rule);
  const candidates = matcher.getLookupKeys
    ? unique(matcher.getLookupKeys(pattern).flatMap(findCandidates))
    : findCandidates(pattern);
  return candidates.filter((wide) => wide !== rule && matcher.subsumes(policy, wide, rule)).concat(toolLevelRules);
}

/** Returns the first of `otherRules` in the list that decides a sample call of `rule`, when no further rule exists. */
function findDecisiveRule(policy: CompiledPolicy, rule: Rule, otherRules: readonly Rule[]): Rule | undefined {
  const [call] = getSpecifierMatcher(rule).createSamples(policy, rule, 'x');
  if (!call) return undefined;
  const isolated = derivePolicy(policy, groupRulesByList([rule, ...otherRules]));
  const { reason, matchedRules } = decideInMode(
    isolated,
    getEffectiveMode(policy, UNRESTRICTED_AGENT, 'default'),
    call,
  );
  return otherRules.find((other) => other.list === reason.rule?.list && matchedRules.includes(other));
}

/** Returns `rule` if it overrides an allow rule with the same text, and therefore every allow rule that it subsumes. */
const findOverrideOfEqualAllow = defineQuery((policy: CompiledPolicy, rule: Rule) =>
  findDecisiveRule(policy, createRule(rule.text, 'allow', rule.source), [rule]),
);

/** Returns the narrowest of `subsumingRules` that is stricter than `rule` and takes precedence over it. */
export function findOverridingRule(
  policy: CompiledPolicy,
  rule: Rule,
  subsumingRules: readonly Rule[],
): Rule | undefined {
  // A shared ask rule still applies to everyone who lacks a personal deny rule.
  const stricterRules = subsumingRules.filter(
    (other) =>
      isMorePermissive(rule.list, other.list) && (rule.list === 'allow' || isSharedRule(other) || !isSharedRule(rule)),
  );
  const [narrowest] = stricterRules;
  if (!narrowest) return undefined;
  // One pattern often subsumes hundreds of saved approvals, which then share one decision.
  const canShareDecision =
    rule.list === 'allow' &&
    narrowest.specifier !== undefined &&
    stricterRules.every(({ list, tool }) => list === narrowest.list && tool === rule.tool);
  return canShareDecision ? findOverrideOfEqualAllow(policy, narrowest) : findDecisiveRule(policy, rule, stricterRules);
}

/** Whether everyone who has `rule` also has `other`, a rule of another source. */
export const hasWiderScope = (other: Rule, { source, span }: Rule): boolean =>
  other.source === 'managed' ||
  (source === 'local' && (span.file.tracked ? other.source === 'project' : other.source !== 'local'));

/** The modes that ignore `rule`. */
const getIgnoringModes = defineQuery((policy: CompiledPolicy, rule: Rule) =>
  MODES.map((mode) => getEffectiveMode(policy, UNRESTRICTED_AGENT, mode)).filter((mode) =>
    isRuleIgnoredInMode(policy, mode, rule),
  ),
);

const isExactCommandRule = (rule: Rule): boolean => getCommandPattern(rule).kind === 'exact';

const getPolicyWithWildcardAllows = defineQuery((policy: CompiledPolicy) =>
  derivePolicy(policy, {
    allow: policy.rules.allow.filter((rule) => rule.specifier !== undefined && !isExactCommandRule(rule)),
  }),
);

function makesCommandRuleRedundant(policy: CompiledPolicy, other: Rule, rule: Rule): boolean {
  if (other.specifier === rule.specifier) return true;
  // A tool-level allow rule does not apply to Monitor, and a tool-level ask rule does not apply in the sandbox.
  if (other.specifier === undefined) return rule.list === 'deny';
  const command = getExactCommand(rule);
  if (command === undefined) return true;
  const call = createCall(rule.tool, command);
  if (rule.list === 'allow')
    return !isExactCommandRule(rule) || isAllowedByRule(getPolicyWithWildcardAllows(policy), other, call);
  if (getExactCommand(other) === command) return true;
  // Where both a deny and an ask rule match, the verdict can depend on an exact match, which `other` lacks.
  const { matchedRules } = decide(policy, UNRESTRICTED_AGENT, 'default', call);
  return matchedRules.every(({ list }) => list === 'allow' || list === rule.list);
}

/** Whether removing `rule` changes no verdict in any mode, given that `other` subsumes it. */
export function makesRuleRedundant(policy: CompiledPolicy, other: Rule, rule: Rule): boolean {
  if (other.list !== rule.list) return false;
  // A deny or ask rule never relies on another file, which may be dropped, or not load from another start directory.
  if (other.span.file !== rule.span.file && !(rule.list === 'allow' && hasWiderScope(other, rule))) return false;
  if (getIgnoringModes(policy, other).some((mode) => !isRuleIgnoredInMode(policy, mode, rule))) return false;
  const matcher = getSpecifierMatcher(rule);
  if (matcher === commandSpecifierMatcher) return makesCommandRuleRedundant(policy, other, rule);
  if (matcher === pathSpecifierMatcher) return other.tool === rule.tool && !canBeAffectedByNegation(policy, rule);
  // The sandbox derives its allowed hosts from `domain:` rules.
  return !(policy.settings.sandbox && rule.tool === 'WebFetch' && other.specifier === undefined);
}
