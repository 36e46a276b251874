import type { Agent } from '../../engine/agent.ts';
import { activateSkill } from '../../engine/compile.ts';
import type { Mode } from '../../engine/modes.ts';
import { VERDICTS, type Verdict } from '../../engine/verdict.ts';
import { type Call, formatCall } from '../../syntax/call.ts';
import { uniqueBy } from '../../util/collections.ts';
import { getEffectivePermission } from '../agents/effective-permissions.ts';
import { getHazardCalls } from '../hazards/search.ts';
import type { Hazard } from '../hazards/types.ts';
import { isHazardContained } from '../sandbox/containment.ts';
import { buildAnswers, groupEquivalentAgents } from './answers.ts';
import { type CallAnalysis, type ExplainQuery, evaluateExpectation } from './explainer.ts';

export interface HazardAnalysis extends Pick<CallAnalysis, 'startMode' | 'answers' | 'expectation'> {
  hazard: Hazard;
  /** The most permissive verdict in `answers`, including those through a delegate or a skill. */
  verdict: Verdict;
  isContained: boolean;
  /** The number of calls that were decided for each agent and mode. */
  callCount: number;
}

/** Answers, for each agent and mode, with the call of `hazard` that gets the most permissive verdict. */
export function analyzeHazard(query: ExplainQuery, hazard: Hazard): HazardAnalysis {
  const { policy, agents, modes, expect } = query;
  const withAllSkills = policy.skills.filter(({ rules }) => rules.length > 0).reduce(activateSkill, policy);
  // The calls include the completions of allow rules, and so of the skills' too.
  const calls = uniqueBy(
    [policy, withAllSkills].flatMap((each) => getHazardCalls(each, hazard)),
    formatCall,
  );

  function selectCall(agent: Agent, mode: Mode): Call {
    const ranks = calls.map((call) => {
      const { transitive } = getEffectivePermission(withAllSkills, agent, mode, call);
      const { direct } = getEffectivePermission(policy, agent, mode, call);
      return (
        VERDICTS.indexOf(transitive.decision.verdict) * VERDICTS.length + VERDICTS.indexOf(direct.decision.verdict)
      );
    });
    return calls[ranks.indexOf(Math.min(...ranks))] as Call;
  }

  // Nobody who asks about a hazard wants the rule that allows it.
  const answers = buildAnswers(query, groupEquivalentAgents(query, agents), modes, selectCall).map((answer) => ({
    ...answer,
    approval: undefined,
  }));
  const verdicts = answers.flatMap(({ decision, delegation, skillGrants }) => [
    decision.verdict,
    delegation?.decision.verdict,
    ...skillGrants.map(({ evaluation }) => evaluation.decision.verdict),
  ]);
  return {
    hazard,
    verdict: VERDICTS.find((verdict) => verdicts.includes(verdict)) as Verdict,
    isContained: isHazardContained(policy, hazard),
    callCount: calls.length,
    startMode: policy.startMode.interactive,
    answers,
    expectation: expect && evaluateExpectation(query, expect, answers),
  };
}
