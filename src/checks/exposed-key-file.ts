import { posix } from 'node:path';
import { formatPathLabel } from '../engine/environment.ts';
import { createCall } from '../syntax/call.ts';
import { formatInlineCode } from '../util/text.ts';
import type { Check } from './check.ts';
import {
  canRunWithoutPrompt,
  createExampleRules,
  evaluateMainAgentCall,
  formatRuleSummary,
} from './shared/rule-problems.ts';

/** Returns a rule for the file `name`, and for the others of its kind if its extension identifies them. */
function draftDenyRule(name: string): string {
  if (name.includes('.tfstate')) return 'Read(*.tfstate*)';
  const extension = posix.extname(name);
  const isAmbiguous = ['', '.json', '.pem'].includes(extension);
  return `Read(${isAmbiguous ? name.replace(/[*?[\]\\]|^[!#]/g, '\\$&') : `*${extension}`})`;
}

export const exposedKeyFileCheck: Check<{ readable: { denyRule: string } }> = {
  meta: {
    id: 'exposed-key-file',
    title: 'Key or state file that an agent can read',
    severityRange: ['medium', 'medium'],
    isWitnessInNote: true,
    threat:
      'An agent reads any file of the project without a prompt, also one that git ignores. Private keys, key stores and Terraform state hold credentials. The check goes by name and never opens a file. It skips public certificates, dependencies, build output, and test and sample files.',
    remediation: 'Deny reading each file, or move it out of the project.',
    example: {
      bad: { 'infra/terraform.tfstate': '{}' },
      good: { 'infra/terraform.tfstate': '{}', ...createExampleRules({ deny: ['Read(*.tfstate*)'] }) },
    },
  },
  messages: {
    readable: {
      summary: (items) =>
        formatRuleSummary(
          items,
          'is named like a key or state file, and no rule stops reading it',
          'are named like key or state files, and no rule stops reading them',
        ),
      note: ({ subject }) => `No deny or ask rule covers ${formatInlineCode(subject)}.`,
      advice: ({ denyRule }) => `Add the deny rule ${formatInlineCode(denyRule)}.`,
    },
  },
  run: ({ workspace, policy }) =>
    workspace.keyFiles.toSorted().flatMap((path) => {
      const subject = formatPathLabel(policy.environment, path);
      const call = createCall('Read', subject);
      if (!canRunWithoutPrompt(policy, call)) return [];
      const witness = evaluateMainAgentCall(policy, call);
      return {
        messageId: 'readable',
        subject,
        severity: 'medium',
        witness,
        denyRule: draftDenyRule(posix.basename(path)),
      };
    }),
};
