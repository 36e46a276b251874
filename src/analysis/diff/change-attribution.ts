import { type Agent, findAgent } from '../../engine/agent.ts';
import type { CompiledPolicy } from '../../engine/compile.ts';
import type { Decision, Evaluation } from '../../engine/decision.ts';
import { getAgentMode } from '../../engine/modes.ts';
import { isNegatedRule, type Rule } from '../../engine/rule.ts';
import { getAgentToolSet } from '../../engine/tool-sets.ts';
import { isMorePermissive } from '../../engine/verdict.ts';
import { parseRule } from '../../syntax/rule.ts';
import { parseMcpToolName } from '../../syntax/tools.ts';
import { memoize } from '../../util/cache.ts';
import { groupBy } from '../../util/collections.ts';
import { evaluateCall } from '../agents/delegation.ts';
import { getChangedAgentPart } from './agent-changes.ts';
import type { ConfigChange } from './config-change.ts';
import { getRuleEquivalenceKey } from './rule-changes.ts';
import type { VerdictChange } from './verdict-changes.ts';

const UNATTRIBUTED_CHANGE: ConfigChange = { code: 'unattributed' };

/** Attributes a more permissive verdict to the change that caused it. */
export class ChangeAttributor {
  readonly #base: CompiledPolicy;
  readonly #head: CompiledPolicy;
  readonly #changes: readonly ConfigChange[];
  readonly #changeByRuleKey: Map<string, ConfigChange>;
  readonly #changesByAgent: Map<string | undefined, ConfigChange[]>;
  readonly #settingChanges: ConfigChange[];

  constructor(base: CompiledPolicy, head: CompiledPolicy, changes: readonly ConfigChange[]) {
    this.#base = base;
    this.#head = head;
    this.#changes = changes;
    this.#changeByRuleKey = new Map(
      changes.flatMap((change) => change.rules?.map((rule) => [getRuleEquivalenceKey(rule), change] as const) ?? []),
    );
    this.#changesByAgent = groupBy(changes, ({ agent }) => agent);
    this.#settingChanges = changes.filter(({ isolatedPolicy }) => isolatedPolicy);
  }

  isAgentChanged = (agent: Agent): boolean => this.#changesByAgent.has(agent.name);

  findCause(agent: Agent, { mode, base, head }: VerdictChange): ConfigChange {
    const baseAgent = findAgent(this.#base, agent.name);
    const cause = head.via
      ? this.#findDelegationCause(agent, head)
      : this.#findDirectCause(agent, baseAgent ? evaluateCall(this.#base, baseAgent, mode, head.call) : base, {
          ...head,
          mode,
        });
    const { rule } = base.decision.reason;
    return (
      cause ??
      this.#changesByAgent.get(agent.name)?.[0] ??
      (rule ? this.#findNarrowingCause(rule) : (this.#settingChanges[0] ?? UNATTRIBUTED_CHANGE))
    );
  }

  #findDirectCause(agent: Agent, base: Evaluation, head: Evaluation): ConfigChange | undefined {
    if (base.decision.verdict === 'unavailable') return this.#findToolCause(agent, head.call.tool);
    const isModeChanged =
      getAgentMode(this.#base, base.agent, base.mode) !== getAgentMode(this.#head, agent, head.mode);
    return (
      this.#findRuleCause(base.decision) ??
      this.#findRuleCause(head.decision) ??
      this.#findSettingCause(base) ??
      (isModeChanged ? this.#findAgentChange(agent, 'mode') : undefined)
    );
  }

  /** Either `agent` could not delegate in the base revision, or an agent in the delegation chain changed. */
  #findDelegationCause(agent: Agent, head: Evaluation): ConfigChange | undefined {
    const toolCause = this.#findToolCause(agent, 'Agent');
    if (toolCause) return toolCause;
    const baseAgent = findAgent(this.#base, head.agent.name);
    if (!baseAgent) return this.#findAgentChange(head.agent, 'all');
    const base = evaluateCall(this.#base, baseAgent, head.mode, head.call);
    if (isMorePermissive(head.decision.verdict, base.decision.verdict))
      return this.#findDirectCause(head.agent, base, head);
    const chain = [agent, ...(head.via ?? []).slice(1)];
    return (
      chain
        .map((caller) => this.#findAgentChange(caller, 'mode') ?? this.#findToolCause(caller, 'Agent'))
        .find(Boolean) ?? this.#findSettingCause(base)
    );
  }

  /** Finds the change that made `tool` available to `agent`. */
  #findToolCause(agent: Agent, tool: string): ConfigChange | undefined {
    const baseAgent = findAgent(this.#base, agent.name);
    const reason = baseAgent && getAgentToolSet(this.#base, baseAgent).getUnavailableReason(tool);
    if (!reason) return undefined;
    if (reason.rule) return this.#findRuleChange(reason.rule);
    const entryChanges = this.#listAgentChanges(agent).filter((change) => 'entry' in change);
    return (
      entryChanges.find(({ entry }) => parseRule(entry).tool === tool) ??
      this.#findAgentChange(agent, 'tools') ??
      (parseMcpToolName(tool) && this.#changes.find(({ code }) => code === 'mcp-server-added')) ??
      entryChanges[0] ??
      this.#listAgentChanges(this.#head.mainAgent)[0]
    );
  }

  /** The main conversation also changes with the agent that the `agent` setting names. */
  #listAgentChanges({ name, origin, definition }: Agent): ConfigChange[] {
    const names = origin === 'main' && definition ? [name, definition.name] : [name];
    return names.flatMap((agentName) => this.#changesByAgent.get(agentName) ?? []);
  }

  #findAgentChange(agent: Agent, part: 'tools' | 'mode' | 'all'): ConfigChange | undefined {
    return this.#listAgentChanges(agent).find((change) => [part, 'all'].includes(getChangedAgentPart(change)));
  }

  readonly #findRuleChange = memoize((rule: Rule) => this.#changeByRuleKey.get(getRuleEquivalenceKey(rule)));

  #findRuleCause({ reason, subcommands = [] }: Decision): ConfigChange | undefined {
    return [reason, ...subcommands.map((subcommand) => subcommand.reason)]
      .map(({ rule }) => rule && this.#findRuleChange(rule))
      .find(Boolean);
  }

  #findSettingCause({ agent, mode, call, decision }: Evaluation): ConfigChange | undefined {
    return this.#settingChanges.find(
      ({ isolatedPolicy }) =>
        isolatedPolicy &&
        isMorePermissive(evaluateCall(isolatedPolicy, agent, mode, call).decision.verdict, decision.verdict),
    );
  }

  /** A `rule` that is still present but no longer decides was narrowed by a negated rule, added or moved. */
  readonly #findNarrowingCause = memoize((rule: Rule): ConfigChange => {
    const isNegation = (other: Rule) => other.list === rule.list && other.tool === rule.tool && isNegatedRule(other);
    const key = getRuleEquivalenceKey(rule);
    const span = this.#head.rules[rule.list].find((other) => getRuleEquivalenceKey(other) === key)?.span;
    return (
      this.#changes.find(({ rules, removed }) => !removed && rules?.some(isNegation)) ?? {
        code: 'rule-narrowed',
        rule,
        span,
      }
    );
  });
}
