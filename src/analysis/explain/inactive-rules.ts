import { posix } from 'node:path';
import { UNRESTRICTED_AGENT } from '../../engine/agent.ts';
import { type CompiledPolicy, derivePolicy } from '../../engine/compile.ts';
import { decide } from '../../engine/decide.ts';
import type { DiscardedRule } from '../../engine/policy.ts';
import { groupRulesByList, type Rule } from '../../engine/rule.ts';
import { type Call, getCallSubject } from '../../syntax/call.ts';
import type { Diagnostic } from '../../syntax/diagnostic.ts';
import { groupBy, unique } from '../../util/collections.ts';
import { getPathWithin } from '../../util/paths.ts';
import type { UnloadedSettingsFile } from '../../workspace/types.ts';
import { type ExplainContext, MAX_CITED_RULES } from './answers.ts';
export type InactiveCause =
  { code: 'discarded'; discarded: DiscardedRule; loadError?: Diagnostic } | { code: 'unread-file' | 'other-directory' };

export interface InactiveRule {
  rule: Rule;
  cause: InactiveCause;
}

/** Rules that are inactive for one `cause`, and a policy in which only they are active. */
interface InactiveRuleGroup {
  policy: CompiledPolicy;
  cause: InactiveCause;
  /** The rules of a subdirectory are relevant only to calls that name it. */
  directory?: string;
}

const deriveWithRules = (policy: CompiledPolicy, rules: readonly Rule[]): CompiledPolicy =>
  derivePolicy(policy, groupRulesByList(rules.filter(({ syntaxError }) => !syntaxError)));

function groupDiscardedRules({ workspace, policy }: ExplainContext): InactiveRuleGroup[] {
  const findLoadError = ({ rule }: DiscardedRule) =>
    workspace.settings.find(({ file }) => file === rule.span.file)?.loadErrors[0];
  const wellFormed = policy.discardedRules.filter(({ rule }) => !rule.syntaxError);
  return [...groupBy(wellFormed, (discarded) => findLoadError(discarded) ?? discarded.reasonCode).values()].map(
    (group) => ({
      policy: deriveWithRules(
        policy,
        group.map(({ rule }) => rule),
      ),
      cause: { code: 'discarded', discarded: group[0], loadError: findLoadError(group[0]) },
    }),
  );
}

function createUnloadedFileGroup(
  policy: CompiledPolicy,
  { kind, file, rules }: UnloadedSettingsFile,
): InactiveRuleGroup {
  if (kind !== 'above' && kind !== 'below')
    return { policy: deriveWithRules(policy, rules), cause: { code: 'unread-file' } };
  const cwd = posix.resolve(file.path, '../..');
  return {
    policy: deriveWithRules(derivePolicy(policy, { cwd, workingDirectories: [cwd] }), rules),
    cause: { code: 'other-directory' },
    directory: getPathWithin(policy.environment.cwd, cwd),
  };
}

/** Returns a function that finds the rules that would match a call if they were active. */
export function createInactiveRuleFinder(context: ExplainContext): (call: Call) => InactiveRule[] {
  const unloadedFiles = context.workspace.unloadedSettings.filter(({ rules }) => rules.length > 0);
  const groups = [
    ...groupDiscardedRules(context),
    ...unloadedFiles.map((unloaded) => createUnloadedFileGroup(context.policy, unloaded)),
  ];
  return (call) =>
    groups
      .filter(({ directory }) => !directory || getCallSubject(call)?.includes(directory))
      .flatMap(({ policy, cause }) =>
        unique(decide(policy, UNRESTRICTED_AGENT, 'default', call).matchedRules).map((rule) => ({ rule, cause })),
      )
      .slice(0, MAX_CITED_RULES);
}
