import { posix } from 'node:path';
import type { CompiledPolicy } from '../../engine/compile.ts';
import { formatPathLabel } from '../../engine/environment.ts';
import { getLaunchSources } from '../../resolve/launch.ts';
import type { Diagnostic } from '../../syntax/diagnostic.ts';
import type { Workspace } from '../../workspace/types.ts';
import type { SuggestionScope } from './suggest-rules.ts';
/** Why rules in a settings file would have no effect. */
export type WriteBlocker =
  { code: 'managed-only' | 'source-excluded' } | { code: 'dropped-file'; diagnostic: Diagnostic };

/** The settings file that `suggest` adds rules to. */
export interface TargetFile {
  path: string;
  label: string;
  /** Absent if the file was not loaded. */
  text?: string;
  blocker?: WriteBlocker;
}

export function findTargetFile(workspace: Workspace, policy: CompiledPolicy, scope: SuggestionScope): TargetFile {
  const { environment, settings } = workspace;
  const directory = scope === 'user' ? environment.configDir : posix.join(environment.cwd, '.claude');
  const defaultPath = posix.join(directory, scope === 'local' ? 'settings.local.json' : 'settings.json');
  const loaded =
    settings.find(({ file }) => file.path === defaultPath) ??
    settings.find(({ source, file }) => source === scope && file.path);
  const path = loaded?.file.path ?? defaultPath;
  const diagnostic = loaded?.loadErrors[0];
  const isExcluded = !getLaunchSources(workspace.launch.flags).includes(scope);
  const sourceBlocker = policy.isManagedOnly ? 'managed-only' : isExcluded && 'source-excluded';
  return {
    path,
    label: formatPathLabel(environment, path),
    text: loaded?.file.text,
    blocker: sourceBlocker ? { code: sourceBlocker } : diagnostic && { code: 'dropped-file', diagnostic },
  };
}
