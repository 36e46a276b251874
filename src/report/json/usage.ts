import { getCallOutcome } from '../../analysis/usage/history.ts';
import type { PromptClass } from '../../analysis/usage/prompts.ts';
import type { Proposals } from '../../analysis/usage/proposals.ts';
import type { PolicyChange, Replay } from '../../analysis/usage/replay.ts';
import type { Objection } from '../../analysis/usage/rule-safety.ts';
import { compareBySeverity } from '../../config/severity.ts';
import { formatReason } from '../../messages/reasons.ts';
import { formatPromptRemedy, OBJECTION_TEXTS } from '../../messages/usage.ts';
import { type Call, formatCall } from '../../syntax/call.ts';
import type { SourceFile } from '../../syntax/span.ts';
import { getOwnValue, groupBy, unique } from '../../util/collections.ts';
import { formatInlineCode } from '../../util/text.ts';
import type { Redactor } from '../redaction.ts';
import type { ChangeCost, HazardUsage, HeldBackRule, PromptGroup, UsageDisagreement } from './usage-types.ts';

type QuoteCall = (call: Call) => Call;

const MAX_SUBJECT_LENGTH = 160;
const MAX_HELD_BACK_RULES = 50;
const MAX_PROMPT_GROUPS = 1000;

export const sumCounts = (items: readonly { count: number }[]): number =>
  items.reduce((sum, { count }) => sum + count, 0);

export const formatTime = (time: number | undefined): string | undefined =>
  time === undefined ? undefined : new Date(time).toISOString();

function formatObjection({ code, hazard, call }: Objection, quoteCall: QuoteCall): string {
  const text = getOwnValue<string>(OBJECTION_TEXTS, code) ?? OBJECTION_TEXTS.unknownProgram;
  const hasExample = call && ['hazard', 'refused', 'writeByFlag', 'remote', 'localWrite'].includes(code);
  return `It ${text}${hazard ? `, ${hazard.id}` : ''}${hasExample ? `: ${formatInlineCode(formatCall(quoteCall(call)))}` : ''}.`;
}

function serializePromptGroups(
  prompts: readonly PromptClass[],
  { endedPrompts }: Proposals,
  quoteCall: QuoteCall,
): PromptGroup[] {
  const groups = groupBy(prompts, ({ candidates, evaluation: { call, decision } }) =>
    [call.tool, candidates[0].name, decision.reason.code, decision.reason.rule?.text].join('\0'),
  );
  return [...groups.values()]
    .map((group) => ({ group, count: sumCounts(group) }))
    .sort((a, b) => b.count - a.count)
    .slice(0, MAX_PROMPT_GROUPS)
    .map(({ group, count }) => {
      const [{ candidates, evaluation }] = group;
      const { call, decision } = evaluation;
      const remaining = group.filter((prompt) => !endedPrompts.has(prompt));
      return {
        name: candidates[0].name,
        tool: call.tool,
        prompts: count,
        promptsAfter: sumCounts(remaining),
        sandboxPrompts: remaining.reduce((sum, { sandboxCount }) => sum + sandboxCount, 0),
        reasonCode: decision.reason.code,
        reason: formatReason({ verdict: 'ask', reason: { ...decision.reason, subject: undefined } }),
        canRuleEnd: decision.reason.kind === 'unmatched',
        remedy: formatPromptRemedy(call.tool, decision.reason),
        example: quoteCall(call),
      };
    });
}

function serializeHeldBack(
  prompts: readonly PromptClass[],
  proposals: Proposals,
  quoteCall: QuoteCall,
): HeldBackRule[] {
  const uses = prompts
    .filter((prompt) => !proposals.endedPrompts.has(prompt) && prompt.evaluation.decision.reason.kind === 'unmatched')
    .flatMap(({ candidates, count }) =>
      unique(candidates.flatMap(({ generalRule }) => generalRule ?? [])).map((rule) => ({ rule, count })),
    );
  return [...groupBy(uses, ({ rule }) => rule)]
    .map(([rule, group]) => ({ rule, count: sumCounts(group) }))
    .filter(({ rule, count }) => count > 1 && proposals.findObjection(rule))
    .sort((a, b) => b.count - a.count)
    .slice(0, MAX_HELD_BACK_RULES)
    .map(({ rule, count }) => {
      const objection = proposals.findObjection(rule) as Objection;
      return { rule, prompts: count, reasonCode: objection.code, reason: formatObjection(objection, quoteCall) };
    });
}

const serializeHazardCalls = ({ hazardHistories }: Replay, quoteCall: QuoteCall): HazardUsage[] =>
  [...hazardHistories]
    .map(([{ id, title, severity }, { gateCounts, calls }]) => ({
      hazard: id,
      title,
      severity,
      count: Object.values(gateCounts).reduce((sum, count) => sum + count),
      gates: gateCounts,
      calls: calls.map(({ call, time, agent, mode, gate, result }) => ({
        call: quoteCall(call),
        time: formatTime(time),
        agent,
        mode,
        gate,
        isInferred: !result?.decision && !result?.isRefusedByPerson,
        outcome: getCallOutcome(result),
      })),
    }))
    .sort((a, b) => compareBySeverity(a, b) || b.count - a.count);

function serializeCost({ costs }: Replay, change: PolicyChange, quoteCall: QuoteCall): ChangeCost {
  const groups = [...costs.values()].filter((cost) => cost.change === change).sort((a, b) => b.count - a.count);
  const asked = sumCounts(groups.filter(({ decision }) => decision.verdict === 'ask'));
  return {
    change: change.name,
    asked,
    refused: sumCounts(groups) - asked,
    causes: groups.map(({ decision: { verdict, reason }, count, call }) => ({
      verdict,
      count,
      reason: formatReason({ verdict, reason: { ...reason, subject: undefined } }),
      example: quoteCall(call),
    })),
  };
}

const serializeDisagreements = ({ disagreements }: Replay, quoteCall: QuoteCall): UsageDisagreement[] =>
  [...disagreements.values()]
    .sort((a, b) => Number(a.isExplainedBySettings) - Number(b.isExplainedBySettings) || b.count - a.count)
    .map(({ recorded, recordedVerdict, predicted: { verdict, reason }, count, isExplainedBySettings }) => ({
      call: quoteCall(recorded.call),
      recorded: recordedVerdict,
      predicted: verdict,
      reason: formatReason({ verdict, reason: { ...reason, subject: undefined } }),
      version: recorded.version,
      count,
      isExplainedBySettings,
    }));

function truncateSubject(subject: string): string {
  const text = subject.trim();
  const head = (text.split('\n', 1)[0] as string).slice(0, MAX_SUBJECT_LENGTH).replace(/[\uD800-\uDBFF]$/, '');
  return head.length < text.length ? `${head} …` : text;
}

/** Serializes the sections that quote recorded calls, with the credentials in those calls masked. */
export function serializeReplay(
  replay: Replay,
  changes: readonly PolicyChange[],
  proposals: Proposals,
  projectRedactor: Redactor,
) {
  const prompts = [...replay.prompts.values()];
  const serializeSections = (quoteCall: QuoteCall) => ({
    promptGroups: serializePromptGroups(prompts, proposals, quoteCall),
    heldBack: serializeHeldBack(prompts, proposals, quoteCall),
    hazardCalls: serializeHazardCalls(replay, quoteCall),
    costs: changes.map((change) => serializeCost(replay, change, quoteCall)),
    disagreements: serializeDisagreements(replay, quoteCall),
  });
  // The first pass collects the quoted calls whole, because a truncated credential would no longer match.
  const subjects: SourceFile[] = [];
  serializeSections((call) => {
    subjects.push({ path: '', label: '', text: formatCall(call) });
    return call;
  });
  const redactor = projectRedactor.withFiles(subjects);
  const quoteValue = (value: unknown) => (typeof value === 'string' ? truncateSubject(value) : value);
  return redactor.redact(
    serializeSections(({ tool, input }) => ({
      tool,
      input: Object.fromEntries(Object.entries(redactor.redact(input)).map(([key, value]) => [key, quoteValue(value)])),
    })),
  );
}
