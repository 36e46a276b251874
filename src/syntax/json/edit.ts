import type { TextEdit } from '../diagnostic.ts';
import { type DocumentNode, getProperty, type PropertyNode } from '../document.ts';
import type { Span } from '../span.ts';
import { parseJson } from './parse.ts';

/** How a container separates its children. Without `indent`, they are on one line. */
interface Layout {
  indent?: string;
  indentUnit: string;
  newline: string;
  /** The whitespace after a comma or colon within a line. */
  space: string;
}

const getEndOffset = ({ offset, length }: Span) => offset + length;
const replaceRange = ({ file }: Span, start: number, end: number, text: string): TextEdit => ({
  span: { file, offset: start, length: end - start },
  text,
});
const insertBefore = (span: Span, text: string) => replaceRange(span, span.offset, span.offset, text);
const nestValue = (keys: readonly string[], value: unknown) =>
  keys.reduceRight((inner, key) => ({ [key]: inner }), value);

export const getSpanText = (span: Span): string => span.file.text.slice(span.offset, getEndOffset(span));

/** Applies `edits`, which must not overlap, to `text`. */
export function applyTextEdits(text: string, edits: readonly TextEdit[]): string {
  let result = '';
  let offset = 0;
  for (const edit of edits.toSorted((a, b) => a.span.offset - b.span.offset)) {
    result += text.slice(offset, edit.span.offset) + edit.text;
    offset = getEndOffset(edit.span);
  }
  return result + text.slice(offset);
}

function getIndentation(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', offset) + 1, offset))?.[0] ?? '';
}

function getLeadingWhitespace({ file: { text }, offset }: Span): string {
  let start = offset;
  while (/\s/.test(text[start - 1] ?? '')) start--;
  return text.slice(start, offset);
}

/** Returns the line break and indentation, or the spaces, that precede `span`. */
function getSeparator(span: Span): string {
  const whitespace = getLeadingWhitespace(span);
  const lineEnd = whitespace.lastIndexOf('\n');
  return lineEnd < 0 ? whitespace : whitespace.slice(whitespace[lineEnd - 1] === '\r' ? lineEnd - 1 : lineEnd);
}

function detectLayout({ span }: DocumentNode, lastChild: DocumentNode | PropertyNode | undefined): Layout {
  const { text } = span.file;
  const indentUnit = /\n([ \t]+)"/.exec(text)?.[1] ?? '  ';
  const layout = {
    indentUnit,
    newline: text.includes('\r\n') ? '\r\n' : '\n',
    space: /^[^:]*:\S/.test(text) ? '' : ' ',
  };
  if (lastChild) {
    const { offset } = 'keySpan' in lastChild ? lastChild.keySpan : lastChild.span;
    return text.slice(span.offset, offset).includes('\n')
      ? { ...layout, indent: getIndentation(text, offset) }
      : layout;
  }
  const isOneLine = text.includes('"') && !text.trim().includes('\n');
  return isOneLine ? layout : { ...layout, indent: getIndentation(text, span.offset) + indentUnit };
}

function formatValue(value: unknown, { indent, indentUnit, newline }: Layout): string {
  if (indent === undefined) return JSON.stringify(value);
  return JSON.stringify(value, null, indentUnit).replaceAll('\n', newline + indent);
}

/** Adds children at the end of `container`, in the layout of its last child. */
function appendChildren(container: DocumentNode, formatChildren: (layout: Layout) => string[]): TextEdit {
  const { span, items, members } = container;
  const lastChild = items?.at(-1) ?? [...(members?.values() ?? [])].sort((a, b) => b.span.offset - a.span.offset)[0];
  const layout = detectLayout(container, lastChild);
  const { indent, newline, space } = layout;
  const separator = indent === undefined ? space : newline + indent;
  const children = formatChildren(layout).join(`,${separator}`);
  if (lastChild) {
    const end = getEndOffset(lastChild.span);
    return replaceRange(span, end, end, `,${separator}${children}`);
  }
  const body =
    indent === undefined ? children : separator + children + newline + getIndentation(span.file.text, span.offset);
  return replaceRange(span, span.offset + 1, getEndOffset(span) - 1, body);
}

const createPropertyInsertionEdit = (object: DocumentNode, key: string, value: unknown): TextEdit =>
  appendChildren(object, (layout) => [`${JSON.stringify(key)}:${layout.space}${formatValue(value, layout)}`]);

/** Sets the value at the path `keys` below the object `tree`. It creates the objects that are missing on that path. */
export function createSetValueEdit(tree: DocumentNode, [key, ...rest]: readonly string[], value: unknown): TextEdit {
  if (key === undefined || !tree.members)
    return { span: tree.span, text: JSON.stringify(nestValue(key === undefined ? [] : [key, ...rest], value)) };
  const property = tree.members.get(key);
  return property
    ? createSetValueEdit(property, rest, value)
    : createPropertyInsertionEdit(tree, key, nestValue(rest, value));
}

/** Appends `values` to the array at the path `keys`, or creates it. `text` is blank or a valid JSON object. */
export function appendToJsonArray(text: string, keys: readonly string[], values: readonly unknown[]): string {
  if (values.length === 0) return text;
  const { tree } = parseJson({ path: '', label: '', text });
  if (!tree) return appendToJsonArray('{}\n', keys, values);
  const array = getProperty(tree, ...keys);
  const edit = array
    ? appendChildren(array, (layout) => values.map((value) => formatValue(value, layout)))
    : createSetValueEdit(tree, keys, values);
  return applyTextEdits(text, [edit]);
}

/** Returns the length of the comma after `span` and the whitespace around it, or 0 if there is no comma. */
function getTrailingCommaLength(span: Span): number {
  const pattern = /\s*,\s*/y;
  pattern.lastIndex = getEndOffset(span);
  return pattern.exec(span.file.text)?.[0].length ?? 0;
}

/** Replaces the array item at `span` with `values`. Without values, it removes the item and one adjacent comma. */
export function createItemReplacementEdit(span: Span, values: readonly unknown[]): TextEdit {
  if (values.length > 0)
    return { span, text: values.map((value) => JSON.stringify(value)).join(`,${getSeparator(span) || ' '}`) };
  const previousOffset = span.offset - getLeadingWhitespace(span).length - 1;
  return span.file.text[previousOffset] === ','
    ? replaceRange(span, previousOffset, getEndOffset(span), '')
    : replaceRange(span, span.offset, getEndOffset(span) + getTrailingCommaLength(span), '');
}

/** Removes a property and one adjacent comma. Its object must have another property. */
export function createPropertyRemovalEdit({ keySpan, span }: PropertyNode): TextEdit {
  const commaLength = getTrailingCommaLength(span);
  const start = commaLength > 0 ? keySpan.offset : span.file.text.lastIndexOf(',', keySpan.offset);
  return replaceRange(span, start, getEndOffset(span) + commaLength, '');
}

export const createPropertyRenameEdit = ({ keySpan }: PropertyNode, key: string): TextEdit => ({
  span: keySpan,
  text: JSON.stringify(key),
});

/** Replaces a property with the object `outerKey`, which contains its value as `key`. */
export const createPropertyWrapEdits = ({ keySpan, span }: PropertyNode, outerKey: string, key: string): TextEdit[] => [
  { span: keySpan, text: `${JSON.stringify(outerKey)}: { ${JSON.stringify(key)}` },
  { span, text: `${getSpanText(span)} }` },
];

/** Moves `property` in front of `sibling`, renamed to `key` and reindented. Its object must have another property. */
export function createPropertyMoveEdits(property: PropertyNode, sibling: PropertyNode, key: string): TextEdit[] {
  const [oldSeparator, separator] = [getSeparator(property.keySpan), getSeparator(sibling.keySpan)];
  const text = getSpanText(property.span);
  const value = oldSeparator.includes('\n') ? text.replaceAll(oldSeparator, separator) : text;
  return [
    insertBefore(sibling.keySpan, `${JSON.stringify(key)}: ${value},${separator}`),
    createPropertyRemovalEdit(property),
  ];
}

/** Removes `sources` and prepends their items to `target`. Returns undefined unless all of them are arrays. */
export function createArrayMergeEdits(sources: PropertyNode[], target: PropertyNode): TextEdit[] | undefined {
  if (!target.items || sources.some(({ items }) => !items)) return undefined;
  const texts = sources.flatMap(({ items = [] }) => items).map(({ span }) => getSpanText(span));
  const firstSpan = target.items[0]?.span;
  const insertion = firstSpan
    ? insertBefore(firstSpan, texts.map((text) => `${text},${getSeparator(firstSpan) || ' '}`).join(''))
    : { span: target.span, text: `[${texts.join(', ')}]` };
  return [...sources.map(createPropertyRemovalEdit), insertion];
}
