import type { CompiledPolicy } from '../../engine/compile.ts';
import type { Rule } from '../../engine/rule.ts';
import type { Call } from '../../syntax/call.ts';
import { isDeadRule } from './lint-rule.ts';
import { getSpecifierMatcher } from './specifiers/select-matcher.ts';

/** Returns a few calls that `rule` matches, the most representative first. A dead rule has none. */
export const createSampleCalls = (policy: CompiledPolicy, rule: Rule): Call[] =>
  isDeadRule(policy, rule) ? [] : getSpecifierMatcher(rule).createSamples(policy, rule, 'x');
