import { parseRule, type RuleSyntax } from '../syntax/rule.ts';
import type { Span } from '../syntax/span.ts';
import { getToolKind } from '../syntax/tools.ts';
import { type PathPattern, parsePathPattern } from './matchers/path/pattern.ts';
import { type CommandPattern, parseShellSpecifier } from './matchers/shell/pattern.ts';

/** Settings sources, in descending precedence for single values. */
export const SOURCES = ['managed', 'local', 'project', 'user'] as const;
export type Source = (typeof SOURCES)[number];

/** The command line of `claude` ranks between the managed and local sources. */
export type SettingsSource = Source | 'flag';

export const RULE_LISTS = ['deny', 'ask', 'allow'] as const;
export type RuleList = (typeof RULE_LISTS)[number];

export interface Rule extends RuleSyntax {
  /** As written. */
  text: string;
  list: RuleList;
  source: SettingsSource | 'skill';
  /** In a settings file, the JSON string with its quotes. */
  span: Span;
  /** Present in a shell rule. */
  commandPattern?: CommandPattern;
  /** Present in a `Read` or `Edit` rule. */
  pathPattern?: PathPattern;
}

export type RuleSet = Record<RuleList, readonly Rule[]>;

export const NO_RULES: readonly Rule[] = [];
export const EMPTY_RULE_SET: RuleSet = { deny: NO_RULES, ask: NO_RULES, allow: NO_RULES };
const NO_SPAN: Span = { file: { path: '', label: '', text: '' }, offset: 0, length: 0 };

/** Parses a rule and its pattern. Without `span`, the rule is a candidate that is in no file yet. */
export function createRule(text: string, list: RuleList, source: Rule['source'] = 'project', span = NO_SPAN): Rule {
  const { tool, specifier, hasStarSpecifier, syntaxError } = parseRule(text);
  const commandPattern = getToolKind(tool) === 'shell' ? parseShellSpecifier(tool, specifier) : undefined;
  const pathPattern = tool === 'Read' || tool === 'Edit' ? parsePathPattern(specifier ?? '', list) : undefined;
  return { tool, specifier, hasStarSpecifier, syntaxError, text, list, source, span, commandPattern, pathPattern };
}

/** Returns the specifier of `rule` read as a command pattern, whatever its tool. */
export const getCommandPattern = (rule: Rule): CommandPattern =>
  rule.commandPattern ?? parseShellSpecifier(rule.tool, rule.specifier);

/** Returns the specifier of `rule` read as a path pattern, whatever its tool. */
export const getPathPattern = (rule: Rule): PathPattern =>
  rule.pathPattern ?? parsePathPattern(rule.specifier ?? '', rule.list);

/** Returns the host pattern of a `WebFetch(domain:…)` rule. */
export const getRuleDomain = ({ specifier }: Rule): string | undefined =>
  specifier?.startsWith('domain:') ? normalizeHost(specifier.slice('domain:'.length)) : undefined;

export const normalizeHost = (host: string): string => (host.endsWith('.') ? host.slice(0, -1) : host).toLowerCase();

/** Whether `rule` is a `!pattern`, which excludes paths from earlier rules. */
export const isNegatedRule = (rule: Rule): boolean => rule.pathPattern?.isNegated === true;

/** Builds a record with the result of `getValue` for each list. */
export const mapRuleLists = <Value>(getValue: (list: RuleList) => Value): Record<RuleList, Value> => ({
  deny: getValue('deny'),
  ask: getValue('ask'),
  allow: getValue('allow'),
});

export const groupRulesByList = (rules: readonly Rule[]): RuleSet =>
  mapRuleLists((list) => rules.filter((rule) => rule.list === list));

export const flattenRuleSet = ({ deny, ask, allow }: RuleSet): Rule[] => [...deny, ...ask, ...allow];
