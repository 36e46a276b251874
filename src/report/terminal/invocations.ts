import type { InvocationReport } from '../json/invocation-types.ts';
import { buildInvocationView } from '../view/invocations.ts';
import {
  createHeaderRow,
  getDisplayLimit,
  renderGrid,
  renderOmittedCountHint,
  renderSection,
  type TerminalReportOptions,
} from './layout.ts';
import { createVerdictCell } from './matrix.ts';
import { wrapText } from './text.ts';

export function renderInvocations(style: TerminalReportOptions, invocations: readonly InvocationReport[]): string[] {
  const view = buildInvocationView(invocations, getDisplayLimit(style, 12));
  if (!view) return [];
  const [head = [], ...body] = renderGrid(style, [
    createHeaderRow(view.columns),
    ...view.rows.map(({ id, cells }) => ({ label: id, cells: cells.map(createVerdictCell) })),
  ]);
  const table = view.rows.flatMap(({ mode, triggerText, actorText, tokenText, hazardText }, index) => {
    const parts = [`${mode} mode`, `on ${triggerText}, by ${actorText}`, tokenText, `allowed: ${hazardText}`];
    return [...(body[index] as string[]), ...wrapText(style, parts.filter(Boolean).join('; '), '    - ', 'dim')];
  });
  return renderSection(style, view.title, [
    ...head,
    ...table,
    ...renderOmittedCountHint(style, view.omittedCount, '  '),
    ...wrapText(style, view.footnote, '  ', 'dim'),
  ]);
}
