import { toAbsolutePath } from '../engine/environment.ts';
import { type DocumentNode, getProperty } from '../syntax/document.ts';
import { parseJson } from '../syntax/json/parse.ts';
import type { SourceFile } from '../syntax/span.ts';
import { ignoreErrors } from '../util/error.ts';
import { createLimitError } from '../util/limits.ts';
import type { WorkspaceFileReader } from './file-reader.ts';
import { getClaudeDirectory } from './search-paths.ts';

type StateSection = Record<string, unknown> | null | undefined;

const MCP_KEYS = ['mcpServers', 'disabledMcpServers', 'disabledMcpjsonServers'];

/** Reads the user and project MCP sections of `~/.claude.json`. The file can be large, so only they get a `tree`. */
export function readMcpState(reader: WorkspaceFileReader): { user?: DocumentNode; local?: DocumentNode } {
  const { environment, sources, mainCheckout } = reader;
  if (!sources.includes('user') && !sources.includes('local')) return {};
  const directory =
    environment.configDir === getClaudeDirectory(environment.home) ? environment.home : environment.configDir;
  const file = reader.read(toAbsolutePath(environment, `${directory}/.claude.json`), { limit: 'stateSize' });
  if (!file?.text.includes('"mcpServers"') && !file?.text.includes('"disabledMcp')) return {};
  const state: StateSection = ignoreErrors(() => JSON.parse(file.text.replace(/^\uFEFF/, '')));
  reader.recordFile(file, 'mcp', state ? undefined : { code: 'invalid-json' });
  const projects = Object.entries((state?.projects ?? {}) as Record<string, StateSection>);
  const [key, project] = projects.find(([path]) => toAbsolutePath(environment, path) === mainCheckout) ?? [];
  return {
    user: sources.includes('user') ? parseSection(reader, file, state, '\n  "mcpServers"') : undefined,
    local: sources.includes('local') ? parseSection(reader, file, project, `${JSON.stringify(key)}:`) : undefined,
  };
}

/** A server is located by searching for its name after `anchorText`. */
function parseSection(
  reader: WorkspaceFileReader,
  file: SourceFile,
  section: StateSection,
  anchorText: string,
): DocumentNode | undefined {
  const text = ignoreErrors(() => JSON.stringify(Object.fromEntries(MCP_KEYS.map((key) => [key, section?.[key]]))));
  if (text === undefined) throw createLimitError('nesting', file.label);
  const extract = { ...file, text };
  reader.collectSecrets(extract);
  const { tree } = parseJson(extract);
  let offset = Math.max(0, file.text.indexOf(anchorText));
  for (const [name, server] of getProperty(tree, 'mcpServers')?.members ?? []) {
    offset = Math.max(offset, file.text.indexOf(`${JSON.stringify(name)}:`, offset));
    server.keySpan = { file, offset, length: name.length + 2 };
  }
  return tree;
}
