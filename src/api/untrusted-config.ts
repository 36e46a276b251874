import { findCheck } from '../checks/registry.ts';
import { CONFIG_FILE, type Config, createEmptyConfig } from '../config/types.ts';
import { AuditError } from '../util/error.ts';
import type { Workspace } from '../workspace/types.ts';

/**
 * Loads the config of an untrusted directory, which must not hide whether that directory is safe to open. Its entries
 * for the checks that decide this are dropped, and an invalid config is recorded as not examined.
 */
export function loadUntrustedConfig(workspace: Workspace, load: () => Config): Config {
  const isRelaxable = (check: string) => !findCheck(check)?.meta.affectsTrust;
  try {
    const config = load();
    return {
      ...config,
      severity: new Map([...config.severity].filter(([check]) => isRelaxable(check))),
      ignore: config.ignore.filter(({ check }) => isRelaxable(check)),
    };
  } catch (error) {
    if (!(error instanceof AuditError)) throw error;
    workspace.notExamined.push({ file: CONFIG_FILE, code: 'read-error', errorMessage: error.message });
    return createEmptyConfig();
  }
}
