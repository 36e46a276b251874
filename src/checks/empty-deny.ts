import { isHazardRequired } from '../analysis/hazards/catalog.ts';
import { getHazardCoverage } from '../analysis/hazards/coverage.ts';
import { isDeadRule } from '../analysis/rules/lint-rule.ts';
import type { CompiledPolicy } from '../engine/compile.ts';
import { formatCount, formatInlineCode, formatList } from '../util/text.ts';
import type { Check, CheckContext } from './check.ts';
import { createExampleRules } from './shared/rule-problems.ts';
import { formatMissingRulesRemediation } from './shared/unblocked-hazards.ts';

interface Messages {
  'dropped-file': { fileLabel: string };
  'managed-only': object;
  'dead-rules': object;
  'no-rules': object;
  'other-lists-only': object;
}

function findCause({ rules, discardedRules }: CompiledPolicy) {
  const discarded = discardedRules.filter(({ rule }) => rule.list === 'deny');
  const dropped = discarded.find(({ reasonCode }) => reasonCode === 'dropped-file');
  if (dropped) return { messageId: 'dropped-file', fileLabel: dropped.rule.span.file.label } as const;
  if (discarded.some(({ reasonCode }) => reasonCode === 'managed-only')) return { messageId: 'managed-only' } as const;
  if (discarded.length + rules.deny.length > 0) return { messageId: 'dead-rules' } as const;
  return { messageId: rules.allow.length + rules.ask.length === 0 ? 'no-rules' : 'other-lists-only' } as const;
}

const areRequiredHazardsGuarded = ({ policy, hazards }: CheckContext): boolean =>
  hazards.filter(isHazardRequired).every((hazard) => getHazardCoverage(policy, hazard).status === 'guarded');

const COMMON_TEXT = {
  summary: () => 'No deny rule is in effect.',
  remediation: (_items: unknown, context: CheckContext) =>
    areRequiredHazardsGuarded(context)
      ? 'Move to `deny` whatever nobody should ever approve.'
      : formatMissingRulesRemediation(context),
  isResolvedBySuggest: (_items: unknown, context: CheckContext) => !areRequiredHazardsGuarded(context),
};

export const emptyDenyCheck: Check<Messages> = {
  meta: {
    id: 'empty-deny',
    title: 'No deny rule',
    severityRange: ['low', 'medium'],
    threat:
      'An allow list limits nothing: what it leaves out is still one approval, or one switch of mode, away. ' +
      'Only a deny rule refuses a call in every mode.',
    remediation: 'Run `perm-audit suggest --write`.',
    example: {
      bad: createExampleRules({ allow: ['Bash(npm test)'] }),
      good: createExampleRules({ allow: ['Bash(npm test)'], deny: ['Read(.env)'] }),
    },
  },
  messages: {
    'dropped-file': {
      ...COMMON_TEXT,
      note: ({ fileLabel }) => `Claude Code skips ${formatInlineCode(fileLabel)}, and its deny rules with it.`,
    },
    'managed-only': { ...COMMON_TEXT, note: () => 'The managed settings discard all other deny rules.' },
    'dead-rules': { ...COMMON_TEXT, note: () => 'The deny rules that are written match nothing.' },
    'no-rules': { ...COMMON_TEXT, note: () => 'There are no permission rules.' },
    'other-lists-only': {
      ...COMMON_TEXT,
      note(_item, { policy: { rules } }) {
        const lists = (['allow', 'ask'] as const).filter((list) => rules[list].length > 0);
        return `The settings have only ${formatList(lists.map((list) => formatCount(rules[list].length, `${list} rule`)))}.`;
      },
    },
  },
  run(context) {
    const { policy } = context;
    if (policy.rules.deny.some((rule) => !isDeadRule(policy, rule))) return [];
    return [{ ...findCause(policy), subject: 'deny', severity: areRequiredHazardsGuarded(context) ? 'low' : 'medium' }];
  },
};
