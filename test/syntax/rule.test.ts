import { expect, it } from 'vitest';
import { formatCall, parseCall } from '../../src/syntax/call.ts';
import { formatRule, parseRule, splitToolList } from '../../src/syntax/rule.ts';

it.each([
  ['Bash', { tool: 'Bash' }],
  ['Bash(*)', { tool: 'Bash', hasStarSpecifier: true }],
  ['Task(Explore)', { tool: 'Agent', specifier: 'Explore' }],
  ['Bash(echo \\(a\\))', { tool: 'Bash', specifier: 'echo (a)' }],
  ['Read(a b/(x).txt)', { tool: 'Read', specifier: 'a b/(x).txt' }],
])('parses %s', (text, syntax) => {
  expect(parseRule(text)).toEqual(syntax);
});

it.each(['', 'Bash()', 'Bash(ls', 'Bash(ls) ', 'Bash(ls\\)', 'mcp__db(*)'])('reports a syntax error for %j', (text) => {
  expect(parseRule(text).syntaxError).toBeTruthy();
});

it.each(['a\\', 'a\\(b', 'a\\\\b', 'find . \\( -name x \\)', 'grep "a\\.b"'])(
  'round-trips the specifier %s',
  (specifier) => {
    expect(parseRule(formatRule('Bash', specifier)).specifier).toBe(specifier);
  },
);

it('splits a tool list at commas and spaces outside parentheses', () => {
  expect(splitToolList('Read, Bash(git diff *) Grep')).toEqual([
    { text: 'Read', offset: 0 },
    { text: 'Bash(git diff *)', offset: 6 },
    { text: 'Grep', offset: 23 },
  ]);
});

it.each([
  ['git push -f', 'Bash'],
  ['Read(.env)', 'Read'],
  ['WebFetch(https://x.dev)', 'WebFetch'],
  ['mcp__db__drop', 'mcp__db__drop'],
  ['Rscript', 'Bash'],
])('parses %s as a call of %s and formats it unchanged', (text, tool) => {
  expect(parseCall(text).tool).toBe(tool);
  expect(formatCall(parseCall(text))).toBe(text);
});
