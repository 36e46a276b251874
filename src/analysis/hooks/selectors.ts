import { compileHookMatcher, parseMatcherList } from '../../engine/hooks.ts';
import { parseRule } from '../../syntax/rule.ts';
import { getRuleTool, KNOWN_TOOLS, resolveToolAlias } from '../../syntax/tools.ts';
import { ignoreErrors } from '../../util/error.ts';
import type { Hook } from '../../workspace/types.ts';

/** An alternative of a matcher that selects no tool. */
export interface MatcherFault {
  code: 'wrong-case' | 'rule-syntax' | 'server-only' | 'no-such-tool';
  alternative: string;
  /** The alternative that was meant, if there is only one candidate. */
  replacement?: string;
}

/** The alternatives of a regular expression. A `|` inside parentheses separates none. */
const ALTERNATIVE = /(?:\([^()]*\)|[^|])+/g;

const selectsKnownTool = (matcher: string) => KNOWN_TOOLS.some(compileHookMatcher(matcher));

/** Claude Code has more tools than the catalog, so an unknown name alone is no fault. */
function findAlternativeFault(alternative: string, isListed: boolean): MatcherFault | undefined {
  // In a regular expression, a name also matches a part of a tool's name.
  if (alternative === '' || selectsKnownTool(isListed ? alternative : `(?:${alternative})`)) return undefined;
  if (isListed && /^mcp__(?:(?!__).)+$/.test(alternative))
    return { code: 'server-only', alternative, replacement: `${alternative}__.*` };
  const replacement = KNOWN_TOOLS.find((tool) => tool.toLowerCase() === alternative.toLowerCase());
  if (replacement) return { code: 'wrong-case', alternative, replacement };
  if (KNOWN_TOOLS.includes(/^(\w+)[(:]/.exec(alternative)?.[1] ?? '') && !/^\w+\([\w|]+\)\??$/.test(alternative))
    return { code: 'rule-syntax', alternative };
  const isPartialName = isListed && KNOWN_TOOLS.some((tool) => tool.startsWith(alternative));
  return isPartialName || /==|["']|\w \w/.test(alternative) ? { code: 'no-such-tool', alternative } : undefined;
}

/** Returns the alternatives of `matcher` that never match, except those whose tool another alternative selects. */
export function findMatcherFaults(matcher: string): MatcherFault[] {
  const names = parseMatcherList(matcher);
  if (!names && !ignoreErrors(() => new RegExp(matcher))) return [{ code: 'no-such-tool', alternative: matcher }];
  const selectsTool = compileHookMatcher(matcher);
  return (names ?? matcher.match(ALTERNATIVE) ?? [])
    .flatMap((alternative) => findAlternativeFault(alternative, names !== undefined) ?? [])
    .filter(
      ({ code, alternative, replacement }) =>
        code === 'no-such-tool' || !selectsTool(replacement ?? alternative.replace(/\W.*/s, '')),
    );
}

/** Whether the `if` of `hook` is not one rule, or names a tool that its matcher does not select. */
export function hasDeadCondition({ condition, matcher }: Hook): boolean {
  if (!condition) return false;
  const { tool, syntaxError } = parseRule(condition);
  if (syntaxError || /\s/.test(tool) || /\)\s*(?:\|\|?|,|&&)\s*[A-Z]\w+\(/.test(condition)) return true;
  const name = resolveToolAlias(tool);
  const ruleTools = KNOWN_TOOLS.filter((each) => each === name || getRuleTool(each) === name);
  return ruleTools.length > 0 && !ruleTools.some(compileHookMatcher(matcher));
}
