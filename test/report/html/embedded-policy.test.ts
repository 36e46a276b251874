import { describe, expect, it } from 'vitest';
import { auditProject } from '../../../src/api/audit.ts';
import { findCallLimits } from '../../../src/browser/call-limits.ts';
import { applyDirectoryAliases } from '../../../src/browser/directory-assumptions.ts';
import { loadPagePolicy } from '../../../src/browser/page-policy.ts';
import { decide } from '../../../src/engine/decide.ts';
import { MODES } from '../../../src/engine/modes.ts';
import { createMemoryHost } from '../../../src/host/memory-host.ts';
import { buildAgentLinks } from '../../../src/report/html/agent-links.ts';
import { buildEmbeddedPolicy } from '../../../src/report/html/embedded-policy.ts';
import { formatCall, parseCall } from '../../../src/syntax/call.ts';
import { LEAK, REPORTED_COMMANDS } from '../../support/credentials.ts';
import { createAgentFiles, createSettingsFiles, prefixPaths } from '../../support/project.ts';

function embedPolicy(projectFiles, { home = '/home/alice', cwd = `${home}/clients/acme/app`, ...options } = {}) {
  const files = prefixPaths(cwd, projectFiles);
  const host = createMemoryHost({ cwd, home, files: { ...files, [`${home}/.profile`]: '' }, ...options });
  const { project, report } = auditProject({ host, matrix: false });
  const json = JSON.stringify(buildEmbeddedPolicy(project, report, buildAgentLinks(report)));
  return { json, policy: project.policy, page: loadPagePolicy(JSON.parse(json)) };
}

const listVerdicts = (policy, text) =>
  MODES.map((mode) => decide(policy, policy.mainAgent, mode, parseCall(text)).verdict);

const listWarningCodes = (page, text) =>
  findCallLimits(page, parseCall(text)).flatMap(({ code }) => (code === 'symlink' ? [] : code));

describe('the embedded policy', () => {
  it('contains no credential of a rule, a skill, an agent or the sandbox', () => {
    const [skillCommand, agentCommand, excludedCommand, ...commands] = REPORTED_COMMANDS;
    const { json, page } = embedPolicy({
      ...createSettingsFiles(
        { allow: commands.map((command) => `Bash(${command})`) },
        { sandbox: { enabled: true, excludedCommands: [excludedCommand] } },
      ),
      '.claude/commands/query.md': `---\nallowed-tools: Bash(${skillCommand})\n---\n`,
      ...createAgentFiles('analyst', `tools: Bash(${agentCommand})`),
    });
    expect(json).not.toMatch(LEAK);
    expect(listWarningCodes(page, skillCommand)).toContain('masked-rule');
    expect(listWarningCodes(page, excludedCommand)).toContain('masked-setting');
  });

  it('contains no file text other than rules and tool lists', () => {
    const { json } = embedPolicy({
      '.claude/settings.json': '{"env":{"A":"marker"},"permissions":{"deny":["Read(.env)"]},"model":"marker"}',
      ...createAgentFiles('reader', 'tools: Read # marker', 'marker'),
    });
    expect(json).toContain('Read(.env)');
    expect(json).not.toMatch(/marker|Do the task/);
  });

  const CALLS = [
    ...['a.ts', '../library/a.ts', '../a.ts', '~/.ssh/id', '~/notes/a', '/etc/passwd', '/tmp/a', '.git/config']
      .concat('~/.claude/agent-memory/a.md', '../../../../../../etc/hosts')
      .flatMap((path) => [`Read(${path})`, `Edit(${path})`, `cat ${path}`, `rm -rf ${path}`]),
    'rm -rf ~',
    'rm -rf ..',
    '~/bin/deploy',
  ];

  it.each([
    { home: '/home/alice' },
    { home: '/Users/alice', platform: 'darwin' },
    { home: '/c/Users/alice', platform: 'win32' },
    { home: '/alice', cwd: '/srv/clients/acme/app' },
    { home: '/var/fixture/home', cwd: '/home/alice/clients/app' },
    { home: '/home/alice', env: { CLAUDE_CONFIG_DIR: '/home/alice/clients/config' } },
  ])('omits the directory names and keeps the verdicts with %j', (options) => {
    const { home } = options;
    const { json, policy, page } = embedPolicy(
      createSettingsFiles(
        {
          allow: [`Bash(${home}/bin/deploy)`, 'Edit(~/notes/**)'],
          ask: [`Edit(/${home.slice(0, home.lastIndexOf('/'))}/*/*/*/*.ts)`],
          deny: [`Read(/${home}/.ssh/**)`],
          additionalDirectories: ['../library'],
        },
        { sandbox: { enabled: true, autoAllowBashIfSandboxed: false, filesystem: { denyRead: ['~/notes', './a'] } } },
      ),
      options,
    );
    expect(json).not.toMatch(/alice|clients|acme/);
    for (const call of CALLS) expect(listVerdicts(page.policy, call), call).toEqual(listVerdicts(policy, call));
  });

  it.each([
    ['/home/alice', 'Read(/home/alice/clients/acme/app/.env)', ['project']],
    ['/home/alice', 'cat ~/clients/acme/app/.env', ['project']],
    ['/home/alice', 'cat "/home/alice/.ssh/id" >/home/alice/clients/acme/app/a', ['home', 'project']],
    ['/root', 'Read(/root/.ssh/id)', ['home']],
    ['/root', 'Read(/etc/.ssh/id)', []],
    ['/home/alice', 'Read(/mnt/home/alice/.ssh/id)', []],
  ])('with the home directory %s, recognizes the directories in %s', (home, text, expected) => {
    const { policy, page } = embedPolicy(createSettingsFiles({ deny: ['Read(.env)', 'Read(~/.ssh/**)'] }), { home });
    const { call, assumptions } = applyDirectoryAliases(page, parseCall(text));
    expect(assumptions.map(({ directory }) => directory)).toEqual(expected);
    expect(listVerdicts(page.policy, formatCall(call))).toEqual(listVerdicts(policy, text));
  });

  it('keeps the directory names that a rule already shows', () => {
    const { policy, page } = embedPolicy(createSettingsFiles({ deny: ['Read(~/clients/acme/**)'] }));
    expect(listVerdicts(page.policy, 'Read(a.ts)')).toEqual(listVerdicts(policy, 'Read(a.ts)'));
    expect(listWarningCodes(page, 'Read(~/clients/acme/app/a.ts)')).toEqual([]);
  });

  it.each([
    ['Read(~/cli*/**)', 'Read(a.ts)', 'masked-rule'],
    ['Read(//home/a*/.ssh/**)', 'Read(~/.ssh/id)', 'masked-rule'],
    ['Read(/home/alice/**)', 'Read(./home/alice/a)', 'masked-rule'],
    ['Bash(mysql --password=Zq9mK4wp7Xq:*)', 'mysql --password=Zq9mK4wp7Xq shop', 'masked-rule'],
    ['Bash(/home/alice/bin/deploy)', '/home/alice/bin/deploy', 'renamed-directory'],
    ['Read(a.ts)', 'Read(~/clients/acme/app/a.ts)', 'renamed-directory'],
    ['Read(a.ts)', 'cat ../../acme/app/a.ts', 'renamed-directory'],
    ['Read(x)', 'Edit(~/.claude/projects/-home-alice-clients-acme-app/memory/a.md)', 'renamed-directory'],
  ])('warns where deny %s gives %s another verdict than explain', (rule, call, code) => {
    const { policy, page } = embedPolicy(createSettingsFiles({ deny: [rule] }));
    expect(listVerdicts(page.policy, call)).not.toEqual(listVerdicts(policy, call));
    expect(listWarningCodes(page, call)).toEqual([code]);
  });

  it.each(['git status', 'cat src/a.ts', 'Read(~/.ssh/id)', 'Read(/etc/passwd)', 'WebFetch(https://example.com/a)'])(
    'has no warning for %s',
    (call) => {
      const { page } = embedPolicy(createSettingsFiles({ allow: ['Bash(mysql --password=Zq9mK4wp7Xq:*)'] }));
      expect(listWarningCodes(page, call)).toEqual([]);
    },
  );
});
