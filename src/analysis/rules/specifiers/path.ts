import { posix } from 'node:path';
import type { CompiledPolicy } from '../../../engine/compile.ts';
import { toLiteralPattern } from '../../../engine/matchers/path/pattern.ts';
import {
  getBaseDirectories,
  matchesPathRule,
  matchPathRules,
  type PathAccess,
} from '../../../engine/matchers/path/rules.ts';
import { getPathPattern, isNegatedRule, type Rule } from '../../../engine/rule.ts';
import { createCall } from '../../../syntax/call.ts';
import { defineQuery } from '../../../util/cache.ts';
import { unique } from '../../../util/collections.ts';
import { matchesWildcard } from '../../../util/wildcard.ts';
import { type SpecifierMatcher, WILDCARD_SENTINEL } from './specifier-matcher.ts';

const MAX_PATH_SEGMENTS = 32;
const SINGLE_CHARACTER_PATTERN = /\\(.)|\[([^\]]{1,64})\]|\?/gs;

/** Returns paths that `rule` matches, relative to its base directory, with `**` as zero and as two directories. */
function createRelativeSamplePaths(rule: Rule, filler: string): string[] {
  const { glob } = getPathPattern(rule);
  const literal = glob
    .trimEnd()
    .replace(
      SINGLE_CHARACTER_PATTERN,
      (_, escaped, characterSet) =>
        escaped ?? (filler === WILDCARD_SENTINEL || !characterSet ? filler : characterSet[0]),
    );
  // `dir/**` also matches `dir` itself: the stronger sample for containment, but a confusing one in a report.
  const isDirectory = literal.endsWith('/') || (filler !== WILDCARD_SENTINEL && rule.specifier?.endsWith('/**'));
  const fillWildcards = (directories: string) => {
    const path = literal.replaceAll('**/', directories).replace(/\*+/g, filler);
    return isDirectory ? `${path}/${filler}` : path;
  };
  const twoDirectories = `${filler}/${filler}/`;
  const matchesAtAnyDepth = !literal.slice(0, -1).includes('/');
  return unique([fillWildcards(''), (matchesAtAnyDepth ? twoDirectories : '') + fillWildcards(twoDirectories)]);
}

export const createSamplePaths = (policy: CompiledPolicy, rule: Rule, filler: string): string[] =>
  getBaseDirectories(policy, rule).flatMap((base) =>
    createRelativeSamplePaths(rule, filler).map((path) => posix.join(base, path)),
  );

const getSourcesWithNegations = defineQuery(
  (_: CompiledPolicy, rules: readonly Rule[]) => new Set(rules.filter(isNegatedRule).map(({ source }) => source)),
);

/** Whether a negated pattern of the same source can exclude paths from `rule`, or make its position significant. */
export const canBeAffectedByNegation = (policy: CompiledPolicy, rule: Rule): boolean =>
  getPathPattern(rule).anchor === 'working' &&
  getSourcesWithNegations(policy, policy.indexes[rule.list].getToolRules(rule.tool)).has(rule.source);

/** Whether containment between the rules is independent of the location of the project and the home directory. */
function hasCompatibleAnchor(wide: Rule, narrow: Rule): boolean {
  const [outer, inner] = [getPathPattern(wide), getPathPattern(narrow)];
  if (outer.anchor === 'root') return inner.anchor === 'root' || outer.glob.startsWith('/**');
  return inner.anchor !== 'root' && (outer.anchor === 'home') === (inner.anchor === 'home');
}

/** Samples cannot prove containment in a pattern with `?` or `[…]`, or of a pattern with two independent `**`. */
function isSubsumptionDecidable(policy: CompiledPolicy, wide: Rule, narrow: Rule): boolean {
  const [outer, inner] = [getPathPattern(wide), getPathPattern(narrow)];
  if (outer.isNegated || inner.isNegated || !hasCompatibleAnchor(wide, narrow)) return false;
  if (canBeAffectedByNegation(policy, wide) && /[*?[]/.test(inner.glob)) return false;
  return outer.glob === inner.glob || (!/[?[]/.test(outer.glob) && inner.glob.split('**/').length <= 2);
}

/** Tests `rule` alone, which avoids compiling the other patterns, unless a negated pattern can affect it. */
function matchesPath(policy: CompiledPolicy, rule: Rule, path: string): boolean {
  if (canBeAffectedByNegation(policy, rule))
    return matchPathRules(policy, rule.tool as PathAccess, path)[rule.list].includes(rule);
  return matchesPathRule(policy, rule, path);
}

const toLiteralPathPattern = (rule: Rule): string =>
  toLiteralPattern(getPathPattern(rule))
    .toLowerCase()
    .replace(/^\/?(?:\*\*\/)?|\/$/g, '');

const getLiteralPathPattern = defineQuery((_: CompiledPolicy, rule: Rule) => toLiteralPathPattern(rule));

export const pathSpecifierMatcher: SpecifierMatcher = {
  createSamples: (policy, rule, filler) =>
    createSamplePaths(policy, rule, filler).map((path) => createCall(rule.tool === 'Edit' ? 'Write' : 'Read', path)),
  getLiteralPattern: toLiteralPathPattern,
  getLookupKeys: (literalPattern) =>
    literalPattern.split('/', MAX_PATH_SEGMENTS).map((_, index, segments) => segments.slice(index).join('/')),
  subsumes: (policy, wide, narrow) =>
    matchesWildcard(
      `*/${getLiteralPathPattern(policy, wide).replaceAll('**/', '*')}/*`,
      `/${getLiteralPathPattern(policy, narrow)}/`,
    ) &&
    isSubsumptionDecidable(policy, wide, narrow) &&
    createSamplePaths(policy, narrow, WILDCARD_SENTINEL).every((path) => matchesPath(policy, wide, path)),
};
