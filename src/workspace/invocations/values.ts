import type { DocumentNode } from '../../syntax/document.ts';
import type { Located, Span } from '../../syntax/span.ts';
import { enforceLimit } from '../../util/limits.ts';

/** The values of a workflow's contexts, by lowercase dotted name, such as `inputs.tools`. */
export type ExpressionScope = (name: string) => string | undefined;

const PRIVATE_USE_START = 0xe000;
const EXPRESSION = /\$\{\{(.{0,2000}?)\}\}/gs;
const MAX_SEARCH_DISTANCE = 8192;

/** Moves the ASCII characters of `text` to a private-use range, where no tokenizer gives them a meaning. */
export const maskText = (text: string): string =>
  text.replace(/[^\x80-\uffff]/g, (character) => String.fromCharCode(PRIVATE_USE_START + character.charCodeAt(0)));

export const unmaskText = (text: string): string =>
  text.replace(/[\ue000-\ue07f]/g, (character) => String.fromCharCode(character.charCodeAt(0) - PRIVATE_USE_START));

/** Whether `text` contains an expression or a variable whose value is unknown. Such a part is masked. */
export const hasUnknownPart = (text: string): boolean => text.includes(maskText('$'));

export const removeUnknownParts = (text: string): string => text.replace(/[\ue000-\ue07f]+/g, '');

/** Returns the text of a scalar, in which each `${{ }}` expression is replaced by its value, or else masked. */
export function expandExpressions(node: DocumentNode, scope: ExpressionScope): Located<string> {
  let length = 0;
  const value = String(node.value ?? '').replace(EXPRESSION, (expression, name: string) => {
    const replacement = scope(name.trim().toLowerCase()) ?? maskText(expression);
    length += replacement.length;
    enforceLimit('frontmatterSize', length, node.span.file.label);
    return replacement;
  });
  return { value, span: node.span };
}

export const getSpanText = ({ file, offset, length }: Span): string => file.text.slice(offset, offset + length);

/** Returns a function that locates consecutive parts of a scalar in its source. It returns `span` for one that it cannot find. */
export function createLocator(span: Span): (part: string) => Span {
  const source = getSpanText(span);
  let position = 0;
  return (part) => {
    const text = unmaskText(part);
    const index = source.slice(position, position + text.length + MAX_SEARCH_DISTANCE).indexOf(text);
    if (index < 0) return span;
    position += index + text.length;
    return { file: span.file, offset: span.offset + position - text.length, length: text.length };
  };
}
