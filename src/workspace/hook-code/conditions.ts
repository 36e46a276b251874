import type * as Bash from 'unbash';
import data from '../../../rules/hook-code.json' with { type: 'json' };
import { expandWord, type ShellVariables } from '../../syntax/shell/script-commands.ts';
import { matchesWholeRegex } from '../../util/wildcard.ts';

/** The value of a condition, or undefined if it depends on the call. */
type Truth = boolean | undefined;

/** A variable that holds a field of the call, which is not empty for the calls that the hook is about. */
const INPUT_VARIABLE = /^"?\$\{?(?:tool_)?(?:input|cmd|command|tool|name|file|file_?path|payload)(?::-)?\}?"?$/i;
const MATCHES_EMPTY_TEXT = /^["']?(?:\^?(?:\.?\*|\\s\*|\[\[:space:\]\]\*)?\$?)["']?$/;

const negateTruth = (truth: Truth): Truth => (truth === undefined ? undefined : !truth);
const getWords = ({ args }: Bash.Command) => args.filter((arg) => arg.type === 'Word');

/** Whether the pipeline or command `node` only transforms an empty string. */
export function hasEmptyInput(node: Bash.SyntaxNode | undefined, variables: ShellVariables): boolean {
  const isEmpty = (word: Bash.Word | undefined) => word !== undefined && evaluateWord(word, variables) === '';
  const isFilter = (command: Bash.SyntaxNode) =>
    command.type === 'Command' && matchesWholeRegex(data.filters, command.name?.value ?? '');
  if (node?.type === 'AndOr')
    return node.commands.every(
      (command) => hasEmptyInput(command, variables) || (command.type === 'Command' && command.name?.value === 'true'),
    );
  if (node?.type === 'Pipeline')
    return hasEmptyInput(node.commands[0], variables) && node.commands.slice(1).every(isFilter);
  if (node?.type !== 'Command') return false;
  if (isFilter(node)) return node.redirects.some((each) => each.type === 'HereString' && isEmpty(each.target));
  const operands = getWords(node).filter(({ value }) => !/^(?:-|%s(?:\\n)?$)/.test(value));
  return /^(?:echo|printf|basename)$/.test(node.name?.value ?? '') && operands.length > 0 && operands.every(isEmpty);
}

/** Like `expandWord`, and a substitution that only transforms an empty string is empty. */
export function evaluateWord(word: Bash.Word, variables: ShellVariables): string | undefined {
  const [part, ...rest] = word.parts?.flatMap((each) => (each.type === 'DoubleQuoted' ? each.parts : each)) ?? [];
  const commands = part?.type === 'CommandExpansion' && rest.length === 0 ? part.script?.commands : undefined;
  return commands?.length === 1 && hasEmptyInput(commands[0]?.command, variables) ? '' : expandWord(word, variables);
}

/** Whether `value` matches the glob or regular expression `pattern`. */
export function matchesPattern(value: string | undefined, pattern: Bash.Word, variables: ShellVariables): Truth {
  if (pattern.text === '*') return true;
  if (value === undefined) return undefined;
  const literal = evaluateWord(pattern, variables);
  if (literal !== undefined && /^[\w-]*$/.test(literal)) return literal === value;
  return value === '' && !MATCHES_EMPTY_TEXT.test(literal ?? pattern.text) ? false : undefined;
}

function evaluateUnary(operator: string, operand: Bash.Word, variables: ShellVariables): Truth {
  const value = evaluateWord(operand, variables);
  if (operator !== '-z' && operator !== '-n') return value === '' ? false : undefined;
  if (value === undefined) return INPUT_VARIABLE.test(operand.text) ? operator === '-n' : undefined;
  return (value === '') === (operator === '-z');
}

function evaluateBinary(left: Bash.Word, operator: string, right: Bash.Word, variables: ShellVariables): Truth {
  const value = evaluateWord(left, variables);
  if (!/^(?:==?|!=)$/.test(operator) && (operator !== '=~' || value !== '')) return undefined;
  const truth = matchesPattern(value, right, variables);
  return operator === '!=' ? negateTruth(truth) : truth;
}

/** Evaluates the expression of `[[ ]]`. */
export function evaluateTest(node: Bash.TestExpression, variables: ShellVariables): Truth {
  switch (node.type) {
    case 'TestUnary':
      return evaluateUnary(node.operator, node.operand, variables);
    case 'TestBinary':
      return evaluateBinary(node.left, node.operator, node.right, variables);
    case 'TestGroup':
      return evaluateTest(node.expression, variables);
    case 'TestNot': {
      const truth = evaluateTest(node.operand, variables);
      return node.negations.length % 2 === 1 ? negateTruth(truth) : truth;
    }
    case 'TestLogical': {
      const decisive = node.operator === '||';
      const truths = node.operands.map((operand) => evaluateTest(operand, variables));
      return truths.includes(decisive) ? decisive : truths.includes(undefined) ? undefined : !decisive;
    }
  }
}

/** Whether `node` is a `grep` that fails on an empty line. */
export const isPositiveGrep = (node: Bash.SyntaxNode | undefined): boolean =>
  node?.type === 'Command' &&
  /^[ef]?grep$/.test(node.name?.value ?? '') &&
  !getWords(node).some(({ text }) => /^-(?:\w*[vL]|-invert)/.test(text) || MATCHES_EMPTY_TEXT.test(text));

/** Returns whether the utility `node` succeeds. The programs that a script looks for are assumed to be installed. */
export function evaluateUtility(node: Bash.Command, variables: ShellVariables): Truth {
  const name = node.name?.value ?? '';
  if (name === 'false') return false;
  if (/^(?:true|:|echo|printf|cd|command|which|type|hash)$/.test(name)) return true;
  if (name !== '[' && name !== 'test')
    return isPositiveGrep(node) && hasEmptyInput(node, variables) ? false : undefined;
  const [first, second, third, ...rest] = getWords(node).slice(0, name === '[' ? -1 : undefined);
  if (!first || !second || rest.length > 0 || first.value === '!') return undefined;
  return third ? evaluateBinary(first, second.value, third, variables) : evaluateUnary(first.value, second, variables);
}
