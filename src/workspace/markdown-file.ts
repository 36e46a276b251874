import { posix } from 'node:path';
import { type DocumentNode, getStrings, type PropertyNode, toPlainValue } from '../syntax/document.ts';
import { enforceRuleLength, splitToolList } from '../syntax/rule.ts';
import type { Located, SourceFile } from '../syntax/span.ts';
import type { Frontmatter } from '../syntax/yaml/frontmatter.ts';
import { getPathWithin } from '../util/paths.ts';
import type { MarkdownFile } from './file-cache.ts';
import type { WorkspaceFileReader } from './file-reader.ts';
import { hasHookEvents } from './settings-file.ts';

/** Keys that only an agent, a skill or a command has. Near misses count, so that checks can report them. */
const DISTINCTIVE_KEY =
  /^(?:(?:dis)?allowed[-_]?tools|permission[-_]?mode|mcp[-_]?servers|argument-hint|disable-model-invocation|user-invocable)$/i;
const COMMON_KEYS = ['name', 'description', 'tools', 'model', 'hooks', 'context', 'agent'];

/** Whether `file` is an agent, a skill or a command. True for every file that can grant something. */
function isLikelyDefinitionFile(
  reader: WorkspaceFileReader,
  file: SourceFile,
  { fields, diagnostic }: Frontmatter,
): boolean {
  // Claude Code loads such a file as an agent, whatever else it holds.
  if (fields.has('name') && fields.has('description')) return true;
  const target = posix.basename(reader.environment.realPath(file.path));
  if (target === 'SKILL.md') return true;
  const isMarkdown = target.endsWith('.md');
  // Broken frontmatter has no fields, and an unclosed one is an ordinary YAML document.
  const keys = diagnostic && isMarkdown ? (file.text.match(/^[\w-]+(?=:)/gm) ?? []) : [...fields.keys()];
  return (
    keys.some((key) => DISTINCTIVE_KEY.test(key)) ||
    (keys.includes('name') && keys.includes('description')) ||
    hasHookEvents(fields.get('hooks')) ||
    (isMarkdown && keys.length > 0 && keys.filter((key) => COMMON_KEYS.includes(key)).length > keys.length / 2)
  );
}

export const getFileStem = (path: string): string => posix.basename(path, '.md');

/** Returns the path segments between `directory` and the file at `path`. */
export const getSubdirectoryNames = (directory: string, path: string): string[] =>
  getPathWithin(directory, path)?.split('/').slice(0, -1) ?? [];

/** Reports quote only the frontmatter, up to a fence at the start of a line, or else the first line. */
function getQuotableLength({ text }: SourceFile, { bodyOffset }: Frontmatter): number {
  const end = text.indexOf(bodyOffset ? '\n---' : '\n', Math.max(0, bodyOffset - '\n---'.length));
  return end < 0 ? text.length : end;
}

/** Reads an agent, a skill or a command. */
export function readMarkdownFile(reader: WorkspaceFileReader, path: string): MarkdownFile | undefined {
  const isExpectedContent = (file: SourceFile) =>
    /^\s*---/.test(file.text) && isLikelyDefinitionFile(reader, file, reader.cache.parseMarkdown(file));
  const file = reader.read(path, { isExpectedContent });
  if (!file) return undefined;
  const markdown = reader.cache.parseMarkdown(file);
  reader.collectSecrets(markdown.file, getQuotableLength(file, markdown));
  return markdown;
}

/** Parses a tool list, which is one string or an array of strings. */
export function parseToolEntries(field: DocumentNode): Located<string>[] {
  return getStrings(field).flatMap(({ value, span }) => {
    const rawText = span.file.text.slice(span.offset, span.offset + span.length);
    let searchOffset = 0;
    return splitToolList(value).map(({ text }) => {
      enforceRuleLength(text, span.file);
      // Escapes and folded lines can make an entry differ from its source.
      const index = searchOffset < 0 ? -1 : rawText.indexOf(text, searchOffset);
      searchOffset = index < 0 ? -1 : index + text.length;
      return {
        value: text,
        span: index < 0 ? span : { file: span.file, offset: span.offset + index, length: text.length },
      };
    });
  });
}

export function toPlainFields(fields: Map<string, PropertyNode>): Map<string, Located<unknown>> {
  const located = new Map<string, Located<unknown>>();
  for (const [key, member] of fields) located.set(key, { value: toPlainValue(member), span: member.keySpan });
  return located;
}
