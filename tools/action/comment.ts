// The comment step of action.yml: creates or updates one comment on the pull request. It is the only code that has the
// token or uses the network.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';

/** The author of every comment that is written with the workflow's token. */
const AUTHOR_LOGIN = 'github-actions[bot]';
const MAX_BODY_LENGTH = 65_536;
const REQUEST_TIMEOUT_MS = 30_000;

interface Comment {
  url: string;
  body?: string;
  user: { login: string } | null;
}

interface PullRequest {
  number: number;
  head: { sha: string };
}

function getVariable(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`the environment variable ${name} is not set`);
  return value;
}

async function sendRequest(method: string, url: string, body?: string): Promise<Response> {
  const response = await fetch(url, {
    method,
    headers: {
      accept: 'application/vnd.github+json',
      authorization: `Bearer ${getVariable('GITHUB_TOKEN')}`,
      'content-type': 'application/json',
      'user-agent': 'perm-audit',
    },
    body: body && JSON.stringify({ body }),
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
  });
  if (response.ok) return response;
  const hint =
    response.status === 403
      ? ". The job needs `pull-requests: write`, which a fork's pull request does not get by default"
      : '';
  throw new Error(`${method} ${new URL(url).pathname} returned status ${response.status}${hint}`);
}

/** Anyone can copy `marker` into a comment, so the author must match too. */
async function findComment(pageUrl: string, marker: string): Promise<Comment | undefined> {
  const response = await sendRequest('GET', pageUrl);
  const comments = (await response.json()) as Comment[];
  const comment = comments.find(({ user, body }) => user?.login === AUTHOR_LOGIN && body?.startsWith(marker));
  const nextPageUrl = response.headers.get('link')?.match(/<([^>]+)>; rel="next"/)?.[1];
  return comment ?? (nextPageUrl ? findComment(nextPageUrl, marker) : undefined);
}

function formatBody(marker: string, { head }: PullRequest): string {
  const runUrl = `${getVariable('GITHUB_SERVER_URL')}/${getVariable('GITHUB_REPOSITORY')}/actions/runs/${getVariable('GITHUB_RUN_ID')}`;
  const header = `${marker}\nFor ${head.sha}, from [this run](${runUrl}).`;
  const summary = readFileSync(getVariable('SUMMARY_FILE'), 'utf8');
  const body = `${header}\n\n${summary}`;
  if (body.length <= MAX_BODY_LENGTH) return body;
  // Cut between lines, because the text of an unclosed code span would be rendered as Markdown.
  const bodyWithNotice = `${header} This comment is truncated; the run's summary has the rest.\n\n${summary}`;
  return bodyWithNotice.slice(0, bodyWithNotice.lastIndexOf('\n', MAX_BODY_LENGTH));
}

async function upsertComment(pullRequest: PullRequest): Promise<void> {
  const commentsUrl = `${getVariable('GITHUB_API_URL')}/repos/${getVariable('GITHUB_REPOSITORY')}/issues/${pullRequest.number}/comments`;
  // Hashed, because the category can contain `-->`.
  const marker = `<!-- perm-audit:${createHash('sha256').update(getVariable('CATEGORY')).digest('hex')} -->`;
  const body = formatBody(marker, pullRequest);
  const comment = await findComment(`${commentsUrl}?per_page=100`, marker);
  await (comment ? sendRequest('PATCH', comment.url, body) : sendRequest('POST', commentsUrl, body));
}

try {
  const event: { pull_request?: PullRequest } = JSON.parse(readFileSync(getVariable('GITHUB_EVENT_PATH'), 'utf8'));
  if (event.pull_request) await upsertComment(event.pull_request);
} catch (error) {
  // The job summary has the same text, so the job's result depends only on the gate.
  const { message, cause } = error as Error;
  const reason = (cause instanceof Error ? `${message}: ${cause.message}` : message).replace(/\s+/g, ' ');
  console.log(`::warning title=perm-audit comment::The comment was not written: ${reason}.`);
}
