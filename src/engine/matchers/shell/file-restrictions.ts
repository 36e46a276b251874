import type { CompiledPolicy } from '../../compile.ts';
import type { SafetyCode } from '../../decision.ts';
import { toAbsolutePath } from '../../environment.ts';
import { createRestriction, createRuleResult, type MatchResult } from '../../match.ts';
import { NO_RULES, type Rule } from '../../rule.ts';
import { isInternalFile, isInWorkingDirectory, isLinkToOutside, isProtectedPath } from '../path/classification.ts';
import { matchPathRules } from '../path/rules.ts';
import type { FileUse } from './file-arguments.ts';
import type { WorkingDirectoryState } from './working-directory.ts';

const PARENT_AFTER_NAME = /(?:^|\/)(?!\.\.?\/)[^/]+\/(?:\.\/)*\.\.(?:\/|$)/;
const WILDCARD = /[*?[\]]/;

/** Of `src/*.ts`, Claude Code checks only `src`. */
const getDirectoryBeforeWildcard = (path: string): string =>
  path.slice(0, path.lastIndexOf('/', path.search(WILDCARD)) + 1);

function matchDenyRules(
  policy: CompiledPolicy,
  { reads, writes, isCopySource }: FileUse,
  path: string,
): readonly Rule[] {
  const readRules = reads ? matchPathRules(policy, 'Read', path).deny : NO_RULES;
  return writes && !isCopySource ? [...readRules, ...matchPathRules(policy, 'Edit', path).deny] : readRules;
}

/** Returns why Claude Code cannot tell which file is meant. */
function findPathAmbiguity({ path: { value, isUnresolved }, writes }: FileUse): SafetyCode | undefined {
  if (isUnresolved) return writes ? 'unresolved-write-target' : undefined;
  if (value.includes('$') || (writes && WILDCARD.test(value)) || /^~[^/]/.test(value)) return 'expandable-path';
  return PARENT_AFTER_NAME.test(value) ? 'parent-after-symlink' : undefined;
}

function isHiddenByCd(
  policy: CompiledPolicy,
  { untrackedTarget, areReadsKnown }: WorkingDirectoryState,
  use: FileUse,
): boolean {
  if (untrackedTarget === undefined) return false;
  if (use.writes) return true;
  if (/^[/~]/.test(use.path.value)) return false;
  if (use.isRedirect || use.path.value.startsWith('..')) return true;
  return !areReadsKnown && policy.indexes.deny.hasSpecifierRules('Read');
}

function findWriteRestriction(
  policy: CompiledPolicy,
  use: FileUse,
  path: string,
  matchedRules: Rule[],
): MatchResult | undefined {
  const { value } = use.path;
  if (isInternalFile(policy, 'Edit', path)) return undefined;
  if (isProtectedPath(policy, path)) return createRestriction('needsSandboxOrBypass', 'protected-path', value);
  if (use.isRedirect && value.startsWith('~')) return createRestriction('needsToolAllow', 'expandable-path', value);
  const { allow } = matchPathRules(policy, 'Edit', path);
  matchedRules.push(...allow);
  if (allow.length > 0) return undefined;
  if (isInWorkingDirectory(policy, path))
    return use.isRedirect ? createRestriction('needsEditMode', 'output-redirect', value) : undefined;
  if (use.reads || !isLinkToOutside(policy, path)) return createRestriction('needsToolAllow', 'outside-write', value);
  const needsPerson = isLinkToOutside(policy, path.slice(0, path.lastIndexOf('/')) || '/');
  return { ...createRestriction('needsSandboxOrBypass', 'symlink-leaves-project', value), needsPerson };
}

/** Unlike a write or the Read tool, a command's read is evaluated by its symlink target alone. */
function findReadRestriction(
  policy: CompiledPolicy,
  use: FileUse,
  path: string,
  matchedRules: Rule[],
): MatchResult | undefined {
  const realPath = policy.environment.realPath(path);
  if (isInWorkingDirectory(policy, realPath) || isInternalFile(policy, 'Read', realPath)) return undefined;
  const { allow } = matchPathRules(policy, 'Read', realPath);
  matchedRules.push(...allow);
  return allow.length > 0 ? undefined : createRestriction('needsToolAllow', 'outside-read', use.path.value);
}

/** Returns the restriction on a command's `use` of a file, and appends the path rules that match to `matchedRules`. */
export function findFileRestriction(
  policy: CompiledPolicy,
  directory: WorkingDirectoryState,
  use: FileUse,
  matchedRules: Rule[],
): MatchResult | undefined {
  const { environment } = policy;
  const { value } = use.path;
  const hasWildcard = !use.isRedirect && WILDCARD.test(value);
  const isWildcardWrite = hasWildcard && use.writes;
  const checkedUse = isWildcardWrite ? { ...use, writes: false } : use;
  const rawPath = hasWildcard ? getDirectoryBeforeWildcard(value) : value;
  const resolveFrom = (cwd: string) =>
    toAbsolutePath(cwd === environment.cwd ? environment : { ...environment, cwd }, rawPath);
  const path = resolveFrom(directory.path);

  let denyRules = matchDenyRules(policy, checkedUse, path);
  if (denyRules.length === 0 && directory.untrackedTarget) {
    denyRules = matchDenyRules(policy, checkedUse, resolveFrom(directory.untrackedTarget));
  }
  matchedRules.push(...denyRules);
  if (denyRules[0]) return createRuleResult(denyRules[0], 'rule', value);
  const ambiguity = isWildcardWrite
    ? 'wildcard-write'
    : isHiddenByCd(policy, directory, use)
      ? 'files-after-cd'
      : findPathAmbiguity(use);
  if (ambiguity) return createRestriction('needsToolAllow', ambiguity, value);
  return (use.writes ? findWriteRestriction : findReadRestriction)(policy, use, path, matchedRules);
}
