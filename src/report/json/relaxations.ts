import { formatRegression } from '../../checks/regression-message.ts';
import { IGNORE_FILTERS, type Ignore } from '../../config/types.ts';
import type { Relaxation } from '../../gate/relaxations.ts';
import { formatCall } from '../../syntax/call.ts';
import { formatInlineCode, formatList } from '../../util/text.ts';

function formatIgnoreScope(ignore: Ignore): string {
  const values = IGNORE_FILTERS.flatMap((filter) => ignore[filter] ?? []).map(formatInlineCode);
  return `${values.length > 0 ? `for ${formatList(values)}` : 'everywhere'}${ignore.until ? ` until ${ignore.until}` : ''}`;
}

export function formatRelaxation(change: Relaxation): string {
  switch (change.code) {
    case 'hazard-removed':
      return `The hazard ${formatInlineCode(change.hazard)} was removed.`;
    case 'hazard-redefined':
      return `The built-in hazard ${formatInlineCode(change.hazard)} is replaced by the config's own definition.`;
    case 'config-replaced':
      return 'The config of the base revision is invalid, so this one may require less. Compare them by hand.';
    case 'policy-entry-relaxed':
      return `${formatInlineCode(change.entry)} was ${change.removed ? 'removed from' : change.key === 'settings' ? 'changed in' : 'added to'} ${formatInlineCode(change.key)}.`;
    case 'hazard-requirement-lowered':
      return `The hazard ${formatInlineCode(change.hazard)} ${change.head === 'off' ? 'is no longer required' : 'now needs only an ask rule, not a deny'}.`;
    case 'hazard-severity-lowered':
      return `The hazard ${formatInlineCode(change.hazard)} is now ${change.head}, not ${change.base}.`;
    case 'hazard-calls-removed':
      return `The hazard ${formatInlineCode(change.hazard)} no longer covers ${formatList(change.calls.map(formatInlineCode), { maxCount: 3 })}.`;
    case 'check-severity-lowered':
      return `The check ${formatInlineCode(change.check)} is ${change.head ? `now ${change.head}` : `no longer raised to ${change.base}`}.`;
    case 'expectation-removed':
    case 'expectation-relaxed': {
      const { agent, call } = change.expectation;
      return `The expectation for ${formatInlineCode(agent)} and ${formatInlineCode(formatCall(call))} ${change.removed ? 'was removed' : 'now demands less'}.`;
    }
    case 'ignore-added':
      return `${formatInlineCode(change.ignore.check)} is now ignored ${formatIgnoreScope(change.ignore)}. The reason given: ${change.ignore.reason}`;
    case 'baseline-entry-added':
      return `The baseline now accepts ${formatInlineCode(change.fingerprint)}.`;
    case 'baseline-entry-relaxed':
      return `The baseline accepts more of ${formatInlineCode(change.fingerprint)}: ${formatRegression(change.regression)}.`;
  }
}
