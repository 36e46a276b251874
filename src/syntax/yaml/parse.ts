import { CORE_SCHEMA, EVENT_ID, type Event, getScalarValue, parseEvents, SCALAR_STYLE, YAMLException } from 'js-yaml';
import { createLimitError, enforceLimit, getLimit } from '../../util/limits.ts';
import type { Diagnostic } from '../diagnostic.ts';
import { addProperty, type DocumentNode, type PropertyNode, type Scalar } from '../document.ts';
import type { SourceFile, Span } from '../span.ts';

export type YamlDocument =
  { tree?: DocumentNode; diagnostic?: undefined } | { tree?: undefined; diagnostic: Diagnostic };

interface OpenContainer {
  tree: DocumentNode;
  key?: DocumentNode;
  anchor?: string;
  initialValueCount: number;
}

const FLAT_LINE = /([a-z][\w-]{0,99}): ([\w\u00C0-\uFFFD].*)(?<![ :])\r?\n/y;
const NOT_FLAT = /[^\n\r -~\u00A0-\uFEFE\uFF00-\uFFFD]| #/;

const resolveScalar = (plain: string) => CORE_SCHEMA.resolveImplicitScalarTag(plain).value as Scalar;

/** `toFileOffset` maps an offset in `text` to one in `file`. The last duplicate key wins, as in Claude Code. */
export function parseYaml(text: string, file: SourceFile, toFileOffset: (offset: number) => number): YamlDocument {
  const flat = parseFlatMapping(text, file, toFileOffset);
  if (flat) return { tree: flat };
  try {
    return { tree: buildTree(parseEvents(text, { maxDepth: getLimit('nesting') }), text, file, toFileOffset) };
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    if (error.reason.includes('maxDepth')) throw createLimitError('nesting', file.label);
    const offset = toFileOffset(Math.min(error.mark?.position ?? 0, text.trimEnd().length));
    return { diagnostic: { code: 'invalid-yaml', parserMessage: error.reason, span: { file, offset, length: 1 } } };
  }
}

/** Fast path for frontmatter that has only `key: plain scalar` lines. */
function parseFlatMapping(
  text: string,
  file: SourceFile,
  toFileOffset: (offset: number) => number,
): DocumentNode | undefined {
  if (text === '' || NOT_FLAT.test(text)) return undefined;
  const createSpan = (start: number, end: number) => ({
    file,
    offset: toFileOffset(start),
    length: toFileOffset(end) - toFileOffset(start),
  });
  const members = new Map<string, PropertyNode>();
  let endOffset = 0;
  for (FLAT_LINE.lastIndex = 0; FLAT_LINE.lastIndex < text.length; ) {
    const line = FLAT_LINE.exec(text);
    if (!line || line[2]?.includes(': ')) return undefined;
    const key = line[1] as string;
    const rawValue = line[2] as string;
    const start = line.index + key.length + ': '.length;
    endOffset = start + rawValue.length;
    const keySpan = createSpan(line.index, line.index + key.length);
    members.set(key, {
      span: createSpan(start, endOffset),
      value: resolveScalar(rawValue),
      keySpan,
      overrides: members.get(key),
    });
  }
  return { span: createSpan(0, endOffset), members };
}

function buildTree(
  events: Event[],
  text: string,
  file: SourceFile,
  toFileOffset: (offset: number) => number,
): DocumentNode | undefined {
  const anchors = new Map<string, { tree: DocumentNode; size: number }>();
  const stack: OpenContainer[] = [];
  let root: DocumentNode | undefined;
  let valueCount = 0;
  let aliasCount = 0;
  let documentCount = 0;
  let endOffset = toFileOffset(0);

  /** An empty value has no range, so it is located at the end of the preceding node. */
  function createSpan(start: number, end: number): Span {
    const offset = start < 0 ? endOffset : toFileOffset(start);
    if (start >= 0) endOffset = toFileOffset(end);
    return { file, offset, length: endOffset - offset };
  }
  function addNode(tree: DocumentNode, size: number, anchor?: string): void {
    if (anchor) anchors.set(anchor, { tree, size });
    const parent = stack[stack.length - 1];
    if (!parent) root ??= tree;
    else if (!parent.tree.members) parent.tree.items?.push(tree);
    else if (!parent.key) parent.key = tree;
    else {
      addEntry(parent.tree.members, parent.key, tree);
      parent.key = undefined;
    }
  }

  for (const event of events) {
    if (event.type === EVENT_ID.DOCUMENT) {
      documentCount++;
      continue;
    }
    if (event.type === EVENT_ID.POP) {
      const closed = stack.pop();
      if (!closed) continue;
      closed.tree.span.length = Math.max(0, endOffset - closed.tree.span.offset);
      addNode(closed.tree, valueCount - closed.initialValueCount, closed.anchor);
      continue;
    }
    const anchor = event.anchorStart < 0 ? undefined : text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) {
      const target =
        anchors.get(anchor as string) ?? YAMLException.throwAt(text, event.anchorStart, 'an unknown alias');
      valueCount += target.size;
      enforceLimit('aliases', ++aliasCount, file.label);
      enforceLimit('values', valueCount, file.label);
      addNode({ ...target.tree }, target.size);
    } else if (event.type === EVENT_ID.SCALAR) {
      const rawValue = getScalarValue(text, event);
      const isTyped = event.style === SCALAR_STYLE.PLAIN && event.tagStart < 0;
      const value = isTyped ? resolveScalar(rawValue) : rawValue;
      valueCount++;
      addNode({ span: createSpan(event.valueStart, event.valueEnd), value }, 1, anchor);
    } else {
      const span = createSpan(event.start, event.start);
      const tree = event.type === EVENT_ID.MAPPING ? { span, members: new Map() } : { span, items: [] };
      stack.push({ tree, anchor, initialValueCount: valueCount++ });
    }
  }
  if (root && aliasCount > 0) enforceLimit('frontmatterSize', getExpandedLength(root, file), file.label);
  // Claude Code reads several documents as a list, which has no fields.
  return documentCount > 1 ? undefined : root;
}

/** Returns the text length after alias expansion, and enforces the nesting limit on the expanded tree. */
function getExpandedLength({ value, items, members }: DocumentNode, file: SourceFile, depth = 0): number {
  enforceLimit('nesting', depth, file.label);
  let length = String(value ?? '').length;
  for (const key of members?.keys() ?? []) length += key.length;
  for (const child of items ?? members?.values() ?? []) length += getExpandedLength(child, file, depth + 1);
  return length;
}

function addEntry(members: NonNullable<DocumentNode['members']>, key: DocumentNode, value: DocumentNode): void {
  if (key.value !== '<<') {
    addProperty(members, key, value);
    return;
  }
  for (const merged of value.items ?? [value]) {
    for (const [name, member] of merged.members ?? []) if (!members.has(name)) members.set(name, member);
  }
}
