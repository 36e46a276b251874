import type { Agent, Origin } from '../engine/agent.ts';
import type { ProjectEnvironment } from '../engine/environment.ts';
import type { Rule, SettingsSource } from '../engine/rule.ts';
import type { Diagnostic, DiagnosticData } from '../syntax/diagnostic.ts';
import type { DocumentNode } from '../syntax/document.ts';
import type { Secret } from '../syntax/secrets/scan.ts';
import type { Located, SourceFile, Span } from '../syntax/span.ts';
import type { FileCache } from './file-cache.ts';
import type { Invocation, InvocationSession, UnknownValue } from './invocations/types.ts';
import type { Launch } from './launch.ts';
import type { PackageIndex } from './package-scripts.ts';
import type { Plugin } from './plugins.ts';
import type { ScriptIndex } from './scripts.ts';
import type { StartupCommand } from './startup-commands.ts';

/** The settings that affect a verdict, by dotted key. */
export interface SettingTypes {
  'permissions.defaultMode': string;
  'permissions.disableAutoMode': 'disable';
  'permissions.disableBypassPermissionsMode': 'disable';
  'permissions.blockReadsOutsideWorkingDirectories': boolean;
  'permissions.blockWritesOutsideWorkingDirectories': boolean;
  'permissions.denyInsteadOfPrompting': boolean;
  'autoMode.classifyAllShell': boolean;
  'sandbox.enabled': boolean;
  'sandbox.autoAllowBashIfSandboxed': boolean;
  'sandbox.allowUnsandboxedCommands': boolean;
  'sandbox.excludedCommands': string[];
  agent: string;
  allowManagedPermissionRulesOnly: boolean;
  disableAgentView: boolean;
  disableAutoMode: 'disable';
  useAutoModeDuringPlan: boolean;
}
export type SettingValues = { [Key in keyof SettingTypes]?: Located<SettingTypes[Key]> };

/** A settings file as parsed, before the rules of its source are applied. */
export interface ParsedSettings {
  source: SettingsSource;
  file: SourceFile;
  /** Partial if there are `parseErrors`. */
  tree?: DocumentNode;
  parseErrors: Diagnostic[];
  schemaErrors: Diagnostic[];
  /** Every recognizable rule, including malformed ones, in file order. */
  rules: Rule[];
}

export interface SettingsFile extends Omit<ParsedSettings, 'parseErrors' | 'schemaErrors'> {
  /** The errors for which Claude Code drops the whole file. Then none of its `rules` is active. */
  loadErrors: Diagnostic[];
  /** The invalid values of a managed file, which loads despite them. */
  skippedValues: Diagnostic[];
  /** After fail-closed substitution. `getSettingValues` applies the restrictions on sources. */
  values: SettingValues;
  additionalDirectories: Located<string>[];
}

export interface AgentFile {
  /** Includes the plugin prefix. Defaults to the file stem. */
  name: string;
  origin: Origin;
  file: SourceFile;
  /** The `name` value, or the first line of the file. */
  span: Span;
  /** Present when Claude Code does not load the agent. */
  loadError?: Diagnostic;
  shadowedBy?: AgentFile;
  description: string;
  prompt: string;
  /** The raw entries. Absent when the key is absent. */
  tools?: Located<Located<string>[]>;
  disallowedTools?: Located<Located<string>[]>;
  /** The raw value, which may be invalid. */
  permissionMode?: Located<string>;
  /** Present when valid. */
  memory?: Located<'user' | 'project' | 'local'>;
  /** Inline server definitions and references by name. */
  mcpServers: (McpServer | Located<string>)[];
  /** Every frontmatter field, with the span of its key. */
  fields: Map<string, Located<unknown>>;
}

/** A skill, or a command in `.claude/commands`. */
export interface SkillFile {
  /** The directory name or file stem, with the plugin prefix. */
  name: string;
  /** The `name` in a skill's frontmatter, with and without the plugin prefix. */
  aliases: string[];
  origin: Origin;
  file: SourceFile;
  /** Its `allowed-tools`, as allow rules. */
  rules: Rule[];
  /** The error for which Claude Code ignores the frontmatter. The skill still loads. */
  diagnostic?: Diagnostic;
  /** Every frontmatter field, with the span of its key. */
  fields: Map<string, Located<unknown>>;
}

export interface Hook {
  event: string;
  /** Empty to match every tool. */
  matcher: string;
  type: 'command' | 'prompt' | 'agent' | 'http' | 'mcp_tool';
  /** Its command, URL or prompt. */
  action: string;
  /** The shell command line of a `command` hook, with its `args` quoted. */
  command?: string;
  /** Its `if`: a rule that the call must match. */
  condition?: string;
  /** Claude Code does not wait for its result. */
  isAsync: boolean;
  /** In seconds. */
  timeout?: number;
  origin: Origin;
  /** The value of `CLAUDE_PLUGIN_ROOT`. */
  pluginRoot?: string;
  /** The agent whose frontmatter defines the hook. Absent if the hook applies to every agent. */
  agent?: string;
  /** The skill whose frontmatter defines the hook. It is active after that skill is invoked. */
  skill?: string;
  node: DocumentNode;
  span: Span;
  matcherSpan?: Span;
}

export interface McpServer {
  /** As it appears in tool names: `mcp__NAME__tool`. */
  name: string;
  /** Its command line or URL. */
  target: string;
  /** The shell command line of a stdio server, with its `args` quoted. */
  command?: string;
  /** The value of `CLAUDE_PLUGIN_ROOT`. */
  pluginRoot?: string;
  node: DocumentNode;
  span: Span;
}

/** A file that looks like settings, but that Claude Code does not read. */
export interface UnloadedSettingsFile {
  /** A wrong name or location, `.claudeignore`, or the settings of a directory above or below `cwd`. */
  kind: 'misnamed' | 'ignore' | 'above' | 'below';
  file: SourceFile;
  rules: Rule[];
}

export interface DiscoveredFile extends Pick<FileStatus, 'file' | 'kind'> {
  /** Present when Claude Code does not use the file. */
  skipReason?: DiagnosticData;
}

export type UnexaminedReason =
  | { code: 'outside-repository' | 'missing-submodule' | 'untrusted-plugin' }
  | { code: 'missing-plugin'; id: string }
  | { code: 'read-error' | 'git-error'; errorMessage: string }
  | { code: 'flag-not-modeled'; flag: string }
  | { code: 'invocation-value'; kind: UnknownValue['code']; value: string; id: string; line: number }
  | { code: 'remote-workflow'; name: string }
  | { code: 'search-limit'; directoryCount: number };

/** A file or directory that could change the result, and that was not read in full. */
export type UnexaminedPath = UnexaminedReason & { file: string };

/** A `DiscoveredFile` in the public report. */
export interface FileStatus {
  file: string;
  kind: 'settings' | 'agent' | 'skill' | 'mcp' | 'plugin' | 'policy' | 'other';
  read: boolean;
  /** Why it was skipped. */
  why?: string;
}

/** An entry of the public report's `notExamined` list. */
export interface NotExamined {
  file: string;
  /** A clause, such as "it is a git submodule that is not checked out". */
  reason: string;
}

/** The configuration of a Claude Code session that starts in one directory. */
export interface Workspace {
  environment: ProjectEnvironment;
  launch: Launch;
  fileCache: FileCache;
  /** The run that starts this session, if the repository starts it. */
  invocation?: Invocation;
  /** The runs that the audit covers. `loadInvocations` sets it. */
  invocations?: InvocationSession[];
  /** The existing files of the selected sources, including dropped ones, in descending precedence. */
  settings: SettingsFile[];
  /** Includes the agents that do not load. */
  agents: AgentFile[];
  /** The agents that load, by name. */
  loadedAgents: ReadonlyMap<string, AgentFile>;
  skills: SkillFile[];
  /** The main agent that a plugin selects. The `agent` setting overrides it. */
  pluginAgent?: Located<string>;
  /** The active hooks. */
  hooks: Hook[];
  /** The scripts that hooks, helpers, the status line and MCP servers run. */
  scripts: ScriptIndex;
  packages: PackageIndex;
  /** What runs with no tool call. It includes the inline commands of skills that no rule approves. */
  startupCommands: StartupCommand[];
  /** The enabled plugins that load. */
  plugins: Plugin[];
  /** The servers that every agent may inherit. */
  mcpServers: McpServer[];
  unloadedSettings: UnloadedSettingsFile[];
  files: DiscoveredFile[];
  notExamined: UnexaminedPath[];
  /** The paths of the key and state files in the project. They are never read. */
  keyFiles: string[];
  /** The credentials in the files above, which every output must redact. */
  secrets: Secret[];
}

/** Returns the file that defines `agent`. A built-in agent has none. */
export const getAgentFile = (workspace: Workspace, { definition }: Agent): AgentFile | undefined =>
  definition && workspace.loadedAgents.get(definition.name);

export const isSettingsFileDropped = ({ loadErrors }: SettingsFile): boolean => loadErrors.length > 0;
