import data from '../../../rules/invocations.json' with { type: 'json' };
import { parseClaudeFlags } from '../../syntax/claude-flags.ts';
import { splitToolList } from '../../syntax/rule.ts';
import type { Located } from '../../syntax/span.ts';
import type { UnknownValue } from './types.ts';
import { hasUnknownPart, unmaskText } from './values.ts';

type Word = Located<string>;

export const isPermissionFlag = (name: string): boolean => data.permissionFlags.includes(name);

export const createUnknownValue = ({ value, span }: Word, code: UnknownValue['code'] = 'value'): UnknownValue => ({
  code,
  value: unmaskText(value),
  span,
});

/** An unknown part inside a JSON string or a rule's specifier leaves the rest of the value usable. */
export function getKnownValue({ value, span }: Word): Word | undefined {
  const isUsable = !hasUnknownPart(value) || /^\s*\{/.test(value) || !hasUnknownPart(value.replace(/\(.*\)$/s, ''));
  return isUsable ? { value: unmaskText(value), span } : undefined;
}

/** Returns the flags of `words` without the values that are unknown, and those among them that affect permissions. */
export function selectKnownArguments(words: readonly Word[]): { args: Word[]; unknowns: UnknownValue[] } {
  const unknowns: UnknownValue[] = [];
  const args = parseClaudeFlags(words).flatMap(({ name, span, values, problem }) => {
    const flag = { value: name, span };
    const unknownWords = [flag, ...values].filter(({ value }) => hasUnknownPart(value));
    if (unknownWords.length === 0) return [flag, ...values];
    if (problem || isPermissionFlag(name)) for (const word of unknownWords) unknowns.push(createUnknownValue(word));
    const entries = name.endsWith('llowedTools')
      ? values.flatMap((word) => splitToolList(word.value).map(({ text }) => ({ ...word, value: text })))
      : values;
    const knownValues = entries.flatMap((word) => getKnownValue(word) ?? []);
    return knownValues.length > 0 ? [flag, ...knownValues] : [];
  });
  return { args, unknowns };
}
