import git from '../../../rules/programs/git.json' with { type: 'json' };
import infrastructure from '../../../rules/programs/infrastructure.json' with { type: 'json' };
import javascript from '../../../rules/programs/javascript.json' with { type: 'json' };
import languages from '../../../rules/programs/languages.json' with { type: 'json' };
import python from '../../../rules/programs/python.json' with { type: 'json' };
import services from '../../../rules/programs/services.json' with { type: 'json' };
import unix from '../../../rules/programs/unix.json' with { type: 'json' };
import { lazy } from '../../util/cache.ts';
import { groupBy } from '../../util/collections.ts';

/**
 * - `remote`, `history`, `files`, `packages`, `system`: the state that the command changes.
 * - `writeByFlag`: the command reads, but this flag makes it write or run a program.
 * - `code`: it runs the code in its arguments. `wrapper`: it runs the command in its arguments.
 * - `scripts`: it runs a project script. `scriptsOrPrograms`: it runs a project script or an installed program.
 * - `routine`: it reads, builds or tests.
 */
export type EffectKind =
  | 'remote'
  | 'history'
  | 'files'
  | 'packages'
  | 'system'
  | 'writeByFlag'
  | 'code'
  | 'wrapper'
  | 'scripts'
  | 'scriptsOrPrograms'
  | 'routine';

/**
 * A program's signatures by effect, the most representative first, and its options that take a value. A signature is
 * the words that identify it, then example arguments in brackets: `branch -D|-d [topic]`. `-X=PUT` is a flag with that
 * value, and `<app>` is any operand.
 */
type ProgramData = Partial<Record<EffectKind | 'valueOptions', string[]>>;

export interface CommandSignature {
  effect: EffectKind;
  operands: string[];
  /** A flag includes its value if only that value matches: `-X PUT`. */
  flags: string[];
  exampleArguments: string[];
  /** Of the signatures that match a command, the most specific determines its effect. */
  specificity: number;
}

export interface ProgramDefinition {
  valueOptions: readonly string[];
  signatures: readonly CommandSignature[];
  /** Returns the signatures that can match a command whose first operand is `operand`. */
  getSignatures(operand: string): readonly CommandSignature[];
  subcommands: ReadonlyMap<string, unknown>;
}

const WORD_PATTERN = /(?:[^\s'"]|'[^']*'|"[^"]*")+/g;
const splitWords = (text: string): string[] => text.match(WORD_PATTERN) ?? [];

export const isPlaceholderOperand = (operand: string): boolean => operand.startsWith('<');

function parseSignatures(effect: EffectKind, text: string): CommandSignature[] {
  const [trigger = '', example = ''] = text.split(/(?:^| )\[|\]$/);
  const wordLists = splitWords(trigger).reduce<string[][]>(
    (prefixes, alternatives) => prefixes.flatMap((prefix) => alternatives.split('|').map((word) => [...prefix, word])),
    [[]],
  );
  return wordLists.map((words) => ({
    effect,
    operands: words.filter((word) => word[0] !== '-'),
    flags: words.filter((word) => word[0] === '-').map((flag) => flag.replace('=', ' ')),
    exampleArguments: splitWords(example),
    specificity: words.reduce((sum, word) => sum + (isPlaceholderOperand(word) ? 0.5 : word.includes('=') ? 2 : 1), 0),
  }));
}

function compileProgram({ valueOptions = [], ...effects }: ProgramData): ProgramDefinition {
  const signatures = Object.entries(effects).flatMap(([effect, texts]) =>
    texts.flatMap((text) => parseSignatures(effect as EffectKind, text)),
  );
  const subcommands = groupBy(signatures, ({ operands: [first = ''] }) => (isPlaceholderOperand(first) ? '' : first));
  const general = subcommands.get('') ?? [];
  subcommands.delete('');
  return {
    valueOptions,
    signatures,
    subcommands,
    getSignatures: (operand) => subcommands.get(operand)?.concat(general) ?? general,
  };
}

/** The catalog by program name. Each entry is compiled on first use. */
const getCatalog = lazy(() => {
  const catalog = new Map<string, () => ProgramDefinition>();
  for (const file of [unix, git, javascript, python, languages, infrastructure, services] as Record<
    string,
    ProgramData
  >[]) {
    for (const names in file) {
      const getDefinition = lazy(() => compileProgram(file[names] as ProgramData));
      for (const name of names.split('|')) catalog.set(name, getDefinition);
    }
  }
  return catalog;
});

/** Directories that contain installed programs, as opposed to a project's scripts. */
const INSTALL_DIRECTORY_PATTERN = /^(?:.*(?:bin|Scripts)|\.|@[^/]+)\//;
const VERSION_OR_EXTENSION_PATTERN = /@.*|\.(?:exe|cmd)$|(?<=^python|^pip|^pypy)[\d.]+$/;

/** Returns the program that `word` names, with or without a directory or version: `.venv/bin/python3`, `vite@latest`. */
export function findProgram(word: string): ProgramDefinition | undefined {
  const getDefinition =
    getCatalog().get(word) ??
    getCatalog().get(word.replace(INSTALL_DIRECTORY_PATTERN, '').replace(VERSION_OR_EXTENSION_PATTERN, ''));
  return getDefinition?.();
}

const getProgramNamesByInitial = lazy(() => groupBy(getCatalog().keys(), (name) => name[0]));

/** Returns the known program names that start with `prefix` and are longer. */
export const findProgramNamesByPrefix = (prefix: string): string[] =>
  getProgramNamesByInitial()
    .get(prefix[0])
    ?.filter((name) => name !== prefix && name.startsWith(prefix)) ?? [];

/** Whether `text` is a known program followed only by its subcommands and flags. */
export function isKnownCommand(text: string): boolean {
  const [name = '', ...words] = text.split(' ');
  const program = findProgram(name);
  const operands = words.filter((word) => word[0] !== '-');
  if (!program || operands.length === 0) return program !== undefined;
  return program
    .getSignatures(operands[0] as string)
    .some((signature) => signature.operands.join(' ') === operands.join(' '));
}
