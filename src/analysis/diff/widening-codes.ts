import type { Severity } from '../../config/severity.ts';
import { RULE_EFFECT_SEVERITIES } from '../commands/worst-effect.ts';

/** The ways in which a change widens access, other than on a hazard. */
export const WIDENING_SEVERITIES = {
  ...RULE_EFFECT_SEVERITIES,
  restrictionLifted: 'medium',
  toolGained: 'medium',
  startMode: 'medium',
  directory: 'medium',
  startupCode: 'medium',
  guardRemoved: 'medium',
  guardChanged: 'medium',
  hookApproval: 'medium',
  plugin: 'medium',
  variable: 'medium',
  sandbox: 'medium',
  setting: 'medium',
  unknownChange: 'medium',
  readToolGained: 'low',
  directoryUnprotected: 'low',
  modeFallback: 'low',
  refusalReplaced: 'low',
  classifierSkipped: 'low',
} as const satisfies Record<string, Severity>;

export type WideningCode = keyof typeof WIDENING_SEVERITIES;
