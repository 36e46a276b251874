import { type Call, getCallSubject, getWebSocketUrl } from '../syntax/call.ts';
import { getToolKind, TOOLS } from '../syntax/tools.ts';
import { defineQuery } from '../util/cache.ts';
import type { Agent } from './agent.ts';
import { type CompiledPolicy, derivePolicy } from './compile.ts';
import type { Decision } from './decision.ts';
import { getHookApprovalIndex } from './hooks.ts';
import type { Match, MatchedCall } from './match.ts';
import { matchFetchCall, matchWebSocketCall } from './matchers/domain.ts';
import { matchAgentCall, matchCallWithoutSubject, matchSkillCall } from './matchers/named.ts';
import { matchEditCall, matchReadCall } from './matchers/path/match.ts';
import { matchShellCall } from './matchers/shell/match.ts';
import { type EffectiveMode, getAttendedMode, getEffectiveMode, type Mode } from './modes.ts';
import { applyHookApprovals, resolveDecision } from './precedence.ts';
import { flattenRuleSet, mapRuleLists, NO_RULES, type Rule } from './rule.ts';
import { getToolUnavailableReason } from './tool-sets.ts';

function matchSubject(policy: CompiledPolicy, call: Call, toolAllowRules: readonly Rule[]): Match {
  const webSocketUrl = getWebSocketUrl(call);
  if (webSocketUrl) return matchWebSocketCall(policy, webSocketUrl, toolAllowRules);
  const subject = getCallSubject(call);
  const kind = getToolKind(call.tool);
  switch (kind) {
    case 'read':
    case 'search':
      return matchReadCall(policy, call, toolAllowRules);
    case 'edit':
      return matchEditCall(policy, call, toolAllowRules);
    case 'fetch':
      return matchFetchCall(policy, subject ?? '', toolAllowRules);
    case 'agent':
      return matchAgentCall(policy, subject ?? 'general-purpose', toolAllowRules);
    case 'skill':
      return matchSkillCall(policy, subject ?? '', toolAllowRules);
    default:
      return matchCallWithoutSubject(kind, toolAllowRules);
  }
}

function matchCall(policy: CompiledPolicy, call: Call): MatchedCall {
  const toolRules = mapRuleLists((list) => policy.indexes[list].matchToolName(call));
  const ruleTool = TOOLS.get(call.tool)?.ruleTool;
  if (ruleTool) toolRules.ask = toolRules.ask.concat(policy.indexes.ask.getToolLevelRules(ruleTool));
  const { deny, ask, allow } = toolRules;
  if (getToolKind(call.tool) === 'shell' && !getWebSocketUrl(call)) {
    const { match, matchedRules } = matchShellCall(policy, call);
    return { tool: call.tool, toolRules, subject: match, matchedRules: deny.concat(ask, matchedRules, allow) };
  }
  const subject = matchSubject(policy, call, allow);
  return { tool: call.tool, toolRules, subject, matchedRules: deny.concat(ask, flattenRuleSet(subject.rules)) };
}

const getConditionPolicy = defineQuery((policy: CompiledPolicy, condition: Rule) =>
  derivePolicy(policy, { deny: [condition], ask: [], allow: [], hookApprovals: [] }),
);

/** Applies the approving hooks of the agent `owner`, or without one those of every agent. */
function applyHooks(
  policy: CompiledPolicy,
  mode: EffectiveMode,
  call: Call,
  decision: Decision,
  owner?: string,
): Decision {
  if (policy.hookApprovals.length === 0) return decision;
  const hooks = getHookApprovalIndex(policy)(call.tool, owner).filter(
    ({ condition }) =>
      !condition || decideInMode(getConditionPolicy(policy, condition), mode, call).matchedRules.length > 0,
  );
  // A hook can answer a prompt that no person would see.
  const attendedMode = getAttendedMode(policy, mode);
  const attended = attendedMode === mode ? decision : decideInMode(policy, attendedMode, call);
  const result = applyHookApprovals(attendedMode, attended, hooks);
  return result.verdict === 'allow' ? result : decision;
}

/** Decides `call` for an agent that has the tool and runs in `mode`. */
export function decideInMode(policy: CompiledPolicy, mode: EffectiveMode, call: Call): Decision {
  const { match, decisions } = policy.calls.getOrCompute(call, () => ({
    match: matchCall(policy, call),
    decisions: [],
  }));
  decisions[mode.id] ??= applyHooks(policy, mode, call, resolveDecision(policy, mode, match));
  return decisions[mode.id] as Decision;
}

/** Returns what Claude Code does with `agent`'s call while the main conversation is in `mode`, and why. */
export function decide(policy: CompiledPolicy, agent: Agent, mode: Mode, call: Call): Decision {
  const reason = getToolUnavailableReason(policy, agent, call.tool);
  if (reason) return { verdict: 'unavailable', reason, matchedRules: reason.rule ? [reason.rule] : NO_RULES };
  const effectiveMode = getEffectiveMode(policy, agent, mode);
  const decision = decideInMode(policy, effectiveMode, call);
  return agent.definition ? applyHooks(policy, effectiveMode, call, decision, agent.definition.name) : decision;
}
