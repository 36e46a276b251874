import data from '../../rules/hooks.json' with { type: 'json' };
import type { SettingsSource } from '../engine/rule.ts';
import { getProperty, isStringNode } from '../syntax/document.ts';
import type { Span } from '../syntax/span.ts';
import { isSettingsFileDropped, type SettingsFile } from './types.ts';

/** A setting whose value Claude Code runs, such as `apiKeyHelper` or `statusLine`. */
export interface SettingCommand {
  key: string;
  command: string;
  origin: SettingsSource;
  span: Span;
}

/** Returns the commands of the files that load, including those that another file overrides. */
export const listSettingCommands = (settings: readonly SettingsFile[]): SettingCommand[] =>
  settings.flatMap((file) =>
    (isSettingsFileDropped(file) ? [] : data.commandSettings).flatMap((key) => {
      const node = getProperty(file.tree, key, 'command') ?? getProperty(file.tree, key);
      return isStringNode(node) ? { key, command: node.value, origin: file.source, span: node.span } : [];
    }),
  );
