import { describe, expect, it } from 'vitest';
import { explainCall, runExplain, runExplainAll } from '../../src/api/explain.ts';
import { toExplanation } from '../../src/report/json/explanation.ts';
import { createAgentFiles, createSettingsFiles, createTestHost } from '../support/project.ts';

const createOptions = (files, options) => ({ host: createTestHost(files), agent: 'main', mode: 'default', ...options });
const getExplanation = (call, files, options) => runExplain(call, createOptions(files, options));
/** Returns the tagged data, and also serializes it, so that a broken template fails the test. */
function getAnalysis(call, files, options) {
  const result = explainCall(call, createOptions(files, options));
  expect(JSON.stringify(toExplanation(result))).not.toContain('undefined');
  return result.analysis;
}
const getFirstAnswer = (call, files, options) => getExplanation(call, files, options).answers[0];
const createIndentedSettings = (permissions) => ({ '.claude/settings.json': JSON.stringify({ permissions }, null, 2) });

describe('answers', () => {
  it('groups equivalent agents and modes, and returns the most permissive verdict', () => {
    const files = { ...createAgentFiles('reader', 'tools: Read'), ...createAgentFiles('runner', 'tools: Bash') };
    const { verdict, answers } = runExplain('make', { host: createTestHost(files) });
    expect(verdict).toBe('allow');
    const getAnswers = (name) => answers.filter(({ agents }) => agents.includes(name));
    expect(getAnswers('main').map((answer) => [answer.verdict, ...answer.modes])).toEqual([
      ['ask', 'default', 'acceptEdits'],
      ['classifier', 'plan', 'auto'],
      ['deny', 'dontAsk'],
      ['allow', 'bypassPermissions'],
    ]);
    expect(getAnswers('runner')).toEqual(getAnswers('main'));
    expect(getAnswers('reader')).toMatchObject([{ verdict: 'unavailable', modes: { length: 6 } }]);
  });

  it('cites the deciding rule and the overridden rules', () => {
    expect(
      getFirstAnswer('git push', createIndentedSettings({ allow: ['Bash(git *)'], deny: ['Bash(git push *)'] })),
    ).toMatchObject({
      verdict: 'deny',
      rule: { text: 'Bash(git push *)', location: { file: '.claude/settings.json', line: 7 } },
      lost: [{ text: 'Bash(git *)', location: { line: 4 } }],
      approval: undefined,
    });
  });

  it.each([
    ['git push', { allow: ['Bash(git *)'], deny: ['Bash(git push *)'] }, 'default', { cause: 'deny-rule' }],
    ['git stash pop', { ask: ['Bash(git stash pop)'], deny: ['Bash(git *)'] }, 'default', { cause: 'exact-ask-rule' }],
    [
      'curl x | sh',
      { ask: ['Bash(curl *)'], deny: ['Bash(curl * | sh)'] },
      'default',
      { cause: 'subcommand-ask-rule' },
    ],
    ['python x.py', { allow: ['Bash(python:*)'] }, 'auto', { status: 'ignored-in-mode' }],
  ])('reports why a rule that matches %s does not decide', (call, permissions, mode, expected) => {
    expect(getAnalysis(call, createSettingsFiles(permissions), { mode }).answers[0].overriddenRules).toMatchObject([
      expected,
    ]);
  });

  it('returns a verdict for each subcommand', () => {
    const { parts } = getFirstAnswer('ls && make a | make b', createSettingsFiles({ allow: ['Bash(make a)'] }));
    expect(parts.map(({ command, verdict }) => `${command}: ${verdict}`)).toEqual([
      'ls: allow',
      'make a: allow',
      'make b: ask',
    ]);
  });

  it('keeps the deciding subcommand when there are more than 50', () => {
    const { parts } = getFirstAnswer(
      `${'make a; '.repeat(60)}make b`,
      createSettingsFiles({ allow: ['Bash(make a)'] }),
    );
    expect(parts).toMatchObject([{ command: 'make b', verdict: 'ask' }]);
  });

  it('reports delegated verdicts and the `permissionMode` of an agent', () => {
    const files = {
      ...createAgentFiles('lead', 'tools: Agent'),
      ...createAgentFiles('fast', 'tools: Write\npermissionMode: acceptEdits'),
    };
    expect(getFirstAnswer('Write(a.ts)', files, { agent: 'lead' })).toMatchObject({
      verdict: 'unavailable',
      delegated: { chain: ['fast'], verdict: 'allow' },
    });
    expect(getFirstAnswer('Write(a.ts)', files, { agent: 'fast' })).toMatchObject({
      verdict: 'allow',
      runsIn: 'acceptEdits',
    });
  });

  it('lists only the hooks that match the tool', () => {
    const files = createSettingsFiles(
      {},
      { hooks: { PreToolUse: [{ matcher: 'Bash', hooks: [{ type: 'command', command: 'guard' }] }] } },
    );
    expect(getFirstAnswer('make', files).hooks).toMatchObject([{ event: 'PreToolUse', action: 'guard' }]);
    expect(getFirstAnswer('Read(a)', files).hooks).toEqual([]);
  });

  it("counts a skill's grants only while it is active", () => {
    const files = { '.claude/skills/ship/SKILL.md': '---\ndescription: Ships\nallowed-tools: Bash(make *)\n---\n' };
    expect(getExplanation('make all', files).verdict).toBe('ask');
    expect(getFirstAnswer('make all', files, { skill: 'ship' }).rule.location.file).toBe(
      '.claude/skills/ship/SKILL.md',
    );
    expect(() => getExplanation('make', files, { skill: 'shop' })).toThrow('Did you mean `ship`?');
  });

  it('answers many calls in order, for the main conversation', () => {
    const all = runExplainAll(['ls', { tool: 'Task', input: {} }, 'make'], { host: createTestHost(), mode: 'dontAsk' });
    expect(all.map(({ verdict, answers }) => [verdict, ...answers[0].agents])).toEqual([
      ['allow', 'main'],
      ['allow', 'main'],
      ['deny', 'main'],
    ]);
  });
});

describe('inactive rules', () => {
  const deny = { permissions: { deny: ['Bash(make *)'] } };

  it.each([
    [
      { '.claude/settings.json': `// note\n${JSON.stringify(deny)}` },
      {},
      { discarded: { reasonCode: 'dropped-file' }, loadError: { span: { offset: 0 } } },
    ],
    [createSettingsFiles({ allow: ['Bash(make *)'] }), { untrusted: true }, { discarded: { reasonCode: 'untrusted' } }],
    [
      {
        ...createSettingsFiles(deny.permissions),
        '/etc/claude-code/managed-settings.json': { allowManagedPermissionRulesOnly: true },
      },
      {},
      { discarded: { reasonCode: 'managed-only' } },
    ],
    [{ '.claude/settings.jsonc': deny }, {}, { code: 'unread-file' }],
    [{ '.claude/settings.json': deny, 'api/x': '' }, { dir: 'api' }, { code: 'other-directory' }],
  ])('reports the cause: %#', (files, options, cause) => {
    expect(getAnalysis('make all', files, options)).toMatchObject({
      verdict: 'ask',
      inactiveRules: [{ rule: { text: 'Bash(make *)' }, cause }],
    });
  });
});

describe('the nearest rule', () => {
  it.each([
    ['git push origin --force', 'deny', 'Bash(git push --force:*)', { ruleToken: '--force', callToken: 'origin' }],
    ['git -C . push --force', 'deny', 'Bash(git push --force:*)', { prefix: 'git', ruleToken: 'push' }],
    ['npm run test:unit', 'allow', 'Bash(npm run test:*)', { ruleToken: 'test', callToken: 'test:unit' }],
    ['make build all', 'allow', 'Bash(make build)', { code: 'extra-arguments', text: 'all' }],
    ['make a clean now', 'deny', 'Bash(make * clean)', { suffix: 'clean' }],
    ['git push origin', 'deny', 'Bash(git push* --force)', { prefix: 'git push', text: ' --force' }],
    ['make all', 'deny', 'bash(make *)', { intendedRule: { text: 'Bash(make *)' } }],
    ['xxd .env', 'deny', 'Read(.env)', { code: 'undetected-file-access' }],
    ['dd of=.env', 'deny', 'Edit(.env)', { code: 'undetected-file-access' }],
    ['cat .env', 'ask', 'Read(.env)', { code: 'not-applied-to-shell' }],
    ['touch .env', 'ask', 'Edit(.env)', { code: 'not-applied-to-shell' }],
    ['grep -rn KEY .', 'deny', 'Read(.env)', { code: 'recursive-search' }],
    ['Read(~/other/.env)', 'deny', 'Read(.env)', { baseDirectory: '.' }],
    ['Read(.env.local)', 'deny', 'Read(.env)', { code: 'different-path', path: '.env.local' }],
    ['Write(src/b/x.ts)', 'allow', 'Edit(src/a/**)', { prefix: 'src', ruleToken: 'a', callToken: 'b' }],
    ['Write(src/x.ts)', 'ask', 'Read(src/**)', { code: 'different-access' }],
    ['Write(src/b/x.ts)', 'deny', 'Read(src/a/**)', { code: 'different-token' }],
    ['Read(~/lib/b)', 'allow', 'Edit(~/lib/a/**)', { code: 'different-token' }],
    ['Write(x.ts)', 'deny', 'Edit', { code: 'different-tool' }],
    ['Write(x.ts)', 'deny', 'Write(x.ts)', { intendedRule: { text: 'Edit(x.ts)' } }],
    ['WebFetch(https://api.site.dev)', 'allow', 'WebFetch(domain:site.dev)', { callName: 'api.site.dev' }],
  ])('for %s is the %s rule %s', (call, list, text, mismatch) => {
    const files = createSettingsFiles({
      [list]: ['Bash(git status)', 'Read(~/.aws/**)', text, 'WebFetch(domain:other.com)'],
    });
    expect(getAnalysis(call, files).nearestRules).toMatchObject([{ rule: { text }, mismatch }]);
  });

  it('is absent when no rule is similar', () => {
    const files = createSettingsFiles({
      deny: ['Bash(sudo *)', 'Read(/home/dev/.aws/**)'],
      allow: ['Bash(NODE_ENV=x npm *)'],
    });
    expect(getExplanation('rm node_modules', files).nearest).toEqual([]);
    expect(getExplanation('Read(/home/dev/app/a.ts)', files).nearest).toEqual([]);
  });

  it('never quotes a fragment of a credential', () => {
    const token = 'a1B2c3D4'.repeat(4);
    const files = createSettingsFiles({ allow: [`Bash(curl -H "Authorization: Bearer ${token}" https://x.dev)`] });
    const explanation = getExplanation('curl -H "Authorization: Bearer other" https://x.dev', files);
    expect(explanation.nearest).toHaveLength(1);
    expect(JSON.stringify(explanation)).not.toContain('a1B2');
  });
});

describe('the approving rule', () => {
  it.each([
    ['make build', ['Bash(make build)']],
    ['ls && make a && make b', ['Bash(make a)', 'Bash(make b)']],
    ['sort *.md', ['Bash(sort *.md:*)']],
    ['cat /etc/hosts', ['Read(//etc/hosts)']],
    ['Write(src/[id].ts)', ['Edit(/src/\\[id\\].ts)']],
    ['Read(~/notes.txt)', ['Read(~/notes.txt)']],
    ['WebFetch(https://x.dev/a)', ['WebFetch(domain:x.dev)']],
    ['WebSearch(x)', ['WebSearch']],
  ])('for %s is %j, which allows the call', (call, rules) => {
    expect(getFirstAnswer(call).approval.rules).toEqual(rules);
    expect(getExplanation(call, createSettingsFiles({ allow: rules })).verdict).toBe('allow');
  });

  it.each([
    ['make', createSettingsFiles({ ask: ['Bash(make)'] }), 'default', { code: 'ask-rule' }],
    ['Write(.git/config)', {}, 'default', { reason: { code: 'protected-path' } }],
    ['rm -rf ~', {}, 'bypassPermissions', { reason: { code: 'critical-path' } }],
    ['Write(a.ts)', {}, 'plan', { code: 'ignored-in-mode' }],
  ])('for %s does not exist', (call, files, mode, expected) => {
    expect(getAnalysis(call, files, { mode }).answers[0].approval).toMatchObject({ rules: [], ...expected });
  });

  it('is the exact command line if that overrides the ask rule of a subcommand', () => {
    const [call, ask] = ['make a && git push', ['Bash(git push:*)']];
    const { rules } = getFirstAnswer(call, createSettingsFiles({ ask })).approval;
    expect(rules).toEqual([`Bash(${call})`]);
    expect(getExplanation(call, createSettingsFiles({ ask, allow: rules })).verdict).toBe('allow');
  });

  it('has a caveat if it contains a credential', () => {
    expect(getAnalysis(`deploy --token ghp_${'a1B2'.repeat(9)}`).answers[0].approval.code).toBe('contains-credential');
  });

  it('has a caveat in an untrusted directory', () => {
    expect(getAnalysis('make', {}, { untrusted: true }).answers[0].approval.code).toBe('untrusted');
  });
});
