import type { Occurrence } from '../analysis/problem.ts';
import { IGNORE_FILTERS, type Ignore, type IgnoreFilter } from '../config/types.ts';
import { matchesWildcard } from '../util/wildcard.ts';
import { getOccurrenceFile, type RedactFunction } from './fingerprint.ts';

export interface CredentialMasking {
  redact: RedactFunction;
  /** Returns the characters of `text` that `redact` masks as credentials. */
  extractMasked: (text: string) => string;
}

/** An unmasked credential in `expected` must equal the one in `actual`. */
function matchesRuleText(expected: string, actual: string, { redact, extractMasked }: CredentialMasking): boolean {
  if (redact(expected) !== redact(actual)) return false;
  return expected.includes('•') || extractMasked(expected) === extractMasked(actual);
}

const FILTER_MATCHERS: Record<
  IgnoreFilter,
  (expected: string, item: Occurrence, masking: CredentialMasking) => boolean
> = {
  rule: (expected, item, masking) => matchesRuleText(expected, item.rule?.text ?? item.subject, masking),
  agent: (expected, item) => expected === (item.agent ?? item.subject),
  hazard: (expected, item) => expected === (item.hazard ?? item.subject),
  file: (expected, item) => matchesWildcard(expected.replace(/^\.\//, ''), getOccurrenceFile(item)),
};

/** Whether every filter of `ignore` matches `item`. The caller compares `check` and `until`. */
export const matchesIgnore = (ignore: Ignore, item: Occurrence, masking: CredentialMasking): boolean =>
  IGNORE_FILTERS.every((filter) => {
    const expected = ignore[filter];
    return expected === undefined || FILTER_MATCHERS[filter](expected, item, masking);
  });

export const hasExpired = ({ until }: Ignore, today: string): boolean => until !== undefined && until < today;

export const getCurrentDate = (): string => new Date().toISOString().slice(0, 'YYYY-MM-DD'.length);
