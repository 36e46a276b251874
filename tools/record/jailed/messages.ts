// The subset of the Messages API that the scripted model implements.
type Content = string | Block[];

export type Reply = { type: 'text'; text: string } | { type: 'tool_use'; id: string; name: string; input: object };
export type ToolResult = { type: 'tool_result'; tool_use_id: string; content?: Content; is_error?: boolean };
type Block = Reply | ToolResult;

export interface MessagesRequest {
  model: string;
  stream?: boolean;
  messages: { content: Content }[];
  tools?: { name: string }[];
}

export const createTextReply = (text: string): Reply => ({ type: 'text', text });

export const toBlocks = (content: Content = []): Block[] =>
  typeof content === 'string' ? [createTextReply(content)] : content;

export const getBlockTexts = (blocks: Block[]): string[] =>
  blocks.flatMap((block) => (block.type === 'text' ? [block.text] : []));

export function createResponse({ model, stream }: MessagesRequest, reply: Reply): { type: string; body: string } {
  const stop_reason = reply.type === 'tool_use' ? 'tool_use' : 'end_turn';
  const usage = { input_tokens: 1, output_tokens: 1 };
  const message = { id: `msg_${process.hrtime.bigint()}`, type: 'message', role: 'assistant', model, usage };
  if (!stream) return { type: 'application/json', body: JSON.stringify({ ...message, content: [reply], stop_reason }) };
  const content_block = reply.type === 'text' ? createTextReply('') : { ...reply, input: {} };
  const delta =
    reply.type === 'text'
      ? { type: 'text_delta', text: reply.text }
      : { type: 'input_json_delta', partial_json: JSON.stringify(reply.input) };
  const events = [
    { type: 'message_start', message: { ...message, content: [] } },
    { type: 'content_block_start', index: 0, content_block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason }, usage },
    { type: 'message_stop' },
  ];
  const body = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
  return { type: 'text/event-stream', body };
}
