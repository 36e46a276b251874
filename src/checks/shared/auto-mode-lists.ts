import type { SettingsSource } from '../../engine/rule.ts';
import { getProperty, type PropertyNode } from '../../syntax/document.ts';
import { isSettingsFileDropped, type SettingsFile } from '../../workspace/types.ts';

/** The classifier's lists, those that block first. */
const LIST_NAMES = ['hard_deny', 'soft_deny', 'allow', 'environment'];

/** The sources from which the classifier reads its lists. */
export const AUTO_MODE_SOURCES: readonly SettingsSource[] = ['managed', 'flag', 'user'];

/** Returns the `autoMode` lists of `files`, by dotted key. */
export const findAutoModeLists = (
  files: readonly SettingsFile[],
): { key: string; source: SettingsSource; node: PropertyNode }[] =>
  files.flatMap((file) =>
    (isSettingsFileDropped(file) ? [] : LIST_NAMES).flatMap((name) => {
      const node = getProperty(file.tree, 'autoMode', name);
      return node?.items?.length ? { key: `autoMode.${name}`, source: file.source, node } : [];
    }),
  );
