import { findTargetFile, type TargetFile, type WriteBlocker } from '../analysis/suggest/target-file.ts';
import { writeSourceFile } from '../host/write.ts';
import { formatDiagnostic } from '../messages/diagnostics.ts';
import { formatDroppedFileAdvice, MANAGED_ONLY_ADVICE } from '../messages/suggestions.ts';
import { getLocation } from '../syntax/span.ts';
import { AuditError } from '../util/error.ts';
import type { Project } from './project.ts';

/** Returns the message of the error that writing the target file would throw. It is a dry run. */
export function findWriteError({ host, workspace }: Project, { path, text }: TargetFile): string | undefined {
  try {
    writeSourceFile({ ...host, writeText() {} }, workspace.environment, { path, before: text, after: `${text}\n` });
    return undefined;
  } catch (error) {
    if (error instanceof AuditError) return error.message;
    throw error;
  }
}

/** Returns the alternative to `suggest --write`, if that command would fail. */
export function adviseManualMerge(project: Project): string | undefined {
  const target = findTargetFile(project.workspace, project.policy, 'project');
  if (target.blocker?.code === 'managed-only') return MANAGED_ONLY_ADVICE;
  if (target.blocker?.code === 'source-excluded')
    return 'The flags of `claude` exclude the project settings. Load them, or pass what `perm-audit suggest` prints as `--settings`.';
  if (target.blocker) return formatDroppedFileAdvice(target.label);
  // A file that `--sources` excludes has no loaded text to compare with.
  if (target.text === undefined && project.host.stat(target.path)) return undefined;
  const error = findWriteError(project, target);
  return error && `Add what \`perm-audit suggest\` prints by hand, since it ${error}.`;
}

/** Returns a clause on why rules in the target file would have no effect. */
export function formatWriteBlocker(blocker: WriteBlocker): string {
  if (blocker.code === 'dropped-file')
    return `Claude Code skips it because of line ${getLocation(blocker.diagnostic.span).line}: ${formatDiagnostic(blocker.diagnostic)}`;
  return blocker.code === 'managed-only'
    ? 'the managed settings discard its rules (`allowManagedPermissionRulesOnly`)'
    : 'the flags of `claude` exclude it';
}
