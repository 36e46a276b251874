import type { Agent } from '../../engine/agent.ts';
import type { CompiledPolicy } from '../../engine/compile.ts';
import type { Decision, Evaluation, SubcommandDecision } from '../../engine/decision.ts';
import { getEffectiveMode, type Mode } from '../../engine/modes.ts';
import { type RuleMatch, traceDecision } from '../../engine/precedence.ts';
import type { Rule } from '../../engine/rule.ts';
import { getAgentToolSet } from '../../engine/tool-sets.ts';
import { type Call, formatCall } from '../../syntax/call.ts';
import type { Span } from '../../syntax/span.ts';
import { memoize } from '../../util/cache.ts';
import { type Group, groupBy } from '../../util/collections.ts';
import type { Hook, Workspace } from '../../workspace/types.ts';
import { getEffectivePermission } from '../agents/effective-permissions.ts';
import type { HookIndex } from '../agents/hooks.ts';
import type { SkillGrant, SkillGrantFinder } from '../agents/skill-grants.ts';
import type { Hazard } from '../hazards/types.ts';
import { type ApprovalResult, createApprovalFinder, MAX_EXPLAINED_SUBCOMMANDS } from './approval.ts';

export const MAX_CITED_RULES = 10;
const MAX_SUBCOMMAND_LENGTH = 500;

export interface ExplainContext {
  workspace: Workspace;
  policy: CompiledPolicy;
  hazards: readonly Hazard[];
  hookIndex: HookIndex;
  findSkillGrants: SkillGrantFinder;
  /** Apply it before truncating or splitting a text, because a fragment of a credential is not detected. */
  maskSecrets: (text: string) => string;
}

/** A decision for one agent in one mode, with everything that bears on it. */
interface DecisionAnalysis {
  call: Call;
  decision: Decision;
  /** The agent's own `permissionMode`, if it replaces the conversation's mode. */
  agentMode?: Mode;
  /** Empty for a simple command. */
  subcommands: SubcommandDecision[];
  /** The matching rules that decide neither the call nor a subcommand. */
  overriddenRules: RuleMatch[];
  /** Present if delegation gives a more permissive verdict. */
  delegation?: Evaluation;
  skillGrants: SkillGrant[];
  hooks: readonly Hook[];
  approval?: ApprovalResult;
}

export interface AnswerData extends DecisionAnalysis {
  agents: Agent[];
  modes: Mode[];
}

const getSpanKey = ({ file, offset }: Span) => `${file.path}\0${offset}`;
const getRuleKey = ({ span, text }: Rule) => `${getSpanKey(span)}\0${text}`;

// Each of these keys is equal for values that have the same codes and cite the same rules.
export const getDecisionKey = ({ verdict, reason }: Pick<Decision, 'verdict' | 'reason'>): string =>
  `${verdict}\0${reason.code}\0${reason.subject}\0${reason.rule && getRuleKey(reason.rule)}`;

export const getSubcommandKey = (subcommand: SubcommandDecision): string =>
  `${subcommand.command}\0${getDecisionKey(subcommand)}`;

export const getRuleMatchKey = (match: RuleMatch): string =>
  `${getRuleKey(match.rule)}\0${match.status === 'overridden' ? match.cause : match.status}`;

export const getApprovalKey = (approval: ApprovalResult): string =>
  [approval.code, approval.code === 'restricted' && approval.reason.code, ...approval.rules].join('\0');

export const getHookKey = ({ span }: Hook): string => getSpanKey(span);

/** Returns the names of the agents that are launched in turn. The last one makes the call. */
export const getDelegationChain = ({ via, agent }: Evaluation): string[] | undefined =>
  via && [...via.slice(1), agent].map(({ name }) => name);

const getEvaluationKey = (evaluation: Evaluation) => [
  getDecisionKey(evaluation.decision),
  getDelegationChain(evaluation),
];

const getAnalysisKey = (analysis: DecisionAnalysis): string =>
  [
    formatCall(analysis.call),
    getDecisionKey(analysis.decision),
    analysis.agentMode,
    analysis.subcommands.map(getSubcommandKey),
    analysis.overriddenRules.map(getRuleMatchKey),
    analysis.delegation && getEvaluationKey(analysis.delegation),
    analysis.skillGrants.map(({ skills, evaluation }) => [
      skills.map(({ name }) => name),
      getEvaluationKey(evaluation),
    ]),
    analysis.hooks.map(getHookKey),
    analysis.approval && getApprovalKey(analysis.approval),
  ].join('\0\0');

/** Groups the `agents` that get the same answer to every call. */
export function groupEquivalentAgents({ policy, hookIndex }: ExplainContext, agents: readonly Agent[]): Group<Agent>[] {
  const getEquivalenceKey = (agent: Agent) => {
    // Not `classId`: agents with equal tools can lack a tool for different reasons.
    const toolSet = getAgentToolSet(policy, agent);
    return toolSet.launches && !hookIndex.hasOwnHooks(agent) ? toolSet : agent;
  };
  return [...groupBy(agents, getEquivalenceKey).values()];
}

/** Above `MAX_EXPLAINED_SUBCOMMANDS`, selects only the subcommands that have the verdict of the whole command. */
function selectSubcommands({ maskSecrets }: ExplainContext, { verdict, subcommands = [] }: Decision) {
  if (subcommands.length < 2) return [];
  return subcommands
    .filter((subcommand) => subcommands.length <= MAX_EXPLAINED_SUBCOMMANDS || subcommand.verdict === verdict)
    .slice(0, MAX_EXPLAINED_SUBCOMMANDS)
    .map((subcommand) =>
      subcommand.command.length > MAX_SUBCOMMAND_LENGTH
        ? { ...subcommand, command: `${maskSecrets(subcommand.command).slice(0, MAX_SUBCOMMAND_LENGTH)}…` }
        : subcommand,
    );
}

function createDecisionAnalyzer(context: ExplainContext, call: Call): (agent: Agent, mode: Mode) => DecisionAnalysis {
  const { policy, hookIndex, findSkillGrants } = context;
  const findApproval = createApprovalFinder(policy, context.hazards, call);
  return (agent, mode) => {
    const { direct, transitive } = getEffectivePermission(policy, agent, mode, call);
    const { decision } = direct;
    const effectiveMode = getEffectiveMode(policy, agent, mode);
    const isAvailable = decision.verdict !== 'unavailable';
    const usesAgentMode = isAvailable && effectiveMode.mode !== mode && effectiveMode.mode === agent.permissionMode;
    return {
      call,
      decision,
      agentMode: usesAgentMode ? effectiveMode.mode : undefined,
      subcommands: selectSubcommands(context, decision),
      overriddenRules: traceDecision(policy, effectiveMode, decision)
        .filter(({ status }) => status !== 'decisive')
        .slice(0, MAX_CITED_RULES),
      delegation: transitive.via && transitive,
      skillGrants: findSkillGrants(agent, mode, call),
      hooks: isAvailable ? hookIndex.findHooks(agent, call.tool) : [],
      approval: findApproval(effectiveMode, decision),
    };
  };
}

/** Analyzes one call for each agent in each mode. Equal modes share an answer, and equal agents share all answers. */
export function buildAnswers(
  context: ExplainContext,
  agentGroups: readonly Group<Agent>[],
  modes: readonly Mode[],
  selectCall: (agent: Agent, mode: Mode) => Call,
): AnswerData[] {
  const getAnalyzer = memoize((call: Call) => createDecisionAnalyzer(context, call));
  const needsKeys = modes.length * agentGroups.length > 1;
  const rows = agentGroups.map((agents) => ({
    agents,
    cells: modes.map((mode) => {
      const analysis = getAnalyzer(selectCall(agents[0], mode))(agents[0], mode);
      return { mode, analysis, key: needsKeys && getAnalysisKey(analysis) };
    }),
  }));
  const rowGroups = groupBy(rows, ({ cells }) => rows.length > 1 && cells.map(({ key }) => key).join());
  return [...rowGroups.values()].flatMap((group) => {
    const agents = group.flatMap((row) => row.agents);
    return [...groupBy(group[0].cells, ({ key }) => key).values()].map((cells) => ({
      agents,
      modes: cells.map(({ mode }) => mode),
      ...cells[0].analysis,
    }));
  });
}
