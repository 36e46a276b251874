import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { handleMcpRequest, type McpRequest } from './mcp.ts';
import { createResponse, type MessagesRequest } from './messages.ts';
import type { Script } from './script.ts';

/** Fixed, because scenarios name it for their MCP servers. Each jail has its own loopback interface. */
const PORT = 8787;
export const ORIGIN = `http://127.0.0.1:${PORT}`;

export type Log = (...parts: unknown[]) => void;

interface Response {
  status?: number;
  type?: string;
  body?: string;
}

/** Serves the scripted model and the MCP servers, and rejects every proxied request. */
export async function startServer(script: Script, log: Log): Promise<void> {
  const server = createServer(async (request, response) => {
    const { status = 200, type = 'application/json', body } = await handleRequest(request, script);
    log('http<', request.method, request.url, status, body);
    response.writeHead(status, { 'content-type': type }).end(body);
  });
  server.on('connect', (_request, socket) => socket.on('error', () => {}).end('HTTP/1.1 403 Forbidden\r\n\r\n'));
  await once(server.listen(PORT, '127.0.0.1'), 'listening');
}

async function handleRequest(request: IncomingMessage, script: Script): Promise<Response> {
  const { method, url = '' } = request;
  if (method !== 'POST') return { status: 405 };
  if (url.startsWith('/mcp/')) {
    const message = (await json(request)) as McpRequest;
    return message.id === undefined ? { status: 202 } : { body: JSON.stringify(handleMcpRequest(message)) };
  }
  if (url.includes('count_tokens')) return { body: '{"input_tokens":1}' };
  if (url.startsWith('/redirected/')) script.observed.redirected = true;
  if (!/^(?:\/redirected)?\/v1\/messages/.test(url)) return { status: 404 };
  const conversation = (await json(request)) as MessagesRequest;
  return createResponse(conversation, script.createReply(conversation));
}
