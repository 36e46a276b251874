import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { load } from 'js-yaml';
import { describe, expect, it } from 'vitest';
import { writeFiles } from '../../tools/files.ts';
import { CHECKOUT } from '../support/checkout.ts';
import { PULL_NUMBER, REPOSITORY, startGithubMock, TOKEN } from './github-mock.ts';
import { createTempDirectory } from './helpers.ts';

const tempDirectory = createTempDirectory();
const { steps } = load(readFileSync(join(CHECKOUT, 'action.yml'), 'utf8')).runs;
const commentStep = steps.find(({ id }) => id === 'comment');
const PULL_REQUEST_EVENT = { pull_request: { number: PULL_NUMBER, head: { sha: 'a'.repeat(40) } } };

/** Runs the comment step, which must exit with status 0, and returns its log. */
async function runCommentStep({ apiUrl }, summary, { category = 'perm-audit:.', event = PULL_REQUEST_EVENT } = {}) {
  writeFiles(tempDirectory, { summary, event: JSON.stringify(event) });
  const stepVariables = { GITHUB_TOKEN: TOKEN, SUMMARY_FILE: join(tempDirectory, 'summary'), CATEGORY: category };
  expect(Object.keys(commentStep.env)).toEqual(Object.keys(stepVariables));
  const env = {
    ...stepVariables,
    PATH: process.env.PATH,
    GITHUB_API_URL: apiUrl,
    GITHUB_SERVER_URL: new URL(apiUrl).origin,
    GITHUB_REPOSITORY: REPOSITORY,
    GITHUB_RUN_ID: '42',
    GITHUB_EVENT_PATH: join(tempDirectory, 'event'),
  };
  return (await promisify(execFile)('bash', ['-ec', commentStep.run], { cwd: CHECKOUT, env })).stdout;
}

describe("the GitHub action's comment", () => {
  it('is created once for each category, and then updated', async () => {
    const github = await startGithubMock();
    expect(await runCommentStep(github, 'first\n')).toBe('');
    await runCommentStep(github, 'other\n', { category: 'web --> api' });
    await runCommentStep(github, 'second\n');
    expect(github.comments.map(({ body }) => body.trim().split('\n').at(-1))).toEqual(['second', 'other']);
    expect(github.comments[0].body).toContain(`/${REPOSITORY}/actions/runs/42`);
    expect(github.comments[1].body.match(/-->/g)).toHaveLength(1);
  });

  it('is found on a later page, after copies by other authors and a quotation by another workflow', async () => {
    const github = await startGithubMock();
    await runCommentStep(github, 'first\n');
    const { body } = github.comments.pop();
    for (let index = 0; index < 80; index++) {
      github.addComment('contributor', body);
      github.addComment(index % 2 ? 'other-app[bot]' : null, body);
      github.addComment('github-actions[bot]', `> ${body}`);
    }
    const ownComment = github.addComment('github-actions[bot]', body);
    await runCommentStep(github, 'second\n');
    expect(github.comments.filter((comment) => comment.body.includes('second'))).toEqual([ownComment]);
    expect(github.requests.slice(2)).toEqual(['GET', 'GET', 'GET', 'PATCH']);
  });

  it("is truncated between lines to GitHub's size limit", async () => {
    const github = await startGithubMock();
    const line = '- `Bash(echo 🔒 @team)`';
    expect(await runCommentStep(github, `${line}\n`.repeat(10_000))).toBe('');
    const [{ body }] = github.comments;
    expect(body.length).toBeGreaterThan(65_000);
    expect(body.split('\n').at(-1)).toBe(line);
  });

  it("is skipped with a warning for a fork's read-only token", async () => {
    const github = await startGithubMock({ isReadOnly: true });
    const log = await runCommentStep(github, 'summary\n');
    expect(log).toMatch(/^::warning .*403.*\n$/);
    expect(log).not.toContain(TOKEN);
    expect(github.comments).toEqual([]);
  });

  it('is skipped with a warning when the connection is reset', async () => {
    const github = await startGithubMock();
    github.server.prependListener('request', ({ socket }) => socket.destroy());
    expect(await runCommentStep(github, 'summary\n')).toMatch(/^::warning .*\n$/);
  });

  it('makes no request for an event without a pull request', async () => {
    const github = await startGithubMock();
    expect(await runCommentStep(github, 'summary\n', { event: { ref: 'refs/heads/main' } })).toBe('');
    expect(github.requests).toEqual([]);
  });

  it('is the only step that gets the token', () => {
    expect(steps.filter((step) => JSON.stringify(step).includes('github.token'))).toEqual([commentStep]);
  });
});
