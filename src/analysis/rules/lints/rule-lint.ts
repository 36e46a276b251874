import type { CompiledPolicy } from '../../../engine/compile.ts';
import type { Rule } from '../../../engine/rule.ts';

/** One way to miswrite a rule. It applies to a `text` that satisfies both `pattern` and `appliesTo`. */
export interface RuleLint<Code extends string = string> {
  code: Code;
  pattern?: RegExp;
  /** It can apply to a text that matches the `simpleTextPattern` of its set. */
  runsOnSimpleText?: true;
  appliesTo?(text: string, rule: Rule, policy: CompiledPolicy): boolean;
  /** Returns the intended text, one entry for each replacement rule. */
  suggestFix?(text: string, rule: Rule, policy: CompiledPolicy): string[];
  /** The suggested fix is likely, but not the only correct one. */
  isSpeculative?: true;
  /** The rule also matches calls that may be intended, so the fix adds rules instead of replacing it. */
  isPartial?: true;
}

export interface RuleLintSet<Code extends string = string> {
  /** A fast path: a text that matches it is tested only against the lints with `runsOnSimpleText`. */
  simpleTextPattern?: RegExp;
  /** The first lint that applies is reported. */
  lints: readonly RuleLint<Code>[];
}

export const BRACE_EXPANSION_PATTERN = /\{([^{},]*,[^{}]*)\}/;
const MAX_BRACE_ALTERNATIVES = 64;

/** Expands `*.{a,b}` to `*.a` and `*.b`. Returns no text above `MAX_BRACE_ALTERNATIVES`. */
function expandBraces(text: string): string[] {
  let texts = [text];
  while (texts.some((each) => BRACE_EXPANSION_PATTERN.test(each))) {
    texts = texts.flatMap((each) => {
      const alternatives = BRACE_EXPANSION_PATTERN.exec(each)?.[1]?.split(',') ?? [''];
      return alternatives.map((alternative) => each.replace(BRACE_EXPANSION_PATTERN, () => alternative));
    });
    if (texts.length > MAX_BRACE_ALTERNATIVES) return [];
  }
  return texts;
}

export const BRACE_EXPANSION_LINT = {
  code: 'brace-expansion',
  pattern: BRACE_EXPANSION_PATTERN,
  suggestFix: expandBraces,
} as const satisfies RuleLint;

export const splitPatternList = (text: string): string[] =>
  text
    .split(/[,|]/)
    .map((entry) => entry.trim())
    .filter(Boolean);

export const PATTERN_LIST_LINT = {
  code: 'pattern-list',
  pattern: /[,|]/,
  suggestFix: splitPatternList,
} as const satisfies RuleLint;
