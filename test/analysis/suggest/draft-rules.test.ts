import { expect, it } from 'vitest';
import { draftRuleTexts } from '../../../src/analysis/suggest/draft-rules.ts';
import { parseCall } from '../../../src/syntax/call.ts';
import { buildTestPolicy } from '../../support/project.ts';

const { environment } = buildTestPolicy({});

it.each([
  ['allow', 'make ship', ['Bash(make ship)']],
  ['allow', 'ls *.ts', ['Bash(ls *.ts:*)']],
  ['ask', 'Monitor(make ship)', ['Bash(make ship *)']],
  ['deny', 'make ship', ['Bash(make ship:*)']],
  ['allow', 'Write(src/a.ts)', ['Edit(/src/a.ts)']],
  ['allow', 'Read(~/notes.md)', ['Read(~/notes.md)']],
  ['deny', 'Grep(.env)', ['Read(.env)']],
  ['deny', 'Write(/srv/a)', ['Edit(//srv/a)']],
  ['ask', 'WebFetch(https://x.dev/a)', ['WebFetch(domain:x.dev)']],
  ['allow', 'Monitor(wss://x.dev)', []],
  ['deny', 'Agent(Explore)', ['Agent(Explore)']],
  ['allow', 'mcp__db__drop', ['mcp__db__drop']],
])('drafts %s rules for %s', (list, call, expected) => {
  expect(draftRuleTexts(environment, parseCall(call), list)).toEqual(expected);
});
