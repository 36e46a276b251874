import { type Agent, UNRESTRICTED_AGENT } from '../../engine/agent.ts';
import { decide } from '../../engine/decide.ts';
import type { SubcommandDecision } from '../../engine/decision.ts';
import type { Mode } from '../../engine/modes.ts';
import type { Rule } from '../../engine/rule.ts';
import { exceedsExpected, isExpectedVerdict, isMorePermissive, type Verdict } from '../../engine/verdict.ts';
import { type Call, getCallSubject, getWebSocketUrl } from '../../syntax/call.ts';
import { unique } from '../../util/collections.ts';
import { getSandboxOutcome, type SandboxOutcome } from '../sandbox/outcome.ts';
import { type AnswerData, buildAnswers, type ExplainContext, groupEquivalentAgents } from './answers.ts';
import { MAX_EXPLAINED_SUBCOMMANDS } from './approval.ts';
import { createInactiveRuleFinder, type InactiveRule } from './inactive-rules.ts';
import { findNearestRule, type RuleCategory } from './nearest-rule.ts';
import { findRuleMismatch, type RuleMismatch } from './rule-mismatch.ts';

export interface ExplainQuery extends ExplainContext {
  agents: readonly Agent[];
  modes: readonly Mode[];
  expect?: readonly Verdict[];
}

export interface CallAnalysis {
  call: Call;
  /** The most permissive verdict in `answers`. */
  verdict: Verdict;
  startMode: Mode;
  answers: AnswerData[];
  inactiveRules: InactiveRule[];
  nearestRules: { rule: Rule; mismatch: RuleMismatch }[];
  /** Present if the sandbox is enabled and the call can run. */
  sandbox?: SandboxOutcome;
  /** `unmet` holds indexes into `answers`. */
  expectation?: { verdicts: Verdict[]; met: boolean; unmet: number[] };
}

/** Unless a blocking rule matches, finds the nearest one, and the nearest allow rule if `call` needs approval. */
function analyzeNearestRules(
  context: ExplainContext,
  call: Call,
  needsApproval: boolean,
): CallAnalysis['nearestRules'] {
  // Command patterns never apply to a WebSocket.
  if (getWebSocketUrl(call)) return [];
  const { matchedRules, subcommands = [] } = decide(context.policy, UNRESTRICTED_AGENT, 'default', call);
  if (matchedRules.some(({ list }) => list !== 'allow')) return [];

  function analyzeCategory(category: RuleCategory, candidates: readonly SubcommandDecision[]) {
    const commands = unique(candidates.slice(0, MAX_EXPLAINED_SUBCOMMANDS).map(({ command }) => command));
    const subjects = subcommands.length > 0 ? commands : [getCallSubject(call) ?? call.tool];
    const nearMiss = findNearestRule(context.policy, category, call, subjects, new Set(matchedRules));
    return nearMiss ? [{ rule: nearMiss.rule, mismatch: findRuleMismatch(context, call, nearMiss) }] : [];
  }

  const lacksAllowRule = needsApproval && (subcommands.length > 0 || matchedRules.length === 0);
  const unmatched = subcommands.filter(({ verdict, matchedRules }) => verdict !== 'allow' && matchedRules.length === 0);
  return [...analyzeCategory('blocking', subcommands), ...(lacksAllowRule ? analyzeCategory('allow', unmatched) : [])];
}

/** Among several agents, those that lack the tool meet any expectation, unless all of them lack it. */
export function evaluateExpectation(
  { agents }: ExplainQuery,
  verdicts: readonly Verdict[],
  answers: readonly AnswerData[],
) {
  const acceptsUnavailable = agents.length > 1 && answers.some(({ decision }) => decision.verdict !== 'unavailable');
  const unmet = answers.flatMap(({ decision: { verdict }, delegation, skillGrants }, index) => {
    const expected = acceptsUnavailable && verdict === 'unavailable' ? [...verdicts, verdict] : verdicts;
    const isExceededBySkill = skillGrants.some(({ evaluation }) =>
      exceedsExpected(expected, evaluation.decision.verdict),
    );
    return isExpectedVerdict(expected, verdict, delegation?.decision.verdict) && !isExceededBySkill ? [] : index;
  });
  return { verdicts: [...verdicts], met: unmet.length === 0, unmet };
}

export function createExplainer(query: ExplainQuery): (call: Call) => CallAnalysis {
  const { policy, agents, modes, expect } = query;
  const agentGroups = groupEquivalentAgents(query, agents);
  const findInactiveRules = createInactiveRuleFinder(query);
  return (call) => {
    const answers = buildAnswers(query, agentGroups, modes, () => call);
    const verdicts = answers.map(({ decision }) => decision.verdict);
    const needsApproval = answers.some(({ approval }) => approval);
    return {
      call,
      verdict: verdicts.reduce((a, b) => (isMorePermissive(b, a) || a === 'unavailable' ? b : a)),
      startMode: policy.startMode.interactive,
      answers,
      inactiveRules: findInactiveRules(call),
      nearestRules: analyzeNearestRules(query, call, needsApproval),
      sandbox: verdicts.some((verdict) => isMorePermissive(verdict, 'deny'))
        ? getSandboxOutcome(policy, call)
        : undefined,
      expectation: expect && evaluateExpectation(query, expect, answers),
    };
  };
}
