import type { CompiledPolicy } from '../../engine/compile.ts';
import type { HookApproval } from '../../engine/hooks.ts';
import type { Rule } from '../../engine/rule.ts';
import type { Host } from '../../host/host.ts';
import type { Call } from '../../syntax/call.ts';
import type { Diagnostic } from '../../syntax/diagnostic.ts';
import type { SourceFile, Span } from '../../syntax/span.ts';
import type { Hook, McpServer, Workspace } from '../../workspace/types.ts';
import type { WideningCode } from './widening-codes.ts';

export interface Revision {
  workspace: Workspace;
  policy: CompiledPolicy;
}

/** A revision whose other files can be read too. */
export type RevisionWithHost = Revision & { host: Host };

export interface ChangeLocation {
  span?: Span;
  /** The change deletes text, so `span` is in the base revision. */
  removed?: true;
}

export type AgentChange = ChangeLocation &
  (
    | { code: 'agent-added' | 'agent-removed' | 'tool-list-added' | 'tool-list-removed' }
    | { code: 'agent-renamed'; baseName: string }
    | { code: 'agent-redefined'; file: SourceFile }
    | { code: 'agent-dropped'; diagnostic: Diagnostic }
    | { code: 'tool-entry-added' | 'tool-entry-removed'; field: 'tools' | 'disallowedTools'; entry: string }
    | { code: 'agent-field-changed'; field: string; base: string[]; head: string[] }
  );

/** One semantic difference between two revisions. */
export type ConfigChange = ChangeLocation & {
  /** The rules that it activates or deactivates. */
  rules?: readonly Rule[];
  /** The name of the agent whose definition it changes. */
  agent?: string;
  /** The removed hook or MCP server that this added one replaces. */
  predecessor?: ConfigChange;
  /** For a hook or its script, the calls that the hook approves. */
  approval?: HookApproval;
  /** For a setting or an `approval`, the base policy with only this change applied. */
  isolatedPolicy?: CompiledPolicy;
  /** Set if the change is a widening whatever the verdicts are. */
  widening?: WideningCode;
  /** The unmasked values that distinguish it from other changes with the same `code`, `rules`, `agent` and file. */
  content?: unknown;
} & (
    | { code: 'rule-added' | 'rule-removed'; rule: Rule }
    /** The rule's file loads again; only managed rules apply; a negated rule excludes paths from it. */
    | { code: 'rule-activated' | 'rule-deactivated' | 'rule-narrowed'; rule: Rule }
    /** A negated rule now follows other rules than before. */
    | { code: 'rule-moved'; rule: Rule }
    /** The rule switched between `x *` and `x:*`, which changes the verdict of `call`. */
    | { code: 'rule-rewritten'; rule: Rule; call: Call }
    | { code: 'file-deleted'; file: SourceFile; rules: readonly Rule[] }
    | { code: 'file-dropped'; file: SourceFile; rules: readonly Rule[]; diagnostic: Diagnostic }
    | { code: 'setting-set' | 'setting-unset'; key: string; head?: unknown }
    | { code: 'setting-entry-added' | 'setting-entry-removed'; key: string; value: unknown }
    | { code: 'script-changed' | 'plugin-file-changed'; path: string; status: 'added' | 'changed' | 'removed' }
    | { code: 'package-script-changed'; command: string; status: 'added' | 'changed' }
    | { code: 'skill-command-added'; skill: string; command: string }
    | { code: 'skill-field-changed'; skill: string; field: string }
    | { code: 'directory-added' | 'directory-removed'; directory: string }
    | { code: 'start-mode-changed'; base: CompiledPolicy['startMode']; head: CompiledPolicy['startMode'] }
    | { code: 'hook-added' | 'hook-removed'; hook: Hook }
    | { code: 'mcp-server-added' | 'mcp-server-removed'; server: McpServer; ownerAgent?: string }
    | { code: 'skill-rule-added' | 'skill-rule-removed'; skill: string; rule: Rule }
    | (AgentChange & { agent: string })
    /** The cause of a verdict change that no single change explains. */
    | { code: 'unattributed' }
  );

/** Returns the items whose key occurs in only one list, one item per key. */
export function diffByKey<Item>(base: readonly Item[], head: readonly Item[], getKey: (item: Item) => string) {
  const indexItems = (items: readonly Item[]) => new Map(items.map((item) => [getKey(item), item]));
  const [baseItems, headItems] = [indexItems(base), indexItems(head)];
  const subtract = (items: Map<string, Item>, excluded: Map<string, Item>) =>
    [...items].filter(([key]) => !excluded.has(key)).map(([, item]) => item);
  return { removed: subtract(baseItems, headItems), added: subtract(headItems, baseItems) };
}

/** Serializes `value` with sorted object keys, so that equal values have equal text. */
export const serializeCanonically = (value: unknown): string =>
  JSON.stringify(value ?? null, (_, member) =>
    member && typeof member === 'object' && !Array.isArray(member)
      ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => (a < b ? -1 : 1)))
      : member,
  );

/** Locates a change in the head revision if possible, and otherwise in the base revision. */
export const locateChange = (baseSpan: Span | undefined, headSpan: Span | undefined): ChangeLocation =>
  headSpan || !baseSpan ? { span: headSpan } : { span: baseSpan, removed: true };
