import { posix } from 'node:path';
import { toAbsolutePath } from '../engine/environment.ts';
import type { RuleList, SettingsSource } from '../engine/rule.ts';
import type { Host } from '../host/host.ts';
import { type ClaudeFlag, getFlagValue, getFlagValues } from '../syntax/claude-flags.ts';
import type { DocumentNode } from '../syntax/document.ts';
import { parseJson } from '../syntax/json/parse.ts';
import type { Located, SourceFile, Span } from '../syntax/span.ts';
import { AuditError } from '../util/error.ts';
import type { WorkspaceFileReader } from './file-reader.ts';
import { parseToolEntries } from './markdown-file.ts';
import { isLikelySettingsFile, parseLocatedRule, parseSettings } from './settings-file.ts';
import type { ParsedSettings } from './types.ts';

/** What a session is started with, other than its files. */
export interface Launch {
  flags: readonly ClaudeFlag[];
  env: Host['env'];
  /** Nobody can answer a prompt, so `ask` is `deny`. */
  isUnattended?: boolean;
}

/** The label of the text that the user gives as `claudeArgs`. */
export const CLAUDE_ARGS_LABEL = '--claude-args';
/** Claude Code copies inline settings to a temporary file, so their `/path` rules match nothing in the project. */
const INLINE_SETTINGS_DIRECTORY = '/tmp/claude-settings';

/** An invalid argument is an error if the user gave it, and is not examined if an audited file contains it. */
export function rejectArgument(reader: WorkspaceFileReader, { file }: Span, errorMessage: string): undefined {
  if (file.label === CLAUDE_ARGS_LABEL) throw new AuditError(`${file.label}: ${errorMessage}`);
  reader.notExamined.push({ file: file.label, code: 'read-error', errorMessage });
}

/** Pads the text of an argument, so that its lines and columns are those of the file that contains it. */
function createInlineFile({ value, span: { file, offset, length } }: Located<string>): SourceFile {
  const start = offset + Math.max(0, file.text.slice(offset, offset + length).indexOf(value));
  return { path: '', label: file.label, text: file.text.slice(0, start).replace(/[^\n]/g, ' ') + value };
}

/** Reads an argument of `name` that is a JSON object, or the path of a file with one. */
function readJsonArgument(
  reader: WorkspaceFileReader,
  name: string,
  argument: Located<string>,
  isExpectedContent: (file: SourceFile) => boolean,
): SourceFile | undefined {
  const { value, span } = argument;
  try {
    const isInline = /^\s*[{[]/.test(value);
    const file = isInline
      ? createInlineFile(argument)
      : reader.read(toAbsolutePath(reader.environment, value), { isExpectedContent });
    if (!file) throw new AuditError(`${value} does not exist`);
    reader.collectSecrets(file);
    const { tree, diagnostics } = parseJson(file);
    if (!tree?.members || diagnostics.length > 0) throw new AuditError('it is not a valid JSON object');
    return file;
  } catch (error) {
    if (!(error instanceof AuditError)) throw error;
    return rejectArgument(reader, span, `cannot read the value of \`${name}\`: ${error.message}`);
  }
}

/** Reads the JSON value of the flag `name`. The text `marker` identifies a symlink's target as relevant. */
export function readFlagDocument(
  reader: WorkspaceFileReader,
  name: string,
  argument: Located<string>,
  marker: string,
): DocumentNode | undefined {
  const file = readJsonArgument(reader, name, argument, ({ text }) => text.includes(marker));
  if (file?.path) reader.recordFile(file, 'other');
  return file && parseJson(file).tree;
}

/** Reads settings that are given as JSON or as a path. */
export function readSettingsArgument(
  reader: WorkspaceFileReader,
  argument: Located<string> | undefined,
  source: SettingsSource,
): ParsedSettings[] {
  const file =
    argument && readJsonArgument(reader, source === 'flag' ? '--settings' : 'settings', argument, isLikelySettingsFile);
  if (!file) return [];
  if (source === 'flag') file.anchorDirectory = file.path ? posix.dirname(file.path) : INLINE_SETTINGS_DIRECTORY;
  return [parseSettings(file, source)];
}

/** Returns the entries of a tool list, which commas and spaces separate. */
export const getToolListEntries = (flags: readonly ClaudeFlag[], name: string): Located<string>[] =>
  getFlagValues(flags, name).flatMap(parseToolEntries);

/** Whether `settings` holds the rules of `--allowedTools` and `--disallowedTools`, which are not JSON. */
export const isToolListFlag = ({ source, file }: Pick<ParsedSettings, 'source' | 'file'>): boolean =>
  source === 'flag' && file.anchorDirectory === undefined;

/** Returns the rules of `--allowedTools` and `--disallowedTools` as settings without a tree, then `--settings`. */
export function readFlagSettings(reader: WorkspaceFileReader, flags: readonly ClaudeFlag[]): ParsedSettings[] {
  const parseRules = (name: string, list: RuleList) =>
    getToolListEntries(flags, name).map((entry) => parseLocatedRule(entry, list, 'flag'));
  const rules = [...parseRules('--disallowedTools', 'deny'), ...parseRules('--allowedTools', 'allow')];
  const file = rules[0]?.span.file;
  return [
    ...(file ? [{ source: 'flag' as const, file, rules, parseErrors: [], schemaErrors: [] }] : []),
    ...readSettingsArgument(reader, getFlagValue(flags, '--settings'), 'flag'),
  ];
}
