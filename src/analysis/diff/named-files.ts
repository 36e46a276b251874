import { posix } from 'node:path';
import { toAbsolutePath } from '../../engine/environment.ts';
import { getProperty } from '../../syntax/document.ts';
import type { Span } from '../../syntax/span.ts';
import { getOwnValue, unique } from '../../util/collections.ts';
import { ignoreErrors } from '../../util/error.ts';
import { getPathWithin } from '../../util/paths.ts';
import { findExtensionLanguage } from '../../workspace/script-launch.ts';
import type { Code } from '../../workspace/scripts.ts';
import type { RevisionWithHost } from './config-change.ts';

const PATH_WORD = /[\w./*-]+/g;
const MAX_PATH_LENGTH = 200;
const COMMENT_LINE = /^[ \t]*(?:#|\/\/).*/gm;
/** Files that have their own comparison, or that a hook protects or writes instead of reading. */
const EXCLUDED_FILE = /(?:settings(?:\.local)?\.json|\.md|\.log|\.jsonl|\/\.env[^/]*|\/\.gitignore)$/;
const POLICY_FILE =
  /(?:block|deny|denied|allow|rule|polic|pattern|protect|guard|forbid)[^/]*\.(?:txt|json|ya?ml|toml|list|conf)$/i;

/** Source files of the languages whose imports are not followed. */
const SOURCE_FILE = /\.(?:go|rs|lua|awk|jq|sed|swift|kts|java|exs|rego|fish|nu|R)$/;
const TASK_FILES: Record<string, string[]> = {
  make: ['GNUmakefile', 'Makefile', 'makefile'],
  just: ['justfile', 'Justfile', '.justfile'],
  task: ['Taskfile.yml', 'Taskfile.yaml'],
  rake: ['Rakefile'],
  mise: ['mise.toml', '.mise.toml'],
};
const PYTHON_MODULE = /^\w+(?:\.\w+)*$/;
const CONFIG_FILE = /\.(?:json|ya?ml|toml|ini|conf|cfg)$/;
/** Package managers fill these, so they are not part of a change. */
const INSTALLED_DIRECTORY = /\/(?:node_modules|\.?venv)(?:\/|$)/;

/** A word can start with a variable, as in `$HOOK_DIR/rules.txt`, so each of its suffixes is a candidate. */
function listPathSuffixes(word: string): string[] {
  const segments = word.split('/');
  return segments.map((_, index) => segments.slice(index).join('/'));
}

/**
 * Lists the files that `code` names and that its call graph can miss: scripts, and with `includesData` also data such
 * as a list of patterns. They are in `.claude` or below the script's directory, unless they are named like a policy.
 * With `isServerCommand`, a config file counts anywhere.
 */
export function listNamedFiles(
  { host, workspace }: RevisionWithHost,
  code: Code,
  { includesData, isServerCommand }: Record<'includesData' | 'isServerCommand', boolean>,
): string[] {
  const { cwd } = workspace.environment;
  const scriptDirectory = code.script ? posix.dirname(code.script.path) : cwd;
  const directories = unique([scriptDirectory, cwd, `${cwd}/.claude`]);
  const isNearby = (path: string) =>
    getPathWithin(cwd, path)?.split('/').includes('.claude') ||
    (scriptDirectory !== cwd && getPathWithin(scriptDirectory, path) !== undefined);
  function expandWildcard(path: string): string[] {
    const [directory, name] = [posix.dirname(path), posix.basename(path)];
    if (!name.startsWith('*')) return [path];
    // Outside `.claude`, a wildcard usually selects the files that a formatter or a test runner is given.
    if (!isNearby(path) && !modulePath && name !== '*.go') return [];
    const entries = ignoreErrors(() => host.list(directory)) ?? [];
    return entries.flatMap((entry) => (entry.name.endsWith(name.slice(1)) ? `${directory}/${entry.name}` : []));
  }
  const isSource = (path: string) => Boolean(findExtensionLanguage(path)) || SOURCE_FILE.test(path);
  // The text of `python -m a.b` is the name of the module, and a command line can use a launcher that is not modelled.
  const modulePath =
    code.language === 'python' && PYTHON_MODULE.test(code.text ?? '') && code.text?.replaceAll('.', '/');
  const isLaunched = (path: string) => !code.script && isSource(path);
  const words = modulePath
    ? [`${modulePath}.py`, `${modulePath}/*.py`]
    : code.text
        ?.replace(COMMENT_LINE, '')
        .replace(/\bgo run (\.[\w./-]+)/g, '$& $1/*.go')
        .match(PATH_WORD);
  return unique(words ?? [])
    .filter((word) => word.length <= MAX_PATH_LENGTH && /[./]/.test(word))
    .flatMap(listPathSuffixes)
    .filter((name) => /^[^*]*\w/.test(name))
    .flatMap((name) => directories.map((directory) => posix.join(directory, name)))
    .filter(
      (path) =>
        isNearby(path) ||
        isLaunched(path) ||
        (includesData && (isServerCommand ? CONFIG_FILE : POLICY_FILE).test(path)),
    )
    .flatMap(expandWildcard)
    .filter((path) => (includesData || isSource(path)) && !EXCLUDED_FILE.test(path))
    .filter((path) => ignoreErrors(() => host.stat(path))?.kind === 'file');
}

/** Lists the files that define the tasks that `code` runs, such as the `Makefile` of `make check`. */
export const listTaskFiles = ({ host, workspace }: RevisionWithHost, { shell }: Code): string[] =>
  (shell?.commands ?? [])
    .flatMap(({ words: [program = ''], cwd = workspace.environment.cwd }) =>
      (getOwnValue(TASK_FILES, program) ?? []).map((name) => `${cwd}/${name}`),
    )
    .filter((path) =>
      ignoreErrors(() => host.list(posix.dirname(path)))?.some(({ name }) => name === posix.basename(path)),
    );

/** Lists the programs in the repository that `env.PATH` or a plugin puts on the search path, where they can replace any command. */
export function listSearchPathPrograms({ host, workspace }: RevisionWithHost): { path: string; span?: Span }[] {
  const { environment, startupCommands, plugins, settings } = workspace;
  const variableDirectories = startupCommands
    .filter(({ kind, name }) => kind === 'env' && name === 'PATH')
    .flatMap(({ text, span }) =>
      text
        .slice('PATH='.length)
        .split(/[:;]/)
        .map((entry) => entry.replace(/^\$\{?(?:CLAUDE_PROJECT_DIR|PWD)\}?/, '.'))
        .map((entry) => ({ directory: toAbsolutePath(environment, entry), span })),
    );
  const pluginDirectories = plugins.map(({ id, directory }) => ({
    directory: `${directory}/bin`,
    span: settings.map(({ tree }) => getProperty(tree, 'enabledPlugins', id)?.span).find(Boolean),
  }));
  return [...variableDirectories, ...pluginDirectories]
    .filter(({ directory }) => getPathWithin(environment.root, directory) && !INSTALLED_DIRECTORY.test(directory))
    .flatMap(({ directory, span }) =>
      (ignoreErrors(() => host.list(directory)) ?? []).map(({ name }) => ({ path: `${directory}/${name}`, span })),
    );
}
