import { describe, expect, it } from 'vitest';
import { agentInheritsAllCheck } from '../../src/checks/agent-inherits-all.ts';
import { runCheck } from '../support/checks.ts';
import { createAgentFiles, createSettingsFiles } from '../support/project.ts';

const getOccurrences = (files) => runCheck(agentInheritsAllCheck, files);

describe('agent-inherits-all', () => {
  it.each(['', 'tools: "*"', 'tools: [Read, "*"]', 'disallowedTools: write'])('reports %j', (lines) => {
    expect(getOccurrences(createAgentFiles('a', lines))).toMatchObject([
      {
        subject: 'a',
        severity: 'low',
        mode: 'acceptEdits',
        verdict: 'allow',
        witness: { agent: { name: 'a' }, call: { tool: 'Write' } },
      },
    ]);
  });

  it.each([
    ['allowed-tools', 'tools'],
    ['allowedTools', 'tools'],
    ['allowed_tools', 'tools'],
    ['Tools', 'tools'],
    ['tool', 'tools'],
    ['disallowed-tools', 'disallowedTools'],
    ['denied_tools', 'disallowedTools'],
  ])('renames %s to %s', (key, intended) => {
    expect(getOccurrences(createAgentFiles('a', `${key}: Write`))).toMatchObject([
      { severity: 'medium', spanText: key, fix: [{ text: intended, span: { length: key.length } }] },
    ]);
  });

  it('reports a misspelled allow list beside a working `disallowedTools`', () => {
    const [item] = getOccurrences(createAgentFiles('a', 'allowed-tools: Read\ndisallowedTools: Write'));
    expect(item.misspelling.hasDisallowedTools).toBe(true);
  });

  it('uses a witness that the misspelled key was intended to exclude', () => {
    expect(getOccurrences(createAgentFiles('a', 'allowed-tools: Read, Write'))[0].witness.call.tool).toBe('Bash');
    expect(getOccurrences(createAgentFiles('a', 'disallowed-tools: WebFetch'))[0].witness.call.tool).toBe('WebFetch');
  });

  it('offers no fix that would create a duplicate key', () => {
    expect(getOccurrences(createAgentFiles('a', 'tools: "*"\nallowed-tools: Read'))[0].fix).toBeUndefined();
  });

  it('reports a `---` that ends the frontmatter before the `tools` line', () => {
    expect(getOccurrences(createAgentFiles('a', 'tools: Read', 'Reviews --- carefully'))).toMatchObject([
      { severity: 'medium', spanText: 'tools: Read' },
    ]);
  });

  it.each(['tools: Read', 'tools:', 'tools: []', 'disallowedTools: Bash', 'tools: Read\nallowed-tools: Grep'])(
    'does not report %j',
    (lines) => expect(getOccurrences(createAgentFiles('a', lines))).toEqual([]),
  );

  it('skips built-in agents and agents that cannot launch', () => {
    expect(getOccurrences({ ...createAgentFiles('a'), ...createSettingsFiles({ deny: ['Agent(a)'] }) })).toEqual([]);
  });

  it('reports the agent that the `agent` setting names once', () => {
    expect(getOccurrences({ ...createAgentFiles('a'), ...createSettingsFiles({}, { agent: 'a' }) })).toMatchObject([
      { subject: 'a', witness: { agent: { name: 'main' } } },
    ]);
  });

  it('groups occurrences by message id', () => {
    const items = getOccurrences({
      ...createAgentFiles('a'),
      ...createAgentFiles('b'),
      ...createAgentFiles('c', 'Tools: Read'),
    });
    expect(items.map(({ subject, messageId }) => [subject, messageId])).toEqual([
      ['a', 'unlimited'],
      ['b', 'unlimited'],
      ['c', 'ineffectiveLimit'],
    ]);
  });
});
