import { formatInlineCode, formatList } from '../util/text.ts';
import type { Actors, Token, UnknownValue } from '../workspace/invocations/types.ts';

const MAX_VALUE_LENGTH = 200;

/** Each phrase is the subject of "can start it". */
export const ACTOR_PHRASES: Record<Actors, string> = {
  local: 'whoever has a clone',
  writers: 'only people with write access',
  listed: 'people with write access and listed accounts',
  unknown: 'people that the files do not identify',
  bots: 'any GitHub App',
  anyone: 'anyone',
};

/** Each phrase follows "it can". */
export const RISK_PHRASES = {
  'any-command': 'run any command',
  'send-secrets': 'send secrets out',
  push: 'push',
};

export function formatToken({ kind, permissions }: Pick<Token, 'kind' | 'permissions'>): string {
  if (kind === 'custom') return 'a custom token with unknown permissions';
  if (!permissions) return "a token with the repository's default permissions";
  const owner = kind === 'app' ? "the Claude app's token" : 'a token';
  const scopes = Object.keys(permissions).filter((scope) => permissions[scope] === 'write');
  return `${owner} that writes ${scopes.length > 0 ? formatList(scopes.map(formatInlineCode), { maxCount: 20 }) : 'nothing'}`;
}

/** Returns a clause for `notExamined`. A long value is not quoted, since a truncated credential would not be masked. */
export function formatUnknownValue(kind: UnknownValue['code'], value: string): string {
  const quoted = value.length > MAX_VALUE_LENGTH ? 'a value' : formatInlineCode(value.trim().replaceAll('\n', ' '));
  switch (kind) {
    case 'value':
      return `${quoted} is known only at run time, and could allow more than is reported`;
    case 'setting':
      return `${quoted} is known only at run time, and was assumed not to affect permissions`;
    case 'prompt':
      return `${quoted} was assumed not to be empty, which would select tag mode and its rules`;
    case 'input':
      return `the effect of ${quoted} was not evaluated`;
    case 'directory':
      return "its start directory is unknown or not in the repository, so it was evaluated with the root's settings";
    case 'earlier-step':
      return "a step may change Claude Code's settings before it starts";
    case 'actor-check':
      return `${quoted} may limit who can start it, and was not evaluated`;
  }
}
