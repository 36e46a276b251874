import { describe, expect, it } from 'vitest';
import { createGitignoreMatcher, createGlobMatcher } from '../../src/engine/matchers/path/pattern.ts';

const GLOBS = ['a', '/a', 'a/', 'a/b', '/a/b', 'a/b/', '.env', 'a.b', 'A/b', 'a/*', '**/b', 'a-b/c_d'];
const PATHS = ['a', 'ab', 'A', 'a/b', 'a/bc', 'a/b/c', 'x/a', 'x/a/b', '.env', '.env.x', 'a.b', 'axb', 'a-b/c_d/e'];

describe('createGlobMatcher', () => {
  it.each(GLOBS)('matches the same paths as the gitignore line %s', (glob) => {
    expect(PATHS.filter(createGlobMatcher(glob))).toEqual(PATHS.filter(createGitignoreMatcher([glob])));
  });
});
