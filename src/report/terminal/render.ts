import type { Portfolio, Report } from '../json/report-types.ts';
import { buildPortfolioView, isPortfolio } from '../view/portfolio.ts';
import type { TerminalReportOptions } from './layout.ts';
import { renderPortfolioLines } from './portfolio.ts';
import { renderProjectLines } from './project.ts';
import { joinOutputLines } from './text.ts';

/** Tables need 80 columns, and prose is hard to read in more than 100. */
export const clampColumns = (columns: number): number => Math.min(Math.max(columns, 80), 100);

export function renderTerminal(report: Report | Portfolio, baseOptions: TerminalReportOptions): string {
  const style = { ...baseOptions, columns: clampColumns(baseOptions.columns) };
  return joinOutputLines(
    isPortfolio(report) ? renderPortfolioLines(style, buildPortfolioView(report)) : renderProjectLines(style, report),
  );
}
