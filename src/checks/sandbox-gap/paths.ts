import { findWritableProfiles } from '../../analysis/sandbox/containment.ts';
import {
  getSamplePath,
  getWriteGrantingRules,
  isAccessBlocked,
  toSandboxPath,
} from '../../analysis/sandbox/file-access.ts';
import { createPathMatcher } from '../../analysis/sandbox/path-matcher.ts';
import type { CompiledPolicy } from '../../engine/compile.ts';
import { formatPathLabel } from '../../engine/environment.ts';
import { matchPathRules } from '../../engine/matchers/path/rules.ts';
import { getPathPattern } from '../../engine/rule.ts';
import { parseSandboxPath, type SandboxPath } from '../../engine/sandbox-settings.ts';
import type { MergedSandbox } from '../../resolve/sandbox.ts';
import { createCall } from '../../syntax/call.ts';
import { formatRule } from '../../syntax/rule.ts';
import { getPathWithin } from '../../util/paths.ts';
import type { CheckContext } from '../check.ts';
import { canRunWithoutPrompt } from '../shared/rule-problems.ts';
import { createGap, type Gap } from './messages.ts';

function formatReadRule({ environment }: CompiledPolicy, { prefix, glob }: SandboxPath): string {
  const path = glob ? `${prefix.replace(/\/$/, '')}/${glob}` : prefix;
  const [inProject, inHome] = [environment.cwd, environment.home].map((directory) => getPathWithin(directory, path));
  return formatRule('Read', inProject || (inHome ? `~/${inHome}` : `/${path}`));
}

function findUnguardedDenyReads(policy: CompiledPolicy, entries: MergedSandbox['denyRead']): Gap[] {
  return entries.flatMap((entry) => {
    const path = getSamplePath(entry.path);
    if (![path, `${path}/x`].every((each) => canRunWithoutPrompt(policy, createCall('Read', each)))) return [];
    // A rule for a directory above the project would deny the project too.
    const containsProject = getPathWithin(path, policy.environment.cwd) !== undefined;
    const remedy = containsProject ? 'blockReadsOutsideWorkingDirectories' : formatReadRule(policy, entry.path);
    return createGap('read-tool', 'medium', entry, remedy);
  });
}

function findTopDirectoryRules(policy: CompiledPolicy): Gap[] {
  const { cwd } = policy.environment;
  return policy.indexes.deny.getToolRules('Read').flatMap((rule) => {
    const { anchor, glob, isNegated } = getPathPattern(rule);
    // The author of `./x` means the top directory.
    if (
      anchor !== 'working' ||
      isNegated ||
      !rule.specifier ||
      /^\*\*|\/./.test(glob) ||
      rule.specifier.startsWith('./')
    )
      return [];
    const path = getSamplePath(toSandboxPath(policy, rule)).replace(cwd, () => `${cwd}/pkg`);
    if (
      !matchPathRules(policy, 'Read', path).deny.includes(rule) ||
      isAccessBlocked(policy, { operation: 'read', path })
    )
      return [];
    const gap = createGap(
      'top-directory-only',
      'low',
      { value: rule.text, span: rule.span },
      formatRule('Read', `**/${rule.specifier}`),
    );
    return { ...gap, rule };
  });
}

function findWritableHome({ policy, workspace }: CheckContext, merged: MergedSandbox): Gap[] {
  const { environment } = policy;
  const profiles = findWritableProfiles(policy);
  if (profiles.length === 0) return [];
  const grants = [
    ...merged.allowWrite,
    ...getWriteGrantingRules(policy).map((rule) => ({
      value: rule.text,
      span: rule.span,
      path: toSandboxPath(policy, rule),
    })),
    ...workspace.settings
      .flatMap(({ additionalDirectories }) => additionalDirectories)
      .map(({ value, span }) => ({ value, span, path: parseSandboxPath(environment, value) }))
      .filter(({ path }) => policy.workingDirectories.includes(path.prefix)),
  ];
  return grants.flatMap((grant) => {
    const matchPath = createPathMatcher(environment, [grant.path]);
    const profile = profiles.find((path) => matchPath(environment.realPath(path)).length > 0);
    return profile ? createGap('writable-home', 'medium', grant, formatPathLabel(environment, profile)) : [];
  });
}

export function findPathGaps(context: CheckContext, merged: MergedSandbox): Gap[] {
  const { policy } = context;
  const { environment } = policy;
  if (!policy.settings.sandbox?.isolatesFilesystem) {
    const span = merged.switches['filesystem.disabled']?.span;
    return [createGap('filesystem-disabled', 'medium', { value: 'filesystem.disabled', span })];
  }
  // Such as `.env`, but not `.credentials.json` or `projects`, which Claude Code keeps in its own directory.
  const missesProject = ({ file, value }: MergedSandbox['denyRead'][number]) =>
    file.source === 'user' && environment.cwd !== environment.home && /^(?:\.\/)?(?:\*|\.env|secrets)/.test(value);
  const configLabel = formatPathLabel(environment, environment.configDir);
  const denyRead = merged.denyRead.filter((entry) => !missesProject(entry));
  return [
    ...[...merged.denyRead, ...merged.denyWrite]
      .filter(missesProject)
      .map((entry) => createGap('relative-to-config', 'medium', entry, configLabel)),
    ...findUnguardedDenyReads(policy, denyRead),
    ...findTopDirectoryRules(policy),
    ...merged.denyWrite
      .filter((entry) => entry.path.glob && !missesProject(entry))
      .filter(({ path }) => !isAccessBlocked(policy, { operation: 'write', path: getSamplePath(path) }))
      .map((entry) => createGap('write-wildcard', 'low', entry)),
    ...findWritableHome(context, merged),
  ];
}
