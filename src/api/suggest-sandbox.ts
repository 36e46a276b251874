import { findPermittedAccesses, getSandboxExits, isHazardContained } from '../analysis/sandbox/containment.ts';
import { selectSandboxHazards } from '../analysis/sandbox/suggest.ts';
import { formatPathLabel } from '../engine/environment.ts';
import { createOverlayHost } from '../host/overlay-host.ts';
import { SANDBOX_EXIT_CLAUSES } from '../messages/sandbox.ts';
import { applyTextEdits, createSetValueEdit } from '../syntax/json/edit.ts';
import { parseJson } from '../syntax/json/parse.ts';
import { AuditError } from '../util/error.ts';
import { formatInlineCode } from '../util/text.ts';
import { type Options, openProject, type Project } from './project.ts';

/** The state of the sandbox once the suggestion is applied. */
export interface SandboxForecast {
  /** The ids of the hazards that it then contains. */
  contained: string[];
  /** A clause for each existing setting that keeps it from containing more. */
  obstacles: string[];
}

/** Sets `switches` in the `sandbox` block of `text`, which is blank or a valid JSON object. */
export const setSandboxSwitches = (text: string, switches: Record<string, boolean>): string =>
  Object.entries(switches).reduce((current, [key, value]) => {
    const { tree } = parseJson({ path: '', label: '', text: current });
    if (!tree) return setSandboxSwitches('{}\n', { [key]: value });
    return applyTextEdits(current, [createSetValueEdit(tree, ['sandbox', key], value)]);
  }, text);

/** Loads the project again as if the file at `path` had `text`, since other files can override or widen it. */
export function predictSandboxContainment(
  { host, policy: current }: Project,
  options: Options,
  path: string,
  text: string,
): SandboxForecast {
  const { policy, hazards } = openProject({ ...options, host: createOverlayHost(host, new Map([[path, text]])) });
  if (policy.settings.sandbox?.autoAllow && !current.settings.sandbox?.autoAllow) {
    throw new AuditError(
      'enabling the sandbox would approve every command, because a settings file of higher precedence sets ' +
        '`sandbox.autoAllowBashIfSandboxed`: remove that key first',
    );
  }
  const exits = getSandboxExits(policy);
  if (!exits) return { contained: [], obstacles: ['a settings file of higher precedence disables it'] };
  const selected = selectSandboxHazards(hazards);
  const openings = selected.flatMap((hazard) => {
    const [access] = findPermittedAccesses(policy, hazard) ?? [];
    return access
      ? `commands can ${access.operation} ${formatInlineCode(formatPathLabel(policy.environment, access.path))}`
      : [];
  });
  return {
    contained: selected.filter((hazard) => isHazardContained(policy, hazard)).map(({ id }) => id),
    obstacles: [...exits.map((exit) => SANDBOX_EXIT_CLAUSES[exit]), ...openings],
  };
}
