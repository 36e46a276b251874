import type { Span } from '../syntax/span.ts';
import { defineQuery } from '../util/cache.ts';
import type { CompiledPolicy } from './compile.ts';
import type { Mode } from './modes.ts';
import type { SettingsSource } from './rule.ts';

export const MAIN_AGENT_NAME = 'main';

export type Origin = SettingsSource | 'plugin';

/** The main conversation or a subagent. */
export interface Agent {
  name: string;
  origin: Origin | 'built-in' | 'main';
  /** The `name` in the agent's file. For the main conversation, that of the agent that the `agent` setting names. */
  definition?: { name: string; span: Span };
  description: string;
  /** The entries of `tools`; absent when it inherits every tool. */
  tools?: readonly string[];
  disallowedTools: readonly string[];
  memory?: 'user' | 'project' | 'local';
  /** Servers whose tools it has regardless of `tools`. */
  mcpServers: readonly string[];
  /** Present only if Claude Code can apply it. */
  permissionMode?: Mode;
  /** It is launched by a subagent, so it runs in the foreground. */
  isNested?: boolean;
}

/** An agent with every tool that no rule removes, for queries about the rules alone. */
export const UNRESTRICTED_AGENT: Agent = {
  name: MAIN_AGENT_NAME,
  origin: 'main',
  description: '',
  disallowedTools: [],
  mcpServers: [],
};

// The first agent of a name wins, so an agent file named `main` cannot hide the main conversation.
const getAgentsByName = defineQuery(
  ({ agents }: CompiledPolicy) => new Map(agents.toReversed().map((agent) => [agent.name, agent])),
);

export const findAgent = (policy: CompiledPolicy, name: string): Agent | undefined => getAgentsByName(policy).get(name);
