import type { Severity } from '../../config/severity.ts';
import { groupBy } from '../../util/collections.ts';
import { formatCount } from '../../util/text.ts';
import type { Portfolio, Report } from '../json/report-types.ts';
import { escapeControlCharacters, escapeLogCommands } from '../text.ts';
import { type Alert, type AlertOptions, collectAlerts, isOutsideWorkspace } from './alerts.ts';

const LEVELS_BY_SEVERITY: Record<Severity, string> = { high: 'error', medium: 'warning', low: 'notice' };
/** GitHub displays this many annotations per level and step. The others appear only in the log. */
const MAX_ANNOTATIONS_PER_LEVEL = 10;
/** The runner truncates a message at 4,096 characters, and the remediation comes last. */
const MAX_SENTENCE_LENGTH = 1000;

/** Renders one GitHub Actions annotation for each item, in descending severity. */
export function renderGithubAnnotations(result: Report | Portfolio, options: AlertOptions = {}): string {
  const { alerts, failures, omissions } = collectAlerts(result, options);
  const lines = [
    ...failures.map((failure) =>
      formatWorkflowCommand('error', { title: 'perm-audit could not do its job' }, [failure]),
    ),
    ...alerts.map(formatAnnotation),
    ['perm-audit:', ...formatAlertCounts(alerts), ...omissions].join(' '),
  ];
  return `${lines.join('\n')}\n`;
}

function formatAnnotation({ check, title, severity, sentences, location, fileExists }: Alert): string {
  const heading = { title: `${title} (${check})` };
  if (fileExists && !isOutsideWorkspace(location.file)) {
    const position = { file: location.file, line: String(location.line), col: String(location.column) };
    return formatWorkflowCommand(LEVELS_BY_SEVERITY[severity], { ...position, ...heading }, sentences);
  }
  const locationText = fileExists
    ? `In ${location.file}, line ${location.line}.`
    : `${location.file} does not exist yet.`;
  return formatWorkflowCommand(LEVELS_BY_SEVERITY[severity], heading, [...sentences, locationText]);
}

function formatAlertCounts(alerts: readonly Alert[]): string[] {
  const levels = [...groupBy(alerts, ({ severity }) => LEVELS_BY_SEVERITY[severity])];
  if (levels.length === 0) return ['no findings.'];
  const counts = `${levels.map(([level, group]) => formatCount(group.length, level)).join(', ')}.`;
  const overflows = levels.some(([, group]) => group.length > MAX_ANNOTATIONS_PER_LEVEL);
  return overflows
    ? [counts, `GitHub shows the first ${MAX_ANNOTATIONS_PER_LEVEL} of each; this log has them all.`]
    : [counts];
}

function formatWorkflowCommand(
  level: string,
  properties: Record<string, string>,
  sentences: readonly string[],
): string {
  const pairs = Object.entries(properties).map(([name, value]) => `${name}=${escapeProperty(sanitizeLogText(value))}`);
  const message = sentences.map((sentence) => truncateSentence(sanitizeLogText(sentence))).join('\n');
  return `::${level} ${pairs.join(',')}::${escapeMessage(message)}`;
}

const sanitizeLogText = (text: string) => escapeLogCommands(escapeControlCharacters(text));
const truncateSentence = (text: string) =>
  text.length > MAX_SENTENCE_LENGTH ? `${text.slice(0, MAX_SENTENCE_LENGTH)}…` : text;
const escapeMessage = (text: string) => text.replace(/[%\r\n]/g, encodeURIComponent);
const escapeProperty = (text: string) => text.replace(/[%\r\n:,]/g, encodeURIComponent);
