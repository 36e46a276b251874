import data from '../../../rules/command-keywords.json' with { type: 'json' };
import { isSafeAssignment } from '../../engine/matchers/shell/wrappers.ts';
import { type ParsedArguments, parseArguments } from '../../syntax/shell/arguments.ts';
import {
  type CommandSignature,
  type EffectKind,
  findProgram,
  isPlaceholderOperand,
  type ProgramDefinition,
} from './program-catalog.ts';

/** An effect of a command, other than reading, building and testing. */
export interface CommandEffect {
  /** `writeByName`: the name of a script or subcommand implies a write. `otherProgram`: an unintended program runs. */
  effect: Exclude<EffectKind, 'wrapper' | 'scriptsOrPrograms' | 'routine'> | 'writeByName' | 'otherProgram' | 'unknown';
  /** The arguments to append for this effect. For `unknown`, the name of the program or subcommand. */
  suffix: string;
}

interface CommandArguments {
  args: readonly string[];
  operands: string[];
  /** The index of each operand in `args`. */
  operandIndexes: number[];
}

const WRITE_KEYWORDS = new Set(data.writeKeywords);
const READ_KEYWORDS = new Set(data.readKeywords);
const RUNNER_EFFECTS = new Set<EffectKind>(['wrapper', 'scripts', 'scriptsOrPrograms']);
const SCRIPT_NAME_PATTERN = /^[\w.][\w./:-]*$/;
/** An option, a `+toolchain` or a redirect. */
const NON_OPERAND_PATTERN = /^[-+]|^\d?[<>]/;

const splitNames = (words: readonly string[]): string[] =>
  words
    .filter((word) => SCRIPT_NAME_PATTERN.test(word))
    .flatMap((word) => word.slice(word.lastIndexOf('/') + 1).split(/[-_:.]/));

/** Infers effects from the name of a script or subcommand. Returns undefined if `words` contain no keyword. */
function inferEffectsFromName(words: readonly string[]): CommandEffect[] | undefined {
  const parts = splitNames(words);
  if (data.routinePrefixes.includes(parts[0] as string) || parts.some((part) => READ_KEYWORDS.has(part))) return [];
  return parts.some((part) => WRITE_KEYWORDS.has(part)) ? [{ effect: 'writeByName', suffix: '' }] : undefined;
}

function findOperands(args: readonly string[], valueOptions: readonly string[] = []): CommandArguments {
  const { operandIndexes } = parseArguments(args, {
    optionPattern: NON_OPERAND_PATTERN,
    ignoresTerminator: true,
    countValues: (option) => Number(valueOptions.includes(option)),
  }) as ParsedArguments;
  return { args, operandIndexes, operands: operandIndexes.map((index) => args[index] as string) };
}

/** Whether `arg` combines the short `flag` with others, as `-sSLo` does, or with a suffix, as `-i.bak` does. */
const combinesShortFlag = (arg: string, flag: string): boolean =>
  flag.length === 2 &&
  !arg.startsWith('-X') &&
  /^-[a-zA-Z]{1,4}(?:\.|$)/.test(arg) &&
  arg.replace(/\..*/, '').includes(flag[1] as string);

const hasFlag = ({ args }: CommandArguments, flag: string): boolean =>
  args.some(
    (arg, index) =>
      arg[0] === '-' &&
      (arg === flag ||
        arg.startsWith(`${flag}=`) ||
        `${arg} ${args[index + 1]}` === flag ||
        combinesShortFlag(arg, flag)),
  );

/** Returns the words that `actual` lacks to match `signature`, or undefined if their operands conflict. */
function getMissingWords(signature: CommandSignature, actual: CommandArguments): string[] | undefined {
  const { operands } = actual;
  const hasConflict = signature.operands.some(
    (word, index) => index < operands.length && word !== operands[index] && !isPlaceholderOperand(word),
  );
  if (hasConflict) return undefined;
  const missingOperands = signature.operands
    .slice(operands.length)
    .map((word) => (isPlaceholderOperand(word) ? word.slice(1, -1) : word));
  return [...missingOperands, ...signature.flags.filter((flag) => !hasFlag(actual, flag))];
}

/** At equal specificity, `routine` and `code` rank below the effects that describe the particular command. */
const rankSignature = ({ specificity, effect }: CommandSignature): number =>
  specificity - (effect === 'routine' || effect === 'code' ? 0.1 : 0);

function findBestSignature(signatures: readonly CommandSignature[], actual: CommandArguments) {
  let best: CommandSignature | undefined;
  for (const signature of signatures) {
    if (best && rankSignature(signature) <= rankSignature(best)) continue;
    if (getMissingWords(signature, actual)?.length === 0) best = signature;
  }
  return best;
}

/** Returns the example arguments of `signature` that are compatible with `actual` plus `missingWords`. */
function getExampleArguments(
  { operands, flags, exampleArguments }: CommandSignature,
  actual: CommandArguments,
  missingWords: readonly string[],
): string[] {
  const extraArgs = actual.args.filter((arg) => !operands.includes(arg) && !flags.includes(arg));
  if (extraArgs.every((arg) => exampleArguments.includes(arg)))
    return exampleArguments.filter((word) => !extraArgs.includes(word));
  if (actual.operands.length > operands.length) return /^-\S*$/.test(missingWords.at(-1) ?? '') ? exampleArguments : [];
  return missingWords.length > 0 ? exampleArguments : exampleArguments.filter((word) => word[0] !== '-');
}

/** Returns the effects of `signature` on a command that continues with `missingWords`. */
function getSignatureEffects(
  signature: CommandSignature,
  actual: CommandArguments,
  missingWords: readonly string[],
): CommandEffect[] {
  const { effect, operands, exampleArguments } = signature;
  // `python -c:*` already has the flag, and lacks only its value.
  const missingText = missingWords
    .join(' ')
    .replace(/^(-\S+) /, (flag, name) => (name === actual.args.at(-1) ? '' : flag));
  const createEffect = (kind: CommandEffect['effect'], argumentText: string): CommandEffect => ({
    effect: kind,
    suffix: `${missingText} ${argumentText}`.trim(),
  });
  const hasTarget = actual.operands.length > operands.length;
  switch (effect) {
    case 'routine':
      return [];
    case 'code':
    case 'wrapper': {
      const hasExample = effect === 'code' || exampleArguments.length > 0;
      const examples = hasExample ? [exampleArguments.join(' ')] : data.arbitraryCodeCommands;
      return hasTarget ? [] : examples.map((example) => createEffect('code', example));
    }
    case 'scripts':
    case 'scriptsOrPrograms':
      return hasTarget ? [] : [createEffect('scripts', operands.some(isPlaceholderOperand) ? '' : 'deploy')];
    default: {
      const kind = effect === 'writeByFlag' && missingWords.length === 0 ? 'files' : effect;
      return [createEffect(kind, getExampleArguments(signature, actual, missingWords).join(' '))];
    }
  }
}

/** Returns the command or the script that a runner names, or undefined if it names none. */
function findRunnerTarget(
  { effect, operands }: CommandSignature,
  actual: CommandArguments,
): { isScript: boolean; words: string[] } | undefined {
  if (!RUNNER_EFFECTS.has(effect)) return undefined;
  const operandCount = operands.filter((word) => effect === 'wrapper' || !isPlaceholderOperand(word)).length;
  const targetIndex = actual.operandIndexes[operandCount];
  if (targetIndex === undefined) return undefined;
  const wrapped = actual.args.slice(targetIndex);
  const isScript = effect !== 'wrapper' && !(effect === 'scriptsOrPrograms' && findProgram(wrapped[0] as string));
  return { isScript, words: isScript ? actual.operands.slice(operandCount, operandCount + 2) : wrapped };
}

function getProgramEffects(
  program: ProgramDefinition,
  name: string,
  args: readonly string[],
  acceptsArguments: boolean,
): CommandEffect[] {
  if (acceptsArguments && program.valueOptions.includes(args.at(-1) as string)) {
    return getProgramEffects(program, name, [...args, 'x'], true).map(({ effect, suffix }) => ({
      effect,
      suffix: `x ${suffix}`,
    }));
  }
  const actual = findOperands(args, program.valueOptions);
  const [subcommand] = actual.operands;
  const signatures = subcommand === undefined ? program.signatures : program.getSignatures(subcommand);
  const best = findBestSignature(signatures, actual);
  const target = best && findRunnerTarget(best, actual);
  if (target?.isScript) return inferEffectsFromName(target.words) ?? [];
  if (target) return getCommandEffects(target.words, acceptsArguments);
  // A flag such as `--list` or `-m` selects an operation that excludes the other signatures.
  const hasOperationFlag =
    best !== undefined && best.flags.length > 0 && (best.effect === 'routine' || best.effect === 'wrapper');
  const effects = signatures.flatMap((signature) => {
    if (!acceptsArguments && (signature.effect === 'code' || RUNNER_EFFECTS.has(signature.effect))) return [];
    const missingWords = getMissingWords(signature, actual);
    if (!missingWords) return [];
    const isReachable =
      missingWords.length === 0
        ? signature.specificity === best?.specificity
        : acceptsArguments && (!hasOperationFlag || signature.effect === 'writeByFlag');
    return isReachable ? getSignatureEffects(signature, actual, missingWords) : [];
  });
  if (best || effects.length > 0 || subcommand === undefined) return effects;
  return inferEffectsFromName(actual.operands.slice(0, 4)) ?? [{ effect: 'unknown', suffix: `${name} ${subcommand}` }];
}

/**
 * Returns the effects of the command `words`, the most representative first. With `acceptsArguments`, it includes
 * the effects that further arguments can cause.
 */
export function getCommandEffects(words: readonly string[], acceptsArguments: boolean): CommandEffect[] {
  const programIndex = words.findIndex((word) => !/^\w+=/.test(word));
  if (programIndex < 0)
    return acceptsArguments ? data.arbitraryCodeCommands.map((suffix) => ({ effect: 'code', suffix })) : [];
  const name = words[programIndex] as string;
  const args = words.slice(programIndex + 1);
  if (args.at(-1) === '--version' || args.some((arg) => data.noEffectFlags.includes(arg))) return [];
  const program = findProgram(name);
  if (program) return getProgramEffects(program, name, args, acceptsArguments);
  return (
    inferEffectsFromName([name, ...findOperands(args).operands.slice(0, 2)]) ?? [{ effect: 'unknown', suffix: name }]
  );
}

/** Whether `name` is a script of the project, and says that it builds, tests or checks. */
function isRoutineScript(name: string): boolean {
  const parts = splitNames([name]);
  return (
    !name.includes('..') &&
    parts.some((part) => data.routineScriptKeywords.includes(part)) &&
    (parts.includes('check') || !parts.some((part) => WRITE_KEYWORDS.has(part) && part !== 'release'))
  );
}

const LOOPBACK_URL_PATTERN = /^["']?(?:https?:\/\/)?(?:localhost|127\.0\.0\.1)(?::\d+)?(?:\/|["']?$)/;

/** Whether the command `words` runs a program that connects to another host. */
export function isRemoteCommand([name = '', ...args]: readonly string[], acceptsArguments: boolean): boolean {
  if (!data.remotePrograms.includes(name.slice(name.lastIndexOf('/') + 1))) return false;
  if (args.length === 1 && args[0] === '--version') return false;
  const { operands } = findOperands(args);
  return acceptsArguments || operands.length === 0 || !operands.every((word) => LOOPBACK_URL_PATTERN.test(word));
}

/** A program outside the project and the system's directories, or a package that a runner downloads by version. */
const UNTRUSTED_PROGRAM_PATTERN = /^(?:~|\.\.|\/(?!usr\/|bin\/|opt\/homebrew\/))|.@/;

/** Whether a secret store or a subcommand such as `get secrets` can print credentials. */
export function isSecretCommand([name = '', ...args]: readonly string[]): boolean {
  if (data.secretPrograms.includes(name)) return args[0] !== '--version';
  const program = findProgram(name);
  if (!program?.subcommands.size || name === 'git') return false;
  const parts = splitNames(findOperands(args, program.valueOptions).operands.slice(0, 2));
  return parts.some((part) => data.secretKeywords.includes(part));
}

/** Whether the command `words` is known to read, build or test. To have no known effect is not enough. */
export function isRoutineCommand(words: readonly string[], acceptsArguments: boolean): boolean {
  const [name = '', ...args] = words;
  if (/^\w+=/.test(name)) return isSafeAssignment(name) && isRoutineCommand(args, acceptsArguments);
  if (UNTRUSTED_PROGRAM_PATTERN.test(name) || isRemoteCommand(words, acceptsArguments)) return false;
  if (args.length === 1 && /^--(?:version|help)$/.test(args[0] as string) && !name.includes('/')) return true;
  const program = findProgram(name);
  if (!program) return name.includes('/') && isRoutineScript(name);
  const actual = findOperands(args, program.valueOptions);
  if (name === 'git' && args.slice(0, actual.operandIndexes[0]).includes('-c')) return false;
  const best = findBestSignature(program.signatures, actual);
  if (!best) return inferEffectsFromName(actual.operands.slice(0, 4))?.length === 0;
  const target = findRunnerTarget(best, actual);
  if (target?.isScript) {
    const [script = '', nextTarget = ''] = target.words;
    return isRoutineScript(script) && !WRITE_KEYWORDS.has(nextTarget);
  }
  if (target) return !data.privilegedRunners.includes(name) && isRoutineCommand(target.words, acceptsArguments);
  return best.effect === 'routine' || (best.effect !== 'code' && args.includes('--dry-run'));
}
