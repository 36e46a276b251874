import data from '../../../rules/hook-code.json' with { type: 'json' };
import { type Code, listReachableCode } from '../scripts.ts';
import {
  announcesRefusal,
  blankComments,
  type CodeFault,
  createScriptSpan,
  findDecisions,
  isRefusal,
  type Outcome,
  UNKNOWN_OUTCOMES,
} from './outcome.ts';

// Python and JavaScript are not parsed. These patterns prove a result only for the plain forms.

const EXIT = /\b(?:_?exit|quit|SystemExit) ?\( ?(\d*)( ?\)|f?["'])?|\bexitCode ?= ?(\d*)/g;
const READS_STDIN = /stdin|readFileSync\( ?0|\binput\(|fileinput|open\(0|subprocess|child_process/i;
const RUNS_OTHER_CODE =
  /\b(?:import_module|runpy|cchooks|os\.exec\w+)\b|['"]inherit['"]|(?<![.\w])(?:eval|import|require)\([^'"]/;
const BRANCH =
  /^[\s}]*(?:if|elif|else|for|while|case|switch|match|except|catch)\b|\.(?:forEach|some|map)\(|['"]error['"]/;
const FUNCTION = /\b(?:def|function) (\w+)|\b(?:const|let) (\w+) = (?:async )?\(.*=>/;
const PRINT = /\b(?:print|console\.log|stdout\.write|json\.dump)\(/;
const MAX_LINE_COUNT = 400;
const DECISION_LINE_COUNT = 12;

const getIndentation = (line: string) => line.search(/\S/);

/** Returns the indexes of the lines that open the blocks around line `index`, innermost first. */
function listEnclosingLines(lines: readonly string[], index: number): number[] {
  const indexes = [index];
  for (let previous = index - 1; previous >= 0; previous--) {
    const indentation = getIndentation(lines[previous] as string);
    if (indentation >= 0 && indentation < getIndentation(lines[indexes.at(-1) as number] as string))
      indexes.push(previous);
  }
  return indexes;
}

/** Whether line `index` ends the program or a function without a decision, other than after an error. */
function isSilentExit(lines: readonly string[], index: number, pattern: RegExp): boolean {
  if (!pattern.test(lines[index] as string)) return false;
  const blockStart = listEnclosingLines(lines, index)[1] ?? 0;
  const start = BRANCH.test(lines[index] as string) ? index : Math.max(blockStart, index - DECISION_LINE_COUNT);
  return !/except|catch|["'](?:deny|block|ask|allow|approve)["']/.test(lines.slice(start, index + 1).join('\n'));
}

/** Whether line `index` is the `else` of an `if` whose own branch refuses the call. */
function isElseOfRefusal(lines: readonly string[], index: number): boolean {
  const line = lines[index] as string;
  if (!/^[\s}]*else ?[:{]/.test(line)) return false;
  const start = lines.findLastIndex((text, each) => each < index && getIndentation(text) === getIndentation(line));
  return (
    /^\s*if\b/.test(lines[start] ?? '') && /exit\(2\)|["'](?:deny|block)["']/.test(lines.slice(start, index).join('\n'))
  );
}

/** Whether line `index` runs for every call on which the program has not decided before. */
function isAlwaysReached(lines: readonly string[], index: number, depth = 0): boolean {
  for (const enclosing of listEnclosingLines(lines, index)) {
    const line = lines[enclosing] as string;
    if (/__name__|require\.main/.test(line) || isElseOfRefusal(lines, enclosing)) continue;
    if (BRANCH.test(line) || (enclosing === index && /\bif\b| \? |&&|\|\|/.test(line))) return false;
    if (lines.some((_, each) => each > enclosing && each < index && isSilentExit(lines, each, /\breturn\b(?! 2)/)))
      return false;
    const name = FUNCTION.exec(line)?.slice(1).find(Boolean);
    if (!name) continue;
    const call = new RegExp(String.raw`\b${name}\(`);
    const lastCall = lines.findLastIndex((text, each) => each !== enclosing && call.test(text));
    return depth < 3 && lastCall >= 0 && isAlwaysReached(lines, lastCall, depth + 1);
  }
  return true;
}

function approvesByDefault(text: string): boolean {
  const lines = text.split('\n');
  if (lines.length > MAX_LINE_COUNT) return false;
  const index = lines.findLastIndex((line) => /(?:ecision|behavior)\\?["']?: ?\\?["'](?:allow|approve)\b/.test(line));
  if (index < 0 || !isAlwaysReached(lines, index)) return false;
  const start = listEnclosingLines(lines, index).find((each) => PRINT.test(lines[each] as string));
  const printIndex = start ?? lines.findIndex((line, each) => each > index && PRINT.test(line));
  return (
    printIndex >= 0 &&
    !lines[printIndex]?.includes('stderr') &&
    isAlwaysReached(lines, printIndex) &&
    !lines.some((_, each) => isSilentExit(lines, each, /\bexit\( ?[01]? ?\)/))
  );
}

function listExitOutcomes(code: Code): Outcome[] {
  return [...blankComments(code.text ?? '').matchAll(EXIT)].flatMap((match): Outcome | [] => {
    const [text, argument, closing, assigned] = match;
    // Python exits with 1 when the argument is a message.
    const isMessage = closing !== undefined && !closing.endsWith(')');
    const status = assigned || (closing ? argument || (isMessage ? '1' : '0') : undefined);
    if (status === undefined || status === '2') return { status: status ? 'block' : 'unknown', output: 'none' };
    if (status === '0' || !isRefusal(code, match.index)) return [];
    const span = isMessage ? undefined : createScriptSpan(code, match.index + text.lastIndexOf(status), status.length);
    const isAnnounced = announcesRefusal(code, match.index);
    return { status: 'failure', output: 'none', fault: { code: 'wrong-status', subject: status, span, isAnnounced } };
  });
}

/** Returns the possible outcomes of Python or JavaScript `code`. `isIdeal` assumes that all its inputs are set. */
export function evaluateProgram(code: Code, event: string, isIdeal: boolean): readonly Outcome[] {
  const modules = listReachableCode(code);
  if (modules.some(({ text }) => text === undefined)) return UNKNOWN_OUTCOMES;
  const text = modules.map((module) => blankComments(module.text ?? '')).join('\n');
  const variable = new RegExp(String.raw`(?:environ(?:\.get)?|getenv|\benv)[.[(]["']?(${data.unsetVariables})\b`).exec(
    text,
  );
  if (variable && !isIdeal && !READS_STDIN.test(text))
    return [{ status: 'success', output: 'none', fault: { code: 'empty-input', subject: variable[1] } }];

  const decisions = findDecisions(text, event);
  const exits = modules.flatMap(listExitOutcomes);
  const offset = blankComments(code.text ?? '').search(/:\s?["'](?:deny|block|ask)/);
  const malformedOutput: CodeFault = {
    code: 'malformed-output',
    span: offset < 0 ? undefined : createScriptSpan(code, offset, 0),
  };
  const outcomes = decisions.map(
    (output): Outcome => ({ status: 'success', output, fault: output === 'malformed' ? malformedOutput : undefined }),
  );
  if (decisions.includes('allow') && approvesByDefault(blankComments(code.text ?? '')))
    return [
      ...outcomes,
      ...exits.map((exit): Outcome => (exit.status === 'unknown' ? { ...exit, status: 'block' } : exit)),
    ];
  return [
    ...outcomes,
    ...exits,
    ...(RUNS_OTHER_CODE.test(text) ? UNKNOWN_OUTCOMES : []),
    { status: 'success', output: 'none' },
    { status: 'failure', output: 'none' },
  ];
}
