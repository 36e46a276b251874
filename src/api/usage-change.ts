import type { SuggestionScope } from '../analysis/suggest/suggest-rules.ts';
import type { TargetFile } from '../analysis/suggest/target-file.ts';
import { addAllowRules } from '../analysis/usage/rule-safety.ts';
import { findRedundantAllowRules } from '../checks/shadowed-rule.ts';
import { createRule, type Rule } from '../engine/rule.ts';
import { appendToJsonArray, applyTextEdits, createItemReplacementEdit } from '../syntax/json/edit.ts';
import type { Project } from './project.ts';

/** Maps each allow rule that is redundant once `proposedTexts` are in `target` to the rule that covers it. */
export function findCoveredRules(
  project: Project,
  target: TargetFile,
  scope: SuggestionScope,
  proposedTexts: readonly string[],
): Map<Rule, Rule> {
  const file = project.workspace.settings.find(({ file }) => file.path === target.path)?.file;
  const proposedRules = proposedTexts.map((text) =>
    createRule(text, 'allow', scope, file && { file, offset: 0, length: 0 }),
  );
  return findRedundantAllowRules({ ...project, policy: addAllowRules(project.policy, proposedRules) });
}

/** Returns `text` without the allow rules `removed`, which are in it, and with the allow rules `added`. */
export function editAllowRules(text: string, removed: readonly Rule[], added: readonly string[]): string {
  // Appending leaves the offsets of the existing rules unchanged.
  const extendedText = appendToJsonArray(text, ['permissions', 'allow'], added);
  const removeRules = (source: string, rules: readonly Rule[]) =>
    applyTextEdits(
      source,
      rules.map(({ span }) => createItemReplacementEdit({ ...span, file: { ...span.file, text: source } }, [])),
    );
  // The first item of an array shares its comma with the second, so it is removed separately.
  const sorted = removed.toSorted((a, b) => a.span.offset - b.span.offset);
  return removeRules(removeRules(extendedText, sorted.slice(1)), sorted.slice(0, 1));
}
