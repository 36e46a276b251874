import { posix } from 'node:path';
import { type CompiledPolicy, derivePolicy } from '../../engine/compile.ts';
import { flattenRuleSet, type Rule } from '../../engine/rule.ts';
import { getFirstLineSpan } from '../../syntax/yaml/frontmatter.ts';
import { formatInlineCode } from '../../util/text.ts';
import type { UnloadedSettingsFile } from '../../workspace/types.ts';
import type { Check, OccurrenceOf } from '../check.ts';
import { createCountSummary } from '../shared/count-summary.ts';
import {
  createMissingRuleFilter,
  findInactiveRuleWitness,
  formatInactiveRulesSentence,
  selectBlockingRules,
} from '../shared/inactive-rules.ts';

type FileKind = UnloadedSettingsFile['kind'];

export type UnloadedFileMessages = Record<`${FileKind}-file`, { inactiveRules: Rule[] }>;

const FILE_KINDS: readonly FileKind[] = ['misnamed', 'ignore', 'above', 'below'];

const createNoteTemplate =
  (prefix: string) =>
  ({ subject, inactiveRules }: { subject: string; inactiveRules: Rule[] }) =>
    `${prefix}Claude Code does not read ${formatInlineCode(subject)}.${formatInactiveRulesSentence(inactiveRules)}`;

export const UNLOADED_FILE_MESSAGES: Check<UnloadedFileMessages>['messages'] = {
  'misnamed-file': {
    summary: createCountSummary(
      'file holds rules under a name that is never read',
      'files hold rules under names that are never read',
    ),
    note: createNoteTemplate(''),
    remediation: () =>
      'Move the rules to `.claude/settings.json`, `.claude/settings.local.json` or `~/.claude/settings.json`.',
  },
  'ignore-file': {
    summary: createCountSummary('ignore file hides nothing', 'ignore files hide nothing'),
    note: createNoteTemplate(''),
    remediation: () => 'Put a `Read(path)` rule in `permissions.deny` for each path that must stay unread.',
  },
  'above-file': {
    summary: createCountSummary(
      'settings file in a parent directory is not loaded from here',
      'settings files in parent directories are not loaded from here',
    ),
    note: createNoteTemplate('Started in this subdirectory, '),
    remediation: () =>
      "Start Claude Code at the repository root, or copy the rules into this directory's `.claude/settings.json`.",
  },
  'below-file': {
    summary: createCountSummary(
      "subdirectory's settings are not loaded from here",
      "subdirectories' settings are not loaded from here",
    ),
    note: createNoteTemplate('Started here, '),
    remediation: () =>
      "Copy the rules that must apply into this directory's `.claude/settings.json`, with paths relative to it.",
  },
};

/** Returns `policy` with the working directory for which the file's relative paths were written. */
function rebasePolicyToFile(policy: CompiledPolicy, { kind, file }: UnloadedSettingsFile): CompiledPolicy {
  if (kind === 'misnamed') return policy;
  const cwd = posix.dirname(posix.dirname(file.path));
  return derivePolicy(policy, { cwd, workingDirectories: [cwd] });
}

/** Reports each of `files`, unless it is blank or loaded files define all of its rules. */
export function checkUnloadedSettingsFiles(
  policy: CompiledPolicy,
  files: UnloadedSettingsFile[],
): OccurrenceOf<UnloadedFileMessages>[] {
  if (files.length === 0) return [];
  const selectInactiveRules = createMissingRuleFilter(flattenRuleSet(policy.rules));
  return files
    .toSorted((a, b) => FILE_KINDS.indexOf(a.kind) - FILE_KINDS.indexOf(b.kind))
    .flatMap((unloaded) => {
      const { kind, file, rules } = unloaded;
      const inactiveRules = selectInactiveRules(rules);
      if (rules.length > 0 ? inactiveRules.length === 0 : file.text.trim() === '') return [];
      return {
        messageId: `${kind}-file`,
        subject: file.label,
        severity: rules.length === 0 || selectBlockingRules(inactiveRules).length > 0 ? 'medium' : 'low',
        span: inactiveRules[0]?.span ?? getFirstLineSpan(file),
        witness: findInactiveRuleWitness(policy, inactiveRules, rebasePolicyToFile(policy, unloaded)),
        inactiveRules,
      };
    });
}
