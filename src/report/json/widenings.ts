import type { Widening } from '../../analysis/diff/analyze-diff.ts';
import type { WideningCode } from '../../analysis/diff/widening-codes.ts';
import { MAIN_AGENT_NAME } from '../../engine/agent.ts';
import type { Verdict } from '../../engine/verdict.ts';
import { type Call, formatCall } from '../../syntax/call.ts';
import { formatInlineCode } from '../../util/text.ts';

/** Each phrase follows "can now". */
const WIDENING_PHRASES: Record<WideningCode, string> = {
  anyCode: 'run any code',
  remote: 'act on a remote system',
  secretRead: 'read stored secrets',
  anyHost: 'fetch from any host',
  wholeServer: 'call every tool of an MCP server',
  outsidePath: 'reach paths outside the project',
  anyScript: 'run any script of the project',
  unknownProgram: 'run a command that is not known to be harmless',
  unknownTool: 'call a tool that is not known to be harmless',
  localWrite: 'change files or local state',
  otherHost: 'fetch from one more host',
  commit: 'stage or commit changes',
  documentationHost: 'fetch from a documentation host',
  routine: 'read, build or test',
  restrictionLifted: 'make calls that were blocked or needed approval',
  toolGained: 'use a tool that writes, runs or sends',
  startMode: 'start in a more permissive mode',
  directory: 'work in one more directory',
  startupCode: 'run new or changed code with no prompt',
  guardRemoved: 'act without a hook that could block them',
  guardChanged: 'act under a changed hook, which may no longer block them',
  hookApproval: 'have calls approved by a hook, with no prompt',
  plugin: 'load a new or changed plugin or marketplace',
  variable: 'run with a variable that can inject code, redirect traffic or change tools and hooks',
  sandbox: 'reach more from the sandbox, or leave it',
  setting: 'run under a less restrictive setting',
  unknownChange: 'run under a change that is not known to be harmless',
  readToolGained: 'use one more tool that only reads',
  directoryUnprotected:
    'treat a former working directory like any outside path, where relative deny and ask rules do not apply',
  refusalReplaced: 'get a prompt for a removal that Claude Code refused until a person approved it',
  modeFallback: 'get the verdicts of another mode where the disabled one is requested',
  classifierSkipped: 'skip the classifier for calls that default mode already allowed',
};

const HAZARD_QUALIFIERS: Partial<Record<Verdict, string>> = {
  ask: ' after a prompt',
  classifier: ' through the classifier',
};

/** A hazard that no call reaches without a prompt is qualified, so that it does not read as allowed. */
export function formatWorstEffect({ worstEffect, escalations: [worst] }: Widening): string {
  if (typeof worstEffect === 'string') return `Agents can now ${WIDENING_PHRASES[worstEffect]}.`;
  return `Agents can now ${worstEffect.title}${(worst && HAZARD_QUALIFIERS[worst.witness.decision.verdict]) ?? ''}.`;
}

/** Names an agent in a sentence. The name of the main conversation could be mistaken for that of a branch. */
export const formatAgentName = (name: string): string =>
  name === MAIN_AGENT_NAME ? 'the main conversation' : formatInlineCode(name);

/** Describes what `call`, the witness of a widening with `code`, shows. */
export function formatGain(code: WideningCode, call: Call): string {
  if (code === 'toolGained' || code === 'readToolGained') return `use ${formatInlineCode(call.tool)}`;
  return code === 'anyCode' ? WIDENING_PHRASES[code] : `call ${formatInlineCode(formatCall(call))}`;
}
