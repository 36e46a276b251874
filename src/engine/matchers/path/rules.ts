import { defineQuery } from '../../../util/cache.ts';
import { unique } from '../../../util/collections.ts';
import { getPathWithin } from '../../../util/paths.ts';
import type { CompiledPolicy } from '../../compile.ts';
import {
  getPathPattern,
  isNegatedRule,
  mapRuleLists,
  NO_RULES,
  type Rule,
  type RuleList,
  type RuleSet,
} from '../../rule.ts';
import { createGitignoreMatcher, createGlobMatcher } from './pattern.ts';

/** The only two tools whose rules take a path. */
export type PathAccess = 'Read' | 'Edit';

/** No system opens a longer path, and matching is quadratic in its depth. */
const MAX_PATH_LENGTH = 4096;

/** Returns the directories that the pattern of `rule` is relative to. */
export function getBaseDirectories({ environment, workingDirectories }: CompiledPolicy, rule: Rule): readonly string[] {
  switch (getPathPattern(rule).anchor) {
    case 'root':
      return ['/'];
    case 'home':
      return [environment.home];
    case 'source':
      return [rule.span.file.anchorDirectory ?? (rule.source === 'user' ? environment.configDir : environment.cwd)];
    case 'working':
      return rule.list === 'allow' ? [environment.cwd] : workingDirectories;
  }
}

function matchesBelowBase(
  policy: CompiledPolicy,
  rule: Rule,
  path: string,
  matches: (relativePath: string) => boolean,
): boolean {
  return getBaseDirectories(policy, rule).some((base) => {
    const relativePath = getPathWithin(base, path) ?? getPathWithin(policy.environment.realPath(base), path);
    return relativePath ? matches(relativePath) : false;
  });
}

/** Whether the pattern of `rule` matches the absolute `path`, ignoring negation and every other rule. */
export const matchesPathRule = (policy: CompiledPolicy, rule: Rule, path: string): boolean =>
  matchesBelowBase(
    policy,
    rule,
    path,
    policy.parseCache.globMatchers.getOrCompute(getPathPattern(rule).glob, createGlobMatcher),
  );

/** `!x` excludes a path from the earlier unanchored rules of the same source, like a line of a gitignore file. */
function isExcludedByNegation(policy: CompiledPolicy, rule: Rule, matching: readonly Rule[], path: string): boolean {
  const peers = matching.filter(
    (peer) =>
      peer.source === rule.source &&
      peer.span.file.anchorDirectory === rule.span.file.anchorDirectory &&
      getPathPattern(peer).anchor === 'working',
  );
  if (rule.list === 'allow' || !peers.includes(rule)) return false;
  const lines = peers.map(getPathPattern).map(({ glob, isNegated }) => (isNegated ? `!${glob}` : glob));
  return !matchesBelowBase(policy, rule, path, createGitignoreMatcher(lines));
}

function matchLiteralPath(policy: CompiledPolicy, list: RuleList, access: PathAccess, path: string): readonly Rule[] {
  const matching = policy.indexes[list]
    .findCandidates(access, path)
    .filter((rule) => matchesPathRule(policy, rule, path));
  if (!matching.some(isNegatedRule)) return matching;
  return matching.filter((rule) => !isNegatedRule(rule) && !isExcludedByNegation(policy, rule, matching, path));
}

function matchPath(policy: CompiledPolicy, access: PathAccess, path: string): RuleSet {
  return mapRuleLists((list) => {
    if (policy.indexes[list].getToolRules(access).length === 0 || path.length > MAX_PATH_LENGTH) return NO_RULES;
    const realPath = policy.environment.realPath(path);
    const linkRules = matchLiteralPath(policy, list, access, path);
    if (realPath === path) return linkRules;
    const targetRules = matchLiteralPath(policy, list, access, realPath);
    const isPartialAllow = list === 'allow' && (linkRules.length === 0 || targetRules.length === 0);
    return isPartialAllow ? NO_RULES : unique([...linkRules, ...targetRules]);
  });
}

const PATH_QUERIES = {
  Read: defineQuery((policy: CompiledPolicy, path: string) => matchPath(policy, 'Read', path)),
  Edit: defineQuery((policy: CompiledPolicy, path: string) => matchPath(policy, 'Edit', path)),
};

/** Returns the `access` rules that match `path`. Deny and ask follow a symlink; allow must match the link and its target. */
export const matchPathRules = (policy: CompiledPolicy, access: PathAccess, path: string): RuleSet =>
  PATH_QUERIES[access](policy, path);
