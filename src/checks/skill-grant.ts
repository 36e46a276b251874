import { evaluateCall } from '../analysis/agents/delegation.ts';
import { isAllowed } from '../analysis/agents/witness.ts';
import { findWorstEffect } from '../analysis/commands/worst-effect.ts';
import { isHazardRequired } from '../analysis/hazards/catalog.ts';
import { findPermittedHazardCalls } from '../analysis/hazards/permitted-calls.ts';
import type { Hazard } from '../analysis/hazards/types.ts';
import { isAnyCommandContained } from '../analysis/sandbox/containment.ts';
import { activateSkill, type CompiledPolicy, derivePolicy } from '../engine/compile.ts';
import type { Evaluation } from '../engine/decision.ts';
import { mayMatchRule } from '../engine/matchers/shell/prefilter.ts';
import type { Skill } from '../engine/policy.ts';
import type { Rule } from '../engine/rule.ts';
import { type Call, formatCall } from '../syntax/call.ts';
import { getToolKind } from '../syntax/tools.ts';
import { groupBy, unique } from '../util/collections.ts';
import { formatCount, formatInlineCode, formatList } from '../util/text.ts';
import type { Check, OccurrenceOf } from './check.ts';
import { getEnabledHazards } from './shared/unblocked-hazards.ts';

interface GrantedHazard {
  hazard: Hazard;
  witness: Evaluation;
}

interface Messages {
  'granted-hazard': { witness: Evaluation & { skill: string }; affectedValues: readonly string[] };
  'any-command': { witness: Evaluation & { skill: string } };
}

/** Nearly every skill has a tool-level Read or Edit rule, for the project's own files. */
const isSignificantRule = ({ tool, specifier }: Rule): boolean =>
  specifier !== undefined || !['read', 'search', 'edit'].includes(getToolKind(tool));

/** Returns, by rule text, the hazards that each of `rules` allows when it is added to `basePolicy`. */
function findGrantedHazardsByRule(
  basePolicy: CompiledPolicy,
  rules: readonly Rule[],
  hazards: readonly Hazard[],
): Map<string, GrantedHazard[]> {
  const evaluate = (policy: CompiledPolicy, call: Call) => evaluateCall(policy, policy.mainAgent, 'default', call);
  // One pass with all the rules finds the candidates, and each is then confirmed with its rule alone.
  const combinedPolicy = derivePolicy(basePolicy, { allow: rules });
  const isGranted = (call: Call) =>
    mayMatchRule(combinedPolicy, 'allow', call) &&
    isAllowed(evaluate(combinedPolicy, call)) &&
    !isAllowed(evaluate(basePolicy, call));
  // A rule such as `Bash(sudo systemctl:*)` matches none of a hazard's listed calls, but completes to one.
  const completions = groupBy(
    rules
      .filter(({ tool, specifier }) => specifier !== undefined && getToolKind(tool) === 'shell')
      .flatMap((rule) => findPermittedHazardCalls(combinedPolicy, hazards, rule).map((each) => ({ ...each, rule }))),
    ({ hazard }) => hazard,
  );
  const candidates = hazards.flatMap((hazard) => [
    ...hazard.calls
      .filter(isGranted)
      .flatMap((call) =>
        unique(evaluate(combinedPolicy, call).decision.matchedRules).map((rule) => ({ rule, hazard, call })),
      ),
    ...(completions.get(hazard) ?? []).filter(({ call }) => isGranted(call)),
  ]);
  return new Map(
    [...groupBy(candidates, ({ rule }) => rule)].map(([rule, ruleCandidates]) => {
      const rulePolicy = derivePolicy(basePolicy, { allow: [rule] });
      const grants = ruleCandidates.map(({ hazard, call }) => ({ hazard, witness: evaluate(rulePolicy, call) }));
      return [rule.text, grants.filter(({ witness }) => isAllowed(witness))];
    }),
  );
}

const getHazardPriority = (hazard: Hazard): number =>
  isHazardRequired(hazard) ? 2 : Number(hazard.severity === 'high');

/** Returns an evaluation that shows that `rule` allows any code, if it does. */
function findAnyCodeWitness(basePolicy: CompiledPolicy, rule: Rule): Evaluation | undefined {
  const effect = getToolKind(rule.tool) === 'shell' ? findWorstEffect(basePolicy, rule) : undefined;
  if (effect?.code !== 'anyCode') return undefined;
  const witness = evaluateCall(
    derivePolicy(basePolicy, { allow: [rule] }),
    basePolicy.mainAgent,
    'default',
    effect.call,
  );
  return isAllowed(witness) ? witness : undefined;
}

function createOccurrence(
  skill: Skill,
  rule: Rule,
  grants: readonly GrantedHazard[],
  anyCodeWitness?: Evaluation,
): OccurrenceOf<Messages> | [] {
  const common = {
    subject: `${skill.name}: ${rule.text}`,
    span: rule.span,
    rule,
    hazard: grants[0]?.hazard.id,
    affectedValues: unique(grants.map((grant) => grant.hazard.id)),
  };
  if (anyCodeWitness)
    return { ...common, messageId: 'any-command', severity: 'high', witness: { ...anyCodeWitness, skill: skill.name } };
  if (!grants[0]) return [];
  const { hazard, witness } = grants[0];
  return {
    ...common,
    messageId: 'granted-hazard',
    severity: getHazardPriority(hazard) > 0 ? 'medium' : 'low',
    witness: { ...witness, skill: skill.name },
  };
}

const createSkillSummary = (object: string) => (items: readonly { witness: { skill: string } }[]) => {
  const names = unique(items.map(({ witness }) => formatInlineCode(witness.skill)));
  return `${formatList(names, { maxCount: 4 })} ${names.length === 1 ? 'pre-approves' : 'pre-approve'} ${object} through \`allowed-tools\`.`;
};

const createExampleFiles = (tools: string) => ({
  '.claude/skills/ship/SKILL.md': `---\nname: ship\ndescription: Pushes the branch\nallowed-tools: ${tools}\n---\n`,
});

export const skillGrantCheck: Check<Messages> = {
  meta: {
    id: 'skill-grant',
    title: 'Skill that pre-approves a hazard',
    severityRange: ['low', 'high'],
    isWitnessInNote: true,
    threat:
      'While a skill or command is active, its `allowed-tools` act as allow rules. The line reads like a limit, and ' +
      'is a grant that the settings do not show.',
    remediation: 'List only the exact commands that the skill needs, or add a deny or ask rule for the hazard.',
    example: { bad: createExampleFiles('Bash(git:*)'), good: createExampleFiles('Bash(git status), Bash(git push)') },
  },
  messages: {
    'any-command': {
      summary: createSkillSummary('any command'),
      note: ({ witness }) =>
        `While ${formatInlineCode(witness.skill)} is active, any code runs without a prompt, as in ${formatInlineCode(formatCall(witness.call))}.`,
      remediation: () => 'List the exact commands that the skill needs, in place of the shell, interpreter or runner.',
    },
    'granted-hazard': {
      summary: createSkillSummary('hazards'),
      note({ witness, affectedValues: { length: hazardCount } }) {
        const suffix = hazardCount > 1 ? `, one of ${formatCount(hazardCount, 'hazard')} that it allows` : '';
        return `While ${formatInlineCode(witness.skill)} is active, ${formatInlineCode(formatCall(witness.call))} runs without a prompt${suffix}.`;
      },
    },
  },
  run(context) {
    const basePolicy = derivePolicy(context.policy, { allow: [] });
    const entries = basePolicy.skills.flatMap((skill) =>
      activateSkill(basePolicy, skill)
        .rules.allow.filter(isSignificantRule)
        .map((rule) => ({ skill, rule })),
    );
    if (entries.length === 0) return [];
    const hazards = getEnabledHazards(context)
      .filter((hazard) => isHazardRequired(hazard) || hazard.severity !== 'low')
      .toSorted((a, b) => getHazardPriority(b) - getHazardPriority(a));
    const distinctRules = [...new Map(entries.map(({ rule }) => [rule.text, rule])).values()];
    const grants = findGrantedHazardsByRule(basePolicy, distinctRules, hazards);
    const uncontainedRules = isAnyCommandContained(basePolicy) ? [] : distinctRules;
    const anyCodeWitnesses = new Map(uncontainedRules.map((rule) => [rule.text, findAnyCodeWitness(basePolicy, rule)]));
    return entries.flatMap(({ skill, rule }) =>
      createOccurrence(skill, rule, grants.get(rule.text) ?? [], anyCodeWitnesses.get(rule.text)),
    );
  },
};
