import builtInAgents from '../../rules/agents.json' with { type: 'json' };
import { type Agent, MAIN_AGENT_NAME, UNRESTRICTED_AGENT } from '../engine/agent.ts';
import { parseMode } from '../engine/modes.ts';
import type { Source } from '../engine/rule.ts';
import { type ClaudeFlag, findFlag, getFlagValue } from '../syntax/claude-flags.ts';
import type { Located } from '../syntax/span.ts';
import { type ParsedAgent, readAgentDirectory, readFlagAgents, readPluginAgents } from '../workspace/agents.ts';
import type { WorkspaceFileReader } from '../workspace/file-reader.ts';
import { toMcpServer } from '../workspace/mcp-servers.ts';
import type { Plugin } from '../workspace/plugins.ts';
import { listAddedDirectories, listSourceDirectories, type SourceDirectory } from '../workspace/search-paths.ts';
import type { AgentFile, McpServer, SettingsFile, Workspace } from '../workspace/types.ts';
import { skipsCustomizations } from './launch.ts';
import { createServerFilter } from './mcp-filter.ts';
import { isPluginOnly } from './settings.ts';

const BUILT_IN_AGENTS = builtInAgents.map((data): Agent => ({ ...UNRESTRICTED_AGENT, ...data, origin: 'built-in' }));

/** Reads every agent file, and sets `loadError` on those that are locked out or shadowed. */
export function resolveAgentFiles(
  reader: WorkspaceFileReader,
  settings: SettingsFile[],
  plugins: Plugin[],
  flags: readonly ClaudeFlag[],
): ParsedAgent[] {
  const readDirectories = (directories: SourceDirectory[]) =>
    skipsCustomizations(flags) ? [] : directories.map((directory) => readAgentDirectory(reader, directory));
  const readSource = (source: Source) => readDirectories(listSourceDirectories(reader, 'agents', [source]));
  const groups = [
    ...readSource('managed'),
    findFlag(flags, '--safe-mode') ? [] : readFlagAgents(reader, getFlagValue(flags, '--agents')),
    ...readSource('project'),
    ...readDirectories(listAddedDirectories(reader, 'agents', flags)),
    ...readSource('user'),
    ...plugins.flatMap((plugin) => plugin.agents.map((path) => readPluginAgents(reader, plugin, path))),
  ];
  const isLocked = isPluginOnly(settings, 'agents');
  const isServerPermitted = createServerFilter(settings);
  const winners = new Map<string, AgentFile>();
  // Among duplicate names, the first group wins, and within a group the last file.
  for (const { agent, servers } of groups.flatMap((group) => group.toReversed())) {
    const { name, origin, span } = agent;
    agent.mcpServers = servers.flatMap<McpServer | Located<string>>((server) =>
      'value' in server ? server : isServerPermitted(server) ? toMcpServer(server) : [],
    );
    if (isLocked && origin !== 'managed' && origin !== 'plugin') agent.loadError ??= { code: 'plugin-only', span };
    if (agent.loadError) continue;
    agent.shadowedBy = winners.get(name);
    if (agent.shadowedBy) agent.loadError = { code: 'duplicate-name', winnerLabel: agent.shadowedBy.file.label, span };
    else winners.set(name, agent);
  }
  const parsedAgents = groups.flat();
  for (const { agent } of parsedAgents) if (agent.file.path) reader.recordFile(agent.file, 'agent', agent.loadError);
  return parsedAgents;
}

/** A `*` entry voids the whole list, in `disallowedTools` too. */
function getToolEntries(list: Located<Located<string>[]> | undefined): string[] | undefined {
  const entries = list?.value.map(({ value }) => value);
  return entries?.includes('*') ? undefined : entries;
}

function getAgentServerNames(
  { mcpServers, origin }: AgentFile,
  inherited: readonly string[],
  trusted: boolean,
): string[] {
  if (origin === 'plugin') return [];
  return mcpServers.flatMap((server) => {
    if ('value' in server) return inherited.includes(server.value) ? [server.value] : [];
    return trusted || origin !== 'project' ? [server.name] : [];
  });
}

function createAgent(file: AgentFile, inheritedServers: readonly string[], trusted: boolean): Agent {
  const { name, origin, description } = file;
  const mode = origin === 'plugin' ? undefined : parseMode(file.permissionMode?.value);
  return {
    name,
    origin,
    definition: { name, span: file.span },
    description,
    tools: getToolEntries(file.tools),
    disallowedTools: getToolEntries(file.disallowedTools) ?? [],
    memory: file.memory?.value,
    mcpServers: getAgentServerNames(file, inheritedServers, trusted),
    permissionMode: mode === 'bypassPermissions' ? undefined : mode,
  };
}

/** Returns the agents whose files load, then the built-in agents that are neither overridden nor disabled. */
export function resolveSubagents(
  { loadedAgents, environment }: Workspace,
  mcpServers: readonly string[],
  disabledNames: readonly string[],
): Agent[] {
  const custom = [...loadedAgents.values()].map((file) => createAgent(file, mcpServers, environment.trusted));
  const takenNames = new Set([...disabledNames, ...custom.map(({ name }) => name)]);
  return [...custom, ...BUILT_IN_AGENTS.filter(({ name }) => !takenNames.has(name))];
}

/** Finds the agent that the `agent` setting names. A plugin's agent needs no prefix. */
export function findMainAgentDefinition(subagents: readonly Agent[], rawName: string): Agent | undefined {
  const prefixed = subagents.filter(({ name }) => name.endsWith(`:${rawName}`));
  return subagents.find(({ name }) => name === rawName) ?? prefixed.sort((a, b) => a.name.localeCompare(b.name))[0];
}

/** Creates the main conversation, limited to the tools of `definition` if there is one. */
export const createMainAgent = (definition: Agent | undefined): Agent => ({
  ...(definition ?? UNRESTRICTED_AGENT),
  name: MAIN_AGENT_NAME,
  origin: 'main',
  permissionMode: undefined,
});
