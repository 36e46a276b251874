import template from '../../../templates/markdown/plugin.hbs';
import type { PluginAudit } from '../json/startup-types.ts';
import { buildFindingViews } from '../view/findings.ts';
import { truncateList } from '../view/labels.ts';
import { buildPluginView } from '../view/plugin.ts';
import { renderWithinCommentLimit } from './render.ts';

export const renderPluginMarkdown = (audit: PluginAudit): string =>
  renderWithinCommentLimit(template, (maxCount) => {
    const view = buildPluginView(audit, maxCount);
    const { visible, omittedCount } = truncateList(view.plugins, maxCount * 15);
    const plugins = visible.map((plugin) => ({
      ...plugin,
      findings: truncateList(buildFindingViews(plugin.findings, Math.ceil(maxCount / 2)), maxCount * 2),
    }));
    return { ...view, plugins, omittedCount };
  });
