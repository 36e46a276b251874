import { agentInheritsAllCheck } from './agent-inherits-all.ts';
import { agentModeIgnoredCheck } from './agent-mode-ignored.ts';
import { agentNotLoadedCheck } from './agent-not-loaded.ts';
import { agentNotReadOnlyCheck } from './agent-not-read-only.ts';
import { agentPatternIgnoredCheck } from './agent-pattern-ignored.ts';
import { apiRedirectCheck } from './api-redirect.ts';
import { autoModeRelianceCheck } from './auto-mode-reliance.ts';
import { broadAllowCheck } from './broad-allow.ts';
import { bypassModeCheck } from './bypass-mode.ts';
import type { Check } from './check.ts';
import { deadHookCheck } from './dead-hook.ts';
import { deadRuleCheck } from './dead-rule.ts';
import { droppedSettingsCheck } from './dropped-settings.ts';
import { emptyDenyCheck } from './empty-deny.ts';
import { exfiltrationPathCheck } from './exfiltration-path.ts';
import { expectationFailedCheck } from './expectation-failed.ts';
import { exposedKeyFileCheck } from './exposed-key-file.ts';
import { floorOverrideCheck } from './floor-override.ts';
import { hookApprovesAllCheck } from './hook-approves-all.ts';
import { ignoredSettingCheck } from './ignored-setting/check.ts';
import { invocationFlagCheck } from './invocation-flag.ts';
import { leakyDenyCheck } from './leaky-deny.ts';
import { missingDenyCheck } from './missing-deny.ts';
import { requiredSettingCheck } from './required-setting.ts';
import { sandboxGapCheck } from './sandbox-gap/check.ts';
import { secretInConfigCheck } from './secret-in-config.ts';
import { secretInRuleCheck } from './secret-in-rule.ts';
import { shadowedRuleCheck } from './shadowed-rule.ts';
import { skillGrantCheck } from './skill-grant.ts';
import { startupCommandCheck } from './startup-command.ts';
import { trackedLocalSettingsCheck } from './tracked-local-settings.ts';
import { untrustedTriggerCheck } from './untrusted-trigger.ts';
import { writeInAllowCheck } from './write-in-allow.ts';

/** Among findings of one severity, those of an earlier check come first. */
export const CHECKS: readonly Check[] = [
  droppedSettingsCheck,
  startupCommandCheck,
  apiRedirectCheck,
  secretInRuleCheck,
  secretInConfigCheck,
  bypassModeCheck,
  untrustedTriggerCheck,
  hookApprovesAllCheck,
  expectationFailedCheck,
  requiredSettingCheck,
  floorOverrideCheck,
  missingDenyCheck,
  leakyDenyCheck,
  emptyDenyCheck,
  agentNotReadOnlyCheck,
  broadAllowCheck,
  exfiltrationPathCheck,
  exposedKeyFileCheck,
  trackedLocalSettingsCheck,
  autoModeRelianceCheck,
  sandboxGapCheck,
  writeInAllowCheck,
  deadHookCheck,
  deadRuleCheck,
  shadowedRuleCheck,
  ignoredSettingCheck,
  invocationFlagCheck,
  skillGrantCheck,
  agentNotLoadedCheck,
  agentInheritsAllCheck,
  agentPatternIgnoredCheck,
  agentModeIgnoredCheck,
];

export const findCheck = (id: string): Check | undefined => CHECKS.find(({ meta }) => meta.id === id);
