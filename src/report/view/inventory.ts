import { RULE_LISTS } from '../../engine/rule.ts';
import type { Location } from '../../syntax/span.ts';
import { groupBy } from '../../util/collections.ts';
import { formatCount, formatInlineCode, formatList } from '../../util/text.ts';
import type { HookReport, Report, RuleReport } from '../json/report-types.ts';
import { formatLocation } from '../text.ts';
import { formatEachAsInlineCode, truncateList } from './labels.ts';
import { describeStartupCommand, sortStartupCommands } from './startup.ts';

/** Creates a section whose entries are formatted on demand, since there may be thousands. */
function createSection<Item extends object>(
  heading: { id: string; title: string; countText: string },
  items: readonly Item[],
  describe: (item: Item) => string,
) {
  const listEntries = (maxCount = items.length) => {
    const { visible, omittedCount } = truncateList(items, maxCount);
    const formatItemLocation = ({ location }: { location?: Location }) => location && formatLocation(location);
    return {
      visible: visible.map((item) => ({ sentence: describe(item), locationText: formatItemLocation(item) })),
      omittedCount,
    };
  };
  return { ...heading, size: items.length, listEntries };
}
export type InventorySection = ReturnType<typeof createSection>;

function buildRulesSection({ rules, modes }: Report): InventorySection {
  const getIgnoringModes = ({ setAsideIn = [] }: RuleReport) => setAsideIn.filter((mode) => modes.includes(mode));
  const groups = groupBy(rules, (rule) => (rule.discarded ? 'discarded' : rule.list));
  const ignoredCount = rules.filter(
    (rule) => rule.setAsideIn && !rule.discarded && getIgnoringModes(rule).length,
  ).length;
  const discarded: RuleReport[] = groups.get('discarded') ?? [];
  const phrases = [
    `${formatList(RULE_LISTS.map((list) => `${groups.get(list)?.length ?? 0} ${list}`))} in force`,
    ignoredCount && `${ignoredCount} ignored in some modes`,
    discarded.length && `${discarded.length} not in force`,
  ];
  const ordered = discarded.concat(...RULE_LISTS.map((list) => groups.get(list) ?? []));
  return createSection(
    { id: 'rules', title: 'Rules', countText: phrases.filter(Boolean).join('; ') },
    ordered,
    (rule) => {
      const name = `${rule.list} ${formatInlineCode(rule.text)}`;
      if (rule.discarded) return `${name}, not in force: ${rule.discarded}`;
      return getIgnoringModes(rule).length ? `${name}, ignored in ${formatList(getIgnoringModes(rule))}` : name;
    },
  );
}

const formatAgentSuffix = (agent?: string): string => (agent ? `, for ${formatInlineCode(agent)}` : '');

export const buildHooksSection = (hooks: HookReport[]): InventorySection =>
  createSection(
    { id: 'hooks', title: 'Hooks', countText: `${hooks.length}, never run or counted as a guard` },
    hooks,
    ({ event, action, agent, skill, tools }) =>
      `${event} ${formatInlineCode(action)} ${tools.length ? `before ${formatList(tools)}` : '(decides no call)'}${formatAgentSuffix(skill ? `/${skill}` : agent)}`,
  );

const buildStartupSection = ({ startupCommands }: Report): InventorySection =>
  createSection(
    { id: 'startup', title: 'Runs with no prompt', countText: formatCount(startupCommands.length, 'command') },
    sortStartupCommands(startupCommands),
    describeStartupCommand,
  );

const buildMcpServersSection = ({ mcpServers }: Report): InventorySection =>
  createSection(
    { id: 'servers', title: 'MCP servers', countText: `${mcpServers.length}, never started` },
    mcpServers,
    ({ name, target, agent }) => `${formatInlineCode(name)}: ${formatInlineCode(target)}${formatAgentSuffix(agent)}`,
  );

const buildIgnoreSections = ({ ignored, staleIgnores }: Report): InventorySection[] => [
  createSection(
    { id: 'ignored', title: 'Ignored', countText: formatCount(ignored.length, 'item') },
    ignored,
    ({ severity, check, subject, reason }) =>
      `${severity} ${check} ${formatInlineCode(subject)}: ${reason ?? 'in the baseline'}`,
  ),
  createSection(
    { id: 'stale', title: 'Stale ignores', countText: `${staleIgnores.length} to remove or renew` },
    staleIgnores,
    ({ check, why }) => `${check}: ${why}`,
  ),
];

function buildFileSections({ files, notExamined }: Report): InventorySection[] {
  const read = files.filter((note) => note.read);
  const skipped = files.filter((note) => !note.read);
  const kinds = [...groupBy(read, ({ kind }) => kind)].map(([kind, notes]) =>
    formatCount(notes.length, `${kind} file`),
  );
  return [
    createSection(
      { id: 'read', title: 'Files read', countText: formatList(kinds, { maxCount: 7 }) },
      read,
      ({ file }) => formatInlineCode(file),
    ),
    createSection(
      { id: 'skipped', title: 'Files skipped', countText: `${skipped.length}` },
      skipped,
      ({ file, why }) => `${formatInlineCode(file)}: ${why}`,
    ),
    createSection(
      { id: 'not-examined', title: 'Not examined', countText: `${notExamined.length}` },
      notExamined,
      ({ file, reason }) => `${formatInlineCode(file)}: ${reason}`,
    ),
  ];
}

const buildUnknownProgramsSection = ({ unknownPrograms }: Report): InventorySection =>
  createSection(
    {
      id: 'unknown',
      title: 'Not judged',
      countText: `allow rules for ${formatList(formatEachAsInlineCode(unknownPrograms), { maxCount: 4 })}, which perm-audit does not know`,
    },
    unknownPrograms.map((name) => ({ name })),
    ({ name }) => formatInlineCode(name),
  );

/** Returns the rules section, followed by every other non-empty section. */
export function buildInventorySections(report: Report): InventorySection[] {
  const others = [
    buildStartupSection(report),
    buildHooksSection(report.hooks),
    buildMcpServersSection(report),
    ...buildIgnoreSections(report),
    ...buildFileSections(report),
    buildUnknownProgramsSection(report),
  ];
  return [buildRulesSection(report), ...others.filter(({ size }) => size)];
}
