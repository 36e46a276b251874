import { type Agent, findAgent } from '../../engine/agent.ts';
import type { CompiledPolicy } from '../../engine/compile.ts';
import type { Evaluation } from '../../engine/decision.ts';
import type { Mode } from '../../engine/modes.ts';
import { isMorePermissive } from '../../engine/verdict.ts';
import type { Call } from '../../syntax/call.ts';
import type { Group } from '../../util/collections.ts';
import { evaluateCall } from '../agents/delegation.ts';
import type { PermissionEscalation } from './escalations.ts';
import { isSearchToolReplacingBash } from './verdict-changes.ts';

/** The verdicts to compare. The agents of a group are equivalent in both policies. */
export interface ProbeScope {
  base: CompiledPolicy;
  head: CompiledPolicy;
  agentGroups: readonly Group<Agent>[];
  modes: readonly Mode[];
  /** Represents an agent that `base` lacks. The default is the main conversation. */
  baseAgent?: Agent;
  /** The mode in which `base` is evaluated. The default is that of `head`. */
  baseMode?: Mode;
}

export type CausalityTest = (base: Evaluation, head: Evaluation) => boolean;

/** Returns the escalation on the first of `calls` whose verdict is more permissive in a way that `isCaused` accepts. */
export function probeCalls(
  { base, head, agentGroups, modes, baseMode, baseAgent: fallbackAgent = base.mainAgent }: ProbeScope,
  calls: readonly Call[],
  isCaused: CausalityTest = () => true,
): PermissionEscalation | undefined {
  for (const call of calls) {
    let escalation: PermissionEscalation | undefined;
    for (const agents of agentGroups) {
      const baseAgent = findAgent(base, agents[0].name) ?? fallbackAgent;
      if (isSearchToolReplacingBash(base, baseAgent, call.tool)) continue;
      const changes = modes
        .map((mode) => ({
          before: evaluateCall(base, baseAgent, baseMode ?? mode, call),
          after: evaluateCall(head, agents[0], mode, call),
        }))
        .filter(
          ({ before, after }) =>
            isMorePermissive(after.decision.verdict, before.decision.verdict) && isCaused(before, after),
        );
      const worst = changes.find(({ after }) => after.decision.verdict === 'allow') ?? changes[0];
      if (!worst) continue;
      const verdicts = Object.fromEntries(changes.map(({ after }) => [after.mode, after.decision.verdict]));
      escalation ??= {
        agents: [],
        capabilities: [],
        verdicts,
        wasAlreadyReachable: false,
        witness: worst.after,
        baseVerdict: worst.before.decision.verdict,
        baseMode,
      };
      if (JSON.stringify(verdicts) === JSON.stringify(escalation.verdicts))
        escalation.agents = escalation.agents.concat(agents);
    }
    if (escalation) return escalation;
  }
  return undefined;
}
