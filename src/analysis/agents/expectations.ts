import type { Expectation } from '../../config/types.ts';
import type { Agent } from '../../engine/agent.ts';
import type { CompiledPolicy } from '../../engine/compile.ts';
import type { Evaluation } from '../../engine/decision.ts';
import type { Mode } from '../../engine/modes.ts';
import { exceedsExpected, isExpectedVerdict } from '../../engine/verdict.ts';
import { getEffectivePermission, isEvaluationMorePermissive } from './effective-permissions.ts';
import type { SkillGrant, SkillGrantFinder } from './skill-grants.ts';

/** An evaluation that violates an expectation while the main conversation is in `mode`. */
export interface ExpectationViolation extends SkillGrant {
  mode: Mode;
}

/** Returns the violations of an expectation. `skills` is empty in one that needs no active skill. */
export function findExpectationViolations(
  policy: CompiledPolicy,
  agent: Agent,
  { call, verdicts, modes }: Pick<Expectation, 'call' | 'verdicts' | 'modes'>,
  findSkillGrants: SkillGrantFinder,
): ExpectationViolation[] {
  return modes.flatMap((mode) => {
    const { direct, transitive } = getEffectivePermission(policy, agent, mode, call);
    let violation: Evaluation | undefined;
    if (!isExpectedVerdict(verdicts, direct.decision.verdict, transitive.decision.verdict)) {
      violation = verdicts.includes(direct.decision.verdict) ? transitive : direct;
    }
    const grants = findSkillGrants(agent, mode, call).filter(
      ({ evaluation }) =>
        exceedsExpected(verdicts, evaluation.decision.verdict) &&
        (!violation || isEvaluationMorePermissive(evaluation, violation)),
    );
    return [...(violation ? [{ skills: [], evaluation: violation }] : []), ...grants].map((grant) => ({
      ...grant,
      mode,
    }));
  });
}
