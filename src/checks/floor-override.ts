import { CONFIG_FILE, type FloorOverride } from '../config/types.ts';
import { formatCount, formatInlineCode } from '../util/text.ts';
import type { Check, OccurrenceOf } from './check.ts';

interface Messages {
  overruled: { override: FloorOverride };
}

const ATTEMPTS: Record<FloorOverride['kind'], (subject: string) => string> = {
  require: (subject) => `The requirement for ${subject} is lower than in`,
  hazards: (subject) => `The definition of ${subject} covers less than that of`,
  severity: (subject) => `The severity of ${subject} is lower than in`,
  settings: (subject) => `The value required for ${subject} differs from that in`,
  allowed: (subject) => `${subject} is not among the names allowed by`,
  ignore: (subject) => `This entry ignores an item of ${subject} that is required by`,
  baseline: (subject) => `This baseline entry covers an item of ${subject} that is required by`,
};

export const createOverrideOccurrence = (override: FloorOverride): OccurrenceOf<Messages> => ({
  messageId: 'overruled',
  subject: `${override.kind} ${override.subject}`,
  severity: 'medium',
  span: override.span,
  override,
});

const createExampleFiles = (requirement: string) => ({
  'company.json': { require: { publish: 'ask' } },
  [CONFIG_FILE]: { extends: ['company.json'], require: { publish: requirement } },
});

export const floorOverrideCheck: Check<Messages> = {
  meta: {
    id: 'floor-override',
    title: 'Attempt to loosen an extended config',
    severityRange: ['medium', 'medium'],
    threat: 'The entry has no effect, so the team relies on an exception that it does not have.',
    remediation: 'Remove the entry, or ask the owner of the extended config to list its id in `overridable`.',
    example: { bad: createExampleFiles('off'), good: createExampleFiles('deny') },
  },
  messages: {
    overruled: {
      summary: ({ length }) =>
        `${formatCount(length, 'entry', 'entries')} would loosen an extended config. That floor stands.`,
      note: ({ override: { kind, subject, floor } }) =>
        `${ATTEMPTS[kind](formatInlineCode(subject))} ${formatInlineCode(floor)}.`,
    },
  },
  // The gate adds the ignore and baseline entries, since only it matches them with occurrences.
  run: ({ config }) => config.overrides.map(createOverrideOccurrence),
};
