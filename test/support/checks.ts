import { fix } from '../../src/api/index.ts';
import { openProject } from '../../src/api/project.ts';
import { findCheck } from '../../src/checks/registry.ts';
import { formatOccurrence, formatProblem, runChecks } from '../../src/checks/run-checks.ts';
import { formatCall } from '../../src/syntax/call.ts';
import { createSettingsFiles, createTestHost, PROJECT } from './project.ts';

/**
 * Runs one check on a project that consists of `files`. Each occurrence also has `spanText`, the text that it points
 * at, and `call`, `mode` and `verdict` from its witness. Every message is rendered, so a broken template fails the test.
 */
export function runCheck(check, files, options = {}) {
  const context = openProject({ host: createTestHost(files), ...options });
  return runChecks(context, [findCheck(check.meta.id)]).flatMap(({ check: id, items }) => {
    const { message } = formatProblem(context, id, items);
    return items.map((item) => ({
      ...item,
      ...formatOccurrence(context, id, item),
      message,
      spanText: item.span?.file.text.slice(item.span.offset, item.span.offset + item.span.length),
      call: item.witness && formatCall(item.witness.call),
      mode: item.witness?.mode,
      verdict: item.witness?.decision.verdict,
    }));
  });
}

/** Runs `check` on a project whose settings hold only `permissions`. */
export const runCheckWithRules = (check, permissions) => runCheck(check, createSettingsFiles(permissions));

/** Runs `fix` on a project whose settings file holds `content`, and returns the file's new text. */
export function fixSettings(content) {
  const host = createTestHost({ '.claude/settings.json': content });
  fix({ host, write: true });
  return host.readText(`${PROJECT}/.claude/settings.json`);
}
