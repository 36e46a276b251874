import { createHookToolLister } from '../../analysis/agents/hooks.ts';
import { getHazardCoverage } from '../../analysis/hazards/coverage.ts';
import type { CheckContext } from '../../checks/check.ts';
import type { CompiledPolicy } from '../../engine/compile.ts';
import { isRuleIgnoredInMode } from '../../engine/ignored-rules.ts';
import { getEffectiveMode, MODES } from '../../engine/modes.ts';
import type { DiscardedRule } from '../../engine/policy.ts';
import { flattenRuleSet, type Rule, type Source } from '../../engine/rule.ts';
import { formatDiscardReason } from '../../messages/policy.ts';
import { getLocation } from '../../syntax/span.ts';
import type { McpServer, Workspace } from '../../workspace/types.ts';
import type { HazardReport, McpServerReport, Report, RuleReport } from './report-types.ts';
import { serializeContainment, serializeSandbox } from './sandbox.ts';

function serializeRules(policy: CompiledPolicy, activeRules: readonly Rule[]): RuleReport[] {
  const serialize = ({ text, list, source, span }: Rule): RuleReport => ({
    text,
    list,
    source: source as Source,
    location: getLocation(span),
  });
  const effectiveModes = MODES.map((mode) => ({
    mode,
    effectiveMode: getEffectiveMode(policy, policy.mainAgent, mode),
  }));
  const serializeActiveRule = (rule: Rule): RuleReport => {
    const ignoringModes = effectiveModes.filter(({ effectiveMode }) =>
      isRuleIgnoredInMode(policy, effectiveMode, rule),
    );
    return ignoringModes.length > 0
      ? { ...serialize(rule), setAsideIn: ignoringModes.map(({ mode }) => mode) }
      : serialize(rule);
  };
  const serializeDiscardedRule = (entry: DiscardedRule): RuleReport => ({
    ...serialize(entry.rule),
    discarded: formatDiscardReason(entry),
  });
  return [...activeRules.map(serializeActiveRule), ...policy.discardedRules.map(serializeDiscardedRule)];
}

function serializeHazards({ policy, hazards }: CheckContext, activeRules: readonly Rule[]): HazardReport[] {
  return hazards.map((hazard) => {
    const { id, title, group, threat, severity, required } = hazard;
    const { status, rules, isPersonalOnly } = getHazardCoverage(policy, hazard);
    return {
      id,
      title,
      group,
      threat,
      severity,
      required,
      status,
      guards: rules.map((rule) => activeRules.indexOf(rule)),
      personal: isPersonalOnly,
      ...serializeContainment(policy, hazard),
    };
  });
}

function serializeMcpServers({ mcpServers, agents }: Workspace): McpServerReport[] {
  const serialize = ({ name, target, span }: McpServer, agent?: string) => ({
    name,
    target,
    agent,
    location: getLocation(span),
  });
  const inline = agents.flatMap(({ name, loadError, mcpServers: servers }) =>
    loadError ? [] : servers.flatMap((server) => ('value' in server ? [] : [serialize(server, name)])),
  );
  return [...mcpServers.map((server) => serialize(server)), ...inline];
}

/** Serializes the rules, hooks and MCP servers, and each hazard's coverage. */
export function serializeSettings(
  project: CheckContext,
  { listsRules }: { listsRules: boolean },
): Pick<Report, 'hazards' | 'sandbox' | 'rules' | 'hooks' | 'mcpServers'> {
  const { workspace, policy } = project;
  const activeRules = flattenRuleSet(policy.rules);
  const listHookTools = createHookToolLister(workspace, policy.mcpServers);
  return {
    hazards: serializeHazards(project, activeRules),
    sandbox: serializeSandbox(project),
    rules: listsRules ? serializeRules(policy, activeRules) : [],
    hooks: workspace.hooks.map((hook) => ({
      event: hook.event,
      matcher: hook.matcher,
      action: hook.action,
      agent: hook.agent,
      skill: hook.skill,
      tools: listHookTools(hook),
      location: getLocation(hook.span),
    })),
    mcpServers: serializeMcpServers(workspace),
  };
}
