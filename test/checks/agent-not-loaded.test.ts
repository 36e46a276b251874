import { expect, it } from 'vitest';
import { agentNotLoadedCheck } from '../../src/checks/agent-not-loaded.ts';
import { runCheck } from '../support/checks.ts';
import { createAgentFiles, createSettingsFiles } from '../support/project.ts';

const [AGENT_TEXT] = Object.values(createAgentFiles('a', 'tools: Read'));
const checkFiles = (files) => runCheck(agentNotLoadedCheck, files);

it.each([
  [{ '.claude/agents/a.md': `\n${AGENT_TEXT}` }, { code: 'whitespace-before-frontmatter' }],
  [{ '.claude/agents/a.md': '---\nname: a\n---\n' }, { code: 'missing-field', field: 'description' }],
  [{ '.claude/agents/a.yaml': AGENT_TEXT }, { code: 'wrong-extension' }],
  [createAgentFiles('a:b'), { code: 'name-contains-colon' }],
  [createAgentFiles('a', 'hooks: [x]'), { code: 'type-mismatch', key: 'hooks' }],
])('reports the load error of %j', (files, diagnostic) => {
  expect(checkFiles(files)).toMatchObject([{ messageId: 'load-error', severity: 'medium', diagnostic }]);
});

it('reports an agent whose `tools` names no tool, with the corrected names', () => {
  expect(checkFiles(createAgentFiles('a', 'tools: read, bash'))).toMatchObject([
    { messageId: 'launch-failure', severity: 'medium', fix: [{ text: 'Read' }, { text: 'Bash' }] },
  ]);
});

it.each([
  ['.claude/agents/b.md', '.claude/agents/b.md', 'medium'],
  ['~/.claude/agents/a.md', '.claude/agents/a.md', 'low'],
])('reports a duplicate name in %s', (path, label, severity) => {
  expect(checkFiles({ '.claude/agents/a.md': AGENT_TEXT, [path]: AGENT_TEXT })).toMatchObject([
    { messageId: 'duplicate-name', severity, shadowedBy: { file: { label } } },
  ]);
});

it.each([
  ['a README', { '.claude/agents/README.md': '# Our agents' }],
  ['a denied agent', { '.claude/agents/a.md': AGENT_TEXT, ...createSettingsFiles({ deny: ['Agent(a)'] }) }],
])('does not report %s', (_, files) => {
  expect(checkFiles(files)).toEqual([]);
});
