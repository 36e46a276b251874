import type { Origin } from '../../engine/agent.ts';
import type { Source } from '../../engine/rule.ts';
import type { SourceFile } from '../../syntax/span.ts';
import type { Workspace } from '../../workspace/types.ts';
import { computeFixedTexts, dropOverlappingFixes, type FileFix } from './file-fixes.ts';
import { type FixableRevision, partitionFixesBySafety } from './partition.ts';
import type { SafetyViolation } from './safety.ts';

/** One fix can expose another, as when a dropped file contains a dead rule. */
const MAX_FIX_PASSES = 8;

/** Why a fix is not applied. */
export type WithheldReason =
  | SafetyViolation
  | { code: 'read-only-origin' | 'source-excluded' | 'out-of-scope'; origin: Origin }
  | { code: 'unsupported-file' | 'pass-limit' };

export interface FixPlanOptions<State> {
  /** The only source whose files may change. By default, the project and local sources. */
  scope?: Source;
  sources?: readonly Source[];
  findFixes(state: State): FileFix[];
  /** Loads the project with `texts`, by path, in place of its files. */
  reload(texts: Map<string, string>): State;
}

export interface FixPlan<State> {
  /** In order of application. The spans of a later pass refer to the text that the previous pass produced. */
  safe: FileFix[];
  /** The text of each file after the `safe` fixes, by path. */
  texts: Map<string, string>;
  withheld: (FileFix & { reason: WithheldReason })[];
  fixedState: State;
}

/** An installed package's script is replaced at its next installation, and may be shared through a hard link. */
const isInstalledFile = ({ path }: SourceFile): boolean => path.includes('/node_modules/');

const getFileOrigins = ({ settings, agents, skills, hooks, scripts }: Workspace): Map<string, Origin> =>
  new Map([
    ...hooks.flatMap((hook) =>
      scripts
        .find(hook)
        .flatMap(({ file }) => (file && !isInstalledFile(file) ? [[file.path, hook.origin] as const] : [])),
    ),
    ...[...agents, ...skills].map(({ file, origin }) => [file.path, origin] as const),
    ...settings.toReversed().map(({ file, source }) => [file.path, source] as const),
  ]);

function findScopeViolation(
  origin: Origin | undefined,
  file: SourceFile,
  { scope, sources }: Pick<FixPlanOptions<unknown>, 'scope' | 'sources'>,
): WithheldReason | undefined {
  if (!origin) return { code: 'unsupported-file' };
  if (origin === 'managed' || origin === 'plugin' || origin === 'flag') return { code: 'read-only-origin', origin };
  const isSelected = (source: Source) => source === origin || (source === 'project' && file.tracked);
  if (sources && !sources.some(isSelected)) return { code: 'source-excluded', origin };
  return (scope ? origin === scope : origin !== 'user') ? undefined : { code: 'out-of-scope', origin };
}

/** Applies the safe fixes in memory, in up to `MAX_FIX_PASSES` passes, until none remains. */
export function planFixes<State extends FixableRevision>(
  initialState: State,
  options: FixPlanOptions<State>,
): FixPlan<State> {
  let safe: FileFix[] = [];
  let texts = new Map<string, string>();
  const applyFixes = (fixes: readonly FileFix[]) => new Map([...texts, ...computeFixedTexts(fixes)]);
  for (let state = initialState, pass = 1; ; pass++) {
    const origins = getFileOrigins(state.workspace);
    const checkScope = ({ file }: FileFix) => findScopeViolation(origins.get(file.path), file, options);
    const fixes = options.findFixes(state);
    const writable = fixes.filter((fix) => !checkScope(fix));
    const partition = partitionFixesBySafety(state, writable, (subset) => options.reload(applyFixes(subset)));
    if (partition.safe.length === 0 || pass === MAX_FIX_PASSES) {
      const reasons = new Map<FileFix, WithheldReason>(partition.unsafe);
      for (const fix of partition.safe) reasons.set(fix, { code: 'pass-limit' });
      const withheld = fixes.flatMap((fix) => {
        const reason = checkScope(fix) ?? reasons.get(fix);
        return reason ? { ...fix, reason } : [];
      });
      return { safe, texts, withheld: dropOverlappingFixes(withheld), fixedState: state };
    }
    safe = [...safe, ...partition.safe];
    texts = applyFixes(partition.safe);
    state = partition.fixedState;
  }
}
