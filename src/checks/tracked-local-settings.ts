import type { Rule } from '../engine/rule.ts';
import { formatInlineCode } from '../util/text.ts';
import type { Check } from './check.ts';
import { createCountSummary } from './shared/count-summary.ts';
import { formatRuleCounts } from './shared/inactive-rules.ts';

const EXAMPLE_FILES = { '.claude/settings.local.json': { permissions: { allow: ['Bash(npm test)'] } } };

export const trackedLocalSettingsCheck: Check<{ tracked: { rules: Rule[] } }> = {
  meta: {
    id: 'tracked-local-settings',
    title: 'Local settings tracked by git',
    severityRange: ['medium', 'medium'],
    threat:
      'Claude Code saves each "don\'t ask again" in `.claude/settings.local.json`. Once git tracks that file, one person\'s approvals reach every teammate and CI, and its values override those in `.claude/settings.json`.',
    remediation:
      'Move the rules that the team needs to `.claude/settings.json`. Then run `git rm --cached` on the file, and add it to `.gitignore`.',
    example: { bad: EXAMPLE_FILES, good: { ...EXAMPLE_FILES, '.gitignore': '.claude/settings.local.json\n' } },
  },
  messages: {
    tracked: {
      summary: createCountSummary(
        'local settings file is tracked by git, and so reaches every teammate',
        'local settings files are tracked by git, and so reach every teammate',
      ),
      note: ({ subject, rules }) =>
        `Git tracks ${formatInlineCode(subject)}, so every clone gets its ${formatRuleCounts(rules) || 'settings'}.`,
    },
  },
  run: ({ workspace }) =>
    workspace.settings
      .filter(({ file }) => file.tracked)
      .map(({ file, rules }) => ({
        messageId: 'tracked',
        subject: file.label,
        severity: 'medium',
        span: { file, offset: 0, length: 0 },
        rules,
      })),
};
