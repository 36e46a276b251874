import { groupBy } from '../../util/collections.ts';
import { formatList } from '../../util/text.ts';
import type { Report } from '../json/report-types.ts';
import { buildToolSummary } from '../view/agents.ts';
import { buildFindingViews } from '../view/findings.ts';
import { COVERAGE_LABELS } from '../view/hazard-status.ts';
import type { PortfolioView } from '../view/portfolio.ts';
import { createElementId } from './element-id.ts';
import { buildPortfolioControls } from './portfolio-controls.ts';

/** This limit is divided among the projects. */
const MAX_ITEMS_PER_FINDING = 1000;

function groupAgentsByTools(report: Report) {
  const customAgents = report.agents.filter(({ origin, launches }) => launches && origin !== 'built-in');
  const equivalent = groupBy(customAgents, (agent) => buildToolSummary(report, agent, 7).tools);
  return [...equivalent].map(([tools, agents]) => ({ tools, names: formatList(agents.map(({ name }) => name)) }));
}

export function buildHtmlPortfolioView(view: PortfolioView) {
  const maxItems = Math.ceil(MAX_ITEMS_PER_FINDING / view.rows.length);
  return {
    title: `${view.size}: permission audit ${view.result}`,
    footnote: view.footnote,
    portfolio: {
      ...view,
      controls: buildPortfolioControls(view),
      audited: view.rows.length,
      rows: view.rows.map((row) => ({
        ...row,
        id: createElementId('project', row.dir),
        findings: buildFindingViews(row.report.findings, maxItems),
        agents: groupAgentsByTools(row.report),
      })),
      coverageStatuses: Object.values(COVERAGE_LABELS),
    },
  };
}
