import type { Severity, Threshold } from '../../config/severity.ts';
import type { Requirement } from '../../config/types.ts';
import type { Origin } from '../../engine/agent.ts';
import type { Mode } from '../../engine/modes.ts';
import type { RuleList, Source } from '../../engine/rule.ts';
import type { Verdict } from '../../engine/verdict.ts';
import type { Call } from '../../syntax/call.ts';
import type { Location } from '../../syntax/span.ts';
import type { FileStatus, NotExamined } from '../../workspace/types.ts';
import type { Excerpt, Finding, IgnoredItem } from './finding-types.ts';
import type { InvocationReport } from './invocation-types.ts';
import type { HazardContainment, SandboxReport } from './sandbox-types.ts';
import type { SafeToOpen, StartupCommandReport } from './startup-types.ts';

export interface RuleReport {
  text: string;
  list: RuleList;
  /** `flag` is `--claude-args`. */
  source: Source | 'flag';
  location: Location;
  /** The reason that the rule applies in no mode, such as a dropped file or an untrusted directory. */
  discarded?: string;
  /** The modes in which the rule is ignored. */
  setAsideIn?: Mode[];
}

/** A call with its verdict and reason. */
export interface Evidence {
  call: Call;
  verdict: Verdict;
  /** A sentence. */
  reason: string;
  /** The rule that decided. */
  rule?: { text: string; list: RuleList; location: Location; excerpt: Excerpt };
}

/** The most permissive verdict among one capability's calls, for one agent and mode. */
export interface CellReport extends Evidence {
  /** The verdict through delegation, if it is more permissive. The last agent of `chain` makes the call. */
  delegated?: Evidence & { chain: string[] };
  /** A hook intercepts the call, and could block or approve it. */
  hooked?: true;
  /** A call that no rule can block, and that runs without a prompt. */
  escape?: Call;
}

export interface ModePermissions {
  /** The effective mode of the agent. */
  runsIn: Mode;
  /** For each available tool, the verdict of a call that no rule with a specifier matches. */
  tools: Record<string, Verdict>;
  /** Indexes into `Report.cells`: one for each of `Report.abilities`, then one for each of `Report.hazards`. */
  cells: number[];
}

/** The permissions of a class of equivalent agents, by the main conversation's mode. */
export type PermissionsByMode = Partial<Record<Mode, ModePermissions>>;

export interface AgentReport {
  name: string;
  origin: Origin | 'built-in' | 'main';
  description: string;
  location?: Location;
  /** The frontmatter fields that decide its tools and its mode. A list's `value` is its entries, joined by commas. */
  fields?: Partial<
    Record<'tools' | 'disallowedTools' | 'memory' | 'permissionMode', { value: string; location: Location }>
  >;
  launches: boolean;
  /** The reason that the agent does not launch. */
  why?: string;
  /** Direct tools only. A whole MCP server is `mcp__NAME__*`. */
  tools: string[];
  /** The definition does not restrict the tools. */
  inheritsAll: boolean;
  permissionMode?: Mode;
  /** The agents that it can start. `any` is every other agent that launches. */
  delegatesTo: 'any' | string[];
  /** Indexes into `Report.hooks` of the hooks that intercept its tools. */
  hooks: number[];
  /** Index into `Report.surfaces`. Absent if the agent does not launch, or with `matrix: false`. */
  surface?: number;
}

export interface HazardReport extends HazardContainment {
  id: string;
  title: string;
  group: string;
  threat: string;
  severity: Severity;
  required: Requirement;
  /** Whether rules block all, some or none of the hazard's calls. */
  status: 'guarded' | 'leaky' | 'open';
  /** Indexes into `Report.rules` of the blocking rules. */
  guards: number[];
  /** The hazard is guarded only by user or local settings, which teammates and CI lack. */
  personal: boolean;
}

export interface HookReport {
  event: string;
  matcher: string;
  action: string;
  agent?: string;
  skill?: string;
  /** The tools that the hook intercepts. Empty if it cannot block or approve a call. `mcp__*` is every MCP server. */
  tools: string[];
  location: Location;
}

export interface McpServerReport {
  name: string;
  target: string;
  /** The agent whose frontmatter defines it. */
  agent?: string;
  location: Location;
}

export interface Report {
  schemaVersion: 1;
  /** The modeled release. */
  claudeCodeVersion: string;
  /** The base name of the audited directory. */
  project: string;
  passed: boolean;
  failOn: Threshold;
  sources: Source[];
  /** Present if the report is about this one run. */
  invocation?: string;
  trusted: boolean;
  /** Present if `trusted` is false. */
  safeToOpen?: SafeToOpen;
  startMode: { interactive: Mode; headless: Mode; why: string; location?: Location };
  /** In descending severity. */
  findings: Finding[];
  ignored: IgnoredItem[];
  /** Ignore entries that have expired or match nothing. */
  staleIgnores: { check: string; why: string; location: Location }[];
  /** The ids of the checks, and of the hazards required by default, that the config disables. */
  switchedOff: string[];
  /** The rules that `perm-audit suggest` prints. */
  suggestion: { deny: string[]; ask: string[] };
  /** How to add those rules. Present only where `suggest --write` would refuse. */
  suggestionAdvice?: string;
  /** The modes that the report covers. */
  modes: Mode[];
  /** The basic capabilities: read, edit, run a command, fetch. */
  abilities: { id: string; title: string }[];
  hazards: HazardReport[];
  /** Present if the sandbox is enabled. */
  sandbox?: SandboxReport;
  agents: AgentReport[];
  surfaces: PermissionsByMode[];
  cells: CellReport[];
  rules: RuleReport[];
  hooks: HookReport[];
  mcpServers: McpServerReport[];
  startupCommands: StartupCommandReport[];
  /** The runs of Claude Code that the repository starts. */
  invocations: InvocationReport[];
  files: FileStatus[];
  notExamined: NotExamined[];
  /** Programs in allow rules that are not in the catalog, so their effects were not evaluated. */
  unknownPrograms: string[];
}

/** The reports of several directories, in argument order. */
export interface Portfolio {
  schemaVersion: 1;
  projects: ({ dir: string } & (Report | { error: string }))[];
}
