import { posix } from 'node:path';
import data from '../../../rules/hook-code.json' with { type: 'json' };
import type { Span } from '../../syntax/span.ts';
import type { Code } from '../scripts.ts';

/** What Claude Code makes of a hook's stdout. `deny` includes `ask`, and `malformed` is a denial that it ignores. */
export type Output = 'none' | 'text' | 'allow' | 'deny' | 'malformed' | 'unknown';

/** Why code that is meant to block a call does not. */
export interface CodeFault {
  code:
    | 'missing-script'
    | 'not-executable'
    | 'crlf-shebang'
    | 'wrong-status'
    | 'no-refusal'
    | 'discarded-status'
    | 'malformed-output'
    | 'stderr-output'
    | 'empty-input'
    | 'timeout';
  /** The script's label, the exit status or the variable. */
  subject?: string;
  /** The location in a script. */
  span?: Span;
  /** The branch of a `wrong-status` says that it refuses the call. */
  isAnnounced?: boolean;
}

export const LAUNCH_FAULTS: readonly string[] = ['missing-script', 'not-executable', 'crlf-shebang'];

/** The result of one execution path. `block` is a deliberate status 2, and `unknown` any status but 0. */
export interface Outcome {
  status: 'success' | 'failure' | 'block' | 'unknown';
  output: Output;
  fault?: CodeFault;
}

export const UNKNOWN_OUTCOMES: readonly Outcome[] = [
  { status: 'success', output: 'unknown' },
  { status: 'unknown', output: 'unknown' },
];

/** Stands for a value that is unknown until run time. */
export const PLACEHOLDER = '$';

const BRANCH_BOUNDARY = /\bexit[ (]\d|; ?then\b|;;|^[ \t}]*(?:(?:el)?if\b.*|then|else|fi)\b/m;
const CONTEXT_LINE_COUNT = 5;
const MAX_CONTEXT_LENGTH = 600;

export const containsKeyword = (list: keyof typeof data, text: string): boolean =>
  new RegExp(data[list], 'i').test(text);

/** Replaces comment lines with spaces, so that offsets stay valid. */
export const blankComments = (text: string): string =>
  text.replace(/^[ \t]*(?:#|\/\/|\/?\*[ *]).*/gm, (line) => ' '.repeat(line.length));

export const createScriptSpan = ({ script }: Code, offset: number, length: number): Span | undefined =>
  script?.file && { file: script.file, offset, length };

/** Returns each value of `key` in JSON, or in an object literal of jq, Python or JavaScript. */
function findValues(text: string, key: string): string[] {
  const pattern = new RegExp(
    String.raw`\b${key}(?:\\?["'])?(?:\s{0,9}:|\] ?=)(?!\s{0,40}\{)\s{0,40}(?:\\?["'](\w+)\\?["'](?! if)|(true|false)\b)?`,
    'gi',
  );
  return [...text.matchAll(pattern)].map(([, string, boolean]) => string ?? boolean?.toLowerCase() ?? PLACEHOLDER);
}

/** Returns the decisions that the object literals in `text` can express for `event`. */
export function findDecisions(text: string, event: string): Output[] {
  const isRequest = event === 'PermissionRequest';
  const isNested =
    text.includes('hookSpecificOutput') &&
    findValues(text, 'hookEventName').some((name) => name === event || name === PLACEHOLDER);
  const decisions = new Set<Output>();
  function addDecisions(key: string, isRead: boolean, validValues: Record<string, Output>): void {
    for (const value of findValues(text, key)) {
      if (isRead && value === PLACEHOLDER) decisions.add('unknown');
      else if (isRead && Object.hasOwn(validValues, value)) decisions.add(validValues[value] as Output);
      else if (/^(?:deny|denied|block|blocked|reject)$/i.test(value) || (value === 'ask' && !isRequest))
        decisions.add('malformed');
    }
  }
  addDecisions('permissionDecision', isNested && !isRequest, { allow: 'allow', deny: 'deny', ask: 'deny' });
  addDecisions('behavior', isNested && isRequest, { allow: 'allow', deny: 'deny' });
  addDecisions('decision', !isRequest, { approve: 'allow', block: 'deny' });
  addDecisions('(?:action|permission|result)', false, {});
  if (findValues(text, 'continue').includes('false')) decisions.add('deny');
  if (findValues(text, 'block(?:ed)?').includes('true')) decisions.add('malformed');
  // A shorthand property, or a key that is set in another way.
  if (isNested && decisions.size === 0 && /\b(?:permissionDecision|behavior)\s*[,}=]/.test(text))
    decisions.add('unknown');
  return [...decisions];
}

/** Classifies the text of one `echo`. */
export function classifyOutput(text: string, event: string): Output {
  if (text.trim() === '') return 'none';
  if (text.trimStart().startsWith(PLACEHOLDER) && !/[\p{L}]/u.test(text)) return 'unknown';
  const decisions = findDecisions(text, event);
  const decision = (['deny', 'unknown', 'allow', 'malformed'] as const).find((each) => decisions.includes(each));
  // Several commands may print one object together.
  const isFragment = text.split('{').length !== text.split('}').length || /[:,]\s*\$\s*[,}]/.test(text);
  if (isFragment && decision !== 'deny' && decision !== 'allow') return 'unknown';
  return decision ?? 'text';
}

/** Claude Code parses stdout only if all of it is one JSON object. */
export function concatenateOutputs(first: Output, second: Output): Output {
  if (first === 'none' || second === 'none') return first === 'none' ? second : first;
  if (first !== 'text') return first === 'malformed' && second === 'text' ? first : 'unknown';
  return second === 'deny' ? 'malformed' : second === 'allow' ? 'text' : second;
}

/** Whether the branch that ends with the `exit` at `offset` says that it refuses the call. */
export function announcesRefusal({ text = '' }: Code, offset: number): boolean {
  const context = blankComments(text.slice(Math.max(offset - MAX_CONTEXT_LENGTH, 0), offset));
  const branch = context.split(BRANCH_BOUNDARY).at(-1) ?? '';
  return (
    containsKeyword('announcementWords', branch) &&
    !containsKeyword('warningWords', branch) &&
    !containsKeyword('errorWords', branch)
  );
}

/** Whether the failing `exit` at `offset` refuses the call, rather than reports a warning or the hook's own error. */
export function isRefusal({ text = '', script }: Code, offset: number): boolean {
  const lines = text.slice(Math.max(offset - MAX_CONTEXT_LENGTH, 0), offset).split('\n');
  const context = lines.slice(-CONTEXT_LINE_COUNT).join('\n');
  const trailingComment = /^.*/.exec(text.slice(offset, offset + MAX_CONTEXT_LENGTH))?.[0] ?? '';
  if (/non-?blocking|(?:not|n't|without|never) block/i.test(context + trailingComment)) return false;
  if (containsKeyword('refusalWords', context + trailingComment)) return true;
  if (containsKeyword('errorWords', context) || containsKeyword('warningWords', context)) return false;
  if (/\b(?:cd|mkdir|mktemp|source)\b.*\|\|/.test(lines.at(-1) ?? '')) return false;
  const name = posix.basename(script?.path ?? '');
  return containsKeyword('guardNames', name) || (!containsKeyword('passiveNames', name) && /grep|=~/.test(context));
}
