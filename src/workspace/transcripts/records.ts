import type { Verdict } from '../../engine/verdict.ts';
import { type Call, getCallSubject, getWebSocketUrl } from '../../syntax/call.ts';
import { validateCall } from '../../syntax/call-input.ts';
import { TOOLS } from '../../syntax/tools.ts';
import { AuditError } from '../../util/error.ts';

export type JsonObject = Record<string, unknown>;

/** What Claude Code recorded about its own decision on a call. */
export interface RecordedDecision {
  verdict: Verdict;
  isAccepted: boolean;
  /** `rule` includes an approval of a shell command, whose record does not tell a rule from a read-only command. */
  basis: 'rule' | 'hook' | 'other';
}

export interface CallResult {
  isError: boolean;
  isRefusedByPerson: boolean;
  decision?: RecordedDecision;
}

const REFUSAL_PREFIX = "The user doesn't want to proceed";

export const asObject = (value: unknown): JsonObject | undefined =>
  typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as JsonObject) : undefined;

export const asString = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

export function parseObject(text: string): JsonObject | undefined {
  try {
    return asObject(JSON.parse(text.trim()));
  } catch {
    return undefined;
  }
}

export function listContentBlocks(record: JsonObject): JsonObject[] {
  const content = asObject(record.message)?.content;
  return Array.isArray(content) ? content.filter(asObject) : [];
}

/**
 * Returns the call of a `tool_use` block, or undefined if its input is invalid. It keeps only the fields that affect
 * a verdict, so file contents and subagent prompts go no further.
 */
export function readCall({ name, input }: JsonObject, mapSubject: (subject: string) => string): Call | undefined {
  try {
    const call = validateCall({ tool: name, input }, '');
    const [field, subject, url] = [TOOLS.get(call.tool)?.field, getCallSubject(call), getWebSocketUrl(call)];
    const kept: JsonObject = url
      ? { ws: { url } }
      : field && subject !== undefined
        ? { [field]: mapSubject(subject) }
        : {};
    if (call.input.dangerouslyDisableSandbox === true) kept.dangerouslyDisableSandbox = true;
    return { tool: call.tool, input: kept };
  } catch (error) {
    if (error instanceof AuditError) return undefined;
    throw error;
  }
}

function readDecision({ decision, source, reasonType, reasonCode }: JsonObject): RecordedDecision | undefined {
  if (decision !== 'accept' && decision !== 'reject') return undefined;
  const isAccepted = decision === 'accept';
  const automaticVerdict = reasonType === 'classifier' ? 'classifier' : isAccepted ? 'allow' : 'deny';
  const isByRule =
    reasonType === 'rule' ||
    asString(reasonCode)?.startsWith('rule:') ||
    (isAccepted && reasonType === 'subcommandResults');
  return {
    verdict: asString(source)?.startsWith('user_') ? 'ask' : automaticVerdict,
    isAccepted,
    basis: source === 'hook' || reasonType === 'hook' ? 'hook' : isByRule ? 'rule' : 'other',
  };
}

/** Reads the `tool_result` block `block` of `record`. */
export function readResult(record: JsonObject, block: JsonObject): CallResult {
  const decision = readDecision(asObject(record.permissionDecision) ?? {});
  const isError = block.is_error === true;
  const text = asString(Array.isArray(block.content) ? asObject(block.content[0])?.text : block.content);
  const hasRefusalText = isError && text?.startsWith(REFUSAL_PREFIX) === true;
  return {
    isError,
    isRefusedByPerson: hasRefusalText || (decision?.verdict === 'ask' && !decision.isAccepted),
    decision,
  };
}
