import type { CompiledPolicy } from '../engine/compile.ts';
import { formatDiagnostic, getDiagnosticId } from '../messages/diagnostics.ts';
import type { Diagnostic } from '../syntax/diagnostic.ts';
import { groupBy } from '../util/collections.ts';
import { formatInlineCode, formatList } from '../util/text.ts';
import type { SettingsFile } from '../workspace/types.ts';
import type { Check, OccurrenceOf } from './check.ts';
import { findInactiveRuleWitness, formatInactiveRulesSentence, selectBlockingRules } from './shared/inactive-rules.ts';

const MAX_REPORTED_DIAGNOSTICS = 20;

interface Messages {
  'load-error': { groupKey: SettingsFile; diagnostic: Diagnostic };
}

const groupLoadErrors = ({ loadErrors }: SettingsFile) =>
  [...groupBy(loadErrors, getDiagnosticId).values()].slice(0, MAX_REPORTED_DIAGNOSTICS);

/** The file loads only when every error is fixed, so its first occurrence carries all the edits. */
const getFileLevelFields = (policy: CompiledPolicy, { source, loadErrors, rules }: SettingsFile) => ({
  fix: loadErrors.every(({ fix }) => fix) ? loadErrors.flatMap(({ fix }) => fix ?? []) : undefined,
  witness: source === 'managed' ? undefined : findInactiveRuleWitness(policy, rules),
  affectedValues: selectBlockingRules(rules).map(({ text }) => text),
});

const checkSettingsFile = (policy: CompiledPolicy, settings: SettingsFile): OccurrenceOf<Messages>[] =>
  groupLoadErrors(settings).map(([diagnostic, ...repeats], index) => ({
    messageId: 'load-error',
    groupKey: settings,
    subject: getDiagnosticId(diagnostic),
    severity: 'high',
    span: diagnostic.span,
    related: repeats.slice(0, MAX_REPORTED_DIAGNOSTICS).map(({ span }) => span),
    diagnostic,
    ...(index === 0 && getFileLevelFields(policy, settings)),
  }));

export const droppedSettingsCheck: Check<Messages> = {
  meta: {
    id: 'dropped-settings',
    title: 'Settings file that Claude Code skips',
    severityRange: ['high', 'high'],
    threat:
      'One comment, trailing comma or value of the wrong type makes Claude Code skip a settings file. So does a malformed or misplaced `PreToolUse` hook. Version 2.1.358 drops its deny and ask rules too; 2.1.361 keeps only those. `claude -p` says nothing about it.',
    remediation: 'Make the file strict JSON, and give each key a value of its type. `perm-audit fix` shows the edits.',
    example: {
      bad: { '.claude/settings.json': '{\n  "permissions": {\n    "deny": ["Bash(sudo *)"],\n  }\n}\n' },
      good: { '.claude/settings.json': '{\n  "permissions": {\n    "deny": ["Bash(sudo *)"]\n  }\n}\n' },
    },
    canFix: () => true,
  },
  messages: {
    'load-error': {
      summary([{ groupKey: settings }]) {
        const errors = groupLoadErrors(settings).map(([diagnostic]) => formatDiagnostic(diagnostic));
        const file = `${formatInlineCode(settings.file.label)}, which has ${formatList(errors, { maxCount: 3 })}`;
        return settings.source === 'managed'
          ? `Claude Code does not start with ${file}.`
          : `Claude Code skips ${file}.${formatInactiveRulesSentence(settings.rules)}`;
      },
      note: ({ groupKey: { source }, diagnostic }) =>
        `The file has ${formatDiagnostic(diagnostic)}, so Claude Code ${source === 'managed' ? 'does not start' : 'skips it, in some versions with its deny and ask rules'}.`,
      remediation: () =>
        'Fix each location shown. A settings file is strict JSON in UTF-8, and one value of the wrong type invalidates it.',
    },
  },
  run: ({ workspace, policy }) => workspace.settings.flatMap((settings) => checkSettingsFile(policy, settings)),
};
