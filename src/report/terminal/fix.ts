import { groupBy } from '../../util/collections.ts';
import { formatCount } from '../../util/text.ts';
import type { Fix, Patch } from '../json/fix-types.ts';
import { escapeControlCharacters } from '../text.ts';
import { truncateList } from '../view/labels.ts';
import { applyStyle, joinOutputLines, type TerminalOptions, type TextStyle, wrapText } from './text.ts';

const DIFF_LINE_STYLES: Record<string, TextStyle> = { '+': 'green', '-': 'red', '@': 'cyan' };
const MAX_NOTES = 20;

const formatFixCount = (patches: readonly Patch[]) =>
  formatCount(patches.flatMap(({ remedies }) => remedies).length, 'fix', 'fixes');

const renderComment = (style: TerminalOptions, sentence: string, textStyle?: TextStyle): string[] =>
  wrapText({ ...style, columns: style.columns - 2 }, sentence, '', textStyle).map((line) => `# ${line}`);

function renderPatch(style: TerminalOptions, { remedies, diff }: Patch): string[] {
  const notes = [...groupBy(remedies, ({ withheld }) => withheld)].flatMap(([withheldReason, descriptions]) => {
    const { visible, omittedCount } = truncateList(descriptions, MAX_NOTES);
    return [
      ...visible.flatMap(({ location, note, check }) =>
        renderComment(style, `Line ${location.line}: ${note} [${check}]`),
      ),
      ...(omittedCount ? [`# and ${omittedCount} more`] : []),
      ...(withheldReason ? renderComment(style, `Not applied: ${withheldReason}.`, 'yellow') : []),
    ];
  });
  const lines = diff.split(/\r?\n/).slice(0, -1);
  const styledLines = lines.map((line) => {
    const textStyle = DIFF_LINE_STYLES[line.charAt(0)];
    return textStyle ? applyStyle(style, textStyle, escapeControlCharacters(line)) : escapeControlCharacters(line);
  });
  return ['', ...notes, ...styledLines];
}

export function renderFixTerminal({ safe, withheld, written }: Fix, style: TerminalOptions): string {
  const renderPatches = (title: string, patches: Patch[]) =>
    patches.length > 0
      ? ['', ...wrapText(style, title, '', 'bold'), ...patches.flatMap((patch) => renderPatch(style, patch))]
      : [];
  const lines = [
    ...renderPatches(
      written
        ? `Applied ${formatFixCount(safe)}. Nothing was loosened.`
        : `\`perm-audit fix --write\` applies ${formatFixCount(safe)}, loosening nothing.`,
      safe,
    ),
    ...renderPatches(`Manual review: ${formatFixCount(withheld)} that \`--write\` does not apply.`, withheld),
  ];
  return joinOutputLines(lines.length > 0 ? lines.slice(1) : ['Nothing to fix: no finding has one right answer.']);
}
