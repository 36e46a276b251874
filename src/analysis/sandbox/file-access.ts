import data from '../../../rules/sandbox.json' with { type: 'json' };
import type { CompiledPolicy } from '../../engine/compile.ts';
import { toAbsolutePath } from '../../engine/environment.ts';
import { getBaseDirectories, matchPathRules } from '../../engine/matchers/path/rules.ts';
import { getPathPattern, isNegatedRule, type Rule } from '../../engine/rule.ts';
import { parseSandboxPath, type SandboxPath } from '../../engine/sandbox-settings.ts';
import { defineQuery } from '../../util/cache.ts';
import { isWithinAny } from '../../util/paths.ts';
import { createPathMatcher, type PathMatch } from './path-matcher.ts';

export interface FileAccess {
  operation: 'read' | 'write';
  /** Absolute. */
  path: string;
}

/** Devices, and Claude Code's own temporary directory. */
const ALWAYS_WRITABLE = /^\/dev\/|^(?:\/private)?\/tmp\/claude(?:-\d+)?(?:\/|$)/;

/** Returns the pattern of a `Read` or `Edit` rule as the sandbox reads it: `.env` is the top directory's only. */
export function toSandboxPath(policy: CompiledPolicy, rule: Rule): SandboxPath {
  const cwd = (getBaseDirectories(policy, rule)[0] as string).replace(/\/$/, '');
  return parseSandboxPath({ ...policy.environment, cwd }, `./${getPathPattern(rule).glob.replace(/^\//, '')}`);
}

/** Returns a path that the pattern matches. */
export const getSamplePath = ({ prefix, glob }: SandboxPath): string =>
  glob ? `${prefix.replace(/\/$/, '')}/${glob.replace(/\[!?(.)[^\]]*\]/g, '$1').replace(/\*+|\?/g, 'x')}` : prefix;

/** Returns the `Edit` allow rules that open a path for writing inside the sandbox. */
export const getWriteGrantingRules = ({ indexes, settings }: CompiledPolicy): Rule[] =>
  indexes.allow
    .getToolRules('Edit')
    .filter((rule) => rule.specifier !== undefined && !isNegatedRule(rule))
    .filter(({ source }) => !(settings.sandbox?.isLocked && (source === 'project' || source === 'local')));

/** Returns the paths that sandboxed commands may write, unless a deny entry or rule covers them. */
export const getWritablePaths = defineQuery((policy: CompiledPolicy): SandboxPath[] => [
  ...policy.workingDirectories.map((prefix) => ({ prefix })),
  ...(policy.settings.sandbox?.allowWrite ?? []),
  ...getWriteGrantingRules(policy).map((rule) => toSandboxPath(policy, rule)),
]);

const getMatchers = defineQuery((policy: CompiledPolicy) => {
  const { environment, settings } = policy;
  const { denyRead = [], allowRead = [], denyWrite = [], protectsCredentialStores } = settings.sandbox ?? {};
  const parsePaths = (texts: string[]) => texts.map((text) => parseSandboxPath(environment, text));
  const createMatcher = (patterns: readonly SandboxPath[]) => createPathMatcher(environment, patterns);
  return {
    stores: createMatcher(protectsCredentialStores ? parsePaths(data.credentialStores) : []),
    denyRead: createMatcher(denyRead),
    allowRead: createMatcher(allowRead),
    denyWrite: createMatcher([...parsePaths(data.writeProtectedPaths), ...denyWrite].filter(({ glob }) => !glob)),
    writable: createMatcher(getWritablePaths(policy)),
  };
});

function matchDenyRules(policy: CompiledPolicy, tool: 'Read' | 'Edit', path: string): PathMatch[] {
  const patterns = matchPathRules(policy, tool, path).deny.map((rule) => toSandboxPath(policy, rule));
  return createPathMatcher(policy.environment, patterns)(path);
}

function isReadBlocked(policy: CompiledPolicy, path: string): boolean {
  const { stores, denyRead, allowRead, writable } = getMatchers(policy);
  /** An opening pattern overrides only the denials of its own path and of that path's ancestors. */
  const isDenied = (denials: readonly PathMatch[], openings: readonly PathMatch[]) =>
    denials.some((denial) => openings.every(({ pattern, length }) => !pattern.glob && length < denial.length));
  const isPublicFile = /\/\.ssh\/(?:known_hosts|allowed_signers|[^/]+\.pub)$/.test(path);
  if (!isPublicFile && isDenied(stores(path), allowRead(path))) return true;
  // Linux does not expand a wildcard directly below the root.
  const denials = [...denyRead(path), ...matchDenyRules(policy, 'Read', path)].filter(
    ({ pattern }) => !pattern.glob || pattern.prefix !== '/',
  );
  return isDenied(denials, [...allowRead(path), ...writable(path).filter(({ pattern }) => !pattern.glob)]);
}

function isWriteBlocked(policy: CompiledPolicy, path: string): boolean {
  const { denyWrite, writable } = getMatchers(policy);
  // Linux ignores a write denial with a wildcard.
  if ([...denyWrite(path), ...matchDenyRules(policy, 'Edit', path)].some(({ pattern }) => !pattern.glob)) return true;
  return !ALWAYS_WRITABLE.test(path) && writable(path).length === 0;
}

/** Whether the sandbox blocks `access` by a command inside it. Where Linux and macOS differ, it does not. */
export function isAccessBlocked(policy: CompiledPolicy, { operation, path }: FileAccess): boolean {
  const { settings, environment } = policy;
  if (!settings.sandbox?.isolatesFilesystem) return false;
  return (operation === 'read' ? isReadBlocked : isWriteBlocked)(policy, environment.realPath(path));
}

/** Whether `path` is outside the project, and neither a temporary directory nor a cache. */
export function isPersistentOutsidePath({ environment }: CompiledPolicy, path: string): boolean {
  const caches = data.cacheDirectories.map((text) => toAbsolutePath(environment, text));
  if (isWithinAny([environment.root, ...caches], path)) return false;
  return isWithinAny([environment.home], path) || !isWithinAny(data.temporaryDirectories, path);
}
