import { posix } from 'node:path';
import type { ProjectEnvironment } from '../engine/environment.ts';
import type { Rule } from '../engine/rule.ts';
import { formatSecretKind } from '../messages/diagnostics.ts';
import type { Secret } from '../syntax/secrets/scan.ts';
import { uniqueBy } from '../util/collections.ts';
import { getPathWithin } from '../util/paths.ts';
import { formatCount } from '../util/text.ts';
import type { Check } from './check.ts';
import { matchSecretsToSpans } from './shared/secrets.ts';

interface Messages {
  credential: { secretKind: Secret['kind']; isInRepository: boolean };
}

/** The `source` of a rule in a skill or an unloaded file does not locate that file, so this tests its path. */
function isInRepository({ source, span: { file } }: Rule, { root, configDir }: ProjectEnvironment): boolean {
  if (file.tracked) return true;
  const isPersonal =
    getPathWithin(configDir, file.path) !== undefined || /(?:^|\.)local\..*json/.test(posix.basename(file.path));
  return (source === 'project' || source === 'skill') && !isPersonal && getPathWithin(root, file.path) !== undefined;
}

export const secretInRuleCheck: Check<Messages> = {
  meta: {
    id: 'secret-in-rule',
    title: 'Credential inside a rule',
    severityRange: ['high', 'high'],
    threat:
      'Answering "don\'t ask again" saves the whole command as a rule, with any token or password in it. The file is then read by agents, copied and often committed.',
    remediation: 'Revoke the credential, delete the rule, and pass the new credential in an environment variable.',
    example: {
      bad: {
        '.claude/settings.local.json': {
          permissions: { allow: ['Bash(psql postgres://app:EXAMPLE-PASSWORD@db/app)'] },
        },
      },
      good: { '.claude/settings.local.json': { permissions: { allow: ['Bash(psql $DATABASE_URL)'] } } },
    },
    hasCredentialSubjects: true,
  },
  messages: {
    credential: {
      summary: (items) => `${formatCount(items.length, 'rule holds', 'rules hold')} a credential.`,
      note: (item) =>
        `This rule shows ${formatSecretKind(item.secretKind)} to ${item.isInRepository ? 'everyone who has the repository' : 'any agent that reads the file'}.`,
    },
  },
  run({ workspace: { environment, secrets, settings, skills, unloadedSettings } }) {
    const rules = [...settings, ...skills, ...unloadedSettings].flatMap(({ rules }) => rules);
    return uniqueBy(matchSecretsToSpans(rules, secrets), ({ item }) => item).map(({ item: rule, secret }) => ({
      messageId: 'credential',
      subject: rule.text,
      severity: 'high',
      span: secret.span,
      rule,
      secretKind: secret.kind,
      isInRepository: isInRepository(rule, environment),
    }));
  },
};
