import { evaluateMainAgentAccess, isAllowed } from '../analysis/agents/witness.ts';
import { BASIC_CAPABILITIES } from '../analysis/hazards/capabilities.ts';
import { isHazardRequired } from '../analysis/hazards/catalog.ts';
import type { Capability } from '../analysis/hazards/types.ts';
import { UNRESTRICTED_AGENT } from '../engine/agent.ts';
import type { Evaluation } from '../engine/decision.ts';
import { isRuleIgnoredInMode } from '../engine/ignored-rules.ts';
import { getEffectiveMode } from '../engine/modes.ts';
import type { Rule } from '../engine/rule.ts';
import { formatCall } from '../syntax/call.ts';
import { getStrings } from '../syntax/document.ts';
import { groupBy } from '../util/collections.ts';
import { formatCount, formatInlineCode, formatList } from '../util/text.ts';
import type { Check, CheckContext, OccurrenceOf } from './check.ts';
import { AUTO_MODE_SOURCES, findAutoModeLists } from './shared/auto-mode-lists.ts';
import { createExampleRules, formatRuleSummary } from './shared/rule-problems.ts';
import { EXAMPLE_BLOCKING_RULES, getEnabledHazards } from './shared/unblocked-hazards.ts';

/** An id in released baseline fingerprints. */
const OPTIONAL_HAZARDS_SUBJECT = 'optional hazards';

/** What depends on the classifier. Only the summary needs it. */
interface ClassifierReliance {
  classifiedHazards: Capability[];
  /** The hazards that are allowed without reaching the classifier. */
  allowedHazards: Capability[];
  /** The capabilities that stall while the classifier is unavailable. */
  stalledCapabilities: Capability[];
  /** The allow rules that auto mode ignores. */
  ignoredRules: Rule[];
}

interface Messages {
  'classifier-only': { witness: Evaluation; getReliance(): ClassifierReliance; optionalHazardCount?: number };
  'dropped-defaults': unknown;
}

function formatReliance({
  classifiedHazards,
  allowedHazards,
  stalledCapabilities,
  ignoredRules,
}: ClassifierReliance): string {
  const formatTitles = (capabilities: Pick<Capability, 'title'>[], maxCount?: number) =>
    formatList(
      capabilities.map(({ title }) => title),
      { joiner: 'or', maxCount },
    );
  const ruleTexts = ignoredRules.map(({ text }) => formatInlineCode(text));
  return [
    `Claude Code starts in auto mode, where only the classifier decides whether an agent may ${formatTitles(classifiedHazards, 5)}.`,
    allowedHazards.length > 0 && `Without the classifier, it can ${formatTitles(allowedHazards, 4)}.`,
    `During a classifier outage, attempts to ${formatTitles([...stalledCapabilities, { title: 'start a subagent' }])} stall unless something else approves them.`,
    ruleTexts.length > 0 && `Auto mode ignores ${formatList(ruleTexts, { maxCount: 3 })}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Evaluates the enabled hazards that are required, or those that are not, in auto mode. */
const evaluateHazards = (context: CheckContext, { isRequired }: { isRequired: boolean }) =>
  getEnabledHazards(context)
    .filter((hazard) => isHazardRequired(hazard) === isRequired)
    .map((hazard) => ({ hazard, witness: evaluateMainAgentAccess(context.policy, 'auto', hazard.calls) }));

const isClassified = ({ witness }: { witness: Evaluation }): boolean => witness.decision.verdict === 'classifier';

function findClassifierReliance(context: CheckContext): ClassifierReliance {
  const { policy } = context;
  const results = [true, false].flatMap((isRequired) => evaluateHazards(context, { isRequired }));
  const autoMode = getEffectiveMode(policy, UNRESTRICTED_AGENT, 'auto');
  return {
    classifiedHazards: results.filter(isClassified).map(({ hazard }) => hazard),
    allowedHazards: results.filter(({ witness }) => isAllowed(witness)).map(({ hazard }) => hazard),
    stalledCapabilities: BASIC_CAPABILITIES.filter(({ calls }) =>
      isClassified({ witness: evaluateMainAgentAccess(policy, 'auto', calls) }),
    ),
    ignoredRules: policy.rules.allow.filter((rule) => isRuleIgnoredInMode(policy, autoMode, rule)),
  };
}

function checkHazards(context: CheckContext): OccurrenceOf<Messages>[] {
  const { interactive, headless, span } = context.policy.startMode;
  if (interactive !== 'auto') return [];
  const required = evaluateHazards(context, { isRequired: true }).filter(isClassified);
  // Optional hazards are reported only if the settings select auto mode explicitly.
  const optional = headless === 'auto' ? evaluateHazards(context, { isRequired: false }).filter(isClassified) : [];
  const common = { messageId: 'classifier-only', span, getReliance: () => findClassifierReliance(context) } as const;
  const occurrences = required.map(
    ({ hazard: { id }, witness }): OccurrenceOf<Messages> => ({
      ...common,
      subject: id,
      hazard: id,
      severity: 'medium',
      witness,
    }),
  );
  if (optional[0]) {
    occurrences.push({
      ...common,
      subject: OPTIONAL_HAZARDS_SUBJECT,
      severity: 'low',
      witness: optional[0].witness,
      optionalHazardCount: optional.length,
    });
  }
  return occurrences;
}

/** Reports the lists that replace a built-in one. The lists of all sources are concatenated, so one `$defaults` keeps it. */
function checkDefaults({ workspace, policy }: CheckContext): OccurrenceOf<Messages>[] {
  if (!policy.settings.autoMode) return [];
  const lists = findAutoModeLists(workspace.settings).filter(({ source }) => AUTO_MODE_SOURCES.includes(source));
  return [...groupBy(lists, ({ key }) => key)]
    .filter(([, group]) => !group.some(({ node }) => getStrings(node).some(({ value }) => value === '$defaults')))
    .map(([key, [{ node }]]) => ({
      messageId: 'dropped-defaults',
      subject: key,
      severity: key.endsWith('_deny') ? 'medium' : 'low',
      span: node.keySpan,
    }));
}

export const autoModeRelianceCheck: Check<Messages> = {
  meta: {
    id: 'auto-mode-reliance',
    title: 'Hazard left to the auto mode classifier',
    severityRange: ['low', 'medium'],
    isWitnessInNote: true,
    threat:
      'In auto mode, which is where an interactive session starts unless the settings say otherwise, a model judges ' +
      'the calls that no rule settles. It can be wrong, some calls never reach it, and work stalls while it is down.',
    remediation:
      'Add deny or ask rules for what must not depend on a model: `perm-audit suggest` prints those for the required ' +
      'hazards. Allow your everyday commands, so that they run during an outage.',
    example: {
      bad: { '~/.claude/settings.json': { permissions: { defaultMode: 'auto' } } },
      good: createExampleRules({ ...EXAMPLE_BLOCKING_RULES, defaultMode: 'default' }),
    },
  },
  messages: {
    'classifier-only': {
      summary: ([{ getReliance }]) => formatReliance(getReliance()),
      note({ witness, optionalHazardCount }) {
        const group = optionalHazardCount ? `${formatCount(optionalHazardCount, 'optional hazard')}, such as ` : '';
        return `No deny or ask rule matches ${group}${formatInlineCode(formatCall(witness.call))}, so the classifier decides.`;
      },
      label: ({ optionalHazardCount: count }) => (count ? formatCount(count, 'optional hazard') : undefined),
      isResolvedBySuggest: (items) => items.some(({ hazard }) => hazard !== undefined),
    },
    'dropped-defaults': {
      summary: (items) =>
        formatRuleSummary(
          items,
          "lacks `$defaults`, so it replaces the classifier's built-in list",
          "lack `$defaults`, so they replace the classifier's built-in lists",
        ),
      note: ({ subject }) =>
        `${formatInlineCode(subject)} has no \`"$defaults"\` entry, so only the entries written here apply.`,
      remediation: () => 'Add the entry `"$defaults"` to each list, which keeps the built-in entries beside yours.',
    },
  },
  run: (context) => [...checkHazards(context), ...checkDefaults(context)],
};
