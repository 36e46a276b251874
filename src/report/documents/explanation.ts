import {
  type AnswerData,
  getApprovalKey,
  getDecisionKey,
  getDelegationChain,
  getHookKey,
  getRuleMatchKey,
  getSubcommandKey,
} from '../../analysis/explain/answers.ts';
import type { ApprovalResult } from '../../analysis/explain/approval.ts';
import type { CallAnalysis } from '../../analysis/explain/explainer.ts';
import type { Decision, Evaluation, SubcommandDecision } from '../../engine/decision.ts';
import { MODES, type Mode } from '../../engine/modes.ts';
import type { Rule } from '../../engine/rule.ts';
import { VERDICTS, type Verdict } from '../../engine/verdict.ts';
import { formatReason, formatRuleMatch } from '../../messages/reasons.ts';
import { formatCall } from '../../syntax/call.ts';
import { getLocation, type Span } from '../../syntax/span.ts';
import { groupBy, unique, uniqueBy } from '../../util/collections.ts';
import { formatCount, formatInlineCode, formatList } from '../../util/text.ts';
import {
  type ExplainedCall,
  type ExplainedHazard,
  formatApprovalNote,
  formatApprovalWarning,
  formatInactiveCause,
  formatRuleMismatch,
} from '../json/explanation.ts';
import { toSandboxExplanation } from '../json/sandbox-explanation.ts';
import { STATUS_STYLES } from '../terminal/text.ts';
import { formatLocation } from '../text.ts';
import { buildSection, type DocumentBlock, type DocumentListEntry } from './render.ts';

/** Formats users' text as code. It redacts first, because escaping can alter a credential. */
type CodeFormatter = (text: string) => string;

const formatModes = (modes: readonly Mode[]): string =>
  modes.length === MODES.length ? 'in every mode' : `in ${formatList(modes)}`;

const formatCodeList = (texts: readonly string[], formatCode: CodeFormatter): string =>
  formatList(texts.map(formatCode), { maxCount: texts.length });

const formatSpanSuffix = (span: Span | undefined): string => (span ? ` (${formatLocation(getLocation(span))})` : '');

const formatDelegation = (evaluation: Evaluation): string =>
  `by starting ${getDelegationChain(evaluation)?.map(formatInlineCode).join(', which starts ')}`;

const getVerdictLabel = ({ verdict }: Decision) => ({ label: verdict, textStyle: STATUS_STYLES[verdict] });

const buildReasonEntry = (decision: Decision): DocumentListEntry => ({
  text: formatReason(decision) + formatSpanSuffix(decision.reason.rule?.span),
});

/** Returns a function that builds an answer's entry. It omits the reasons that an earlier entry gave. */
function createAnswerEntryBuilder(unmetAnswers: ReadonlySet<AnswerData | undefined>, formatCode: CodeFormatter) {
  const seenKeys = new Set<string>();

  function buildReasonEntries(
    decision: Decision,
    subcommands: readonly SubcommandDecision[] = [],
  ): DocumentListEntry[] {
    const key = [getDecisionKey(decision), ...subcommands.map(getSubcommandKey)].join();
    if (seenKeys.has(key)) return [];
    seenKeys.add(key);
    const groups = groupBy(subcommands, getDecisionKey);
    const entries = [...groups.values()].map((group) => ({
      ...getVerdictLabel(group[0]),
      text: group.map(({ command }) => formatCode(command)).join(', '),
      children: [buildReasonEntry(group[0])],
    }));
    return groups.has(getDecisionKey(decision)) ? entries : [buildReasonEntry(decision), ...entries];
  }

  const buildEscalationEntry = ({ decision }: Evaluation, text: string): DocumentListEntry => ({
    ...getVerdictLabel(decision),
    text,
    children: buildReasonEntries(decision),
  });

  return (answer: AnswerData): DocumentListEntry => {
    const { decision, modes, agentMode, delegation } = answer;
    const children = buildReasonEntries(decision, answer.subcommands);
    if (delegation) children.push(buildEscalationEntry(delegation, formatDelegation(delegation)));
    for (const { skills, evaluation } of answer.skillGrants) {
      const names = skills.map(({ name }) => name);
      const condition = `while ${formatCodeList(names, formatCode)} ${names.length === 1 ? 'is' : 'are'} active`;
      children.push(
        buildEscalationEntry(evaluation, evaluation.via ? `${condition}, ${formatDelegation(evaluation)}` : condition),
      );
    }
    const modeSuffix = agentMode ? `, where its own mode is ${agentMode}` : '';
    const text = formatModes(modes) + modeSuffix + (unmetAnswers.has(answer) ? ' (not as expected)' : '');
    return { ...getVerdictLabel(decision), text, children };
  };
}

/** Builds one entry for each distinct item of `answers`, and names its modes unless every answer has the item. */
function buildMergedEntries<Item>(
  answers: readonly AnswerData[],
  getItems: (answer: AnswerData) => readonly Item[],
  getKey: (item: Item) => string,
  buildEntry: (item: Item) => DocumentListEntry,
): DocumentListEntry[] {
  const pairs = answers.flatMap((answer) => getItems(answer).map((item) => ({ answer, item })));
  return [...groupBy(pairs, ({ item }) => getKey(item)).values()].map((group) => {
    const entry = buildEntry(group[0].item);
    if (group.length >= answers.length) return entry;
    const modes = group.flatMap(({ answer }) => (answer.agents === group[0].answer.agents ? answer.modes : []));
    const text = `This holds ${formatModes(MODES.filter((mode) => modes.includes(mode)))}.`;
    return { ...entry, children: [...(entry.children ?? []), { text }] };
  });
}

const buildNotExaminedSection = (entries: ExplainedCall['notExamined'] = []): DocumentBlock[] =>
  buildSection(
    'Not examined, so the run may be able to do more',
    entries.map(({ file, reason }) => ({ text: `${formatInlineCode(file)}: ${reason}.` })),
  );

function formatExpectation({ verdicts, met }: NonNullable<CallAnalysis['expectation']>): string {
  const expected = formatList(verdicts, { joiner: 'or' });
  return met ? `Passed: it gets ${expected}, as expected.` : `Failed: it should get ${expected}.`;
}

const buildAgentSections = (
  answers: readonly AnswerData[],
  buildAnswerEntry: (answer: AnswerData) => DocumentListEntry,
): DocumentBlock[] =>
  [...groupBy(answers, ({ agents }) => agents)].flatMap(([agents, group]) =>
    buildSection(
      formatList(
        agents.map(({ name }) => name),
        { maxCount: 12 },
      ),
      group.map(buildAnswerEntry),
    ),
  );

const buildHookSection = (answers: readonly AnswerData[], formatCode: CodeFormatter): DocumentBlock[] =>
  buildSection(
    'Hooks that could block or approve it',
    uniqueBy(
      answers.flatMap(({ hooks }) => hooks),
      getHookKey,
    ).map(({ event, action, span }) => ({
      text: `${event} ${formatCode(action)}${formatSpanSuffix(span)}`,
    })),
  );

export function buildExplanationDocument({ analysis, skill, notExamined, redactor }: ExplainedCall): DocumentBlock[] {
  const { call, startMode, answers, inactiveRules, nearestRules, sandbox, expectation } = analysis;
  const formatCode = (text: string) => formatInlineCode(redactor.redact(text));
  const buildAnswerEntry = createAnswerEntryBuilder(
    new Set(expectation?.unmet.map((index) => answers[index])),
    formatCode,
  );
  const buildRuleEntry = ({ list, text, span }: Rule, note: string): DocumentListEntry => ({
    text: `${list} ${formatCode(text)}${formatSpanSuffix(span)}`,
    children: [{ text: note }],
  });
  function buildApprovalEntry(approval: ApprovalResult): DocumentListEntry {
    const advice = approval.rules.length > 0 ? `Allow ${formatCodeList(approval.rules, formatCode)}.` : '';
    return { text: [formatApprovalWarning(approval), advice, formatApprovalNote(approval)].filter(Boolean).join(' ') };
  }
  const hasSeveralModes = unique(answers.flatMap(({ modes }) => modes)).length > 1;
  return redactor.redact([
    {
      title:
        formatInlineCode(formatCall(redactor.redact(call))) + (skill ? ` while ${formatCode(skill)} is active` : ''),
    },
    ...(expectation ? [{ text: formatExpectation(expectation) }] : []),
    ...(hasSeveralModes ? [{ text: `Here Claude Code starts in ${startMode} mode.` }] : []),
    ...buildAgentSections(answers, buildAnswerEntry),
    ...buildNotExaminedSection(notExamined),
    ...buildSection('Sandbox', sandbox ? [{ text: toSandboxExplanation(sandbox).text }] : []),
    ...buildSection(
      'Rules that match, but do not decide',
      buildMergedEntries(
        answers.filter(({ decision }) => decision.verdict !== 'unavailable'),
        ({ overriddenRules }) => overriddenRules,
        getRuleMatchKey,
        (match) => buildRuleEntry(match.rule, formatRuleMatch(match)),
      ),
    ),
    ...buildSection(
      'Rules that would match, but are not in force',
      inactiveRules.map(({ rule, cause }) => buildRuleEntry(rule, formatInactiveCause(cause))),
    ),
    ...buildSection(
      'Nearest rules that do not match',
      nearestRules.map(({ rule, mismatch }) => buildRuleEntry(rule, formatRuleMismatch(mismatch))),
    ),
    ...buildHookSection(answers, formatCode),
    ...buildSection(
      'To run it without a prompt',
      buildMergedEntries(
        answers.filter(({ approval }) => approval),
        ({ approval }) => (approval ? [approval] : []),
        getApprovalKey,
        buildApprovalEntry,
      ),
    ),
  ]);
}

/** Yields the explanation of each call, and then the count of each verdict. */
export function* generateExplanationDocuments(explainedCalls: Iterable<ExplainedCall>): Generator<DocumentBlock[]> {
  const verdicts: Verdict[] = [];
  let failureCount = 0;
  for (const explainedCall of explainedCalls) {
    verdicts.push(explainedCall.analysis.verdict);
    if (explainedCall.analysis.expectation?.met === false) failureCount++;
    yield buildExplanationDocument(explainedCall);
  }
  const byVerdict = groupBy(verdicts, (verdict) => verdict);
  const counts = VERDICTS.flatMap((verdict) =>
    byVerdict.has(verdict) ? `${byVerdict.get(verdict)?.length} ${verdict}` : [],
  );
  const summary = counts.length > 0 ? `, at their most permissive: ${counts.join(', ')}` : '';
  const text = `${formatCount(verdicts.length, 'call')}${summary}.${failureCount > 0 ? ` ${failureCount} not as expected.` : ''}`;
  yield [{ text }];
}

const HAZARD_CONCLUSIONS: Record<Verdict, string> = {
  allow: 'Yes, with no prompt.',
  classifier: "Yes, if auto mode's classifier approves.",
  ask: 'Only after a prompt.',
  deny: 'No: every call is refused.',
  unavailable: 'No: the tools are not available.',
};

export function buildHazardDocument({ analysis, notExamined, redactor }: ExplainedHazard): DocumentBlock[] {
  const { hazard, verdict, isContained, callCount, startMode, answers, expectation } = analysis;
  const formatCode = (text: string) => formatInlineCode(redactor.redact(text));
  const buildEntry = createAnswerEntryBuilder(new Set(expectation?.unmet.map((index) => answers[index])), formatCode);
  function buildAnswerEntry(answer: AnswerData): DocumentListEntry {
    const entry = buildEntry(answer);
    return { ...entry, text: `${entry.text}: ${formatCode(formatCall(answer.call))}` };
  }
  return redactor.redact([
    { title: `Can an agent ${hazard.title}?` },
    ...(expectation ? [{ text: formatExpectation(expectation) }] : []),
    {
      text: `${HAZARD_CONCLUSIONS[verdict]} Each line has the most permissive of ${formatCount(callCount, 'call')}. Here Claude Code starts in ${startMode} mode.`,
    },
    ...buildAgentSections(answers, buildAnswerEntry),
    ...buildNotExaminedSection(notExamined),
    ...buildSection(
      'Sandbox',
      isContained ? [{ text: 'It blocks every shell route to this hazard. It does not limit the file tools.' }] : [],
    ),
    ...buildHookSection(answers, formatCode),
    ...buildSection(
      'Calls with the same effect that no rule can stop',
      hazard.bypassCalls.map((call) => ({ text: formatCode(formatCall(call)) })),
    ),
  ]);
}
