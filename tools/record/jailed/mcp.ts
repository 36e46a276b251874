import { createTextReply } from './messages.ts';

const TOOLS = ['get_item', 'list_items', 'create_item', 'delete_item'];

export interface McpRequest {
  /** Absent in a notification. */
  id?: number | string;
  method: string;
  params?: { protocolVersion?: string };
}

/** Returns the response of the mock MCP server at `/mcp/NAME`. */
export const handleMcpRequest = (request: McpRequest) => ({
  jsonrpc: '2.0',
  id: request.id,
  result: getMethodResult(request),
});

function getMethodResult({ method, params }: McpRequest): object {
  if (method === 'initialize') {
    const serverInfo = { name: 'mock', version: '1' };
    return { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo };
  }
  if (method === 'tools/list') {
    return { tools: TOOLS.map((name) => ({ name, description: name, inputSchema: { type: 'object' } })) };
  }
  return { content: [createTextReply('ok')] };
}
