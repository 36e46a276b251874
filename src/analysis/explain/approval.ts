import { type CompiledPolicy, derivePolicy } from '../../engine/compile.ts';
import { decideInMode } from '../../engine/decide.ts';
import type { Decision, Reason } from '../../engine/decision.ts';
import { isRuleIgnoredInMode } from '../../engine/ignored-rules.ts';
import type { EffectiveMode } from '../../engine/modes.ts';
import { createRule, groupRulesByList } from '../../engine/rule.ts';
import { type Call, createCall, getWebSocketUrl } from '../../syntax/call.ts';
import { findSecrets } from '../../syntax/secrets/scan.ts';
import { getRuleTool, getToolKind } from '../../syntax/tools.ts';
import { getOrCompute, lazy } from '../../util/cache.ts';
import { unique } from '../../util/collections.ts';
import { findMatchingHazards } from '../hazards/classify.ts';
import type { Hazard } from '../hazards/types.ts';
import { draftRuleTexts } from '../suggest/draft-rules.ts';

export const MAX_EXPLAINED_SUBCOMMANDS = 50;

/** A condition on adding the approving rules. */
type ApprovalCaveat = 'contains-credential' | 'managed-only' | 'contains-home' | 'untrusted' | 'untrusted-run';

/** The narrowest allow rules that together approve a call. If there are none, `code` says why. */
export type ApprovalResult = { rules: string[] /** The hazards that `rules` would allow. */; hazards?: Hazard[] } & (
  | { code?: ApprovalCaveat | 'ask-rule' | 'ignored-in-mode' }
  | { code: 'needs-tool-level-rule'; tool: string }
  | { code: 'restricted'; reason: Reason }
);

/** Returns sets of allow rules that might approve `call`, the narrowest first. */
function draftCandidateSets({ environment }: CompiledPolicy, call: Call, decision: Decision): string[][] {
  const draftRules = (tool: string, subject: string) => draftRuleTexts(environment, createCall(tool, subject), 'allow');
  const callRules = draftRuleTexts(environment, call, 'allow');
  const unapproved = decision.subcommands?.filter(({ verdict }) => verdict !== 'allow') ?? [];
  if (getToolKind(call.tool) !== 'shell' || unapproved.length > MAX_EXPLAINED_SUBCOMMANDS) return [callRules];
  const commandRules = unique(unapproved.flatMap(({ command }) => draftRules(call.tool, command)));
  const paths = unique([decision, ...unapproved].flatMap(({ reason }) => reason.subject ?? []));
  const pathRuleSets = ['Read', 'Edit'].map((tool) => paths.flatMap((path) => draftRules(tool, path)));
  return [commandRules, callRules, ...pathRuleSets, ...pathRuleSets.map((rules) => [...commandRules, ...rules])];
}

function findCaveat(
  { isManagedOnly, environment, settings }: CompiledPolicy,
  rules: readonly string[],
): ApprovalCaveat | undefined {
  const containsCredential = (text: string) =>
    findSecrets({ path: '', label: '', text }).some(({ isHighConfidence }) => isHighConfidence);
  if (rules.some(containsCredential)) return 'contains-credential';
  if (isManagedOnly) return 'managed-only';
  if (rules.some((rule) => rule.includes(`${environment.home}/`))) return 'contains-home';
  if (environment.trusted) return undefined;
  return settings.isUnattended ? 'untrusted-run' : 'untrusted';
}

const createLocalAllowRules = (texts: readonly string[]) => texts.map((text) => createRule(text, 'allow', 'local'));

/** Returns a function that finds the approval of `call` in one mode. `decideInMode()` verifies each candidate. */
export function createApprovalFinder(policy: CompiledPolicy, hazards: readonly Hazard[], call: Call) {
  // The modes mostly produce the same candidates.
  const derivedPolicies = new Map<string, CompiledPolicy>();
  const caveats = new Map<string, ApprovalCaveat | undefined>();
  const getHazards = lazy(() => findMatchingHazards(policy, hazards, call));

  return (mode: EffectiveMode, decision: Decision): ApprovalResult | undefined => {
    const { verdict, reason, matchedRules } = decision;
    // A call that the user denies explicitly is not waiting for approval.
    if (verdict === 'allow' || verdict === 'unavailable' || reason.rule?.list === 'deny') return undefined;

    function decideWithRules(texts: readonly string[]): Decision {
      // Omitting the allow rules that do not match avoids indexing thousands of them for each candidate.
      const derivedPolicy = getOrCompute(derivedPolicies, texts.join('\0'), () =>
        derivePolicy(policy, { allow: [...groupRulesByList(matchedRules).allow, ...createLocalAllowRules(texts)] }),
      );
      return decideInMode(derivedPolicy, mode, call);
    }

    const candidates = draftCandidateSets(policy, call, decision).filter(({ length }) => length > 0);
    const rules = candidates.find((texts) => decideWithRules(texts).verdict === 'allow');
    if (rules)
      return {
        rules,
        hazards: getHazards(),
        code: getOrCompute(caveats, rules.join('\0'), () => findCaveat(policy, rules)),
      };
    if (reason.rule?.list === 'ask') return { rules: [], code: 'ask-rule' };
    if (createLocalAllowRules(candidates[0] ?? []).some((rule) => isRuleIgnoredInMode(policy, mode, rule))) {
      return { rules: [], code: 'ignored-in-mode' };
    }
    const tool = getToolKind(call.tool) === 'shell' && !getWebSocketUrl(call) ? getRuleTool(call.tool) : call.tool;
    const widest = decideWithRules([tool]);
    if (widest.verdict === 'allow') return { rules: [], code: 'needs-tool-level-rule', tool };
    return { rules: [], code: 'restricted', reason: widest.reason.kind === 'safety' ? widest.reason : reason };
  };
}
