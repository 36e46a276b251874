import type { Agent } from '../engine/agent.ts';
import { type CompiledPolicy, compilePolicy } from '../engine/compile.ts';
import { createRule, mapRuleLists, type Rule, type RuleList } from '../engine/rule.ts';
import type { AgentLinks } from '../report/html/agent-links.ts';
import type { EmbeddedPolicy, EmbeddedRule } from '../report/html/embedded-policy.ts';
import type { Span } from '../syntax/span.ts';

export interface PagePolicy extends Pick<EmbeddedPolicy, 'modes' | 'hooks' | 'renamedDirectories'> {
  policy: CompiledPolicy;
  /** The agents that the report covers. */
  agents: Map<Agent, AgentLinks>;
  /** The rules whose text lacks something that their file has, each with a rule that matches at least as much. */
  approximations: Map<Rule, Rule>;
}

/** The page has no file text, so a span's `label` is its whole location, with the line number. */
const createSpan = (label = '', anchorDirectory?: string): Span => ({
  file: { path: label, label, text: '', anchorDirectory },
  offset: 0,
  length: 0,
});

export const getLocationText = ({ span }: Rule): string => span.file.label;

/** Compiles the policy that the page embeds. No path is a symlink in it. */
export function loadPagePolicy(embedded: EmbeddedPolicy): PagePolicy {
  const approximations = new Map<Rule, Rule>();
  function loadRule({ text, source, locationText, anchorDirectory, approximation }: EmbeddedRule, list: RuleList) {
    const rule = createRule(text, list, source, createSpan(locationText, anchorDirectory));
    if (approximation) approximations.set(rule, createRule(approximation, 'deny', source, rule.span));
    return rule;
  }
  const { data, modes, hooks, renamedDirectories } = embedded;
  const policy = compilePolicy({
    ...data,
    rules: mapRuleLists((list) => data.rules[list].map((rule) => loadRule(rule, list))),
    discardedRules: [],
    ignoredSettings: [],
    agents: data.agents.map(({ definitionName: name, ...agent }) => ({
      ...agent,
      description: '',
      definition: name === undefined ? undefined : { name, span: createSpan() },
    })),
    skills: data.skills.map((skill) => ({ ...skill, rules: skill.rules.map((rule) => loadRule(rule, 'allow')) })),
    hookApprovals: data.hookApprovals.map((hook) => ({
      ...hook,
      condition: hook.condition && loadRule(hook.condition, 'deny'),
      span: createSpan(),
    })),
  });
  const agents = new Map(
    policy.agents.flatMap((agent, index) => {
      const links = data.agents[index]?.links;
      return links ? [[agent, links] as const] : [];
    }),
  );
  return { policy, agents, approximations, modes, hooks, renamedDirectories };
}
