import { posix } from 'node:path';
import { inferExpectations, inferRequiredHazards } from '../analysis/suggest/infer-config.ts';
import { getConfigPath } from '../config/config.ts';
import { createEmptyConfig } from '../config/types.ts';
import { formatPathLabel, toAbsolutePath } from '../engine/environment.ts';
import { createNodeHost } from '../host/node-host.ts';
import { wrapReadError } from '../host/read.ts';
import { writeSourceFile } from '../host/write.ts';
import { loadWorkspace } from '../resolve/load.ts';
import { resolvePolicy } from '../resolve/policy.ts';
import { AuditError, ignoreErrors } from '../util/error.ts';
import { loadValidConfig } from './config.ts';
import type { Options } from './project.ts';

const SCHEMA_PATH = './node_modules/perm-audit/schemas/config.schema.json';
const ACTION_PHRASES = { commit: 'commit', edit: 'edit files', write: 'write files' };

/** Writes an initial config, inferred from the files that teammates and CI have. It never overwrites a file. */
export function initConfig(options: Options = {}): { file: string; required: number; expectations: number } {
  const host = options.host ?? createNodeHost();
  const workspace = loadWorkspace(host, {
    ...options,
    unloadedSettings: false,
    sources: options.sources ?? ['project'],
  });
  const { environment } = workspace;
  const path = toAbsolutePath(host, getConfigPath(environment, options.config));
  const file = formatPathLabel(environment, path);
  if (wrapReadError(file, () => host.stat(path)))
    throw new AuditError(`${file} exists already, and init overwrites nothing`);

  const policy = resolvePolicy(workspace);
  const inherited = loadValidConfig(host, workspace, { extends: options.extends }, createEmptyConfig).require;
  const hazardIds = inferRequiredHazards(policy).flatMap(({ id }) => (inherited.has(id) ? [] : id));
  const require = Object.fromEntries(hazardIds.map((id) => [id, 'ask']));
  const expect = inferExpectations(policy).map(({ agent, call, action }) => ({
    agent,
    call,
    verdict: ['deny', 'unavailable'],
    reason: `${agent} cannot ${ACTION_PHRASES[action]}`,
  }));
  const $schema = ignoreErrors(() => host.stat(posix.join(path, '..', SCHEMA_PATH))) && SCHEMA_PATH;
  const floors = options.extends?.map((floor) => posix.relative(posix.dirname(path), toAbsolutePath(host, floor)));
  const text = JSON.stringify({ $schema, version: 1, extends: floors, require, expect, ignore: [] }, null, 2);
  const compactText = text.replace(/\[\s+"deny",\s+"unavailable"\s+\]/g, '["deny", "unavailable"]');
  writeSourceFile(host, environment, { path, before: undefined, after: `${compactText}\n` });
  return { file, required: Object.keys(require).length, expectations: expect.length };
}
