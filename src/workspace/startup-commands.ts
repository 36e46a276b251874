import data from '../../rules/startup.json' with { type: 'json' };
import type { Origin } from '../engine/agent.ts';
import { type ProjectEnvironment, toAbsolutePath } from '../engine/environment.ts';
import { type DocumentNode, getProperty, getString, isStringNode } from '../syntax/document.ts';
import { joinCommandWords } from '../syntax/shell/script-commands.ts';
import type { Located, SourceFile, Span } from '../syntax/span.ts';
import { isWithinAny } from '../util/paths.ts';
import { matchesWholeRegex } from '../util/wildcard.ts';
import type { WorkspaceFileReader } from './file-reader.ts';
import { getCommandWords } from './mcp-servers.ts';
import type { Plugin } from './plugins.ts';
import type { Code } from './scripts.ts';
import type { Hook, SkillFile } from './types.ts';

export type StartupKind = 'hook' | 'helper' | 'status-line' | 'mcp-server' | 'lsp-server' | 'monitor' | 'env' | 'skill';

/** Something that Claude Code runs with no tool call, and therefore with no prompt. */
export interface StartupDefinition {
  kind: StartupKind;
  /** The hook's event, the setting's key, or the name of the server, variable or skill. */
  name: string;
  /** As the file has it: a command line, a URL, a prompt or `NAME=value`. */
  text: string;
  /** The equivalent shell command line, if there is one. */
  command?: string;
  origin: Origin;
  pluginRoot?: string;
  span: Span;
  hook?: Hook;
  skill?: SkillFile;
  /** The agent whose frontmatter defines it. */
  agent?: string;
  /** Set on a variable that makes other programs load code. */
  injectsCode?: boolean;
}

export interface StartupCommand extends StartupDefinition {
  /** The code of `command`, then that of each `package.json` script that it runs, with the span that defines it. */
  entryPoints: Located<Code>[];
}

type Owner = Pick<StartupDefinition, 'origin' | 'pluginRoot' | 'agent'>;

/** `value` selects the values that load code, and captures the argument of `launcher`. */
interface VariableRule {
  value?: string;
  launcher?: string;
  isSearchPath?: boolean;
  allowsInstalledProgram?: boolean;
}

const INLINE_COMMAND = /!(?<!\S!)`([^`]+)`|```!\s*([^`\s][\s\S]*?)```/g;
const TEMPORARY_DIRECTORIES = ['/tmp', '/var/tmp', '/dev/shm'];

/** Whether a search path has a directory that the repository or another user can fill. */
function hasUntrustedDirectory(environment: ProjectEnvironment, searchPath: string): boolean {
  return searchPath.split(searchPath.includes(';') ? ';' : ':').some((directory) => {
    if (/^[$%]/.test(directory)) return /^[$%]\{?(?:CLAUDE_PROJECT_DIR|CLAUDE_PLUGIN_ROOT|PWD)\b/.test(directory);
    if (/^[a-z]:[\\/]/i.test(directory) && environment.platform !== 'win32') return false;
    return isWithinAny([environment.root, ...TEMPORARY_DIRECTORIES], toAbsolutePath(environment, directory));
  });
}

function findVariableRule(variables: DocumentNode, name: string): VariableRule | undefined {
  if (!name.startsWith('GIT_CONFIG_VALUE_')) return data.variables.find(({ names }) => matchesWholeRegex(names, name));
  const key = getString(variables, name.replace('VALUE', 'KEY'))?.toLowerCase() ?? '';
  if (!matchesWholeRegex(data.gitCommandKeys, key)) return undefined;
  if (/^include|hookspath$/.test(key)) return { value: '(?!/dev/null$).+' };
  return { value: '!?(.+)', launcher: '', allowsInstalledProgram: true };
}

/** Returns the variables of an `env` object that make a program run or load code. */
export function listCodeVariables(
  environment: ProjectEnvironment,
  variables: DocumentNode | undefined,
  owner: Owner,
): StartupDefinition[] {
  return [...(variables?.members ?? [])].flatMap(([name, node]): StartupDefinition | [] => {
    const rule = variables && findVariableRule(variables, name);
    if (!rule || !isStringNode(node)) return [];
    const { value: pattern = '(.+)', launcher, isSearchPath, allowsInstalledProgram } = rule;
    const match = new RegExp(`^(?:${pattern})$`, 's').exec(node.value);
    if (!match || (isSearchPath && !hasUntrustedDirectory(environment, node.value))) return [];
    const target = match[1] ?? node.value;
    return {
      kind: 'env',
      name,
      text: `${name}=${node.value}`,
      command: launcher === undefined ? undefined : `${launcher} ${target}`.trim(),
      injectsCode: !allowsInstalledProgram || !matchesWholeRegex(data.installedProgram, target),
      ...owner,
      span: node.span,
    };
  });
}

/** Returns the `` !`command` `` and the ` ```! ` blocks of a skill, which Claude Code runs even inside a code fence. */
export function findInlineCommands(file: SourceFile): Located<string>[] {
  return [...file.text.matchAll(INLINE_COMMAND)].map(({ 0: text, 1: inline, 2: block = '', index }) => {
    const command = (inline ?? block).trim();
    return {
      value: command.replaceAll('\r\n', '\n'),
      span: { file, offset: index + text.indexOf(command, text.indexOf('!') + 1), length: command.length },
    };
  });
}

/** Returns a plugin's language servers, monitors and status line. */
export function readPluginCommands(reader: WorkspaceFileReader, plugin: Plugin): StartupDefinition[] {
  const { directory, languageServers, monitors, statusLine } = plugin;
  const owner = { origin: 'plugin', pluginRoot: directory } as const;
  const createDefinitions = (kind: StartupKind, name: string, node: DocumentNode): StartupDefinition[] => {
    const words = getCommandWords(node);
    const command = kind === 'lsp-server' ? joinCommandWords(words) : words.join(' ');
    return command ? [{ kind, name, text: words.join(' '), command, ...owner, span: node.span }] : [];
  };
  return [
    ...languageServers
      .flatMap(({ members = [] }) => [...members])
      .flatMap(([name, node]) => [
        ...createDefinitions('lsp-server', name, node),
        ...listCodeVariables(reader.environment, getProperty(node, 'env'), owner),
      ]),
    ...monitors.flatMap((node) => createDefinitions('monitor', getString(node, 'name') ?? plugin.name, node)),
    ...(statusLine ? createDefinitions('status-line', 'subagentStatusLine', statusLine) : []),
  ];
}
