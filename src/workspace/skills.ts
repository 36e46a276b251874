import { posix } from 'node:path';
import type { Origin } from '../engine/agent.ts';
import { isStringNode } from '../syntax/document.ts';
import { unique } from '../util/collections.ts';
import type { WorkspaceFileReader } from './file-reader.ts';
import { findInvalidFrontmatterHook } from './hook-validation.ts';
import { parseHooks } from './hooks.ts';
import {
  getFileStem,
  getSubdirectoryNames,
  parseToolEntries,
  readMarkdownFile,
  toPlainFields,
} from './markdown-file.ts';
import type { Plugin } from './plugins.ts';
import type { SourceDirectory } from './search-paths.ts';
import { parseLocatedRule } from './settings-file.ts';
import type { Hook, SkillFile } from './types.ts';

const SKILL_FILE = 'SKILL.md';

interface SkillCandidate {
  path: string;
  name: string;
  isCommand?: true;
}

export interface ParsedSkill {
  skill: SkillFile;
  hooks: Hook[];
}

const listSkillCandidates = (reader: WorkspaceFileReader, directory: string): SkillCandidate[] =>
  reader.listSubdirectories(directory).map((name) => ({ name, path: `${directory}/${name}/${SKILL_FILE}` }));

function listCommandCandidates(reader: WorkspaceFileReader, directory: string): SkillCandidate[] {
  return (directory.endsWith('.md') ? [directory] : reader.findFiles(directory, /\.md$/)).map((path) => {
    const last = posix.basename(path) === SKILL_FILE ? [] : [getFileStem(path)];
    return { path, name: [...getSubdirectoryNames(directory, path), ...last].join(':'), isCommand: true };
  });
}

function readSkill(
  reader: WorkspaceFileReader,
  { path, name, isCommand }: SkillCandidate,
  origin: Origin,
  plugin?: Plugin,
): ParsedSkill | [] {
  // A dangling symlink is common among skills, and grants nothing.
  const markdown = reader.getPathKind(path) === 'dangling' ? undefined : readMarkdownFile(reader, path);
  if (!markdown) return [];
  const { file, fields } = markdown;
  const [nameField, allowedTools] = [fields.get('name'), fields.get('allowed-tools')];
  const diagnostic = markdown.diagnostic ?? findInvalidFrontmatterHook(fields);
  const entries = allowedTools && !diagnostic ? parseToolEntries(allowedTools) : [];
  const granted = entries.some(({ value }) => value === '*') ? [] : entries;
  const prefix = plugin ? `${plugin.name}:` : '';
  const skill = {
    name: prefix + name,
    aliases: isStringNode(nameField) && !isCommand ? unique([prefix + nameField.value, nameField.value]) : [],
    origin,
    file,
    rules: granted.map((entry) => parseLocatedRule(entry, 'allow', 'skill')),
    diagnostic,
    fields: toPlainFields(fields),
  };
  return {
    skill,
    hooks: parseHooks(fields.get('hooks'), { origin, skill: skill.name, pluginRoot: plugin?.directory }),
  };
}

export function readSkillDirectory(
  reader: WorkspaceFileReader,
  kind: 'skills' | 'commands',
  { source, path }: SourceDirectory,
): ParsedSkill[] {
  const listCandidates = kind === 'skills' ? listSkillCandidates : listCommandCandidates;
  return listCandidates(reader, path).flatMap((candidate) => readSkill(reader, candidate, source));
}

export function readPluginSkills(reader: WorkspaceFileReader, plugin: Plugin): ParsedSkill[] {
  return [
    ...plugin.skills.flatMap((path) => [
      { name: posix.basename(path), path: `${path}/${SKILL_FILE}` },
      ...listSkillCandidates(reader, path),
    ]),
    ...plugin.commands.flatMap((path) => listCommandCandidates(reader, path)),
  ].flatMap((candidate) => readSkill(reader, candidate, 'plugin', plugin));
}
