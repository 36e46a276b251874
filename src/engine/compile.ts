import type { Call } from '../syntax/call.ts';
import { BoundedCache, defineQuery, QueryOwner } from '../util/cache.ts';
import type { Agent } from './agent.ts';
import type { Decision } from './decision.ts';
import type { ProjectEnvironment } from './environment.ts';
import type { MatchedCall } from './match.ts';
import type { CommandLine } from './matchers/shell/command-line.ts';
import type { PolicyData, Skill } from './policy.ts';
import { mapRuleLists, type RuleList, type RuleSet } from './rule.ts';
import { RuleIndex } from './rule-index.ts';
import type { AgentToolSet } from './tool-sets.ts';

/** Parsing results that depend on no policy. One operation can share them among all the policies that it compiles. */
export class ParseCache extends QueryOwner {
  readonly commandLines = new BoundedCache<string, CommandLine>();
  readonly globMatchers = new BoundedCache<string, (relativePath: string) => boolean>();
}

const MAX_CACHED_TOOL_SETS = 50_000;

/** A policy together with every index and cache that its evaluation needs. It is immutable: see `derivePolicy`. */
export class CompiledPolicy extends QueryOwner implements PolicyData {
  declare readonly environment: ProjectEnvironment;
  declare readonly rules: PolicyData['rules'];
  declare readonly discardedRules: PolicyData['discardedRules'];
  declare readonly isManagedOnly: PolicyData['isManagedOnly'];
  declare readonly workingDirectories: PolicyData['workingDirectories'];
  declare readonly settings: PolicyData['settings'];
  declare readonly startMode: PolicyData['startMode'];
  declare readonly ignoredSettings: PolicyData['ignoredSettings'];
  declare readonly agents: PolicyData['agents'];
  declare readonly skills: PolicyData['skills'];
  declare readonly mcpServers: PolicyData['mcpServers'];
  declare readonly hookApprovals: PolicyData['hookApprovals'];
  readonly mainAgent: Agent;
  /** The earliest policy from which this one derives by changes to the rule lists alone, or itself. */
  readonly original: CompiledPolicy;
  /** Each call is matched once, and resolved once for each `EffectiveMode.id`. */
  readonly calls = new BoundedCache<Call, { match: MatchedCall; decisions: Decision[] }>();
  readonly toolSets = new BoundedCache<Agent, AgentToolSet>(MAX_CACHED_TOOL_SETS);

  constructor(
    readonly data: PolicyData & { environment: ProjectEnvironment },
    readonly indexes: Record<RuleList, RuleIndex>,
    readonly parseCache: ParseCache,
    original?: CompiledPolicy,
  ) {
    super();
    Object.assign(this, data);
    this.mainAgent = data.agents[0] as Agent;
    this.original = original ?? this;
  }
}

/** Like `defineQuery`, for a `compute` that reads no rule of the policy. Policies that differ only in rules share results. */
export function defineRuleIndependentQuery<Value, Key = void>(
  compute: (policy: CompiledPolicy, key: Key) => Value,
): (policy: CompiledPolicy, key: Key) => Value {
  const query = defineQuery(compute);
  return (policy, key) => query(policy.original, key);
}

export interface CompileOptions {
  /** By default no path is a symlink. */
  realPath?: (path: string) => string;
  parseCache?: ParseCache;
}

export function compilePolicy(data: PolicyData, options: CompileOptions = {}): CompiledPolicy {
  const { realPath = (path) => path, parseCache = new ParseCache() } = options;
  const environment = { ...data.environment, realPath };
  return new CompiledPolicy(
    { ...data, environment },
    mapRuleLists((list) => new RuleIndex(data.rules[list])),
    parseCache,
  );
}

/** Rule lists and other fields to replace. */
export type PolicyChanges = Partial<RuleSet & Omit<PolicyData, 'rules' | 'environment'>> & { cwd?: string };

/** Returns `policy` with `changes` applied. Unchanged rule lists keep their indexes. */
export function derivePolicy(policy: CompiledPolicy, changes: PolicyChanges): CompiledPolicy {
  const { deny, ask, allow, cwd, ...fields } = changes;
  const rules = mapRuleLists((list) => changes[list] ?? policy.rules[list]);
  const environment = cwd === undefined ? policy.environment : { ...policy.environment, cwd };
  const indexes = mapRuleLists((list) =>
    rules[list] === policy.rules[list] ? policy.indexes[list] : new RuleIndex(rules[list]),
  );
  const original = cwd === undefined && Object.keys(fields).length === 0 ? policy.original : undefined;
  return new CompiledPolicy({ ...policy.data, ...fields, rules, environment }, indexes, policy.parseCache, original);
}

/** Returns the policy while `skill` is active, when its `allowed-tools` act as allow rules. */
export function activateSkill(policy: CompiledPolicy, skill: Pick<Skill, 'origin' | 'rules'>): CompiledPolicy {
  if (policy.isManagedOnly && skill.origin !== 'managed') return policy;
  return derivePolicy(policy, { allow: [...policy.rules.allow, ...skill.rules.filter((rule) => !rule.syntaxError)] });
}
