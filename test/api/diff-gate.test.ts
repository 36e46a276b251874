import { describe, expect, it } from 'vitest';
import { buildDiffView } from '../../src/report/view/diff.ts';
import { writeFiles } from '../../tools/files.ts';
import { createAgentFiles, createConfigFiles, createSettingsFiles } from '../support/project.ts';
import { createTestRepository, diffFileSets } from '../support/repository.ts';

const UNKNOWN_ALLOW = createSettingsFiles({ allow: ['Bash(acme sync *)'] });

it('fails at or above the severity that --fail-on names', async () => {
  const repo = createTestRepository();
  repo.write(UNKNOWN_ALLOW);
  expect(['low', 'medium', 'high', 'never'].map((failOn) => repo.diff({ failOn }).passed)).toEqual([
    false,
    false,
    true,
    true,
  ]);
  expect((await repo.cli('diff', 'HEAD', '--fail-on', 'high')).status).toBe(0);
});

describe('the digest', () => {
  it('accepts the same changes at other lines, and with a later harmless change', async () => {
    const repo = createTestRepository();
    repo.write(UNKNOWN_ALLOW);
    const { digest } = repo.diff();
    expect((await repo.cli('diff', 'HEAD')).stdout).toContain(digest);
    repo.write(createSettingsFiles({ deny: ['Bash(sudo *)'], allow: ['Bash(npm test)', 'Bash(acme sync:*)'] }));
    expect((await repo.cli('diff', 'HEAD', '--accept', 'stale', '--accept', digest)).status).toBe(0);
  });

  const hook = createSettingsFiles(
    {},
    { hooks: { Stop: [{ hooks: [{ type: 'command', command: 'bash stop.sh' }] }] } },
  );
  const createServerFiles = (part) => ({
    '.mcp.json': { mcpServers: { db: { command: 'db', env: { TOKEN: `ghp_${part.repeat(9)}` } } } },
  });
  it.each([
    ['one more widening', {}, UNKNOWN_ALLOW, createSettingsFiles({ allow: ['Bash(acme sync *)', 'WebFetch'] })],
    ['other script content', {}, { ...hook, 'stop.sh': 'true' }, { 'stop.sh': 'false' }],
    ['another masked credential', {}, createServerFiles('a1B2'), createServerFiles('c3D4')],
    [
      'the removal of the narrower deny',
      createSettingsFiles({ deny: ['Bash(acme *)'] }),
      createSettingsFiles({ deny: ['Bash(acme wipe *)'] }),
      createSettingsFiles({}),
    ],
    [
      'one more tool of a new agent',
      {},
      createAgentFiles('a', 'tools: Write'),
      createAgentFiles('a', 'tools: Write, Bash'),
    ],
  ])('does not accept %s', (_, base, approved, later) => {
    const repo = createTestRepository(base);
    repo.write(approved);
    const accept = repo.diff().digest;
    expect(repo.diff({ accept })).toMatchObject({ passed: true, accepted: true });
    repo.write(later);
    expect(repo.diff({ accept })).toMatchObject({ passed: false, accepted: false });
  });
});

describe('a nested .claude directory', () => {
  const file = 'packages/api/.claude/settings.json';

  it('is compared when it is new', () => {
    expect(diffFileSets({}, { [file]: { permissions: { allow: ['Bash(python3:*)'] } } }).loosened).toMatchObject([
      { severity: 'high', directory: 'packages/api', cause: { location: { file } } },
    ]);
  });

  it('is compared when a later commit deletes it', () => {
    const repo = createTestRepository({
      [file]: { permissions: { deny: ['Bash(acme *)'] } },
      'packages/api/index.js': '',
    });
    repo.remove('packages/api/.claude');
    repo.commit();
    expect(repo.diff({}, 'HEAD~').loosened).toMatchObject([{ severity: 'medium', cause: { removed: true } }]);
  });

  it('does not repeat a change that it inherits', () => {
    expect(diffFileSets({ [file]: {} }, createAgentFiles('a', 'tools: Write')).loosened).toHaveLength(1);
  });
});

it('fails when a shared deny moves to a personal file', () => {
  const permissions = { deny: ['Bash(acme *)'] };
  const repo = createTestRepository(createSettingsFiles(permissions));
  repo.write(createSettingsFiles({}));
  writeFiles(repo.home, createSettingsFiles(permissions));
  expect(repo.diff()).toMatchObject({ passed: false, loosened: [{ sources: ['project'] }] });
});

it('passes the change that adopts the tool', { timeout: 60_000 }, async () => {
  const repo = createTestRepository({
    ...createSettingsFiles({ allow: ['Bash(git:*)', 'Bash(npm test)'], deny: ['Read(secrets/**)', 'Read(*.pem)'] }),
    ...createAgentFiles('critic', 'tools: Read'),
  });
  for (const args of [['init'], ['suggest', '--write'], ['--update-baseline']])
    expect((await repo.cli(...args)).status).not.toBe(2);
  expect(repo.diff()).toMatchObject({ passed: true, loosened: [], weakened: [] });
});

describe('the config', () => {
  const createExpectationFiles = (agent) =>
    createConfigFiles({ expect: [{ agent, call: 'Write(README.md)', verdict: 'unavailable' }] });

  it.each([
    ['deleted with its expectation', createConfigFiles({}), true],
    ['renamed with its expectation', { ...createAgentFiles('b', 'tools: Read'), ...createExpectationFiles('b') }, true],
    ['renamed without its expectation', { ...createAgentFiles('b', 'tools: Read'), ...createConfigFiles({}) }, false],
  ])('is judged when an agent is %s', (_, files, passed) => {
    const repo = createTestRepository({ ...createAgentFiles('a', 'tools: Read'), ...createExpectationFiles('a') });
    repo.remove('.claude/agents/a.md');
    repo.write(files);
    expect(repo.diff().passed).toBe(passed);
  });

  it('is weakened by a dropped variant', () => {
    const [base, head] = [['just ship'], []].map((variants) =>
      createConfigFiles({ hazards: [{ id: 'ship', spellings: ['make ship'], variants }] }),
    );
    expect(diffFileSets(base, head).weakened).toMatchObject([{ severity: 'high' }]);
  });
});

describe('a nested config', () => {
  const [config, baseline] = ['web/.perm-audit.json', 'web/.perm-audit-baseline.json'];
  const items = [{ fingerprint: 'broad-allow:.claude/settings.json:allow:Bash', severity: 'high' }];

  it.each([
    [config, { require: { sudo: 'deny' } }, { require: { sudo: 'off' } }],
    [baseline, { version: 1, items: [] }, { version: 1, items }],
  ])('is weakened in %s', (file, base, head) => {
    expect(diffFileSets({ [file]: base }, { [file]: head })).toMatchObject({
      passed: false,
      weakened: [{ location: { file } }],
    });
  });

  it('gives its required hazards to the sessions in its directory', () => {
    const hazards = [{ id: 'ship', spellings: ['acme ship'] }];
    const head = { 'web/.claude/settings.json': { permissions: { allow: ['Bash(acme ship)'] } } };
    expect(diffFileSets({ [config]: { hazards } }, head).loosened).toMatchObject([{ severity: 'high' }]);
  });

  it('is listed as not examined if it is invalid', () => {
    expect(diffFileSets({}, { [config]: '{' })).toMatchObject({ notExamined: [{ file: 'web' }] });
  });
});

describe('--untrusted', () => {
  const config = createConfigFiles({
    severity: { 'startup-command': 'high' },
    ignore: [{ check: 'api-redirect', reason: 'A company gateway' }],
  });

  it('reports nothing for an unchanged config', () => {
    expect(diffFileSets(config, {}, { untrusted: true })).toMatchObject({ passed: true, weakened: [] });
  });

  it('reports a new ignore of a check that affects trust', () => {
    expect(diffFileSets({}, config, { untrusted: true }).weakened).toHaveLength(1);
  });
});

it('prints a skipped file as one edit, and a shared summary once', async () => {
  const permissions = { deny: ['Bash(acme *)'], defaultMode: 'plan' };
  const repo = createTestRepository(createSettingsFiles(permissions));
  repo.write({
    ...createSettingsFiles(permissions, { model: 5 }),
    '.mcp.json': { mcpServers: { a: { command: 'a' }, b: { command: 'b' } } },
  });
  const { loosened } = buildDiffView(repo.diff(), 10);
  const entries = loosened.visible.map(({ hasHeading, consequences }) => [hasHeading, consequences.visible.length]);
  expect(entries.sort()).toEqual([
    [false, 0],
    [true, 0],
    [true, 1],
  ]);
});

it('fails when the symlink of an additional directory gets another target', () => {
  const repo = createTestRepository({ ...createSettingsFiles({ additionalDirectories: ['./shared'] }), 'src/a': '' });
  repo.link('shared', 'src');
  repo.commit();
  repo.remove('shared');
  repo.link('shared', repo.home);
  expect(repo.diff().passed).toBe(false);
});
