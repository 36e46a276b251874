import { type ParseErrorCode, printParseErrorCode, visit } from 'jsonc-parser';
import { enforceLimit } from '../../util/limits.ts';
import type { Diagnostic } from '../diagnostic.ts';
import { addProperty, type DocumentNode, type Scalar } from '../document.ts';
import type { SourceFile, Span } from '../span.ts';
import { diagnoseJsonError, findEncodingError } from './diagnostics.ts';

export interface JsonDocument {
  /** Partial if there are diagnostics. Absent for a blank file. */
  tree?: DocumentNode;
  /** The violations of strict JSON. */
  diagnostics: Diagnostic[];
}

/** The part of jsonc-parser's visitor that builds a tree. */
interface Visitor {
  onObjectBegin(offset: number): void;
  onArrayBegin(offset: number): void;
  onObjectEnd(offset: number, length: number): void;
  onArrayEnd(offset: number, length: number): void;
  onObjectProperty(key: string, offset: number, length: number): void;
  onLiteralValue(value: Scalar, offset: number, length: number): void;
}

interface OpenContainer {
  tree: DocumentNode;
  key?: DocumentNode;
}

/** Parses as strictly as `JSON.parse`, except that a byte order mark is accepted, and records spans. */
export function parseJson(file: SourceFile): JsonDocument {
  const encodingError = findEncodingError(file);
  if (encodingError) return { diagnostics: [encodingError] };
  if (file.text.trim() === '') return { diagnostics: [] };

  const document: JsonDocument = { diagnostics: [] };
  const stack: OpenContainer[] = [];
  let valueCount = 0;
  let separatorOffset = 0;
  let isUnrecoverable = false;
  const createSpan = (offset: number, length: number): Span => ({ file, offset, length });

  function addNode(tree: DocumentNode): void {
    enforceLimit('values', ++valueCount, file.label);
    const parent = stack[stack.length - 1];
    if (!parent) document.tree ??= tree;
    else if (parent.tree.items) parent.tree.items.push(tree);
    else if (parent.tree.members && parent.key) addProperty(parent.tree.members, parent.key, tree);
  }
  function openContainer(tree: DocumentNode): void {
    addNode(tree);
    enforceLimit('nesting', stack.push({ tree }), file.label);
  }
  function closeContainer(offset: number, length: number): void {
    const { span } = (stack.pop() as OpenContainer).tree;
    span.length = offset + length - span.offset;
  }
  function recordError(error: ParseErrorCode, offset: number, length: number): void {
    enforceLimit('values', ++valueCount, file.label);
    if (isUnrecoverable) return;
    const diagnostic = diagnoseJsonError(printParseErrorCode(error), createSpan(offset, length), separatorOffset);
    if (diagnostic.span.offset !== document.diagnostics.at(-1)?.span.offset) document.diagnostics.push(diagnostic);
    // After an error without a fix, most further errors are cascading errors.
    isUnrecoverable = !diagnostic.fix;
  }

  const text = file.text.replace(/^\uFEFF/, ' ');
  const visitor: Visitor = {
    onObjectBegin: (offset) => openContainer({ span: createSpan(offset, 1), members: new Map() }),
    onArrayBegin: (offset) => openContainer({ span: createSpan(offset, 1), items: [] }),
    onObjectEnd: closeContainer,
    onArrayEnd: closeContainer,
    onObjectProperty(value, offset, length) {
      (stack[stack.length - 1] as OpenContainer).key = { span: createSpan(offset, length), value };
    },
    onLiteralValue: (value, offset, length) => addNode({ span: createSpan(offset, length), value }),
  };
  const onSeparator = (_: string, offset: number) => {
    separatorOffset = offset;
  };
  if (isStrictJson(text)) visitTokens(text, visitor);
  else visit(text, { ...visitor, onSeparator, onError: recordError }, { disallowComments: true });
  return document;
}

function isStrictJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Fast path: valid JSON only needs tokenizing, which a regular expression does faster than a cold parser. */
function visitTokens(text: string, visitor: Visitor): void {
  const tokens = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}[\]]|[^\s,\]}]+/g;
  for (let match = tokens.exec(text); match; match = tokens.exec(text)) {
    const token = match[1] ?? match[0];
    if (token === '{') visitor.onObjectBegin(match.index);
    else if (token === '[') visitor.onArrayBegin(match.index);
    else if (token === '}') visitor.onObjectEnd(match.index, 1);
    else if (token === ']') visitor.onArrayEnd(match.index, 1);
    else if (match[2]) visitor.onObjectProperty(JSON.parse(token), match.index, token.length);
    else visitor.onLiteralValue(JSON.parse(token), match.index, token.length);
  }
}
