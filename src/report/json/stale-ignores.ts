import type { StaleIgnore } from '../../gate/gate.ts';
import { getLocation } from '../../syntax/span.ts';
import { formatCount } from '../../util/text.ts';

function formatStaleReason(ignore: StaleIgnore): string {
  if (ignore.code === 'expired') return `it expired on ${ignore.until}`;
  if (ignore.code === 'unmatched') return 'it no longer matches anything';
  return `the baseline holds ${formatCount(ignore.entryCount, 'item')} no longer found; run with --update-baseline`;
}

export const serializeStaleIgnore = (ignore: StaleIgnore) => ({
  check: ignore.check,
  why: formatStaleReason(ignore),
  location: getLocation(ignore.span),
});
