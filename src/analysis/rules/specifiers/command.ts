import { matchesCommand } from '../../../engine/matchers/shell/pattern.ts';
import { getCommandPattern, type Rule } from '../../../engine/rule.ts';
import { createCall } from '../../../syntax/call.ts';
import { type SpecifierMatcher, WILDCARD_SENTINEL } from './specifier-matcher.ts';

const QUOTED_STRING_PATTERN = /'[^']*'?|"[^"]*"?/g;

export const stripQuotedStrings = (text: string): string => text.replace(QUOTED_STRING_PATTERN, "''");

/** Whether `text` has a pipe, chain, redirect or substitution, at which Claude Code splits a command. */
const hasShellOperator = (text: string): boolean =>
  /[|&;<>()`\n]/.test(text) && /[|&;<>()`\n]/.test(stripQuotedStrings(text));

function createSampleCommands(rule: Rule, filler: string): string[] {
  const { kind, pieces, bareCommand } = getCommandPattern(rule);
  const command = kind === 'prefix' ? `${bareCommand} ${filler}` : pieces.join(filler);
  return bareCommand === undefined ? [command] : [command, bareCommand];
}

/** Returns the command that `rule` names exactly: `x` for both `x` and `x:*`. */
export function getExactCommand(rule: Rule): string | undefined {
  const { kind, pieces } = getCommandPattern(rule);
  return kind === 'wildcard' ? undefined : pieces[0];
}

export const commandSpecifierMatcher: SpecifierMatcher = {
  createSamples: (_, rule, filler) =>
    createSampleCommands(rule, filler).map((command) => createCall(rule.tool, command)),
  getLiteralPattern: (rule) => getCommandPattern(rule).literalPattern,
  subsumes(_, wide, narrow) {
    if (wide.specifier === narrow.specifier) return true;
    const pattern = getCommandPattern(wide);
    if (pattern.kind === 'exact') return false;
    return createSampleCommands(narrow, WILDCARD_SENTINEL).every(
      (command) => matchesCommand(pattern, command) && !hasShellOperator(command),
    );
  },
};
