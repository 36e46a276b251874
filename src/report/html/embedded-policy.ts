import { listLiveHooks } from '../../analysis/agents/hooks.ts';
import type { Agent } from '../../engine/agent.ts';
import type { HookApproval } from '../../engine/hooks.ts';
import { createGlobMatcher } from '../../engine/matchers/path/pattern.ts';
import type { Mode } from '../../engine/modes.ts';
import type { PolicyData, Skill } from '../../engine/policy.ts';
import { flattenRuleSet, mapRuleLists, type Rule, type RuleList } from '../../engine/rule.ts';
import { getLocation, type Span } from '../../syntax/span.ts';
import type { Report } from '../json/report-types.ts';
import { createHomeRegExp, mapStrings, type ReportContext } from '../redaction.ts';
import { formatLocation } from '../text.ts';
import { type AgentLinks, getAgentId } from './agent-links.ts';
import { createDirectoryAliases, USER_ALIAS } from './directory-aliases.ts';

export interface EmbeddedRule extends Pick<Rule, 'text' | 'source'> {
  locationText: string;
  anchorDirectory?: string;
  /** Present if masking or renaming changes what the rule matches: a rule that matches at least what the real one does. */
  approximation?: string;
}

/** The input of the page's engine: `PolicyData` without spans, file text, credentials and real directory names. */
export interface EmbeddedPolicy {
  data: Omit<PolicyData, 'rules' | 'discardedRules' | 'ignoredSettings' | 'agents' | 'skills' | 'hookApprovals'> & {
    rules: Record<RuleList, EmbeddedRule[]>;
    /** `links` is present if the report covers the agent. The others can be delegates. */
    agents: (Omit<Agent, 'definition' | 'description'> & { definitionName?: string; links?: AgentLinks })[];
    skills: (Omit<Skill, 'rules'> & { rules: EmbeddedRule[] })[];
    hookApprovals: (Omit<HookApproval, 'span' | 'condition'> & { condition?: EmbeddedRule })[];
  };
  modes: readonly Mode[];
  /** The hooks that can block or approve a call. */
  hooks: { matcher: string; agent?: string; locationText: string }[];
  /** The absolute paths whose last segment is an alias. */
  renamedDirectories: string[];
}

/** Replaces with `*` each mask in `maskedText`, and each path segment that matches one of `hiddenNames` but not its alias. */
function approximateRule(rule: Rule, maskedText: string, hiddenNames: readonly string[]): string | undefined {
  const isAboveProject = rule.pathPattern?.anchor === 'root' || rule.pathPattern?.anchor === 'home';
  const replaceSegment = (segment: string) =>
    !/^\*+$/.test(segment) && hiddenNames.some(createGlobMatcher(segment)) ? '*' : segment;
  // In a path below the project, text that looks like the home directory is not it, so its alias is a mask too.
  const maskPattern = rule.pathPattern && !isAboveProject ? new RegExp(`•+|${USER_ALIAS}`, 'g') : /•+/g;
  const unmasked = maskedText === rule.text ? maskedText : maskedText.replace(maskPattern, '*');
  const text = isAboveProject ? unmasked.replace(/(?<=\/)[^/]+(?=\/|\)$)/g, replaceSegment) : unmasked;
  // A `*` before a final `:*` is literal.
  return text === maskedText ? undefined : text.replace(/:\*\)$/, '*)');
}

export function buildEmbeddedPolicy(
  { policy, workspace, redactor }: ReportContext,
  report: Report,
  agentLinks: ReadonlyMap<string, AgentLinks>,
): EmbeddedPolicy {
  const { platform, cwd, root, home, configDir, trusted } = policy.environment;
  // No verdict depends on `managedDir`.
  const environment = { platform, cwd, root, home, configDir, trusted, managedDir: '' };
  const { settings, workingDirectories, isManagedOnly, mcpServers, startMode } = policy;
  const homePattern = home === '/' ? undefined : createHomeRegExp(environment);
  // The report's `~` would not do here: in a command pattern it matches only a literal `~`.
  const maskText = (text: string) => {
    const masked = redactor.maskSecrets(text);
    return homePattern ? masked.replace(homePattern, (match) => match.replace(/[^\\/]+$/, USER_ALIAS)) : masked;
  };
  const allRules = [...flattenRuleSet(policy.rules), ...policy.skills.flatMap(({ rules }) => rules)];
  const patterns = [...allRules.map(({ text }) => text), ...(settings.sandbox?.excludedCommands ?? [])];
  const { renamePath, renamedDirectories, hiddenNames } = createDirectoryAliases(
    environment,
    [report.project, ...patterns.map(maskText)].join('\n'),
  );
  const formatSpan = (span: Span) => redactor.redact(formatLocation(getLocation(span)));
  const embedRule = (rule: Rule): EmbeddedRule => ({
    text: rule.text,
    source: rule.source,
    locationText: formatSpan(rule.span),
    anchorDirectory: rule.span.file.anchorDirectory && renamePath(rule.span.file.anchorDirectory),
    approximation: approximateRule(rule, maskText(rule.text), hiddenNames),
  });

  const embedded: EmbeddedPolicy = {
    data: {
      ...mapStrings({ environment, settings, workingDirectories }, renamePath),
      isManagedOnly,
      mcpServers,
      startMode: { interactive: startMode.interactive, headless: startMode.headless },
      rules: mapRuleLists((list) => policy.rules[list].map(embedRule)),
      agents: policy.agents.map(({ definition, description: _, ...agent }) => ({
        ...agent,
        definitionName: definition?.name,
        links: agentLinks.get(getAgentId(redactor.redact(agent))),
      })),
      skills: policy.skills.map((skill) => ({ ...skill, rules: skill.rules.map(embedRule) })),
      hookApprovals: policy.hookApprovals.map(({ event, matcher, agent, condition }) => ({
        event,
        matcher,
        agent,
        condition: condition && embedRule(condition),
      })),
    },
    modes: report.modes,
    hooks: listLiveHooks(workspace).map(({ matcher, agent, span }) => ({
      matcher,
      agent,
      locationText: formatSpan(span),
    })),
    renamedDirectories,
  };
  return mapStrings(embedded, maskText);
}
