import { escapeMarkdown, toMarkdownCodeBlock, toMarkdownSentence } from '../markdown/escape.ts';
import {
  applyStyle,
  getDisplayWidth,
  joinOutputLines,
  padToWidth,
  type TerminalOptions,
  type TextStyle,
  wrapText,
} from '../terminal/text.ts';
import { escapeControlCharacters, escapeLogCommands } from '../text.ts';

/** A list item with an optional label and nested items. */
export interface DocumentListEntry {
  label?: string;
  textStyle?: TextStyle;
  text: string;
  children?: readonly DocumentListEntry[];
}

/** A block of a document that renders to the terminal and to Markdown. `formatInlineCode()` marks users' text. */
export type DocumentBlock =
  | { title: string }
  | { heading: string }
  | { text: string }
  | { entries: readonly DocumentListEntry[] }
  | { lines: readonly string[]; language: string };

/** Returns `heading` and its list, or `heading` and `emptyText`. Without `emptyText`, an empty section is omitted. */
export function buildSection(
  heading: string,
  entries: readonly DocumentListEntry[],
  emptyText?: string,
): DocumentBlock[] {
  if (entries.length > 0) return [{ heading }, { entries }];
  return emptyText ? [{ heading }, { text: emptyText }] : [];
}

function renderTerminalEntries(
  style: TerminalOptions,
  entries: readonly DocumentListEntry[],
  indent: string,
): string[] {
  const width = entries.reduce(
    (widest, { label }) => (label ? Math.max(widest, getDisplayWidth(label) + 2) : widest),
    0,
  );
  return entries.flatMap(({ label, textStyle = 'bold', text, children = [] }) => {
    const prefix = label ? applyStyle(style, textStyle, padToWidth(escapeControlCharacters(label), width)) : '';
    const childIndent = indent + ' '.repeat(label ? width : 2);
    return [...wrapText(style, text, indent + prefix), ...renderTerminalEntries(style, children, childIndent)];
  });
}

function renderTerminalBlock(style: TerminalOptions, block: DocumentBlock): string[] {
  if ('title' in block) return wrapText(style, block.title, '', ['bold', 'underline']);
  if ('heading' in block) return wrapText(style, block.heading, '', 'bold');
  if ('text' in block) return wrapText(style, block.text);
  if ('entries' in block) return renderTerminalEntries(style, block.entries, '  ');
  return block.lines.map((line) => `    ${escapeControlCharacters(line)}`);
}

export function renderDocumentTerminal(blocks: readonly DocumentBlock[], style: TerminalOptions): string {
  const spaced = blocks.flatMap((block, index) => {
    const isAdjacent = index === 0 || 'heading' in (blocks[index - 1] as DocumentBlock);
    return [...(isAdjacent ? [] : ['']), ...renderTerminalBlock(style, block)];
  });
  return joinOutputLines(spaced);
}

const renderMarkdownEntries = (entries: readonly DocumentListEntry[], indent: string): string[] =>
  entries.flatMap(({ label, text, children = [] }) => [
    `${indent}- ${label ? `**${escapeMarkdown(label)}**: ` : ''}${toMarkdownSentence(text)}`,
    ...renderMarkdownEntries(children, `${indent}  `),
  ]);

function renderMarkdownBlock(block: DocumentBlock): string {
  if ('title' in block) return `## ${toMarkdownSentence(block.title)}`;
  if ('heading' in block) return `### ${toMarkdownSentence(block.heading)}`;
  if ('text' in block) return toMarkdownSentence(block.text);
  if ('entries' in block) return renderMarkdownEntries(block.entries, '').join('\n');
  return toMarkdownCodeBlock(block.lines, block.language);
}

export const renderDocumentMarkdown = (blocks: readonly DocumentBlock[]): string =>
  `${escapeLogCommands(blocks.map(renderMarkdownBlock).join('\n\n'))}\n`;

/** Renders `documents` one at a time, separated by blank lines. */
export function* renderDocuments(
  documents: Iterable<readonly DocumentBlock[]>,
  render: (blocks: readonly DocumentBlock[]) => string,
): Generator<string> {
  let separator = '';
  for (const blocks of documents) {
    yield separator + render(blocks);
    separator = '\n';
  }
}
