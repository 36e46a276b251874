import type { Agent } from '../../engine/agent.ts';
import { activateSkill, type CompiledPolicy } from '../../engine/compile.ts';
import type { Evaluation } from '../../engine/decision.ts';
import type { Mode } from '../../engine/modes.ts';
import type { Skill } from '../../engine/policy.ts';
import type { Call } from '../../syntax/call.ts';
import { getOrCompute } from '../../util/cache.ts';
import { getEffectivePermission, isEvaluationMorePermissive } from './effective-permissions.ts';

/** A more permissive evaluation of a call while all of `skills` are active. */
export interface SkillGrant {
  skills: readonly Skill[];
  evaluation: Evaluation;
}

export type SkillGrantFinder = (agent: Agent, mode: Mode, call: Call) => SkillGrant[];

/**
 * Finds each skill or command whose `allowed-tools` make a verdict more permissive, directly or through delegation.
 * Every skill counts for every agent, since the user can activate one without the Skill tool.
 */
export function createSkillGrantFinder(policy: CompiledPolicy): SkillGrantFinder {
  const grantingSkills = policy.skills.filter(({ rules }) => rules.length > 0);
  if (grantingSkills.length === 0) return () => [];
  const indexes = new Map(grantingSkills.map((skill, index) => [skill, index]));
  const policies = new Map<string, CompiledPolicy>();
  const activateSkills = (skills: readonly Skill[]): CompiledPolicy =>
    getOrCompute(policies, skills.map((skill) => indexes.get(skill)).join(), () =>
      skills.reduce(activateSkill, policy),
    );
  const withAllSkills = activateSkills(grantingSkills);

  return (agent, mode, call) => {
    const base = getEffectivePermission(policy, agent, mode, call);
    function findEscalation(activePolicy: CompiledPolicy): Evaluation | undefined {
      const { direct, transitive } = getEffectivePermission(activePolicy, agent, mode, call);
      if (isEvaluationMorePermissive(transitive, base.transitive)) return transitive;
      return isEvaluationMorePermissive(direct, base.direct) ? direct : undefined;
    }
    function findGrant(skills: readonly Skill[]): SkillGrant | [] {
      const evaluation = findEscalation(activateSkills(skills));
      return evaluation ? { skills, evaluation } : [];
    }

    const mostPermissive = findEscalation(withAllSkills);
    if (!mostPermissive) return [];
    const isMostPermissive = ({ evaluation }: SkillGrant) => !isEvaluationMorePermissive(mostPermissive, evaluation);
    const matchedRules = new Set(mostPermissive.decision.matchedRules);
    const isMatching = ({ rules }: Skill) => rules.some((rule) => matchedRules.has(rule));
    const matchingSkills = grantingSkills.filter(isMatching);
    // One query rules out all other skills, unless a rule applies without appearing in `matchedRules`.
    const canOthersEscalate = findEscalation(activateSkills(grantingSkills.filter((skill) => !isMatching(skill))));
    const singleGrants = (canOthersEscalate ? grantingSkills : matchingSkills).flatMap((skill) => findGrant([skill]));
    if (singleGrants.some(isMostPermissive)) return singleGrants;

    // Different skills approve different subcommands of a compound command.
    const jointGrant = [findGrant(matchingSkills)].flat().find(isMostPermissive);
    return [...singleGrants, jointGrant ?? { skills: grantingSkills, evaluation: mostPermissive }];
  };
}
