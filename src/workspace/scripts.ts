import { posix } from 'node:path';
import type { Origin } from '../engine/agent.ts';
import { formatPathLabel, type ProjectEnvironment, toAbsolutePath } from '../engine/environment.ts';
import { hasSameRealName } from '../host/read.ts';
import type { ShellSource, SourceCommand } from '../syntax/shell/script-commands.ts';
import type { SourceFile } from '../syntax/span.ts';
import { getOrCompute, QueryOwner } from '../util/cache.ts';
import { isWithinAny } from '../util/paths.ts';
import type { WorkspaceFileReader } from './file-reader.ts';
import {
  detectLanguage,
  findExtensionLanguage,
  findScriptLaunch,
  listImportCandidates,
  type ScriptLanguage,
} from './script-launch.ts';

/** Anything that Claude Code runs as a shell command, such as a `Hook` or an `McpServer`. */
export interface CommandOwner {
  command?: string;
  /** Only the commands of the user and of managed settings may lead to files outside the repository and the plugin. */
  origin?: Origin;
  pluginRoot?: string;
}

export interface ScriptFile {
  path: string;
  label: string;
  /** `unread`: it is binary, unreadable, a `.env` file, outside the repository, or a symlink to an unrelated file. */
  status: 'read' | 'missing' | 'unread';
  file?: SourceFile;
  /** Absent if the host cannot tell. */
  isExecutable?: boolean;
}

/** A command line or a script, with the code that it runs in turn. */
export interface Code {
  /** Absent for a command line, including that of `bash -c`. */
  script?: ScriptFile;
  /** Absent unless the script was read. */
  text?: string;
  language: ScriptLanguage;
  /** Present for shell code. */
  shell?: ShellSource;
  calls: CodeCall[];
}

export interface CodeCall {
  code: Code;
  /** Absent for an import. */
  command?: SourceCommand;
  /** Absent if the file is executed directly. */
  interpreter?: string;
  /** The path as written, if it depends on the session's working directory. */
  relativePath?: string;
}

export type ScriptReference = ScriptFile & Pick<Code, 'language'>;

const MAX_CALL_DEPTH = 16;
const MAX_SCRIPTS = 2000;
const ENVIRONMENT_FILE = /(?:^|\/)\.env[^/]*$/;

/** Returns `root` and all the code that it runs, each once. */
export function listReachableCode(root: Code): Code[] {
  const reached = new Set([root]);
  for (const { calls } of reached) for (const { code } of calls) reached.add(code);
  return [...reached];
}

/** Reads the scripts that commands run. It parses each once, and collects its secrets. */
export class ScriptIndex extends QueryOwner {
  readonly environment: ProjectEnvironment;
  readonly #reader: WorkspaceFileReader;
  readonly #commands = new Map<string, Code>();
  readonly #scripts = new Map<string, Code>();

  constructor(reader: WorkspaceFileReader) {
    super();
    this.environment = reader.environment;
    this.#reader = reader;
  }

  /** Returns the call graph of `owner.command`. It may have cycles. */
  getCode(owner: CommandOwner): Code {
    const { command = '', origin, pluginRoot } = owner;
    return getOrCompute(this.#commands, [origin, pluginRoot, command].join('\0'), () =>
      this.#parseCode({ text: command, language: 'shell', calls: [] }, owner, this.environment.cwd, 0),
    );
  }

  /** Returns the scripts that `owner.command` runs, directly or through other scripts. */
  find(owner: CommandOwner): ScriptReference[] {
    return listReachableCode(this.getCode(owner)).flatMap(({ script, language }) =>
      script ? { ...script, language } : [],
    );
  }

  #parseCode(code: Code, owner: CommandOwner, cwd: string | undefined, depth: number): Code {
    const { text, language, script, calls } = code;
    if (text === undefined) return code;
    const { environment } = this;
    if (language !== 'shell') {
      for (const candidate of script ? new Set(listImportCandidates(language, text)) : []) {
        const path = posix.resolve(script?.path ?? '/', '..', candidate);
        if (this.#reader.tryRead(path, () => this.#reader.getPathKind(path)) === 'file')
          calls.push({ code: this.#loadScript(path, language, owner, cwd, depth + 1), interpreter: 'import' });
      }
      return code;
    }
    const variables = {
      CLAUDE_PROJECT_DIR: environment.cwd,
      CLAUDE_PLUGIN_ROOT: owner.pluginRoot,
      HOME: environment.home,
      PWD: cwd,
      0: script?.path,
    };
    code.shell = this.#reader.cache.parseShellSource(text, variables);
    for (const command of code.shell.commands) {
      const call = this.#resolveCall(command, owner, depth + 1);
      if (call) calls.push(call);
    }
    return code;
  }

  #resolveCall(command: SourceCommand, owner: CommandOwner, depth: number): CodeCall | undefined {
    const { path, inlineCode, interpreter, language } = findScriptLaunch(command.words) ?? {};
    const { cwd, followsCd } = command;
    if (inlineCode !== undefined && language && depth <= MAX_CALL_DEPTH) {
      const code = this.#parseCode({ text: inlineCode, language, calls: [] }, owner, cwd, depth);
      return { code, command, interpreter };
    }
    const isRelative = !/^(?:[/~]|[a-z]:)/i.test(path ?? '');
    if (!path || (isRelative && cwd === undefined)) return undefined;
    // On another platform, a path with a drive letter is outside every directory that is read.
    const base = isRelative ? (cwd ?? '/') : '/';
    const absolutePath = toAbsolutePath({ ...this.environment, cwd: base }, path);
    const code = this.#loadScript(absolutePath, language, owner, cwd, depth);
    return { code, command, interpreter, relativePath: isRelative && !followsCd ? path : undefined };
  }

  #loadScript(
    path: string,
    language: ScriptLanguage | undefined,
    owner: CommandOwner,
    cwd: string | undefined,
    depth: number,
  ) {
    const key = [path, language, owner.origin, owner.pluginRoot, cwd].join('\0');
    const cached = this.#scripts.get(key);
    if (cached) return cached;
    const isOverLimit = depth > MAX_CALL_DEPTH || this.#scripts.size >= MAX_SCRIPTS;
    const label = formatPathLabel(this.environment, path);
    const script: ScriptFile = { path, label, status: 'unread', ...(!isOverLimit && this.#readScript(path, owner)) };
    const text = script.file?.text;
    const code: Code = { script, text, language: language ?? detectLanguage(path, text ?? ''), calls: [] };
    this.#scripts.set(key, code);
    return this.#parseCode(code, owner, cwd, depth);
  }

  #readScript(path: string, { origin, pluginRoot }: CommandOwner): Partial<ScriptFile> | undefined {
    const reader = this.#reader;
    const { environment } = reader;
    const personalDirectories = [environment.home, environment.configDir, environment.managedDir];
    const directories = [
      environment.root,
      ...(pluginRoot ? [pluginRoot] : []),
      ...(origin === 'user' || origin === 'managed' ? personalDirectories : []),
    ];
    const realPath = environment.realPath(path);
    if (!isWithinAny(directories.map(environment.realPath), realPath)) return undefined;
    return reader.tryRead(path, (): Partial<ScriptFile> => {
      const stats = reader.host.stat(path);
      if (!stats || stats.kind === 'dangling') return { status: 'missing' };
      const { kind, isExecutable } = stats;
      if (kind !== 'file' || ENVIRONMENT_FILE.test(realPath)) return {};
      const file = reader.read(path, { isExpectedContent: () => true });
      const isScript =
        hasSameRealName(environment, path) || findExtensionLanguage(realPath) || file?.text.startsWith('#!');
      if (!file || !isScript || file.text.slice(0, 80).includes('\0')) return { isExecutable };
      reader.collectSecrets(file);
      return { status: 'read', file, isExecutable };
    });
  }
}
