import type { Threshold } from '../../config/severity.ts';
import type { Origin } from '../../engine/agent.ts';
import type { Location } from '../../syntax/span.ts';
import type { Finding, IgnoredItem } from './finding-types.ts';

/** Something that runs with no tool call, and therefore with no prompt. */
export interface StartupCommandReport {
  kind: 'hook' | 'helper' | 'status-line' | 'mcp-server' | 'lsp-server' | 'monitor' | 'env' | 'skill';
  /** The hook's event, the setting's key, or the name of the server, variable or skill. */
  name: string;
  /** A command line, a hook's URL or prompt, or `NAME=value`. */
  command: string;
  /** Present for a hook. */
  hookType?: string;
  /** A phrase, such as "at start-up". */
  when: string;
  source: Origin;
  /** The audited repository defines it. */
  inRepository: boolean;
  /** It runs even if the directory is not trusted. */
  runsUntrusted: boolean;
  /** The script files that it runs, directly or through other scripts. */
  scripts: string[];
  location: Location;
}

/** `no`: something dangerous runs. `review`: the repository's code runs, or was not examined. `yes`: nothing does. */
export type SafeToOpen = 'no' | 'review' | 'yes';

/** What installing one plugin would add. */
export interface PluginReport {
  name: string;
  /** Relative to the audited directory. */
  dir: string;
  passed: boolean;
  /** `tools` is absent if the agent inherits every tool. */
  agents: { name: string; tools?: string[]; location: Location }[];
  /** Its skills and commands. `grants` are the allow rules that apply while one is active. */
  skills: { name: string; grants: string[]; location: Location }[];
  hooks: { event: string; matcher: string; action: string; location: Location }[];
  mcpServers: { name: string; target: string; location: Location }[];
  startupCommands: StartupCommandReport[];
  findings: Finding[];
  ignored: IgnoredItem[];
  notExamined: { file: string; reason: string }[];
}

/** The result of `perm-audit plugin`. */
export interface PluginAudit {
  schemaVersion: 1;
  claudeCodeVersion: string;
  /** Present if the directory is a marketplace. */
  marketplace?: string;
  passed: boolean;
  failOn: Threshold;
  plugins: PluginReport[];
  /** The findings of all `plugins`, in descending severity. */
  findings: Finding[];
  /** The plugins that could not be read. */
  errors: { name: string; error: string }[];
  /** The marketplace's plugins that are not in the directory, and the entries of all `plugins`. */
  notExamined: { file: string; reason: string }[];
}
