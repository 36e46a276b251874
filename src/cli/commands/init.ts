import { initConfig } from '../../api/init.ts';
import { BASELINE_FILE } from '../../config/types.ts';
import { joinOutputLines, wrapText } from '../../report/terminal/text.ts';
import { formatCount } from '../../util/text.ts';
import { type Flags, toApiOptions } from '../flags.ts';
import type { Io } from '../io.ts';

const NEXT_STEPS = [
  'See the missing rules, and how to add them: `perm-audit suggest`',
  'Accept the remaining findings for now: `perm-audit --sources project --update-baseline`',
  `Gate in CI: \`perm-audit --sources project --baseline ${BASELINE_FILE}\``,
];

export function runInitCommand(_: string[], flags: Flags, io: Io): number {
  const { file, required, expectations } = initConfig(toApiOptions(flags, io));
  const inherited = flags.extends ? ', besides what it inherits' : '';
  const summary = `Wrote ${file}. It requires a guard on ${formatCount(required, 'hazard')}${inherited}, and holds ${formatCount(expectations, 'expectation')} on what agents cannot do today. Next:`;
  io.writeStdout(
    joinOutputLines([
      ...wrapText(io.style, summary),
      ...NEXT_STEPS.flatMap((step, index) => wrapText(io.style, step, `  ${index + 1}. `)),
    ]),
  );
  return 0;
}
