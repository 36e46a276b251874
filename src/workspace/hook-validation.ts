import data from '../../rules/hooks.json' with { type: 'json' };
import { RULE_LISTS } from '../engine/rule.ts';
import type { Diagnostic } from '../syntax/diagnostic.ts';
import { type DocumentNode, getProperty, isStringNode, type PropertyNode } from '../syntax/document.ts';
import { createTypeMismatch, getPropertySchema, validateNode } from '../syntax/schema.ts';
import type { Schema } from '../syntax/schema-types.ts';

export const HOOK_EVENTS: readonly string[] = data.events;

/** Whether the hooks of `event` can block or approve a call. */
export const isBlockingHookEvent = (event: string): boolean => data.blockingEvents.includes(event);

const HOOK_TYPE_SCHEMAS = { keys: data.types } as Schema;
const UNKNOWN_TYPE_SCHEMA: Schema = { keys: { type: { values: Object.keys(data.types) } }, required: ['type'] };
const MATCHERS_SCHEMA: Schema = {
  items: { keys: { matcher: 'string', hooks: { items: 'any' } }, required: ['hooks'] },
};

export function validateHook(hook: DocumentNode, event: string): Diagnostic[] {
  const schema = getPropertySchema(HOOK_TYPE_SCHEMAS, String(getProperty(hook, 'type')?.value)) ?? UNKNOWN_TYPE_SCHEMA;
  return validateNode(hook, schema, `hooks.${event}[].hooks[]`);
}

export function validateHookEvent(matchers: DocumentNode, event: string): Diagnostic[] {
  if (matchers.value === null) return [];
  const hooks = (matchers.items ?? []).flatMap((matcher) => getProperty(matcher, 'hooks')?.items ?? []);
  return [
    ...validateNode(matchers, MATCHERS_SCHEMA, `hooks.${event}`),
    ...hooks.flatMap((hook) => validateHook(hook, event)),
  ];
}

const isEmptyNode = ({ value, items }: DocumentNode) => value === null || items?.length === 0;
const containsHooks = (hooks: DocumentNode) => Boolean(hooks.items?.length) || isStringNode(getProperty(hooks, 'type'));

/** Outside `hooks`, Claude Code searches only this many levels of objects and arrays for a misplaced hook. */
const MAX_SEARCH_DEPTH = 4;

/** A `hooks` list is valid under an event. Anywhere else, it may be a misplaced blocking hook. */
function findMisplacedHooksInProperty(
  key: string,
  member: PropertyNode,
  isUnderEvent: boolean,
  maxDepth = Number.POSITIVE_INFINITY,
): Diagnostic[] {
  const span = member.keySpan;
  if (isBlockingHookEvent(key) && !isEmptyNode(member)) {
    return [{ code: 'misplaced-hook-event', event: key, span }];
  }
  if (RULE_LISTS.some((list) => list === key) && member.items) return [];
  if (key === 'hooks' && !isUnderEvent && containsHooks(member)) return [{ code: 'hooks-without-event', span }];
  return findMisplacedHooks(member, isUnderEvent || HOOK_EVENTS.includes(key), maxDepth);
}

function findMisplacedHooks(
  { items, members }: DocumentNode,
  isUnderEvent: boolean,
  maxDepth = Number.POSITIVE_INFINITY,
): Diagnostic[] {
  if (maxDepth === 0) return [];
  if (members)
    return [...members].flatMap(([key, member]) =>
      findMisplacedHooksInProperty(key, member, isUnderEvent, maxDepth - 1),
    );
  return (
    items?.flatMap((item) => (item.value === undefined ? findMisplacedHooks(item, isUnderEvent, maxDepth - 1) : [])) ??
    []
  );
}

function validateHooksObject(hooks: DocumentNode): Diagnostic[] {
  if (hooks.items?.some((item) => item.members)) return [createTypeMismatch(hooks, { each: 'any' }, 'hooks')];
  return [...(hooks.members ?? [])].flatMap(([event, matchers]) => {
    if (isBlockingHookEvent(event))
      return [...validateHookEvent(matchers, event), ...findMisplacedHooks(matchers, true)];
    return findMisplacedHooksInProperty(event, matchers, event !== 'hooks' && matchers.items !== undefined);
  });
}

/** Claude Code drops a whole file that has a malformed or misplaced hook that may be intended to block calls. */
export function findInvalidBlockingHooks(
  fields: ReadonlyMap<string, PropertyNode>,
  extraOpaqueKey?: string,
): Diagnostic[] {
  const diagnostics: Diagnostic[][] = [];
  for (const [key, member] of fields) {
    if (key === 'hooks') diagnostics.push(validateHooksObject(member));
    else if (key !== extraOpaqueKey && !data.opaqueKeys.includes(key))
      diagnostics.push(findMisplacedHooksInProperty(key, member, false, MAX_SEARCH_DEPTH));
  }
  return diagnostics.flat();
}

/** In frontmatter, `hooks` must also be an object. The result has no `fix`, because schema fixes are JSON. */
export function findInvalidFrontmatterHook(fields: ReadonlyMap<string, PropertyNode>): Diagnostic | undefined {
  const hooks = fields.get('hooks');
  const diagnostic =
    hooks?.value || hooks?.items
      ? createTypeMismatch(hooks, { each: 'any' }, 'hooks')
      : findInvalidBlockingHooks(fields, 'metadata')[0];
  return diagnostic && { ...diagnostic, fix: undefined };
}
