import { formatInlineCode } from '../util/text.ts';

export const MANAGED_ONLY_ADVICE =
  'Only managed rules count here: add what `perm-audit suggest` prints to the managed settings.';

export const formatDroppedFileAdvice = (fileLabel: string): string =>
  `Fix ${formatInlineCode(fileLabel)}, which Claude Code skips, then run \`perm-audit suggest --write\`.`;
