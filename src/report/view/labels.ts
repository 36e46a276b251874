import type { Mode } from '../../engine/modes.ts';
import type { Verdict } from '../../engine/verdict.ts';
import { formatInlineCode } from '../../util/text.ts';

/** `label` fills a cell, `meaning` explains it in a legend, and `phrase` follows a call in a sentence. */
export const VERDICT_LABELS: Record<Verdict, { label: string; meaning: string; phrase: string }> = {
  allow: { label: 'runs', meaning: 'without a prompt', phrase: 'runs without a prompt' },
  classifier: { label: 'classifier', meaning: 'an AI check decides', phrase: 'goes to the classifier' },
  ask: { label: 'asks', meaning: 'a person decides', phrase: 'prompts' },
  deny: { label: 'denied', meaning: 'it is refused', phrase: 'is denied' },
  unavailable: { label: 'no tool', meaning: 'the agent lacks the tool', phrase: 'needs a tool that is unavailable' },
};

export const MODE_DESCRIPTIONS: Record<Mode, string> = {
  default: 'Claude asks before it edits a file or runs most commands.',
  acceptEdits: 'Claude edits the project without a prompt, and asks before most commands.',
  plan: 'Claude is meant to look and plan, but commands can still run.',
  auto: 'An AI classifier approves calls in place of a person.',
  dontAsk: 'Whatever would prompt is refused.',
  bypassPermissions: 'Everything runs without a prompt, unless a deny or ask rule stops it.',
};

export const formatFootnote = (version: string): string =>
  `Models Claude Code ${version}. Windows, PowerShell and subagents under auto rest on its docs alone. ` +
  'Auto mode is shown as in a classifier outage.';

export const formatEachAsInlineCode = (texts: readonly string[]): string[] => texts.map(formatInlineCode);

/** Returns the first `maxCount` of `items`, and the number omitted. */
export const truncateList = <Item>(items: readonly Item[], maxCount: number) => ({
  visible: items.slice(0, maxCount),
  omittedCount: Math.max(0, items.length - maxCount),
});
