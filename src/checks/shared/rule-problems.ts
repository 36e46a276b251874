import { evaluateCall } from '../../analysis/agents/delegation.ts';
import { decideWorstCase } from '../../analysis/hazards/coverage.ts';
import type { Occurrence } from '../../analysis/problem.ts';
import type { CompiledPolicy } from '../../engine/compile.ts';
import type { Evaluation } from '../../engine/decision.ts';
import type { Mode } from '../../engine/modes.ts';
import { hasTool } from '../../engine/tool-sets.ts';
import { isMorePermissive } from '../../engine/verdict.ts';
import type { Call } from '../../syntax/call.ts';
import { unique } from '../../util/collections.ts';
import { formatInlineCode, formatList } from '../../util/text.ts';
import type { ExampleFiles } from '../check.ts';

const MAX_INLINE_LENGTH = 60;

/** Formats a rule or command for a sentence. Returns `fallback` for a long or multi-line `text`, which the excerpt shows. */
export const formatCodeOrFallback = (text: string, fallback: string): string =>
  text.length > MAX_INLINE_LENGTH || text.includes('\n') ? fallback : formatInlineCode(text);

/** A long rule is cut at a word boundary, because redaction would not recognize part of a credential. */
const RULE_PREFIX_PATTERN = /^\w{1,20}\((?:[\w./-]{1,20} ){0,4}/;

export const formatAbbreviatedRule = (text: string): string =>
  formatCodeOrFallback(text, '') || formatInlineCode(`${RULE_PREFIX_PATTERN.exec(text)?.[0] ?? ''}…`);

/** Returns a sentence of the subjects of `items`, followed by the `singular` or `plural` predicate. */
export function formatRuleSummary(items: readonly Occurrence[], singular: string, plural: string): string {
  const names = unique(items.map(({ subject }) => subject)).map(formatAbbreviatedRule);
  return `${formatList(names, { maxCount: 4 })} ${names.length === 1 ? singular : plural}.`;
}

/** Evaluates `call` for the main conversation. Returns undefined if that lacks the tool. */
export const evaluateMainAgentCall = (
  policy: CompiledPolicy,
  call: Call,
  mode: Mode = 'default',
): Evaluation | undefined =>
  hasTool(policy, policy.mainAgent, call.tool) ? evaluateCall(policy, policy.mainAgent, mode, call) : undefined;

export const canRunWithoutPrompt = (policy: CompiledPolicy, call: Call): boolean =>
  isMorePermissive(decideWorstCase(policy, call).verdict, 'ask');

/** Returns the files of a check's example: project settings with `permissions`. */
export const createExampleRules = (permissions: object): ExampleFiles => ({
  '.claude/settings.json': { permissions },
});
