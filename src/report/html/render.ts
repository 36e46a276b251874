import scripts from 'virtual:page-scripts';
import pageTemplate from '../../../templates/html/page.hbs';
import type { Portfolio, Report } from '../json/report-types.ts';
import type { ReportContext } from '../redaction.ts';
import { buildPortfolioView } from '../view/portfolio.ts';
import { buildHtmlPortfolioView } from './portfolio.ts';
import { buildHtmlProjectView } from './project.ts';
import { HTML_HELPERS } from './template-helpers.ts';

/** The page of one project needs `project` too, because it embeds the policy. */
export const renderHtml = (audit: Portfolio | { report: Report; project: ReportContext }): string =>
  pageTemplate(
    'report' in audit
      ? { ...buildHtmlProjectView(audit.report, audit.project), script: scripts.project }
      : { ...buildHtmlPortfolioView(buildPortfolioView(audit)), script: scripts.portfolio },
    { helpers: HTML_HELPERS },
  );
