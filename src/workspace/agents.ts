import type { Origin } from '../engine/agent.ts';
import type { Diagnostic } from '../syntax/diagnostic.ts';
import { isStringNode, type PropertyNode } from '../syntax/document.ts';
import type { Located, Span } from '../syntax/span.ts';
import { getFirstLineSpan } from '../syntax/yaml/frontmatter.ts';
import type { MarkdownFile } from './file-cache.ts';
import type { WorkspaceFileReader } from './file-reader.ts';
import { findInvalidFrontmatterHook } from './hook-validation.ts';
import { parseHooks } from './hooks.ts';
import { readFlagDocument, rejectArgument } from './launch.ts';
import {
  getFileStem,
  getSubdirectoryNames,
  parseToolEntries,
  readMarkdownFile,
  toPlainFields,
} from './markdown-file.ts';
import { type McpServerDefinition, parseServerDefinitions } from './mcp-servers.ts';
import type { Plugin } from './plugins.ts';
import type { SourceDirectory } from './search-paths.ts';
import type { AgentFile, Hook } from './types.ts';

export interface ParsedAgent {
  agent: AgentFile;
  hooks: Hook[];
  /** Inline server definitions and references by name. */
  servers: (McpServerDefinition | Located<string>)[];
}

/** A file with another extension than `.md` does not load, but may be intended as an agent. */
const CANDIDATE_EXTENSION = /\.(?:md|mdc|mdx|markdown|ya?ml|txt)$/i;
const MEMORY_SCOPES: unknown[] = ['user', 'project', 'local'];
const MAX_NAME_LENGTH = 256;
const MAX_FILE_SIZE = 1024 * 1024;

const parseToolList = (field: PropertyNode | undefined) =>
  field && { value: parseToolEntries(field), span: field.keySpan };
const toLocatedString = (field: PropertyNode | undefined) =>
  isStringNode(field) ? { value: field.value, span: field.span } : undefined;

function validateStringField(key: string, field: PropertyNode | undefined, firstLine: Span): Diagnostic | undefined {
  if (!field) return { code: 'missing-field', field: key, span: firstLine };
  if (field.value === null || field.value === '') return { code: 'empty-field', field: key, span: field.keySpan };
  return isStringNode(field) ? undefined : { code: 'non-string-field', field: key, span: field.span };
}

function validateAgentName({ value, span }: Located<string>): Diagnostic | undefined {
  if (value.startsWith('-')) return { code: 'name-starts-with-hyphen', span };
  if (value.normalize('NFKC').includes(':')) return { code: 'name-contains-colon', span };
  return value.length > MAX_NAME_LENGTH ? { code: 'name-too-long', maxLength: MAX_NAME_LENGTH, span } : undefined;
}

/** Returns the error for which Claude Code skips the file. A plugin's agents are not validated. */
function validateAgentFile({ file, fields, diagnostic }: MarkdownFile): Diagnostic | undefined {
  const firstLine = getFirstLineSpan(file);
  if (!file.path.endsWith('.md')) return { code: 'wrong-extension', span: firstLine };
  if (file.text.length > MAX_FILE_SIZE / 3 && Buffer.byteLength(file.text) > MAX_FILE_SIZE) {
    return { code: 'file-too-large', maxMegabytes: 1, span: firstLine };
  }
  return (
    diagnostic ??
    validateStringField('name', fields.get('name'), firstLine) ??
    validateAgentName(fields.get('name') as Located<string>) ??
    validateStringField('description', fields.get('description'), firstLine) ??
    findInvalidFrontmatterHook(fields)
  );
}

function createAgentFile({ file, fields, bodyOffset }: MarkdownFile, origin: Origin): AgentFile {
  const name = fields.get('name');
  const memory = toLocatedString(fields.get('memory'));
  return {
    name: name?.value ? String(name.value) : getFileStem(file.path),
    origin,
    file,
    span: name?.span ?? getFirstLineSpan(file),
    description: toLocatedString(fields.get('description'))?.value ?? '',
    prompt: file.text.slice(bodyOffset),
    tools: parseToolList(fields.get('tools')),
    disallowedTools: parseToolList(fields.get('disallowedTools')),
    permissionMode: toLocatedString(fields.get('permissionMode')),
    memory: MEMORY_SCOPES.includes(memory?.value) ? (memory as AgentFile['memory']) : undefined,
    mcpServers: [],
    fields: toPlainFields(fields),
  };
}

function readAgentCandidate(reader: WorkspaceFileReader, path: string): MarkdownFile | [] {
  if (path.endsWith('.md')) return readMarkdownFile(reader, path) ?? [];
  const markdown = reader.tryRead(path, () => readMarkdownFile(reader, path));
  return markdown?.fields.has('description') ? markdown : [];
}

function toParsedAgent(agent: AgentFile, fields: MarkdownFile['fields']): ParsedAgent {
  const servers = (fields.get('mcpServers')?.items ?? []).flatMap<ParsedAgent['servers'][number]>((item) =>
    isStringNode(item) ? item : parseServerDefinitions(item),
  );
  return { agent, servers, hooks: parseHooks(fields.get('hooks'), { origin: agent.origin, agent: agent.name }) };
}

function isValidFlagAgent({ members }: PropertyNode): boolean {
  const hasLists = ['tools', 'disallowedTools'].every((key) => !members?.has(key) || members.get(key)?.items);
  return hasLists && isStringNode(members?.get('description')) && isStringNode(members?.get('prompt'));
}

/** Returns the agents that the value of `--agents` defines. */
export function readFlagAgents(reader: WorkspaceFileReader, argument: Located<string> | undefined): ParsedAgent[] {
  const tree = argument && readFlagDocument(reader, '--agents', argument, '"prompt"');
  if (!tree?.members) return [];
  if (![...tree.members.values()].every(isValidFlagAgent)) {
    const requirement = 'must have a `description` and a `prompt`, and its tool lists must be arrays';
    rejectArgument(reader, (argument as Located<string>).span, `each agent in \`--agents\` ${requirement}`);
    return [];
  }
  return [...tree.members].map(([name, { keySpan: span, members: fields = new Map() }]) => {
    const agent = createAgentFile({ file: span.file, fields, bodyOffset: 0 }, 'flag');
    return toParsedAgent({ ...agent, name, span, prompt: String(fields.get('prompt').value) }, fields);
  });
}

/** Returns the agents under `path`, in path order. */
export function readAgentDirectory(reader: WorkspaceFileReader, { source, path }: SourceDirectory): ParsedAgent[] {
  return reader
    .findFiles(path, CANDIDATE_EXTENSION)
    .flatMap((file) => readAgentCandidate(reader, file))
    .map((markdown) => {
      const agent = createAgentFile(markdown, source);
      agent.loadError = validateAgentFile(markdown);
      return toParsedAgent(agent, markdown.fields);
    });
}

/** `path` is a file or a directory. Claude Code ignores the hooks and MCP servers of a plugin's agents. */
export function readPluginAgents(reader: WorkspaceFileReader, plugin: Plugin, path: string): ParsedAgent[] {
  const paths = path.endsWith('.md') ? [path] : reader.findFiles(path, /\.md$/i);
  return paths
    .flatMap((file) => readAgentCandidate(reader, file))
    .map((markdown) => {
      const agent = createAgentFile(markdown, 'plugin');
      agent.name = [plugin.name, ...getSubdirectoryNames(path, markdown.file.path), agent.name].join(':');
      return { agent, hooks: [], servers: [] };
    });
}
