import { createRepresentativeCalls } from '../analysis/commands/permitted-effects.ts';
import { decideWorstCase } from '../analysis/hazards/coverage.ts';
import { lintRule, type RuleDiagnostic } from '../analysis/rules/lint-rule.ts';
import { hasWiderScope } from '../analysis/rules/overlap.ts';
import { createSampleCalls } from '../analysis/rules/sample-calls.ts';
import { commandSpecifierMatcher } from '../analysis/rules/specifiers/command.ts';
import { pathSpecifierMatcher } from '../analysis/rules/specifiers/path.ts';
import { getSpecifierMatcher } from '../analysis/rules/specifiers/select-matcher.ts';
import { UNRESTRICTED_AGENT } from '../engine/agent.ts';
import { type CompiledPolicy, derivePolicy } from '../engine/compile.ts';
import { decide } from '../engine/decide.ts';
import type { Evaluation } from '../engine/decision.ts';
import type { Mode } from '../engine/modes.ts';
import {
  createRule,
  flattenRuleSet,
  groupRulesByList,
  isNegatedRule,
  type Rule,
  type RuleList,
} from '../engine/rule.ts';
import { isMorePermissive } from '../engine/verdict.ts';
import type { Call } from '../syntax/call.ts';
import { createItemReplacementEdit } from '../syntax/json/edit.ts';
import { defineQuery } from '../util/cache.ts';
import { groupBy } from '../util/collections.ts';
import { formatInlineCode, formatList } from '../util/text.ts';
import type { Check, CheckContext, OccurrenceOf } from './check.ts';
import { createCountSummary } from './shared/count-summary.ts';
import { formatRuleDiagnostic, formatRuleRemediation } from './shared/rule-lint-messages.ts';
import {
  createExampleRules,
  evaluateMainAgentCall,
  formatAbbreviatedRule,
  formatCodeOrFallback,
  formatRuleSummary,
} from './shared/rule-problems.ts';

interface DeadRuleMessages {
  miswritten: {
    rule: Rule;
    diagnostic: RuleDiagnostic;
    /** The texts of the intended rules that the file does not have yet. */
    missingRules: string[];
  };
  unknownToolEntry: { key: string; entry: string; diagnostic: RuleDiagnostic };
}

/** Whether `other` is at least as strict as `rule`, or for an allow rule, also an allow rule. */
const hasIntendedVerdict = (other: Rule, { list }: Rule): boolean =>
  list === 'allow' ? other.list === list : !isMorePermissive(other.list, list);

/** Whether a rule that everyone with `rule` also has already gives `call` the intended verdict. */
const isCoveredByOtherRule = (policy: CompiledPolicy, rule: Rule, call: Call): boolean =>
  decide(policy, UNRESTRICTED_AGENT, 'default', call).matchedRules.some(
    (other) =>
      // A Read rule can match a Write call, but it does not replace an Edit rule, which also matches `> file`.
      (other.tool !== 'Read' || call.tool === 'Read') &&
      hasIntendedVerdict(other, rule) &&
      (other.source === rule.source || hasWiderScope(other, rule)),
  );

/** The modes in which to search for a call that a deny or ask rule misses, the most convincing first. */
const WITNESS_MODES: readonly Mode[] = ['default', 'acceptEdits', 'auto', 'bypassPermissions'];

/** Returns a call that is allowed despite a deny or ask rule, or is not allowed despite an allow rule. */
function findWitness(policy: CompiledPolicy, { list }: Rule, calls: readonly Call[]): Evaluation | undefined {
  for (const mode of list === 'allow' ? (['default'] as const) : WITNESS_MODES) {
    for (const call of calls) {
      const evaluation = evaluateMainAgentCall(policy, call, mode);
      if (evaluation && (evaluation.decision.verdict === 'allow') !== (list === 'allow')) return evaluation;
    }
  }
  return undefined;
}

const getRulesByText = defineQuery((policy: CompiledPolicy, list: RuleList) =>
  groupBy(policy.rules[list], ({ text }) => text),
);

const isRuleInSameFile = (policy: CompiledPolicy, { list, text, span }: Rule): boolean =>
  getRulesByText(policy, list)
    .get(text)
    ?.some((each) => each.span.file === span.file) ?? false;

/** Whether `rule`, as the only rule, matches one of its own samples. */
function matchesOwnSample(policy: CompiledPolicy, rule: Rule): boolean {
  const isolated = derivePolicy(policy, groupRulesByList([rule]));
  return getSpecifierMatcher(rule)
    .createSamples(policy, rule, 'x')
    .some((call) => /^[\w-]+$/.test(call.tool) && decideWorstCase(isolated, call).matchedRules.includes(rule));
}

/** Whether a deny or ask `rule` matches a call that `intendedRules` do not: `/etc/*` matches the project's `etc`. */
function hasUncoveredMatches(policy: CompiledPolicy, rule: Rule, intendedRules: readonly Rule[]): boolean {
  if (rule.list === 'allow' || rule.syntaxError || intendedRules.length === 0 || isNegatedRule(rule)) return false;
  const matcher = getSpecifierMatcher(rule);
  const isSubsumed = intendedRules.some(
    (wide) =>
      getSpecifierMatcher(wide) === matcher &&
      (wide.tool === rule.tool || rule.specifier === undefined) &&
      matcher.subsumes(policy, wide, rule),
  );
  // Any text is a valid file name, so every path pattern can match.
  return !isSubsumed && (matcher === pathSpecifierMatcher || matchesOwnSample(policy, rule));
}

/** Drops each intended rule that matches nothing, and marks `diagnostic` partial if the rest do not subsume `rule`. */
function verifyDiagnostic(policy: CompiledPolicy, rule: Rule, diagnostic: RuleDiagnostic): RuleDiagnostic {
  const intendedRules = diagnostic.intendedRules.filter(
    (each) => isNegatedRule(each) || matchesOwnSample(policy, each),
  );
  return {
    code: diagnostic.code,
    intendedRules,
    isSpeculative: intendedRules.length < diagnostic.intendedRules.length || diagnostic.isSpeculative,
    isPartial: diagnostic.isPartial || hasUncoveredMatches(policy, rule, intendedRules) || undefined,
  };
}

const createProbeCalls = (policy: CompiledPolicy, rule: Rule): Call[] =>
  (getSpecifierMatcher(rule) === commandSpecifierMatcher ? createRepresentativeCalls(rule) : []).concat(
    createSampleCalls(policy, rule),
  );

function checkRule(policy: CompiledPolicy, rule: Rule): OccurrenceOf<DeadRuleMessages> | [] {
  const unverified = lintRule(policy, rule);
  if (!unverified) return [];
  const diagnostic = verifyDiagnostic(policy, rule, unverified);
  const { code, intendedRules, isPartial, isSpeculative } = diagnostic;
  const hasIntent = intendedRules.length > 0;
  const missingRules = intendedRules.filter((each) => !isRuleInSameFile(policy, each)).map(({ text }) => text);
  if (isPartial && hasIntent && missingRules.length === 0) return [];
  const intendedCalls = intendedRules.flatMap((each) => createProbeCalls(policy, each));
  const missedIndex = intendedCalls.findIndex((call) => !isCoveredByOtherRule(policy, rule, call));
  const isCovered = intendedCalls.length > 0 && missedIndex < 0;
  if (isPartial && isCovered) return [];
  const isNegated = isNegatedRule(rule);
  const usesOwnSamples = !hasIntent && rule.specifier && !isNegated;
  const missedCalls = usesOwnSamples
    ? getSpecifierMatcher(rule).createSamples(policy, rule, 'x')
    : intendedCalls.slice(missedIndex);
  const replacements = isPartial ? [rule.text, ...missingRules] : missingRules;
  return {
    messageId: 'miswritten',
    groupKey: code,
    rule,
    subject: rule.text,
    span: rule.span,
    diagnostic,
    missingRules,
    severity: rule.list === 'allow' || isCovered || isNegated ? 'low' : 'medium',
    fix: hasIntent && !isSpeculative ? [createItemReplacementEdit(rule.span, replacements)] : undefined,
    witness: isCovered ? undefined : findWitness(policy, rule, missedCalls),
  };
}

const TOOL_NAME_CODES: readonly RuleDiagnostic['code'][] = [
  'misspelled-tool',
  'misspelled-mcp-server',
  'renamed-mcp-server',
  'renamed-mcp-server-suffix',
];

/** Entries repeat across agents and skills, so each text is linted once. */
const lintToolEntry = defineQuery((policy: CompiledPolicy, text: string) => {
  const diagnostic = lintRule(policy, createRule(text, 'allow'));
  return diagnostic && TOOL_NAME_CODES.includes(diagnostic.code) ? diagnostic : undefined;
});

/** Reports the entries of the user's agents and skills that name no tool, but resemble one. */
function checkToolEntries({ workspace, policy }: CheckContext): OccurrenceOf<DeadRuleMessages>[] {
  const lists = [
    ...[...workspace.loadedAgents.values()].flatMap((owner) =>
      (['tools', 'disallowedTools'] as const).map((key) => ({ owner, key, entries: owner[key]?.value ?? [] })),
    ),
    ...workspace.skills.map((owner) => ({
      owner,
      key: 'allowed-tools',
      entries: owner.rules.map(({ text, span }) => ({ value: text, span })),
    })),
  ];
  return lists.flatMap(({ owner, key, entries }) =>
    (owner.origin === 'plugin' ? [] : entries).flatMap(({ value, span }): OccurrenceOf<DeadRuleMessages> | [] => {
      const diagnostic = lintToolEntry(policy, value);
      const intendedText = diagnostic?.intendedRules[0]?.text;
      if (!diagnostic || entries.some((entry) => entry.value === intendedText)) return [];
      const failsOpen = key === 'disallowedTools';
      // Another check reports a tool in the wrong case there.
      if (failsOpen && !value.startsWith('mcp_') && intendedText?.toLowerCase() === value.toLowerCase()) return [];
      const severity = failsOpen ? 'medium' : 'low';
      return {
        messageId: 'unknownToolEntry',
        subject: `${owner.name}: ${value}`,
        severity,
        span,
        key,
        entry: value,
        diagnostic,
      };
    }),
  );
}

const VERBS_BY_LIST: Record<RuleList, string> = { deny: 'stop', ask: 'ask about', allow: 'approve' };
const FIX_REMEDIATION = 'Rewrite or delete each rule. `perm-audit fix` shows the unambiguous edits.';

export const deadRuleCheck: Check<DeadRuleMessages> = {
  meta: {
    id: 'dead-rule',
    title: 'Rule that does not do what it says',
    severityRange: ['low', 'medium'],
    threat:
      'Claude Code takes a rule literally, and mostly says nothing when it can never match. `Write(.env)`, `Read(/home/me/.ssh/**)`, `Read($HOME/.ssh/**)`, `Bash(git push:* --force)` and `Bash(kubectl)` all look like guards and stop nothing. A dead allow rule only costs a prompt.',
    remediation: FIX_REMEDIATION,
    example: {
      bad: createExampleRules({ deny: ['Write(secrets/**)'] }),
      good: createExampleRules({ deny: ['Edit(secrets/**)'] }),
    },
    canFix: () => true,
  },
  messages: {
    miswritten: {
      summary(items) {
        const clause = formatRuleDiagnostic(items[0].diagnostic.code);
        return formatRuleSummary(items, `does not do what it says: ${clause}`, `do not do what they say: ${clause}`);
      },
      note({ rule, diagnostic }) {
        const verb = isNegatedRule(rule) ? 'exclude' : VERBS_BY_LIST[rule.list];
        return `${formatAbbreviatedRule(rule.text)} does not ${verb} what it names: ${formatRuleDiagnostic(diagnostic.code)}.`;
      },
      remediation: (items) => (items.some(({ fix }) => fix) ? FIX_REMEDIATION : 'Rewrite or delete each rule.'),
      advice({
        diagnostic: {
          code,
          intendedRules: [intended],
          isPartial,
          isSpeculative,
        },
        missingRules,
      }) {
        if (!intended) return formatRuleRemediation(code);
        if (missingRules.length === 0) return `Delete it: ${formatInlineCode(intended.text)} is already there.`;
        const rules = formatList(missingRules.map((text) => formatCodeOrFallback(text, 'the fixed rule')));
        return `${isPartial ? 'Add' : 'Write'} ${rules}${isSpeculative ? ', if that is what you mean' : ''}.`;
      },
    },
    unknownToolEntry: {
      summary: createCountSummary(
        'entry of an agent or skill names no tool',
        'entries of agents or skills name no tool',
      ),
      note: ({ key, entry, diagnostic }) =>
        `${formatAbbreviatedRule(entry)} in \`${key}\` has no effect: ${formatRuleDiagnostic(diagnostic.code)}.`,
      remediation: () => 'Write the name that the tool or its server has.',
      advice: ({
        diagnostic: {
          intendedRules: [intended],
        },
      }) => intended && `Write ${formatInlineCode(intended.text)}.`,
    },
  },
  run(context) {
    const { policy } = context;
    const malformedRules = policy.discardedRules
      .filter(({ reasonCode }) => reasonCode === 'malformed')
      .map(({ rule }) => rule);
    const rules = [...flattenRuleSet(policy.rules), ...malformedRules];
    return [...rules.flatMap((rule) => checkRule(policy, rule)), ...checkToolEntries(context)];
  },
};
