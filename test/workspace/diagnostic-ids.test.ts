import { expect, it } from 'vitest';
import { getDiagnosticId } from '../../src/messages/diagnostics.ts';
import { loadWorkspace } from '../../src/resolve/load.ts';
import { createTestHost } from '../support/project.ts';

// Baselines store these ids, so an expected value must never change.
it.each([
  ['a malformed number', '{"a": 1.}'],
  ['a missing key', '{"a": 1, 2}'],
  ['a missing value', '{"a": }'],
  ['a missing colon', '{"a" 1}'],
  ['a missing comma', '{"a": 1 "b": 2}'],
  ['a missing closing brace', '{"a": 1'],
  ['a missing closing bracket', '[1'],
  ['text after the closing brace', '{} {}'],
  ['a trailing comma', '{"a": 1,}'],
  ['a comment', '{} // x'],
  ['a string that is not closed on its line', '{"a": "x\n}'],
  ['a backslash that starts no JSON escape', '{"a": "\\x"}'],
  ['a tab or control character inside a string', '{"a": "\t"}'],
  ['single quotes', "{'a': 1}"],
  ['text that is not JSON', '{“a”: 1}'],
  ['an invisible character, such as a no-break space', '{\u00A0}'],
  ['a Markdown code fence', '```json\n{}'],
  ['a word without double quotes', '{a: 1}'],
  ['text that is not JSON', '@'],
  ['UTF-16 or binary content, where UTF-8 is needed', '{\0}\0'],
  ['a merge conflict', '<<<<<<< HEAD\n{}'],
  ['more than the 2 MB that Claude Code reads', '{}'.padEnd(2 ** 21 + 1)],
  ['hooks under no event', '{"x": {"hooks": [{}]}}'],
  ['PreToolUse outside the top-level hooks object', '{"PreToolUse": [{}]}'],
  ['PermissionRequest outside the top-level hooks object', '{"PermissionRequest": [{}]}'],
  ['a list in place of an object', '[]'],
  ['a string in place of an object', '"x"'],
  ['null in place of an object', 'null'],
  ['true in place of an object', 'true'],
  ['1.5 in place of an object', '1.50'],
  ['model', '{"model": 5}'],
  ['fileSuggestion', '{"fileSuggestion": {}}'],
  ['hooks.PreToolUse[].hooks[]', '{"hooks": {"PreToolUse": [{"hooks": [{}]}]}}'],
])('keeps the released id %j', (id, text) => {
  const [{ loadErrors }] = loadWorkspace(createTestHost({ '.claude/settings.json': text })).settings;
  expect(getDiagnosticId(loadErrors[0])).toBe(id);
});
