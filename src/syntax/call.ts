import { getToolKind, resolveToolAlias, TOOLS } from './tools.ts';

/** One tool use, as the model requests it. Decisions are cached by object identity, so never mutate one. */
export interface Call {
  tool: string;
  input: Record<string, unknown>;
}

/** Creates a valid call of `tool`. `subject` is its command, path, URL or name. */
export function createCall(tool: string, subject = TOOLS.get(tool)?.defaultSubject): Call {
  const { field, otherInput } = TOOLS.get(tool) ?? {};
  const webSocketCall = tool === 'Monitor' && { tool, input: { ws: { url: subject }, ...otherInput } };
  if (webSocketCall && getWebSocketUrl(webSocketCall)) return webSocketCall;
  return { tool, input: field && subject !== undefined ? { [field]: subject, ...otherInput } : {} };
}

/** Parses `Tool(subject)` or a tool name. Any other text is a Bash command. */
export function parseCall(text: string): Call {
  const [, name = '', subject] = /^([A-Z]\w*|mcp__[\w-]+)(?:\((.*)\))?$/s.exec(text.trim()) ?? [];
  const tool = resolveToolAlias(name);
  return TOOLS.has(tool) || getToolKind(tool) === 'mcp' ? createCall(tool, subject) : createCall('Bash', text);
}

/** Returns the command, path, URL or name in a call's input. */
export function getCallSubject({ tool, input }: Call): string | undefined {
  const field = TOOLS.get(tool)?.field;
  const subject = field && input[field];
  return typeof subject === 'string' ? subject : undefined;
}

/** Returns the URL of a Monitor call that opens a WebSocket instead of running a command. */
export function getWebSocketUrl({ tool, input }: Call): string | undefined {
  const url = tool === 'Monitor' ? (input.ws as { url?: unknown } | null | undefined)?.url : undefined;
  return typeof url === 'string' && /^wss?:\/\//i.test(url) && URL.canParse(url) ? url : undefined;
}

/** The inverse of `parseCall`. */
export function formatCall(call: Call): string {
  const subject = getWebSocketUrl(call) ?? getCallSubject(call);
  if (subject === undefined) return call.tool;
  return call.tool === 'Bash' ? subject : `${call.tool}(${subject})`;
}
