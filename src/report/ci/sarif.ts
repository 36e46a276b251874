import { createHash } from 'node:crypto';
import manifest from '../../../package.json' with { type: 'json' };
import type { Severity } from '../../config/severity.ts';
import type { Location } from '../../syntax/span.ts';
import type { Portfolio, Report } from '../json/report-types.ts';
import { escapeControlCharacters } from '../text.ts';
import { type Alert, type AlertOptions, collectAlerts } from './alerts.ts';

interface CheckHelp {
  id: string;
  title: string;
  threat: string;
  remediation: string;
}

interface SarifOptions extends AlertOptions {
  checks: readonly CheckHelp[];
}

const LEVELS_BY_SEVERITY: Record<Severity, string> = { high: 'error', medium: 'warning', low: 'note' };
/** Scores that GitHub displays as High (7.0 to 8.9), Medium (4.0 to 6.9) and Low (0.1 to 3.9). */
const SECURITY_SEVERITIES: Record<Severity, string> = { high: '8.0', medium: '5.0', low: '2.0' };
/** GitHub code scanning rejects an upload that exceeds `results`, and truncates to the other limits. */
const CODE_SCANNING_LIMITS = { results: 25_000, locations: 100, description: 1024 };

/**
 * A SARIF 2.1.0 log with one result for each item. Ignored items are only counted, since GitHub does not read
 * `suppressions` and would raise them as alerts.
 */
export function renderSarif(result: Report | Portfolio, { checks, ...options }: SarifOptions): string {
  const { alerts, failures, omissions } = collectAlerts(result, options);
  const truncationNotes =
    alerts.length > CODE_SCANNING_LIMITS.results
      ? [`Only the worst ${CODE_SCANNING_LIMITS.results} of ${alerts.length} are here.`]
      : [];
  const ruleIndexes = new Map(checks.map(({ id }, index) => [id, index]));
  // GitHub reads `security-severity` from the rule, not the result. The first alert of a check is its most severe.
  const rules = checks.map((check) => toSarifRule(check, alerts.find((alert) => alert.check === check.id)?.severity));
  const run = {
    tool: { driver: { name: manifest.name, semanticVersion: manifest.version, rules } },
    invocations: [
      {
        executionSuccessful: failures.length === 0,
        toolExecutionNotifications: [
          ...toSarifNotifications('error', failures),
          ...toSarifNotifications('warning', truncationNotes),
          ...toSarifNotifications('note', omissions),
        ],
      },
    ],
    columnKind: 'utf16CodeUnits',
    results: alerts
      .slice(0, CODE_SCANNING_LIMITS.results)
      .map((alert) => toSarifResult(alert, ruleIndexes.get(alert.check))),
  };
  const log = { $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] };
  return `${JSON.stringify(log, null, 2)}\n`;
}

const toSarifRule = ({ id, title, threat, remediation: remedy }: CheckHelp, severity: Severity | undefined) => ({
  id,
  shortDescription: { text: title },
  fullDescription: { text: threat.slice(0, CODE_SCANNING_LIMITS.description) },
  help: { text: `${threat}\n\nRemedy: ${remedy}`, markdown: `${threat}\n\n**Remedy:** ${remedy}` },
  properties: { tags: ['security'], 'security-severity': severity && SECURITY_SEVERITIES[severity] },
});

const toSarifResult = (alert: Alert, ruleIndex: number | undefined) => ({
  ruleId: alert.check,
  ruleIndex,
  level: LEVELS_BY_SEVERITY[alert.severity],
  message: toSarifMessage(alert.sentences.join(' ')),
  locations: [toSarifLocation(alert.location, alert.length)],
  relatedLocations: alert.related
    .slice(0, CODE_SCANNING_LIMITS.locations)
    .map((location, id) => ({ id, ...toSarifLocation(location, 0) })),
  // For other consumers. GitHub's upload action computes `primaryLocationLineHash`, and warns about a different value.
  partialFingerprints: { 'permAuditItem/v1': createHash('sha256').update(alert.identity).digest('hex') },
});

const toSarifNotifications = (level: string, sentences: readonly string[]) =>
  sentences.map((sentence) => ({ level, message: toSarifMessage(sentence) }));

/** In SARIF's messages, square brackets make a link and braces a placeholder. */
const toSarifMessage = (text: string) => ({
  text: escapeControlCharacters(text)
    .replace(/[\\[\]]/g, '\\$&')
    .replace(/[{}]/g, '$&$&'),
});

const toSarifLocation = ({ file, line, column }: Location, length: number) => ({
  physicalLocation: {
    artifactLocation: { uri: toFileUri(file) },
    region: { startLine: line, startColumn: column, endLine: line, endColumn: column + length },
  },
});

function toFileUri(file: string): string {
  // Through UTF-8, because a lone surrogate cannot be encoded.
  const path = Buffer.from(file).toString().split('/').map(encodeURIComponent).join('/');
  return path.startsWith('/') ? `file://${path}` : path;
}
