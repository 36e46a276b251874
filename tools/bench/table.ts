import { cpus } from 'node:os';
import type { Benchmark } from './benchmarks.ts';
import type { Measurement } from './measure.ts';

export interface Result {
  row: Benchmark;
  measurement: Measurement;
  reference: Measurement;
}

const HEADER = ['benchmark', 'time', 'memory', 'reference', 'reference time', 'ratio', 'limit', 'result'];

const getTimeRatio = ({ measurement, reference }: Result) => measurement.milliseconds / reference.milliseconds;

/** False for a failed job, whose measurements are NaN. */
export const isWithinLimits = (result: Result): boolean =>
  getTimeRatio(result) <= (result.row.maxRatio ?? Infinity) &&
  result.measurement.megabytes <= (result.row.maxMegabytes ?? Infinity);

function formatCells(result: Result): string[] {
  const { row, measurement, reference } = result;
  if (measurement.failure || reference.failure) return [row.name, '', '', row.reference.label, '', '', '', 'FAILED'];
  const limits = [row.maxRatio && `${row.maxRatio} ×`, row.maxMegabytes && `${row.maxMegabytes} MB`].filter(Boolean);
  const verdict = isWithinLimits(result) ? 'met' : 'UNMET';
  return [
    row.name,
    `${measurement.milliseconds.toFixed(0)} ms`,
    `${measurement.megabytes.toFixed(0)} MB`,
    row.reference.label,
    `${reference.milliseconds.toFixed(0)} ms`,
    `${getTimeRatio(result).toFixed(2)} ×`,
    limits.join(', '),
    limits.length > 0 ? verdict : '',
  ];
}

/** Renders a Markdown table, padded for a terminal. */
export function renderTable(results: readonly Result[], rounds: number): string {
  const body = results.map(formatCells);
  const widths = HEADER.map((_, column) => Math.max(...[HEADER, ...body].map((cells) => cells[column]?.length ?? 0)));
  const formatRow = (cells: string[]) =>
    `| ${widths.map((width, column) => cells[column]?.padEnd(width)).join(' | ')} |`;
  const failures = results.flatMap(({ row, measurement }) =>
    measurement.failure ? [`\n${row.name} ended with ${measurement.failure}`] : [],
  );
  return [
    ...[HEADER, widths.map((width) => '-'.repeat(width)), ...body].map(formatRow),
    `\nWhole processes, medians of ${rounds}. Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}.`,
    ...failures,
  ].join('\n');
}
