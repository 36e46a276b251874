import type { Occurrence } from '../analysis/problem.ts';

/** Removes credentials and the home path from `text`. */
export type RedactFunction = (text: string) => string;

/** The file of an occurrence that has no span. */
const PROJECT_SETTINGS_PATH = '.claude/settings.json';

export const getOccurrenceFile = (item: Occurrence): string => item.span?.file.label ?? PROJECT_SETTINGS_PATH;

/** A rule's name includes its list, because the same text in another list is a different rule. */
const getOccurrenceName = ({ subject, rule }: Occurrence): string =>
  subject === rule?.text ? `${rule.list} ${subject}` : subject;

/** Identifies an occurrence independently of its position in the file. */
export const createFingerprint = (check: string, item: Occurrence, redact: RedactFunction): string =>
  `${check}:${getOccurrenceFile(item)}:${redact(getOccurrenceName(item))}`;

export const getFingerprintCheckId = (fingerprint: string): string => fingerprint.split(':', 1).join('');
