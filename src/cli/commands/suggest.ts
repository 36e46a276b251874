import { mapDirectories } from '../../api/directories.ts';
import { type ExplainedSuggestion, explainSuggestion, toSuggestion } from '../../api/suggest.ts';
import type { ExplainedManagedSettings } from '../../api/suggest-managed.ts';
import { SANDBOX_COSTS, SANDBOX_NETWORK_NOTICE, SANDBOX_TOOLS_NOTICE } from '../../messages/sandbox.ts';
import { renderJson } from '../../report/json/render.ts';
import { joinOutputLines, type TerminalOptions, wrapText } from '../../report/terminal/text.ts';
import { AuditError } from '../../util/error.ts';
import { formatCount, formatInlineCode, formatList } from '../../util/text.ts';
import { hasDirectoryErrors, renderDirectorySections } from '../directories.ts';
import { type SuggestFlags, toApiOptions } from '../flags.ts';
import type { Io } from '../io.ts';

const LIMITATIONS_NOTICE =
  'Rules match the text of a call. They catch mistakes, but not a script or an agent that tries to bypass ' +
  "them: that takes Claude Code's sandbox. `perm-audit suggest --sandbox` adds it.";

/** This lock also discards a repository's own restrictions, so only the config's `settings` add it. */
const RULE_LOCK_NOTICES = {
  set: "`allowManagedPermissionRulesOnly` discards every repository's and user's rules, including their deny rules.",
  unset:
    'Repositories keep their own deny rules. An exact ask rule of theirs can turn a deny into a prompt, which the gate ' +
    "reports. To discard all their rules, require `allowManagedPermissionRulesOnly` in the config's `settings`.",
};

function formatHazardReasons(style: TerminalOptions, hazard: ExplainedSuggestion['hazards'][number]): string[] {
  const renderField = (label: string, texts: string[]) =>
    texts.length > 0 ? wrapText(style, texts.map(formatInlineCode).join(', '), `  ${label.padEnd(13)}`) : [];
  return [
    ...wrapText(style, `${hazard.id}: ${hazard.threat}`),
    ...renderField('deny', hazard.deny),
    ...renderField('ask', hazard.ask),
    ...renderField('cannot stop', hazard.escapes),
    '',
  ];
}

function formatSandboxNotes(style: TerminalOptions, { forecast }: ExplainedSuggestion): string[] {
  const { contained = [], obstacles = [] } = forecast ?? {};
  const renderItems = (title: string, items: readonly string[]) =>
    items.length > 0 ? [...wrapText(style, title), ...items.flatMap((item) => wrapText(style, item, '  - ')), ''] : [];
  const result =
    contained.length > 0
      ? `The sandbox then contains ${formatList(contained)}: no shell command gets through, in any mode. `
      : '';
  return [
    ...wrapText(style, `${result}${SANDBOX_TOOLS_NOTICE} ${SANDBOX_NETWORK_NOTICE}`),
    '',
    ...renderItems('Your existing settings leave gaps in the sandbox:', obstacles),
    ...renderItems('What it costs in daily work:', SANDBOX_COSTS),
  ];
}

function formatSummary(
  { permissions, sandbox, file, writeBlocker, writeError }: ExplainedSuggestion,
  written: boolean,
): string {
  const lists = Object.entries(permissions).filter(([, rules]) => rules.length > 0);
  const keyCount = Object.keys(sandbox ?? {}).length;
  if (lists.length + keyCount === 0)
    return `Nothing to add to ${file}${sandbox ? '' : ': rules already stop every required hazard'}.`;
  const ruleCounts = formatList([
    ...lists.map(([list, rules]) => formatCount(rules.length, `${list} rule`)),
    ...(keyCount > 0 ? [formatCount(keyCount, 'sandbox setting')] : []),
  ]);
  if (written) return `Added ${ruleCounts} to ${file}.`;
  if (writeBlocker) return `These ${ruleCounts} would do nothing in ${file}: ${writeBlocker}.`;
  const alternative = writeError ? `. This command ${writeError}` : ', or run this again with --write';
  return `Add ${ruleCounts}, in this order, to ${keyCount > 0 ? '' : 'the lists in '}${file}${alternative}.`;
}

function formatExplanation(style: TerminalOptions, suggestion: ExplainedSuggestion, written: boolean): string {
  const reasons = suggestion.hazards.flatMap((hazard) =>
    formatHazardReasons(
      style,
      suggestion.forecast?.contained.includes(hazard.id) ? { ...hazard, escapes: [] } : hazard,
    ),
  );
  const ruleLimits = reasons.length > 0 ? [...wrapText(style, LIMITATIONS_NOTICE), ''] : [];
  const limits = suggestion.sandbox ? formatSandboxNotes(style, suggestion) : ruleLimits;
  return joinOutputLines([...reasons, ...limits, ...wrapText(style, formatSummary(suggestion, written))]);
}

function formatManagedNotes(style: TerminalOptions, explained: ExplainedManagedSettings): string {
  const { settings, file, unlockedMarketplaces, unmet } = explained;
  const notes = [
    ...unmet.map((note) => `Not met by this file alone: ${note}`),
    unlockedMarketplaces.length > 0 &&
      `Marketplaces are not locked, since Claude Code identifies them by source. Declare ${formatList(unlockedMarketplaces.map(formatInlineCode))} under \`extraKnownMarketplaces\` in the config's \`settings\`.`,
    RULE_LOCK_NOTICES[settings.allowManagedPermissionRulesOnly ? 'set' : 'unset'],
    `Deploy this as ${formatInlineCode(file)}. Pass its directory to the gate as \`--managed DIR --sources project,managed\`.`,
  ];
  return joinOutputLines(notes.flatMap((note) => (note ? ['', ...wrapText(style, note)] : [])).slice(1));
}

export async function runSuggestCommand(dirs: string[], flags: SuggestFlags, io: Io): Promise<number> {
  const { scope, write = false, sandbox } = flags;
  const options = { ...toApiOptions(flags, io), write, sandbox, dir: dirs[0] };
  const style = { ...io.style, color: io.style.color && io.isInteractive };
  if (scope === 'managed') {
    if (dirs.length > 1)
      throw new AuditError('--scope managed prints one file for one config. Pass at most one directory.');
    const { explainManagedSettings } = await import('../../api/suggest-managed.ts');
    const explained = explainManagedSettings({ ...options, scope });
    io.writeStdout(renderJson(explained.settings));
    io.writeStderr(formatManagedNotes(style, explained));
    return 0;
  }
  if (dirs.length <= 1) {
    const suggestion = explainSuggestion({ ...options, scope });
    io.writeStdout(renderJson(toSuggestion(suggestion)));
    io.writeStderr(formatExplanation(style, suggestion, write));
    return 0;
  }
  const results = mapDirectories(dirs, (dir) => explainSuggestion({ ...options, scope, dir }), io.host);
  const projects = results.projects.map((each) => ('error' in each ? each : { dir: each.dir, ...toSuggestion(each) }));
  io.writeStdout(renderJson({ ...results, projects }));
  io.writeStderr(
    renderDirectorySections(results, style, (each) => joinOutputLines(wrapText(style, formatSummary(each, write)))),
  );
  return hasDirectoryErrors(results) ? 2 : 0;
}
