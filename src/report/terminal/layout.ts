import type { Severity } from '../../config/severity.ts';
import type { Verdict } from '../../engine/verdict.ts';
import { VERDICT_LABELS } from '../view/labels.ts';
import {
  applyStyle,
  getDisplayWidth,
  padToWidth,
  STATUS_STYLES,
  type TerminalOptions,
  type TextStyle,
  wrapText,
} from './text.ts';

export interface TerminalReportOptions extends TerminalOptions {
  verbose: boolean;
}

/** Returns `maxCount`, or infinity in verbose mode. */
export const getDisplayLimit = ({ verbose }: TerminalReportOptions, maxCount: number): number =>
  verbose ? Number.POSITIVE_INFINITY : maxCount;

export const renderSection = (style: TerminalOptions, title: string, lines: string[]): string[] =>
  lines.length ? ['', ...wrapText(style, title, '', 'bold'), ...lines] : [];

export const formatSeverityPrefix = (style: TerminalOptions, severity: Severity, indent = '  '): string =>
  `${indent}${applyStyle(style, ['bold', STATUS_STYLES[severity]] as TextStyle, severity.padEnd(6))}  `;

export const formatVerdictPrefix = (style: TerminalOptions, verdict: Verdict): string =>
  applyStyle(style, STATUS_STYLES[verdict], VERDICT_LABELS[verdict].label.padEnd(11));

export const formatResultPrefix = (style: TerminalOptions, passed: boolean): string =>
  `${applyStyle(style, ['bold', passed ? 'green' : 'red'], passed ? 'PASSED' : 'FAILED')}  `;

export const renderOmittedCountHint = (style: TerminalOptions, omittedCount: number, prefix: string): string[] =>
  omittedCount ? wrapText(style, `and ${omittedCount} more: see --verbose`, prefix, 'dim') : [];

interface GridCell {
  text: string;
  textStyle?: TextStyle;
}

export const createHeaderRow = (titles: string[]) => ({
  label: '',
  cells: titles.map((text) => ({ text })),
  textStyle: 'dim' as const,
});

const MIN_LABEL_WIDTH = 24;

function wrapWithHangingIndent(label: string, width: number): string[] {
  const lines = wrapText({ color: false, columns: width }, label, '  ');
  if (lines.length === 1) return lines;
  return wrapText({ color: false, columns: width - 2 }, label, '  ').map((line, index) => (index ? `  ${line}` : line));
}

/**
 * Aligns `rows` in columns, and returns the lines of each row. A label may wrap; cell text must be single-width.
 */
export function renderGrid(
  style: TerminalOptions,
  rows: { label: string; cells: GridCell[]; textStyle?: TextStyle }[],
): string[][] {
  const widths = (rows[0]?.cells ?? []).map((_, column) =>
    rows.reduce((widest, { cells }) => Math.max(widest, cells[column]?.text.length ?? 0), 0),
  );
  const getAvailableWidth = (gap: string) => style.columns - widths.reduce((sum, width) => sum + width + gap.length, 0);
  const gap = getAvailableWidth('  ') >= MIN_LABEL_WIDTH ? '  ' : ' ';
  const availableWidth = getAvailableWidth(gap);
  const labels = rows.map(({ label }) => wrapWithHangingIndent(label, availableWidth));
  const labelWidth = Math.min(
    availableWidth,
    labels.flat().reduce((widest, line) => Math.max(widest, getDisplayWidth(line)), 0),
  );
  return rows.map(({ cells, textStyle }, index) => {
    const [first = '', ...rest] = labels[index] as string[];
    const applyTextStyle = (text: string, effectiveStyle = textStyle) =>
      effectiveStyle ? applyStyle(style, effectiveStyle, text) : text;
    const cellTexts = cells.map(
      ({ text, textStyle: cellStyle }, column) =>
        applyTextStyle(text, cellStyle) + ' '.repeat((widths[column] as number) - text.length),
    );
    return [
      [applyTextStyle(padToWidth(first, labelWidth)), ...cellTexts].join(gap).trimEnd(),
      ...rest.map((line) => applyTextStyle(line)),
    ];
  });
}

/** The columns that the indent, borders and padding of `renderBoxedRows` occupy. */
export const BOX_OVERHEAD_WIDTH = 5;

/** Draws a border around each row. A row is a list of lines, which may be styled. */
export function renderBoxedRows(rows: string[][]): string[] {
  const width = rows.flat().reduce((widest, line) => Math.max(widest, getDisplayWidth(line)), 0) + 1;
  const border = '─'.repeat(width);
  const body = rows.flatMap((lines, index) => [
    index === 0 ? `┌${border}┐` : `├${border}┤`,
    ...lines.map((line) => `│${padToWidth(line, width)}│`),
  ]);
  return [...body, `└${border}┘`].map((line) => `  ${line}`);
}
