import { findClosestName } from '../util/edit-distance.ts';
import { AuditError } from '../util/error.ts';
import { enforceLimit, getLimit } from '../util/limits.ts';
import { formatInlineCode } from '../util/text.ts';
import { type Call, getCallSubject, getWebSocketUrl, parseCall } from './call.ts';
import { getToolKind, resolveToolAlias, TOOLS } from './tools.ts';

const CALL_FORMAT_HINT =
  'a call looks like {"tool": "Bash", "input": {"command": "ls"}}, or has a hook\'s `tool_name` and `tool_input`';

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function enforcePathLength(call: Call, errorContext: string): void {
  if (TOOLS.get(call.tool)?.field?.endsWith('path'))
    enforceLimit('pattern', getCallSubject(call)?.length ?? 0, errorContext);
}

function enforceNesting(input: object, errorContext: string): void {
  for (let [level, depth] = [[input], 1]; level.length > 0; depth++) {
    enforceLimit('nesting', depth, errorContext);
    level = level.flatMap(Object.values).filter((value) => typeof value === 'object' && value !== null);
  }
}

/** Returns `value` as a call, or throws an error whose message starts with `errorContext`. */
export function validateCall(value: unknown, errorContext: string): Call {
  const createError = (message: string) => new AuditError(`${errorContext}: ${message}`);
  const {
    tool_name,
    tool_input = {},
    tool = tool_name,
    input = tool_input,
  } = isRecord(value) ? value : ({} as Record<string, unknown>);
  if (typeof tool !== 'string' || !tool) throw createError(`no \`tool\`; ${CALL_FORMAT_HINT}`);
  if (!isRecord(input)) throw createError(`\`input\` is not an object; ${CALL_FORMAT_HINT}`);
  const call = { tool: resolveToolAlias(tool), input };
  const { field } = TOOLS.get(call.tool) ?? {};
  const isFieldOptional = ['search', 'agent'].includes(getToolKind(call.tool));
  if (call.tool === 'Monitor' && input.ws !== undefined) {
    if (input.command) throw createError('a call of Monitor takes either `input.command` or `input.ws`, not both');
    if (!getWebSocketUrl(call)) throw createError('a call of Monitor needs a ws:// or wss:// URL in `input.ws.url`');
  } else if (field && !isFieldOptional && getCallSubject(call) === undefined) {
    throw createError(`a call of ${call.tool} needs a string in ${formatInlineCode(`input.${field}`)}`);
  }
  enforcePathLength(call, errorContext);
  enforceNesting(input, errorContext);
  return call;
}

/** Parses a command-line argument. A malformed `Tool(subject)` is an error, never a shell command. */
export function parseCallArgument(text: string): Call {
  const createError = (message: string) => new AuditError(`cannot read the call: ${message}`);
  if (text.trim() === '') throw createError('it is empty');
  const call = parseCall(text);
  enforcePathLength(call, 'the call');
  const name = getCallSubject(call) === text ? /^\s*(\w+)\((?!\s*\)\s*[{(])/.exec(text)?.[1] : undefined;
  if (name === undefined) return call;
  const intended = findClosestName(resolveToolAlias(name), TOOLS.keys());
  if (intended === resolveToolAlias(name))
    throw createError(`it starts with ${formatInlineCode(`${name}(`)} and does not end with \`)\``);
  if (intended)
    throw createError(`there is no tool named ${formatInlineCode(name)}. Did you mean ${formatInlineCode(intended)}?`);
  if (/^[A-Z]/.test(name)) throw createError(`there is no tool named ${formatInlineCode(name)}`);
  return call;
}

function parseJsonLine(line: string, errorContext: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    throw new AuditError(`${errorContext}: not JSON; ${CALL_FORMAT_HINT}`);
  }
}

/** Parses JSON Lines of `{tool, input}` objects or hook payloads. Blank lines are skipped. */
export function parseCallLines(text: string, label: string): Call[] {
  enforceLimit('callsSize', text.length, label);
  const lines = text.trimEnd().split('\n', getLimit('calls') + 1);
  enforceLimit('calls', lines.length, label);
  return lines.flatMap((rawLine, index) => {
    const [line, errorContext] = [rawLine.trim(), `${label}, line ${index + 1}`];
    return line ? validateCall(parseJsonLine(line, errorContext), errorContext) : [];
  });
}
