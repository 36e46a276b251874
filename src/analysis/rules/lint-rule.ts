import type { CompiledPolicy } from '../../engine/compile.ts';
import { createRule, type Rule } from '../../engine/rule.ts';
import { formatRule, type RuleSyntaxError } from '../../syntax/rule.ts';
import { defineQuery } from '../../util/cache.ts';
import { getOwnValue, unique } from '../../util/collections.ts';
import { COMMAND_LINTS } from './lints/command.ts';
import { DOMAIN_LINTS } from './lints/domain.ts';
import { PATH_LINTS } from './lints/path.ts';
import type { RuleLint, RuleLintSet } from './lints/rule-lint.ts';
import { AGENT_LINTS, SPECIFIER_LINTS } from './lints/specifier.ts';
import { TOOL_NAME_LINTS } from './lints/tool-name.ts';

const LINTS_BY_TOOL = {
  Bash: COMMAND_LINTS,
  Read: PATH_LINTS,
  Edit: PATH_LINTS,
  WebFetch: DOMAIN_LINTS,
  Agent: AGENT_LINTS,
};

export type RuleLintCode = (
  | typeof TOOL_NAME_LINTS
  | typeof SPECIFIER_LINTS
  | (typeof LINTS_BY_TOOL)[keyof typeof LINTS_BY_TOOL]
)['lints'][number]['code'];

/** How a rule differs from its evident intent. */
export interface RuleDiagnostic extends Pick<RuleLint, 'isPartial' | 'isSpeculative'> {
  code: RuleLintCode | RuleSyntaxError;
  /** The rules that express the intent. Empty if it cannot be inferred. */
  intendedRules: Rule[];
}

const MAX_LINT_DEPTH = 4;

/** Returns the first lint of a set that applies to `text`, and its suggested texts. */
function runLints(
  { simpleTextPattern, lints }: RuleLintSet<RuleLintCode>,
  text: string,
  rule: Rule,
  policy: CompiledPolicy,
) {
  const isSimple = simpleTextPattern?.test(text) && !rule.syntaxError;
  for (const lint of lints) {
    if ((isSimple && !lint.runsOnSimpleText) || lint.pattern?.test(text) === false) continue;
    if (lint.appliesTo?.(text, rule, policy) !== false)
      return { lint, texts: lint.suggestFix?.(text, rule, policy) ?? [] };
  }
  return undefined;
}

/** Returns the first lint that applies to `rule`, and the texts of its replacement rules. */
function findFirstLint(policy: CompiledPolicy, rule: Rule): ReturnType<typeof runLints> {
  const { text, tool, specifier } = rule;
  const nameResult = runLints(TOOL_NAME_LINTS, text, rule, policy);
  if (nameResult || specifier === undefined) return nameResult;
  const specifierResult = runLints(SPECIFIER_LINTS, specifier, rule, policy);
  const toolLints = getOwnValue<RuleLintSet<RuleLintCode>>(LINTS_BY_TOOL, tool);
  if (specifierResult || !toolLints) return specifierResult;
  const result = runLints(toolLints, specifier, rule, policy);
  return result && { lint: result.lint, texts: result.texts.map((each) => formatRule(tool, each)) };
}

/**
 * Lints each suggested rule again, up to `MAX_LINT_DEPTH` times, because one fix can expose another error:
 * `Write($HOME/x)`, then `Edit($HOME/x)`, then `Edit(~/x)`.
 */
function lintRuleRecursively(policy: CompiledPolicy, rule: Rule, depth: number): RuleDiagnostic | undefined {
  const result = findFirstLint(policy, rule);
  if (!result) return rule.syntaxError && { code: rule.syntaxError, intendedRules: [] };
  const { code, isPartial } = result.lint;
  let { isSpeculative } = result.lint;
  const intendedRules = unique(depth < MAX_LINT_DEPTH ? result.texts : []).flatMap((text) => {
    const candidate = createRule(text, rule.list, rule.source, rule.span);
    const next = lintRuleRecursively(policy, candidate, depth + 1);
    if (!next || (next.isPartial && next.isSpeculative)) return [candidate];
    isSpeculative ??= next.intendedRules.length === 0 ? true : next.isSpeculative;
    return next.isPartial ? [candidate, ...next.intendedRules] : next.intendedRules;
  });
  return { code, isPartial, isSpeculative, intendedRules };
}

/** Returns why `rule` never matches, or misses its evident intent. */
export const lintRule = defineQuery((policy: CompiledPolicy, rule: Rule) => lintRuleRecursively(policy, rule, 0));

/** Whether `rule` matches no realistic call. */
export function isDeadRule(policy: CompiledPolicy, rule: Rule): boolean {
  const diagnostic = lintRule(policy, rule);
  return diagnostic !== undefined && !diagnostic.isPartial;
}
