import { type DocumentNode, getProperty, getString, getStrings } from '../syntax/document.ts';
import { joinCommandWords } from '../syntax/shell/script-commands.ts';
import { HOOK_EVENTS, validateHook } from './hook-validation.ts';
import type { Hook } from './types.ts';

type HookOwner = Pick<Hook, 'origin' | 'agent' | 'skill' | 'pluginRoot'>;

const getWords = (hook: DocumentNode, keys: string[]) =>
  keys.flatMap((key) => getStrings(getProperty(hook, key))).map(({ value }) => value);

/** With `args`, Claude Code starts the program without a shell. */
const getCommandLine = (hook: DocumentNode) =>
  getProperty(hook, 'args') ? joinCommandWords(getWords(hook, ['command', 'args'])) : getString(hook, 'command');

function createHook(event: string, group: DocumentNode, node: DocumentNode, owner: HookOwner): Hook {
  const type = getString(node, 'type') as Hook['type'];
  const matcher = getString(group, 'matcher') ?? '';
  return {
    event,
    matcher: matcher === '*' ? '' : matcher,
    type,
    action: getWords(node, ['command', 'args', 'url', 'prompt', 'server', 'tool']).join(' '),
    command: type === 'command' ? getCommandLine(node) : undefined,
    condition: getString(node, 'if'),
    isAsync: type === 'command' && ['async', 'asyncRewake'].some((key) => getProperty(node, key)?.value === true),
    timeout: getProperty(node, 'timeout')?.value as number | undefined,
    ...owner,
    node,
    span: node.span,
    matcherSpan: getProperty(group, 'matcher')?.span,
  };
}

/** Returns the well-formed hooks of a `hooks` object. */
export function parseHooks(events: DocumentNode | undefined, owner: HookOwner): Hook[] {
  return [...(events?.members ?? [])].flatMap(([event, { items = [] }]) =>
    (HOOK_EVENTS.includes(event) ? items : []).flatMap((group) =>
      (getProperty(group, 'hooks')?.items ?? [])
        .filter((node) => validateHook(node, event).length === 0)
        .map((node) => createHook(event, group, node, owner)),
    ),
  );
}
