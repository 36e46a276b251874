import { compareBySeverity, type Severity } from '../../config/severity.ts';
import { findAgent } from '../../engine/agent.ts';
import { type CompiledPolicy, derivePolicy } from '../../engine/compile.ts';
import { decide } from '../../engine/decide.ts';
import { MODES, type Mode } from '../../engine/modes.ts';
import { uniqueBy } from '../../util/collections.ts';
import { getCommonCalls, isHazardRequired } from '../hazards/catalog.ts';
import { findMatchingHazards } from '../hazards/classify.ts';
import { getHazardCalls } from '../hazards/search.ts';
import type { Capability, Hazard } from '../hazards/types.ts';
import { findRenamedAgents, renameAgents } from './agent-renames.ts';
import { compareReferencedFiles, compareRevisions } from './compare-revisions.ts';
import type { ConfigChange, RevisionWithHost } from './config-change.ts';
import {
  findEscalationsByCause,
  getEscalationKey,
  mergeEscalations,
  type PermissionEscalation,
} from './escalations.ts';
import { isModeLock, judgeChange } from './judge-change.ts';
import { createJudgement, type Judgement } from './judge-rules.ts';
import type { ProbeScope } from './probe.ts';
import { mergeReplacements } from './replacements.ts';
import { findTightenedCapabilities, groupAgentsAcrossRevisions } from './verdict-changes.ts';
import { WIDENING_SEVERITIES, type WideningCode } from './widening-codes.ts';

export type RevisionWithHazards = RevisionWithHost & { hazards: readonly Hazard[] };

/** A change that is not known to be harmless. */
export interface Widening {
  cause: ConfigChange;
  severity: Severity;
  /** The worst effect: a code, or a hazard whose verdict is more permissive. */
  worstEffect: WideningCode | Capability;
  /** The worst first. It is empty if no call can show the widening, as for a hook. */
  escalations: PermissionEscalation[];
  /** The start directory of the session, if it is not the audited one. */
  directory?: string;
  /** The witnesses need a session without personal or managed settings. */
  isSharedOnly?: boolean;
  /** The id of the run that it affects, if the repository starts that run. */
  invocation?: string;
}

export interface DiffAnalysis {
  /** The most severe first. */
  widenings: Widening[];
  tightened: Capability[];
  /** The changes that are known to be harmless. */
  otherChanges: ConfigChange[];
  /** The name in the head revision of each renamed agent, by its base name. */
  renamedAgents: ReadonlyMap<string, string>;
}

export interface VerdictFilter {
  agent?: string;
  mode?: Mode;
}

const getHazardSeverity = (hazard: Hazard): Severity => (isHazardRequired(hazard) ? 'high' : hazard.severity);

/** Required hazards come first, then the most severe. A hazard of both revisions has the higher of its severities. */
function mergeHazards(base: readonly Hazard[], head: readonly Hazard[]): Hazard[] {
  const sorted = [...head, ...base].sort(
    (a, b) => Number(isHazardRequired(b)) - Number(isHazardRequired(a)) || compareBySeverity(a, b),
  );
  return uniqueBy(sorted, ({ id }) => id);
}

/** Orders the effects of `cause` by severity. At equal severity, a hazard is more specific than any code but `anyCode`. */
function createWidening(
  cause: ConfigChange,
  judgements: readonly Judgement[],
  hazardEscalations: readonly PermissionEscalation[],
  severitiesById: ReadonlyMap<string, Severity>,
): Widening | [] {
  const judged = judgements.flatMap(({ escalations }) => escalations);
  const knownIds = new Set(hazardEscalations.flatMap(({ capabilities }) => capabilities.map(({ id }) => id)));
  const hazardEffects = [
    ...hazardEscalations,
    ...judged.filter(({ capabilities: [first] }) => first && !knownIds.has(first.id)),
  ].map((escalation) => {
    const hazard = escalation.capabilities[0] as Capability;
    return { worstEffect: hazard, severity: severitiesById.get(hazard.id) ?? 'high', escalation };
  });
  const codeEffects = uniqueBy(judgements, ({ code }) => code).map(({ code, escalations }) => ({
    worstEffect: code,
    severity: WIDENING_SEVERITIES[code],
    escalation: escalations.find(({ capabilities }) => capabilities.length === 0),
  }));
  const effects = [...hazardEffects, ...codeEffects].sort(
    (a, b) => compareBySeverity(a, b) || Number(b.worstEffect === 'anyCode') - Number(a.worstEffect === 'anyCode'),
  );
  const [worst] = effects;
  if (!worst) return [];
  return {
    cause,
    severity: worst.severity,
    worstEffect: worst.worstEffect,
    escalations: mergeEscalations(
      effects.flatMap(({ escalation }) => escalation ?? []),
      'capabilities',
      (escalation) =>
        `${escalation.widening} ${getEscalationKey(escalation)} ${escalation.agents.map(({ name }) => name)}`,
    ),
  };
}

/** Whether a new ask rule prompts for a removal, such as `rm -rf /`, that Claude Code itself leaves to a person. */
function isRefusalReplaced(base: CompiledPolicy, change: ConfigChange, { witness }: PermissionEscalation): boolean {
  if (change.removed || !('rule' in change) || change.rule.list !== 'ask' || witness.decision.verdict !== 'ask')
    return false;
  const agent = findAgent(base, witness.agent.name) ?? base.mainAgent;
  return decide(base, agent, witness.mode, witness.call).reason.code === 'critical-path';
}

/** Judges every change between two revisions. `filter` restricts the verdicts compared. */
export function analyzeDiff(
  originalBase: RevisionWithHazards,
  head: RevisionWithHazards,
  filter: VerdictFilter,
): DiffAnalysis {
  const renamedAgents = findRenamedAgents(originalBase, head);
  const agents = renameAgents(originalBase.policy.agents, renamedAgents);
  const base =
    renamedAgents.size > 0 ? { ...originalBase, policy: derivePolicy(originalBase.policy, { agents }) } : originalBase;
  const changes = [...mergeReplacements(compareRevisions(base, head)), ...compareReferencedFiles(base, head)];

  const hazards = mergeHazards(base.hazards, head.hazards);
  // The variations of a hazard's calls matter only where a restriction is gone. Each new allow rule is completed separately.
  const hasLostRestriction = changes.some(
    ({ code, rules }) => code !== 'rule-added' && rules?.some(({ list }) => list !== 'allow'),
  );
  const capabilities = hazards.map((hazard) => {
    const calls = hasLostRestriction ? getHazardCalls(base.policy, hazard) : getCommonCalls(head.policy, hazard);
    return { id: hazard.id, title: hazard.title, calls: [...calls, ...hazard.variantCalls] };
  });
  const modes = filter.mode ? [filter.mode] : MODES;
  const scope = { capabilities, modes, agent: filter.agent };
  const escalationsByCause = findEscalationsByCause(base.policy, head.policy, changes, scope);

  const isSelected = ({ name }: { name: string }) => name === filter.agent;
  const agentGroups = groupAgentsAcrossRevisions(base.policy, head.policy, isSelected);
  const fullScope: ProbeScope = { base: base.policy, head: head.policy, agentGroups, modes: MODES };
  const filteredScope = {
    ...fullScope,
    modes,
    agentGroups: agentGroups.filter(([agent]) => !filter.agent || isSelected(agent)),
  };

  function judgeInScope(change: ConfigChange): Judgement[] {
    if (filter.agent && change.agent && change.agent !== filter.agent) return [];
    const judgements = judgeChange(filteredScope, change, hazards);
    const hasWitness = ({ escalations }: Judgement) => escalations.length > 0;
    // The code of an approving hook runs whatever the filter is.
    const isFiltered = (filter.agent || filter.mode) && !change.approval && !judgements.some(hasWitness);
    return isFiltered && judgeChange(fullScope, change, hazards).some(hasWitness) ? [] : judgements;
  }

  /** The witness of a lifted restriction can be a call of a hazard that is not among the hazard's examples. */
  function addMatchingHazards(judgement: Judgement): Judgement {
    const [escalation] = judgement.escalations;
    if (!escalation || judgement.code !== 'restrictionLifted') return judgement;
    const matching = findMatchingHazards(head.policy, hazards, escalation.witness.call);
    return matching.length > 0
      ? { ...judgement, escalations: [{ ...escalation, widening: undefined, capabilities: matching }] }
      : judgement;
  }

  const severitiesById = new Map(hazards.map((hazard) => [hazard.id, getHazardSeverity(hazard)]));
  const widenings = [...new Set([...changes, ...escalationsByCause.keys()])].flatMap((change) => {
    const judgements = judgeInScope(change);
    const escalations = (!isModeLock(change) && escalationsByCause.get(change)) || [];
    const isReplaced = (escalation: PermissionEscalation) => isRefusalReplaced(base.policy, change, escalation);
    const replaced = [...judgements.flatMap((judgement) => judgement.escalations), ...escalations].find(isReplaced);
    return createWidening(
      change,
      [
        ...judgements.filter((judgement) => !judgement.escalations.some(isReplaced)).map(addMatchingHazards),
        ...(replaced ? [createJudgement('refusalReplaced', { ...replaced, capabilities: [] })] : []),
      ],
      escalations.filter((escalation) => !isReplaced(escalation)),
      severitiesById,
    );
  });
  const causes = new Set(widenings.map(({ cause }) => cause));
  return {
    widenings: widenings.sort(compareBySeverity),
    tightened: findTightenedCapabilities(base.policy, head.policy, scope),
    otherChanges: changes.filter((change) => !causes.has(change)),
    renamedAgents,
  };
}
