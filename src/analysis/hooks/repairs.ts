import type { TextEdit } from '../../syntax/diagnostic.ts';
import { getProperty } from '../../syntax/document.ts';
import { createPropertyRemovalEdit } from '../../syntax/json/edit.ts';
import type { Span } from '../../syntax/span.ts';
import { getHookBehavior } from '../../workspace/hook-code/behavior.ts';
import type { CodeFault } from '../../workspace/hook-code/outcome.ts';
import type { CodeCall } from '../../workspace/scripts.ts';
import type { Hook, Workspace } from '../../workspace/types.ts';
import type { MatcherFault } from './selectors.ts';

type Repair = TextEdit[] | undefined;

const STATUS_SUFFIX = /\s*(?:\|\||;)\s*(?:true|:|exit 0)\s*$/;

/** A JSON string is a valid YAML scalar too. */
const replaceString = (span: Span | undefined, value: string): Repair =>
  span && [{ span, text: JSON.stringify(value) }];

function replaceCommand({ node, command }: Hook, next: string | undefined): Repair {
  const isEditable =
    next !== undefined && next !== command && node.span.file.path.endsWith('.json') && !getProperty(node, 'args');
  return isEditable ? replaceString(getProperty(node, 'command')?.span, next) : undefined;
}

export function repairMatcher({ matcher, matcherSpan }: Hook, faults: readonly MatcherFault[]): Repair {
  const replacements = new Map(faults.map(({ alternative, replacement }) => [alternative, replacement]));
  if ([...replacements.values()].includes(undefined)) return undefined;
  const alternatives = matcher.split(/[|,]/).map((each) => replacements.get(each.trim()) ?? each.trim());
  return replaceString(matcherSpan, alternatives.join('|'));
}

export function repairAsync({ node }: Hook): Repair {
  const property = getProperty(node, 'async');
  const isEditable = property && node.span.file.path.endsWith('.json') && !getProperty(node, 'asyncRewake');
  return isEditable ? [createPropertyRemovalEdit(property)] : undefined;
}

/** Puts `$CLAUDE_PROJECT_DIR` before the path of each of `calls`, which are in source order. */
export function repairRelativePaths(hook: Hook, calls: readonly CodeCall[]): Repair {
  let text = hook.command ?? '';
  for (const { command, relativePath = '' } of calls.toReversed()) {
    const word = [command?.node.name, ...(command?.node.args ?? [])].find(
      (each) => each?.type === 'Word' && each.value === relativePath,
    );
    if (!word || !/^[\w./ -]+$/.test(relativePath)) return undefined;
    text = `${text.slice(0, word.pos)}"$CLAUDE_PROJECT_DIR/${relativePath.replace(/^\.\//, '')}"${text.slice(word.end)}`;
  }
  return replaceCommand(hook, text);
}

/** `faults` all have one code. */
export function repairCode(hook: Hook, faults: readonly CodeFault[]): Repair {
  const code = faults[0]?.code;
  if (code === 'discarded-status') return replaceCommand(hook, hook.command?.replace(STATUS_SUFFIX, ''));
  if (code !== 'wrong-status' || hook.event !== 'PreToolUse') return undefined;
  const spans = faults.flatMap(({ span }) => span ?? []);
  if (spans.length === faults.length && spans.every(({ file }) => file === spans[0]?.file))
    return spans.map((span) => ({ span, text: '2' }));
  const [before, after, ...rest] = hook.command?.split(/\bexit 1\b/) ?? [];
  return spans.length === 0 && after !== undefined && rest.length === 0
    ? replaceCommand(hook, `${before}exit 2${after}`)
    : undefined;
}

/**
 * Identifies the calls for which `hook` starts and the programs that it runs. A repair that keeps this key starts no
 * other code. A hook that may approve a call has no key.
 */
export function getExecutionKey({ scripts }: Workspace, hook: Hook): string | undefined {
  if (getHookBehavior(scripts, hook).canApprove) return undefined;
  const { shell, calls } = scripts.getCode(hook);
  const commands = shell?.commands.flatMap((command) => {
    if (/^(?:true|:|exit)$/.test(command.words[0] ?? '')) return [];
    const call = calls.find((each) => each.command === command);
    return call?.code.script ? `${call.interpreter} ${call.code.script.path}` : command.words.join(' ');
  });
  return JSON.stringify([hook.event, hook.matcher, hook.condition, hook.agent, hook.skill, commands]);
}
