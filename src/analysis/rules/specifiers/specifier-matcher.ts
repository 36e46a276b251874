import type { CompiledPolicy } from '../../../engine/compile.ts';
import type { Rule } from '../../../engine/rule.ts';
import type { Call } from '../../../syntax/call.ts';

/** A character that no rule contains. A pattern that matches it in place of a `*` matches any text there. */
export const WILDCARD_SENTINEL = '\ue000';

/** Sampling and containment for one specifier syntax. */
export interface SpecifierMatcher {
  /** Returns calls that `rule` matches, the most representative first, with `filler` for each wildcard. */
  createSamples(policy: CompiledPolicy, rule: Rule, filler: string): Call[];
  /** Returns the literal text that `rule` requires, with `*` for each wildcard. */
  getLiteralPattern(rule: Rule): string;
  /** Returns the suffixes of `literalPattern` at which another pattern can start to match. By default, only the whole. */
  getLookupKeys?(literalPattern: string): string[];
  /** Whether `wide` matches every call that `narrow` matches. False if that is undecidable. */
  subsumes(policy: CompiledPolicy, wide: Rule, narrow: Rule): boolean;
}
