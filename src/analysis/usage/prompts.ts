import type { CompiledPolicy } from '../../engine/compile.ts';
import type { Evaluation } from '../../engine/decision.ts';
import { getRuleTool } from '../../syntax/tools.ts';
import { unique } from '../../util/collections.ts';
import { type Candidate, getCommandCandidate, getToolCandidate, listSubcommands } from './candidates.ts';
import type { FindObjection } from './rule-safety.ts';

/** The prompts that have the same cause, and that the same rules would end. */
export interface PromptClass {
  /** The first of them. Its decision has the reason of the part of the call that prompts. */
  evaluation: Evaluation;
  /** The parts that nothing approves, those without a safe prefix rule first. */
  candidates: readonly [Candidate, ...Candidate[]];
  /** The allow rules that together end these prompts. Absent if no rule can. */
  rules?: readonly string[];
  count: number;
  /** How many of them the sandbox would end. */
  sandboxCount: number;
}

function findUnapprovedParts(policy: CompiledPolicy, { call, decision }: Evaluation, findObjection: FindObjection) {
  if (!decision.subcommands?.length) return [];
  const subcommands = new Map(listSubcommands(policy, call).map((each) => [each.text, each]));
  return decision.subcommands.flatMap(({ command, verdict, reason }) => {
    const subcommand = subcommands.get(command);
    if (verdict === 'allow' || !subcommand) return [];
    return { reason, candidate: getCommandCandidate(getRuleTool(call.tool), subcommand, findObjection) };
  });
}

/** Finds the cause of the prompt in `evaluation`, and the rules that would end it. */
export function classifyPrompt(
  policy: CompiledPolicy,
  evaluation: Evaluation,
  findObjection: FindObjection,
): PromptClass {
  const { call, decision } = evaluation;
  const parts = findUnapprovedParts(policy, evaluation, findObjection);
  const restrictedPart = parts.find(({ reason }) => reason.kind !== 'unmatched');
  const reason = decision.reason.kind === 'unmatched' ? (restrictedPart?.reason ?? decision.reason) : decision.reason;
  const getRank = (part: (typeof parts)[number]) => (part === restrictedPart ? 0 : part.candidate.isPrefix ? 2 : 1);
  const [first = getToolCandidate(policy, call), ...rest] = parts
    .toSorted((a, b) => getRank(a) - getRank(b))
    .map(({ candidate }) => candidate);
  const rules = [first, ...rest].map(({ rule }) => rule);
  const isCoverable = reason.kind === 'unmatched' && rules.every((rule) => rule !== undefined);
  return {
    evaluation: { ...evaluation, decision: { verdict: decision.verdict, reason, matchedRules: [] } },
    candidates: [first, ...rest],
    rules: isCoverable ? unique(rules).sort() : undefined,
    count: 0,
    sandboxCount: 0,
  };
}

export const getPromptClassKey = ({ evaluation, candidates, rules = [] }: PromptClass): string =>
  [
    evaluation.agent.name,
    evaluation.mode,
    evaluation.call.tool,
    evaluation.decision.reason.code,
    evaluation.decision.reason.rule?.text,
    candidates[0].name,
    ...rules,
  ].join('\0');
