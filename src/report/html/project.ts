import { getLocation } from '../../syntax/span.ts';
import { formatCount, formatInlineCode, formatList } from '../../util/text.ts';
import type { AgentReport, Report } from '../json/report-types.ts';
import type { ReportContext } from '../redaction.ts';
import { formatLocation } from '../text.ts';
import {
  type AgentGroup,
  buildToolSummary,
  buildToolVerdictViews,
  describeUnlaunchableAgents,
  getModePermissions,
  groupReportAgents,
} from '../view/agents.ts';
import { buildFindingViews } from '../view/findings.ts';
import { buildCoverageViews, describeSandbox } from '../view/hazard-status.ts';
import { buildHooksSection, buildInventorySections } from '../view/inventory.ts';
import { formatFootnote } from '../view/labels.ts';
import { getPrimaryMode, listAllowedHazardTitles } from '../view/matrix.ts';
import {
  appendCommandArguments,
  buildNextSteps,
  type CommandReport,
  formatSuggestedSettings,
} from '../view/next-steps.ts';
import { buildSummaryView } from '../view/summary.ts';
import { type AgentLinks, buildAgentLinks, getAgentId } from './agent-links.ts';
import { buildEmbeddedPolicy } from './embedded-policy.ts';
import { buildHtmlInvocationView } from './invocations.ts';
import { buildHtmlMatrixView } from './matrix.ts';

/** Formats the rules that decide any cell of `group`. */
function formatDecidingRules(report: Report, group: AgentGroup): string {
  const indexes = new Set(report.modes.flatMap((mode) => getModePermissions(group, mode).cells));
  const rules = [...indexes].flatMap((index) => report.cells[index]?.rule ?? []);
  return formatList([...new Set(rules.map(({ list, text }) => `${list} ${formatInlineCode(text)}`))], { maxCount: 20 });
}

const MERGE_ADVICE = 'Merge these into `.claude/settings.json`, or let `perm-audit suggest --write` do it.';

/** The inventory sections that are shown unfolded, because they bear on the verdict. */
const FEATURED_SECTION_IDS = ['startup', 'not-examined'];

const buildAgentMember = ({ origin, description }: AgentReport, links: AgentLinks) => ({
  ...links,
  description,
  locationText: links.location ? formatLocation(links.location) : origin === 'main' ? 'the main conversation' : origin,
  fieldLines: Object.entries(links.fields ?? {}).map(([key, { value, location }]) => ({
    line: `${key}: ${value}`,
    locationText: formatLocation(location),
  })),
});

function buildAgentCard(report: Report, group: AgentGroup, agentLinks: ReadonlyMap<string, AgentLinks>) {
  const { direct, delegated } = listAllowedHazardTitles(report, group, getPrimaryMode(report));
  return {
    names: formatList(group.names),
    compact: buildToolSummary(report, group.representative, 6),
    delegates: buildToolSummary(report, group.representative, 40).delegates,
    members: group.agents.map((agent) => buildAgentMember(agent, agentLinks.get(getAgentId(agent)) as AgentLinks)),
    direct: direct.join('; '),
    delegated: delegated.join('; '),
    toolVerdicts: buildToolVerdictViews(report, group),
    rules: formatDecidingRules(report, group),
    hooks: buildHooksSection(group.representative.hooks.flatMap((index) => report.hooks[index] ?? [])).listEntries()
      .visible,
  };
}

/** The call tester applies these rules, so the page lists them too. */
function buildSkillSections({ policy, redactor }: ReportContext) {
  const entries = policy.skills.flatMap(({ name, rules }) =>
    rules.map(({ text, span }) => ({
      sentence: `${formatInlineCode(`/${name}`)} allows ${formatInlineCode(text)}`,
      locationText: formatLocation(getLocation(span)),
    })),
  );
  const countText = `${formatCount(entries.length, 'allow rule')}, in force while the skill is active`;
  return entries.length > 0 ? [{ id: 'skills', title: 'Skills', countText, entries: redactor.redact(entries) }] : [];
}

export function buildHtmlProjectView(report: CommandReport, context: ReportContext) {
  const summary = buildSummaryView(report);
  const groups = groupReportAgents(report);
  const agentLinks = buildAgentLinks(report);
  const sandboxText = describeSandbox(report);
  const sections = buildInventorySections(report).map((section) => ({
    ...section,
    entries: section.listEntries().visible,
  }));
  return {
    title: `${report.project}: permission audit ${summary.result}`,
    footnote: formatFootnote(report.claudeCodeVersion),
    project: {
      ...summary,
      caveats: summary.caveats.filter((caveat) => caveat !== sandboxText),
      sandboxText,
      safeToOpen: report.safeToOpen,
      mode: getPrimaryMode(report),
      steps: buildNextSteps(report),
      snippet: formatSuggestedSettings(report),
      suggestionAdvice: appendCommandArguments(report.suggestionAdvice ?? MERGE_ADVICE, report.commandArguments),
      matrix: groups.length && buildHtmlMatrixView(report, groups),
      guards: buildCoverageViews(report, 20),
      findings: buildFindingViews(report.findings, 100),
      agents: groups.map((group) => buildAgentCard(report, group, agentLinks)),
      unlaunchableAgents: describeUnlaunchableAgents(report),
      invocationView: buildHtmlInvocationView(report),
      featuredSections: sections.filter(({ id }) => FEATURED_SECTION_IDS.includes(id)),
      inventorySections: [
        ...sections.filter(({ id }) => !FEATURED_SECTION_IDS.includes(id)),
        ...buildSkillSections(context),
      ],
      embeddedPolicy: buildEmbeddedPolicy(context, report, agentLinks),
    },
  };
}
