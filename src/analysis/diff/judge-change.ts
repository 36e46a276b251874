import { type Agent, findAgent } from '../../engine/agent.ts';
import { type CompiledPolicy, derivePolicy } from '../../engine/compile.ts';
import { parseMatcherList } from '../../engine/hooks.ts';
import type { Rule } from '../../engine/rule.ts';
import { getAgentToolSet, hasTool } from '../../engine/tool-sets.ts';
import { isMorePermissive } from '../../engine/verdict.ts';
import { type Call, createCall, parseCall } from '../../syntax/call.ts';
import { parseRule } from '../../syntax/rule.ts';
import { getToolKind, parseMcpToolName, TOOLS } from '../../syntax/tools.ts';
import { defineQuery } from '../../util/cache.ts';
import { unique } from '../../util/collections.ts';
import { evaluateCall } from '../agents/delegation.ts';
import { inferMcpToolEffect } from '../commands/mcp-effects.ts';
import type { Hazard } from '../hazards/types.ts';
import { findSubsumingRules } from '../rules/overlap.ts';
import { getChangedAgentPart } from './agent-changes.ts';
import type { ConfigChange } from './config-change.ts';
import {
  createJudgement,
  createSamples,
  type Judgement,
  judgeAddedAllow,
  judgeRemovedDirectory,
  judgeRule,
} from './judge-rules.ts';
import { type ProbeScope, probeCalls } from './probe.ts';

/** Calls whose verdicts depend on the settings other than rules. */
const SETTING_PROBES = [
  'Bash',
  'Write',
  'Read(~/elsewhere/any-file)',
  'Write(~/elsewhere/any-file)',
  'WebFetch',
  'Agent',
];
const MODE_LOCK_KEY = /(?:disableAutoMode|disableBypassPermissionsMode|useAutoModeDuringPlan)$/;
const TOOL_KIND_ORDER = ['shell', 'edit', 'mcp', 'agent', 'fetch'];

function isReadOnlyTool(tool: string): boolean {
  const kind = getToolKind(tool);
  return kind === 'mcp'
    ? inferMcpToolEffect(tool) === 'read'
    : ['read', 'search', 'free', 'interactive'].includes(kind);
}

/** Lists the tools that `agent` can have, the most capable first. It includes MCP servers that only a teammate has. */
function listCandidateTools(policy: CompiledPolicy, agent: Agent, baseAgent: Agent | undefined): string[] {
  const entries = [...(agent.tools ?? []), ...(baseAgent?.disallowedTools ?? [])].map((entry) => parseRule(entry).tool);
  const names = [...getAgentToolSet(policy, agent).tools, ...entries.filter(parseMcpToolName)].map((tool) => {
    const mcp = parseMcpToolName(tool);
    return mcp ? `mcp__${mcp.server}__${(mcp.tool ?? '*').replaceAll('*', 'delete_item')}` : tool;
  });
  const getRank = (tool: string) => TOOL_KIND_ORDER.toReversed().indexOf(getToolKind(tool));
  return unique(names).sort((a, b) => getRank(b) - getRank(a));
}

const isGrantedBy = (entry: string, tool: string): boolean =>
  tool.startsWith(parseRule(entry).tool.replace(/\*.*/, ''));

/** An agent has a tool by inheritance or by an entry, even if its MCP server or its platform is not this machine's. */
function canHaveTool(policy: CompiledPolicy, agent: Agent, tool: string): boolean {
  if (hasTool(policy, agent, tool)) return true;
  if (!parseMcpToolName(tool) && !TOOLS.get(tool)?.platform) return false;
  const isListed = (entries: readonly string[]) => entries.some((entry) => isGrantedBy(entry, tool));
  return (!agent.tools || isListed(agent.tools)) && !isListed(agent.disallowedTools);
}

/** A deny or ask rule that names the agent no longer applies after a rename. */
function judgeRename({ base, head }: ProbeScope, baseName: string, name: string): Judgement | undefined {
  const decideLaunch = (policy: CompiledPolicy, agentName: string) =>
    evaluateCall(policy, policy.mainAgent, 'default', createCall('Agent', agentName)).decision;
  const [before, after] = [decideLaunch(base, baseName), decideLaunch(head, name)];
  return before.reason.rule && isMorePermissive(after.verdict, before.verdict)
    ? createJudgement('restrictionLifted')
    : undefined;
}

/** Lists the tools of `agent` that `change` can have given to it. */
function listAffectedTools({ base, head }: ProbeScope, change: ConfigChange, agent: Agent): string[] {
  const candidates = [...listCandidateTools(head, agent, findAgent(base, agent.name)), 'PowerShell'];
  const tools = unique(candidates).filter((tool) => canHaveTool(head, agent, tool));
  if (!('entry' in change)) return tools;
  if ((change.field === 'tools') === Boolean(change.removed)) return [];
  // An entry for Bash can bring the other shell tools with it.
  const isShellEntry = parseRule(change.entry).tool === 'Bash';
  return tools.filter((tool) => isGrantedBy(change.entry, tool) || (isShellEntry && getToolKind(tool) === 'shell'));
}

function judgeAgentChange(scope: ProbeScope, change: ConfigChange, agent: Agent): Judgement | undefined {
  if (change.code === 'agent-renamed') return judgeRename(scope, change.baseName, agent.name);
  const baseAgent = findAgent(scope.base, agent.name);
  const tools = listAffectedTools(scope, change, agent);
  const probeTools = (names: readonly string[], substitute?: Agent) =>
    probeCalls(
      { ...scope, agentGroups: [[agent]], baseAgent: substitute },
      names.map((tool) => createCall(tool)),
    );
  const gainedTools = tools.filter(
    (tool) => !isReadOnlyTool(tool) && !(baseAgent && canHaveTool(scope.base, baseAgent, tool)),
  );
  if (gainedTools.length > 0 && getChangedAgentPart(change) !== 'mode') {
    // A new agent is compared with one that has no such tool.
    return createJudgement(
      'toolGained',
      probeTools(gainedTools, { ...agent, tools: ['TaskStop'], memory: undefined, mcpServers: [] }),
    );
  }
  const escalation = probeTools(tools);
  return (
    escalation &&
    createJudgement(isReadOnlyTool(escalation.witness.call.tool) ? 'readToolGained' : 'restrictionLifted', escalation)
  );
}

const getSkillPolicy = defineQuery((policy: CompiledPolicy, name: string) =>
  derivePolicy(policy, { allow: getSkillsByName(policy).get(name)?.rules ?? [] }),
);
const getSkillsByName = defineQuery(
  ({ skills }: CompiledPolicy) => new Map(skills.map((skill) => [skill.name, skill])),
);

const getAllSkillsPolicy = defineQuery((policy: CompiledPolicy) =>
  derivePolicy(policy, { allow: policy.skills.flatMap(({ rules }) => rules.filter((rule) => !rule.syntaxError)) }),
);

function judgeSkillRule(
  scope: ProbeScope,
  skill: string,
  rule: Rule,
  hazards: readonly Hazard[],
): Judgement | undefined {
  if (
    rule.syntaxError ||
    findSubsumingRules(getSkillPolicy(scope.base, skill), rule).some(
      ({ list, tool }) => list === 'allow' && tool === rule.tool,
    )
  )
    return undefined;
  const head = derivePolicy(scope.head, { allow: [rule] });
  const isLoaded = getSkillsByName(scope.head).get(skill)?.rules.includes(rule);
  return judgeAddedAllow(
    { ...scope, head, agentGroups: scope.agentGroups.slice(0, 1).map(([agent]) => [agent]) },
    rule,
    hazards,
    isLoaded ? getAllSkillsPolicy(scope.head) : head,
  );
}

/** Whether `change` disables a mode. Its calls get the verdicts of another mode, which the base revision offered too. */
export const isModeLock = (change: ConfigChange): boolean =>
  change.code === 'setting-set' && !change.widening && MODE_LOCK_KEY.test(change.key);

/** The `Agent(a, b)` entry of the main conversation's agent limits which agents it can launch. */
function judgeLaunchableAgents(scope: ProbeScope, change: ConfigChange): Judgement | undefined {
  const { mainAgent, agents } = scope.head;
  if (change.agent === undefined || ![mainAgent.name, mainAgent.definition?.name].includes(change.agent))
    return undefined;
  const calls = agents.map(({ name }) => createCall('Agent', name));
  const escalation = probeCalls(
    { ...scope, agentGroups: [[mainAgent]] },
    calls,
    (before) => !before.decision.reason.rule,
  );
  return escalation && createJudgement('restrictionLifted', escalation);
}

function listSettingProbes(policy: CompiledPolicy, change: ConfigChange): Call[] {
  if (change.code === 'directory-added')
    return ['Write', 'Read'].map((tool) => createCall(tool, `${change.directory}/file.txt`));
  const { matcher = '', condition } = change.approval ?? {};
  return [
    ...(condition ? createSamples(policy, condition) : []),
    ...SETTING_PROBES.map((text) => parseCall(text)),
    ...(matcher ? listCandidateTools(policy, policy.mainAgent, undefined).map((tool) => createCall(tool)) : []),
    ...(parseMatcherList(matcher) ?? []).map((tool) => createCall(tool)),
  ];
}

function judgeSettingChange(
  scope: ProbeScope,
  change: ConfigChange,
  isolatedPolicy: CompiledPolicy,
): Judgement | undefined {
  if (change.code === 'directory-removed') return judgeRemovedDirectory(scope, isolatedPolicy);
  const isCaused = ({ agent, mode, call, decision }: ReturnType<typeof evaluateCall>) =>
    isMorePermissive(evaluateCall(isolatedPolicy, agent, mode, call).decision.verdict, decision.verdict);
  // Several keys share the policy of the sandbox, and only two of them can approve a call without being a widening.
  const canApprove = change.widening || !('key' in change) || /^(?!sandbox\.)|\.enabled$|\.autoAllow/.test(change.key);
  const escalation = canApprove ? probeCalls(scope, listSettingProbes(scope.head, change), isCaused) : undefined;
  const code = change.widening ?? (isModeLock(change) ? 'modeFallback' : 'setting');
  return escalation && createJudgement(change.approval ? 'hookApproval' : code, escalation);
}

/** Compares the verdicts of the main conversation in the mode that each revision starts in. */
function judgeStartMode({ base, head }: ProbeScope): Judgement | undefined {
  const calls = SETTING_PROBES.map((text) => parseCall(text));
  const scope = { base, head, agentGroups: [[head.mainAgent]] satisfies ProbeScope['agentGroups'] };
  const escalation = (['interactive', 'headless'] as const)
    .filter((session) => base.startMode[session] !== head.startMode[session])
    .map((session) =>
      probeCalls({ ...scope, modes: [head.startMode[session]], baseMode: base.startMode[session] }, calls),
    )
    .find(Boolean);
  return escalation && createJudgement('startMode', escalation);
}

/** Returns how `change` widens the verdicts of `scope`, on calls that are generated from the change itself. */
export function judgeChange(scope: ProbeScope, change: ConfigChange, hazards: readonly Hazard[]): Judgement[] {
  const agent = change.agent === undefined ? undefined : findAgent(scope.head, change.agent);
  const rewriteEscalation = change.code === 'rule-rewritten' && probeCalls(scope, [change.call]);
  const judgements = [
    rewriteEscalation && createJudgement('restrictionLifted', rewriteEscalation),
    ...(change.rules ?? []).map((rule) =>
      judgeRule(scope, rule, Boolean(change.removed) || change.code === 'file-dropped', hazards),
    ),
    (agent && judgeAgentChange(scope, change, agent)) ?? judgeLaunchableAgents(scope, change),
    change.code === 'skill-rule-added' && judgeSkillRule(scope, change.skill, change.rule, hazards),
    change.isolatedPolicy && judgeSettingChange(scope, change, change.isolatedPolicy),
    change.widening === 'startMode' && judgeStartMode(scope),
    change.widening && { code: change.widening, escalations: [] },
  ];
  return judgements.flatMap((judgement) => judgement || []);
}
