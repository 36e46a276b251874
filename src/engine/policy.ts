import type { Span } from '../syntax/span.ts';
import type { Agent, Origin } from './agent.ts';
import type { EnvironmentData } from './environment.ts';
import type { HookApproval } from './hooks.ts';
import type { Mode } from './modes.ts';
import type { Rule, RuleSet, SettingsSource } from './rule.ts';
import type { SandboxSettings } from './sandbox-settings.ts';

/** The built-in tools that environment variables, settings and flags add or remove. */
export interface ToolSwitches {
  /** The optional tools that exist. Grep and Glob are listed if they exist beside Bash. */
  enabled: readonly string[];
  /** The name of the variable, setting or flag that removes a tool, by tool. */
  disabledBy: Readonly<Record<string, string>>;
  /** Subagents do not get the Agent tool. */
  isDelegationDisabled: boolean;
}

/** The merged values of the settings, other than rules, that affect a verdict. */
export interface EffectiveSettings {
  autoMode: boolean;
  bypassMode: boolean;
  /** Plan mode sends to the classifier what it would otherwise prompt for. */
  classifierInPlan: boolean;
  classifyAllShell: boolean;
  blockReadsOutside: boolean;
  /** The paths that `blockReadsOutside` does not apply to. */
  readExemptPaths?: readonly string[];
  blockWritesOutside: boolean;
  denyInsteadOfPrompting: boolean;
  /** Nobody can answer a prompt, so it is a denial unless a hook answers it. */
  isUnattended: boolean;
  /** A managed `WebFetch(domain:…)` allow rule overrides a managed tool-level ask rule. */
  fetchAllowSkipsAsk: boolean;
  /** `autoMemoryDirectory`. One that the project's files set is no exception to `blockReadsOutside`. */
  memoryDirectory?: { path: string; isFromProject: boolean };
  tools: ToolSwitches;
  /** Present when the sandbox is enabled. */
  sandbox?: SandboxSettings;
  /** `sandbox.network.deniedDomains`, which applies to Monitor's WebSocket even where the sandbox is disabled. */
  deniedDomains?: readonly string[];
}

export interface StartMode {
  interactive: Mode;
  headless: Mode;
  /** The `defaultMode` with the highest precedence, and what became of it. Absent when no source sets one. */
  request?: {
    source: SettingsSource;
    value: string;
    status: 'applied' | 'ignored' | 'cancels-user-bypass' | 'user-decides';
  };
  /** The flag or environment variable that decided, instead of `request`. */
  override?: string;
  /** The mode that would apply if the settings did not disable it. */
  disabledMode?: Mode;
  /** The setting that decided. */
  span?: Span;
}

/** A well-formed setting that has no effect. */
export type IgnoredSetting = { key: string; span: Span } & (
  | {
      reasonCode: 'wrong-source';
      allowedSources: readonly SettingsSource[] /** Set if only this value is restricted. */;
      value?: string;
    }
  | { reasonCode: 'unknown-agent' }
);

export interface DiscardedRule {
  rule: Rule;
  reasonCode: 'malformed' | 'dropped-file' | 'managed-only' | 'untrusted';
}

/** A skill or a slash command. */
export interface Skill {
  /** The name of its directory or file, with its plugin's prefix. */
  name: string;
  /** The `name` in its frontmatter. */
  aliases: readonly string[];
  origin: Origin;
  /** Its `allowed-tools`, as allow rules. */
  rules: readonly Rule[];
  hasHooks: boolean;
}

/** All sources merged: everything that a verdict depends on, as plain JSON. */
export interface PolicyData {
  environment: EnvironmentData;
  /** The active rules, in source order. */
  rules: RuleSet;
  discardedRules: readonly DiscardedRule[];
  /** `allowManagedPermissionRulesOnly` is on. */
  isManagedOnly: boolean;
  /** The start directory, then the active `additionalDirectories`. */
  workingDirectories: readonly string[];
  settings: EffectiveSettings;
  startMode: StartMode;
  ignoredSettings: readonly IgnoredSetting[];
  /** The main conversation, the agent files that load, then the built-in agents that those do not override. */
  agents: readonly Agent[];
  skills: readonly Skill[];
  /** The names of the servers that agents inherit. */
  mcpServers: readonly string[];
  hookApprovals: readonly HookApproval[];
}
