import type { InvocationReport } from '../json/invocation-types.ts';
import type { Report } from '../json/report-types.ts';
import { buildInvocationView } from '../view/invocations.ts';
import { createElementId } from './element-id.ts';

/** Builds a view of every run of Claude Code that the repository starts, or returns undefined if it starts none. */
export function buildHtmlInvocationView({ invocations, abilities, hazards }: Report) {
  const view = buildInvocationView(invocations, invocations.length);
  if (!view) return undefined;
  const titlesById = new Map([...abilities, ...hazards].map(({ id, title }) => [id, title]));
  const rows = view.rows.map((row, index) => {
    const { id, untrustedInput, complete, allowedHazards } = invocations[index] as InvocationReport;
    return {
      ...row,
      elementId: createElementId('run', id),
      hasUntrustedInput: untrustedInput,
      isComplete: complete,
      cells: row.cells.map((cell, column) => ({ ...cell, title: titlesById.get(view.columns[column] as string) })),
      hazardTitles: allowedHazards.map((hazard) => titlesById.get(hazard) ?? hazard).join('; '),
    };
  });
  return { title: view.title, rows };
}
