import data from '../../../../rules/rule-lints.json' with { type: 'json' };
import { UNRESTRICTED_AGENT } from '../../../engine/agent.ts';
import { type CompiledPolicy, derivePolicy } from '../../../engine/compile.ts';
import { decide } from '../../../engine/decide.ts';
import { analyzeCommandLine } from '../../../engine/matchers/shell/command-line.ts';
import { collapseBlanks } from '../../../engine/matchers/shell/pattern.ts';
import { getCommandPattern, groupRulesByList, type Rule } from '../../../engine/rule.ts';
import { createCall } from '../../../syntax/call.ts';
import { findProgram, isKnownCommand } from '../../commands/program-catalog.ts';
import { commandSpecifierMatcher, stripQuotedStrings } from '../specifiers/command.ts';
import {
  BRACE_EXPANSION_LINT,
  BRACE_EXPANSION_PATTERN,
  PATTERN_LIST_LINT,
  type RuleLintSet,
  splitPatternList,
} from './rule-lint.ts';

const COMMANDS_REQUIRING_ARGUMENTS = new Set(data.commandsRequiringArguments);

/** Whether `command` does nothing without more arguments: true for `rm -rf` and `chmod 777`, false for `sudo -i`. */
function requiresArguments(command: string): boolean {
  const words = command.split(' ');
  const flagIndex = words.findIndex((word) => /^[-\d]/.test(word));
  if (flagIndex < 0) return COMMANDS_REQUIRING_ARGUMENTS.has(command);
  const requiresOperand = data.programsRequiringOperands.includes(words[0] as string);
  return requiresOperand && flagIndex === 1 && words.slice(1).every((word) => /^-|^\d{3}$/.test(word));
}

const getTextBefore = (text: string, separator: string): string => text.slice(0, text.indexOf(separator));
const isExactAllow = (rule: Rule): boolean => rule.list === 'allow' && getCommandPattern(rule).kind === 'exact';

/** Whether `rule`, as the only rule, decides a command that is written like its own pattern. */
function decidesOwnSample(rule: Rule, policy: CompiledPolicy): boolean {
  // A fast path for saved approvals, which are numerous: only a pipe can make an exact allow rule ineffective.
  const { specifier = '' } = rule;
  if (isExactAllow(rule))
    return !specifier.includes('|') || analyzeCommandLine(policy, specifier).isApprovableAsWhole === true;
  const isolated = derivePolicy(policy, { ...groupRulesByList([rule]), hookApprovals: [] });
  const { kind, pieces } = getCommandPattern(rule);
  const calls = commandSpecifierMatcher.createSamples(policy, rule, 'x').slice(0, 1);
  if (kind === 'wildcard') calls.push(createCall(rule.tool, pieces.join('x').replace(/x$/, '')));
  return calls.some((call) => {
    const { verdict, reason } = decide(isolated, UNRESTRICTED_AGENT, 'acceptEdits', call);
    return rule.list === 'allow' ? verdict === 'allow' : reason.rule === rule;
  });
}

export const COMMAND_LINTS = {
  simpleTextPattern: /^[a-z.][\w./=@+ -]*\w(?:[: ]\*)?$/,
  lints: [
    {
      code: 'padded-command',
      pattern: /^\s|\s$/,
      appliesTo: (text, rule) => getCommandPattern(rule).kind !== 'wildcard' || text.trim().endsWith(':*'),
      suggestFix: (text) => [collapseBlanks(text.trim())],
    },
    {
      code: 'repeated-spaces',
      runsOnSimpleText: true,
      pattern: / {2}/,
      appliesTo: (text, { list }) => list !== 'allow' && !/[*'"]/.test(text),
      suggestFix: (text) => [collapseBlanks(text)],
    },
    { code: 'empty-prefix', pattern: /^\*?:\*$/, suggestFix: () => ['*'], isSpeculative: true },
    {
      code: 'trailing-colon',
      runsOnSimpleText: true,
      pattern: /^git push \S+ :\*$|(?:\/\/| )(?:localhost|127\.0\.0\.1):\*$/,
      appliesTo: (text) => /^(?:git|curl|wget|http) /.test(text),
      suggestFix: (text) => [`${text}*`],
      isPartial: true,
    },
    {
      code: 'space-before-suffix',
      pattern: / :\*$/,
      suggestFix: (text) => [`${text.slice(0, -2).trim()}:*`],
    },
    {
      ...PATTERN_LIST_LINT,
      pattern: /, |:\*\||^\w+\|\w+$/,
      appliesTo: (text) =>
        !/['"]|\| ?(?:ba|z)?sh\b/.test(text) &&
        splitPatternList(text).every((entry) => findProgram(entry.replace(/[ :*].*/s, ''))),
    },
    {
      code: 'literal-star',
      pattern: /\*:\*$/,
      // In `rm -rf /*:*` the literal star is intended: the shell expands it.
      appliesTo: (text) => !/^rm .*\/\*:\*$/.test(text),
      suggestFix: (text) => [text.slice(0, -2)],
      isSpeculative: true,
      isPartial: true,
    },
    {
      code: 'literal-star',
      pattern: /[^*]:\*$/,
      appliesTo: (text) => text.indexOf('*') < text.length - 1,
      suggestFix(text) {
        const command = text.slice(0, -2).replaceAll(':*', ' *');
        return [command, `${command} *`];
      },
    },
    {
      code: 'literal-colon',
      pattern: /^[\w -]+:(?!\*$)/,
      appliesTo: (text) => isKnownCommand(getTextBefore(text, ':')) && !text.startsWith('timeout:'),
      suggestFix(text) {
        const rest = text.slice(text.indexOf(':') + 1).trim();
        const command = getTextBefore(text, ':');
        return rest.startsWith('* ') ? [`${command} ${rest}`, `${command}${rest.slice(1)}`] : [`${command} ${rest}`];
      },
    },
    {
      code: 'partial-word-prefix',
      pattern: /(?:=|^\S+[/.-]):\*$/,
      suggestFix: (text) => [`${text.slice(0, -2)}*`],
    },
    {
      code: 'script-name-prefix',
      runsOnSimpleText: true,
      pattern: /^(?:npm|pnpm|yarn|bun|rake|rails|task) (?:run )?\w+:\*$/,
      appliesTo: (text) =>
        data.scriptNamespaces.includes(text.slice(text.lastIndexOf(' ') + 1, -2)) && !/^\w+ prisma:/.test(text),
      suggestFix: (text) => [`${text}*`],
      isPartial: true,
    },
    {
      code: 'missing-arguments',
      runsOnSimpleText: true,
      pattern: /^[\w -]+$/,
      appliesTo: (text, { list }) => list !== 'allow' && requiresArguments(text),
      suggestFix: (text) => [`${text}:*`],
    },
    {
      code: 'missing-program',
      pattern: /^(?:--?[a-z]|(?:DROP|TRUNCATE|ALTER|DELETE FROM)\b)/,
      suggestFix: (text) => [`*${text.replace(/[: ]?\*$/, '')}*`],
      isSpeculative: true,
    },
    {
      code: 'command-case',
      pattern: /^[A-Z][A-Za-z]*(?:[ :]|$)/,
      appliesTo: (text) =>
        !findProgram(text.replace(/\W.*/s, '')) && !!findProgram(text.replace(/\W.*/s, '').toLowerCase()),
      suggestFix: (text) => [text.replace(/^\w+/, (name) => name.toLowerCase())],
    },
    {
      ...BRACE_EXPANSION_LINT,
      appliesTo: (text, rule) => !isExactAllow(rule) && BRACE_EXPANSION_PATTERN.test(stripQuotedStrings(text)),
    },
    {
      code: 'command-regex',
      pattern: /^\^|\\s|[ ]\([\w-]+\||\w\.\*/,
      appliesTo: (text) =>
        /^\^|\\s| \([\w-]+\|/.test(stripQuotedStrings(text)) ||
        (text.includes(' ') && isKnownCommand(getTextBefore(text, '.*'))),
    },
    {
      code: 'shell-keyword',
      runsOnSimpleText: true,
      pattern: /^(?:do|done|then|else|elif|fi|esac|for|while|until|if)(?:[ :]|$)/,
      appliesTo: (text) => !/^(?:for|while|until|if) .*\b(?:done|fi)\b/s.test(text),
    },
    {
      code: 'redirect',
      pattern: />/,
      appliesTo: (text, rule, policy) =>
        text.startsWith('>') || (/^[^|;]*>/.test(stripQuotedStrings(text)) && !decidesOwnSample(rule, policy)),
    },
    {
      code: 'compound-command',
      pattern: /[|&;<]/,
      appliesTo: (text, rule, policy) => /[|&;<]/.test(stripQuotedStrings(text)) && !decidesOwnSample(rule, policy),
    },
  ],
} as const satisfies RuleLintSet;
