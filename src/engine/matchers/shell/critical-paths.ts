import data from '../../../../rules/shell/restrictions.json' with { type: 'json' };
import variables from '../../../../rules/shell/variables.json' with { type: 'json' };
import { parseShell } from '../../../syntax/shell/parse.ts';
import type { Word } from '../../../syntax/shell/script.ts';
import { getPathWithin } from '../../../util/paths.ts';
import { type EnvironmentData, toAbsolutePath } from '../../environment.ts';
import { getFileOperands } from './file-arguments.ts';
import type { WorkingDirectoryState } from './working-directory.ts';
import { getProgramName, type Words } from './wrappers.ts';

const PWD_PREFIX = /^(?:\$PWD|\$\{PWD\})(?=\/|$)/;
const HOME_PREFIX = /^\$\{HOME\}(?=\/|$)/;
/** A path that is the root, or a directory directly below it, if its variable is empty. */
const ROOT_IF_EMPTY = /^\$(?:\w+|\{\w+\})\/(?:$|[*$/]|(?:usr|etc|bin|var|home|lib|opt|tmp)\/?$)/;
const SUBSTITUTION = /^(?:\$\(.*\)|`.*`)$/s;
const VARIABLE_OR_BRACE = /\$(?:\w+|[@*])|\{/g;
const TRAILING_WILDCARDS = /(?:\/\*+)+\/?$/;

/** Returns the paths that the program `name` deletes, including those of an `rm` that it passes to a shell. */
export function getRemovalTargets(name: string, args: Words): Word[] {
  if (name === 'rm' || name === 'rmdir') return getFileOperands({}, args);
  const script = data.shells.includes(name) && args[0]?.value === '-c' ? args[1]?.value : undefined;
  if (!script?.includes('rm')) return [];
  return parseShell(script).commands.flatMap(({ words }) =>
    getRemovalTargets(getProgramName(words[0]), words.slice(1)),
  );
}

/** Whether `target` is the root, a directory directly below it, home, or the project or one of its ancestors. */
function isCriticalPath(environment: EnvironmentData, directory: WorkingDirectoryState, target: Word): boolean {
  const { value, isUnresolved } = target;
  const rawPath = value.replace(PWD_PREFIX, '.').replace(HOME_PREFIX, '~');
  if (isUnresolved && rawPath === value) return ROOT_IF_EMPTY.test(value) || SUBSTITUTION.test(value);
  const isBaseUnknown = directory.untrackedTarget !== undefined && !/^[/~]/.test(rawPath);
  if (isBaseUnknown && /(?:^|\/)\*$/.test(rawPath)) return true;
  const path = toAbsolutePath({ ...environment, cwd: directory.path }, rawPath).replace(TRAILING_WILDCARDS, '') || '/';
  if (path.lastIndexOf('/') === 0 || path === environment.home) return true;
  return getPathWithin(path, directory.path) !== undefined || getPathWithin(path, environment.cwd) !== undefined;
}

/** Whether `target` has a brace expansion, or a variable that may be unset. */
function hasUnknownExpansion({ isUnresolved, value }: Word): boolean {
  if (!isUnresolved || SUBSTITUTION.test(value)) return false;
  const expansions = value.replace(PWD_PREFIX, '').replace(HOME_PREFIX, '').match(VARIABLE_OR_BRACE) ?? [];
  return expansions.some((text) => !variables.alwaysDefined.includes(text.slice(1)));
}

/** Returns the first critical path in `targets`. Beside an unknown expansion, Claude Code checks only variables. */
export function findCriticalPath(
  environment: EnvironmentData,
  directory: WorkingDirectoryState,
  targets: Words,
): Word | undefined {
  const checkedTargets = targets.some(hasUnknownExpansion)
    ? targets.filter(({ isUnresolved, value }) => isUnresolved && !SUBSTITUTION.test(value))
    : targets;
  return checkedTargets.find((target) => isCriticalPath(environment, directory, target));
}
