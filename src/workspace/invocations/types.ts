import type { CompiledPolicy } from '../../engine/compile.ts';
import type { Rule } from '../../engine/rule.ts';
import type { Located, Span } from '../../syntax/span.ts';
import type { Workspace } from '../types.ts';

/** Who can start a run, in ascending order of exposure. `bots` is any GitHub App, which anyone can create. */
export const ACTORS = ['local', 'writers', 'listed', 'unknown', 'bots', 'anyone'] as const;
export type Actors = (typeof ACTORS)[number];

export interface Trigger {
  event: string;
  span: Span;
  actors: Actors;
  /** The event carries text that a person without write access can write. */
  hasOutsiderText: boolean;
}

export interface Token {
  /** `workflow` is `GITHUB_TOKEN`, `app` the Claude GitHub App's token, and `custom` any other secret. */
  kind: 'workflow' | 'app' | 'custom';
  /** The access by scope, where `all` is every scope. Absent if the files do not say. */
  permissions?: Record<string, string>;
  span?: Span;
}

/** A flag or an input that does not have the effect that its text suggests. */
export interface ArgumentFault extends Located<string> {
  code: 'split-rule' | 'widened-rule' | 'comment' | 'dropped-word' | 'empty-variable' | 'ignored-input' | 'needs-token';
}

/** Something that could change the verdicts of a run, and whose value or effect is not known. */
export interface UnknownValue extends Located<string> {
  /** A `setting` is the repository's own value for a flag that does not affect permissions, such as `--model`. */
  code: 'value' | 'setting' | 'prompt' | 'input' | 'directory' | 'earlier-step' | 'actor-check';
}

/** One start of Claude Code, without the job or script around it. */
export interface Run {
  kind: 'action' | 'base-action' | 'command';
  span: Span;
  /** The arguments that Claude Code receives, without those whose values are unknown. */
  args: Located<string>[];
  userSettings?: Located<string>;
  env: Record<string, string>;
  /** The inputs that the action declares and the step sets, by lowercase name. */
  inputs?: ReadonlyMap<string, Located<string>>;
  /** The absolute start directory. */
  directory: string;
  /** The known text of the prompt. */
  prompt: string;
  faults: ArgumentFault[];
  unknowns: UnknownValue[];
}

/** A run of Claude Code that the repository starts. */
export interface Invocation extends Run {
  id: string;
  platform: 'github' | 'gitlab' | 'package-script' | 'devcontainer';
  /** The most exposed first. */
  triggers: Trigger[];
  token?: Token;
  /** The job's `GITHUB_TOKEN`, if `token` is another. The action passes both to Claude Code's environment. */
  workflowToken?: Token;
  /** The labels in the job's `runs-on`. */
  runnerLabels?: Located<string>[];
  /** The job has the repository's files, and so its settings. */
  hasCheckout: boolean;
  /** The `ref` of a checkout that lets a pull request's author supply `.claude`. */
  outsiderCheckout?: Span;
}

/** The session that an invocation starts. */
export interface InvocationSession {
  invocation: Invocation;
  workspace: Workspace;
  policy: CompiledPolicy;
  /** The rules of the project's settings, whether or not the session loads them. */
  projectRules: readonly Rule[];
}

export type UnnamedInvocation = Omit<Invocation, 'id'>;

export const compareActors = (a: Actors, b: Actors): number => ACTORS.indexOf(a) - ACTORS.indexOf(b);

/** An argument or a rule that the action adds has the span of the step's `uses`. */
export const isAddedByAction = (invocation: Invocation | undefined, { span }: { span: Span }): boolean =>
  span.file === invocation?.span.file && span.offset === invocation.span.offset;

export const getActors = ({ triggers }: Invocation): Actors => triggers[0]?.actors ?? 'unknown';

/** Gives the runs of one job or script the ids `name`, `name/2`, and so on. */
export const assignIds = (name: string, runs: readonly UnnamedInvocation[]): Invocation[] =>
  runs.map((run, index) => ({ ...run, id: index === 0 ? name : `${name}/${index + 1}` }));
