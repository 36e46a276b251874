import { basename } from 'pathe';
import data from '../../../../rules/shell/file-arguments.json' with { type: 'json' };
import { parseArguments } from '../../../syntax/shell/arguments.ts';
import type { Redirect, Word } from '../../../syntax/shell/script.ts';
import { createLiteralWord } from '../../../syntax/shell/words.ts';
import { getOwnValue } from '../../../util/collections.ts';
import { matchesWholeRegex } from '../../../util/wildcard.ts';
import { getWordValues, isOption, type Words } from './wrappers.ts';

/** How a program that Claude Code knows names its files. */
export interface FileProgram {
  /** The entry that also describes this program. */
  sameAs?: string;
  /** Options whose value is not a file. */
  valueOptions?: string[];
  /** `valueOptions` also apply after the pattern or script operand. */
  acceptsLateOptions?: boolean;
  /** Options whose value is a file. */
  fileOptions?: string[];
  /** Options that take a name and then a file. */
  namedFileOptions?: string[];
  /** Present if the first operand is a pattern or script, unless one of these options supplies it. */
  scriptOptions?: string[];
  ignoredPaths?: string[];
  /** The path that it uses when it is given none. */
  defaultPath?: string;
  writes?: boolean;
  /** It reads the files that it writes. */
  reads?: boolean;
  /** It reads its sources and writes its destination, and any option hides its effect from Claude Code. */
  copies?: boolean;
  /** A regular expression for the options with which it leaves its sources unchanged. */
  plainCopyOptions?: string;
  /** The modes that accept edits approve it with `any` options, or only with `none`. */
  acceptedEditOptions?: string;
}

export interface FileUse {
  path: Word;
  reads: boolean;
  writes: boolean;
  isRedirect: boolean;
  /** The source of a plain copy: it is checked as a write, but no Edit deny rule applies. */
  isCopySource?: boolean;
}

const PROGRAMS: Record<string, FileProgram> = data;
const STANDARD_INPUT = /^(?:-|\/dev\/stdin|\/dev\/fd\/0)$/;
const TARGET_OPTION = /^(?:-[a-zA-Z]*t|--target-directory)/;

export function findFileProgram(name: string): FileProgram | undefined {
  const program = getOwnValue(PROGRAMS, name);
  return program?.sameAs ? PROGRAMS[program.sameAs] : program;
}

/** Returns the arguments that name files: option values first, then operands. */
export function getFileOperands(program: FileProgram, args: Words): Word[] {
  const { fileOptions, namedFileOptions, valueOptions, scriptOptions } = program;
  const countFileValues = (option: string) =>
    fileOptions?.includes(option) ? 1 : namedFileOptions?.includes(option) ? 2 : 0;
  const { optionIndexes = [], operandIndexes = [] } =
    parseArguments(getWordValues(args), {
      countValues: (option, _, operandCount) =>
        countFileValues(option) ||
        ((program.acceptsLateOptions || !scriptOptions || operandCount === 0) && valueOptions?.includes(option)
          ? 1
          : 0),
    }) ?? {};

  const files: Word[] = [];
  let isScriptOperand = scriptOptions !== undefined;
  for (const index of optionIndexes) {
    const word = args[index] as Word;
    const [option = '', value] = word.value.split('=', 2);
    const valueCount = countFileValues(word.value);
    if (value !== undefined && fileOptions?.includes(option)) files.push({ ...word, value });
    else if (valueCount > 0) files.push(...args.slice(index + valueCount, index + valueCount + 1));
    if (scriptOptions?.includes(option)) isScriptOperand = false;
  }
  return files.concat(operandIndexes.slice(isScriptOperand ? 1 : 0).map((index) => args[index] as Word));
}

function getFindPaths({ fileOptions }: FileProgram, args: Words): Words {
  const words = args.filter(({ value }) => !/^-[HLP]$/.test(value));
  const expressionIndex = words.findIndex(isOption);
  if (expressionIndex < 0) return words;
  return words.filter((_, index) => index < expressionIndex || fileOptions?.includes(words[index - 1]?.value ?? ''));
}

const createWrite = (path: Word): FileUse => ({ path, reads: false, writes: true, isRedirect: false });

function isPlainCopy(args: Words, optionPattern: string): boolean {
  const start = args.findIndex(({ value }) => !matchesWholeRegex(optionPattern, value));
  return args.slice(start).every(({ value, hasGlob }) => !hasGlob && /^[^-~]/.test(value));
}

function findCopyDestination(args: Words, paths: Words): Word | undefined {
  const index = args.findIndex(({ value }) => TARGET_OPTION.test(value));
  const destination = index < 0 ? args.at(-1) : args[index]?.value.endsWith('t') ? args[index + 1] : undefined;
  return paths.find((path) => path === destination);
}

/** Returns the file uses of `cp` or `mv`. */
function getCopyFileUses(args: Words, paths: Words, plainCopyOptions: string | undefined): FileUse[] {
  const destination = findCopyDestination(args, paths);
  const sources = paths.filter((path) => path !== destination);
  const isCopySource = plainCopyOptions !== undefined && isPlainCopy(args, plainCopyOptions);
  const sourceUses = sources.map((path) => ({ ...createWrite(path), reads: true, isCopySource }));
  if (!destination) return sourceUses;
  // Claude Code also treats the destination as a directory, and checks each source's path within it.
  const targetUses = sources.map(({ value }) =>
    createWrite({ ...destination, value: `${destination.value}/${basename(value)}` }),
  );
  // Only the last argument is exempt from Read deny rules.
  return [...sourceUses, { ...createWrite(destination), reads: destination !== args.at(-1) }, ...targetUses];
}

/** Returns the files that a command reads or writes, if Claude Code knows the program `name`. */
export function getArgumentFileUses(
  name: string,
  args: Words,
  form: { isReadOnly: boolean; isWrapped: boolean },
): FileUse[] {
  if (name === 'git') return getArgumentFileUses(`git ${args[0]?.value}`, args.slice(1), form);
  const program = findFileProgram(name);
  if (!program) return [];
  const isRecursiveGrep = name.endsWith('grep') && args.some(({ value }) => /^-[a-z]*r|^--recursive/i.test(value));
  const defaultPath = isRecursiveGrep ? '.' : program.defaultPath;
  const operands = name === 'find' ? getFindPaths(program, args) : getFileOperands(program, args);
  const allPaths =
    operands.length === 0 && defaultPath && args[0]?.value !== '-' ? [createLiteralWord(defaultPath)] : operands;
  const paths = allPaths.filter(({ value }) => !STANDARD_INPUT.test(value) && !program.ignoredPaths?.includes(value));
  if (program.copies) return getCopyFileUses(args, paths, form.isWrapped ? undefined : program.plainCopyOptions);
  const writes = program.writes === true && !form.isReadOnly;
  return paths.map((path) => ({ path, reads: !writes || program.reads === true, writes, isRedirect: false }));
}

export const getRedirectFileUses = (redirects: readonly Redirect[]): FileUse[] =>
  redirects
    .filter(({ target, writes }) => target.value !== '/dev/null' && (writes || !STANDARD_INPUT.test(target.value)))
    .map(({ target, writes }) => ({ path: target, reads: !writes, writes, isRedirect: true }));
