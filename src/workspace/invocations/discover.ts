import data from '../../../rules/invocations.json' with { type: 'json' };
import { type DocumentNode, getProperty, getStrings, type PropertyNode } from '../../syntax/document.ts';
import { joinCommandWords } from '../../syntax/shell/script-commands.ts';
import { unique } from '../../util/collections.ts';
import type { WorkspaceFileReader } from '../file-reader.ts';
import { findCommandRuns } from './commands.ts';
import { InvocationFiles } from './files.ts';
import { findGithubInvocations } from './github.ts';
import { findGitlabInvocations } from './gitlab.ts';
import { assignIds, type Invocation } from './types.ts';

/** Matches the program or a shell script in JSON text, but not a path such as `.claude/` or a name such as `claude-tools`. */
const PROGRAM_OR_SCRIPT = /(?<![\w.-])claude(?![\w./-])|\/claude-code\b|\.(?:ba)?sh\b/;

/** A command is a shell line, an array of words, or in `devcontainer.json` an object of either. */
function listScripts(node: DocumentNode): DocumentNode[] {
  if (node.members) return [...node.members.values()].flatMap(listScripts);
  return node.items
    ? [{ span: node.span, value: joinCommandWords(getStrings(node).map(({ value }) => value)) }]
    : [node];
}

function findLocalRuns(files: InvocationFiles, platform: Invocation['platform'], name: string, node: PropertyNode) {
  const triggers = [{ event: name, span: node.keySpan, actors: 'local' as const, hasOutsiderText: false }];
  const runs = listScripts(node)
    .flatMap(getStrings)
    .flatMap((script) => findCommandRuns(script, { files, directory: files.root, env: {} }));
  return assignIds(
    `${node.span.file.label}#${name}`,
    runs.map((run) => ({ ...run, platform, triggers, hasCheckout: true })),
  );
}

function findLocalInvocations(files: InvocationFiles): Invocation[] {
  const readManifest = (path: string) =>
    files.containsPattern(path, PROGRAM_OR_SCRIPT) ? files.readJson(path) : undefined;
  const scripts = getProperty(readManifest(`${files.root}/package.json`), 'scripts')?.members ?? [];
  const containerPaths = [
    `${files.root}/.devcontainer.json`,
    ...files.listPaths('.devcontainer').map((path) => path.replace(/(?:\/devcontainer\.json)?$/, '/devcontainer.json')),
  ];
  const containerCommands = containerPaths
    .flatMap((path) => [
      ...((files.containsPattern(path, /claude|\.(?:ba)?sh\b/) && files.readJson(path)?.members) || []),
    ])
    .filter(([name]) => data.devcontainerCommands.includes(name));
  return [
    ...[...scripts].flatMap(([name, node]) => findLocalRuns(files, 'package-script', name, node)),
    ...containerCommands.flatMap(([name, node]) => findLocalRuns(files, 'devcontainer', name, node)),
  ];
}

/** Finds each run of Claude Code that the files of the start directory define. */
export function findInvocations(reader: WorkspaceFileReader): Invocation[] {
  const files = new InvocationFiles(reader);
  const invocations = [findGithubInvocations, findGitlabInvocations, findLocalInvocations].flatMap(
    (find) => reader.tryRead(files.root, () => find(files)) ?? [],
  );
  const quoted = invocations.flatMap((each) => [each, ...each.args, ...each.triggers, ...each.unknowns]);
  for (const file of unique(quoted.map(({ span }) => span.file))) reader.collectSecrets(file);
  return invocations;
}
