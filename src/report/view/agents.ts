import { MODES, type Mode } from '../../engine/modes.ts';
import { VERDICTS, type Verdict } from '../../engine/verdict.ts';
import { groupBy } from '../../util/collections.ts';
import { formatInlineCode, formatList } from '../../util/text.ts';
import type { AgentReport, ModePermissions, PermissionsByMode, Report } from '../json/report-types.ts';
import { formatEachAsInlineCode, VERDICT_LABELS } from './labels.ts';

/** Agents with the same tools, verdicts, hooks and delegates. */
export interface AgentGroup {
  agents: AgentReport[];
  names: string[];
  representative: AgentReport;
  permissionsByMode: PermissionsByMode;
}

const getBuiltInSortRank = ({ representative }: AgentGroup): number => Number(representative.origin === 'built-in');

/** Groups the launchable agents in report order, with built-in agents last. */
export function groupReportAgents({ agents, surfaces }: Pick<Report, 'agents' | 'surfaces'>): AgentGroup[] {
  const launchableAgents = agents.filter((agent) => agent.surface !== undefined);
  const equivalent = groupBy(
    launchableAgents,
    ({ surface, hooks, delegatesTo }) => `${surface} ${hooks} ${delegatesTo}`,
  );
  return [...equivalent.values()]
    .map((members) => {
      const representative = members[0] as AgentReport;
      const permissionsByMode = surfaces[representative.surface as number] as PermissionsByMode;
      return { agents: members, names: members.map(({ name }) => name), representative, permissionsByMode };
    })
    .sort((a, b) => getBuiltInSortRank(a) - getBuiltInSortRank(b));
}

export const describeUnlaunchableAgents = ({ agents }: Report): string[] =>
  agents
    .filter(({ launches }) => !launches)
    .map(({ name, why }) => `${formatInlineCode(name)} does not launch: ${why}`);

/** Safety-relevant tools sort first, so that a truncated list keeps them. */
const PRIORITY_TOOLS = ['Bash', 'Read', 'Edit', 'Write', 'NotebookEdit', 'Agent', 'WebFetch', 'Grep', 'Glob'];

const sortToolsByPriority = (tools: readonly string[]): string[] => [
  ...PRIORITY_TOOLS.filter((tool) => tools.includes(tool)),
  ...tools.filter((tool) => !PRIORITY_TOOLS.includes(tool)),
];

/** Formats the tools, delegates and hooked tools of `agent`. `maxCount` limits each list. */
export function buildToolSummary({ hooks }: Report, agent: AgentReport, maxCount: number) {
  const tools = formatList(sortToolsByPriority(agent.tools), { maxCount }) || 'no tools';
  const hooked = new Set(agent.hooks.flatMap((index) => hooks[index]?.tools ?? []));
  return {
    tools: agent.inheritsAll && agent.tools.includes('Bash') ? 'every tool' : tools,
    delegates:
      agent.delegatesTo === 'any' ? 'any agent' : formatList(formatEachAsInlineCode(agent.delegatesTo), { maxCount }),
    hooked: formatList(
      sortToolsByPriority(
        agent.tools.filter((tool) => hooked.has(tool) || hooked.has(tool.replace(/^mcp__.*/s, 'mcp__*'))),
      ),
      { maxCount },
    ),
  };
}

export const getModePermissions = ({ permissionsByMode }: AgentGroup, mode: Mode): ModePermissions =>
  permissionsByMode[mode] as ModePermissions;

/** Groups the tools whose verdicts are equal in every mode. */
export function groupToolsByVerdicts({ modes }: Report, group: AgentGroup) {
  const getVerdicts = (tool: string) => modes.map((mode) => getModePermissions(group, mode).tools[tool] as Verdict);
  const equivalent = groupBy(sortToolsByPriority(group.representative.tools), (tool) => getVerdicts(tool).join());
  return [...equivalent.values()].map((tools) => ({ tools, verdicts: getVerdicts(tools[0]) }));
}

function formatModesLabel(group: AgentGroup, modes: Mode[]): string {
  const names = modes.map((mode) => {
    const { runsIn } = getModePermissions(group, mode);
    return runsIn === mode ? mode : `${mode} (as ${runsIn})`;
  });
  return modes.length === MODES.length ? 'every mode' : names.join(', ');
}

/** Lists the tools by their default verdict. Modes with equal verdicts share a row. */
export function buildToolVerdictViews({ modes }: Report, group: AgentGroup) {
  const equivalent = groupBy(modes, (mode) => Object.values(getModePermissions(group, mode).tools).join());
  return [...equivalent.values()].map((shared) => {
    const { tools } = getModePermissions(group, shared[0] as Mode);
    const byVerdict = groupBy(sortToolsByPriority(Object.keys(tools)), (tool) => tools[tool]);
    const verdicts = VERDICTS.flatMap((verdict) => {
      const names = byVerdict.get(verdict);
      return names ? { verdict, label: VERDICT_LABELS[verdict].label, tools: names.join(', ') } : [];
    });
    return { label: formatModesLabel(group, shared), verdicts };
  });
}
