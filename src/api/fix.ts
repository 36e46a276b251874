import { collectFixes, computeFixedTexts, type FileFix } from '../analysis/fix/file-fixes.ts';
import { planFixes } from '../analysis/fix/plan.ts';
import { CHECKS } from '../checks/registry.ts';
import { runChecks } from '../checks/run-checks.ts';
import type { Source } from '../engine/rule.ts';
import { createOverlayHost } from '../host/overlay-host.ts';
import { writeSourceFiles } from '../host/write.ts';
import type { Fix } from '../report/json/fix-types.ts';
import { serializePatches } from '../report/json/patches.ts';
import { evaluateFailureGate } from './gate.ts';
import { type Options, openProject, type Project } from './project.ts';

export type * from '../report/json/fix-types.ts';

export interface FixOptions extends Options {
  /** Apply the fixes that make no verdict more permissive. */
  write?: boolean;
  /** The source whose files may change. By default, the project and local sources. */
  scope?: Exclude<Source, 'managed'>;
}

const ANY_SESSION = { sources: undefined, untrusted: false, claudeArgs: undefined, run: undefined };

function findProjectFixes(project: Project): FileFix[] {
  const checks = CHECKS.filter(({ meta }) => meta.canFix?.(project));
  return collectFixes(project.workspace, evaluateFailureGate(project, runChecks(project, checks)).activeProblems);
}

/** Loads the project and plans its fixes, without writing. */
export function planProjectFixes(options: FixOptions) {
  // The files apply to every session, so safety is evaluated regardless of `sources`, `untrusted` and launch flags.
  const loadOptions = { ...options, ...ANY_SESSION, unloadedSettings: false };
  // Invalid flags are still an error.
  if (options.claudeArgs) openProject({ ...options, unloadedSettings: false });
  const project = openProject(loadOptions);
  const reload = (texts: Map<string, string>) =>
    openProject({ ...loadOptions, host: createOverlayHost(project.host, texts) });
  return { project, ...planFixes(project, { ...options, findFixes: findProjectFixes, reload }) };
}

/** Reports the available fixes as patches. With `write`, applies the safe ones. */
export function runFix(options: FixOptions = {}): Fix {
  const { project, safe, texts, withheld, fixedState } = planProjectFixes(options);
  const originalTexts = new Map(safe.toReversed().map(({ file }) => [file.path, file.text]));
  const writes = [...texts].map(([path, after]) => ({ path, before: originalTexts.get(path), after }));
  if (options.write) writeSourceFiles(project.host, project.workspace.environment, writes);

  // A diff's context lines can include the body of an agent or skill, which the loader does not scan for secrets.
  const markdownFiles = [...safe, ...withheld].flatMap(({ file }) => (file.path.endsWith('.md') ? file : []));
  const redactor = project.redactor.withSecrets(fixedState.workspace.secrets).withFiles(markdownFiles);
  return redactor.redact<Fix>({
    schemaVersion: 1,
    written: options.write === true && safe.length > 0,
    safe: serializePatches({ ...project, redactor }, safe, texts),
    withheld: serializePatches({ ...project, redactor }, withheld, computeFixedTexts(withheld)),
  });
}
