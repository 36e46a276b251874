import { type Agent, findAgent, UNRESTRICTED_AGENT } from '../../engine/agent.ts';
import { type CompiledPolicy, derivePolicy } from '../../engine/compile.ts';
import { decide } from '../../engine/decide.ts';
import { MODES, type Mode } from '../../engine/modes.ts';
import { EMPTY_RULE_SET, getPathPattern, isNegatedRule, type Rule } from '../../engine/rule.ts';
import { getAgentToolSet, hasTool } from '../../engine/tool-sets.ts';
import { isMorePermissive } from '../../engine/verdict.ts';
import { resolvePolicy } from '../../resolve/policy.ts';
import type { Call } from '../../syntax/call.ts';
import { groupBy } from '../../util/collections.ts';
import { getChangedAgentPart } from '../diff/agent-changes.ts';
import { compareRevisions } from '../diff/compare-revisions.ts';
import type { ConfigChange, Revision } from '../diff/config-change.ts';
import {
  createVerdictChangeFinder,
  groupAgentsAcrossRevisions,
  isSearchToolReplacingBash,
  type VerdictChange,
} from '../diff/verdict-changes.ts';
import { BASIC_CAPABILITIES } from '../hazards/capabilities.ts';
import type { Capability } from '../hazards/types.ts';
import { getExecutionKey } from '../hooks/repairs.ts';
import { findCompoundDenyOverrides } from '../rules/deny-overrides.ts';
import { lintRule } from '../rules/lint-rule.ts';
import { createSampleCalls } from '../rules/sample-calls.ts';
import { pathSpecifierMatcher } from '../rules/specifiers/path.ts';
import { getSpecifierMatcher } from '../rules/specifiers/select-matcher.ts';

/** One way in which the fixed files would be more permissive. */
export type SafetyViolation = {
  /** The file that causes it, if that is known. */
  path?: string;
} & (
  | { code: 'allow-rule-activated' | 'file-allow-rules-activated' }
  | { code: 'hook-added' | 'hook-removed' | 'mcp-server-added' | 'skill-rule-added' }
  | { code: 'negated-rule-added'; rule: Rule }
  | { code: 'deny-overridden'; call: Call }
  | { code: 'agent-launchable'; agent: string }
  | { code: 'tool-added'; agent: string; tool: string }
  | { code: 'directory-added'; directory: string }
  | { code: 'start-mode-changed'; base: Mode; head: Mode }
  | { code: 'verdict-changed'; agent: string; change: VerdictChange }
);

/** Below the capacity of a policy's call cache, so that each call is matched once for all agents and modes. */
const SAMPLE_BATCH_SIZE = 2000;

const decideUnrestricted = (policy: CompiledPolicy, call: Call, mode: Mode = 'default') =>
  decide(policy, UNRESTRICTED_AGENT, mode, call);

function findActivationViolations(change: ConfigChange, base: CompiledPolicy, head: CompiledPolicy): SafetyViolation[] {
  const { code, span } = change;
  if (code === 'hook-removed') return [{ code }];
  if (code === 'hook-added' || code === 'mcp-server-added' || code === 'skill-rule-added')
    return [{ code, path: span?.file.path }];
  if ((code !== 'rule-added' && code !== 'rule-activated') || change.rule.list !== 'allow') return [];
  const calls = createSampleCalls(head, change.rule);
  const wasAllowed = (call: Call) => decideUnrestricted(base, call).matchedRules.some(({ list }) => list === 'allow');
  return calls.length > 0 && calls.every(wasAllowed) ? [] : [{ code: 'allow-rule-activated', path: span?.file.path }];
}

/** Omits each pair of a removed and an added hook that run the same code for the same calls. */
function omitHookRepairs(base: Revision, head: Revision, changes: ConfigChange[]): ConfigChange[] {
  const getKey = (change: ConfigChange) =>
    'hook' in change ? getExecutionKey((change.removed ? base : head).workspace, change.hook) : undefined;
  const repairs = [...groupBy(changes, getKey)].flatMap(([key, group]) =>
    key && group.filter(({ removed }) => removed).length * 2 === group.length ? group : [],
  );
  const repairSet = new Set(repairs);
  return changes.filter((change) => !repairSet.has(change));
}

/** A negated rule excludes paths from earlier rules of its source, including paths that no sample call covers. */
function findNegationViolations(base: CompiledPolicy, head: CompiledPolicy): SafetyViolation[] {
  const groupPathRules = ({ rules }: CompiledPolicy) =>
    groupBy(
      [...rules.deny, ...rules.ask].filter(
        (rule) => getSpecifierMatcher(rule) === pathSpecifierMatcher && getPathPattern(rule).anchor === 'working',
      ),
      ({ source, list, tool }) => `${source} ${list} ${tool}`,
    );
  const baseGroups = groupPathRules(base);
  return [...groupPathRules(head)].flatMap(([key, rules]): SafetyViolation | [] => {
    const baseRules = baseGroups.get(key) ?? [];
    if (baseRules.every(isNegatedRule)) return [];
    const baseNegations = groupBy(baseRules.filter(isNegatedRule), ({ text }) => text);
    const rule = rules.filter(isNegatedRule).find(({ text }) => !baseNegations.get(text)?.pop());
    return rule ? { code: 'negated-rule-added', rule, path: rule.span.file.path } : [];
  });
}

const findDenyOverrideViolations = (base: CompiledPolicy, head: CompiledPolicy): SafetyViolation[] =>
  [...findCompoundDenyOverrides(head).values()]
    .flat()
    .filter(({ call }) => decideUnrestricted(base, call).verdict === 'deny')
    .map(({ call }) => ({ code: 'deny-overridden', call }));

function findAddedToolViolations(agent: Agent, base: CompiledPolicy, head: CompiledPolicy): SafetyViolation[] {
  const baseAgent = findAgent(base, agent.name);
  const tool = [...getAgentToolSet(head, agent).tools].find(
    (name) => !baseAgent || (!hasTool(base, baseAgent, name) && !isSearchToolReplacingBash(base, baseAgent, name)),
  );
  if (!tool) return [];
  const fields = { agent: agent.name, path: agent.definition?.span.file.path };
  const wasLaunchable = baseAgent && getAgentToolSet(base, baseAgent).launches;
  return [wasLaunchable ? { code: 'tool-added', tool, ...fields } : { code: 'agent-launchable', ...fields }];
}

/** Samples the changed rules, in batches. A removed dead rule is skipped: it matches only unintended paths. */
function sampleChangedRules(
  base: CompiledPolicy,
  head: CompiledPolicy,
  changes: readonly ConfigChange[],
): Capability[] {
  const calls = changes.flatMap(({ rules = [], removed }) =>
    rules.flatMap((rule) => (removed && lintRule(base, rule) ? [] : createSampleCalls(removed ? base : head, rule))),
  );
  return Array.from({ length: Math.ceil(calls.length / SAMPLE_BATCH_SIZE) }, (_, index) => ({
    id: '',
    title: '',
    calls: calls.slice(index * SAMPLE_BATCH_SIZE, (index + 1) * SAMPLE_BATCH_SIZE),
  }));
}

function findVerdictViolations(
  base: CompiledPolicy,
  head: CompiledPolicy,
  changes: readonly ConfigChange[],
  capabilities: readonly Capability[],
): SafetyViolation[] {
  const findChanges = createVerdictChangeFinder(base, head, capabilities);
  const changedAgents = new Set(changes.map(({ agent }) => agent));
  return groupAgentsAcrossRevisions(base, head, ({ name }) => changedAgents.has(name)).flatMap(([agent]) => {
    const [change] = MODES.flatMap((mode) => findChanges(agent, mode));
    if (!change) return [];
    const { name, definition } = change.head.via ? change.head.agent : agent;
    const path = changedAgents.has(name) ? definition?.span.file.path : undefined;
    return { code: 'verdict-changed', agent: name, change, path };
  });
}

function findStartModeViolations(
  base: CompiledPolicy,
  head: CompiledPolicy,
  capabilities: readonly Capability[],
): SafetyViolation[] {
  return (['interactive', 'headless'] as const).flatMap((sessionKind) => {
    const modes = { base: base.startMode[sessionKind], head: head.startMode[sessionKind] };
    const isEscalated = (call: Call) =>
      isMorePermissive(
        decideUnrestricted(head, call, modes.head).verdict,
        decideUnrestricted(head, call, modes.base).verdict,
      );
    return modes.base !== modes.head && capabilities.some(({ calls }) => calls.some(isEscalated))
      ? { code: 'start-mode-changed', ...modes }
      : [];
  });
}

/** A rule that blocks a sample call can hide a more permissive mode or setting, which still affects other calls. */
function findViolationsWithoutRules(
  base: CompiledPolicy,
  head: CompiledPolicy,
  changes: readonly ConfigChange[],
  capabilities: readonly Capability[],
): SafetyViolation[] {
  const isModeOrSetting = (change: ConfigChange) =>
    'key' in change ||
    'directory' in change ||
    change.code === 'start-mode-changed' ||
    getChangedAgentPart(change) === 'mode';
  if (!changes.some(isModeOrSetting)) return [];
  const [emptyBase, emptyHead] = [derivePolicy(base, EMPTY_RULE_SET), derivePolicy(head, EMPTY_RULE_SET)];
  return [
    ...findStartModeViolations(emptyBase, emptyHead, capabilities),
    ...findVerdictViolations(emptyBase, emptyHead, changes, capabilities),
  ];
}

function findRevisionViolations(
  baseRevision: Revision,
  headRevision: Revision,
  hazards: readonly Capability[],
): SafetyViolation[] {
  const [base, head] = [baseRevision.policy, headRevision.policy];
  const changes = omitHookRepairs(baseRevision, headRevision, compareRevisions(baseRevision, headRevision));
  const capabilities = [...BASIC_CAPABILITIES, ...hazards];
  const directory = head.workingDirectories.find((path) => !base.workingDirectories.includes(path));
  const structural = [
    ...changes.flatMap((change) => findActivationViolations(change, base, head)),
    ...findNegationViolations(base, head),
    ...findDenyOverrideViolations(base, head),
    ...head.agents.flatMap((agent) => findAddedToolViolations(agent, base, head)),
    ...(directory ? [{ code: 'directory-added' as const, directory }] : []),
    ...findStartModeViolations(base, head, capabilities),
  ];
  if (structural.length > 0) return structural;
  const samples = sampleChangedRules(base, head, changes);
  const batches = [[...capabilities, ...samples.slice(0, 1)], ...samples.slice(1).map((batch) => [batch])];
  const sampled = batches.flatMap((batch) => findVerdictViolations(base, head, changes, batch));
  return sampled.length > 0 ? sampled : findViolationsWithoutRules(base, head, changes, capabilities);
}

function restrictToSettingsFile(revision: Revision, path: string): Revision {
  const settings = revision.workspace.settings.filter(({ file }) => file.path === path);
  const workspace = { ...revision.workspace, settings };
  return { workspace, policy: resolvePolicy(workspace) };
}

/**
 * Lists the ways in which `head` is more permissive than `base`. Each changed settings file is also compared in
 * isolation, because other users and projects load it without the other files.
 */
export function findSafetyViolations(
  base: Revision,
  head: Revision,
  hazards: readonly Capability[],
): SafetyViolation[] {
  const violations = findRevisionViolations(base, head, hazards);
  const { settings } = base.workspace;
  if (violations.length > 0 || settings.length < 2) return violations;
  return settings
    .filter(
      ({ file: { path, text } }) =>
        !head.workspace.settings.some(({ file }) => file.path === path && file.text === text),
    )
    .flatMap(({ file: { path } }) =>
      findRevisionViolations(restrictToSettingsFile(base, path), restrictToSettingsFile(head, path), hazards),
    );
}
