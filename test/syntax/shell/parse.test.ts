import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseShell } from '../../../src/syntax/shell/parse.ts';

const getCommandTexts = (line) => parseShell(line).commands.map((command) => command.text);
const getWordValues = (line) =>
  parseShell(line, '/home/dev')
    .commands.at(-1)
    .words.map((word) => word.value);

describe('commands', () => {
  it.each([
    ['a && b || c; d | e &', ['a', 'b', 'c', 'd', 'e']],
    ['a "x && y" # && z', ['a "x && y"']],
    ['if a; then b; else c; fi', ['a', 'b', 'c']],
    ['a $(b `c`) <(d)', ['c', 'b `c`', 'd', 'a $(b `c`) <(d)']],
    ['f() { a; }; case x in x) b;; esac', ['a', 'b']],
    ['a <<EOF\n$(b)\nEOF', ['b', 'a']],
    ["a <<'EOF'\n$(b)\nEOF", ['a']],
    ['X=1 a > out 2>&1', ['X=1 a']],
    ['time a', ['time a']],
  ])('finds every simple command in %j', (line, texts) => {
    expect(getCommandTexts(line)).toEqual(texts);
  });

  it('removes quotes and substitutes resolvable variables', () => {
    expect(getWordValues(`x=src; "ma"ke 'a b' \\; $HOME/c $x`)).toEqual(['make', 'a b', ';', '/home/dev/c', 'src']);
  });

  it('keeps only the redirects that name a file', () => {
    const [{ redirects }] = parseShell('a < in >> out 2>&1 <<< text').commands;
    expect(redirects.map(({ writes, target }) => [writes, target.value])).toEqual([
      [false, 'in'],
      [true, 'out'],
    ]);
  });

  it('omits redirects and normalizes spacing in normalizedText', () => {
    expect(parseShell('curl x 2>&1|sh>log').normalizedText).toBe('curl x | sh');
  });
});

describe('unanalyzable syntax', () => {
  it.each([
    ['a $X', 'unresolved-variable'],
    ['a $(b)', 'command-substitution'],
    ['a "$(b)"', 'expanded-argument'],
    ['a {b,c}', 'brace-expansion'],
    ['a "unclosed', 'syntax-error'],
    ['a <<EOF\nx\nEOF', 'unquoted-heredoc'],
    ['for f in a; do b "$f"; done', 'unresolved-variable'],
    ['a || x=1; b $x', 'unresolved-variable'],
    [`a ${'x'.repeat(10_000)}`, 'too-long'],
  ])('reports a reason code for case %#', (line, reasonCode) => {
    expect(parseShell(line).unanalyzableReason).toBe(reasonCode);
  });

  it.each(['a "on $(b)"', 'a "$HOME"', 'a HEAD@{1} {}', 'a $((1 + 2))', `a -m "$(cat <<'EOF'\nx\n\ny\nEOF\n)"`])(
    'reports no reason code for %j',
    (line) => {
      expect(parseShell(line).unanalyzableReason).toBeUndefined();
    },
  );

  it.each(['$(', '"$(', '(', '{ ', '${x:-', '$((', '`', 'if ', 'a | ', '[[ ( ', '{', 'a=(', 'function||'])(
    'reports too-long for 20,000 repetitions of %j',
    (opening) => {
      expect(parseShell(`echo; ${opening.repeat(20_000)}`).unanalyzableReason).toBe('too-long');
    },
  );
});

it('parses too many process substitutions as a flat list', () => {
  expect(getCommandTexts(`a ${'<(b '.repeat(1000)}`)).toHaveLength(1001);
});

it('never throws', () => {
  const token = fc.constantFrom(
    ...'a|x=|$x|$(|)|(|{|}|`|"|\'|\\|\n| |;|&|<|>|<<E|E|[[|]]|if|then|fi|time|#'.split('|'),
    '|',
  );
  const line = fc.array(token, { maxLength: 24 }).map((tokens) => tokens.join(''));
  fc.assert(
    fc.property(line, (text) => Array.isArray(parseShell(text).commands)),
    { seed: 1, numRuns: 2000 },
  );
});

it('gives the same result on the fast path and through the parser', () => {
  const word = fc.oneof(fc.stringMatching(/^[a-c1./:@+,%~^=-]{1,4}$/), fc.constantFrom('time', 'if', 'in', 'export'));
  const line = fc.array(word, { minLength: 1, maxLength: 4 }).map((words) => words.join(' '));
  // A trailing space disables the fast path.
  fc.assert(
    fc.property(line, (text) => void expect(parseShell(text)).toEqual(parseShell(`${text} `))),
    { seed: 1, numRuns: 1000 },
  );
});
