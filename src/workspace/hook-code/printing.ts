import type * as Bash from 'unbash';
import { expandWord, type ShellVariables } from '../../syntax/shell/script-commands.ts';
import { classifyOutput, type Output, PLACEHOLDER } from './outcome.ts';

/** Returns where `redirects` send stdout, if they do. */
export function findStdoutTarget(redirects: readonly Bash.Redirection[]): 'stderr' | 'file' | undefined {
  const redirect = redirects.findLast(
    ({ operator, descriptor }) =>
      operator.includes('>') && (!descriptor || (descriptor.type === 'FileDescriptor' && descriptor.value === 1)),
  );
  if (redirect?.type !== 'Redirect') return undefined;
  const target = redirect.target?.value ?? '';
  if (target === '/dev/stderr' || (redirect.operator === '>&' && target === '2')) return 'stderr';
  // Another descriptor may be a copy of stdout.
  return redirect.operator === '>&' || target === '/dev/stdout' ? undefined : 'file';
}

/** Returns what the utility `node` prints. The output of one that prints no literal text is ignored. */
export function getUtilityOutput(node: Bash.Command, variables: ShellVariables, event: string): Output {
  const expandArgument = (word: Bash.CommandArgument | undefined) =>
    word?.type === 'Word' ? (expandWord(word, variables, PLACEHOLDER) ?? PLACEHOLDER) : '';
  const operands = node.args.map(expandArgument).filter((value) => !/^-\w+$/.test(value));
  switch (node.name?.value) {
    case 'echo':
      return classifyOutput(operands.join(' '), event);
    case 'printf': {
      const [format = '', ...values] = operands;
      const text = format.replaceAll('\\n', '\n').replace(/%[sbq]/g, () => values.shift() ?? '');
      return classifyOutput([text, ...values].join(' '), event);
    }
    case 'jq': {
      const output = classifyOutput(operands.filter((value) => value.includes('{')).join(' '), event);
      return output === 'text' ? 'none' : output;
    }
    case 'cat': {
      const [input] = node.redirects.filter(({ operator }) => operator.startsWith('<'));
      if (input?.type === 'HereDoc')
        return classifyOutput(input.body.text.replace(/^\s*\$\S+\s*$/, PLACEHOLDER), event);
      if (input?.type === 'HereString') return classifyOutput(expandArgument(input.target), event);
      return input || operands.length > 0 ? 'unknown' : 'none';
    }
    default:
      return 'none';
  }
}
