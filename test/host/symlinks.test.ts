import { expect, it } from 'vitest';
import { loadWorkspace } from '../../src/resolve/load.ts';
import { runCli } from '../support/cli.ts';
import { createTestHost, HOME } from '../support/project.ts';

const LINKS = [
  '.claude/agents/a.md',
  '.claude/skills/a/SKILL.md',
  '.claude/commands/a.md',
  '.claude/settings.json',
  '.claude/settings.local.json',
  '.claude/settings.jsonc',
  '.claudeignore',
  '.mcp.json',
  '.perm-audit.json',
];

const UNRELATED_FILES = {
  'database.yml': '---\nname: canary\nhost: canary\n',
  'chart.yaml': '---\nname: canary\ndescription: canary\n',
  'documents.yaml': '---\nname: [canary]\ntools: canary\nhooks: {post-install: canary}\n---\nkind: canary\n',
  'broken.yaml': '---\nname: canary\ncanary: "a\n  - b: [\n---\n',
  'post.md': '---\ntitle: canary\nname: canary\ndate: canary\n---\ncanary\n',
  'broken-post.md': '---\ntitle: canary\n  canary: [\ncanary\n---\n',
  'notes.md': 'canary "mcpServers" canary\n',
  'package.json': '{"version": "canary", "canary": 1, "name": "canary"}',
  'schema.json': '{"$schema": "https://example.com/canary", "canary": 1}',
  'list.json': '{"items": [{"canary": 1}], "canary": 1, "owner": "canary"}',
  'training.json': '{"model": {"canary": 1}, "env": "canary"}',
  'roles.json': '{"permissions": {"canary": ["canary"]}}',
  'editor.json': '{"canary": {"mcpServers": {}}, canary}',
};

const createHost = (link, name, content) =>
  createTestHost({ [`~/${name}`]: content }, { links: { [link]: `${HOME}/${name}` } });

it.each(Object.entries(UNRELATED_FILES))('never quotes %s through a project symlink', async (name, content) => {
  for (const link of LINKS) {
    const host = createHost(link, name, content);
    for (const args of [['--format', 'json'], ['fix']]) {
      const { stdout, stderr } = await runCli(host, args);
      expect(stdout + stderr, link).not.toContain('canary');
    }
  }
});

it.each([
  ['name: a\ndescription: b\nowner: c\nteam: d\ntier: e', 'shared.txt'],
  ['owner: c\nteam: d\nallowed-tools: Bash', 'shared.txt'],
  ['owner: c\nteam: d\nhooks: {PreToolUse: []}', 'shared.txt'],
  ['description: b', 'shared.md'],
  ['name: a\ndescription: "b\n  - [\nowner: c\nteam: d', 'shared.md'],
])('reads the linked definition %j', (frontmatter, name) => {
  const content = `---\n${frontmatter}\n---\n`;
  expect(loadWorkspace(createHost('.claude/commands/a.md', name, content)).skills[0].file.text).toBe(content);
});

it.each([
  { permissions: { additionalDirectories: [], allow: ['Bash'] } },
  { hooks: { Stop: [{ hooks: [{ type: 'command', command: 'a' }] }] } },
  { enableAllProjectMcpServers: true },
])('reads linked settings whose other keys are unknown: %j', (members) => {
  const host = createHost('.claude/settings.json', 'shared.json', { owner: 'a', team: 'b', ...members });
  expect(loadWorkspace(host).settings[0].loadErrors).toEqual([]);
});
