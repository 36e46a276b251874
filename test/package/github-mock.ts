// A loopback mock of GitHub's REST endpoints for issue comments: https://docs.github.com/rest/issues/comments
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export const TOKEN = 'test-token';
export const REPOSITORY = 'owner/app';
export const PULL_NUMBER = 7;

/** Starts a server for the current test. `comments` is its state, and `requests` lists the methods that it received. */
export async function startGithubMock({ isReadOnly = false } = {}) {
  const comments = [];
  const requests = [];

  function addComment(login, body) {
    const id = comments.length + 1;
    const user = login && { login, type: login.endsWith('[bot]') ? 'Bot' : 'User' };
    comments.push({ id, url: `${apiUrl}/repos/${REPOSITORY}/issues/comments/${id}`, body, user });
    return comments.at(-1);
  }

  function listComments(url) {
    const pageSize = Math.min(Number(url.searchParams.get('per_page') ?? 30), 100);
    const page = Number(url.searchParams.get('page') ?? 1);
    const lastPage = Math.ceil(comments.length / pageSize);
    const link = Object.entries({
      ...(page > 1 && { prev: page - 1 }),
      ...(page < lastPage && { next: page + 1, last: lastPage }),
    })
      .map(([rel, target]) => `<${url.origin}${url.pathname}?per_page=${pageSize}&page=${target}>; rel="${rel}"`)
      .join(', ');
    return [200, comments.slice((page - 1) * pageSize, page * pageSize), link ? { link } : {}];
  }

  async function handleRequest(request) {
    const { method, headers } = request;
    const url = new URL(request.url, apiUrl);
    requests.push(method);
    if (headers.authorization !== `Bearer ${TOKEN}`) return [401, { message: 'Bad credentials' }];
    const isCollection = url.pathname === `/api/v3/repos/${REPOSITORY}/issues/${PULL_NUMBER}/comments`;
    const comment = comments.find((candidate) => candidate.url === url.href);
    if (method === 'GET' && isCollection) return listComments(url);
    if (!(method === 'POST' && isCollection) && !(method === 'PATCH' && comment))
      return [404, { message: 'Not Found' }];
    if (isReadOnly) return [403, { message: 'Resource not accessible by integration' }];
    const { body } = await json(request);
    if (!body || [...body].length > 65_536) return [422, { message: 'Validation Failed' }];
    return comment ? [200, Object.assign(comment, { body })] : [201, addComment('github-actions[bot]', body)];
  }

  const server = createServer(async (request, response) => {
    const [status, body, headers] = await handleRequest(request);
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  // With the path prefix of GitHub Enterprise Server.
  const apiUrl = `http://127.0.0.1:${server.address().port}/api/v3`;
  return { server, apiUrl, comments, requests, addComment };
}
