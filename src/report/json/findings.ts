import { posix } from 'node:path';
import type { Occurrence, Problem } from '../../analysis/problem.ts';
import { formatOccurrence, formatOccurrenceLabel, formatProblem } from '../../checks/run-checks.ts';
import { compareBySeverity, type Threshold } from '../../config/severity.ts';
import type { Evaluation } from '../../engine/decision.ts';
import { createFingerprint, getOccurrenceFile } from '../../gate/fingerprint.ts';
import type { Host } from '../../host/host.ts';
import { getLocation, type Location } from '../../syntax/span.ts';
import type { Group } from '../../util/collections.ts';
import type { ReportContext } from '../redaction.ts';
import { isItemShown } from '../view/finding-groups.ts';
import type { Finding, FindingItem, Witness } from './finding-types.ts';

type FindingContext = ReportContext & { host: Host };

export const serializeWitness = ({ call, agent, mode, decision, via, skill }: Evaluation): Witness => ({
  tool: call.tool,
  input: { ...call.input },
  agent: agent.name,
  mode,
  verdict: decision.verdict,
  via: via?.length ? via.map(({ name }) => name) : undefined,
  skill,
});

const getOccurrenceLocation = (item: Occurrence): Location =>
  item.span ? getLocation(item.span) : { file: getOccurrenceFile(item), line: 1, column: 1 };

export function serializeOccurrence(context: FindingContext, check: string, item: Occurrence): FindingItem {
  const { span, witness } = item;
  const file = getOccurrenceFile(item);
  const isFileMissing = !span && !context.host.stat(posix.join(context.workspace.environment.cwd, file));
  return {
    subject: item.subject,
    // `Redactor.redact` masks it with the rest of the report.
    fingerprint: createFingerprint(check, item, String),
    severity: item.severity,
    ...formatOccurrence(context, check, item),
    fixable: item.fix ? true : undefined,
    location: getOccurrenceLocation(item),
    missingFile: isFileMissing || undefined,
    related: item.related?.map(getLocation),
    excerpt: span && context.redactor.createExcerpt(span),
    witness: witness && serializeWitness(witness),
  };
}

/** Serializes an item that the report only names or counts. */
const serializeUnshownOccurrence = (context: FindingContext, check: string, item: Occurrence): FindingItem => ({
  subject: item.subject,
  fingerprint: '',
  severity: item.severity,
  label: formatOccurrenceLabel(context, check, item),
  note: '',
  fixable: item.fix ? true : undefined,
  location: getOccurrenceLocation(item),
});

function serializeFinding(context: FindingContext, problem: Problem, compactFailOn: Threshold | undefined): Finding {
  const occurrences = problem.items.toSorted(compareBySeverity);
  const items = occurrences.map((item, index) =>
    !compactFailOn || isItemShown(item, index, compactFailOn)
      ? serializeOccurrence(context, problem.check, item)
      : serializeUnshownOccurrence(context, problem.check, item),
  );
  const { title, ...description } = formatProblem(
    context,
    problem.check,
    occurrences as Group<Occurrence>,
    compactFailOn !== undefined,
  );
  return {
    check: problem.check,
    title,
    severity: (items[0] as FindingItem).severity,
    ...description,
    locations: items.map(({ location }) => location),
    witness: items.find(({ witness }) => witness)?.witness,
    items,
  };
}

/** With `compactFailOn`, only the items and messages that a compact report shows at that threshold are complete. */
export const serializeFindings = (
  context: FindingContext,
  problems: readonly Problem[],
  compactFailOn?: Threshold,
): Finding[] => problems.map((problem) => serializeFinding(context, problem, compactFailOn)).sort(compareBySeverity);
