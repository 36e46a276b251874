import { formatCount, formatInlineCode, formatList } from '../../util/text.ts';
import type { PluginAudit, PluginReport } from '../json/startup-types.ts';
import { formatLocation } from '../text.ts';
import { formatEachAsInlineCode, formatFootnote, truncateList } from './labels.ts';
import { describeStartupCommand, formatShortCommand } from './startup.ts';
import { describeNotExamined, formatFindingCount, THRESHOLD_MESSAGES } from './summary.ts';

function describeContent({ agents, skills, hooks, mcpServers, startupCommands }: PluginReport): string {
  const counts = {
    agent: agents.length,
    skill: skills.length,
    grant: skills.flatMap(({ grants }) => grants).length,
    hook: hooks.length,
    'MCP server': mcpServers.length,
    'language server': startupCommands.filter(({ kind }) => kind === 'lsp-server').length,
    monitor: startupCommands.filter(({ kind }) => kind === 'monitor').length,
  };
  const phrases = Object.entries(counts).flatMap(([noun, count]) => (count ? formatCount(count, noun) : []));
  return formatList(phrases, { maxCount: phrases.length }) || 'no agent, skill, hook or server';
}

function buildSections({ agents, skills, mcpServers, startupCommands, notExamined }: PluginReport, maxCount: number) {
  const formatNames = (names: string[]) => formatList(formatEachAsInlineCode(names), { maxCount }) || 'no tool';
  const sections = {
    Agents: agents.map(({ name, tools }) => `${formatInlineCode(name)}: ${tools ? formatNames(tools) : 'every tool'}`),
    'Grants while a skill is active': skills.flatMap(({ name, grants }) =>
      grants.length > 0 ? `${formatInlineCode(`/${name}`)}: ${formatNames(grants)}` : [],
    ),
    'MCP servers': mcpServers.map(({ name, target }) => `${formatInlineCode(name)}: ${formatShortCommand(target)}`),
    'Runs with no prompt': startupCommands.map(
      (entry) => `${describeStartupCommand(entry)} (${formatLocation(entry.location)})`,
    ),
    'Not examined': notExamined.map(({ file, reason }) => `${formatInlineCode(file)}: ${reason}`),
  };
  return Object.entries(sections).flatMap(([title, entries]) =>
    entries.length > 0 ? { title, ...truncateList(entries, maxCount) } : [],
  );
}

/** Builds the view with at most `maxCount` entries in each list. Failed plugins come first, then those with findings. */
export function buildPluginView(audit: PluginAudit, maxCount: number) {
  const { marketplace, passed, plugins, findings, errors, notExamined } = audit;
  const getRank = (plugin: PluginReport) => (plugin.passed ? Math.min(plugin.findings.length, 1) : 2);
  const remoteCount = notExamined.length - plugins.flatMap((plugin) => plugin.notExamined).length;
  return {
    title:
      marketplace === undefined
        ? `plugin ${formatInlineCode(plugins[0]?.name ?? '')}`
        : `marketplace ${formatInlineCode(marketplace)} (${formatCount(plugins.length, 'plugin')} read)`,
    passed,
    countText: formatFindingCount(findings),
    gate: THRESHOLD_MESSAGES[audit.failOn],
    caveats: [
      ...errors.map(({ name, error }) => `${formatInlineCode(name)} could not be read: ${error}.`),
      remoteCount > 0
        ? `Not examined: ${formatCount(remoteCount, 'plugin that is', 'plugins that are')} not in this directory. Download one to audit it.`
        : describeNotExamined(notExamined),
    ].filter((caveat) => caveat !== undefined),
    plugins: plugins
      .toSorted((a, b) => getRank(b) - getRank(a))
      .map((plugin) => ({
        name: plugin.name,
        passed: plugin.passed,
        summary: `adds ${describeContent(plugin)}; ${formatFindingCount(plugin.findings)}`,
        sections: buildSections(plugin, maxCount),
        findings: plugin.findings,
      })),
    footnote: formatFootnote(audit.claudeCodeVersion),
  };
}
