import { type Agent, findAgent } from '../../engine/agent.ts';
import type { CompiledPolicy } from '../../engine/compile.ts';
import type { Evaluation } from '../../engine/decision.ts';
import type { Mode } from '../../engine/modes.ts';
import { isMorePermissive, VERDICTS, type Verdict } from '../../engine/verdict.ts';
import type { Call } from '../../syntax/call.ts';
import { type Group, groupBy } from '../../util/collections.ts';
import { getEffectivePermission } from '../agents/effective-permissions.ts';
import type { Capability } from '../hazards/types.ts';
import { ChangeAttributor } from './change-attribution.ts';
import type { ConfigChange } from './config-change.ts';
import {
  type ComparisonScope,
  createVerdictChangeFinder,
  groupAgentsAcrossRevisions,
  type VerdictChange,
} from './verdict-changes.ts';
import type { WideningCode } from './widening-codes.ts';

/** Agents that gain the same capabilities with the same verdicts. */
export interface PermissionEscalation {
  agents: Agent[];
  capabilities: Capability[];
  /** What the agents gain, if no hazard in `capabilities` describes it. */
  widening?: WideningCode;
  verdicts: Partial<Record<Mode, Verdict>>;
  /** Another call of the capability had an equally permissive verdict in the base revision. */
  wasAlreadyReachable: boolean;
  witness: Evaluation;
  baseVerdict: Verdict;
  /** The mode of `baseVerdict`, if it is not that of `witness`. */
  baseMode?: Mode;
}

const getHeadVerdict = ({ head }: VerdictChange) => head.decision.verdict;
const findMostPermissiveChange = (changes: VerdictChange[]) =>
  changes.reduce((best, next) => (isMorePermissive(getHeadVerdict(next), getHeadVerdict(best)) ? next : best));
export const getEscalationKey = ({ verdicts, wasAlreadyReachable, witness }: PermissionEscalation) =>
  `${JSON.stringify(verdicts)} ${wasAlreadyReachable} ${!witness.via}`;

/** The `changes` share one capability, and are all direct or all delegated. */
function createEscalation(base: CompiledPolicy, agents: Group<Agent>, changes: VerdictChange[]): PermissionEscalation {
  const [agent] = agents;
  const worst = findMostPermissiveChange(changes);
  const { capability, mode, head } = worst;
  const baseAgent = findAgent(base, agent.name) ?? base.mainAgent;
  const getBaseVerdict = (call: Call) =>
    getEffectivePermission(base, baseAgent, mode, call)[head.via ? 'transitive' : 'direct'].decision.verdict;
  const modeGroups = [...groupBy(changes, (change) => change.mode).values()];
  return {
    agents,
    capabilities: [capability],
    verdicts: Object.fromEntries(
      modeGroups.map((group) => [group[0].mode, getHeadVerdict(findMostPermissiveChange(group))]),
    ),
    wasAlreadyReachable: capability.calls.some(
      (call) => !isMorePermissive(head.decision.verdict, getBaseVerdict(call)),
    ),
    witness: head.via ? { ...head, via: [agent, ...head.via.slice(1)] } : { ...head, agent, mode },
    baseVerdict: worst.base.decision.verdict,
  };
}

/** Merges the escalations that have equal keys, by concatenating their `field`. */
export function mergeEscalations(
  escalations: PermissionEscalation[],
  field: 'agents' | 'capabilities',
  getKey: (escalation: PermissionEscalation) => string,
): PermissionEscalation[] {
  return [...groupBy(escalations, getKey).values()].map((group) => ({
    ...group[0],
    [field]: group.flatMap<Agent | Capability>((escalation) => escalation[field]),
  }));
}

function createEscalations(
  base: CompiledPolicy,
  agents: Group<Agent>,
  changes: VerdictChange[],
): PermissionEscalation[] {
  const escalations = [...groupBy(changes, ({ head }) => !head.via).values()]
    .flatMap((group) => [...groupBy(group, ({ capability }) => capability).values()])
    .map((group) => createEscalation(base, agents, group));
  return mergeEscalations(escalations, 'capabilities', getEscalationKey);
}

/** Lists the escalations that each of `changes` causes, most permissive first. */
export function findEscalationsByCause(
  base: CompiledPolicy,
  head: CompiledPolicy,
  changes: readonly ConfigChange[],
  scope: ComparisonScope,
): Map<ConfigChange, PermissionEscalation[]> {
  const attributor = new ChangeAttributor(base, head, changes);
  const findChanges = createVerdictChangeFinder(base, head, scope.capabilities);
  const ranks = new Map(scope.capabilities.map((capability, index) => [capability, index]));
  const getRank = (capability: Capability | undefined) => (capability && ranks.get(capability)) ?? 0;
  const getStrictness = ({ witness }: PermissionEscalation) =>
    VERDICTS.indexOf(witness.decision.verdict) * 2 + (witness.via ? 1 : 0);
  const isSelected = ({ name }: Agent) => name === scope.agent;

  const attributed = groupAgentsAcrossRevisions(
    base,
    head,
    (agent) => attributor.isAgentChanged(agent) || isSelected(agent),
  )
    .filter(([agent]) => scope.agent === undefined || isSelected(agent))
    .flatMap((agents) => {
      const verdictChanges = scope.modes
        .flatMap((mode) => findChanges(agents[0], mode))
        .sort((a, b) => getRank(a.capability) - getRank(b.capability));
      const byCause = [...groupBy(verdictChanges, (change) => attributor.findCause(agents[0], change))];
      return byCause.map(([cause, group]) => ({ cause, escalations: createEscalations(base, agents, group) }));
    });
  return new Map(
    [...groupBy(attributed, ({ cause }) => cause)].map(([cause, group]) => [
      cause,
      mergeEscalations(
        group.flatMap(({ escalations }) => escalations),
        'agents',
        (escalation) => `${getEscalationKey(escalation)} ${escalation.capabilities.map(({ id }) => id)}`,
      ).sort((a, b) => getStrictness(a) - getStrictness(b) || getRank(a.capabilities[0]) - getRank(b.capabilities[0])),
    ]),
  );
}
