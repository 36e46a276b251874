import { type CompiledPolicy, derivePolicy } from '../../engine/compile.ts';
import { analyzeCommandLine } from '../../engine/matchers/shell/command-line.ts';
import { matchesCommand, parseCommandPattern } from '../../engine/matchers/shell/pattern.ts';
import { createRule, NO_RULES } from '../../engine/rule.ts';
import { isSubjectToSandbox } from '../../engine/sandbox.ts';
import { formatRule } from '../../syntax/rule.ts';
import { defineQuery } from '../../util/cache.ts';
import { findWorstEffect } from '../commands/worst-effect.ts';

/** What is wrong with an entry of `excludedCommands`. */
export type ExclusionFault = 'no-arguments' | 'no-match' | 'any-command';

/** Rules decide whether an excluded command runs, not where it runs. */
const getPolicyWithoutRules = defineQuery((policy: CompiledPolicy) =>
  derivePolicy(policy, { deny: NO_RULES, ask: NO_RULES, settings: { ...policy.settings, sandbox: undefined } }),
);

/** Returns the programs that have an entry for their calls with arguments. */
const getProgramsWithPatterns = defineQuery(
  ({ settings }: CompiledPolicy) =>
    new Set(settings.sandbox?.excludedCommands.flatMap((entry) => /^([^\s:*]+)[\s:]?\*$/.exec(entry)?.[1] ?? [])),
);

export function findExclusionFault(policy: CompiledPolicy, entry: string): ExclusionFault | undefined {
  const { sandbox } = policy.settings;
  if (!sandbox) return undefined;
  // A script's path is commonly run without arguments.
  if (/^[\w.+-]+$/.test(entry)) return getProgramsWithPatterns(policy).has(entry) ? undefined : 'no-arguments';
  const pattern = parseCommandPattern(entry);
  const sample = pattern.kind === 'prefix' ? `${pattern.bareCommand} x` : pattern.pieces.join('x');
  const trial = derivePolicy(policy, {
    settings: { ...policy.settings, sandbox: { ...sandbox, excludedCommands: [entry] } },
  });
  if (
    /^Bash\(/.test(entry) ||
    (matchesCommand(pattern, sample) && isSubjectToSandbox(trial, analyzeCommandLine(policy, sample)))
  )
    return 'no-match';
  const effect = findWorstEffect(getPolicyWithoutRules(policy), createRule(formatRule('Bash', entry), 'allow'));
  return entry === '*' || effect?.code === 'anyCode' ? 'any-command' : undefined;
}
