import { expect, it } from 'vitest';
import { runCli } from '../support/cli.ts';
import { createTestHost, PROJECT } from '../support/project.ts';

const createLine = (id) =>
  `${JSON.stringify({ type: 'assistant', message: { content: [{ type: 'tool_use', id, name: 'Bash', input: { command: 'go test' } }] } })}\n`;
const createHost = () =>
  createTestHost({ '~/.claude/projects/-home-dev-app/a.jsonl': createLine('a') + createLine('b') });

it('exits with status 2 without transcripts', async () => {
  expect(await runCli(createTestHost(), ['usage'])).toMatchObject({ status: 2, stdout: '' });
});

it('shows progress only on a terminal', async () => {
  expect((await runCli(createHost(), ['usage'])).stderr).toBe('');
  expect((await runCli(createHost(), ['usage'], { interactive: true })).stderr).toContain('100%');
});

it.each(['txt', 'md', 'html', 'json'])('replaces its own .%s report', async (extension) => {
  const host = createHost();
  for (const _ of [1, 2]) expect((await runCli(host, ['usage', '-o', `usage.${extension}`])).status).toBe(0);
  expect(host.readText(`${PROJECT}/usage.${extension}`)).toContain('go test');
});

it('changes no settings if the format is unsupported', async () => {
  const host = createHost();
  expect((await runCli(host, ['usage', '--write', '--format', 'sarif'])).status).toBe(2);
  expect(host.stat(`${PROJECT}/.claude/settings.local.json`)).toBeUndefined();
});
