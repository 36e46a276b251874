import type { ProjectEnvironment } from '../../engine/environment.ts';
import { createGitignoreMatcher } from '../../engine/matchers/path/pattern.ts';
import type { SandboxPath } from '../../engine/sandbox-settings.ts';
import { lazy } from '../../util/cache.ts';
import { groupBy } from '../../util/collections.ts';
import { matchesPieces } from '../../util/wildcard.ts';

export interface PathMatch {
  pattern: SandboxPath;
  /** The length of the outermost path that `pattern` names: the tested path or one of its ancestors. */
  length: number;
}

/** `ignore` disregards case and the sandbox does not, so the literal text of `glob` must also occur in the path. */
function createGlobTest(glob: string): (relativePath: string) => boolean {
  const pieces = ['', ...glob.split(/\[.*|\\.|\?|\/?\*+\/?/s).filter(Boolean), ''];
  const getMatcher = lazy(() => createGitignoreMatcher([`/${glob}`]));
  return (relativePath) => matchesPieces(pieces, relativePath) && getMatcher()(relativePath);
}

/** Returns a function that lists the `patterns` that cover an absolute path without symlinks. */
export function createPathMatcher(
  { realPath }: ProjectEnvironment,
  patterns: readonly SandboxPath[],
): (path: string) => PathMatch[] {
  const entries = patterns.map((pattern) => ({ pattern, test: pattern.glob && createGlobTest(pattern.glob) }));
  const entriesByBase = groupBy(entries, ({ pattern }) => realPath(pattern.prefix).replace(/\/$/, ''));
  return (path) => {
    const ancestors = path.split('/').map((_, index, segments) => segments.slice(0, index + 1).join('/'));
    const matches: PathMatch[] = [];
    ancestors.forEach((base, index) => {
      const relativePaths = ancestors.slice(index + 1).map((ancestor) => ancestor.slice(base.length + 1));
      const relativePath = relativePaths.at(-1);
      for (const { pattern, test } of entriesByBase.get(base) ?? []) {
        if (!test) matches.push({ pattern, length: base.length });
        else if (relativePath && test(relativePath))
          matches.push({ pattern, length: `${base}/${relativePaths.find(test)}`.length });
      }
    });
    return matches;
  };
}
