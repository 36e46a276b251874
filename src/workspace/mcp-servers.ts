import { posix } from 'node:path';
import {
  type DocumentNode,
  getProperty,
  getString,
  getStrings,
  isStringNode,
  type PropertyNode,
} from '../syntax/document.ts';
import { joinCommandWords } from '../syntax/shell/script-commands.ts';
import { getPathWithin } from '../util/paths.ts';
import { listAncestorDirectories } from './environment.ts';
import type { WorkspaceFileReader } from './file-reader.ts';
import type { McpServer } from './types.ts';

/** A server's definition. `name` is the raw name, which settings refer to. */
export interface McpServerDefinition {
  name: string;
  server: PropertyNode;
  pluginRoot?: string;
}

export const getStringValues = (nodes: (DocumentNode | undefined)[]) =>
  nodes.flatMap(getStrings).map(({ value }) => value);
export const getCommandWords = (server: DocumentNode) =>
  getStringValues([getProperty(server, 'command'), getProperty(server, 'args')]);
export const getServerCommand = (server: DocumentNode) => getCommandWords(server).join(' ');

function isWellFormedServer(server: DocumentNode): boolean {
  const type = getString(server, 'type') ?? 'stdio';
  const hasValidMaps = ['env', 'headers'].every(
    (key) => !getProperty(server, key) || getProperty(server, key)?.members,
  );
  return hasValidMaps && isStringNode(getProperty(server, type === 'stdio' ? 'command' : 'url'));
}

export const parseServerDefinitions = (servers: DocumentNode | undefined, prefix = ''): McpServerDefinition[] =>
  [...(servers?.members ?? [])].flatMap(([name, server]) =>
    isWellFormedServer(server) ? { name: prefix + name, server } : [],
  );

export const toMcpServer = ({ name, server, pluginRoot }: McpServerDefinition): McpServer => ({
  // In a tool name, the server name ends at the first double underscore.
  name: name.replace(/[^\w-]/g, '_').replace(/(?<=.)__.*/, ''),
  target: getString(server, 'url') ?? getServerCommand(server),
  command: joinCommandWords(getCommandWords(server)) || undefined,
  pluginRoot,
  node: server,
  span: server.keySpan,
});

function readServerFile(reader: WorkspaceFileReader, path: string): McpServerDefinition[] | undefined {
  const document = reader.readJson(path, 'mcp', '"mcpServers"');
  return document && parseServerDefinitions(getProperty(document.tree, 'mcpServers'));
}

/** Claude Code reads `.mcp.json` in every ancestor directory, and `claude -p` starts its servers without approval. */
export function readProjectServers(reader: WorkspaceFileReader): McpServerDefinition[] {
  const { environment, host, sources } = reader;
  const isRead = (directory: string) =>
    getPathWithin(environment.root, directory) === undefined
      ? sources.includes('user') && (directory !== host.home || directory === environment.home)
      : sources.includes('project');
  return listAncestorDirectories(environment.cwd)
    .filter(isRead)
    .flatMap((directory) => readServerFile(reader, posix.join(directory, '.mcp.json')) ?? []);
}

/** Returns undefined if there is no `managed-mcp.json`. */
export function readManagedServers(reader: WorkspaceFileReader): McpServerDefinition[] | undefined {
  const path = `${reader.environment.managedDir}/managed-mcp.json`;
  return reader.sources.includes('managed') ? readServerFile(reader, path) : undefined;
}
