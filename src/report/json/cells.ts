import type { MatrixCell } from '../../analysis/agents/permission-matrix.ts';
import type { Decision, Evaluation } from '../../engine/decision.ts';
import type { Rule } from '../../engine/rule.ts';
import { formatReason } from '../../messages/reasons.ts';
import type { Call } from '../../syntax/call.ts';
import { getLocation } from '../../syntax/span.ts';
import { getOrCompute, memoize } from '../../util/cache.ts';
import type { Redactor } from '../redaction.ts';
import type { CellReport, Evidence } from './report-types.ts';

const UNAVAILABLE_DECISION = { verdict: 'unavailable', reason: { kind: 'unavailable', code: 'tool-denied' } } as const;

const getChainNames = ({ via = [], agent }: Evaluation) => [...via.slice(1), agent].map(({ name }) => name);

/** Agents share a cell although they lack its tool for different reasons, so only a rule is reported as the reason. */
const getReportedDecision = ({ decision }: Evaluation): Pick<Decision, 'verdict' | 'reason'> =>
  decision.verdict === 'unavailable' && !decision.reason.rule ? UNAVAILABLE_DECISION : decision;

/** Serializes matrix cells into `cells`. `internCell` returns a cell's index, which equal cells share. */
export function createCellTable(redactor: Redactor) {
  const serializeRule = memoize(({ text, list, span }: Rule) => ({
    text,
    list,
    location: getLocation(span),
    excerpt: redactor.createExcerpt(span),
  }));
  // The catalog's calls outlive the report, which the caller may mutate.
  const copyCall = memoize(({ tool, input }: Call): Call => ({ tool, input: { ...input } }));

  function serializeEvidence(evaluation: Evaluation): Evidence {
    const decision = getReportedDecision(evaluation);
    return {
      call: copyCall(evaluation.call),
      verdict: decision.verdict,
      reason: formatReason(decision),
      rule: decision.reason.rule && serializeRule(decision.reason.rule),
    };
  }

  function serializeCell({ direct, delegated, hasHook, bypassCall }: MatrixCell): CellReport {
    const cell: CellReport = serializeEvidence(direct);
    if (delegated) cell.delegated = { ...serializeEvidence(delegated), chain: getChainNames(delegated) };
    if (hasHook) cell.hooked = true;
    if (bypassCall) cell.escape = copyCall(bypassCall);
    return cell;
  }

  let idCount = 0;
  const getId = memoize((_value: unknown) => idCount++);

  function getEvidenceKey(evaluation: Evaluation): string {
    const { verdict, reason } = getReportedDecision(evaluation);
    return `${getId(evaluation.call)} ${verdict} ${reason.code} ${getId(reason.rule)} ${getId(reason.subject)}`;
  }

  const cells: CellReport[] = [];
  const indexes = new Map<string, number>();

  function internCell(cell: MatrixCell): number {
    const { direct, delegated, hasHook, bypassCall } = cell;
    const delegationKey = delegated ? `${getEvidenceKey(delegated)} ${getChainNames(delegated).map(getId)}` : '';
    const key = `${getEvidenceKey(direct)} ${hasHook} ${getId(bypassCall)} ${delegationKey}`;
    return getOrCompute(indexes, key, () => cells.push(serializeCell(cell)) - 1);
  }
  return { cells, internCell };
}
