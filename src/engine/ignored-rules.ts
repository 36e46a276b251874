import data from '../../rules/shell/auto-mode-ignored.json' with { type: 'json' };
import { createLiteralWord } from '../syntax/shell/words.ts';
import { getToolKind } from '../syntax/tools.ts';
import { defineQuery } from '../util/cache.ts';
import { getOwnValue } from '../util/collections.ts';
import type { CompiledPolicy } from './compile.ts';
import { getWrapperLayers, isAssignment } from './matchers/shell/wrappers.ts';
import type { EffectiveMode } from './modes.ts';
import { getCommandPattern, type Rule } from './rule.ts';

type Tokens = readonly string[];

const CODE_RUNNING_PROGRAMS = [...data.interpreters, ...data.runners, ...data.withAnyWildcard, ...data.always];
/** A directory that contains programs of every kind, or a pattern for any directory. */
const GENERIC_DIRECTORY = /^(?:\.\/|[/~].*|(?!\.\/bin\/).+\/\.?bin\/)$/;
// Claude Code splits the pattern as text, without parsing it.
const SEPARATOR = /&&|\|\|?|[;\n]|\$\(/;
const MAX_TOKENS = 32;

const isOptionToken = (token: string): boolean => token.startsWith('-');
const hasWildcard = (tokens: Tokens): boolean => tokens.some((token) => token.includes('*'));
const normalizeProgramName = (token: string): string =>
  token.replace(/^.*\/|["']|\.exe$|^g(?=timeout$)/g, '').replace(/(?<=[a-z])[\d.]+$/, '');

/** Whether a program name that contains `*` could match a program that runs code. */
function canMatchCodeRunner(token: string): boolean {
  const prefix = token.slice(0, token.indexOf('*'));
  if (prefix.endsWith('/')) return GENERIC_DIRECTORY.test(prefix);
  const namePrefix = normalizeProgramName(prefix);
  return CODE_RUNNING_PROGRAMS.some((program) => program.startsWith(namePrefix));
}

/** An interpreter is constrained only by a script or module that the pattern names. */
function permitsAnyInterpreterScript(args: Tokens): boolean {
  const [first = '*', second = ''] = args;
  if (!isOptionToken(first)) return /^(?:\.\/)?\*/.test(first);
  if (first === '-m' && /^\w+\.\w/.test(second)) return false;
  return hasWildcard(args) || !(first === '-c' || first === '-m' || (first === '-e' && /^["']/.test(second)));
}

/** A runner is as constrained as the command that the pattern names for it. */
function permitsAnyWrappedCommand(program: string, args: Tokens): boolean {
  if (args[0]?.startsWith('*')) return true;
  if (!data.withKnownOptions.includes(program)) return isOptionToken(args[0] ?? '') || permitsAnyCode(args);
  const inner = getWrapperLayers([program, ...args].map((token) => createLiteralWord(token)))[1];
  return !inner || hasWildcard(args.slice(0, -inner.length)) || permitsAnyCode(args.slice(-inner.length));
}

/** True for `npm run *`. False for `npm run build *` and, as recorded, for `npm *`. */
function permitsAnyPackageScript(program: string, args: Tokens): boolean {
  const subcommands = getOwnValue<string[]>(data.subcommands, program) ?? [];
  const index = args.findIndex((token) =>
    /^\w+\*$/.test(token)
      ? subcommands.some((name) => name.startsWith(token.slice(0, -1)))
      : subcommands.includes(token),
  );
  if (index < 0 || (index > 0 && !isOptionToken(args[0] ?? ''))) return false;
  const [script = '*', ...rest] = args.slice(index + 1);
  return script.startsWith('*') || isOptionToken(script) || (script.includes('*') && rest.length > 0);
}

function permitsAnyCode(tokens: Tokens): boolean {
  const start = tokens.findIndex((token) => !isAssignment(token) || token.includes('*'));
  const [first, ...args] = start < 0 ? [] : tokens.slice(start);
  if (first === undefined) return tokens.length === 0;
  if (isAssignment(first)) return true;
  if (first.includes('*')) return canMatchCodeRunner(first);
  const program = normalizeProgramName(first);
  if (data.always.includes(program)) return true;
  if (data.withAnyWildcard.includes(program)) return hasWildcard(args) || isOptionToken(args[0] ?? '-');
  if (data.runners.includes(program)) return permitsAnyWrappedCommand(program, args);
  if (permitsAnyPackageScript(program, args)) return true;
  return data.interpreters.includes(program) && permitsAnyInterpreterScript(args);
}

/** Whether auto mode ignores a shell allow rule because it would approve arbitrary code. */
const isIgnoredByAutoMode = defineQuery((_: CompiledPolicy, rule: Rule): boolean => {
  const { kind, pieces } = getCommandPattern(rule);
  const text = kind === 'prefix' ? `${pieces[0]} *` : pieces.join('*');
  const commands = text.toLowerCase().split(SEPARATOR);
  return commands.some((command) => command.trim() !== '' && permitsAnyCode(command.trim().split(' ', MAX_TOKENS)));
});

/** Whether `mode` ignores `rule`. Only allow rules are ever ignored. */
export function isRuleIgnoredInMode(
  policy: CompiledPolicy,
  { mode, usesClassifier }: EffectiveMode,
  rule: Rule,
): boolean {
  if (rule.list !== 'allow') return false;
  switch (getToolKind(rule.tool)) {
    case 'shell':
      return (
        usesClassifier &&
        (policy.settings.classifyAllShell || rule.source === 'skill' || isIgnoredByAutoMode(policy, rule))
      );
    case 'agent':
      return usesClassifier;
    case 'edit':
    case 'mcp':
      return mode === 'plan';
    default:
      return false;
  }
}
