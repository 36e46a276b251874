/**
 * How much of a `Report` is computed. Below `full`, the fields that the renderers of that level never read are empty.
 *
 * - `findings`: the findings, for SARIF and annotations.
 * - `overview`: what the default terminal and Markdown reports print.
 * - `full`: everything. The library returns no other level.
 */
export type ReportDetail = 'findings' | 'overview' | 'full';
