import { formatInlineCode } from '../util/text.ts';
import type { StartupDefinition } from '../workspace/startup-commands.ts';

const EVENT_TRIGGERS: Record<string, string> = {
  SessionStart: 'at start-up',
  SessionEnd: 'at exit',
  UserPromptSubmit: 'on each prompt',
  PreToolUse: 'before a tool call',
  PostToolUse: 'after a tool call',
  PermissionRequest: 'in place of a permission prompt',
  Stop: 'after each answer',
};

const HELPER_TRIGGERS: Record<string, string> = {
  apiKeyHelper: 'at start-up',
  headersHelper: 'when its MCP server connects',
  fileSuggestion: 'when you type @',
};

/** Returns a noun phrase: "`SessionStart` hook". */
export function formatStartupName({ kind, name }: Pick<StartupDefinition, 'kind' | 'name'>): string {
  const code = formatInlineCode(name);
  return {
    hook: `${code} hook`,
    helper: `${code} setting`,
    'status-line': `${code} setting`,
    'mcp-server': `MCP server ${code}`,
    'lsp-server': `language server ${code}`,
    monitor: `monitor ${code}`,
    env: `variable ${code}`,
    skill: `skill ${code}`,
  }[kind];
}

function formatEvent({ kind, name, hook }: StartupDefinition): string {
  const matcherText = hook?.matcher ? ` (${formatInlineCode(hook.matcher)})` : '';
  return {
    hook: `${EVENT_TRIGGERS[name] ?? 'on that event'}${matcherText}`,
    helper: HELPER_TRIGGERS[name] ?? 'whenever its value is needed',
    'status-line': 'on each refresh of the terminal',
    'mcp-server': 'at start-up',
    'lsp-server': 'when a file of its language is used',
    monitor: 'in the background',
    env: 'with the commands that use it',
    skill: 'when it is invoked',
  }[kind];
}

/** Returns when `definition` runs: "at start-up". */
export function formatStartupTrigger(definition: StartupDefinition): string {
  const owner = definition.agent ?? (definition.hook?.skill && `/${definition.hook.skill}`);
  return formatEvent(definition) + (owner ? `, while ${formatInlineCode(owner)} is active` : '');
}
