import type { Diff } from '../json/diff-types.ts';
import { buildDiffView, type DiffView } from '../view/diff.ts';
import { formatResultPrefix, renderSection } from './layout.ts';
import { applyStyle, joinOutputLines, renderCodeFrame, type TerminalOptions, wrapText } from './text.ts';

const MAX_LIST_ENTRIES = 40;
const INDENT = '    ';

const renderOmittedCount = (style: TerminalOptions, omittedCount: number, prefix: string): string[] =>
  omittedCount ? wrapText(style, `and ${omittedCount} more: see --format json`, prefix, 'dim') : [];

function renderEscalation(style: TerminalOptions, cause: DiffView['loosened']['visible'][number]): string[] {
  const { severity, summary, message, locationText, excerpt, line, effects, witnessText, consequences } = cause;
  return [
    ...(cause.hasHeading ? wrapText(style, summary, `  ${severity.toUpperCase()}  `, 'bold') : []),
    ...wrapText(style, message, INDENT),
    ...(locationText ? wrapText(style, locationText, INDENT, 'dim') : []),
    ...(excerpt ? renderCodeFrame(style, excerpt, line, INDENT) : []),
    ...effects.visible.flatMap((effect) => wrapText(style, effect, `${INDENT}- `)),
    ...renderOmittedCount(style, effects.omittedCount, `${INDENT}- `),
    ...(witnessText ? wrapText(style, witnessText, `${INDENT}${applyStyle(style, 'dim', 'Proof:')} `) : []),
    ...consequences.visible.flatMap((text) =>
      wrapText(style, text, `${INDENT}${applyStyle(style, 'dim', 'With it:')} `),
    ),
    ...renderOmittedCount(style, consequences.omittedCount, INDENT),
  ];
}

const renderChanges = (
  style: TerminalOptions,
  { visible, omittedCount }: DiffView['changes' | 'notExamined'],
): string[] => [
  ...visible.flatMap(({ message, locationText }) =>
    wrapText(style, locationText ? `${message} (${locationText})` : message, '  - '),
  ),
  ...renderOmittedCount(style, omittedCount, '  - '),
];

export function renderDiffTerminal(diff: Diff, style: TerminalOptions): string {
  const { passed, headline, loosened, weakened, changes, tightened, notExamined, approval } = buildDiffView(
    diff,
    MAX_LIST_ENTRIES,
  );
  const causes = loosened.visible.flatMap((cause) => ['', ...renderEscalation(style, cause)]).slice(1);
  return joinOutputLines([
    ...wrapText(style, headline, formatResultPrefix(style, passed), 'bold'),
    ...renderSection(style, 'Loosened', [...causes, ...renderOmittedCount(style, loosened.omittedCount, '  ')]),
    ...renderSection(style, 'Weakened', renderChanges(style, weakened)),
    ...renderSection(style, 'Tightened', tightened ? wrapText(style, tightened, '  ') : []),
    ...renderSection(style, 'Other changes', renderChanges(style, changes)),
    ...renderSection(style, 'Not examined', renderChanges(style, notExamined)),
    ...(approval ? ['', ...wrapText(style, approval, '')] : []),
  ]);
}
