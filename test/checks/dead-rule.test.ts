import { describe, expect, it } from 'vitest';
import { getBuiltInHazards } from '../../src/analysis/hazards/catalog.ts';
import { deadRuleCheck } from '../../src/checks/dead-rule.ts';
import { applyTextEdits } from '../../src/syntax/json/edit.ts';
import { runCheck, runCheckWithRules } from '../support/checks.ts';
import { createAgentFiles, createSettingsFiles } from '../support/project.ts';

const runCheckWithDenyRules = (...deny) => runCheckWithRules(deadRuleCheck, { deny });

const getFixedText = ({ span, fix }) => applyTextEdits(span.file.text, fix);
const getFixedRules = (item) => JSON.parse(getFixedText(item)).permissions[item.rule.list];

describe('dead-rule', () => {
  it.each([
    ['Write(.env)', 'Edit(.env)'],
    ['MultiEdit(ops/**)', 'Edit(ops/**)'],
    ['Grep(.env)', 'Read(.env)'],
    ['Write($HOME/.ssh/**)', 'Edit(~/.ssh/**)'],
    ['Read(${HOME}/.aws/**)', 'Read(${HOME}/.aws/**)', 'Read(~/.aws/**)'],
    ['Read($CLAUDE_PROJECT_DIR/.env)', 'Read($CLAUDE_PROJECT_DIR/.env)', 'Read(/.env)'],
    ['Read(/etc/passwd)', 'Read(/etc/passwd)', 'Read(//etc/passwd)'],
    ['Read(/home/dev/.ssh/**)', 'Read(/home/dev/.ssh/**)', 'Read(//home/dev/.ssh/**)'],
    ['Read(**/.ssh/**)', 'Read(**/.ssh/**)', 'Read(~/.ssh/**)'],
    ['Read(*.{pem,key})', 'Read(*.{pem,key})', 'Read(*.pem)', 'Read(*.key)'],
    ['Read(secrets\\key.pem)', 'Read(secrets\\key.pem)', 'Read(secrets/key.pem)'],
    ['Read(C:\\Users\\me\\key)', 'Read(C:\\Users\\me\\key)', 'Read(//c/Users/me/key)'],
    ['Read(app/[id]/page.tsx)', 'Read(app/[id]/page.tsx)', 'Read(app/\\[id\\]/page.tsx)'],
    ['Read(.env:*)', 'Read(.env*)'],
    ['Read(file_path:.env)', 'Read(file_path:.env)', 'Read(.env)'],
    ['Read(.env, secrets/**)', 'Read(.env, secrets/**)', 'Read(.env)', 'Read(secrets/**)'],
    ['Read( .env)', 'Read( .env)', 'Read(.env)'],
    ['Read(".env")', 'Read(".env")', 'Read(.env)'],
    ['read(.env)', 'Read(.env)'],
    ['Raed(.env)', 'Read(.env)'],
    ['Read (.env)', 'Read(.env)'],
    ['Read(.env) ', 'Read(.env)'],
    ['Read(.env) # secrets', 'Read(.env)'],
    ['Read(.env', 'Read(.env)'],
    ['Read[.env]', 'Read(.env)'],
    ['Edit, Write', 'Edit', 'Write'],
    ['Bash(make a), Bash(make b)', 'Bash(make a), Bash(make b)', 'Bash(make a)', 'Bash(make b)'],
    ['Bash(rm):*', 'Bash(rm:*)'],
    ['Bash:*', 'Bash'],
    ['git push *', 'Bash(git push *)'],
    ['Bash(command:make *)', 'Bash(command:make *)', 'Bash(make *)'],
    ['Bash(kubectl)', 'Bash(kubectl:*)'],
    ['Bash(rm -rf)', 'Bash(rm -rf:*)'],
    ['Bash(make :*)', 'Bash(make:*)'],
    ['Bash( make build )', 'Bash(make build)'],
    ['Bash(git  push)', 'Bash(git  push)', 'Bash(git push)'],
    ['Bash(git push:* --force)', 'Bash(git push:* --force)', 'Bash(git push * --force)', 'Bash(git push --force)'],
    ['Bash(git * --force:*)', 'Bash(git * --force:*)', 'Bash(git * --force)', 'Bash(git * --force *)'],
    ['Bash(npm:publish)', 'Bash(npm:publish)', 'Bash(npm publish)'],
    ['Bash(dd if=:*)', 'Bash(dd if=*)'],
    ['Bash(npm run db:*)', 'Bash(npm run db:*)', 'Bash(npm run db:**)'],
    ['Bash(git push origin :*)', 'Bash(git push origin :*)', 'Bash(git push origin :**)'],
    ['Bash(git {push,pull}:*)', 'Bash(git {push,pull}:*)', 'Bash(git push:*)', 'Bash(git pull:*)'],
    ['Bash(curl:*, wget:*)', 'Bash(curl:*, wget:*)', 'Bash(curl:*)', 'Bash(wget:*)'],
    ['Bash(Git push *)', 'Bash(Git push *)', 'Bash(git push *)'],
    ['WebFetch(example.com)', 'WebFetch(domain:example.com)'],
    ['WebFetch(https://example.com/*)', 'WebFetch(domain:example.com)'],
    ['WebFetch(domain:https://example.com)', 'WebFetch(domain:example.com)'],
    ['WebFetch(domain: example.com)', 'WebFetch(domain:example.com)'],
    ['Agent(explore)', 'Agent(explore)', 'Agent(Explore)'],
  ])('reports the deny rule %j with an allowed witness, and fixes it', (rule, ...expectedRules) => {
    const [item] = runCheckWithDenyRules(rule);
    expect(item).toMatchObject({ subject: rule, severity: 'medium', verdict: 'allow' });
    expect(getFixedRules(item)).toEqual(expectedRules);
    expect(runCheckWithDenyRules(...expectedRules)).toEqual([]);
  });

  it.each([
    'Read(../other/**)',
    'Read(~)',
    'Read(/tmp/**)',
    'Read($SECRETS/key)',
    'Read(^.*\\.pem$)',
    '.env',
    'Bash()',
    'Bash(:*)',
    'Bash(DROP TABLE:*)',
    'Bash(git push.*--force)',
    'Bash(*>.env*)',
    'Bash(> /dev/sda)',
    'Bash(cd src && make:*)',
    'Bash(rm -rf *:*)',
    'Shell(rm *)',
    'MultiEdit',
    'Monitor(make *)',
    'WebSearch(secrets)',
    'WebFetch(domain:example.com/admin)',
    'Agent(test-*)',
  ])('reports the deny rule %j with advice and no automatic fix', (rule) => {
    const [item] = runCheckWithDenyRules(rule);
    expect(item).toMatchObject({ severity: 'medium', remedy: expect.any(String) });
    expect(item.fix).toBeUndefined();
  });

  it.each([
    '*',
    'mcp__*',
    'mcp__db(*)',
    'mcp__db__query(env:prod)',
    'Bash(run_in_background:true)',
    'Bash(make a | make b)',
    'Bash(done)',
    'Bash(for:*)',
    'Bash(curl http://localhost:*)',
    'Write(src/**)',
    'Edit(!src/a.ts)',
    'Edit(.claude/**)',
  ])('reports the allow rule %j as low', (rule) => {
    expect(runCheckWithRules(deadRuleCheck, { allow: [rule] })).toMatchObject([{ severity: 'low' }]);
  });

  it.each([
    ['deny', 'Bash(bash)'],
    ['deny', 'Bash(sudo -i)'],
    ['deny', 'Bash(git push --force)'],
    ['deny', 'Bash(rm -rf /:*)'],
    ['deny', 'Bash(rm -rf /*:*)'],
    ['deny', 'Bash(curl * | sh)'],
    ['deny', 'Bash(mkfs.*)'],
    ['deny', 'Bash(cat .env.*)'],
    ['deny', 'Bash(run_in_background:true)'],
    ['deny', 'Read(/secrets/**)'],
    ['deny', 'Read(a\\ b.txt)'],
    ['deny', 'Read(.[e]nv)'],
    ['deny', 'Grep(pattern:KEY)'],
    ['deny', 'Write'],
    ['deny', 'mcp__*__delete_*'],
    ['deny', 'Agent(someone-elses)'],
    ['deny', 'Task(Explore)'],
    ['ask', 'Bash(npm run db:* --force)'],
    ['allow', 'Bash(npm run test:*)'],
    ['allow', 'Bash(make a && make b)'],
    ['allow', 'Bash(grep -E "a|b" *)'],
    ['allow', 'Bash(git show HEAD:*)'],
    ['allow', 'Bash(command:*)'],
    ['allow', 'Bash(curl -H "Authorization: $TOKEN" *)'],
    ['allow', 'Edit(routes/$id.tsx)'],
    ['allow', 'Edit(app/(auth)/**)'],
    ['allow', 'Edit(.github/**)'],
    ['allow', 'Write(*)'],
    ['allow', 'Skill(plugin:name)'],
    ['allow', 'mcp__unconfigured__*'],
    ['allow', 'LSP'],
    ['allow', 'TodoWrite'],
    ['allow', 'constructor'],
  ])('does not report the %s rule %s', (list, rule) => {
    expect(runCheckWithRules(deadRuleCheck, { [list]: [rule] })).toEqual([]);
  });

  it('accepts every rule of the hazard catalog', () => {
    const getRules = (list) => getBuiltInHazards().flatMap(({ rules }) => rules[list]);
    expect(runCheckWithRules(deadRuleCheck, { deny: getRules('deny'), ask: getRules('ask') })).toEqual([]);
  });

  it('reports an ask rule that names one agent or skill', () => {
    expect(
      runCheckWithRules(deadRuleCheck, { ask: ['Agent(Explore)', 'Skill(deploy)', 'Agent(model:opus)'] }),
    ).toHaveLength(2);
  });

  it('does not treat agent names that differ only in digits as misspellings', () => {
    expect(
      runCheck(deadRuleCheck, {
        ...createAgentFiles('worker-1'),
        ...createSettingsFiles({ deny: ['Agent(worker-2)'] }),
      }),
    ).toEqual([]);
  });

  it('suggests the configured name of a misspelled MCP server', () => {
    const files = {
      ...createSettingsFiles(
        { deny: ['mcp__Tracker', 'mcp__tracker_delete', 'mcp__tracker(close)'] },
        { enableAllProjectMcpServers: true },
      ),
      '.mcp.json': { mcpServers: { tracker: { command: 'tracker' } } },
    };
    expect(runCheck(deadRuleCheck, files)).toMatchObject([
      { diagnostic: { code: 'misspelled-mcp-server', isPartial: true }, missingRules: ['mcp__tracker'] },
      { diagnostic: { code: 'misspelled-mcp-server', isPartial: true }, missingRules: ['mcp__tracker__delete'] },
      { diagnostic: { code: 'unsupported-specifier', isSpeculative: true }, missingRules: ['mcp__tracker__close'] },
    ]);
  });

  it('reports a single-slash path in user settings unless it is in the config directory', () => {
    const files = { '~/.claude/settings.json': { permissions: { deny: ['Read(/secrets/**)', 'Edit(/hooks/**)'] } } };
    expect(runCheck(deadRuleCheck, files)).toMatchObject([{ subject: 'Read(/secrets/**)', verdict: 'allow' }]);
  });

  it('reports a `**/` credential pattern in user settings, which misses the home directory', () => {
    const files = { '~/.claude/settings.json': { permissions: { deny: ['Read(**/.tokens*)', 'Read(**/.env)'] } } };
    expect(runCheck(deadRuleCheck, files)).toMatchObject([{ missingRules: ['Read(~/.tokens*)'], verdict: 'allow' }]);
  });

  describe('a rule whose intent another rule covers', () => {
    it.each([
      ['Write(ops/**)', 'Edit(ops/**)'],
      ['Edit(ops/**)', 'Write(ops/**)'],
    ])('is low, and its fix deletes it: %s, %s', (...deny) => {
      const [item] = runCheckWithDenyRules(...deny);
      expect(item.severity).toBe('low');
      expect(getFixedRules(item)).toEqual(['Edit(ops/**)']);
    });

    it('is medium if the covering rule is in user settings', () => {
      const files = {
        ...createSettingsFiles({ deny: ['Write(ops/**)'] }),
        '~/.claude/settings.json': { permissions: { deny: ['Edit(ops/**)'] } },
      };
      expect(runCheck(deadRuleCheck, files)).toMatchObject([{ severity: 'medium' }]);
    });

    it('is not reported if it also matches other paths', () => {
      expect(runCheckWithDenyRules('Read(**/.ssh/**)', 'Read(~/.ssh/**)')).toEqual([]);
    });
  });

  describe('a negated pattern', () => {
    it.each([
      ['Read(!.env.example)', 'Read(.env*)'],
      ['Read(secrets/**)', 'Read(!secrets/README.md)'],
    ])('is reported as ineffective in %s, %s', (...deny) => {
      expect(runCheckWithDenyRules(...deny)).toMatchObject([
        { diagnostic: { code: 'ineffective-negation' }, severity: 'low' },
      ]);
    });

    it('is effective only against a rule in its own file', () => {
      const user = { '~/.claude/settings.json': { permissions: { deny: ['Read(.env*)'] } } };
      const runWithProjectRules = (...deny) => runCheck(deadRuleCheck, { ...user, ...createSettingsFiles({ deny }) });
      expect(runWithProjectRules('Read(!.env.example)')).toHaveLength(1);
      expect(runWithProjectRules('Read(.env.*)', 'Read(!.env.example)')).toEqual([]);
    });
  });

  it('preserves the layout of the list in a fix', () => {
    const text = '{"permissions": {"deny": [\r\n\t"Read(*.{a,b})"\r\n]}}';
    const [item] = runCheck(deadRuleCheck, { '.claude/settings.json': text });
    expect(getFixedText(item)).toBe(
      '{"permissions": {"deny": [\r\n\t"Read(*.{a,b})",\r\n\t"Read(*.a)",\r\n\t"Read(*.b)"\r\n]}}',
    );
  });

  it('abbreviates a long rule at a word boundary', () => {
    const [item] = runCheckWithRules(deadRuleCheck, { allow: [`Bash(for file in ${'long/'.repeat(20)})`] });
    expect(item.note).toMatch(/^`Bash\(for file in …`/);
  });

  it('groups occurrences by lint code', () => {
    const groupKeys = runCheckWithDenyRules('Write(a)', 'Bash(kubectl)', 'Glob(b)').map(({ groupKey }) => groupKey);
    expect(groupKeys).toEqual(['path-on-other-tool', 'path-on-other-tool', 'missing-arguments']);
  });

  it('has no fix for braces that expand to more than 64 rules', () => {
    expect(runCheckWithDenyRules(`Read(${'{a,b}'.repeat(40)})`)[0].fix).toBeUndefined();
  });
});
