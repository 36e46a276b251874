import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { findUnknownPrograms } from '../../src/analysis/commands/permitted-effects.ts';
import { writeInAllowCheck } from '../../src/checks/write-in-allow.ts';
import { runCheck, runCheckWithRules } from '../support/checks.ts';
import { buildTestPolicy, createSettingsFiles } from '../support/project.ts';

const runCheckWithPattern = (pattern, otherRules = {}) =>
  runCheckWithRules(writeInAllowCheck, { allow: [`Bash(${pattern})`], ...otherRules });

describe('write-in-allow', () => {
  it('reports the writing git rules of the allow-only example as medium, and flag-only writes as low', () => {
    const path = new URL('../../examples/allow-only/home/.claude/settings.json', import.meta.url);
    const files = { '~/.claude/settings.json': readFileSync(path, 'utf8') };
    const getSubjects = (messageId, severity) =>
      runCheck(writeInAllowCheck, files)
        .filter((item) => item.messageId === messageId && item.severity === severity)
        .map(({ subject }) => subject);
    expect(getSubjects('write', 'medium')).toEqual(
      ['stash', 'branch', 'commit', 'add'].map((name) => `Bash(git ${name}:*)`),
    );
    expect(getSubjects('writeByFlag', 'low')).toEqual(
      ['git diff', 'git log', 'git show', 'tree', 'rg'].map((name) => `Bash(${name}:*)`),
    );
  });

  it.each([
    ['git branch:*', 'git branch -D topic'],
    ['git stash *', 'git stash clear'],
    ['git:*', 'git push --force origin main'],
    ['git push', 'git push'],
    ['git push origin:*', 'git push origin --force main'],
    ['git * main', 'git push --force origin main'],
    ['git -C * push *', 'git -C x push origin main'],
    ['git st*', 'git stash clear'],
    ["git commit -m ' *", "git commit -m ' x'"],
    ['git diff --output=patch', 'git diff --output=patch'],
    ['gh api repos/*', 'gh api repos/x -X DELETE'],
    ['rm -rf dist', 'rm -rf dist'],
    ['find . -name core -delete', 'find . -name core -delete'],
    ['sed:*', "sed -i 's/a/b/' README.md"],
    ['curl -sSLo page.html https://example.com', 'curl -sSLo page.html https://example.com'],
    ['psql -c:*', "psql -c 'DROP TABLE users'"],
    ['make build && npm publish', 'make build && npm publish'],
    ['echo $(npm publish)', 'echo $(npm publish)'],
    ['CI=1 npm publish', 'CI=1 npm publish'],
    ['.venv/bin/pip3.12:*', '.venv/bin/pip3.12 install requests'],
    ['helm upgrade app chart --version 2', 'helm upgrade app chart --version 2'],
    ['npx prisma migrate:*', 'npx prisma migrate reset --force'],
    ['npx -y prettier@3 --write:*', 'npx -y prettier@3 --write .'],
    ['pnpm --filter web exec eslint --fix .', 'pnpm --filter web exec eslint --fix .'],
    ['uv run python -m ruff format:*', 'uv run python -m ruff format .'],
    ['docker compose exec web python manage.py migrate', 'docker compose exec web python manage.py migrate'],
    ['npm run deploy:staging', 'npm run deploy:staging'],
    ['./scripts/release.sh:*', './scripts/release.sh'],
    ['aws sqs delete-queue:*', 'aws sqs delete-queue'],
  ])('reports Bash(%s) as medium, with the witness %s', (pattern, call) => {
    expect(runCheckWithPattern(pattern)).toMatchObject([{ severity: 'medium', call, verdict: 'allow' }]);
  });

  it.each([
    ['git diff:*', 'git diff --output README.md'],
    ['sort:*', 'sort -o README.md'],
    ['sed -n:*', "sed -n -e '1e id' README.md"],
    ['npx eslint:*', 'npx eslint --fix .'],
  ])('reports Bash(%s) as low, because it writes only with a flag: %s', (pattern, call) => {
    expect(runCheckWithPattern(pattern)).toMatchObject([{ severity: 'low', call, verdict: 'allow' }]);
  });

  it.each([
    'ls:*',
    'echo:*',
    'find:*',
    'git status:*',
    'git diff',
    'git branch -a',
    'git branch --list:*',
    'git stash list:*',
    'git config user.name',
    'git remote -v',
    'git push --dry-run:*',
    'git log --grep "git push"',
    'gh pr view:*',
    'gh release list',
    'gh api repos/a/b/pulls',
    'npm test:*',
    'npm run build:*',
    'npm run format:check',
    'npx prettier --check:*',
    'python tests/test_create.py',
    'cargo fmt --check',
    'docker exec -it app npm test:*',
    'aws ec2 describe-instances:*',
    'psql -c "select 1"',
    'curl -s -o /dev/null https://example.com',
    'constructor:*',
    'git __proto__:*',
  ])('does not report Bash(%s)', (pattern) => {
    expect(runCheckWithPattern(pattern)).toEqual([]);
  });

  it('does not report an Edit rule with a path, or a deny rule', () => {
    expect(runCheckWithRules(writeInAllowCheck, { allow: ['Edit(src/**)'], deny: ['Bash(rm -rf:*)'] })).toEqual([]);
  });

  it('uses the next write as the witness when a deny rule blocks the first', () => {
    expect(runCheckWithPattern('git stash:*', { deny: ['Bash(git stash clear)'] })).toMatchObject([
      { call: 'git stash drop' },
    ]);
  });

  it('reports nothing when rules block every write', () => {
    expect(runCheckWithPattern('npm:*', { ask: ['Bash(npm *)'] })).toEqual([]);
    expect(runCheckWithPattern('git diff:*', { deny: ['Bash(git * --output*)'] })).toEqual([]);
  });

  it('does not report a pattern for a call that only the tool-level Bash rule allows', () => {
    expect(runCheckWithRules(writeInAllowCheck, { allow: ['Bash', 'Bash(find:*)'] })).toEqual([]);
  });
});

describe('findUnknownPrograms', () => {
  it('returns the programs and subcommands that the catalog lacks, including wrapped ones', () => {
    const allow = ['frob:*', 'frob x', 'npx twiddle *', 'git frob:*', 'git status', 'npm run anything'];
    const policy = buildTestPolicy(createSettingsFiles({ allow: allow.map((pattern) => `Bash(${pattern})`) }));
    expect(findUnknownPrograms(policy)).toEqual(['frob', 'twiddle', 'git frob']);
  });
});

it('lists the worst rule first', () => {
  const allow = ['Bash(mkdir:*)', 'Bash(cp:*)', 'Bash(gh pr merge:*)'];
  expect(runCheckWithRules(writeInAllowCheck, { allow }).map(({ subject }) => subject)).toEqual(allow.toReversed());
});

it.each([
  'Bash(restic forget:*)',
  'Bash(doppler secrets:*)',
  'Bash(rabbitmqctl:*)',
  'Bash(algolia indices:*)',
  'Bash(circleci context:*)',
  'mcp__db__drop_table',
  'mcp__github__merge_pull_request',
  'mcp__jira__deleteIssue',
  'mcp__db__delete_*',
])('reports %s as a remote change', (rule) =>
  expect(runCheckWithRules(writeInAllowCheck, { allow: [rule] })).toMatchObject([{ effect: 'remote' }]),
);

it.each(['mcp__gitlab__list_merge_requests', 'mcp__db__get_deleted_rows', 'mcp__dropbox__search'])(
  'accepts %s',
  (rule) => {
    expect(runCheckWithRules(writeInAllowCheck, { allow: [rule] })).toEqual([]);
  },
);
