import { posix } from 'node:path';
import { type CompiledPolicy, derivePolicy } from '../../engine/compile.ts';
import { toLiteralPattern } from '../../engine/matchers/path/pattern.ts';
import { createRule, getPathPattern, isNegatedRule, type Rule, type RuleList } from '../../engine/rule.ts';
import { type Call, createCall } from '../../syntax/call.ts';
import { formatRule } from '../../syntax/rule.ts';
import { getToolKind } from '../../syntax/tools.ts';
import { unique } from '../../util/collections.ts';
import { matchesWildcard } from '../../util/wildcard.ts';
import { decideWorstCase } from '../hazards/coverage.ts';
import { listSubcommandPatterns, searchCompoundDenyOverrides } from '../rules/deny-overrides.ts';
import { commandSpecifierMatcher } from '../rules/specifiers/command.ts';
export const moveRuleToList = (list: RuleList, rule: Rule): Rule => createRule(rule.text, list, rule.source, rule.span);

const isDeniedByRule = (policy: CompiledPolicy, call: Call): boolean =>
  decideWorstCase(policy, call).reason.rule?.list === 'deny';

/** Returns a sample call for each deny rule that matches a compound command, such as `curl * | sh`. */
const createDeniedCompoundCalls = (policy: CompiledPolicy, tool: string): Call[] =>
  policy.indexes.deny
    .getToolRules(tool)
    .flatMap(({ specifier = '' }) => (/[|;&]/.test(specifier) ? createCall(tool, specifier.replaceAll('*', 'x')) : []));

/** Whether `askRule` is exact and overrides a deny rule: on its own command, a compound command or one of `calls`. */
function overridesDenyAsExactRule(policy: CompiledPolicy, askRule: Rule, calls: readonly Call[]): boolean {
  const command = askRule.specifier?.replace(/:\*$/, '');
  if (command === undefined || command.includes('*')) return false;
  const trialPolicy = derivePolicy(policy, { ask: [askRule] });
  const probes = [createCall(askRule.tool, command), ...createDeniedCompoundCalls(policy, askRule.tool), ...calls];
  return probes.some((call) => isDeniedByRule(policy, call) && !isDeniedByRule(trialPolicy, call));
}

/** Where `askRule` overrides the deny of a compound command, adds deny rules for the subcommands that it matches. */
function preserveCompoundDenies(policy: CompiledPolicy, askRule: Rule): Rule[] {
  const findOverrides = (deny: readonly Rule[]) =>
    searchCompoundDenyOverrides(derivePolicy(policy, { deny, ask: [askRule] }), (call) =>
      isDeniedByRule(policy, call),
    ).get(askRule) ?? [];
  const overrides = findOverrides(policy.rules.deny);
  if (overrides.length === 0) return [askRule];
  const denyRules = unique(overrides.flatMap(({ deny }) => listSubcommandPatterns(deny)))
    .map((pattern) => createRule(formatRule(askRule.tool, pattern), 'deny'))
    .filter((rule) => rule.text !== askRule.text && commandSpecifierMatcher.subsumes(policy, askRule, rule));
  const isPreserved = findOverrides([...policy.rules.deny, ...denyRules]).length === 0;
  return isPreserved ? [...denyRules, askRule] : [moveRuleToList('deny', askRule)];
}

const canGlobsOverlap = (a: string, b: string): boolean =>
  (a.includes('*') && b.includes('*')) || matchesWildcard(a, b) || matchesWildcard(b, a);

/** `!x` negates every earlier rule of its file. If one of those can match `x`, it is anchored as `!/x`, or omitted. */
function restrictNegation(policy: CompiledPolicy, negation: Rule, isInTargetFile: (rule: Rule) => boolean): Rule[] {
  const { tool, list } = negation;
  const { glob } = getPathPattern(negation);
  function canBeNegated(rule: Rule): boolean {
    const pattern = getPathPattern(rule);
    if (!isInTargetFile(rule) || !rule.specifier || pattern.anchor !== 'working' || pattern.isNegated) return false;
    const fileName = posix.basename(toLiteralPattern(pattern));
    return /[?[/]/.test(glob) || canGlobsOverlap(fileName.toLowerCase(), glob.toLowerCase());
  }
  if (!policy.indexes[list].getToolRules(tool).some(canBeNegated)) return [negation];
  if (/[*?[/]/.test(glob) || decideWorstCase(policy, createCall(tool, glob)).reason.rule?.list === list) return [];
  return [createRule(formatRule(tool, `!/${glob}`), list)];
}

/** Converts `rule` to zero or more rules that make no verdict more permissive when appended to the target file. */
export function toNonLooseningRules(
  policy: CompiledPolicy,
  rule: Rule,
  isInTargetFile: (rule: Rule) => boolean,
  calls: readonly Call[],
): Rule[] {
  if (isNegatedRule(rule)) return restrictNegation(policy, rule, isInTargetFile);
  if (rule.list !== 'ask' || getToolKind(rule.tool) !== 'shell') return [rule];
  if (overridesDenyAsExactRule(policy, rule, calls)) return [moveRuleToList('deny', rule)];
  return preserveCompoundDenies(policy, rule);
}
