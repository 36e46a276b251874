import data from '../../rules/tools.json' with { type: 'json' };
import type { ToolSwitches } from '../engine/policy.ts';
import { findFlag } from '../syntax/claude-flags.ts';
import { getProperty } from '../syntax/document.ts';
import { parseRule } from '../syntax/rule.ts';
import { KNOWN_TOOLS, resolveToolAlias } from '../syntax/tools.ts';
import { getToolListEntries } from '../workspace/launch.ts';
import type { Workspace } from '../workspace/types.ts';
import { getSettingValues } from './settings.ts';

/** Whether Claude Code reads the value of an environment variable as true. */
export const isTruthyVariable = (value: string | undefined): boolean => /^\s*(?:1|true|yes|on)\s*$/i.test(value ?? '');

/** Returns a variable of the session. The `env` setting overrides the process's, even in an untrusted directory. */
export function getSessionVariable({ settings, launch }: Workspace, name: string): string | undefined {
  const [node] = getSettingValues(settings, 'env').flatMap(({ value }) => getProperty(value, name) ?? []);
  return node ? String(node.value) : launch.env[name];
}

/** Returns the tools that environment variables, settings and flags add or remove. */
export function resolveToolSwitches(workspace: Workspace): ToolSwitches {
  const { settings, launch } = workspace;
  const { flags } = launch;
  const isSet = (name: string) =>
    name.startsWith('--') ? findFlag(flags, name) !== undefined : isTruthyVariable(getSessionVariable(workspace, name));
  const listedTools = getToolListEntries(flags, '--tools').map(({ value }) => resolveToolAlias(value));
  const namedTools = new Set([
    ...listedTools,
    ...getToolListEntries(flags, '--allowedTools').map(({ value }) => parseRule(value).tool),
  ]);

  const disabledBy: Record<string, string> = {};
  const disableTools = (cause: string, tools: readonly string[]) => {
    for (const tool of tools) disabledBy[tool] = cause;
  };
  const keepOnlyTools = (cause: string, tools: readonly string[]) =>
    disableTools(
      cause,
      KNOWN_TOOLS.filter((tool) => !tools.includes(tool)),
    );

  for (const [cause, tools] of Object.entries(data.removedBy)) {
    if (isSet(cause))
      disableTools(
        cause,
        tools.filter((tool) => cause !== '--restricted' || !listedTools.includes(tool)),
      );
  }
  if (getSettingValues(settings, 'disableWorkflows')[0]?.value.value === true)
    disableTools('disableWorkflows', ['Workflow']);
  if (getSettingValues(settings, 'enableWorkflows')[0]?.value.value === false)
    disableTools('enableWorkflows', ['Workflow']);
  if (isSet('--bare')) keepOnlyTools('--bare', data.bareTools);
  if (isSet('--tools') && listedTools.join() !== 'default') keepOnlyTools('--tools', listedTools);

  const enabled = [
    ...Object.entries(data.addedBy).flatMap(([cause, tools]) => (isSet(cause) ? tools : [])),
    ...data.addedByName.filter((tools) => tools.some((tool) => namedTools.has(tool))).flat(),
  ];
  const isDelegationDisabled = getSessionVariable(workspace, 'CLAUDE_CODE_MAX_SUBAGENT_SPAWN_DEPTH') === '1';
  return { enabled, disabledBy, isDelegationDisabled };
}
