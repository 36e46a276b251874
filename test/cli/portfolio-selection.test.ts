import { describe, expect, it } from 'vitest';
import { auditAll, suggest } from '../../src/api/index.ts';
import { isChromiumSkipped, useChromium } from '../report/html/browser.ts';
import { runCli } from '../support/cli.ts';
import { createTestHost } from '../support/project.ts';

const createWorkflow = (trigger) =>
  `on: ${trigger}\njobs:\n  run:\n    runs-on: ubuntu-latest\n    steps:\n      - run: claude -p "Summarize"\n`;
const DIRS = ['guarded', 'typo', 'issues', 'manual job'];

const createHost = () =>
  createTestHost({
    'company.json': { require: { publish: 'ask' } },
    'guarded/.claude/settings.json': suggest({ host: createTestHost() }),
    'typo/.claude/settings.json': { permissions: { deny: ['bash(rm:*)'], ask: ['Bash(sudo apt-get *)'] } },
    'issues/.git/HEAD': '',
    'issues/.github/workflows/triage.yml': createWorkflow('issues'),
    'manual job/.git/HEAD': '',
    'manual job/.github/workflows/manual.yml': createWorkflow('workflow_dispatch'),
  });

it.each([
  ['--filter hazard=sudo', ['typo', 'issues', 'manual job']],
  ['--filter check=dead-rule', ['typo']],
  ['--filter invocation', ['issues', 'manual job']],
  ['--filter invocation=untrusted', ['issues']],
  ['--filter invocation=*manual*', ['manual job']],
  ['--filter invocation --filter check=dead-rule', []],
  ['--sort hazard=sudo', ['issues', 'manual job', 'typo', 'guarded']],
  ['--sort check=dead-rule --sort invocation', ['typo', 'issues', 'manual job', 'guarded']],
])('selects the projects for %s, and keeps the exit status', async (flags, expected) => {
  const run = (format) => runCli(createHost(), [...DIRS, ...flags.split(' '), '--format', format]);
  const { status, stdout } = await run('json');
  expect([status, JSON.parse(stdout).projects.map(({ dir }) => dir)]).toEqual([1, expected]);
  const listed = [...(await run('terminal')).stdout.matchAll(/^(?:PASSED|FAILED) {2}([a-z ]+):/gm)].map(
    ([, dir]) => dir,
  );
  expect(listed.toSorted()).toEqual(expected.toSorted());
  if (flags.includes('--sort')) expect(listed).toEqual(expected);
});

it.each(['hazard=sudoo', 'check=', 'check=absent', 'name'])('rejects the criterion %s', async (criterion) => {
  expect((await runCli(createHost(), [...DIRS, '--filter', criterion])).status).toBe(2);
});

it.each([[DIRS], [['manual job']]])('proposes a command that closes the hazards of the floor in %j', async (dirs) => {
  const host = createHost();
  const args = [...dirs, '--sources', 'project', '--extends', 'company.json'];
  const { stdout } = await runCli(host, [...args, '--format', 'markdown']);
  const [, command] = /`perm-audit (suggest --write [^`]+)`/.exec(stdout);
  await runCli(
    host,
    command.match(/'[^']*'|\S+/g).map((word) => word.replaceAll("'", '')),
  );
  expect((await runCli(host, [...args, '--format', 'json'])).stdout).not.toMatch(/missing-deny|leaky-deny/);
});

describe.skipIf(isChromiumSkipped)('the HTML controls', () => {
  const openPage = useChromium();

  it('filter and sort the table and the details, and survive a reload', async () => {
    const page = await openPage(auditAll(DIRS, { host: createHost() }));
    async function listVisibleProjects() {
      const rows = await page.locator('[data-follows]:visible th').allTextContents();
      expect(await page.locator('#details summary:visible b').allTextContents()).toEqual(rows);
      return rows;
    }
    await page.selectOption('[name="sort"]', 'check=dead-rule');
    expect((await listVisibleProjects())[0]).toBe('typo');
    await page.selectOption('[name="hazard"]', 'hazard=sudo');
    expect(await listVisibleProjects()).toEqual(['typo', 'issues', 'manual job']);
    await page.selectOption('[name="invocation"]', 'invocation=untrusted');
    await page.reload();
    expect(await listVisibleProjects()).toEqual(['issues']);
  }, 60_000);
});
