import data from '../../../rules/sandbox.json' with { type: 'json' };
import { type CompiledPolicy, derivePolicy } from '../../engine/compile.ts';
import { matchesPathRule } from '../../engine/matchers/path/rules.ts';
import { createRule, getPathPattern, isNegatedRule, type Rule } from '../../engine/rule.ts';
import type { SandboxSettings } from '../../engine/sandbox-settings.ts';
import { mergeSandbox } from '../../resolve/sandbox.ts';
import { getProperty } from '../../syntax/document.ts';
import { formatRule } from '../../syntax/rule.ts';
import type { Workspace } from '../../workspace/types.ts';
import { getRecommendedRules } from '../hazards/catalog.ts';
import type { Hazard } from '../hazards/types.ts';
import { toNonLooseningRules } from '../suggest/non-loosening-rules.ts';
import { getScopedPolicy, type SuggestedRule, type SuggestionScope, suggestRules } from '../suggest/suggest-rules.ts';
import type { TargetFile } from '../suggest/target-file.ts';
import { getSamplePath, isAccessBlocked, toSandboxPath } from './file-access.ts';
import { listFileAccesses } from './outcome.ts';

/** A sandbox in which only rules deny reading. What it blocks, the Read tool cannot open either. */
const RULES_ONLY_SANDBOX: SandboxSettings = {
  autoAllow: false,
  allowUnsandboxed: false,
  excludedCommands: [],
  isLocked: false,
  isolatesFilesystem: true,
  protectsCredentialStores: false,
  denyRead: [],
  allowRead: [],
  denyWrite: [],
  allowWrite: [],
  allowedDomains: [],
  escapeKeys: [],
};

export const selectSandboxHazards = (hazards: readonly Hazard[]): Hazard[] =>
  hazards.filter(({ id }) => data.suggestedHazards.includes(id));

/** Inside the sandbox, a pattern applies in subdirectories only if it says so. */
function toAnyDepthRule(rule: Rule, scope: SuggestionScope): Rule {
  const { anchor, glob, isNegated } = getPathPattern(rule);
  const needsPrefix = anchor === 'working' && !isNegated && !glob.includes('/');
  return createRule(needsPrefix ? formatRule('Read', `**/${rule.specifier}`) : rule.text, 'deny', scope);
}

/** Returns the recommended Read rules of `hazard` that block a further read in `trial`, each with its negations. */
function findMissingReadRules(trial: CompiledPolicy, hazard: Hazard, scope: SuggestionScope): Rule[] {
  const paths = [...hazard.calls, ...hazard.variantCalls]
    .flatMap((call) => listFileAccesses(trial, call))
    .map(({ path }) => path);
  const isMissing = (rule: Rule) =>
    !trial.rules.deny.some(({ text }) => text === rule.text) &&
    [...paths, getSamplePath(toSandboxPath(trial, rule))].some(
      (path) => matchesPathRule(trial, rule, path) && !isAccessBlocked(trial, { operation: 'read', path }),
    );
  let isNeeded = false;
  return getRecommendedRules(trial, hazard)
    .filter(({ tool, list, specifier }) => tool === 'Read' && list === 'deny' && specifier !== undefined)
    .map((rule) => toAnyDepthRule(rule, scope))
    .filter((rule) => {
      if (!isNegatedRule(rule)) isNeeded = isMissing(rule);
      return isNeeded;
    });
}

/** Returns the rules that hide secrets from sandboxed commands, and then those of `suggestRules` that are still missing. */
export function suggestSandboxRules(
  policy: CompiledPolicy,
  hazards: readonly Hazard[],
  scope: SuggestionScope,
  target: TargetFile,
): SuggestedRule[] {
  const trial = derivePolicy(getScopedPolicy(policy, scope), {
    settings: { ...policy.settings, sandbox: RULES_ONLY_SANDBOX },
  });
  const targetRules = policy.rules.deny.filter(({ span }) => span.file.path === target.path);
  const toSafeRules = (rule: Rule) => {
    // Repeating a negation changes nothing for the rules before its last occurrence.
    const affected = new Set(targetRules.slice(targetRules.findLastIndex(({ text }) => text === rule.text) + 1));
    return toNonLooseningRules(policy, rule, (each) => affected.has(each), []).map(({ text }) =>
      createRule(text, 'deny', scope),
    );
  };
  const added = selectSandboxHazards(hazards).flatMap((hazard) =>
    findMissingReadRules(trial, hazard, scope)
      .flatMap(toSafeRules)
      .map((rule) => ({ rule, hazard })),
  );
  const extended = derivePolicy(policy, { deny: [...policy.rules.deny, ...added.map(({ rule }) => rule)] });
  return [
    ...added.map(({ rule, hazard }) => ({ rule: rule.text, list: 'deny' as const, hazard })),
    ...suggestRules(extended, hazards, scope),
  ];
}

/** Returns the `sandbox` keys that the target file lacks, or sets to another value. */
export function suggestSandboxSwitches(
  { settings, environment }: Workspace,
  target: TargetFile,
): Record<string, boolean> {
  const switches = mergeSandbox(settings, environment)?.switches;
  // Enabling the sandbox would activate this key, which approves every command.
  const isAutoAllowDormant = switches?.autoAllowBashIfSandboxed?.value === true && switches.enabled?.value !== true;
  const expected = { ...data.suggestedSwitches, ...(isAutoAllowDormant && { autoAllowBashIfSandboxed: false }) };
  const tree = settings.find(({ file }) => file.path === target.path)?.tree;
  return Object.fromEntries(
    Object.entries(expected).filter(([key, value]) => getProperty(tree, 'sandbox', key)?.value !== value),
  );
}
