import ignore from 'ignore';
import { lazy } from '../../../util/cache.ts';
import { getPathWithin } from '../../../util/paths.ts';
import { matchesPieces } from '../../../util/wildcard.ts';
import type { RuleList } from '../../rule.ts';

/** The directory that a pattern is relative to: `//x`, `~/x`, `/x`, or any other form. */
export type Anchor = 'root' | 'home' | 'source' | 'working';

export interface PathPattern {
  anchor: Anchor;
  /** A gitignore pattern, relative to the anchor. */
  glob: string;
  /** `!x`, which excludes paths from earlier rules. */
  isNegated: boolean;
}

/** An escaped character, or a character class that starts with `!` or `^`. Claude Code reads those two literally. */
const CLASS_NEGATION = /\\.|\[([!^])([^\]]*)\]/gs;
const escapeClassNegation = (text: string, sign?: string, members?: string): string =>
  sign && members ? `[${members}${sign}]` : text;

function splitAnchor(specifier: string): [Anchor, string] {
  if (specifier.startsWith('//')) return ['root', specifier.slice(1)];
  if (specifier.startsWith('~/')) return ['home', specifier.slice(1)];
  if (specifier.startsWith('/')) return ['source', specifier];
  return ['working', specifier.startsWith('./') ? specifier.slice(2) : specifier];
}

export function parsePathPattern(specifier: string, list: RuleList): PathPattern {
  const [anchor, raw] = splitAnchor(specifier);
  const isNegated = raw.startsWith('!');
  const pattern = (isNegated ? raw.slice(1) : raw)
    .replace(/\/{2,}/g, '/')
    .replace(/^#/, '\\#')
    .replace(CLASS_NEGATION, escapeClassNegation);
  // `dir/**` matches the directory itself. A name without a slash matches at any depth, except in an allow rule.
  const directory = pattern.endsWith('/**') ? pattern.slice(0, -3) : '';
  const glob = directory && list === 'allow' && !directory.includes('/') ? `/${directory}` : directory || pattern;
  return { anchor, glob, isNegated };
}

/** On Windows, a specifier that starts with a drive letter is an absolute path, with either separator. */
export function parseWindowsPathPattern(specifier: string, list: RuleList): PathPattern | undefined {
  const [, drive, path] = /^([a-z]):([\\/].*)$/is.exec(specifier) ?? [];
  return path ? parsePathPattern(`//${drive?.toLowerCase()}${path.replaceAll('\\', '/')}`, list) : undefined;
}

/** Returns the literal text of a pattern, with `*` for every variable part. */
export const toLiteralPattern = ({ glob }: Pick<PathPattern, 'glob'>): string => glob.replace(/\[.*|\\.|\?/gs, '*');

/** Returns a case-insensitive test of a relative path against gitignore `lines`. */
export function createGitignoreMatcher(lines: string[]): (relativePath: string) => boolean {
  const matcher = ignore({ allowRelativePaths: true }).add(lines);
  return (relativePath) => matcher.ignores(relativePath);
}

const LITERAL_RUN = /[a-z0-9_.-]+(?:\/[a-z0-9_.-]+)*/g;
const LITERAL_GLOB = /^\/?([\w.-]+(?:\/[\w.-]+)*)$/;

/**
 * Compiling `glob` costs far more than a search for its literal text, so it waits for a path that contains that text.
 * A glob without special characters always matches the path that it spells, and every path below that.
 */
export function createGlobMatcher(glob: string): (relativePath: string) => boolean {
  const pieces = ['', ...(toLiteralPattern({ glob }).toLowerCase().match(LITERAL_RUN) ?? []), ''];
  const getMatcher = lazy(() => createGitignoreMatcher([glob]));
  const literalPath = LITERAL_GLOB.exec(glob)?.[1];
  const isBelowLiteralPath = (path: string) =>
    literalPath !== undefined && getPathWithin(literalPath, path) !== undefined;
  return (relativePath) =>
    matchesPieces(pieces, relativePath.toLowerCase()) &&
    (isBelowLiteralPath(relativePath) || getMatcher()(relativePath));
}
