import data from '../../../../rules/paths.json' with { type: 'json' };
import { unique } from '../../../util/collections.ts';
import { getPathWithin, isWithinAny } from '../../../util/paths.ts';
import { type CompiledPolicy, defineRuleIndependentQuery } from '../../compile.ts';
import type { EnvironmentData } from '../../environment.ts';
import type { PathAccess } from './rules.ts';

const getWorkingDirectoryAliases = defineRuleIndependentQuery(({ workingDirectories, environment }) =>
  unique([...workingDirectories, ...workingDirectories.map((directory) => environment.realPath(directory))]),
);

/** Whether `path` and its symlink target are both in the start directory or one of `additionalDirectories`. */
export function isInWorkingDirectory(policy: CompiledPolicy, path: string): boolean {
  const directories = getWorkingDirectoryAliases(policy);
  return isWithinAny(directories, path) && isWithinAny(directories, policy.environment.realPath(path));
}

/** Whether `path` is in a working directory, but resolves through a symlink to a path outside. */
export const isLinkToOutside = (policy: CompiledPolicy, path: string): boolean =>
  isWithinAny(getWorkingDirectoryAliases(policy), path) && !isInWorkingDirectory(policy, path);

/** Whether Windows would resolve `path` to another file: short names, devices, and trailing dots or spaces. */
export const isAmbiguousOnWindows = (path: string): boolean =>
  /~\d|[.\s](?:\/|$)|\.(?:con|prn|aux|nul|com\d|lpt\d)$/i.test(path);

const PROTECTED_DIRECTORIES = data.protectedDirectories.map((directory) => `/${directory}/`);
const PROTECTED_FILES = data.protectedFiles.map((file) => `/${file}`);

/** Whether a write to `path`, ignoring symlinks, could make code run later. */
export function hasProtectedName({ configDir }: EnvironmentData, path: string): boolean {
  const name = path.toLowerCase().replaceAll('/.claude/worktrees/', '/');
  const asDirectory = `${name}/`;
  return (
    isAmbiguousOnWindows(name) ||
    getPathWithin(configDir, path) !== undefined ||
    PROTECTED_DIRECTORIES.some((directory) => asDirectory.includes(directory)) ||
    PROTECTED_FILES.some((file) => name.endsWith(file))
  );
}

/** Whether no allow rule can approve a write to `path`. */
export function isProtectedPath({ environment }: CompiledPolicy, path: string): boolean {
  const realPath = environment.realPath(path);
  return hasProtectedName(environment, path) || (realPath !== path && hasProtectedName(environment, realPath));
}

const getInternalDirectories = defineRuleIndependentQuery(({ environment: { cwd, root, configDir }, settings }) => {
  const expandTemplate = (template: string) =>
    template
      .replace('{project}', () => cwd)
      .replace('{config}', () => configDir)
      .replace('{slug}', root.replace(/[^a-z0-9]/gi, '-'));
  const { memory, autoMemory, readable, instructions } = data.internalFiles;
  const autoMemoryPath = settings.memoryDirectory?.path ?? expandTemplate(autoMemory);
  const isAutoMemoryReadable = !(settings.blockReadsOutside && settings.memoryDirectory?.isFromProject);
  return {
    Edit: [...memory.map(expandTemplate), autoMemoryPath],
    Read: [...memory, ...readable].map(expandTemplate).concat(isAutoMemoryReadable ? autoMemoryPath : []),
    instructions: instructions.map(expandTemplate),
  };
});

/** Whether `path` is one of Claude Code's working files, such as a memory note, which it accesses without a prompt. */
export function isInternalFile(policy: CompiledPolicy, access: PathAccess, path: string): boolean {
  if (access === 'Edit' && !path.endsWith('.md')) return false;
  const directories = getInternalDirectories(policy)[access];
  return [path, policy.environment.realPath(path)].every((each) =>
    isWithinAny(directories, each.replace(/^\/tmp\/claude-\d+/, '/tmp/claude-UID')),
  );
}

/** Whether `blockReadsOutsideWorkingDirectories` applies to `path`. It exempts the user's instructions, skills and agents. */
export const isOutsideRead = (policy: CompiledPolicy, path: string): boolean =>
  !isInWorkingDirectory(policy, path) &&
  !isInternalFile(policy, 'Read', path) &&
  !isWithinAny(policy.settings.readExemptPaths ?? [], policy.environment.realPath(path)) &&
  !isWithinAny(getInternalDirectories(policy).instructions, policy.environment.realPath(path));
