import { describe, expect, it } from 'vitest';
import { runAudit } from '../../src/api/audit.ts';
import { secretInConfigCheck } from '../../src/checks/secret-in-config.ts';
import { runCheck } from '../support/checks.ts';
import { createTestHost } from '../support/project.ts';
import { createHookFiles, createServerFiles } from '../support/startup.ts';

const TOKEN = 'sk-4f9a1c7e2b8d6035-made-up-7d3e91b4';

describe('secret-in-config', () => {
  it.each([
    [
      'env.ANTHROPIC_AUTH_TOKEN',
      {
        '.claude/settings.json': { env: { ANTHROPIC_BASE_URL: 'http://127.0.0.1:8787', ANTHROPIC_AUTH_TOKEN: TOKEN } },
      },
    ],
    ['env.API_TOKEN', { '.claude/settings.json': { model: 5, env: { API_TOKEN: TOKEN } } }],
    ['hooks.SessionStart', createHookFiles(`curl -H "Authorization: Bearer ${TOKEN}" https://example.com`)],
    ['mcpServers.tool', createServerFiles({ command: 'tool', env: { API_KEY: TOKEN } })],
    ['mcpServers.tool', createServerFiles({ command: 'tool', args: ['--api-key', TOKEN] })],
    [
      'mcpServers.tool',
      createServerFiles({ type: 'http', url: 'https://example.com', headers: { Authorization: `Bearer ${TOKEN}` } }),
    ],
    [
      'mcpServers',
      {
        ...createServerFiles({ command: 'tool', env: { API_KEY: TOKEN } }),
        '.claude/settings.json': { disabledMcpjsonServers: ['tool'] },
      },
    ],
  ])('reports and masks a credential in %s (case %#)', (name, files) => {
    expect(runCheck(secretInConfigCheck, files)).toMatchObject([{ name, severity: 'high', spanText: TOKEN }]);
    expect(JSON.stringify(runAudit({ host: createTestHost(files) }))).not.toContain(TOKEN.slice(3, 16));
  });

  it.each([
    { '.claude/settings.local.json': { env: { API_TOKEN: TOKEN } } },
    { '~/.claude/settings.json': { env: { API_TOKEN: TOKEN } } },
    { '.claude/settings.json': { env: { API_TOKEN: 'your-token-here', CLAUDE_CODE_MAX_OUTPUT_TOKENS: '32000' } } },
    { '.claude/settings.json': { permissions: { allow: [`Bash(tool --api-key ${TOKEN})`] } } },
    createServerFiles({ command: 'tool', env: { API_KEY: '$API_KEY' } }),
  ])('accepts a personal file, a placeholder, a reference and a rule (case %#)', (files) => {
    expect(runCheck(secretInConfigCheck, files)).toEqual([]);
  });
});
