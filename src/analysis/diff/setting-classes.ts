import data from '../../../rules/setting-classes.json' with { type: 'json' };
import settings from '../../../rules/settings.json' with { type: 'json' };
import { type DocumentNode, type PropertyNode, toPlainValue } from '../../syntax/document.ts';
import { unique } from '../../util/collections.ts';
import { type ConfigChange, diffByKey, locateChange, serializeCanonically } from './config-change.ts';
import type { WideningCode } from './widening-codes.ts';

/** How a change to a settings key is judged. `isWidening` and `diffList` define each class. */
export type SettingClass = keyof typeof data.classes | 'unknown';
type SettingChange = ConfigChange & { key: string };

interface SettingContext {
  /** The sandbox was off in the base revision, so its exceptions take nothing away. */
  isSandboxNew: boolean;
  /** Whether a hook, helper or MCP server refers to the variable `name`. */
  isVariableUsed(name: string): boolean;
}

/** The values of one key in each revision, in descending precedence. */
interface SettingValues {
  key: string;
  settingClass: SettingClass;
  base: readonly DocumentNode[];
  head: readonly DocumentNode[];
}

const CLASSES_BY_KEY = new Map(
  Object.entries(data.classes).flatMap(([name, keys]) => keys.map((key) => [key, name as SettingClass] as const)),
);
const COMMENT_KEY = /^(?:\/\/|[_$#]|comments?$|description$|notes?$)/i;
const MAP_CLASSES: readonly SettingClass[] = ['variables', 'switches', 'definitions', 'visibility'];
const LIST_CLASSES: readonly SettingClass[] = ['grantList', 'allowList', 'denyList', 'defaultDenyList'];
const SKILL_VISIBILITIES: readonly unknown[] = ['off', 'user-invocable-only', 'name-only', 'on'];
const DEFAULTS_ENTRY = '$defaults';
const PROJECT_PATH = /^(?![/\\~]|\w:)(?!.*\.\.)/;

export const getSettingClass = (key: string): SettingClass =>
  CLASSES_BY_KEY.get(key) ?? (COMMENT_KEY.test(key.slice(key.lastIndexOf('.') + 1)) ? 'cosmetic' : 'unknown');

const matchesAny = (patterns: readonly string[], text: string) =>
  patterns.some((pattern) => new RegExp(pattern, 'i').test(text));

export function isVariableWidening(
  name: string,
  value: unknown,
  { isVariableUsed }: Pick<SettingContext, 'isVariableUsed'>,
): boolean {
  const { harmless, harmlessAssignments, sensitive, sensitiveAssignments, restricting } = data.variables;
  if (isVariableUsed(name)) return true;
  if (matchesAny(harmless, name)) return false;
  if (value === undefined) return matchesAny(restricting, name);
  const assignment = `${name}=${value}`;
  return (
    !matchesAny(harmlessAssignments, assignment) &&
    (matchesAny(sensitive, name) || matchesAny(sensitiveAssignments, assignment))
  );
}

/** Judges a value that differs between the revisions. An absent value is undefined. */
function isWidening(
  { key, settingClass }: SettingValues,
  base: unknown,
  head: unknown,
  context: SettingContext,
): boolean {
  switch (settingClass) {
    case 'cosmetic':
      return false;
    case 'command':
    case 'definitions':
    case 'grant':
      return Boolean(head);
    case 'defaultGrant':
      return base === false;
    case 'restriction':
      return Boolean(base);
    case 'minimum':
      return base !== undefined && String(head ?? '').localeCompare(String(base), 'en', { numeric: true }) < 0;
    case 'switches':
      return head === undefined ? base === false : head !== false;
    case 'visibility':
      return SKILL_VISIBILITIES.indexOf(head ?? 'on') > SKILL_VISIBILITIES.indexOf(base ?? 'on');
    case 'projectPath':
      return head !== undefined && !PROJECT_PATH.test(String(head));
    case 'variables':
      return isVariableWidening(key.slice('env.'.length), head, context);
    default:
      return head !== undefined || !Object.hasOwn(settings.mistakenKeys, key.replace(/^permissions\./, ''));
  }
}

function getWideningCode({ key, settingClass }: SettingValues, context: SettingContext): WideningCode | undefined {
  if (settingClass === 'command') return 'startupCode';
  if (settingClass === 'variables') return 'variable';
  if (settingClass === 'unknown') return 'unknownChange';
  if (settingClass === 'switches' || /^\w+Marketplaces/.test(key)) return 'plugin';
  if (!key.startsWith('sandbox.')) return 'setting';
  return context.isSandboxNew && settingClass !== 'sensitive' ? undefined : 'sandbox';
}

function diffValue(values: SettingValues, context: SettingContext): SettingChange[] {
  const [[before], [after]] = [values.base, values.head];
  const [base, head] = [before && toPlainValue(before), after && toPlainValue(after)];
  if (Boolean(before) === Boolean(after) && serializeCanonically(base) === serializeCanonically(head)) return [];
  const { key } = values;
  const widening = isWidening(values, base, head, context) ? getWideningCode(values, context) : undefined;
  const getSpan = (node?: DocumentNode) => (node?.members || node?.items ? (node as PropertyNode).keySpan : node?.span);
  const code = after ? 'setting-set' : 'setting-unset';
  return [{ code, key, head, widening, content: [key, head], ...locateChange(getSpan(before), getSpan(after)) }];
}

/** The lists of all sources are merged. An absent allow list permits everything, and `$defaults` is the built-in entries. */
function diffList(values: SettingValues, context: SettingContext): SettingChange[] {
  const { key, settingClass, base, head } = values;
  const code = getWideningCode(values, context);
  const listEntries = (lists: readonly DocumentNode[]) =>
    lists.flatMap(({ items = [] }) => items.map((item) => ({ entry: toPlainValue(item), span: item.span })));
  if (settingClass === 'allowList' && (base.length === 0 || head.length === 0))
    return diffValue(values, context).map((change) => ({ ...change, widening: head.length === 0 ? code : undefined }));
  if (settingClass === 'defaultDenyList' && base.length === 0) {
    const keepsDefaults = listEntries(head).some(({ entry }) => entry === DEFAULTS_ENTRY);
    return diffValue(values, context).map((change) => ({ ...change, widening: keepsDefaults ? undefined : code }));
  }
  const { added, removed } = diffByKey(listEntries(base), listEntries(head), ({ entry }) =>
    serializeCanonically(entry),
  );
  const isGrant = settingClass === 'grantList' || settingClass === 'allowList';
  const createChange = (item: (typeof added)[number], isRemoved: boolean): SettingChange => ({
    code: isRemoved ? 'setting-entry-removed' : 'setting-entry-added',
    key,
    value: item.entry,
    span: item.span,
    removed: isRemoved || undefined,
    widening:
      isGrant !== isRemoved && !(item.entry === DEFAULTS_ENTRY && (isGrant ? base : head).length === 0)
        ? code
        : undefined,
    content: [key, item.entry],
  });
  return [...added.map((item) => createChange(item, false)), ...removed.map((item) => createChange(item, true))];
}

function diffMembers(parent: SettingValues, context: SettingContext): SettingChange[] {
  const names = unique([...parent.head, ...parent.base].flatMap(({ members }) => [...(members?.keys() ?? [])]));
  return names.flatMap((name) => {
    const key = parent.key ? `${parent.key}.${name}` : name;
    const selectMembers = (nodes: readonly DocumentNode[]) => nodes.flatMap(({ members }) => members?.get(name) ?? []);
    const [base, head] = [selectMembers(parent.base), selectMembers(parent.head)];
    if (parent.settingClass !== 'group') return diffValue({ ...parent, key, base, head }, context);
    // Claude Code does not read a name with a dot as the nested key that it resembles.
    const settingClass = name.includes('.') && !COMMENT_KEY.test(name) ? 'unknown' : getSettingClass(key);
    const values: SettingValues = { key, settingClass, base, head };
    const nodes = [...base, ...head];
    if (settingClass === 'modelled') return [];
    if (settingClass === 'group' || MAP_CLASSES.includes(settingClass))
      return nodes.every(({ members }) => members)
        ? diffMembers(values, context)
        : diffValue({ ...values, settingClass: 'unknown' }, context);
    return LIST_CLASSES.includes(settingClass) && nodes.every(({ items }) => items)
      ? diffList(values, context)
      : diffValue(values, context);
  });
}

/** Compares the settings in the trees `base` and `head`, each in descending precedence, by the class of each key. */
export const diffSettingTrees = (
  base: readonly DocumentNode[],
  head: readonly DocumentNode[],
  context: SettingContext,
): SettingChange[] => diffMembers({ key: '', settingClass: 'group', base, head }, context);
