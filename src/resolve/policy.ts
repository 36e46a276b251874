import { type CompiledPolicy, compilePolicy, type ParseCache } from '../engine/compile.ts';
import { type EnvironmentData, toAbsolutePath } from '../engine/environment.ts';
import type { DiscardedRule, PolicyData } from '../engine/policy.ts';
import type { Rule, RuleList } from '../engine/rule.ts';
import { findFlag, getFlagValue, getFlagValues } from '../syntax/claude-flags.ts';
import { unique } from '../util/collections.ts';
import { isToolListFlag } from '../workspace/launch.ts';
import { isSettingsFileDropped, type SettingsFile, type Workspace } from '../workspace/types.ts';
import { createMainAgent, findMainAgentDefinition, resolveSubagents } from './agents.ts';
import { resolveHookApprovals } from './hooks.ts';
import { findIgnoredSandboxSettings, mergeSandbox, resolveSandbox } from './sandbox.ts';
import { findSettingsInWrongSource, getSettingValues, resolveSettings } from './settings.ts';
import { findIgnoredStartModes, resolveStartMode } from './start-mode.ts';
import { getSessionVariable, isTruthyVariable, resolveToolSwitches } from './tools.ts';

const isUntrusted = (file: SettingsFile, { trusted }: EnvironmentData): boolean =>
  !trusted && (file.source === 'project' || file.file.tracked === true);

function resolveRules(
  { settings, environment }: Workspace,
  isManagedOnly: boolean,
): Pick<PolicyData, 'rules' | 'discardedRules'> {
  function findDiscardReason(file: SettingsFile, rule: Rule): DiscardedRule['reasonCode'] | undefined {
    if (isSettingsFileDropped(file)) return 'dropped-file';
    if (rule.syntaxError) return 'malformed';
    const isDisallowedToolsFlag = isToolListFlag(file) && rule.list === 'deny';
    if (isManagedOnly && file.source !== 'managed' && !isDisallowedToolsFlag) return 'managed-only';
    return rule.list === 'allow' && isUntrusted(file, environment) ? 'untrusted' : undefined;
  }

  const rules: Record<RuleList, Rule[]> = { deny: [], ask: [], allow: [] };
  const discardedRules: DiscardedRule[] = [];
  // Managed drop-ins add their rules in name order, the reverse of their precedence. The order matters to `!x`.
  const managed = settings.filter(({ source }) => source === 'managed').reverse();
  for (const file of unique([...managed, ...settings])) {
    for (const rule of file.rules) {
      const reasonCode = findDiscardReason(file, rule);
      if (reasonCode) discardedRules.push({ rule, reasonCode });
      else rules[rule.list].push(rule);
    }
  }
  return { rules, discardedRules };
}

function resolveWorkingDirectories({ settings, launch, environment }: Workspace): string[] {
  const entries = [
    ...settings.flatMap((file) => (isUntrusted(file, environment) ? [] : file.additionalDirectories)),
    ...getFlagValues(launch.flags, '--add-dir'),
  ];
  // Unlike in a rule, `//` starts a network path here, which Claude Code skips.
  const localEntries = entries.filter(({ value }) => !value.startsWith('//'));
  return unique([environment.cwd, ...localEntries.map(({ value }) => toAbsolutePath(environment, value))]);
}

/** Returns the built-in agents that settings, variables and flags remove. */
const listDisabledAgents = (workspace: Workspace): string[] => [
  ...(getSettingValues(workspace.settings, 'disableAgentView')[0]?.value ? ['claude'] : []),
  ...(isTruthyVariable(getSessionVariable(workspace, 'CLAUDE_CODE_DISABLE_EXPLORE_PLAN_AGENTS'))
    ? ['Explore', 'Plan']
    : []),
  ...(findFlag(workspace.launch.flags, '--safe-mode') ? ['statusline-setup'] : []),
];

/** Merges the rules, settings and agents of `workspace` into the input of the engine. */
export function resolvePolicyData(workspace: Workspace): PolicyData {
  const { realPath: _, ...environment } = workspace.environment;
  const files = workspace.settings;
  const isManagedOnly = getSettingValues(files, 'allowManagedPermissionRulesOnly')[0]?.value === true;
  const sandbox = mergeSandbox(files, environment);
  const settings = { ...resolveSettings(workspace), tools: resolveToolSwitches(workspace), ...resolveSandbox(sandbox) };
  const mcpServers = unique(workspace.mcpServers.map(({ name }) => name));
  const subagents = resolveSubagents(workspace, mcpServers, listDisabledAgents(workspace));
  const agentSetting =
    getFlagValue(workspace.launch.flags, '--agent') ?? getSettingValues(files, 'agent')[0] ?? workspace.pluginAgent;
  const definition = agentSetting && findMainAgentDefinition(subagents, agentSetting.value);
  const ignoredSettings = [
    ...findSettingsInWrongSource(files),
    ...findIgnoredStartModes(files),
    ...findIgnoredSandboxSettings(sandbox),
  ];
  if (agentSetting && !definition)
    ignoredSettings.push({ key: 'agent', span: agentSetting.span, reasonCode: 'unknown-agent' });
  return {
    environment,
    ...resolveRules(workspace, isManagedOnly),
    isManagedOnly,
    workingDirectories: resolveWorkingDirectories(workspace),
    settings,
    startMode: resolveStartMode(workspace, settings),
    ignoredSettings,
    agents: [createMainAgent(definition), ...subagents],
    skills: workspace.skills.map(({ name, aliases, origin, rules, fields }) => ({
      name,
      aliases,
      origin,
      rules,
      hasHooks: fields.has('hooks'),
    })),
    mcpServers,
    hookApprovals: resolveHookApprovals(workspace),
  };
}

export const resolvePolicy = (workspace: Workspace, parseCache?: ParseCache): CompiledPolicy =>
  compilePolicy(resolvePolicyData(workspace), { realPath: workspace.environment.realPath, parseCache });
