import type { Threshold } from '../../config/severity.ts';
import { formatInlineCode } from '../../util/text.ts';
import type { PluginAudit } from '../json/startup-types.ts';
import { buildPluginView } from '../view/plugin.ts';
import { renderFindingSummary, renderFindings } from './findings.ts';
import {
  formatResultPrefix,
  getDisplayLimit,
  renderOmittedCountHint,
  renderSection,
  type TerminalReportOptions,
} from './layout.ts';
import { renderCaveats } from './project.ts';
import { clampColumns } from './render.ts';
import { joinOutputLines, wrapText } from './text.ts';

type PluginView = ReturnType<typeof buildPluginView>['plugins'][number];

const renderDetails = (
  style: TerminalReportOptions,
  { sections, findings }: PluginView,
  failOn: Threshold,
): string[] => [
  ...sections.flatMap(({ title, visible, omittedCount }) =>
    renderSection(style, title, [
      ...visible.flatMap((sentence) => wrapText(style, sentence, '  - ')),
      ...renderOmittedCountHint(style, omittedCount, '  - '),
    ]),
  ),
  ...renderFindings(style, { findings, failOn }),
];

/** A marketplace's plugins show only their findings' summaries, unless `verbose` is set. */
export function renderPluginTerminal(audit: PluginAudit, baseOptions: TerminalReportOptions): string {
  const style = { ...baseOptions, columns: clampColumns(baseOptions.columns) };
  const view = buildPluginView(audit, getDisplayLimit(style, 12));
  const isDetailed = style.verbose || view.plugins.length === 1;
  const renderPlugin = (plugin: PluginView) => [
    ...(isDetailed ? [''] : []),
    ...wrapText(
      style,
      `${formatInlineCode(plugin.name)} ${plugin.summary}.`,
      audit.marketplace === undefined ? '' : formatResultPrefix(style, plugin.passed),
    ),
    ...(isDetailed
      ? renderDetails(style, plugin, audit.failOn)
      : plugin.findings.flatMap((finding) => renderFindingSummary(style, finding))),
  ];
  return joinOutputLines([
    ...wrapText(style, `${view.title}: ${view.countText}`, formatResultPrefix(style, view.passed), 'bold'),
    ...renderCaveats(style, view),
    ...(isDetailed ? [] : ['']),
    ...view.plugins.flatMap(renderPlugin),
    '',
    ...wrapText(style, view.footnote, '', 'dim'),
    ...(isDetailed ? [] : wrapText(style, "For more: `--verbose`, or one plugin's directory.", '', 'dim')),
    '',
    ...wrapText(style, `${view.countText}. ${view.gate}`, formatResultPrefix(style, view.passed)),
  ]);
}
