import { posix } from 'node:path';
import data from '../../rules/startup.json' with { type: 'json' };
import { type DocumentNode, getProperty, getStrings } from '../syntax/document.ts';
import { parseJson } from '../syntax/json/parse.ts';
import { joinCommandWords, type SourceCommand } from '../syntax/shell/script-commands.ts';
import type { Located } from '../syntax/span.ts';
import { memoize } from '../util/cache.ts';
import { isWithinAny } from '../util/paths.ts';
import type { WorkspaceFileReader } from './file-reader.ts';
import { stripWrappers } from './script-launch.ts';
import { type Code, type CommandOwner, listReachableCode, type ScriptIndex } from './scripts.ts';

const PACKAGE_MANAGER = /^(?:npm|pnpm|yarn|bun)$/;
const DIRECTORY_OPTION = /^(?:--prefix|--cwd|--dir|-C)$/;
const INLINE_DIRECTORY_OPTION = /^(--prefix|--cwd|--dir|-C)=(.*)$/s;

/** Returns the directory of the `package.json` that `command` uses, and the names of the scripts that it runs there. */
export function findScriptNames({ words, cwd }: SourceCommand): { directory: string; names: string[] } | undefined {
  if (cwd === undefined || !words.some((word) => PACKAGE_MANAGER.test(word ?? ''))) return undefined;
  const [program = '', ...rawArgs] = stripWrappers(words.map((word) => word ?? ''));
  if (!PACKAGE_MANAGER.test(program)) return undefined;
  const args = rawArgs.flatMap((arg) => INLINE_DIRECTORY_OPTION.exec(arg)?.slice(1) ?? arg);
  const isDirectory = (_: string, index: number) => DIRECTORY_OPTION.test(args[index - 1] ?? '');
  const directory = posix.resolve(cwd, args.find(isDirectory) ?? '.');
  const [subcommand, operand] = args.filter((arg, index) => arg[0] !== '-' && !isDirectory(arg, index));
  if (/^(?:install|ci|i)$/.test(subcommand ?? (program === 'yarn' && args.length === 0 ? 'install' : '')))
    return { directory, names: operand || args.includes('--ignore-scripts') ? [] : data.installScripts };
  const name = /^run(?:-script)?$/.test(subcommand ?? '') ? operand : subcommand;
  return name ? { directory, names: [`pre${name}`, name, `post${name}`] } : undefined;
}

/** Reads the `package.json` files that commands depend on. */
export class PackageIndex {
  readonly #readManifest: (directory: string) => DocumentNode | undefined;

  constructor(
    private readonly reader: WorkspaceFileReader,
    private readonly scripts: ScriptIndex,
  ) {
    this.#readManifest = memoize((directory) => {
      const path = posix.join(directory, 'package.json');
      return reader.tryRead(path, () => {
        const file = reader.read(path);
        if (file) reader.collectSecrets(file);
        return file && parseJson(file).tree;
      });
    });
  }

  /** Whether the project's `package.json` depends on the package `name`. */
  hasDependency(name: string): boolean {
    const { cwd, root } = this.reader.environment;
    return [cwd, root].some((directory) =>
      ['dependencies', 'devDependencies'].some((key) => getProperty(this.#readManifest(directory), key, name)),
    );
  }

  /** Returns the code of `owner.command`, followed by that of every package script that it reaches. */
  listEntryPoints(owner: CommandOwner & Pick<Located<unknown>, 'span'>): Located<Code>[] {
    const { root, realPath } = this.reader.environment;
    const directories = [root, owner.pluginRoot ?? root].map(realPath);
    const spans = new Map([[this.scripts.getCode(owner), owner.span]]);
    for (const entryPoint of spans.keys()) {
      for (const command of listReachableCode(entryPoint).flatMap(({ shell }) => shell?.commands ?? [])) {
        const { directory, names = [] } = findScriptNames(command) ?? {};
        if (directory === undefined || !isWithinAny(directories, realPath(directory))) continue;
        const nodes = names.map((name) => getProperty(this.#readManifest(directory), 'scripts', name));
        for (const { value, span } of nodes.flatMap(getStrings)) {
          const line = `${joinCommandWords(['cd', directory])}\n${value}`;
          spans.set(this.scripts.getCode({ ...owner, command: line }), span);
        }
      }
    }
    return [...spans].map(([value, span]) => ({ value, span }));
  }
}
