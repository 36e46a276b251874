/** In descending order. */
export const SEVERITIES = ['high', 'medium', 'low'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** The values of a config's `severity`, in descending order. */
export const SEVERITY_LEVELS = [...SEVERITIES, 'off'] as const;
export type SeverityLevel = (typeof SEVERITY_LEVELS)[number];

/** The lowest severity that fails the gate. */
export type Threshold = Severity | 'never';

/** Whether an item of this `severity` fails the gate. */
export const meetsThreshold = (severity: Severity, threshold: Threshold): boolean =>
  threshold !== 'never' && SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(threshold);

/** Sorts by descending severity. */
export const compareBySeverity = (a: { severity: Severity }, b: { severity: Severity }): number =>
  SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity);
