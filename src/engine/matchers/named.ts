import type { ToolKind } from '../../syntax/tools.ts';
import type { CompiledPolicy } from '../compile.ts';
import { createApproval, createRestriction, type Match } from '../match.ts';
import type { EffectiveMode } from '../modes.ts';
import type { Skill } from '../policy.ts';
import { NO_RULES, type Rule, type RuleSet } from '../rule.ts';

// Calls that rules identify by a name alone: that of an agent, a skill or the tool itself.

const NO_APPROVAL_NEEDED = createApproval('no-approval-needed');
const SKILL_WITHOUT_GRANTS = createApproval('skill-without-grants');
const PLAN_MODE_MCP = createRestriction('alwaysPrompt', 'plan-mode-mcp');
const INTERACTIVE = createRestriction('alwaysPrompt', 'interactive-tool');

const approveUnlessClassified = ({ usesClassifier }: EffectiveMode) =>
  usesClassifier ? undefined : NO_APPROVAL_NEEDED;

const BUILT_IN_CHECKS: Partial<Record<ToolKind, Omit<Match, 'rules'>>> = {
  mcp: { runCheck: ({ mode }) => (mode === 'plan' ? PLAN_MODE_MCP : undefined) },
  interactive: { runCheck: () => INTERACTIVE },
  free: { getFallback: () => NO_APPROVAL_NEEDED },
  reviewed: { getFallback: approveUnlessClassified },
};

export const matchCallWithoutSubject = (kind: ToolKind, toolAllowRules: readonly Rule[]): Match => ({
  rules: { deny: NO_RULES, ask: NO_RULES, allow: toolAllowRules },
  ...BUILT_IN_CHECKS[kind],
});

/** `Agent(name)` and `Skill(name)` have no effect in the ask list. */
const collectNamedRules = (
  matchList: (list: 'deny' | 'allow') => readonly Rule[],
  toolAllowRules: readonly Rule[],
): RuleSet => ({
  deny: matchList('deny'),
  ask: NO_RULES,
  allow: [...matchList('allow'), ...toolAllowRules],
});

export const matchAgentCall = (policy: CompiledPolicy, name: string, toolAllowRules: readonly Rule[]): Match => ({
  rules: collectNamedRules((list) => policy.indexes[list].findCandidates('Agent', name), toolAllowRules),
  getFallback: approveUnlessClassified,
});

const stripSlash = (name: string): string => (name.startsWith('/') ? name.slice(1) : name);

function matchesSkillName({ specifier }: Rule, name: string): boolean {
  if (specifier === undefined) return false;
  const pattern = stripSlash(specifier);
  return /[: ]\*$/.test(pattern) ? name.startsWith(pattern.slice(0, -2)) : pattern === name;
}

/** Finds a skill or command by its name or an alias, with or without a leading slash. */
export function findSkill({ skills }: CompiledPolicy, rawName: string): Skill | undefined {
  const name = stripSlash(rawName.trim());
  return skills.find((skill) => skill.name === name) ?? skills.find(({ aliases }) => aliases.includes(name));
}

export function matchSkillCall(policy: CompiledPolicy, rawName: string, toolAllowRules: readonly Rule[]): Match {
  const skill = findSkill(policy, rawName);
  // An allow rule matches an alias only when the call uses that alias.
  const allow = [stripSlash(rawName.trim()), ...(skill ? [skill.name] : [])];
  const names = { allow, deny: [...allow, ...(skill?.aliases ?? [])] };
  const matchList = (list: keyof typeof names) =>
    policy.indexes[list]
      .getToolRules('Skill')
      .filter((rule) => names[list].some((name) => matchesSkillName(rule, name)));
  const hasGrants = skill !== undefined && (skill.rules.length > 0 || skill.hasHooks);
  return {
    rules: collectNamedRules(matchList, toolAllowRules),
    getFallback: () => (hasGrants ? undefined : SKILL_WITHOUT_GRANTS),
  };
}
