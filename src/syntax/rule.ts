import { enforceLimit, getLimit } from '../util/limits.ts';
import type { SourceFile } from './span.ts';
import { getToolKind, resolveToolAlias } from './tools.ts';

export type RuleSyntaxError =
  'missing-tool' | 'empty-parentheses' | 'mcp-specifier' | 'trailing-text' | 'unclosed-parenthesis';

/** A parsed `Tool` or `Tool(specifier)`. */
export interface RuleSyntax {
  /** With aliases resolved: `Task` is `Agent`. It may be a glob. */
  tool: string;
  /** With `\(` and `\)` unescaped. Absent in a tool-level rule: `Bash`, `Bash(*)`. */
  specifier?: string;
  /** A tool-level rule written as `Tool(*)`. For the file tools it is narrower than `Tool`. */
  hasStarSpecifier?: boolean;
  /** Present when Claude Code skips the rule. */
  syntaxError?: RuleSyntaxError;
}

const unescapeSpecifier = (text: string): string => (text.includes('\\') ? text.replace(/\\([()\\])/g, '$1') : text);

function isEscaped(text: string, index: number): boolean {
  let start = index;
  while (text[start - 1] === '\\') start--;
  return (index - start) % 2 === 1;
}

function findSyntaxError(tool: string, specifier: string | undefined): RuleSyntaxError | undefined {
  if (tool.trim() === '') return 'missing-tool';
  if (specifier === '') return 'empty-parentheses';
  return tool.startsWith('mcp__') && specifier !== undefined && !specifier.includes(':') ? 'mcp-specifier' : undefined;
}

export function parseRule(text: string): RuleSyntax {
  const openIndex = text.indexOf('(');
  if (openIndex >= 0 && (!text.endsWith(')') || isEscaped(text, text.length - 1))) {
    return { tool: text, syntaxError: text.includes(')') ? 'trailing-text' : 'unclosed-parenthesis' };
  }
  const tool = resolveToolAlias(openIndex < 0 ? text : text.slice(0, openIndex));
  const raw = openIndex < 0 ? undefined : text.slice(openIndex + 1, -1);
  return {
    tool,
    specifier: raw && raw !== '*' ? unescapeSpecifier(raw) : undefined,
    hasStarSpecifier: raw === '*' || undefined,
    syntaxError: findSyntaxError(tool, raw),
  };
}

/** A shell rule may contain a whole script. Other specifiers may become regular expressions, which are limited. */
export function enforceRuleLength(text: string, file: SourceFile): void {
  if (text.length <= getLimit('pattern')) return;
  const { tool, specifier = '' } = parseRule(text);
  if (getToolKind(tool) !== 'shell') enforceLimit('pattern', specifier.length, `a rule in ${file.label}`);
}

/** The inverse of `parseRule`. */
export const formatRule = (tool: string, specifier: string): string =>
  `${tool}(${specifier.replace(/\\(?=[()\\]|$)/g, '\\\\')})`;

/** Splits a `tools` or `allowed-tools` value at commas and spaces outside parentheses. */
export function splitToolList(text: string): { text: string; offset: number }[] {
  return [...text.matchAll(/(?:[^ ,(]|\([^)]*\)?)+/g)]
    .map(({ 0: entry, index }) => ({ text: entry.trim(), offset: index + entry.length - entry.trimStart().length }))
    .filter((entry) => entry.text !== '');
}
