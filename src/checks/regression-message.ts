import type { Regression } from '../analysis/problem.ts';
import { formatCount, formatInlineCode, formatList } from '../util/text.ts';

/** Returns a clause on how an occurrence is worse than its baseline entry. */
export function formatRegression(regression: Regression): string {
  switch (regression.code) {
    case 'severity':
      return `its severity rose from ${regression.before} to ${regression.after}`;
    case 'verdict':
      return `its verdict went from ${regression.before} to ${regression.after}`;
    case 'without-bypass':
      return 'it now runs without bypassPermissions';
    case 'credential':
      return 'its credential is not the recorded one';
    case 'count':
      return `it now occurs ${formatCount(regression.count, 'time')}`;
    case 'extent':
      return `it now also reaches ${formatList(regression.addedValues.map(formatInlineCode), { maxCount: 3 })}`;
  }
}
