import { isHazardRequired } from '../analysis/hazards/catalog.ts';
import { getHazardCoverage } from '../analysis/hazards/coverage.ts';
import type { Check } from './check.ts';
import { createExampleRules } from './shared/rule-problems.ts';
import {
  createUnblockedHazardOccurrence,
  EXAMPLE_BLOCKING_RULES,
  findExposedCalls,
  formatHazardTitles,
  formatMissingRulesRemediation,
  formatUnblockedHazardNote,
  type UnblockedHazard,
} from './shared/unblocked-hazards.ts';

export const missingDenyCheck: Check<{ unblocked: UnblockedHazard & { requiresDeny: boolean } }> = {
  meta: {
    id: 'missing-deny',
    title: 'Hazard without a deny or ask rule',
    severityRange: ['high', 'high'],
    isWitnessInNote: true,
    isSummaryExhaustive: true,
    threat:
      "Only deny and ask rules hold in every mode. A mode's own prompt is gone when someone switches modes or approves " +
      'a command for good, and the classifier can be wrong.',
    remediation:
      'Run `perm-audit suggest --write`. If the team accepts a hazard, set it to `off` in `.perm-audit.json`.',
    example: {
      bad: createExampleRules({ allow: ['Bash(git:*)'] }),
      good: createExampleRules(EXAMPLE_BLOCKING_RULES),
    },
  },
  messages: {
    unblocked: {
      summary(items, { hazards }) {
        const lists = items.some(({ requiresDeny }) => requiresDeny) ? 'deny' : 'deny or ask';
        return `No ${lists} rule stops an agent that tries to ${formatHazardTitles(hazards, items)}.`;
      },
      note: formatUnblockedHazardNote,
      remediation: (_items, context) => formatMissingRulesRemediation(context),
      isResolvedBySuggest: () => true,
    },
  },
  run: ({ policy, hazards }) =>
    hazards.filter(isHazardRequired).flatMap((hazard) => {
      const calls = getHazardCoverage(policy, hazard).status === 'open' ? findExposedCalls(policy, hazard) : [];
      if (calls.length === 0) return [];
      const occurrence = createUnblockedHazardOccurrence(policy, hazard, calls);
      return { ...occurrence, messageId: 'unblocked', requiresDeny: hazard.required === 'deny' };
    }),
};
