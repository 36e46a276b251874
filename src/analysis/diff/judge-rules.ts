import { UNRESTRICTED_AGENT } from '../../engine/agent.ts';
import { type CompiledPolicy, derivePolicy } from '../../engine/compile.ts';
import { decide, decideInMode } from '../../engine/decide.ts';
import type { Evaluation } from '../../engine/decision.ts';
import { getEffectiveMode } from '../../engine/modes.ts';
import { getPathPattern, groupRulesByList, isNegatedRule, type Rule } from '../../engine/rule.ts';
import { isMorePermissive } from '../../engine/verdict.ts';
import type { Call } from '../../syntax/call.ts';
import { defineQuery } from '../../util/cache.ts';
import { isAllowed } from '../agents/witness.ts';
import { findWorstEffect } from '../commands/worst-effect.ts';
import { findPermittedHazardCalls } from '../hazards/permitted-calls.ts';
import type { Hazard } from '../hazards/types.ts';
import { isDeadRule } from '../rules/lint-rule.ts';
import { findSubsumingRules } from '../rules/overlap.ts';
import { getSpecifierMatcher } from '../rules/specifiers/select-matcher.ts';
import type { PermissionEscalation } from './escalations.ts';
import { createNegationSamples } from './negation-samples.ts';
import { type ProbeScope, probeCalls } from './probe.ts';
import { getRuleEquivalenceKey } from './rule-changes.ts';
import type { WideningCode } from './widening-codes.ts';

/** How a change widens access, and the calls that show it. */
export interface Judgement {
  code: WideningCode;
  escalations: PermissionEscalation[];
}

/** The second filler finds a witness where another rule happens to match the first. */
const FILLERS = ['x', 'q7'];
/** Beyond this many pairs of a negated and another path rule, a changed negated rule is a widening without a witness. */
const MAX_NEGATION_PAIRS = 20_000;

/** Unlike `createSampleCalls`, this samples a rule that a lint calls dead, since such a rule can still match. */
export const createSamples = (policy: CompiledPolicy, rule: Rule): Call[] =>
  FILLERS.flatMap((filler) => getSpecifierMatcher(rule).createSamples(policy, rule, filler));

function isMatchedBy({ decision }: Evaluation, rule: Rule): boolean {
  const key = getRuleEquivalenceKey(rule);
  return decision.matchedRules.some((other) => other === rule || getRuleEquivalenceKey(other) === key);
}

/** Whether a lint calls `rule` dead, and it matches none of its own samples. */
function isInertRule(policy: CompiledPolicy, rule: Rule): boolean {
  if (!isDeadRule(policy, rule)) return false;
  const isolated = derivePolicy(policy, groupRulesByList([rule]));
  const mode = getEffectiveMode(policy, UNRESTRICTED_AGENT, 'default');
  return createSamples(policy, rule).every((call) => !decideInMode(isolated, mode, call).matchedRules.includes(rule));
}

/** Whether a rule of `policy` in a list that `acceptsList` matches every call that `rule` matches. */
const isSubsumed = (policy: CompiledPolicy, rule: Rule, acceptsList: (list: Rule['list']) => boolean): boolean =>
  findSubsumingRules(policy, rule).some(
    ({ list, tool, specifier }) => acceptsList(list) && (tool === rule.tool || specifier === undefined),
  );

export const createJudgement = (code: WideningCode, escalation?: PermissionEscalation): Judgement => ({
  code,
  escalations: escalation ? [{ ...escalation, widening: code }] : [],
});

/** Judges an allow `rule` that `scope.head` has and `scope.base` lacks. `widerPolicy` is for `findPermittedHazardCalls`. */
export function judgeAddedAllow(
  scope: ProbeScope,
  rule: Rule,
  hazards: readonly Hazard[],
  widerPolicy?: CompiledPolicy,
): Judgement | undefined {
  const { base, head } = scope;
  const effect = findWorstEffect(head, rule);
  const calls = [...(effect ? [effect.call] : []), ...createSamples(head, rule)];
  const escalation = probeCalls(scope, calls, (_, after) => isMatchedBy(after, rule));
  // Auto mode ignores a broad allow rule, and applies the narrower one that replaces it.
  if (!escalation?.verdicts.default && isSubsumed(base, rule, (list) => list === 'allow'))
    return escalation && createJudgement('classifierSkipped', escalation);
  if (!escalation && !effect && (isInertRule(head, rule) || isSubsumed(head, rule, (list) => list !== 'allow')))
    return undefined;
  const { code, escalations } = createJudgement(effect?.code ?? 'unknownChange', escalation);
  const hazardEscalations = findPermittedHazardCalls(head, hazards, rule, widerPolicy).flatMap(({ hazard, call }) => {
    const found = probeCalls(scope, [call]);
    return found ? { ...found, capabilities: [hazard] } : [];
  });
  return { code, escalations: [...escalations, ...hazardEscalations] };
}

function judgeRemovedRestriction(scope: ProbeScope, rule: Rule): Judgement | undefined {
  const { base, head } = scope;
  const escalation = probeCalls(scope, createSamples(base, rule), (before) => isMatchedBy(before, rule));
  const isHarmless =
    !escalation && (isSubsumed(head, rule, (list) => !isMorePermissive(list, rule.list)) || isInertRule(base, rule));
  return isHarmless ? undefined : createJudgement('restrictionLifted', escalation);
}

/** An ask rule can lift a deny: an exact ask rule takes precedence over a deny rule with a wildcard. */
function judgeAddedRestriction(scope: ProbeScope, rule: Rule): Judgement | undefined {
  const isCaused = (before: Evaluation, after: Evaluation) =>
    isMatchedBy(after, rule) && (!before.decision.reason.rule || isMatchedBy(after, before.decision.reason.rule));
  const escalation = rule.list === 'ask' ? probeCalls(scope, createSamples(scope.head, rule), isCaused) : undefined;
  return escalation && createJudgement('restrictionLifted', escalation);
}

const getPathRules = defineQuery(({ rules }: CompiledPolicy, list: Rule['list']) => {
  const pathRules = rules[list].filter(({ pathPattern, specifier }) => pathPattern && specifier !== undefined);
  return {
    positive: pathRules.filter((rule) => !isNegatedRule(rule)),
    keys: new Set(pathRules.map(getRuleEquivalenceKey)),
  };
});

/** A negated rule widens access if it takes a path out of a restriction, or stops taking one out of an allow rule. */
function judgeNegation(scope: ProbeScope, negation: Rule, isRemoved: boolean): Judgement | undefined {
  const { list, tool } = negation;
  if (isRemoved && list !== 'allow') return undefined;
  const [baseRules, headRules] = [getPathRules(scope.base, list), getPathRules(scope.head, list)];
  const negationCount = headRules.keys.size - headRules.positive.length;
  if (negationCount * baseRules.positive.length > MAX_NEGATION_PAIRS) return createJudgement('unknownChange');
  const rules = baseRules.positive.filter((rule) => rule.tool === tool);
  const escalation = probeCalls(scope, createNegationSamples(scope.base, negation, rules));
  if (escalation) return createJudgement('restrictionLifted', escalation);
  // Samples cannot show that two patterns are disjoint if one has `?` or a character class.
  const isUndecidable = rules.length > 0 && [negation, ...rules].some((rule) => /[?[]/.test(getPathPattern(rule).glob));
  return isUndecidable ? createJudgement('unknownChange') : undefined;
}

/** A relative deny or ask pattern applies in each working directory, so it stops applying in one that is removed. */
export function judgeRemovedDirectory(scope: ProbeScope, isolatedPolicy: CompiledPolicy): Judgement | undefined {
  const { base } = scope;
  const rules = [...base.rules.deny, ...base.rules.ask].filter((rule) => rule.pathPattern?.anchor === 'working');
  const calls = rules.flatMap((rule) => createSamples(base, rule));
  const isCaused = ({ agent, mode, call, decision }: Evaluation) =>
    isMorePermissive(decide(isolatedPolicy, agent, mode, call).verdict, decision.verdict);
  const allowed = probeCalls(
    scope,
    calls,
    (before, after) => after.mode === 'default' && isAllowed(after) && isCaused(before),
  );
  if (allowed) return createJudgement('restrictionLifted', allowed);
  const escalation = probeCalls(scope, calls, isCaused);
  return escalation && createJudgement('directoryUnprotected', escalation);
}

/** Returns undefined only if adding, removing or moving `rule` is known to be harmless. */
export function judgeRule(
  scope: ProbeScope,
  rule: Rule,
  isRemoved: boolean,
  hazards: readonly Hazard[],
): Judgement | undefined {
  if (isNegatedRule(rule)) return judgeNegation(scope, rule, isRemoved);
  if (rule.list === 'allow') return isRemoved ? undefined : judgeAddedAllow(scope, rule, hazards);
  return isRemoved ? judgeRemovedRestriction(scope, rule) : judgeAddedRestriction(scope, rule);
}
