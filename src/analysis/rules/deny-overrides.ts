import { UNRESTRICTED_AGENT } from '../../engine/agent.ts';
import type { CompiledPolicy } from '../../engine/compile.ts';
import { decide } from '../../engine/decide.ts';
import type { Decision } from '../../engine/decision.ts';
import { analyzeCommandLine } from '../../engine/matchers/shell/command-line.ts';
import { matchesCommand, parseCommandPattern } from '../../engine/matchers/shell/pattern.ts';
import { getEffectiveMode } from '../../engine/modes.ts';
import { traceDecision } from '../../engine/precedence.ts';
import { getCommandPattern, type Rule } from '../../engine/rule.ts';
import { type Call, createCall, getCallSubject } from '../../syntax/call.ts';
import { getToolKind } from '../../syntax/tools.ts';
import { defineQuery, getOrCompute, lazy } from '../../util/cache.ts';
import { unique } from '../../util/collections.ts';
import { createPrefixIndex } from '../../util/prefix-index.ts';
import { getBuiltInHazards } from '../hazards/catalog.ts';
import { commandSpecifierMatcher, getExactCommand } from './specifiers/command.ts';

/** A call that matches `deny` and only prompts, because an ask rule takes precedence. */
export interface DenyOverride {
  deny: Rule;
  call: Call;
}

const OPERATOR = /(\s*(?:\|\|?|&&|;)\s*)/;

const isCommandRule = ({ tool, specifier }: Rule): boolean => getToolKind(tool) === 'shell' && specifier !== undefined;

/** Splits a pattern such as `curl * | sh` into subcommand patterns, at even indexes, and operators. */
function splitPattern(rule: Rule): string[] {
  const { kind, literalPattern } = getCommandPattern(rule);
  return (kind === 'prefix' ? `${literalPattern} *` : literalPattern).split(OPERATOR);
}

export const listSubcommandPatterns = (rule: Rule): string[] =>
  splitPattern(rule).filter((pattern, index) => index % 2 === 0 && /\w/.test(pattern));

/** Returns the compound commands that deny rules name, also with each ask rule's command in place of a subcommand. */
function buildProbes(policy: CompiledPolicy, askRules: readonly Rule[]): Call[] {
  const denyRules = policy.rules.deny.filter((rule) => isCommandRule(rule) && OPERATOR.test(rule.specifier ?? ''));
  if (denyRules.length === 0) return [];
  const findAskCommands = createPrefixIndex(
    askRules.flatMap((rule) =>
      commandSpecifierMatcher.createSamples(policy, rule, 'x').flatMap((call) => getCallSubject(call) ?? []),
    ),
    (command) => `${command.split(' ', 1)[0]}*`,
  );
  return denyRules.flatMap((deny) => {
    const tokens = splitPattern(deny);
    const substituted = tokens.flatMap((token, index) => {
      const pattern = parseCommandPattern(token);
      return findAskCommands(token)
        .filter((command) => matchesCommand(pattern, command))
        .map((command) => tokens.with(index, command));
    });
    const lines = unique([tokens, ...substituted].map((each) => each.join('').replaceAll('*', 'x')));
    return [
      ...commandSpecifierMatcher.createSamples(policy, deny, 'x'),
      ...lines.map((line) => createCall(deny.tool, line)),
    ];
  });
}

/** Returns probes for deny rules that name no program before the operator, such as `* | sh`. */
const listCompoundHazardCalls = lazy((): Call[] =>
  getBuiltInHazards()
    .flatMap(({ calls }) => calls)
    .filter((call) => call.tool === 'Bash' && OPERATOR.test(getCallSubject(call) ?? '')),
);

/** A text match is far cheaper than a decision, and `suggest` probes each of its ask rules separately. */
const canAskRuleMatchSubcommand = (policy: CompiledPolicy, call: Call): boolean =>
  call.tool !== 'Bash' ||
  analyzeCommandLine(policy, getCallSubject(call) ?? '').subcommands.some(({ denyCandidates }) =>
    denyCandidates.some((text) => policy.indexes.ask.matchCommand('Bash', text).length > 0),
  );

/** Returns the deny rule that an ask rule overrides in `decision`. */
function findOverriddenDeny(policy: CompiledPolicy, decision: Decision): Rule | undefined {
  if (decision.reason.rule?.list !== 'ask') return undefined;
  const matches = traceDecision(policy, getEffectiveMode(policy, UNRESTRICTED_AGENT, 'default'), decision);
  return matches.find(({ rule, status }) => rule.list === 'deny' && status === 'overridden')?.rule;
}

/** Returns the deny rule that the ask `rule` overrides on the command that it names exactly. */
export function findDenyOverriddenByExactAsk(policy: CompiledPolicy, rule: Rule): DenyOverride | undefined {
  const command = rule.list === 'ask' && isCommandRule(rule) ? getExactCommand(rule) : undefined;
  if (command === undefined || policy.indexes.deny.findCandidates(rule.tool, command).length === 0) return undefined;
  const call = createCall(rule.tool, command);
  const decision = decide(policy, UNRESTRICTED_AGENT, 'default', call);
  const deny = decision.matchedRules.includes(rule) ? findOverriddenDeny(policy, decision) : undefined;
  return deny && { deny, call };
}

/**
 * Returns, by ask rule, the deny rules for a whole compound command that it overrides by matching a subcommand. Only
 * the calls that satisfy `isRelevant` are decided.
 */
export function searchCompoundDenyOverrides(policy: CompiledPolicy, isRelevant: (call: Call) => boolean) {
  const overrides = new Map<Rule, DenyOverride[]>();
  const askRules = policy.rules.ask.filter(isCommandRule);
  if (askRules.length === 0 || !policy.rules.deny.some(isCommandRule)) return overrides;
  for (const call of [...buildProbes(policy, askRules), ...listCompoundHazardCalls()]) {
    if (!canAskRuleMatchSubcommand(policy, call) || !isRelevant(call)) continue;
    const decision = decide(policy, UNRESTRICTED_AGENT, 'default', call);
    const deny = findOverriddenDeny(policy, decision);
    if (!deny) continue;
    for (const rule of unique(decision.subcommands?.flatMap(({ matchedRules }) => matchedRules) ?? [])) {
      if (rule.list === 'ask' && isCommandRule(rule)) getOrCompute(overrides, rule, () => []).push({ deny, call });
    }
  }
  return overrides;
}

export const findCompoundDenyOverrides = defineQuery((policy: CompiledPolicy) =>
  searchCompoundDenyOverrides(policy, () => true),
);
