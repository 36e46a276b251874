import { UNRESTRICTED_AGENT } from '../../engine/agent.ts';
import { type CompiledPolicy, derivePolicy } from '../../engine/compile.ts';
import { decide } from '../../engine/decide.ts';
import type { Rule } from '../../engine/rule.ts';
import { type Call, createCall } from '../../syntax/call.ts';
import { defineQuery } from '../../util/cache.ts';
import { unique } from '../../util/collections.ts';
import { isDeadRule } from '../rules/lint-rule.ts';
import { type CommandEffect, getCommandEffects } from './effects.ts';
import { type CommandPrefix, getCommandPrefixes } from './prefixes.ts';
import { findProgram, findProgramNamesByPrefix } from './program-catalog.ts';

/** An effect of a command that an allow rule matches. Another rule or a built-in check may still restrict it. */
export interface PermittedEffect extends CommandEffect {
  prefix: CommandPrefix;
  /** It depends on a `*` that matches more than it appears to: inner arguments, or the rest of a word. */
  isImplicit: boolean;
}

/** Returns the longer words that a pattern also matches: `lsof` for `ls*`, `difftool` for `git diff*`. */
function findWordCompletions({ words, completeLastWord }: CommandPrefix): string[] {
  const [name = '', subcommand] = words;
  if (!completeLastWord || words.length > 2) return [];
  if (subcommand === undefined) return findProgramNamesByPrefix(name);
  const subcommands = [...(findProgram(name)?.subcommands.keys() ?? [])];
  return subcommands.filter((word) => word !== subcommand && word.startsWith(subcommand));
}

const OTHER_PROGRAM: readonly CommandEffect[] = [{ effect: 'otherProgram', suffix: '' }];

const attachPrefix = (
  effects: readonly CommandEffect[],
  prefix: CommandPrefix,
  isImplicit: boolean,
): PermittedEffect[] => effects.map(({ effect, suffix }) => ({ effect, suffix, prefix, isImplicit }));

export function getPrefixEffects(prefix: CommandPrefix): PermittedEffect[] {
  const { words, acceptsArguments, precedesInnerWildcard } = prefix;
  const completionEffects = findWordCompletions(prefix).flatMap((word) => {
    const completed = prefix.completeLastWord?.(word) ?? prefix;
    const effects = getCommandEffects(completed.words, true).filter(({ effect }) => effect !== 'unknown');
    return attachPrefix(effects.length === 0 && words.length === 1 ? OTHER_PROGRAM : effects, completed, true);
  });
  return attachPrefix(getCommandEffects(words, acceptsArguments), prefix, precedesInnerWildcard).concat(
    completionEffects,
  );
}

/** Classifies each live Bash allow rule with a specifier, once for all checks. Rules without an effect are omitted. */
export const getPermittedEffectsByRule = defineQuery((policy: CompiledPolicy) => {
  const entries: { rule: Rule; effects: PermittedEffect[] }[] = [];
  for (const rule of policy.indexes.allow.getToolRules('Bash')) {
    if (rule.specifier === undefined || isDeadRule(policy, rule)) continue;
    const effects = getCommandPrefixes(rule).flatMap(getPrefixEffects);
    if (effects.length > 0) entries.push({ rule, effects });
  }
  return entries;
});

/** A tool-level `Bash` allow rule overrides built-in checks that a pattern does not, so patterns are verified without it. */
const getPolicyWithoutBashAllow = defineQuery((policy: CompiledPolicy) => {
  const toolLevelRules = policy.indexes.allow.getToolLevelRules('Bash');
  if (toolLevelRules.length === 0) return policy;
  return derivePolicy(policy, { allow: policy.rules.allow.filter((rule) => !toolLevelRules.includes(rule)) });
});

/** Decisions are cached by call identity, so one call for each `command` is decided once for all rules and checks. */
const getBashCall = defineQuery((_: CompiledPolicy, command: string) => createCall('Bash', command));

/** Whether `call` is allowed in default mode, and `rule` matches it. */
export function isAllowedByRule(policy: CompiledPolicy, rule: Rule, call: Call): boolean {
  const { verdict, matchedRules } = decide(policy, UNRESTRICTED_AGENT, 'default', call);
  return verdict === 'allow' && matchedRules.includes(rule);
}

/** Returns the first of `effects` that satisfies `predicate` and that `rule` allows, with a call that has it. */
export function findFirstAllowedEffect(
  policy: CompiledPolicy,
  rule: Rule,
  effects: readonly PermittedEffect[],
  predicate: (effect: PermittedEffect) => boolean,
): { effect: PermittedEffect['effect']; call: Call } | undefined {
  for (const candidate of effects) {
    if (!predicate(candidate)) continue;
    const { effect, prefix, suffix } = candidate;
    const command = prefix.completeCommand(suffix, effect === 'code');
    if (command === undefined) continue;
    const call = getBashCall(policy, command);
    if (isAllowedByRule(getPolicyWithoutBashAllow(policy), rule, call)) return { effect, call };
  }
  return undefined;
}

const MAX_CALLS_PER_PREFIX = 3;

/** Returns calls that a Bash `rule` matches and that have a known effect, the most representative first. */
export const createRepresentativeCalls = (rule: Rule): Call[] =>
  getCommandPrefixes(rule).flatMap((prefix) =>
    getCommandEffects(prefix.words, prefix.acceptsArguments)
      .filter(({ effect }) => effect !== 'unknown')
      .slice(0, MAX_CALLS_PER_PREFIX)
      .flatMap(({ suffix }) => prefix.completeCommand(suffix) ?? [])
      .map((command) => createCall('Bash', command)),
  );

/** Returns the programs and subcommands in allow rules that the catalog lacks, and that no check has evaluated. */
export const findUnknownPrograms = (policy: CompiledPolicy): string[] =>
  unique(
    getPermittedEffectsByRule(policy)
      .filter(({ effects }) => effects.every(({ effect }) => effect === 'unknown'))
      .map(({ effects }) => effects[0]?.suffix as string),
  );
