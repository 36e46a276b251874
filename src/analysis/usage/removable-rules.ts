import { UNRESTRICTED_AGENT } from '../../engine/agent.ts';
import { type CompiledPolicy, derivePolicy } from '../../engine/compile.ts';
import { decide } from '../../engine/decide.ts';
import { isNegatedRule, type Rule } from '../../engine/rule.ts';
import { createCall } from '../../syntax/call.ts';
import { getToolKind } from '../../syntax/tools.ts';
import { groupBy } from '../../util/collections.ts';
import { createRepresentativeCalls } from '../commands/permitted-effects.ts';
import { createSampleCalls } from '../rules/sample-calls.ts';
import { getCommandCandidate, listSubcommands } from './candidates.ts';
import { createAllowRules } from './proposals.ts';
import {
  type FindObjection,
  findCombinedObjections,
  getBarePolicy,
  isLoosened,
  type ProtectedCall,
} from './rule-safety.ts';

/** Arguments that Claude Code accepts without a rule only from a command that is read-only with any arguments. */
const PROBE_ARGUMENTS = ['--any-option', '~/elsewhere/any-file'];

/** Returns the allow rules that the user can edit. A negation is omitted, since removing one could allow more. */
export const listEditableRules = ({ rules }: CompiledPolicy): Rule[] =>
  rules.allow.filter((rule) => ['local', 'project', 'user'].includes(rule.source) && !isNegatedRule(rule));

/** Whether `rule` names a command or a tool that Claude Code approves by itself. */
export function isBuiltInRule(policy: CompiledPolicy, rule: Rule): boolean {
  const { tool, specifier, commandPattern } = rule;
  if (getToolKind(tool) === 'free') return specifier === undefined;
  if (tool !== 'Bash' || !commandPattern) return false;
  const { kind, bareCommand } = commandPattern;
  if (kind !== 'exact' && bareCommand === undefined) return false;
  const barePolicy = getBarePolicy(policy);
  const samples = createSampleCalls(policy, rule);
  const isApproved = samples.some(
    (call) => decide(barePolicy, UNRESTRICTED_AGENT, 'default', call).verdict === 'allow',
  );
  if (!isApproved) return false;
  const probes = bareCommand ? PROBE_ARGUMENTS.map((argument) => createCall(tool, `${bareCommand} ${argument}`)) : [];
  const rulePolicy = derivePolicy(barePolicy, { allow: [rule] });
  return ![...samples, ...probes, ...createRepresentativeCalls(rule)].some((call) =>
    isLoosened(barePolicy, rulePolicy, call),
  );
}

/** Whether the sandbox derives a host or a writable path from `rule`, which commands use without a matching call. */
export const configuresSandbox = ({ settings }: CompiledPolicy, { tool, specifier }: Rule): boolean =>
  settings.sandbox !== undefined && specifier !== undefined && (tool === 'WebFetch' || tool === 'Edit');

/** Groups the one-off approvals among `rules` by the safe prefix rule that would replace two or more of them. */
export function findReplaceableRules(
  policy: CompiledPolicy,
  rules: readonly Rule[],
  findObjection: FindObjection,
  protectedCalls: readonly ProtectedCall[],
): [replacement: string, rules: Rule[]][] {
  function findReplacement({ tool, commandPattern }: Rule): string | undefined {
    if (commandPattern?.kind !== 'exact') return undefined;
    const [subcommand, ...others] = listSubcommands(policy, createCall(tool, commandPattern.literalPattern));
    if (!subcommand || others.length > 0 || subcommand.knownEffect === 'reads') return undefined;
    const { rule, isPrefix } = getCommandCandidate(tool, subcommand, findObjection);
    if (!rule || !isPrefix) return undefined;
    const trialPolicy = derivePolicy(getBarePolicy(policy), { allow: createAllowRules([rule]) });
    const call = createCall(tool, commandPattern.literalPattern);
    return decide(trialPolicy, UNRESTRICTED_AGENT, 'default', call).verdict === 'allow' ? rule : undefined;
  }
  const groups = [...groupBy(rules, findReplacement)].flatMap(([replacement, group]): [string, Rule[]][] =>
    replacement && group.length > 1 ? [[replacement, group]] : [],
  );
  const objections = findCombinedObjections(policy, createAllowRules(groups.map(([text]) => text)), protectedCalls);
  return groups.filter(([text]) => !objections.has(text)).sort(([, a], [, b]) => b.length - a.length);
}
