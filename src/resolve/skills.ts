import type { Source } from '../engine/rule.ts';
import type { ClaudeFlag } from '../syntax/claude-flags.ts';
import type { DiagnosticData } from '../syntax/diagnostic.ts';
import { getProperty } from '../syntax/document.ts';
import type { WorkspaceFileReader } from '../workspace/file-reader.ts';
import type { Plugin } from '../workspace/plugins.ts';
import { listAddedDirectories, listSourceDirectories } from '../workspace/search-paths.ts';
import { type ParsedSkill, readPluginSkills, readSkillDirectory } from '../workspace/skills.ts';
import type { SettingsFile } from '../workspace/types.ts';
import { getSettingValues, isPluginOnly } from './settings.ts';

/** Returns the usable skills and commands. Unlike with agents, the user source has precedence over the project. */
export function resolveSkills(
  reader: WorkspaceFileReader,
  settings: SettingsFile[],
  plugins: Plugin[],
  flags: readonly ClaudeFlag[],
): ParsedSkill[] {
  const sources: Source[] = isPluginOnly(settings, 'skills') ? ['managed'] : ['managed', 'user', 'project'];
  const candidates = [
    ...(['skills', 'commands'] as const).flatMap((kind) =>
      listSourceDirectories(reader, kind, sources).flatMap((directory) => readSkillDirectory(reader, kind, directory)),
    ),
    ...listAddedDirectories(reader, 'skills', sources.includes('project') ? flags : []).flatMap((directory) =>
      readSkillDirectory(reader, 'skills', directory),
    ),
    ...plugins.flatMap((plugin) => readPluginSkills(reader, plugin)),
  ];
  const overrides = getSettingValues(settings, 'skillOverrides');
  const winners = new Map<string, ParsedSkill>();

  function findSkipReason(name: string): DiagnosticData | undefined {
    const winner = winners.get(name);
    if (winner) return { code: 'duplicate-name', winnerLabel: winner.skill.file.label };
    const [override] = overrides.flatMap(({ value }) => getProperty(value, name) ?? []);
    return override?.value === 'off' ? { code: 'disabled' } : undefined;
  }

  for (const candidate of candidates) {
    const { name, file } = candidate.skill;
    const skipReason = findSkipReason(name);
    reader.recordFile(file, 'skill', skipReason);
    if (!skipReason) winners.set(name, candidate);
  }
  return [...winners.values()];
}
