import type { Problem } from '../analysis/problem.ts';
import type { Threshold } from '../config/severity.ts';
import type { Baseline } from '../config/types.ts';
import { applyGate, type GateResult } from '../gate/gate.ts';
import { getCurrentDate } from '../gate/ignores.ts';
import { createCredentialHasher, extractMaskedText } from './credentials.ts';
import type { Project } from './project.ts';

export const DEFAULT_THRESHOLD: Threshold = 'high';

/** Applies the gate to `problems`, with the project's config and the current date. */
export function evaluateFailureGate(
  { config, redactor }: Project,
  problems: readonly Problem[],
  { baseline, failOn = DEFAULT_THRESHOLD }: { baseline?: Baseline; failOn?: Threshold } = {},
): GateResult {
  return applyGate(problems, {
    config,
    baseline,
    failOn,
    today: getCurrentDate(),
    redact: redactor.redactPartlyMasked,
    extractMasked: (text) => extractMaskedText(redactor, text),
    hash: createCredentialHasher(redactor),
  });
}
