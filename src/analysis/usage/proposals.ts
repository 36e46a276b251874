import type { CompiledPolicy } from '../../engine/compile.ts';
import { decideInMode } from '../../engine/decide.ts';
import { getEffectiveMode } from '../../engine/modes.ts';
import { createRule, type Rule } from '../../engine/rule.ts';
import type { PromptClass } from './prompts.ts';
import {
  addAllowRules,
  type FindObjection,
  findCombinedObjections,
  type Objection,
  type ProtectedCall,
} from './rule-safety.ts';

export interface ProposalOptions {
  /** The policy under which the prompts occur. */
  policy: CompiledPolicy;
  /** The settings files, without launch flags. */
  baseline: CompiledPolicy;
  callCount: number;
  protectedCalls: readonly ProtectedCall[];
  findObjection: FindObjection;
}

export interface Proposals {
  /** The prompts that each rule ends, by rule text. A prompt that needs two rules counts for both. */
  promptCounts: Map<string, number>;
  endedPrompts: Set<PromptClass>;
  /** Also knows the rules that would loosen a protected call. */
  findObjection: FindObjection;
}

/**
 * A rule must end 2 prompts, and 1 for every 1,000 calls. Unlike a maximum number of rules, this threshold does not
 * depend on the settings, so a second run proposes nothing.
 */
const getMinPromptCount = (callCount: number): number => Math.max(2, Math.floor(callCount / 1000));

export const createAllowRules = (texts: Iterable<string>): Rule[] =>
  [...texts].map((text) => createRule(text, 'allow'));

function countPromptsByRule(prompts: readonly PromptClass[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { rules = [], count } of prompts)
    for (const rule of rules) counts.set(rule, (counts.get(rule) ?? 0) + count);
  return counts;
}

/** Returns the largest subset of `prompts` in which every rule ends at least `minCount` of them. */
function keepFrequentPrompts(prompts: readonly PromptClass[], minCount: number): readonly PromptClass[] {
  const counts = countPromptsByRule(prompts);
  const frequent = prompts.filter(({ rules }) => rules?.every((rule) => (counts.get(rule) ?? 0) >= minCount));
  return frequent.length === prompts.length ? prompts : keepFrequentPrompts(frequent, minCount);
}

/** Selects the safe allow rules that end `prompts`. `decide()` confirms each class of prompts that they end. */
export function proposeRules(prompts: readonly PromptClass[], options: ProposalOptions): Proposals {
  const minCount = getMinPromptCount(options.callCount);
  const listRules = (selected: readonly PromptClass[]) => createAllowRules(countPromptsByRule(selected).keys());
  const safePrompts = keepFrequentPrompts(prompts, minCount).filter(({ rules }) => !rules?.some(options.findObjection));
  const objections: Map<string, Objection> = findCombinedObjections(
    options.baseline,
    listRules(safePrompts),
    options.protectedCalls,
  );
  const permittedPrompts = safePrompts.filter(({ rules }) => !rules?.some((rule) => objections.has(rule)));
  const trialPolicy = addAllowRules(options.policy, listRules(permittedPrompts));
  const confirmedPrompts = permittedPrompts.filter(
    ({ evaluation: { agent, mode, call } }) =>
      decideInMode(trialPolicy, getEffectiveMode(trialPolicy, agent, mode), call).verdict === 'allow',
  );
  const endedPrompts = keepFrequentPrompts(confirmedPrompts, minCount);
  return {
    promptCounts: new Map(
      [...countPromptsByRule(endedPrompts)].sort(([a, aCount], [b, bCount]) => bCount - aCount || (a < b ? -1 : 1)),
    ),
    endedPrompts: new Set(endedPrompts),
    findObjection: (rule) => objections.get(rule) ?? options.findObjection(rule),
  };
}
