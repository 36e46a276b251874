import { type Call, formatCall } from '../../syntax/call.ts';
import { formatCount, formatInlineCode, formatList } from '../../util/text.ts';
import type { ChangeCost, HazardCall, HazardUsage, PromptGroup, Usage, UsageRule } from '../json/usage-types.ts';
import { buildSection, type DocumentBlock, type DocumentListEntry } from './render.ts';

/** Renders at most a fixed number of `items`, unless the report is verbose. */
type ListItems = <Item>(
  items: readonly Item[],
  toEntry: (item: Item) => DocumentListEntry,
  maxCount?: number,
) => DocumentListEntry[];

const MAX_ITEMS = 8;
const MAX_NESTED_ITEMS = 2;
const GATE_NAMES: Record<HazardCall['gate'], string> = {
  nothing: 'nothing',
  classifier: 'the classifier',
  rule: 'a rule',
  person: 'a person',
};
const CHANGE_NAMES: Record<ChangeCost['change'], string> = {
  'claude-args': 'With these flags',
  suggest: 'With the rules that `perm-audit suggest` adds',
};

const quoteCall = (call: Call): string => formatInlineCode(formatCall(call));
const quoteRule = ({ text, location }: UsageRule): string =>
  `${formatInlineCode(text)} (${formatInlineCode(`${location.file}:${location.line}`)})`;
const joinSentences = (sentences: readonly (string | false | undefined)[]): string =>
  sentences.filter(Boolean).join(' ');

function formatSummary(usage: Usage): string {
  const { calls, prompts, promptsAfter, classifierCalls, promptGroups, proposals, transcripts, mode } = usage;
  const { files, from, to } = transcripts;
  const period = from && to ? `, ${from.slice(0, 10)} to ${to.slice(0, 10)}` : '';
  const sandboxCount = promptGroups.reduce((sum, { sandboxPrompts }) => sum + sandboxPrompts, 0);
  const savedCount = prompts - promptsAfter;
  return joinSentences([
    `${formatCount(calls, 'call')} in ${formatCount(files, 'transcript')}${period}.`,
    `Today's settings give ${formatCount(prompts, 'prompt')} ${mode ? `in ${mode} mode` : 'in the recorded modes'}.`,
    savedCount > 0 &&
      `${formatCount(proposals.length, 'allow rule')} would end ${savedCount} (${Math.floor((100 * savedCount) / prompts)}%), and leave ${promptsAfter}.`,
    sandboxCount > 0 &&
      `The sandbox, with \`autoAllowBashIfSandboxed\`, would end ${sandboxCount} of those left, but it prompts for each new host.`,
    classifierCalls > 0 && `The classifier decides ${formatCount(classifierCalls, 'call')}.`,
    !mode && prompts * 10 < calls && '`--mode default` shows what default mode would prompt for.',
  ]);
}

function describePromptGroup(group: PromptGroup): DocumentListEntry {
  const { name, prompts, promptsAfter, sandboxPrompts, reason, canRuleEnd, remedy, example } = group;
  const text = joinSentences([
    `${formatInlineCode(name)}: ${reason}`,
    promptsAfter < prompts && `The proposals end ${promptsAfter === 0 ? 'all' : prompts - promptsAfter}.`,
    remedy,
    sandboxPrompts > 0 && `The sandbox would end ${sandboxPrompts}${promptsAfter < prompts ? ' more' : ''}.`,
  ]);
  return { label: String(prompts), text, children: canRuleEnd ? [] : [{ text: quoteCall(example) }] };
}

function listRemovableRules(
  { needlessRules, replaceableRules, unusedRules }: Usage,
  listItems: ListItems,
): DocumentListEntry[] {
  const replaceableCount = replaceableRules.reduce((sum, { replaces }) => sum + replaces.length, 0);
  const describeNeedless = (rule: Usage['needlessRules'][number]) => ({
    text: `${quoteRule(rule)}: ${rule.coveredBy ? `${formatInlineCode(rule.coveredBy)} covers it` : 'Claude Code approves it without a rule'}.`,
  });
  const describeReplacement = ({ rule, replaces }: Usage['replaceableRules'][number]) => ({
    text: `${formatInlineCode(rule)} for ${formatList(
      replaces.map(({ text }) => formatInlineCode(text)),
      { maxCount: 3 },
    )}`,
  });
  return [
    { label: String(needlessRules.length), text: 'Needless:', children: listItems(needlessRules, describeNeedless) },
    {
      label: String(replaceableCount),
      text: 'One-off approvals that a safe rule would replace:',
      children: listItems(replaceableRules, describeReplacement),
    },
    {
      label: String(unusedRules.length),
      text: 'Unused in this period:',
      children: listItems(unusedRules, (rule) => ({ text: quoteRule(rule) })),
    },
  ].filter(({ children }) => children.length > 0);
}

function describeHazard(
  { hazard, severity, count, gates, calls }: HazardUsage,
  listItems: ListItems,
): DocumentListEntry {
  const gateCounts = Object.entries(GATE_NAMES).flatMap(([gate, name]) => {
    const gateCount = gates[gate as HazardCall['gate']];
    return gateCount > 0 ? `${name} stood before ${gateCount}` : [];
  });
  const describeCall = ({ call, time, agent, gate, isInferred, outcome }: HazardCall) => ({
    text: `${time?.slice(0, 16).replace('T', ' ') ?? 'No time'}, ${formatInlineCode(agent)}, ${GATE_NAMES[gate]}${isInferred ? ' (inferred)' : ''}${outcome === 'unknown' ? '' : `, ${outcome}`}: ${quoteCall(call)}`,
  });
  return {
    label: String(count),
    text: `${hazard} (${severity}): ${formatList(gateCounts)}.`,
    children: listItems(calls, describeCall, MAX_NESTED_ITEMS),
  };
}

const describeCost = ({ change, asked, refused, causes }: ChangeCost, listItems: ListItems): DocumentListEntry => ({
  text: `${CHANGE_NAMES[change]}, ${formatCount(refused, 'more call')} would be refused, and ${asked} more would prompt.`,
  children: listItems(
    causes,
    ({ count, reason, example }) => ({ label: String(count), text: `${reason} ${quoteCall(example)}` }),
    5,
  ),
});

function createComparisonSection(
  { comparedCalls, differingCalls, disagreements }: Usage,
  listItems: ListItems,
): DocumentBlock[] {
  const heading = { heading: 'The model against Claude Code' };
  if (comparedCalls === 0) return [heading, { text: "These transcripts do not record Claude Code's own decisions." }];
  const entries = listItems(
    disagreements,
    ({ call, recorded, predicted, reason, version, count, isExplainedBySettings }) => ({
      label: String(count),
      text: `${quoteCall(call)}: ${recorded} in ${version ? formatInlineCode(version) : 'Claude Code'}, ${predicted} in the model. ${reason} ${isExplainedBySettings ? 'A change of the settings since then would explain it.' : 'No change of a rule explains it.'}`,
    }),
  );
  const text = `The model agrees with ${comparedCalls - differingCalls} of ${formatCount(comparedCalls, 'recorded decision')}.`;
  return [heading, { text }, ...(entries.length > 0 ? [{ entries }] : [])];
}

function formatSkipped({ skipped }: Usage): string | undefined {
  const counts = [
    [skipped.otherRecords, 'record', ' without a call'],
    [skipped.malformedRecords, 'malformed line', ''],
    [skipped.repeatedCalls, 'repeated call', ''],
    [skipped.otherProjectCalls, 'call', ' of another project'],
    [skipped.earlierCalls, 'call', ' before the period'],
  ] as const;
  const parts = counts.flatMap(([count, noun, suffix]) => (count > 0 ? formatCount(count, noun) + suffix : []));
  return parts.length > 0 ? `Skipped ${formatList(parts)}.` : undefined;
}

function formatChange({ change: { file, added, removed, blocker }, written, unusedRules }: Usage): string {
  const label = formatInlineCode(file);
  const removedTexts = new Set(removed);
  const prunableCount = unusedRules.filter(
    ({ text, location }) => location.file === file && !removedTexts.has(text),
  ).length;
  const counts = `${formatCount(added.length, 'rule')}, and ${written ? 'removed' : 'removes'} ${removed.length}`;
  if (blocker) return `Rules would do nothing in ${label}: ${blocker}.`;
  return joinSentences([
    added.length + removed.length === 0
      ? `Nothing to change in ${label}.`
      : `In ${label}, \`--write\` ${written ? 'added' : 'adds'} ${counts}.`,
    prunableCount > 0 && `\`--write --prune\` also removes ${formatCount(prunableCount, 'unused rule')}.`,
  ]);
}

export function buildUsageDocument(usage: Usage, { verbose = false } = {}): DocumentBlock[] {
  const listItems: ListItems = (items, toEntry, maxCount = MAX_ITEMS) =>
    verbose || items.length <= maxCount + 1
      ? items.map(toEntry)
      : [...items.slice(0, maxCount).map(toEntry), { text: `… ${items.length - maxCount} more (--verbose)` }];
  const { proposals, promptGroups, heldBack, hazardCalls, costs, notExamined } = usage;
  const listPromptGroups = (canRuleEnd: boolean) =>
    listItems(
      promptGroups.filter((group) => group.canRuleEnd === canRuleEnd),
      describePromptGroup,
    );
  return [
    { title: 'Permission usage' },
    { text: formatSummary(usage) },
    ...buildSection(
      'Allow rules to add, with the prompts that each ends',
      proposals.map(({ rule, prompts }) => ({ label: String(prompts), text: formatInlineCode(rule) })),
      'No safe rule would end a repeated prompt.',
    ),
    ...buildSection(
      'Held back',
      listItems(heldBack, ({ rule, prompts, reason }) => ({
        label: String(prompts),
        text: `${formatInlineCode(rule)}: ${reason}`,
      })),
    ),
    ...buildSection('Prompts for lack of a rule', listPromptGroups(true)),
    ...buildSection('Prompts that no prefix rule can end', listPromptGroups(false)),
    ...buildSection('Allow rules that can go', listRemovableRules(usage, listItems), 'None.'),
    ...buildSection(
      'Calls that were hazards (times in UTC)',
      listItems(hazardCalls, (hazard) => describeHazard(hazard, listItems)),
      'No call matched a hazard.',
    ),
    ...buildSection(
      'What a change would have cost',
      costs.map((cost) => describeCost(cost, listItems)),
    ),
    ...createComparisonSection(usage, listItems),
    ...buildSection(
      'Not examined',
      listItems(notExamined, ({ file, reason }) => ({ text: `${formatInlineCode(file)}: ${reason}` })),
    ),
    { heading: usage.written ? 'Changes' : 'Next step' },
    { text: joinSentences([formatChange(usage), formatSkipped(usage)]) },
  ];
}
