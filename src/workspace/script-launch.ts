import { posix } from 'node:path';
import interpreters from '../../rules/interpreters.json' with { type: 'json' };
import { getWordValues, getWrapperLayers } from '../engine/matchers/shell/wrappers.ts';
import { parseArguments } from '../syntax/shell/arguments.ts';
import { createLiteralWord } from '../syntax/shell/words.ts';
import { matchesWholeRegex } from '../util/wildcard.ts';

export type ScriptLanguage = 'shell' | 'python' | 'javascript' | 'other';

/** The code that a simple command runs: a file at `path`, or the `inlineCode` of `bash -c`. */
export interface ScriptLaunch {
  path?: string;
  inlineCode?: string;
  /** The program that reads the code. Absent if the file is executed directly. */
  interpreter?: string;
  language?: ScriptLanguage;
}

const LANGUAGES = Object.keys(interpreters) as ScriptLanguage[];
const UNKNOWN_WORD = '\0';
const PACKAGE_RUNNER = /^(?:uv|uvx|poetry|pipenv|pdm|npx|bunx|pnpm|yarn|mise|exec)$/;
const SYSTEM_PATH = /^\/(?:usr|s?bin|opt\/homebrew|nix|snap|System)\//;

const findProgramLanguage = (program: string) =>
  LANGUAGES.find((language) => matchesWholeRegex(interpreters[language].programs, posix.basename(program)));

export const findExtensionLanguage = (path: string): ScriptLanguage | undefined =>
  LANGUAGES.find((language) => interpreters[language].extensions.includes(posix.extname(path).slice(1)));

/** Returns the language of a file that is executed directly. Without a shebang, the shell reads it. */
export function detectLanguage(path: string, text: string): ScriptLanguage {
  const shebang = /^\uFEFF?#!(.{0,256})/.exec(text)?.[1];
  if (shebang === undefined) return findExtensionLanguage(path) ?? 'shell';
  return shebang.split(/\s+/).map(findProgramLanguage).find(Boolean) ?? findExtensionLanguage(path) ?? 'other';
}

function findInterpretedCode(interpreter: string, language: ScriptLanguage, args: string[]): ScriptLaunch | undefined {
  const { inlineOptions, valueOptions } = interpreters[language];
  const parsed = parseArguments(args, {
    optionsEndAfter: 1,
    countValues: (option) => (matchesWholeRegex(valueOptions, option) ? 1 : 0),
  });
  const operand = args[parsed?.operandIndexes[0] ?? -1];
  if (operand === undefined || operand === UNKNOWN_WORD || args.includes('-')) return undefined;
  if (parsed?.optionIndexes.some((index) => matchesWholeRegex(inlineOptions, args[index] as string)))
    return { inlineCode: operand, interpreter, language };
  // `bun` and `deno` also take subcommands and the names of package scripts.
  const path = /^(?:bun|deno)$/.test(interpreter) ? args.find(findExtensionLanguage) : operand;
  return path === undefined ? undefined : { path, interpreter, language };
}

/** Returns the innermost command of `words`, without wrappers such as `env` and `timeout`. */
export function stripWrappers(words: readonly string[]): string[] {
  const layers = getWrapperLayers(words.map((word) => createLiteralWord(word)));
  return getWordValues(layers.at(-1) ?? []);
}

/** Returns the code that the command `words` runs, through wrappers, package runners and interpreters. */
export function findScriptLaunch(words: readonly (string | undefined)[]): ScriptLaunch | undefined {
  const [program = '', ...args] = stripWrappers(words.map((word) => word ?? UNKNOWN_WORD));
  if (words[0] === 'command' && /^-v$/i.test(words[1] ?? '')) return undefined;
  const name = posix.basename(program);
  const language = findProgramLanguage(name);
  if (language) return findInterpretedCode(name, language, args);
  if (PACKAGE_RUNNER.test(name)) {
    const index = args.findIndex((arg) => findProgramLanguage(arg) ?? findExtensionLanguage(arg));
    const target = args[index];
    if (target === undefined || target === '.') return undefined;
    const inner = findProgramLanguage(target);
    if (inner) return findInterpretedCode(target, inner, args.slice(index + 1));
    return args[index - 1] === 'run' || args.includes('--script') || name === 'uv'
      ? { path: target, interpreter: name, language: findExtensionLanguage(target) }
      : undefined;
  }
  return program.includes('/') && !SYSTEM_PATH.test(program) ? { path: program } : undefined;
}

/** Lists as paths the modules that `text` imports, their parent packages, and the names that can be submodules. */
function listPythonModules(text: string): string[] {
  const statements = text.matchAll(/^[ \t]*(?:from (\.{0,8})([\w.]{0,200}) )?import (\([^()]*\)|[\w., ]+)/gm);
  return [...statements].flatMap(([, dots = '', parent = '', names = '']) => {
    const prefix = '../'.repeat(Math.max(dots.length - 1, 0));
    return names.split(',').flatMap((entry) => {
      const segments = `${parent}.${/[\w.]{1,200}/.exec(entry)?.[0] ?? ''}`.split('.').filter(Boolean);
      return segments.map((_, index) => prefix + segments.slice(0, index + 1).join('/'));
    });
  });
}

/** Returns the paths, relative to the script's directory, at which the local modules that `text` imports may be. */
export function listImportCandidates(language: ScriptLanguage, text: string): string[] {
  if (language === 'python') return listPythonModules(text).flatMap((path) => [`${path}.py`, `${path}/__init__.py`]);
  if (language === 'other')
    return [...text.matchAll(/\brequire_relative ?\(?['"]([\w./-]+?)(?:\.rb)?['"]/g)].map(([, path]) => `${path}.rb`);
  if (language !== 'javascript') return [];
  // TypeScript imports `x.ts` as `x.js`.
  return [...text.matchAll(/\b(?:from|import|require) ?\(?['"](\.\.?\/[\w./-]+)['"]/g)].flatMap(([, path = '']) =>
    findExtensionLanguage(path)
      ? [path, path.replace(/js$/, 'ts')]
      : ['.js', '.ts', '/index.js', '/index.ts'].map((suffix) => path + suffix),
  );
}
