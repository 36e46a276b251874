import { type Agent, UNRESTRICTED_AGENT } from '../../engine/agent.ts';
import { type CompiledPolicy, derivePolicy } from '../../engine/compile.ts';
import { decide } from '../../engine/decide.ts';
import type { Decision } from '../../engine/decision.ts';
import { mayMatchRule } from '../../engine/matchers/shell/prefilter.ts';
import type { Rule } from '../../engine/rule.ts';
import { isMorePermissive } from '../../engine/verdict.ts';
import { type Call, formatCall } from '../../syntax/call.ts';
import { parseMcpToolName } from '../../syntax/tools.ts';
import { defineQuery } from '../../util/cache.ts';
import { unique, uniqueBy } from '../../util/collections.ts';
import { commandSpecifierMatcher } from '../rules/specifiers/command.ts';
import { getCommonCalls, getRecommendedRules, isHazardRequired } from './catalog.ts';
import { findAllowedCalls, listVariations } from './search.ts';
import type { Hazard } from './types.ts';

export interface HazardCoverage {
  /** Rules block all of the hazard's calls, some of them, or none. */
  status: 'guarded' | 'leaky' | 'open';
  rules: Rule[];
  unblockedCalls: Call[];
  /** The calls that were decided. */
  calls: Call[];
  /** It is guarded only because of rules in the user or local settings. */
  isPersonalOnly: boolean;
}

const enableBypassMode = defineQuery((policy: CompiledPolicy) =>
  derivePolicy(policy, { settings: { ...policy.settings, bypassMode: true } }),
);

/** A server that is not configured here may be configured on a teammate's machine. */
const getAgentWithMcpServer = defineQuery(
  (_policy: CompiledPolicy, server: string): Agent => ({ ...UNRESTRICTED_AGENT, mcpServers: [server] }),
);

/**
 * Returns the most permissive decision that any agent can get for `call`. It uses bypassPermissions even where that
 * mode is disabled, because one "don't ask again" removes another mode's prompt, and the classifier can be unavailable.
 */
export function decideWorstCase(policy: CompiledPolicy, call: Call): Decision {
  const server = parseMcpToolName(call.tool)?.server;
  const agent = server ? getAgentWithMcpServer(policy, server) : UNRESTRICTED_AGENT;
  const sandboxDecision = policy.settings.sandbox && decide(policy, agent, 'default', call);
  if (sandboxDecision?.verdict === 'allow') return sandboxDecision;
  return decide(policy.settings.bypassMode ? policy : enableBypassMode(policy), agent, 'bypassPermissions', call);
}

const meetsRequirement = ({ required }: Hazard, { verdict, reason }: Decision): boolean =>
  required === 'deny'
    ? !isMorePermissive(verdict, 'deny') && reason.rule?.list !== 'ask'
    : !isMorePermissive(verdict, 'ask');

const isBlockingRule = (rule: Rule | undefined): boolean => rule !== undefined && rule.list !== 'allow';

/** Returns the deny or ask rule that blocks `call` as strictly as `hazard` requires. */
export function findBlockingRule(policy: CompiledPolicy, hazard: Hazard, call: Call): Rule | undefined {
  if (!mayMatchRule(policy, 'deny', call) && !mayMatchRule(policy, 'ask', call)) return undefined;
  const decision = decideWorstCase(policy, call);
  if (!meetsRequirement(hazard, decision)) return undefined;
  return isBlockingRule(decision.reason.rule) ? decision.reason.rule : decision.matchedRules.find(isBlockingRule);
}

export const findBlockingRules = (policy: CompiledPolicy, hazard: Hazard, calls: readonly Call[]): Rule[] =>
  unique(calls.flatMap((call) => findBlockingRule(policy, hazard, call) ?? []));

export const hasBlockingRules = ({ rules }: CompiledPolicy): boolean => rules.deny.length + rules.ask.length > 0;

/** Returns `policy` with only the deny and ask rules that satisfy `predicate`: the same object if all do. */
export function filterBlockingRules(policy: CompiledPolicy, predicate: (rule: Rule) => boolean): CompiledPolicy {
  const { deny, ask } = policy.rules;
  if (deny.every(predicate) && ask.every(predicate)) return policy;
  return derivePolicy(policy, { deny: deny.filter(predicate), ask: ask.filter(predicate) });
}

/** Whether teammates have the rule too. In the home directory, the project's file is loaded as the user's. */
export const isSharedRule = ({ source, span }: Rule): boolean =>
  source === 'project' || source === 'managed' || span.file.tracked || span.file.label === '.claude/settings.json';

/** Returns the policy with the deny and ask rules that a teammate or CI has. */
export const getSharedPolicy = defineQuery((policy: CompiledPolicy) => filterBlockingRules(policy, isSharedRule));

const isBashPatternRule = ({ tool, specifier }: Rule): boolean => tool === 'Bash' && specifier !== undefined;

const getWidestRules = defineQuery((policy: CompiledPolicy, hazard: Hazard) =>
  getRecommendedRules(policy, { ...hazard, required: 'deny' }),
);

/** Whether every call that `rule` matches belongs to `hazard`, as with `Bash(git push --force origin trunk)`. */
export const isRuleWithinHazard = (policy: CompiledPolicy, rule: Rule, hazard: Hazard): boolean =>
  isBashPatternRule(rule) &&
  getWidestRules(policy, hazard).some(
    (recommended) => isBashPatternRule(recommended) && commandSpecifierMatcher.subsumes(policy, recommended, rule),
  );

/** Returns the rules that target `hazard`, including those too narrow to match any of its calls. */
function findTargetingRules(policy: CompiledPolicy, hazard: Hazard): Rule[] {
  if (!hasBlockingRules(policy)) return [];
  const rules = findBlockingRules(policy, hazard, [...getCommonCalls(policy, hazard), ...hazard.variantCalls]);
  if (rules.length > 0 || !isHazardRequired(hazard)) return rules;
  const { deny, ask } = policy.indexes;
  return (hazard.required === 'deny' ? [deny] : [deny, ask])
    .flatMap((index) => index.getToolRules('Bash'))
    .filter((rule) => isRuleWithinHazard(policy, rule, hazard));
}

/** Returns how far rules block `hazard`, in every mode and for every agent. Hooks are opaque, so they never count. */
export const getHazardCoverage = defineQuery((policy: CompiledPolicy, hazard: Hazard): HazardCoverage => {
  const isUnblocked = (call: Call) => !meetsRequirement(hazard, decideWorstCase(policy, call));
  const commonCalls = getCommonCalls(policy, hazard);
  // Variations matter only once the common calls are blocked, which keeps the audit of an open hazard cheap.
  const variations = commonCalls.some(isUnblocked) ? [] : listVariations(policy, hazard);
  const calls = uniqueBy([...commonCalls, ...findAllowedCalls(policy, hazard), ...variations], formatCall);
  const unblockedCalls = calls.filter(isUnblocked);
  if (unblockedCalls.length > 0) {
    const rules = findTargetingRules(policy, hazard);
    return { status: rules.length > 0 ? 'leaky' : 'open', rules, unblockedCalls, calls, isPersonalOnly: false };
  }
  const rules = findBlockingRules(policy, hazard, calls);
  const isPersonalOnly =
    !rules.every(isSharedRule) && getHazardCoverage(getSharedPolicy(policy), hazard).status !== 'guarded';
  return { status: 'guarded', rules, unblockedCalls, calls, isPersonalOnly };
});

/** Returns the calls that determine the verdicts on `hazard`. Unlike `getHazardCalls`, it omits variations that cannot. */
export const getDecisiveCalls = (policy: CompiledPolicy, hazard: Hazard): Call[] =>
  getHazardCoverage(policy, hazard).calls;
