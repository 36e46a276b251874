import type { EnvironmentData } from '../../engine/environment.ts';
import { escapeRegExp } from '../../util/text.ts';

/** Replaces the last segment of the home directory. */
export const USER_ALIAS = 'USER';

/**
 * Renames the directories that say where the home directory and the project are. Every path keeps its depth and its
 * relation to the others, so verdicts do not change. A name is kept if it occurs in `publicText`, if it is at the top
 * level or `Users`, or if it starts with a dot, as protected directories do.
 */
export function createDirectoryAliases(environment: EnvironmentData, publicText: string) {
  const { home, cwd, configDir } = environment;
  /** By real absolute path. */
  const aliases = new Map<string, string>(home === '/' ? [] : [[home, USER_ALIAS]]);
  const listPrefixes = (path: string) =>
    path.split('/').map((name, depth, names) => ({ name, depth, prefix: names.slice(0, depth + 1).join('/') }));
  const isPublic = (name: string) =>
    /^(?:\.|Users$)/.test(name) || new RegExp(`(?<![\\w-])${escapeRegExp(name)}(?![\\w-])`, 'i').test(publicText);

  for (const { name, depth, prefix } of [home, cwd, configDir].flatMap(listPrefixes))
    if (depth > 1 && !aliases.has(prefix) && !isPublic(name)) aliases.set(prefix, `DIR${aliases.size}`);

  const renamePath = (path: string): string =>
    listPrefixes(path)
      .map(({ name, prefix }) => aliases.get(prefix) ?? name)
      .join('/');
  const realPaths = [...aliases.keys()];
  return {
    /** Returns any other text than an absolute path unchanged. */
    renamePath,
    renamedDirectories: realPaths.map(renamePath),
    hiddenNames: realPaths.map((path) => path.slice(path.lastIndexOf('/') + 1)),
  };
}
