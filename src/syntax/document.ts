import type { Located, Span } from './span.ts';

export type Scalar = string | number | boolean | null;

/** A JSON or YAML value with its span. An array has `items`, an object has `members`, and a scalar has `value`. */
export interface DocumentNode {
  span: Span;
  value?: Scalar;
  items?: DocumentNode[];
  members?: Map<string, PropertyNode>;
}

export interface PropertyNode extends DocumentNode {
  keySpan: Span;
  /** The preceding property with the same key. */
  overrides?: PropertyNode;
}

export function addProperty(members: Map<string, PropertyNode>, key: DocumentNode, value: DocumentNode): void {
  const name = String(key.value);
  members.set(name, Object.assign(value, { keySpan: key.span, overrides: members.get(name) }));
}

/** Returns the property at the path `keys`. */
export function getProperty(node: DocumentNode | undefined, ...keys: string[]): PropertyNode | undefined {
  let current = node;
  for (const key of keys) current = current?.members?.get(key);
  return current as PropertyNode | undefined;
}

export const isStringNode = (node: DocumentNode | undefined): node is DocumentNode & Located<string> =>
  typeof node?.value === 'string';

export const getString = (node: DocumentNode | undefined, ...keys: string[]): string | undefined => {
  const current = getProperty(node, ...keys);
  return isStringNode(current) ? current.value : undefined;
};

/** Returns the string items of an array, or `node` itself if it is a string. */
export const getStrings = (node: DocumentNode | undefined): Located<string>[] =>
  (node?.items ?? [node]).filter(isStringNode);

/** Converts `node` to a value without spans. */
export function toPlainValue({ value, items, members }: DocumentNode): unknown {
  if (members) return Object.fromEntries([...members].map(([key, member]) => [key, toPlainValue(member)]));
  return items ? items.map(toPlainValue) : value;
}
